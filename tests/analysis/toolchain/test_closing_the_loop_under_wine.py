"""The same loop with Windows Python, a real cmd, and vcvarsall.bat as a real batch file."""

import pytest

from tests.lab.installs_fixable import FIXABLE


@pytest.mark.parametrize("case", FIXABLE.values(), ids=FIXABLE)
def test_the_printed_fix_and_the_activate_script_each_make_env_pass(drive_c, case):
    case.lay_out(drive_c)
    (finding,) = drive_c.report(*case.flags)["findings"]
    assert (finding["severity"], finding["rule"]) == (case.severity, case.rule)

    pasted = drive_c.report_after(finding["fixes"][0]["commands"], *case.flags)
    assert (pasted["findings"], pasted["complete"]) == ([], True)

    write_script = " ".join(["buildcheck activate --shell cmd", *case.flags, "> toolchain.bat"])
    activated = drive_c.report_after([write_script, "call toolchain.bat", "call toolchain.bat"], *case.flags)
    assert (activated["findings"], activated["complete"]) == ([], True)
