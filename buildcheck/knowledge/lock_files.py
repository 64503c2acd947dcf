"""The tools that keep an environment to a lock file, and their commands. Source: each tool's command reference."""

from typing import NamedTuple


class LockTool(NamedTuple):
    add: tuple[str, ...]
    remove: tuple[str, ...]
    # What comes before each name, to install the locked release again. Empty if the tool has no such command.
    reinstall: tuple[str, ...] = ()
    reinstall_option: str = ""


LOCK_TOOLS = {
    "uv.lock": LockTool(("uv", "add"), ("uv", "remove"), ("uv", "sync"), "--reinstall-package"),
    "poetry.lock": LockTool(("poetry", "add"), ("poetry", "remove")),
    "pdm.lock": LockTool(("pdm", "add"), ("pdm", "remove"), ("pdm", "sync", "--reinstall")),
    "Pipfile.lock": LockTool(("pipenv", "install"), ("pipenv", "uninstall")),
    "pixi.lock": LockTool(("pixi", "add", "--pypi"), ("pixi", "remove", "--pypi"), ("pixi", "reinstall")),
}
# The option that says that a package is PyPI's, in a tool that also installs conda's.
PYPI_OPTION = "--pypi"
