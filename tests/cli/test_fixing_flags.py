import io
import sys

import pytest

from buildcheck.cli.fixing import Terminal
from buildcheck.core.findings import Action, PackageChange
from buildcheck.output.style import Style

PLAN = Action("go back to NumPy 1", "planned", (PackageChange("numpy", "2.0.0", "1.26.4"),))


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("typed", "consents"), [("y\n", True), ("YES\n", True), ("\n", False), ("", False)])
def test_the_plan_is_shown_and_only_yes_consents(monkeypatch, typed, consents):
    monkeypatch.setattr(sys, "stdin", Keyboard(typed))
    monkeypatch.setattr(sys, "stderr", Keyboard())
    terminal = Terminal(Style(), has_consent=False)
    assert (terminal.can_consent, terminal.consents_to(PLAN)) == (True, consents)
    assert sys.stderr.getvalue().endswith("numpy 2.0.0 -> 1.26.4\nApply it? [y/N] ")


def test_a_pipe_cannot_consent(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert not Terminal(Style(), has_consent=False).can_consent
