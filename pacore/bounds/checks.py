"""Arguments as plain Python numbers, or an error that names the one at fault."""

from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

from pacore.errors import InputError, check_probability

MAX_SAMPLES = 10**12


def count(name: str, value: Any, least: int = 0) -> int:
    """A whole number, which may be written 1000, 1e3 or numpy.int64(1000)."""
    whole = type(value) is int or (_is_number(value) and abs(value) < float("inf") and value == int(value))
    if not whole or value < least:
        raise InputError(f"{name} is {value!r}; give a whole number of at least {least}.")
    return int(value)


def sample_count(value: Any, name: str = "The number of samples") -> int:
    samples = count(name, value, least=1)
    if samples > MAX_SAMPLES:
        raise InputError(f"{name} is {samples:,}, above the limit of {MAX_SAMPLES:,}; use fewer.")
    return samples


def sample_counts(samples: Iterable[int]) -> tuple[int, ...]:
    return tuple(sample_count(K, "An agent's number of samples") for K in one_each("samples", samples))


def number(name: str, value: Any) -> float:
    if not _is_number(value):
        raise InputError(f"{name} is {value!r}; give a number.")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{name} is too large for a float; give a smaller number.") from None


def probability(name: str, value: Any) -> float:
    checked = number(name, value)
    check_probability(name, checked)
    return checked


def function(name: str, value: object) -> None:
    if not callable(value):
        raise InputError(f"{name} is {value!r}; give a function, as the example in help() does.")


def one_each(name: str, values: Any, agents: int | None = None) -> tuple[Any, ...]:
    """One entry per agent, in the agents' order."""
    try:
        entries = () if isinstance(values, str | bytes | Mapping | Set) else tuple(values)
    except TypeError:
        entries = ()
    if not entries:
        raise InputError(f"{name} is {values!r}; give a list with one number per agent.")
    if agents is not None and len(entries) != agents:
        raise InputError(f"{name} has {len(entries)} entries for {agents} agents; give one per agent.")
    return entries


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
