"""Set what a project needs against what the machine has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.prerequisites import library_fixes, search_prefix
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Location, Severity
from buildcheck.core.steps import PrependPath
from buildcheck.knowledge.native_libraries import library_called

if TYPE_CHECKING:
    from buildcheck.analysis.toolchain.plan import Build
    from buildcheck.environment.facts.host import Supply
    from buildcheck.project.model import Need

_UNDECIDED = "Whether this build gets that far, or can do without it, only running it would tell."


def has_needs(build: Build, *kinds: str) -> bool:
    return any(need.kind in kinds for need in build.project.needs or ())


def supplied(build: Build, kind: str) -> list[tuple[Need, Supply]]:
    pairs = zip(build.project.needs or (), build.facts.supplies.found if build.facts.supplies else (), strict=False)
    return [(need, supply) for need, supply in pairs if need.kind == kind]


def unmet(build: Build, kind: str) -> list[tuple[Need, Supply]]:
    return [(need, supply) for need, supply in supplied(build, kind) if not supply.is_reachable]


def need_finding(rule: str, need: Need, message: str, fixes: list[Fix], *, is_certain: bool = True) -> Finding:
    severity: Severity = "error" if need.is_certain and is_certain else "warning"
    note = need.note or ("" if need.is_certain else _UNDECIDED)
    return Finding(
        rule,
        severity,
        need.name,
        message,
        notes=(note,) if note else (),
        fixes=tuple(fixes),
        locations=(Location(need.file, need.line or None),),
    )


def missing_libraries(build: Build, rule: str, kind: str) -> Iterator[Finding]:
    """One finding for each library: its header if that is missing, and otherwise the first of its other files."""
    lacking = sorted(unmet(build, "header") + unmet(build, "library"), key=lambda pair: not pair[0].is_certain)
    first: dict[str, tuple[Need, Supply]] = {}
    for need, supply in lacking:
        first.setdefault(need.name, (need, supply))
    for need, supply in first.values():
        if need.kind == kind:
            yield _library_finding(build, rule, need, supply, [each for each in lacking if each[0].name == need.name])


def _library_finding(build: Build, rule: str, need: Need, supply: Supply, parts: list[tuple[Need, Supply]]) -> Finding:
    library = library_called(need.name)
    label = library.label if library else need.name
    if need.wanted:
        wants = f"{need.place} {'includes' if need.kind == 'header' else 'links'} {need.wanted}, of {label},"
    else:
        wants = f"{need.place} needs {label},"
    if not supply.path:
        vcpkg = build.facts.supplies.vcpkg_root if build.facts.supplies else ""
        unknown = Fix(f"install {label}, and add its folder to CMAKE_PREFIX_PATH", changes=("system",))
        fixes = library_fixes(library, build.python, vcpkg) if library else [unknown]
        return need_finding(rule, need, f"{wants} which was not found on this machine", fixes)
    if need.wanted:
        steps = tuple(dict.fromkeys(_search_step(*part) for part in parts if part[0].wanted and part[1].path))
        fix = Fix(f"tell the compiler where {label} is", steps)
    else:
        fix = Fix(f"tell the build where {label} is", search_prefix(supply.path))
    message = f"{wants} which is at {supply.path}, where the build does not look"
    return need_finding(rule, need, message, [fix], is_certain=bool(need.wanted))


def _search_step(need: Need, supply: Supply) -> PrependPath:
    folder = paths.join(supply.path[: -len(need.wanted)])
    return PrependPath(folder, "INCLUDE" if need.kind == "header" else "LIB")
