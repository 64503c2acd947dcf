"""A package was built for another torch.

torch's C++ interface changes with each release, so torchvision, torchaudio, xFormers and every other compiled
extension work with one release only, and with one build of it: CPU or a CUDA version. With another, the import
crashes, fails with error 127, or succeeds without its operators ("operator torchvision::nms does not exist").

What to do: Install the release that was published for this torch, from the same index as torch.
"""
