"""Progress of long work, as one line on standard error: the elapsed time, the stages and their steps.

The line appears after two seconds, in a terminal or a notebook, and is erased when the work ends. A log gets
nothing, unless the environment variable PACORE_PROGRESS is `log`. With `off`, nobody does.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TextIO

from pacore.wording import printable

QUIET_SECONDS = 2.0

_REDRAW_SECONDS, _LOG_SECONDS = 0.25, 30.0
_USUAL_WIDTH = 100


@dataclass(eq=False)
class _Stage:
    description: str
    total: int | None
    done: int = 0

    def advance(self, steps: int) -> None:
        self.done += steps

    def __str__(self) -> str:
        if self.total:
            return f"{self.description}: {self.done:,} of {self.total:,} ({100 * self.done // self.total}%)"
        return f"{self.description}: {self.done:,} so far" if self.done else self.description


class _Line:
    """Drawn by a thread of its own, so that its clock runs during a long step."""

    def __init__(self, stream: TextIO, for_log: bool) -> None:
        self._stream, self._for_log = stream, for_log
        self._began, self._ended = time.monotonic(), threading.Event()
        self._thread = threading.Thread(target=self._draw, name="pacore progress", daemon=True)
        self._thread.start()

    def erase(self) -> None:
        self._ended.set()
        self._thread.join()

    def _draw(self) -> None:
        pause, widest = QUIET_SECONDS, 0
        with suppress(OSError, ValueError):  # a closed stream must not stop the work
            while not self._ended.wait(pause):
                if self._for_log:
                    print(f"pacore: {self._text(sys.maxsize)}", file=self._stream, flush=True)
                else:
                    text = self._text(self._columns() - 1)
                    print(f"\r{text:<{widest}}", end="", file=self._stream, flush=True)
                    widest = max(widest, len(text))
                pause = _LOG_SECONDS if self._for_log else _REDRAW_SECONDS
            if widest:
                print(f"\r{'':<{widest}}\r", end="", file=self._stream, flush=True)

    def _columns(self) -> int:
        if not self._stream.isatty():
            return _USUAL_WIDTH
        return os.get_terminal_size(self._stream.fileno()).columns or _USUAL_WIDTH

    def _text(self, width: int) -> str:
        """The stages from the outermost in. Where they do not fit, the outermost are left out."""
        clock = "{}:{:02}  ".format(*divmod(int(time.monotonic() - self._began), 60))
        stages = list(dict.fromkeys(map(str, _stages.copy())))
        while len(stages) > 1 and len(clock + " > ".join(stages)) > width:
            del stages[0]
        return printable(clock + " > ".join(stages))[:width]


# Shared by all threads, since there is one standard error.
_stages: list[_Stage] = []
_line: _Line | None = None
_lock = threading.Lock()
_PROCESS = os.getpid()


@contextmanager
def track(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)` for a stage of `total` steps, or of unknown length. It also decorates functions.

    Stages nest. The two seconds and the elapsed time count from the start of the outermost.
    """
    global _line
    stage = _Stage(description, total)
    if _in_a_worker():
        yield stage.advance
        return
    try:
        with _lock:
            _stages.append(stage)
            if len(_stages) == 1:
                _line = _line_for_watcher()
        yield stage.advance
    finally:
        with _lock:
            _stages[:] = [other for other in _stages if other is not stage]
            if not _stages:
                erase()


def erase() -> None:
    """Make room for other output. Nothing more is shown until the outermost stage has ended."""
    if _line is not None:
        _line.erase()


def _line_for_watcher() -> _Line | None:
    wish = os.environ.get("PACORE_PROGRESS")
    if wish == "off" or sys.stderr is None or sys.stderr.closed:
        return None
    in_notebook = "ipykernel" in sys.modules and hasattr(sys.stderr, "parent_header")
    if wish == "log" or in_notebook or sys.stderr.isatty():
        return _Line(sys.stderr, for_log=wish == "log")
    return None


def _in_a_worker() -> bool:
    """Child processes share their parent's terminal, and leave it to the parent."""
    processes = sys.modules.get("multiprocessing.process")
    return os.getpid() != _PROCESS or (processes is not None and processes.parent_process() is not None)
