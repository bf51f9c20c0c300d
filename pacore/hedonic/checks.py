"""Checks of a caller's arguments, with messages that name them."""

import math
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from typing import Any

from pacore.arrays import Bools
from pacore.coalitions import agent_names
from pacore.errors import InputError, check_probability

MAX_AGENTS = 20_000_000
MAX_LEARNER_AGENTS = 1_000


def first_of(faults: Bools) -> int | None:
    """The flat position of the first fault, if there is one."""
    return int(faults.argmax()) if faults.any() else None


def check_path(path: object, name: str) -> None:
    if not isinstance(path, str | PathLike):
        raise InputError(f"{name} is of type {type(path).__name__}; give the path of a file.")


def check_size(agents: int, limit: int, job: str, remedy: str = "Use fewer agents.") -> None:
    if agents > limit:
        raise InputError(f"There are {agents:,} agents, and {job} takes at most {limit:,}. {remedy}")


def check_learner_size(agents: int) -> None:
    check_size(agents, MAX_LEARNER_AGENTS, "learning from feedback")


def names_of(agents: Any, count: int | None = None) -> tuple[str, ...]:
    """The given names, or "1" to "n" for a number. There must be `count` of them, if that is known."""
    if isinstance(agents, Iterable):
        names = list(agents)
        return agent_names(names, len(names) if count is None else count)
    number = whole_number("agents", count if agents is None else agents, 1)
    if count not in (None, number):
        raise InputError(f"agents is {number}, but the other arguments are for {count} agents.")
    check_size(number, MAX_AGENTS, "a hedonic game")
    return agent_names(None, number)


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}; give a whole number, at least {least}.")
    return int(value)


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} is {value!r}; give a number.") from None


def checked_epsilon(epsilon: object) -> float:
    if not 0 <= (number := _number("epsilon", epsilon)) < math.inf:
        raise InputError(f"epsilon is {epsilon}; give a finite number that is not negative.")
    return number


def checked_delta(delta: object) -> float:
    check_probability("delta", number := _number("delta", delta))
    return number


def checked_scale(scale: object) -> float:
    if not 1e-100 < (number := _number("scale", scale)) < 1e100:
        raise InputError(f"scale is {scale}; give the largest size that a pair's value can have, such as 5.")
    return number
