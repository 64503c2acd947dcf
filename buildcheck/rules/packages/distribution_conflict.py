"""Two distributions own the same files, or one copy hides another.

opencv-python and opencv-python-headless both install `cv2`, as onnxruntime and onnxruntime-gpu both install
`onnxruntime`. Installers do not notice: the later one overwrites the earlier, and uninstalling either breaks the
other. A copy in the user's site folder or on PYTHONPATH likewise hides the one in the environment.

What to do: Uninstall all of them, then install one. For a hidden copy, remove the one that is not wanted.
"""
