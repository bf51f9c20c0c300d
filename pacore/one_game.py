"""The least core of one game, whether it is given by its values or by a model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pacore import concepts
from pacore.errors import InputError
from pacore.games.base import Game

if TYPE_CHECKING:
    from pacore.concepts.checks import Values


def least_core(
    values: "Values | Game", cost: bool = False, *, agents: int | Iterable[object] | None = None
) -> concepts.LeastCore:
    """The least possible largest excess, an allocation that attains it, and why an empty core is empty.

    `values` and `cost` are as for `nucleolus`, and `agents` names the agents. A `ModelGame` or `OracleGame`
    of one sample may take the place of all three, and is solved without a table.

    >>> least_core([0, 0, 0, 8, 0, 8, 8, 9], agents=["A", "B", "C"])
    <LeastCore of 3 agents: value 2, the core is empty>
    """
    if not isinstance(values, Game):
        return concepts.least_core(values, cost, agents=agents)
    if cost or agents is not None:
        raise InputError(
            "A game knows its agents, and whether its values are costs; leave those arguments out."
        )
    from pacore.methods.least_core import searched_least_core

    return searched_least_core(values)
