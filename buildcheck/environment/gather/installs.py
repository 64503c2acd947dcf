"""Find every Visual Studio: through vswhere, the installer's own records, the registry, the shell and usual folders."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from buildcheck.core import paths
from buildcheck.core.versions import major, numbers
from buildcheck.environment.facts.msvc import VisualStudio
from buildcheck.environment.gather.tools import program_files, registry_text
from buildcheck.environment.gather.toolsets import read_toolset_of_2015, read_toolsets
from buildcheck.environment.gather.vswhere import parse_json
from buildcheck.knowledge import msvc
from buildcheck.machine.base import Machine

# Other products that share Visual Studio's installer.
_WITHOUT_COMPILERS = ("Ssms", "TestAgent", "TestController", "TeamExplorer")


class _Lead(NamedTuple):
    root: str
    version: str = ""
    edition: str = ""
    is_complete: bool = True
    is_prerelease: bool = False


def find_installs(machine: Machine, listed: Sequence[dict[str, Any]]) -> tuple[VisualStudio, ...]:
    """Newest first. `listed` is vswhere's answer."""
    leads: dict[str, _Lead] = {}
    for lead in (*map(_lead_of_record, listed), *_recorded(machine), *_unrecorded(machine)):
        if paths.is_absolute(lead.root) and machine.is_folder(lead.root):
            leads.setdefault(paths.key(lead.root), lead._replace(root=paths.join(lead.root)))
    installs = (_read_install(machine, lead) for lead in leads.values() if lead.edition not in _WITHOUT_COMPILERS)
    return tuple(sorted(installs, key=lambda install: numbers(install.version), reverse=True))


def registered_2015(machine: Machine) -> str:
    """The root that setuptools falls back on, or ""."""
    folders = registry_text(machine, "Microsoft\\VisualStudio\\SxS\\VC7", "14.0")
    return next((paths.parent(folder) for folder in folders if machine.is_folder(folder)), "")


def _lead_of_record(record: dict[str, Any]) -> _Lead:
    """vswhere's records and the installer's state files have these fields in common. Any may be absent."""
    product = record.get("product")
    product_id = product.get("id") if isinstance(product, dict) else record.get("productId")
    return _Lead(
        root=str(record.get("installationPath", "")),
        version=str(record.get("installationVersion", "")),
        edition=str(product_id or "").rpartition(".")[2],
        is_complete=record.get("isComplete") is not False,
        is_prerelease=record.get("isPrerelease") is True,
    )


def _recorded(machine: Machine) -> Iterator[_Lead]:
    data = machine.environment.get("ProgramData", "C:\\ProgramData")
    for path in machine.glob(paths.join(data, "Microsoft/VisualStudio/Packages/_Instances"), "*/state.json"):
        if isinstance(record := parse_json(machine.read_text(path)), dict):
            yield _lead_of_record(record)


def _unrecorded(machine: Machine) -> Iterator[_Lead]:
    """A folder counts only if it has vcvarsall.bat, since uninstalling leaves folders behind."""
    environment = machine.environment
    roots = [registered_2015(machine), environment.get("VSINSTALLDIR", "")]
    roots += registry_text(machine, "Microsoft\\VisualStudio\\SxS\\VS7", "14.0")
    roots += [paths.join(environment[name], "..", "..") for name in ("VS140COMNTOOLS",) if name in environment]
    for folder in program_files(machine):
        roots += [paths.join(folder, "Microsoft Visual Studio 14.0")]
        roots += machine.glob(paths.join(folder, "Microsoft Visual Studio"), "[12]*/*")
    for root in filter(paths.is_absolute, roots):
        if machine.is_file(paths.join(root, "VC", "Auxiliary", "Build", "vcvarsall.bat")):
            year = paths.name(paths.parent(root))
            known = (each for each in msvc.PRODUCTS if year in (each.year, str(each.major)))
            yield _Lead(root, next((f"{each.major}.0" for each in known), ""), paths.name(root))
        elif machine.is_file(paths.join(root, "VC", "vcvarsall.bat")):
            yield _Lead(root, "14.0")


def _read_install(machine: Machine, lead: _Lead) -> VisualStudio:
    root, version = lead.root, lead.version
    if major(version) == 14:
        toolsets, default, scripts = read_toolset_of_2015(machine, root), "14.0", paths.join(root, "VC")
        customizations = [paths.join(program_files(machine)[0], "MSBuild/Microsoft.Cpp/v4.0/V140/BuildCustomizations")]
    else:
        toolsets, scripts = read_toolsets(machine, root), paths.join(root, "VC", "Auxiliary", "Build")
        version = version or f"{msvc.product_of_toolset(toolsets[0].version if toolsets else '14.30').major}.0"
        default = _default_toolset(machine, scripts, version)
        own = f"MSBuild/Microsoft/VC/v{major(version)}0/BuildCustomizations"
        patterns = (own, "Common7/IDE/VC/VCTargets/BuildCustomizations", "MSBuild/Microsoft/VC/v*/BuildCustomizations")
        customizations = [folder for pattern in patterns for folder in reversed(machine.glob(root, pattern))]
    product = msvc.product(version)
    edition = lead.edition.replace("BuildTools", "Build Tools")
    vcvarsall = paths.join(scripts, "vcvarsall.bat")
    props = (paths.name(path) for folder in customizations for path in machine.glob(folder, "CUDA *.props"))
    integrations = {found[1] for name in props if (found := re.fullmatch(r"(?i)CUDA ([0-9]+\.[0-9]+)\.props", name))}
    return VisualStudio(
        root=root,
        version=version,
        name=f"Visual Studio {product.year if product else major(version)} {edition}".strip(),
        vcvarsall=vcvarsall if machine.is_file(vcvarsall) else "",
        toolsets=toolsets,
        default_toolset=default,
        is_complete=lead.is_complete,
        is_prerelease=lead.is_prerelease,
        customizations=customizations[0] if customizations else "",
        cuda_integrations=tuple(sorted(integrations, key=numbers, reverse=True)),
    )


def _default_toolset(machine: Machine, scripts: str, version: str) -> str:
    product = msvc.product(version)
    for name in (*([f"{product.platform_toolset}.default"] if product else []), "default"):
        text = machine.read_text(paths.join(scripts, f"Microsoft.VCToolsVersion.{name}.txt"), 100) or ""
        if text.strip():
            return text.split()[0]
    return ""
