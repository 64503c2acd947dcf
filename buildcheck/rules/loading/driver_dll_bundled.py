"""A graphics driver's DLL was copied beside a program.

nvcuda.dll, nvfatbinaryLoader.dll and nvml.dll belong to the installed driver and must match its kernel part. A copy is
found ahead of the driver's own, so the program starts and then fails at its first CUDA call on any machine with another
driver version.

What to do: Remove the copy. The NVIDIA driver puts the right one in System32.
"""
