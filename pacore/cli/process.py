"""The command line as a whole process: its memory settings, and its answer to Ctrl-C."""

import gc
import os
import signal
import sys
from typing import NoReturn

from pacore.cli import main

_M_ARENA_MAX = -8  # glibc's name for the option


def run() -> NoReturn:
    _spare_address_space()
    _fill_closed_streams()
    pressed = []

    def on_interrupt(number: int, frame: object) -> NoReturn:
        pressed.append(number)
        raise KeyboardInterrupt

    # The compiler's callbacks swallow the interrupt, print it, and then fail in a way of their own.
    signal.signal(signal.SIGINT, on_interrupt)
    sys.unraisablehook = lambda event: None if pressed else sys.__unraisablehook__(event)
    status = main(was_interrupted=lambda: bool(pressed))
    gc.freeze()  # or Python searches all that was imported for garbage as it exits
    sys.exit(status)


def _fill_closed_streams() -> None:
    """Or the next file that is opened would get the stream's number, and be what /dev/stdout names."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)


def _spare_address_space() -> None:
    """Heaps and BLAS buffers per thread reserve space that `ulimit -v` counts, and gain us nothing."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        import ctypes
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ["MALLOC_ARENA_MAX"] = "1"  # for workers
            getattr(ctypes.CDLL(None), "mallopt", lambda *option: None)(_M_ARENA_MAX, 1)
