"""Compiled kernels, and running them on every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba

from pacore.kernel_cache import KernelCache
from pacore.progress import track

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Part = TypeVar("_Part")

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

# Handing work to a thread costs about as much as this many array elements.
_WORTH_A_THREAD = 1 << 18


def kernel(**options: Any) -> Callable[[_Function], _Function]:
    """Compile with numba, release the GIL, and cache beside the source or in the user's cache folder.

    A kernel rounds as IEEE 754 says unless it sets `fastmath` itself. numba would otherwise hand it the
    setting of whichever caller compiled it first, and the proofs that count roundings would not hold.
    """

    def compile_function(function: _Function) -> _Function:
        compiled = numba.njit(**{"nogil": True, "error_model": "numpy", "fastmath": False, **options})(
            function
        )
        with suppress(RuntimeError):  # no folder is writable: compile on each run
            compiled._cache = KernelCache(function, compiled)
        compiled._compiler.compile = track("Compiling, on the first run only")(compiled._compiler.compile)
        return cast(_Function, compiled)

    return compile_function


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(CORES)


def on_all_cores(part: Callable[[int, int], _Part], count: int, work: float) -> list[_Part]:
    """`part(start, stop)` over consecutive pieces of range(count); `work` is the elements touched in all."""
    pieces = min(CORES, count) if work >= _WORTH_A_THREAD else 1
    if pieces <= 1:
        return [part(0, count)]
    first, *others = pairwise(count * piece // pieces for piece in range(pieces + 1))
    futures = [_threads(os.getpid()).submit(part, *span) for span in others]
    return [part(*first), *(future.result() for future in futures)]
