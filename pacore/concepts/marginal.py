"""The Shapley value (Shapley 1953), in one pass over the value array."""

from math import comb
from typing import Any

import numpy as np

from pacore.arrays import Floats
from pacore.concepts.checks import Values, checked


def shapley(values: Values, cost: bool = False) -> Any:
    """Each agent's marginal contribution, averaged over all the orders in which the agents could join.

    The arguments and the result are as for `nucleolus`. The formula is the same for costs.

    >>> shapley([0, 0, 0, 6, 0, 8, 10, 15]).round(9)
    array([4., 5., 6.])
    >>> shapley({"A": 1, "B": 3, "A+B": 10})
    {'A': 4.0, 'B': 6.0}
    """
    game = checked(values, cost)
    table, agents = game.values, len(game.agents)
    # The chance that an agent finds exactly a given coalition of this size before her.
    chances = np.array([1 / (agents * comb(agents - 1, size)) for size in range(agents)])
    halves = _totals_by_size(table, agents // 2, agents - agents // 2)
    return game.payoffs(np.concatenate([_contributions(totals, chances) for totals in halves]))


def _totals_by_size(table: Floats, low: int, high: int) -> tuple[Floats, Floats]:
    """For each half of the agents, entry [k, S] adds up v(S + T) over the other half's T of size k.

    Matrix products would do the same, but on a busy machine their threads make them far slower.
    """
    first, second = np.zeros((high + 1, 1 << low)), np.empty((low + 1, 1 << high))
    sizes = np.bitwise_count(np.arange(1 << low)).astype(np.intp)
    for mask, row in enumerate(table.reshape(1 << high, 1 << low)):
        first[mask.bit_count()] += row
        second[:, mask] = np.bincount(sizes, row)
    return first, second


def _contributions(totals: Floats, chances: Floats) -> Floats:
    """The Shapley values of one half's agents."""
    others, coalitions = totals.shape
    # An agent who joins stands outside S, so S has one bit fewer.
    weights = chances[np.arange(others)[:, None] + np.bitwise_count(np.arange(coalitions // 2))].ravel()
    pairs = (totals.reshape(-1, 2, 1 << i) for i in range(coalitions.bit_length() - 1))
    return np.array([(weights * (pair[:, 1] - pair[:, 0]).ravel()).sum() for pair in pairs])
