"""Where the bundled probe programs are."""

import os

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "probes")


def probe_path(name: str) -> str:
    return os.path.join(_FOLDER, name)
