"""Packages that another source than PyPI serves, or serves under another name."""

import re

# By PyPI's canonical name. Source: conda-forge's feedstocks of these names.
CONDA_NAMES = {
    "torch": "pytorch",
    "pyqt5": "pyqt",
    "tables": "pytables",
    "msgpack": "msgpack-python",
}
_TORCH_FAMILY = ("torch", "torchvision", "torchaudio")


def variant_index(name: str, version: str) -> str:
    """The index that serves the same build as a version such as 2.4.0+cu121. PyPI's torch for Windows is CPU-only."""
    variant = re.fullmatch(r"[^+]+\+(cu\d+|cpu|xpu)", version)
    if not variant or name not in _TORCH_FAMILY:
        return ""
    channel = "nightly/" if ".dev" in version else ""
    return f"https://download.pytorch.org/whl/{channel}{variant[1]}"
