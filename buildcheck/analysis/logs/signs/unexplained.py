"""Failures that are no matter of the toolchain: tests, exceptions, and whatever else calls itself an error."""

from __future__ import annotations

import re

from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.analysis.logs.signs.outcomes import FAILED, JOB_FAILED, PACKAGE_FAILED
from buildcheck.core.findings import Fix, Location
from buildcheck.core.steps import Run
from buildcheck.core.wording import shortened

_FRAME = re.compile(r'^File "([^"\n]{1,400})", line (\d{1,9})', re.MULTILINE)
_EXCEPTION = re.compile(r"^(?:\w{1,40}\.){0,6}\w{0,60}(?:Error|Exception): .*", re.MULTILINE)
_LAST_WORDS = re.compile(
    "|".join(pattern.replace(" ", r"\s?") for each in (FAILED, PACKAGE_FAILED, JOB_FAILED) for pattern in each.patterns)
)
_HARMLESS = re.compile(
    r"pip's dependency resolver|Exception ignored|Error in atexit|Error processing line \d+ of|ERROR: Failed cleaning"
    r"|ERROR: [\w.-]+ \S+ (?:has requirement|requires) |Error checking compiler|not a git repository|No names found"
    r"|(?i:^error: (?:0|true|false|none|null)$)|--- Logging error|Error in sys\.excepthook"
)
# What differs between two runs that failed alike.
_INCIDENTAL = re.compile(r"\S*[\\/]|0x[0-9a-fA-F]+|\d+")


def last_frame(match: Match) -> Location | None:
    """Where the traceback above an exception ends."""
    frames = _FRAME.findall("\n".join(match.before.split("\n")[-4:]))
    return Location(frames[-1][0], int(frames[-1][1])) if frames and not frames[-1][0].startswith("<") else None


def unrecognized(error: str, source: Location | None = None, role: str = "first error") -> Cause:
    error = shortened(" ".join(error[:400].removeprefix("##[error]").split()), 160)
    fix = Fix("read the log from that line up; buildcheck knows no fix for it")
    message = f"the cause is not one that buildcheck knows. The {role} is: {error}"
    return Cause("unrecognized-failure", _INCIDENTAL.sub("", error).strip(), message, [fix], source=source)


@log_pattern(
    r"^(?:FAIL|ERROR)(?: \[[\d.]{1,12}s\])?: (\w{1,200}) \([\w.]{1,300}\)",
    r"^FAILED (?:\[[\d.]{1,12}s\] )?([^\s:]{1,300}\.py::\S{1,300})",
    r"^ERROR ([^\s:]{1,300}\.py(?:::\S{1,300})?)(?: - |$)",
    r"^_{3,100} (?:ERROR at \w{5,8} of )?((?:Test\w{0,200}\.)?test\w{0,200})(?:\[[^\n]{0,200}\])? _{3}",
    r"::(test\w{0,200})(?:\[[^\n]{0,200}\])? FAILED\b",
    r"^(test\w{0,200}) \([\w.]{1,300}\) \.\.\. (?:FAIL|ERROR)\b",
    r"^\[ FAILED \] (\w{1,200}[./][\w./]{1,200})",
    r"Test \#\d{1,6}: (\S{1,200}) \.{0,100}\*\*\*(?:Failed|Exception)",
    r"^test ([\w:]{1,300}) \.\.\. FAILED",
    role="diagnostic",
)
def test_failure(match: Match, log: LogContext) -> Cause:
    name = re.split(r"::|\.(?=test)", match.name.partition("[")[0])[-1]
    notes = [f"It raised {shortened(raised[0])}"] if (raised := _EXCEPTION.search(match.after)) else []
    steps: tuple[Run, ...] = ()
    if re.fullmatch(r"test\w*", name) and not match.line.startswith(("test ", "[")) and "Test #" not in match.line:
        steps = (Run((log.python.command if log.python else "python", "-m", "pytest", "-k", name)),)
    fix = Fix("run it alone; the log shows no fault of the toolchain", steps)
    return Cause("test-failed", name, f"the test {name} failed", [fix], notes)


@log_pattern(
    r"Failed to (?:download and build|build|download|install) `[^\n]{1,400}\n"
    r"(?!The build backend|Call to|Build backend)(?=\w)",
    role="vague",
)
def uv_error(match: Match, log: LogContext) -> Cause:
    return unrecognized(match.rest)


@log_pattern(
    r"^(?:\w{1,40}\.){0,6}(?:[A-Z]\w{0,60})?(?:Error|Exception|NotFound|Exit|\.error)(?::(?!:)|$)",
    r"^(?:\#\#\[error\]|(?:fatal )?error ?:|ERROR:\x20|FATAL:|fatal:|ERROR\x20[A-Z])",
    r"^(?:Fatal Python error|Windows fatal exception: (?:access|stack)|Segmentation fault)",
    r"^(?:configure|ninja|meson(?:\.build)?|CondaError|nvcc|ptxas|nvlink|NMAKE) ?:? (?:error|fatal)",
    r"meson\.build:\d{1,6}:\d{1,6}: ERROR",
    r"error (?:MSB\d{4}|TRK\d{4}|MT\d{4}|RC\d{4}|CVT\d{4}|U\d{4}|c10100\w\w)\b",
    r"is not recognized as an internal or external",
    role="vague",
)
def other_error(match: Match, log: LogContext) -> Cause | None:
    line = match.line
    traceback = match.before[max(0, match.before.rfind("Traceback (most") - 300) :]
    is_ignored = "Traceback (most" in traceback and _HARMLESS.search(traceback) and _EXCEPTION.match(line)
    if is_ignored or _HARMLESS.search(line) or _LAST_WORDS.search(line + " " + match.after[:100].partition("\n")[0]):
        return None
    if line.endswith(":"):
        line += " " + match.after.partition("\n")[0]
    return unrecognized(line, last_frame(match))
