"""Long work shows its stage, its time and its steps to whoever watches, and to nobody else."""

import io
import os
import re
import sys
import threading
import time

import pytest

from pacore import progress
from pacore.progress import track


class Screen(io.StringIO):
    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.getvalue():
            assert time.monotonic() < deadline, self.getvalue()
            time.sleep(0.005)


@pytest.fixture
def watch(monkeypatch):
    """watch(kind) makes standard error a terminal, a notebook or a log."""
    monkeypatch.delenv("PACORE_PROGRESS", raising=False)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0.005)
    monkeypatch.setattr(os, "get_terminal_size", lambda descriptor: os.terminal_size((70, 24)))

    def make(kind):
        screen = Screen()
        screen.isatty, screen.fileno = lambda: kind == "terminal", lambda: 2
        if kind == "notebook":
            screen.parent_header = {}
            monkeypatch.setitem(sys.modules, "ipykernel", None)
        monkeypatch.setattr(sys, "stderr", screen)
        return screen

    return make


@pytest.mark.parametrize("kind", ["terminal", "notebook"])
def test_one_line_shows_time_stages_and_steps_and_is_erased_even_after_an_error(watch, kind):
    screen = watch(kind)
    with pytest.raises(KeyError), track("Backtesting", 8) as advance, track("Reading \x1b[2J") as read:
        advance(2)
        read(1500)
        screen.wait_for("  Backtesting: 2 of 8 (25%) > Reading  [2J: 1,500 so far")
        raise KeyError
    assert re.fullmatch(r"(\r\d:\d\d  [^\r\n]*)+\r +\r", screen.getvalue())
    assert "pacore progress" not in [thread.name for thread in threading.enumerate()]


def test_a_narrow_terminal_keeps_the_innermost_stage_on_one_line(watch):
    screen = watch("terminal")
    with track("Outer " * 20), track("Inner", 4):
        screen.wait_for("  Inner: 0 of 4")
    assert max(map(len, screen.getvalue().split("\r"))) < 70


@pytest.mark.parametrize(
    ("kind", "wish", "quiet"), [("terminal", "", 60), ("terminal", "off", 0), ("log", "", 0)]
)
def test_short_work_and_logs_show_nothing(watch, monkeypatch, kind, wish, quiet):
    screen = watch(kind)
    monkeypatch.setenv("PACORE_PROGRESS", wish)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet)
    with track("Working"):
        time.sleep(0.05)
    assert screen.getvalue() == ""


def test_a_log_gets_plain_lines_on_request(watch, monkeypatch):
    screen = watch("log")
    monkeypatch.setenv("PACORE_PROGRESS", "log")
    with track("Working"):
        screen.wait_for("\n")
        time.sleep(0.05)
    assert re.fullmatch(r"pacore: 0:\d\d  Working\n", screen.getvalue())
