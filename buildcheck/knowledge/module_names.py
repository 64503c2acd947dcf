"""Where a module comes from, told from its name.

Sources: the contents of each distribution's wheels on PyPI; Python's library reference, for each module's availability
and for what replaces those that PEP 594 and PEP 632 removed.
"""

from typing import NamedTuple


class Removed(NamedTuple):
    since: tuple[int, int]
    # The distribution that still has it.
    backport: str = ""


# No other name is guessed: it might be a stranger's package. setuptools 82 dropped pkg_resources.
DISTRIBUTION_OF_MODULE = {
    "cv2": "opencv-python", "PIL": "pillow", "sklearn": "scikit-learn", "skimage": "scikit-image", "yaml": "pyyaml",
    "win32api": "pywin32", "win32com": "pywin32", "pythoncom": "pywin32", "pywintypes": "pywin32", "zmq": "pyzmq",
    "numpy": "numpy", "scipy": "scipy", "pandas": "pandas", "_cffi_backend": "cffi", "_curses": "windows-curses",
    "pkg_resources": "setuptools<82", "Cython": "cython", "pybind11": "pybind11", "setuptools": "setuptools",
    "triton": "triton-windows",
}  # fmt: skip
UNIX_MODULES = ("fcntl", "grp", "posix", "pwd", "resource", "syslog", "termios", "readline", "_posixsubprocess")
REMOVED_MODULES = {
    "distutils": Removed((3, 12), "setuptools"),
    "imp": Removed((3, 12)),
    "asyncore": Removed((3, 12), "pyasyncore"),
    "asynchat": Removed((3, 12), "pyasynchat"),
    "audioop": Removed((3, 13), "audioop-lts"),
    "cgi": Removed((3, 13), "legacy-cgi"),
    "lib2to3": Removed((3, 13)),
    "msilib": Removed((3, 13)),
    **{name: Removed((3, 13), f"standard-{name}") for name in ("aifc", "chunk", "imghdr", "pipes", "sndhdr", "sunau")},
    "telnetlib": Removed((3, 13), "standard-telnetlib"),
}
# No package needs these in order to be imported.
OPTIONAL_PTH_FILES = ("distutils-precedence.pth", "_virtualenv.pth")
