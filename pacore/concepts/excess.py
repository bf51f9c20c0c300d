"""The concepts that minimise excesses: the nucleolus (Schmeidler 1969), prenucleolus and least core.

A coalition's excess is v(S) - x(S), or x(S) - c(S) for costs. Costs are solved as negative profits. Small
games go to `tableau`. The solver and the compiled scan, which `sequential` needs, are imported on first use.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pacore.arrays import Floats, frozen
from pacore.coalitions import indicators, members
from pacore.concepts import tableau
from pacore.concepts.checks import PlainGame, Values, checked
from pacore.concepts.results import LeastCore, Stage, Witness
from pacore.errors import InputError
from pacore_solvers.program import EPSILON


def prenucleolus(values: Values, cost: bool = False) -> Any:
    """The efficient allocation with the least largest excess, then the least second largest, and so on.

    A coalition's excess is what it would gain by leaving. The arguments and the result are as for
    `nucleolus`, but an agent may get less than she would alone, so the prenucleolus always exists.

    >>> prenucleolus([0, 0, 0, 10, 0, 0, 0, 2]).round(9)
    array([ 3.,  3., -4.])
    """
    game = checked(values, cost)
    return game.payoffs(_lexicographic(game, None))


def nucleolus(values: Values, cost: bool = False) -> Any:
    """The allocation with the least largest excess, then the least second largest, and so on, among those
    that leave no agent worse off than she is alone. A coalition's excess is what it would gain by leaving.

    `values` has 2^N entries in bitmask order, and the result is an array of payoffs. Or it is a mapping or a
    pandas series with labels such as "A+B", and the result is a dict or a series by agent. With `cost`, the
    values are costs and the result is cost shares.

    >>> nucleolus([0, 0, 0, 6, 0, 8, 10, 15]).round(9)
    array([3., 5., 7.])
    >>> nucleolus({"Ash": 60, "Birch": 40, "Ash+Birch": 80}, cost=True)
    {'Ash': 50.0, 'Birch': 30.0}
    """
    game = checked(values, cost)
    sign, grand = game.sign, game.values[-1]
    alone: Floats = sign * game.values[1 << np.arange(len(game.agents))]
    surplus, rounding = math.fsum([sign * grand, *-alone]), _rounding(alone)
    if surplus < -rounding:
        relation = "less than the grand coalition's cost" if cost else "more than the grand coalition's value"
        hint = "" if cost else " If the values are costs, say so with cost=True or --cost."
        raise InputError(
            f"This game has no nucleolus: the single agents add up to {sign * math.fsum(alone):.15g}, "
            f"{relation} of {grand:.15g}, so every allocation leaves someone worse off than alone. "
            f"Use the prenucleolus, which always exists.{hint}"
        )
    if surplus <= rounding:  # there is only one such allocation
        return game.payoffs(sign * alone)
    return game.payoffs(_lexicographic(game, alone))


def least_core(
    values: Values, cost: bool = False, *, agents: int | Iterable[object] | None = None
) -> LeastCore:
    """The least possible largest excess, an allocation that attains it, and why an empty core is empty.

    `values` and `cost` are as for `nucleolus`. `agents` names the agents, or puts labelled ones in order.
    Many allocations may attain the least excess; `prenucleolus` is the one that treats equal agents equally.

    >>> result = least_core([0, 0, 0, 8, 0, 8, 8, 9], agents=["A", "B", "C"])
    >>> result
    <LeastCore of 3 agents: value 2, the core is empty>
    >>> result.witness.coalitions
    (('A', 'B'), ('A', 'C'), ('B', 'C'))
    """
    game = checked(values, cost, agents)
    table, names, sign, grand = game.values, game.agents, game.sign, float(game.values[-1])
    if len(names) == 1:  # no group can leave
        return LeastCore(names, "least-core", bool(cost), frozen(table[1:]), 0.0, None)
    stage = _by_tableau(game, None) or _first_stage(game)
    x, rows = stage.allocation, indicators(stage.masks, len(names))
    # The weights cover every agent equally, so errors in x cancel from this form of the level.
    cover = float((stage.weights @ rows).mean())
    excesses = sign * table[stage.masks] - rows @ x
    value = float(stage.weights @ excesses) + cover * math.fsum([*x, -sign * grand])
    if abs(value) <= _rounding(x):
        value = 0.0
    witness = None
    if value > 0:
        order = np.argsort(stage.masks)
        masks, weights = stage.masks[order], stage.weights[order] / cover
        coalitions = tuple(members(mask, names) for mask in masks)
        witness = Witness(coalitions, frozen(masks), frozen(weights), frozen(table[masks]), grand)
    return LeastCore(names, "least-core", bool(cost), frozen(sign * x + 0.0), value, witness)


def _by_tableau(game: PlainGame, floors: Floats | None) -> Stage | None:
    is_small = 2 <= len(game.agents) <= tableau.MAX_AGENTS
    return tableau.solve_small(game.sign * game.values, floors) if is_small else None


def _first_stage(game: PlainGame) -> Stage:
    from pacore.concepts.sequential import ExcessProgramme

    return ExcessProgramme(game.values, game.sign).minimise()


def _lexicographic(game: PlainGame, floors: Floats | None) -> Floats:
    if (solved := _by_tableau(game, floors)) is not None:
        return game.sign * solved.allocation
    from pacore.concepts.sequential import lexicographic_minimum

    return game.sign * lexicographic_minimum(game.values, sign=game.sign, floors=floors).allocation


def _rounding(payoffs: Floats) -> float:
    """A difference that adding up these payoffs in floats can explain, as in 0.1 + 0.2 > 0.3."""
    return 4 * EPSILON * float(np.abs(payoffs).sum())
