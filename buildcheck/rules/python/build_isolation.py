"""pip builds without the torch that is installed.

pip builds in a fresh environment that holds only the project's declared build requirements. If torch is not among them,
setup.py fails with "No module named 'torch'". If it is, pip fetches PyPI's, which on Windows is CPU-only and may be
another version than the one that will load the extension.

What to do: Install torch and setuptools first, then build with `pip install --no-build-isolation`.
"""
