"""The Nash gap of a strategy, and the deviation that attains it.

For values D and a mixed strategy Φ, agent i's value of room l is (DΦ)[i, l]. Her gap is her best
response minus her current value, and the Nash gap is the largest.
"""

from typing import Any

import numpy as np
from scipy import sparse

from pacore.arrays import Floats, frozen
from pacore.errors import SolverError
from pacore.hedonic.checks import checked_epsilon
from pacore.hedonic.games.game import Game
from pacore.hedonic.games.results import Deviation, Verification
from pacore.hedonic.games.strategies import as_strategy
from pacore_solvers.program import EPSILON, Program

# The LP separates by agent, so a large game's holds only the agents with the largest gaps.
_MOST_LP_AGENTS = 100
_LP_ACCURACY = 1e-7  # of the largest value of a room


class _Rooms:
    """What each room is worth to each agent. A partition always leaves her one in which to be alone."""

    def __init__(self, values: Any, strategy: Any) -> None:
        self.game = Game.of(values)
        self.strategy: Any = as_strategy(strategy, self.game.agents)
        n = self.game.size
        pure = (np.ones(n), self.strategy, np.arange(n + 1))
        self.chances = sparse.csr_array(pure if self.strategy.ndim == 1 else self.strategy, shape=(n, n))
        self.worth = self.sum_by_room(self.game.values)
        self.utilities = self.expected(self.worth)
        self.best = _row_maxima(self.worth)

    def sum_by_room(self, values: sparse.csr_array) -> sparse.csr_array:
        return values @ self.chances if self.strategy.ndim == 1 else sparse.csr_array(values @ self.strategy)

    def expected(self, by_room: sparse.csr_array) -> Floats:
        return np.asarray(by_room.multiply(self.chances).sum(axis=1))

    def sure_gaps(self) -> Floats:
        """The gaps less all that rounding can have added to them."""
        terms = np.diff(self.game.values.indptr) + (self.game.size if self.strategy.ndim == 2 else 1)
        error = sparse.diags_array(4 * EPSILON * terms) @ self.sum_by_room(abs(self.game.values))
        return _row_maxima(self.worth - error) - self.utilities - self.expected(error)


def _row_maxima(table: sparse.csr_array) -> Floats:
    return np.asarray(table.max(axis=1).toarray())


def nash_gap(values: Any, strategy: Any) -> float:
    """The most that any agent gains by changing her own strategy, in closed form.

    The arguments are those of `verify`.

    >>> values = [[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]]
    >>> nash_gap(values, [0, 0, 0])
    0.25
    """
    rooms = _Rooms(values, strategy)
    return float((rooms.best - rooms.utilities).max(initial=0.0))


def potential(values: Any, strategy: Any) -> float:
    """Half the sum of the utilities. One agent's move changes it by exactly her gain.

    The arguments are those of `verify`.

    >>> values = [[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]]
    >>> potential(values, [0, 0, 1])
    1.0
    """
    return float(_Rooms(values, strategy).utilities.sum() / 2)


def verify(values: Any, strategy: Any, epsilon: float = 0.0) -> Verification:
    """Check that no agent gains more than `epsilon` by moving on her own, or name her best move.

    `values` is a `Game`, or anything that `Game.of` takes. `strategy` is a partition, with one label per
    agent, or a mixed strategy, with one row per agent that holds her chances of n rooms. A mapping, series
    or frame is matched to the agents by name.

    >>> values = [[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]]
    >>> verify(values, [0, 0, 1])
    Verification(3 agents, stable, gap=0)
    >>> verify(values, {"3": "red", "1": "red", "2": "blue"}).deviation
    Deviation(agent=0, room=1, joins=(1,), gain=0.75)
    """
    epsilon = checked_epsilon(epsilon)
    rooms = _Rooms(values, strategy)
    gaps = rooms.best - rooms.utilities
    tempted = np.argsort(-gaps, kind="stable")[:_MOST_LP_AGENTS]
    _confirm_by_lp(rooms.worth[tempted], rooms.best[tempted])
    sure = rooms.sure_gaps() if gaps.max() > 0 else gaps
    deviation = None
    if sure.max() > 0:
        agent = int(np.argmax(np.where(sure > 0, gaps, 0.0)))
        deviation = _best_deviation(rooms, agent, float(gaps[agent]))
    return Verification(
        rooms.game.agents,
        frozen(rooms.strategy),
        epsilon,
        deviation.gain if deviation else 0.0,
        bool(sure.max() <= epsilon),
        deviation,
        frozen(rooms.utilities),
        frozen(rooms.best),
    )


def _best_deviation(rooms: _Rooms, agent: int, gain: float) -> Deviation:
    worth = rooms.worth[[agent]].toarray()[0]
    best = np.flatnonzero(worth == worth.max())
    # Among equally good rooms the emptiest, so that being alone is not described as joining strangers.
    room = int(best[np.argmin(rooms.chances.sum(axis=0)[best])])
    visitors = rooms.chances[:, [room]].nonzero()[0]
    return Deviation(agent, room, tuple(int(j) for j in visitors if j != agent), gain)


def _confirm_by_lp(worth: sparse.csr_array, best: Floats) -> None:
    """Maximise the sum of worth[i, l] Ψ[i, l] over one simplex per agent. The duals are the best responses.

    An agent's rooms of value 0 share one variable.
    """
    from pacore_solvers.linear import solve_lp

    count, rooms = worth.shape
    entries = worth.tocoo()
    with_zero = np.flatnonzero(np.diff(worth.indptr) < rooms)
    owners = np.concatenate([entries.row, with_zero])
    gains = np.concatenate([entries.data, np.zeros(len(with_zero))])
    simplices = sparse.csr_array(
        (np.ones(len(owners)), (owners, np.arange(len(owners)))), (count, len(owners))
    )
    duals = solve_lp(Program.of(-gains, simplices, 1.0, 1.0, lower=0.0)).optimal().duals
    if np.abs(duals + best).max() > _LP_ACCURACY * np.abs(gains).max():
        raise SolverError("The LP's duals differ from the best responses, so nothing is proven.")
