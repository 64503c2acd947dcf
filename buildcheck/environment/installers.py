"""Install commands that keep the user's installer, index and build variant."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildcheck.core.steps import Run
from buildcheck.environment.distributions import Distribution
from buildcheck.environment.interpreter import Interpreter

_CONDA_NAMES = {"torch": "pytorch"}
_TORCH_FAMILY = ("torch", "torchvision", "torchaudio")


def torch_index(version: str) -> str | None:
    """The index that serves the same build as a version such as 2.4.0+cu121. PyPI's torch for Windows is CPU-only."""
    variant = re.fullmatch(r"[^+]+\+(cu\d+|cpu|xpu)", version)
    channel = "nightly/" if ".dev" in version else ""
    return variant and f"https://download.pytorch.org/whl/{channel}{variant[1]}"


def install_command(
    python: Interpreter | None,
    requirements: Sequence[str],
    *,
    like: Distribution | None = None,
    reinstall: bool = False,
    options: Sequence[str] = (),
) -> Run:
    """Install `requirements` the way that `like` was installed, or else the way that the environment was made."""
    executable = python.command if python else "python"
    installer = like.installer if like and like.installer else "uv" if python and python.manager == "uv" else "pip"
    if installer == "conda":
        specs = [re.sub(r"^[\w.-]+", lambda name: _CONDA_NAMES.get(name[0], name[0]), spec) for spec in requirements]
        return conda_command(python, specs, channel=like.channel if like else "", reinstall=reinstall)
    index = torch_index(like.version) if like and like.key in _TORCH_FAMILY else None
    tail = (*requirements, *options, *(("--index-url", index) if index else ()))
    if installer == "uv":
        return Run(("uv", "pip", "install", "--python", executable, *("--reinstall", "--no-deps") * reinstall, *tail))
    return Run((executable, "-m", "pip", "install", *("--force-reinstall", "--no-deps") * reinstall, *tail))


def reinstall_command(python: Interpreter | None, distribution: Distribution) -> Run:
    pin = f"{distribution.name}=={distribution.version.partition('+')[0]}"
    return install_command(python, [pin], like=distribution, reinstall=True)


def conda_command(
    python: Interpreter | None, specs: Sequence[str], *, channel: str = "", reinstall: bool = False
) -> Run:
    prefix = ("--prefix", python.base_prefix) if python and python.command != "python" else ()
    source = ("-c", channel) if channel not in ("", "main", "defaults") else ()
    return Run(("conda", "install", *prefix, *source, *("--force-reinstall",) * reinstall, *specs))
