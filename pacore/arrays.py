"""Array types, and the one conversion from a caller's numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pacore.errors import InputError, listing
from pacore.labels import labelled, places_of

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

PerAgent = ArrayLike | Mapping[str, float]  # in the agents' order, or by name

MAX_VALUE = 1e100  # squares of larger values could overflow

_Scalar = TypeVar("_Scalar", bound=np.generic)


def as_floats(values: ArrayLike, name: str) -> Floats:
    """`values` as float64, without a copy where they already are."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers ({error}).") from None


def frozen(values: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A read-only copy, for a result's field."""
    copy = np.array(values)
    copy.flags.writeable = False
    return copy


def per_agent(values: PerAgent, agents: Sequence[str], name: str) -> Floats:
    """One finite number per agent, as a fresh array. Labels, if there are any, decide whose it is."""
    given: Any = values
    if (named := labelled(values, name, agents)) is not None:
        entries = list(named.values())
        given = [entries[place] for place in places_of(agents, list(named), name)]
    numbers = as_floats(given, name).copy()
    if numbers.shape != (len(agents),):
        raise InputError(
            f"{name} has shape {numbers.shape}; give one number for each of {len(agents)} agents."
        )
    if bad := [agent for agent, size in zip(agents, np.abs(numbers), strict=True) if not size <= MAX_VALUE]:
        raise InputError(f"{name} is not a finite number up to {MAX_VALUE:g} for {listing(bad)}; give one.")
    return numbers


def by_name(agents: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(agents, (values + 0.0).tolist(), strict=True))  # adding 0 turns -0.0 into 0.0
