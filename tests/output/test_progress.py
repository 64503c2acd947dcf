import io
import sys
import threading

from buildcheck.core import progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        self.written.set()
        return super().write(text)


def test_slow_work_shows_a_line_and_clears_it(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    with progress.shown("reading \x1b[2J.dll"):
        assert terminal.written.wait(60)
    _, first, *_, cleared, end = terminal.getvalue().split("\r")
    assert "reading \\x1b[2J.dll" in first
    assert (cleared.strip(), end) == ("", "")


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 600)
    with progress.shown("reading"):
        pass
    assert terminal.getvalue() == ""
