"""The Nash gap of a strategy, and the deviation that attains it.

For values D and a mixed strategy Φ, agent i's value of room l is (DΦ)[i, l]. Her gap is her best
response minus her current value, and the Nash gap is the largest.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from pacore.arrays import Floats, Ints, frozen
from pacore.errors import InputError, SolverError
from pacore.hedonic.games.game import Game
from pacore.hedonic.games.strategies import RESULT, as_strategy, coalitions_of, members_text, partition_text
from pacore.wording import at_most, printable
from pacore_solvers.program import EPSILON, Program

# The LP separates by agent, so a large game's holds only the agents with the largest gaps.
_MOST_LP_AGENTS = 100
_LP_ACCURACY = 1e-7  # of the largest value of a room


def check_epsilon(epsilon: float) -> None:
    if epsilon is None or not 0 <= epsilon < math.inf:
        raise InputError(f"epsilon is {epsilon}; give a finite number that is not negative.")


@dataclass(frozen=True)
class Deviation:
    """The agent at position `agent` gains `gain` by moving to `room`, where she may meet `joins`."""

    agent: int
    room: int
    joins: tuple[int, ...]
    gain: float


@dataclass(frozen=True, eq=False)
class Verification:
    """Whether no agent gains more than `epsilon` by moving. A gain within rounding counts as a tie.

    `best_responses` is the witness of stability: no room is worth more to an agent than her entry.
    `deviation` is the witness of instability, and None where nobody gains at all.
    """

    agents: tuple[str, ...]
    strategy: Ints | Floats
    epsilon: float
    gap: float
    stable: bool
    deviation: Deviation | None
    utilities: Floats
    best_responses: Floats

    @property
    def welfare(self) -> float:
        return float(self.utilities.sum())

    def to_dict(self) -> dict[str, Any]:
        move, names = self.deviation, self.agents
        pure = self.strategy.ndim == 1
        return {
            **RESULT,
            "stable": self.stable,
            "gap": self.gap,
            "epsilon": self.epsilon,
            "welfare": self.welfare,
            "deviation": move
            and {"agent": names[move.agent], "joins": [names[j] for j in move.joins], "gain": move.gain},
            "partition": coalitions_of(self.strategy.astype(np.int64), names) if pure else None,
            "mixed_strategy": None if pure else dict(zip(names, self.strategy.tolist(), strict=True)),
            "utilities": dict(zip(names, self.utilities.tolist(), strict=True)),
        }

    def __str__(self) -> str:
        verdict = "Stable: no" if self.stable else "Not stable: an"
        beyond = f" more than {self.epsilon:g}" if self.epsilon else ""
        lines = [f"{verdict} agent gains{beyond} by moving on her own."]
        if (move := self.deviation) is not None:
            if self.strategy.ndim == 2:
                action = f"always choosing room {move.room + 1}"
            elif move.joins:
                action = f"joining {members_text([self.agents[j] for j in move.joins])}"
            else:
                action = "being alone"
            name = printable(self.agents[move.agent])
            lines.append(f"Best deviation: {name} gains {at_most(round_off(move.gain), 6)} by {action}.")
        lines.append(f"Welfare: {self.welfare:.6g}")
        if self.strategy.ndim == 1:
            lines.append(partition_text(self.strategy.astype(np.int64), self.agents))
        return "\n".join(lines)


def round_off(value: float) -> float:
    """Without the last digits of a sum, so that 0.1 + 0.2 prints as 0.3."""
    return float(f"{value:.12g}")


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
    """The most that any agent gains by changing her own strategy, in closed form."""
    rooms = _Rooms(values, strategy)
    return float((rooms.best - rooms.utilities).max(initial=0.0))


def potential(values: Any, strategy: Any) -> float:
    """Half the sum of the utilities. One agent's move changes it by exactly her gain."""
    return float(_Rooms(values, strategy).utilities.sum() / 2)


def verify(values: Any, strategy: Any, epsilon: float = 0.0) -> Verification:
    """Is `strategy`, labels (n,) or mixed (n, n), ε-Nash stable for these values?"""
    check_epsilon(epsilon)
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
        float(epsilon),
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
