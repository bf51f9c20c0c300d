"""Errors. Each message names the place and the remedy."""

from collections.abc import Collection, Sequence
from contextvars import ContextVar
from numbers import Real

from pacore_solvers.errors import PacoreError, SolverError

__all__ = [
    "InputError",
    "PacoreError",
    "SolverError",
    "argument",
    "check_choice",
    "check_probability",
    "listing",
    "on_command_line",
]

on_command_line = ContextVar("on_command_line", default=False)


class InputError(PacoreError, ValueError):
    """The data or an option is wrong, ambiguous or past a stated limit."""


def argument(name: str, value: object = None) -> str:
    """An option as its reader would type it: `--grand-value` in a shell, `grand_value=` in Python."""
    if not on_command_line.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = "--" + name.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {value}"


class UnboundedList(SolverError):
    """A list of samples is too short to bound the least tolerance."""


def check_probability(name: str, value: float) -> None:
    """Refuse a value outside the open interval (0, 1), NaN included."""
    if not isinstance(value, Real) or not 0 < value < 1:
        shown = repr(value) if isinstance(value, str) else value
        raise InputError(f"{name} is {shown}; give a number strictly between 0 and 1, such as 0.01.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in tuple(choices):  # a list is no choice either, and cannot be hashed
        raise InputError(f"{name} is {value!r}; choose one of {', '.join(choices)}.")


def listing(items: Sequence[object], most: int = 6) -> str:
    """The first few offenders, for a message."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest
