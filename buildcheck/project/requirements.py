"""What the user says about the build that is to be checked."""

from __future__ import annotations

from dataclasses import dataclass

from buildcheck.core.errors import BuildcheckError
from buildcheck.core.versions import parse_range
from buildcheck.core.wording import listed

BACKENDS = ("setuptools", "torch", "cmake", "ninja", "meson")


@dataclass(frozen=True)
class BuildRequirements:
    """None leaves `cuda` and `backend` to the project. The versions are ranges such as ">=12.1,<13"."""

    cuda: bool | None = None
    cudnn: bool = False
    debug: bool = False
    trial: bool = False
    backend: str | None = None
    cuda_versions: str | None = None
    toolset_versions: str | None = None

    def __post_init__(self) -> None:
        if self.backend not in (None, *BACKENDS):
            raise BuildcheckError(f"there is no backend '{self.backend}'. Choose {listed(BACKENDS, joiner='or')}")
        for allowed in filter(None, (self.cuda_versions, self.toolset_versions)):
            parse_range(allowed)
