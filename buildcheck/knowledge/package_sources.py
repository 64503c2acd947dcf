"""Packages that another source than PyPI serves, or serves under another name."""

from buildcheck.knowledge import torch

# By PyPI's canonical name. Source: conda-forge's feedstocks of these names.
CONDA_NAMES = {
    **torch.CONDA_NAMES,
    "pyqt5": "pyqt",
    "tables": "pytables",
    "msgpack": "msgpack-python",
}


def variant_index(name: str, version: str) -> str:
    """The index that serves this build of a package, where its version names one; else ""."""
    return (name in torch.FAMILY and torch.torch_index(version)) or ""
