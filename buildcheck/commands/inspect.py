"""`inspect`: will these files load? Nothing in them is run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from buildcheck.analysis.loader.conflicts import conflict_findings, old_runtime_findings
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis import hazards
from buildcheck.analysis.loader.diagnosis.describing import archive_holding, grouped
from buildcheck.analysis.loader.diagnosis.faults import fault_findings
from buildcheck.analysis.loader.diagnosis.files import damaged_files
from buildcheck.analysis.loader.diagnosis.modules import (
    AbiMismatch,
    init_finding,
    mismatch_findings,
    mismatch_of,
    misnamed_module,
)
from buildcheck.analysis.loader.diagnosis.uncertainty import Uncertainty
from buildcheck.analysis.loader.inputs import Group, group_for_clean_machine, open_inputs, python_for
from buildcheck.analysis.loader.layout import Images, Layout
from buildcheck.analysis.loader.loads import Load, problems_of
from buildcheck.analysis.loader.planner import LoadPlanner
from buildcheck.analysis.loader.system import System
from buildcheck.analysis.loader.tree import tree_sections
from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.findings import Check, Finding, Report, Section, Severity, outcome_of
from buildcheck.core.wording import counted, listed
from buildcheck.environment.discovery import find_python
from buildcheck.environment.interpreter import Interpreter
from buildcheck.formats.pe.image import BadImage
from buildcheck.machine.archives import MountingMachine
from buildcheck.machine.base import Machine

_CHECKS = {
    "files": ("bad-image",),
    "architecture": ("arch-mismatch",),
    "Python version": ("python-mismatch", "debug-python-missing"),
    "init functions": ("pyinit-missing",),
    "DLLs": ("dll-not-found", "dll-not-on-search-path", "vc-runtime-missing", "debug-crt"),
    "symbols": ("symbol-missing", "vc-runtime-too-old"),
    "conflicts between packages": ("dll-conflict", "openmp-duplicate"),
}


@dataclass(frozen=True)
class InspectOptions:
    python: str | None = None
    # The interpreter behind `python -m buildcheck`.
    running: str | None = None
    dll_folders: Sequence[str] = ()
    supplied: Sequence[str] = ()
    tree: bool = False


def inspect_paths(base: Machine, given: Sequence[str], options: InspectOptions) -> Report:
    machine = MountingMachine(base)
    for folder in options.dll_folders:
        if not machine.is_folder(machine.absolute(folder)):
            raise BuildcheckError(f"the DLL folder {folder} does not exist")
    inputs, failures = open_inputs(machine, given)
    if not inputs:
        raise BuildcheckError("; ".join(failures) or "there is nothing to inspect")
    failures += [reason for each in inputs for reason in each.unreadable]
    files = list(dict.fromkeys(path for each in inputs for path in each.places))
    if not files and not any(each.is_wheel for each in inputs):
        raise BuildcheckError("; ".join([*failures, f"there is no .pyd, .dll or .exe in {listed(given)}"]))
    images = Images(machine)
    if machine.archives:
        images.read_side_by_side(sorted(files, key=machine.packed_size, reverse=True))
    is_live = machine.is_windows and not any(each.is_wheel for each in inputs)
    python = _target_python(machine, options, is_live)
    groups = [Group(python, inputs)] if python else group_for_clean_machine(inputs, images)
    findings: list[Finding] = []
    sections: list[Section] = []
    for group in groups:
        context = _context(machine, images, group, System.of(machine) if is_live else System(), options)
        found, loads = _judge(context, group, options)
        findings += found
        sections += tree_sections(context, loads) if options.tree else ()
    unreadable = [path for path in files if isinstance(image := images[path], BadImage) and image.kind == "unreadable"]
    failures += [f"{path} {images[path]}" for path in unreadable if machine.archive_of(path) is None]
    checks = [outcome_of(name, (each for each in findings if each.rule in rules)) for name, rules in _CHECKS.items()]
    checks += [Check("symbols of Windows' own DLLs", "skipped", "a clean machine has no files to read")] * (not is_live)
    checks += [Check("input", "skipped", failure, essential=True) for failure in failures]
    target = _target(groups, files, is_live)
    return Report("inspect", target, tuple(dict.fromkeys(findings)), tuple(checks), tuple(sections))


def _target_python(machine: Machine, options: InspectOptions, is_live: bool) -> Interpreter | None:
    if options.python:
        return find_python(machine, options.python)
    try:
        return find_python(machine, None, options.running) if is_live else None
    except BuildcheckError:  # A machine with no Python can still be asked about its programs and libraries.
        return None


def _target(groups: list[Group], files: list[str], is_live: bool) -> str:
    python, count = groups[0].python, counted(len(files), "binary", "binaries")
    if python.executable:
        return f"{count} with {python.executable}" + " on a clean machine" * (not is_live)
    has_modules = any(paths.suffix(path) == ".pyd" for path in files)
    labels = f" with {listed(group.python.label for group in groups)}" if has_modules else ""
    return f"{count}{labels} on {'this machine' if is_live else 'a clean machine'}"


def _context(machine: Machine, images: Images, group: Group, system: System, options: InspectOptions) -> LoadContext:
    sites = [each.site for each in group.inputs]
    # An installer moves a wheel's .data/platlib into site-packages, and .data/data into the environment.
    data = [folder for site in dict.fromkeys(sites) for folder in machine.glob(site, "*.data/*")]
    sites += [folder for folder in data if paths.name(folder) in ("platlib", "purelib")]
    prefixes = [group.python.prefix, *(each.prefix for each in group.inputs)]
    prefixes += [folder for folder in data if paths.name(folder) == "data"]
    layout = Layout(machine, images, sites, list(filter(None, prefixes)), group.python.site_folders)
    places = {path: place for each in group.inputs for path, place in each.places.items()}
    return LoadContext(layout, system, group.python, places, options.supplied)


def _judge(context: LoadContext, group: Group, options: InspectOptions) -> tuple[list[Finding], list[Load]]:
    named = [each.path for each in group.inputs if each.is_file]
    planner = LoadPlanner(
        context, [context.machine.absolute(folder) for folder in options.dll_folders], named, bool(options.python)
    )
    modules, mismatches = _importable_modules(context, group, named if options.python else [])
    loads = planner.loads(modules)
    uncertainty = Uncertainty(context)
    for_other_python = {problem.load for problem in problems_of(loads) if problem.fault.kind == "python"}
    inits = (
        init_finding(context, load, uncertainty, load.node.name.lower() in planner.imported_names)
        for load in loads
        if load.role == "module" and load not in for_other_python
    )
    findings = [
        *_damaged_files(context, planner, loads, named),
        *mismatch_findings(context, mismatches, context.python),
        *fault_findings(context, loads),
        *filter(None, inits),
        *filter(None, (misnamed_module(context, path) for path in context.places)),
        *old_runtime_findings(context, loads),
        *conflict_findings(context, loads),
        *hazards.bundled_drivers(context, (chain.node.path for _, chain in hazards.reached(loads))),
        *hazards.present_debug_runtimes(context, loads),
        *hazards.delay_loads(context, loads),
    ]
    return findings, loads


def _importable_modules(
    context: LoadContext, group: Group, libraries: list[str]
) -> tuple[dict[str, Interpreter], list[AbiMismatch]]:
    """Each sound module with the Python to load it in, and the files that do not fit the group's Python."""
    modules, mismatches = {}, []
    for path in context.places:
        if (image := context.image(path)) is None:
            continue
        if paths.suffix(path) != ".pyd":
            if path in libraries and image.is_dll and not image.loads_into(context.python.arch):
                mismatches.append(AbiMismatch(path, "arch-mismatch", image.arch, "error"))
            continue
        python = _own_python(context, group, path)
        mismatch = mismatch_of(context, path, image, context.python)
        if mismatch and mismatch.severity == "error" and python != context.python:
            # The group's Python is only a guess, so the module is judged for its own, and the mix is pointed out.
            mismatch = mismatch_of(context, path, image, python) or mismatch._replace(severity="warning")
        mismatches += [mismatch] if mismatch else []
        if mismatch is None or mismatch.severity == "warning":
            modules[path] = python
    return modules, mismatches


def _own_python(context: LoadContext, group: Group, path: str) -> Interpreter:
    own = python_for(path, context.images, context.python) or context.python
    if group.version_is_stated:
        own = replace(context.python, arch=own.arch)
    return replace(own, arch=context.python.arch) if group.arch_is_stated else own


def _damaged_files(
    context: LoadContext, planner: LoadPlanner, loads: list[Load], named: list[str]
) -> Iterator[Finding]:
    """Those that no chain has already named."""
    in_chains = {problem.fault.path for problem in problems_of(loads) if problem.load.essential}
    damages: dict[str, BadImage] = {}
    for path in context.places:
        damage = context.images[path]
        if isinstance(damage, BadImage) and path not in in_chains:
            if damage.kind == "unreadable" and not archive_holding(context, path):
                continue  # Not a fault of the file: the report lists it as not checked.
            damages[path] = damage

    def cause(path: str) -> tuple[Severity, str, str]:
        kind = damages[path].kind
        essential = path in named or paths.suffix(path) == ".pyd" or not planner.belongs_to_python(path)
        return "error" if essential or kind == "unreadable" else "warning", kind, context.places[path].top

    for (severity, _, _), files in grouped(damages, cause).items():
        yield damaged_files(context, files, damages[files[0]], severity)
