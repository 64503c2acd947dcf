"""Which releases of two distributions belong together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from buildcheck.core.findings import Fix
from buildcheck.core.versions import numbers
from buildcheck.environment.distributions import Distribution, canonical_name
from buildcheck.environment.installers import install_command
from buildcheck.environment.interpreter import Interpreter

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_WINDOWS = {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"}


def requirement_on(dependant: Distribution, name: str, python: Interpreter) -> Requirement | None:
    """What `dependant` asks of the distribution `name` on Windows, extras aside."""
    from packaging.requirements import Requirement

    version = python.release.rstrip("t")
    environment = _WINDOWS | {"python_version": version, "python_full_version": version, "extra": ""}
    for line in dependant.requires:
        try:
            requirement = Requirement(line)
            if canonical_name(requirement.name) == canonical_name(name) and (
                requirement.marker is None or requirement.marker.evaluate(environment)
            ):
                return requirement
        except (ValueError, KeyError):
            continue
    return None


def unmet_requirement(dependant: Distribution, provider: Distribution, python: Interpreter) -> str | None:
    """Such as torch==2.2.2, if the installed `provider` is not that."""
    requirement = requirement_on(dependant, provider.name, python)
    try:
        if requirement is None or requirement.specifier.contains(provider.version, prereleases=True):
            return None
    except ValueError:
        return None
    return f"{requirement.name}{requirement.specifier}"


def companion_release(name: str, torch_version: str) -> str | None:
    """The torchvision or torchaudio that was published with a torch release, by the table in torchvision's README."""
    first, second, third = (*numbers(torch_version), 0, 0)[:3]
    if ".dev" in torch_version or (first, second) < (1, 8) or first > 2:
        return None
    if name == "torchvision":
        return f"0.{second + 1}.{third}" if first == 1 else f"0.{second + 15}.{third + (second == 0)}"
    if name == "torchaudio" and (first, second) < (2, 10):
        return f"0.{second}.{third}" if first == 1 else f"2.{second}.{third + (second == 0)}"
    return None


def move_torch(version: str, torch: Distribution, installed: Sequence[Distribution], python: Interpreter) -> Fix:
    """Another release of torch in the same build, with the packages that pin it moved along."""
    companions = {other.key: companion_release(other.key, version) for other in installed if other.key != "torch"}
    pins = [f"{name}=={release}" for name, release in {"torch": version, **companions}.items() if release]
    variant = torch.version.partition("+")[2]
    keeping = f", keeping the {variant} build" if variant else ""
    return Fix(f"move to torch {version}{keeping}", (install_command(python, pins, like=torch),))


def reconcile(
    dependant: Distribution, provider: Distribution, installed: Sequence[Distribution], python: Interpreter
) -> list[Fix]:
    """Fixes for a `dependant` that was built against another release of `provider`."""
    fixes = []
    release = companion_release(dependant.key, provider.version) if provider.key == "torch" else None
    if release:
        again = dependant.version.partition("+")[0] == release  # The right release, of another build.
        step = install_command(python, [f"{dependant.name}=={release}"], like=provider, reinstall=again)
        fixes.append(Fix(f"install the {dependant.name} that was built for {provider.label}", (step,)))
    if requirement := unmet_requirement(dependant, provider, python):
        pinned = requirement.partition("==")[2].partition("+")[0]
        if provider.key == "torch" and pinned.replace(".", "").isdigit():
            others = [other for other in installed if other.key != dependant.key]
            steps = move_torch(pinned, provider, others, python).steps
        else:
            steps = (install_command(python, [requirement], like=provider),)
        fixes.append(Fix(f"install the {provider.name} that {dependant.label} requires", steps))
    return fixes or [
        Fix(f"install a release of {dependant.name} that was built for {provider.label}, or rebuild it here")
    ]
