"""The least core of a game with one sample and no table, as `pacore.least_core` reports it."""

import numpy as np

from pacore.arrays import frozen
from pacore.concepts.results import LeastCore, Witness
from pacore.errors import InputError
from pacore.games.base import Game, Rows
from pacore.methods.core import CoreProgramme
from pacore.methods.rules import rule_for
from pacore.methods.support import generated
from pacore_solvers.linear import solve_lp
from pacore_solvers.program import Program


def searched_least_core(game: Game) -> LeastCore:
    if len(game.grand) > 1:
        raise InputError(
            f"The game has {len(game.grand):,} samples; use `certify` with the least-core method."
        )
    if game.fractional:
        raise InputError('The least core is about real coalitions; make the game with search="exact".')
    game = game.canonical()
    programme = CoreProgramme(rule_for(game, "fixed").terms(game), -np.inf, game.singletons())
    decision = generated(programme, game, None)
    assert decision is not None  # the agents alone bound the level
    value = float(decision.payout.excess(programme.rows).max())
    value = 0.0 if abs(value) <= decision.rounding else value
    witness = _witness(game, programme.rows, value) if value > 0 else None
    allocation = frozen(game.sign * decision.payout.allocation + 0.0)
    return LeastCore(game.agents, "least-core", game.cost, allocation, value, witness)


def _witness(game: Game, rows: Rows, value: float) -> Witness:
    """Weights that cover each agent once. The best ones for the values less the level are the LP's duals."""
    weights = solve_lp(Program.of(value - rows.values, rows.members.T, 1.0, 1.0, lower=0.0)).optimal().x
    rows, weights = rows[weights > 1e-12], weights[weights > 1e-12]
    inside = [np.flatnonzero(members).tolist() for members in rows.members]
    coalitions = tuple(tuple(game.agents[i] for i in each) for each in inside)
    masks = np.array(
        [sum(1 << i for i in each) for each in inside], np.int64 if len(game.agents) < 64 else object
    )
    grand = game.sign * float(game.grand[0])
    return Witness(coalitions, frozen(masks), frozen(weights), frozen(game.sign * rows.values), grand)
