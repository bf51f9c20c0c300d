"""What every solution concept asks of a game, and how it hands back the payoffs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import Floats, as_floats, by_name
from pacore.coalitions import agent_count, agent_names, label
from pacore.concepts.named import are_bitmasks, in_bitmask_order, labelled_entries, named_agents
from pacore.errors import InputError
from pacore.labels import places_of

Values = ArrayLike | Mapping[Any, float]  # in bitmask order, or by coalition

# Sums over 2^30 coalitions must not overflow.
MAX_VALUE = 1e290

_ENTRIES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class PlainGame:
    """2^N values in bitmask order. Times `sign`, they are profits."""

    values: Floats
    agents: tuple[str, ...]
    sign: float
    labelled_as: Any  # the caller's values, if their labels named the agents

    def payoffs(self, x: Floats) -> Any:
        """An array, or by name if the values were: a series for a pandas series, or else a dict."""
        if self.labelled_as is None:
            return x + 0.0  # adding 0 turns -0.0 into 0.0
        named = by_name(self.agents, x)
        is_series = hasattr(self.labelled_as, "iloc") and self.labelled_as.ndim == 1
        return type(self.labelled_as)(named) if is_series else named


def checked(values: Values, cost: bool, agents: int | Iterable[object] | None = None) -> PlainGame:
    """The game, with its values copied only if they are not a contiguous array of floats."""
    if not isinstance(cost, int | np.bool_):
        raise InputError(f"cost is {cost!r}; give True if the values are costs, or False for profits.")
    if hasattr(values, "agents"):
        raise InputError("This is a game of samples. Use `certify` on it, or give one row of its values.")
    given: Any = values
    labelled_as = None
    if (entries := labelled_entries(values)) is not None:
        if are_bitmasks(entries):
            order = agent_names(None, len(entries).bit_length() - any(key == 0 for key, _ in entries))
        else:
            agents = order = _in_callers_order(named_agents(entries), agents)
            labelled_as = values
        given = in_bitmask_order(entries, order)
    array = as_floats(given, "A game's values")
    if array.ndim != 1:
        raise InputError(
            f"A game's values have shape {array.shape}; give one row of 2^N numbers in bitmask order. "
            "For samples of a game, use `certify`."
        )
    names = agent_names(agents, agent_count(len(array)))
    _check_sizes(array, names)
    return PlainGame(np.ascontiguousarray(array), names, -1.0 if cost else 1.0, labelled_as)


def _in_callers_order(named: tuple[str, ...], agents: int | Iterable[object] | None) -> tuple[str, ...]:
    order = agent_names(agents, len(named))
    if not isinstance(agents, Iterable):  # none, or only their number
        return named
    places_of(named, order, "agents")
    return order


def _check_sizes(array: Floats, agents: tuple[str, ...]) -> None:
    for start in range(0, len(array), _ENTRIES_AT_ONCE):
        piece = array[start : start + _ENTRIES_AT_ONCE]
        if not -MAX_VALUE <= piece.min() <= piece.max() <= MAX_VALUE:
            mask = start + int(np.argmin(np.abs(piece) <= MAX_VALUE))
            raise InputError(
                f"Entry {mask} (coalition {label(mask, agents) or 'with no members'}) is {array[mask]}; "
                f"give every coalition a finite value, no larger in size than {MAX_VALUE:g}."
            )
    if array[0] != 0:
        raise InputError(
            f"Entry 0 is {array[0]}, but it stands for the empty coalition, which is worth 0. Put that 0 "
            "first, or subtract the entry from every value if it is a baseline."
        )
