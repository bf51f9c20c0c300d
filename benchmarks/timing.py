"""Timing one job beside its peer, in the same run."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Comparison:
    """One row of the table. `ours` and `theirs` are costs in `unit`, so a ratio above 1 favours pacore."""

    job: str
    against: str
    ours: float
    theirs: float | None  # None: there is no peer, and `ours` stands alone
    target: float | None = None  # the least acceptable theirs / ours
    unit: str = "s"
    note: str = ""


def timed(job: Callable[[], _Answer], repeats: int = 3) -> tuple[float, _Answer]:
    """The best wall time of `repeats` runs, and the answer."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        answer = job()
        best = min(best, time.perf_counter() - start)
    return best, answer


def python(*arguments: object) -> str:
    """The output of a fresh Python process."""
    words = [sys.executable, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def command(*arguments: object) -> str:
    """The output of one pacore command."""
    return python("-m", "pacore", *arguments)


# A process's peak memory starts from its parent's, so a small go-between starts the job.
_REPORT_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def peak_megabytes(*arguments: object) -> float:
    """The peak resident memory of a fresh Python process, on Linux."""
    return int(python("-c", _REPORT_PEAK, *arguments)) / 1024


def agree(condition: object, what: str) -> None:
    if not condition:
        raise SystemExit(f"The answers differ: {what}")
