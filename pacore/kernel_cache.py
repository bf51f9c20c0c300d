"""Compiled kernels on disk, used only while they are whole and match today's source.

numba's own cache watches the kernel's file alone, though its machine code also holds the kernels that it
calls and the constants that it reads. It also trusts whatever bytes it finds.
"""

import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from pacore.errors import InputError
from pacore.saving import write_atomically

_SEAL_BYTES = sha256().digest_size


class KernelCache(FunctionCache):
    """One file per kernel, argument types and processor. It opens with a hash of its source and content."""

    def __init__(self, function: Any, kernel: Any) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            saved = self._path(sig).read_bytes()
        except OSError:
            return None
        seal, content = saved[:_SEAL_BYTES], saved[_SEAL_BYTES:]
        if seal != self._seal(content):
            return None
        return self._impl.rebuild(target_context, pickle.loads(content))

    def save_overload(self, sig: Any, data: Any) -> None:
        if self._impl.check_cachable(data):
            content = dumps(self._impl.reduce(data))
            with suppress(OSError, InputError):  # a full disk costs only the next run's time
                self._impl.locator.ensure_cache_path()
                write_atomically(self._path(sig), self._seal(content) + content)

    def _path(self, signature: Any) -> Path:
        processor = self._kernel.targetctx.codegen().magic_tuple()
        variant = repr((list(map(_layout, signature)), processor, sys.implementation.cache_tag))
        name = f"{self._kernel.__module__.rpartition('.')[2]}.{self._kernel.__name__}"
        return Path(self.cache_path, f"{name}.{sha256(variant.encode()).hexdigest()[:16]}.nbc")

    def _seal(self, content: bytes) -> bytes:
        checks_bounds = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        source = numba.__version__, np.__version__, checks_bounds, *_inlined(self._kernel, set())
        return sha256(repr(source).encode() + content).digest()


def _layout(argument: Any) -> object:
    """A numba type, with the order of its fields if it is a named tuple."""
    parts = map(_layout, getattr(argument, "types", ()))
    return str(argument), list(getattr(argument, "fields", ())), list(parts)


def _inlined(value: Any, seen: set[object]) -> Iterator[object]:
    """All that the compiler takes from `value`: its code and options, then the same of all that it names."""
    function = getattr(value, "py_func", value)
    if isinstance(function, FunctionType):
        yield function.__module__, function.__qualname__
        is_library = function.__module__.partition(".")[0] in ("numpy", "numba")
        if function in seen or is_library:
            return
        seen.add(function)
        for option, setting in sorted(getattr(value, "targetoptions", {}).items()):
            yield option, sorted(setting) if isinstance(setting, set) else setting
        enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
        yield from _inlined((function.__code__, function.__defaults__, enclosed), seen)
        yield from _inlined(tuple(_named(function)), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _inlined(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _inlined(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, type):
        yield value.__qualname__, getattr(value, "_fields", None)
    else:
        yield repr(value)


def _named(function: FunctionType) -> Iterator[object]:
    """The globals that a function reads, as `name` or as `module.name`."""
    names = list(_names(function.__code__))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        if not isinstance(value, ModuleType):
            yield value
        elif value not in (np, numba):
            yield from (vars(value)[name] for name in names if name in vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
