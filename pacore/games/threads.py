"""Whether a user's function keeps a CVXPY model between calls, which two threads would overwrite.

That spoils perhaps one value in hundreds, too few for a spot check to find.
"""

import gc
import sys
import threading
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType

# Their functions and classes hold no model of a user's.
_LIBRARIES = sys.stdlib_module_names | {"cvxpy", "numpy", "scipy", "pandas", "polars", "numba", "pacore"}

_MOST_OBJECTS = 200_000


def holds_a_model(function: object) -> bool:
    """Whether a CVXPY variable or parameter that is not local to a thread can be reached from it."""
    if (cvxpy := sys.modules.get("cvxpy")) is None:
        return False
    found, seen = [function], {id(function)}
    for each in found:  # nearest first, as the list grows
        if isinstance(each, cvxpy.Variable | cvxpy.Parameter | cvxpy.Problem):
            return True
        for held in _held_by(each) if len(found) < _MOST_OBJECTS else ():
            if id(held) not in seen and not isinstance(held, float | int | str):
                seen.add(id(held))
                found.append(held)
    return False


def _held_by(thing: object) -> Iterable[object]:
    if isinstance(thing, threading.local | ModuleType):
        return ()
    if isinstance(thing, FunctionType | type) and str(thing.__module__).partition(".")[0] in _LIBRARIES:
        return ()
    if not isinstance(thing, FunctionType):
        return gc.get_referents(thing)
    # Of its module, and of the modules that it uses, only what the function names counts.
    names = set(_names_in(thing.__code__))
    used = [thing.__globals__[name] for name in names & thing.__globals__.keys()]
    modules = [vars(each) for each in used if isinstance(each, ModuleType)]
    used += [module[name] for module in modules for name in names & module.keys()]
    return [*used, thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
