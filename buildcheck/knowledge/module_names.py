"""The distribution that installs a module. No other name is guessed: it might be a stranger's package.

Source: the contents of each distribution's wheels on PyPI.
"""

DISTRIBUTION_OF_MODULE = {
    "cv2": "opencv-python", "PIL": "pillow", "sklearn": "scikit-learn", "skimage": "scikit-image", "yaml": "pyyaml",
    "win32api": "pywin32", "win32com": "pywin32", "pythoncom": "pywin32", "zmq": "pyzmq", "numpy": "numpy",
    "scipy": "scipy", "pandas": "pandas",
}  # fmt: skip
