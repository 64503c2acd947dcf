"""Hold what a log shows against what this machine has."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from buildcheck.core.findings import Finding, Report
from buildcheck.project.requirements import BuildRequirements

# A log's words often fit several faults, which a look at the machine tells apart.
_NO_COMPILER = ("msvc-missing", "vcvars-failed", "command-line-too-long", "toolset-missing", "vcvars-not-active")
_GUARDS = ("cuda-msvc-unsupported", "stl-cuda-mismatch")
# For each rule that `env` can confirm, the other rules under which it may find the same fault.
_ALSO_SEEN_AS = {
    "msvc-missing": _NO_COMPILER,
    "vcvars-not-active": (*_NO_COMPILER, "distutils-use-sdk"),
    "vcvars-failed": (*_NO_COMPILER, "windows-sdk-missing"),
    "toolset-missing": ("msvc-missing",),
    "cmake-generator": (*_NO_COMPILER, "cmake-cache-stale"),
    "windows-sdk-missing": ("vcvars-not-active", "vcvars-failed"),
    "wrong-linker": ("msvc-missing", "vcvars-not-active"),
    "stl-compiler-mismatch": ("cudahostcxx-invalid",),
    "cuda-msvc-unsupported": _GUARDS,
    "stl-cuda-mismatch": _GUARDS,
    "cuda-toolkit-missing": ("torch-cpu-only",),
    "cuda-vs-integration-missing": ("cuda-toolkit-missing",),
    "cuda-dll-missing": ("cuda-toolkit-missing",),
    "python-lib-missing": ("python-headers-missing",),
    **dict.fromkeys(("distutils-use-sdk", "cudahostcxx-invalid", "cuda-version-mismatch", "cuda-arch-unsupported"), ()),
    **dict.fromkeys(("cuda-arch-list-missing", "cudnn-dll-missing", "cuda-driver-too-old", "torch-cpu-only"), ()),
    **dict.fromkeys(("python-headers-missing", "debug-python-missing", "cmake-cache-stale"), ()),
}
# `env` can find these, but a machine on which it does not may still have them, so its silence says nothing.
_ONLY_CONFIRMED = (
    "arch-mismatch",
    "path-too-long",
    "command-line-too-long",
    "out-of-memory",
    "disk-full",
    "file-locked",
)
_TORCH_RULES = ("torch-cpu-only", "distutils-use-sdk", "cuda-arch-list-missing", "cuda-version-mismatch")


def can_be_confirmed(finding: Finding) -> bool:
    return finding.rule in _ALSO_SEEN_AS or finding.rule in _ONLY_CONFIRMED


def requirements_shown_by(findings: Iterable[Finding]) -> BuildRequirements:
    """The kind of build that `env` has to check, to meet the same faults."""
    findings = list(findings)
    rules = {finding.rule for finding in findings}
    words = " ".join(line for finding in findings for line in (finding.message, *finding.evidence))
    backend = None
    if rules & {*_TORCH_RULES} or "torch" in words:
        backend = "torch"
    elif rules & {"cuda-vs-integration-missing", "cmake-generator"} or ".vcxproj" in words:
        backend = "cmake"
    elif "vcvars-not-active" in rules:
        backend = "ninja"
    cuda = any("cud" in rule for rule in rules) or "torch-cpu-only" in rules or "nvcc" in words
    debug = "debug-python-missing" in rules
    return BuildRequirements(cuda=cuda or None, cudnn="cudnn-dll-missing" in rules, debug=debug, backend=backend)


def confirm_on_machine(findings: Iterable[Finding], machine_report: Report) -> list[Finding]:
    """A cause that the machine shows too gets the machine's own fixes; one that it does not show is told so."""
    return [_confirmed(finding, machine_report) if can_be_confirmed(finding) else finding for finding in findings]


def _confirmed(finding: Finding, report: Report) -> Finding:
    rules = (finding.rule, *_ALSO_SEEN_AS.get(finding.rule, ()))
    matches = [each for each in report.findings if each.rule in rules and each.severity != "note"]
    if here := min(matches, key=lambda each: (each.severity != "error", each.rule != finding.rule), default=None):
        as_rule = f" as {here.rule}" if here.rule != finding.rule else ""
        notes = (f"Confirmed on this machine{as_rule}: {here.message}.", *here.notes)
        evidence = (*finding.evidence, *here.evidence)
        return replace(finding, evidence=evidence, notes=notes, fixes=here.fixes or finding.fixes)
    if finding.rule in _ONLY_CONFIRMED:
        return finding
    note = "This shell does not show that fault now: it has been mended, or the log is from another shell or machine."
    if not report.complete:
        note = "This could not be confirmed, because a check of this machine could not run. `buildcheck env` says why."
    return replace(finding, notes=(*finding.notes, note))
