"""What goes wrong in setup.py and the build backend, before any compiler runs."""

from __future__ import annotations

import re
import sys

from buildcheck.analysis.fixes import python
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.analysis.logs.signs.unexplained import last_frame
from buildcheck.core.findings import Fix
from buildcheck.core.steps import SetVariable, Snippet
from buildcheck.environment.installers import install_command
from buildcheck.rules.python.python_too_new import python_too_new

# Source: the "Removed" sections of What's New in Python.
_REMOVED = {
    **dict.fromkeys(("distutils", "imp", "asyncore", "asynchat", "numpy.distutils"), "3.12"),
    **dict.fromkeys(("ImpImporter", "SafeConfigParser", "readfp", "find_module"), "3.12"),
    **dict.fromkeys(("cgi", "pipes", "imghdr", "audioop", "lib2to3", "msilib", "telnetlib", "crypt"), "3.13"),
    "getargspec": "3.11",
}
_IN_SETUP = re.compile(r"setup\.py|build_meta|<string>|_in_process\.py|egg_info|pkg_resources")
_DISTRIBUTIONS = {"Cython": "cython", "pkg_resources": "setuptools<81", "skbuild": "scikit-build", "yaml": "pyyaml"}


@log_pattern(
    r"Error: No module named '?([\w.]{1,100})", r"Error: (?:Py)?([Tt]orch) (?:is not installed|must be installed)"
)
def module_absent(match: Match, log: LogContext) -> Cause | None:
    module = match.name.lower() if match.name == "Torch" else match.name
    top = module.partition(".")[0]
    in_setup = bool(_IN_SETUP.search(match.before))
    if in_setup and (since := _REMOVED.get(module)):
        return python_too_new(f"its setup.py imports {module}, which went with Python {since}", since, log)
    is_own = top.lower() == log["package"].lower().replace("-", "_")
    if not log["isolated"] or module != top or top in sys.stdlib_module_names or is_own:
        return None
    if not (in_setup or re.search(r"build-env-|builds-v|requirements to build|build backend", match.before)):
        return None
    name = _DISTRIBUTIONS.get(top, top)
    building = python.build_without_isolation(log.python, log["package"] or ".")
    steps = (install_command(log.python, list(dict.fromkeys([name, "setuptools", "wheel"]))),) * (top != "torch")
    fixes = [
        Fix(f"with {name} installed, {building.summary}", (*steps, *building.steps)),
        Fix("if the project is yours, declare it", (Snippet(f'[build-system]\nrequires = ["setuptools", "{name}"]'),)),
    ]
    message = f"the build imports {top}, but ran in an isolated environment that lacks it"
    return Cause("build-isolation", top, message, fixes, source=last_frame(match))


@log_pattern(r"has no attribute '(ImpImporter|SafeConfigParser|readfp|find_module|getargspec)'")
def attribute_removed(match: Match, log: LogContext) -> Cause | None:
    if not (_IN_SETUP.search(match.before) or log["isolated"] or match.name == "ImpImporter"):
        return None
    since = _REMOVED[match.name]
    return python_too_new(f"its build uses {match.name}, which Python {since} removed", since, log)


@log_pattern(
    r"is newer than PyO3's maximum supported version \(3\.(\d\d?)\)",
    r"Cannot install on Python version 3\.\d\d?[\w.]{0,8}; only versions >=[\d.]{1,6},<(3\.\d\d?)",
    r"requires a different Python: 3\.(\d\d?)\.\d{1,2} not in '[^'\n]{0,30}<(3\.\d\d?)",
)
def python_refused(match: Match, log: LogContext) -> Cause | None:
    last = match.groups[-1]
    since = last if "." in last else f"3.{int(last) + 1}"
    if len(match.groups) == 2 and int(match.name) < int(since[2:]):
        return None
    return python_too_new(f"it accepts only releases before {since}", since, log)


@log_pattern(r"UnicodeDecodeError: '(gbk|charmap|cp\d{3,4}|big5|shift_jis)' codec")
def setup_misreads_a_file(match: Match, log: LogContext) -> Cause | None:
    if not re.search(r"setup\.py|\"<string>\"", match.before[-700:]) or "subprocess" in match.before[-400:]:
        return None
    fix = Fix("have Python read files as UTF-8", (SetVariable("PYTHONUTF8", "1"),))
    message = "setup.py read a UTF-8 file in the machine's code page"
    return Cause("source-encoding", "setup.py", message, [fix], source=last_frame(match))
