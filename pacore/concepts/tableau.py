"""The sequence of LPs in `sequential`, for a small game: one dense simplex tableau carried through them all.

At this size, calling a solver costs more than the arithmetic, and loading one costs more still. The tableau
only chooses the coalitions that hold each level. The allocation is then solved from their equations and
checked against every coalition. Where rounding has misled the choice, the caller uses `sequential`.
"""

from functools import cache

import numpy as np

from pacore.arrays import Bools, Floats, Ints, frozen
from pacore.coalitions import indicators
from pacore.concepts.results import Stage
from pacore_solvers.program import EPSILON

MAX_AGENTS = 12

# Rates are ratios of minors of a matrix of 0s and 1s. At this size they are 0, or far above this.
_ZERO_RATE = 1e-9
_RATE_NOISE = 1e-12
_ROUNDING = 8 * EPSILON
_PIVOTS_PER_AGENT = 50

_FREE = -1  # in place of a constraint's number: a variable of either sign


def solve_small(profits: Floats, floors: Floats | None) -> Stage | None:
    """The prenucleolus of two or more agents, or the same above `floors`, with the proof of its first level.

    None if it cannot be confirmed.
    """
    agents = len(profits).bit_length() - 1
    with np.errstate(all="ignore"):  # an overflow fails the check
        tableau = _Tableau(profits, floors)
        stages: list[dict[int, float]] = []
        lowest_level = np.zeros(len(profits), dtype=np.intp)  # per coalition, the last stage that it was in
        while tableau.directions:
            if not tableau.minimise(_PIVOTS_PER_AGENT * agents):
                return None
            lowest_level[tableau.open_coalitions] = len(stages)
            stages.append(tableau.fix_priced())
        confirmed = _confirmed(profits, floors, stages, lowest_level)
    if confirmed is None:
        return None
    first = {mask: weight for mask, weight in stages[0].items() if mask < len(profits)}
    return Stage(*confirmed, np.array(list(first)), np.array(list(first.values())))


@cache
def _payoff_rows(agents: int) -> Floats:
    """Constraint S, below 2^N, is on x(S). Constraint 2^N + i is the floor of x_i."""
    return frozen(np.vstack([indicators(np.arange(1 << agents), agents), np.eye(agents)]))


@cache
def _first_rates(agents: int) -> Floats:
    """The slacks' rates of change with a transfer from the first agent to each other, and then with t."""
    payoffs = _payoff_rows(agents).T
    return frozen(np.vstack([payoffs[1:] - payoffs[0], np.arange(payoffs.shape[1]) < 1 << agents]))


class _Tableau:
    """Each constraint's slack, x(S) + t - v(S) or x_i - floor_i, as an affine function of some variables.

    Row 0 holds the slacks, which are infinite where a constraint does not apply. Each later row holds their
    rates of change with one variable: a tight constraint's slack, or a free one. The empty coalition's slack
    is t, so column 0 is the objective.
    """

    def __init__(self, profits: Floats, floors: Floats | None) -> None:
        agents = len(profits).bit_length() - 1
        self._coalitions = len(profits)
        alone = profits[1 << np.arange(agents)] if floors is None else floors
        x = alone + (profits[-1] - alone.sum()) / agents
        slacks = _payoff_rows(agents) @ x
        slacks[:-agents] -= profits
        slacks[-agents:] -= -np.inf if floors is None else floors
        slacks[0] = slacks[self._coalitions - 1] = np.inf
        worst = int(slacks[:-agents].argmin())
        t = -slacks[worst]
        slacks[:-agents] += t
        self._rows = np.concatenate([slacks[None] / (np.abs(x).sum() + abs(t) or 1.0), _first_rates(agents)])
        self._variables = [_FREE] * (agents + 1)  # by row; the first stands for none
        self._pivot(agents, worst)

    @property
    def directions(self) -> int:
        """The number of ways in which x can still move."""
        return len(self._variables) - 2

    @property
    def open_coalitions(self) -> Bools:
        slacks: Floats = self._rows[0, : self._coalitions]
        return slacks < np.inf

    def minimise(self, most_pivots: int) -> bool:
        """The primal simplex method. Among tied constraints it takes the largest pivot, and might cycle."""
        rows, variables = self._rows, self._variables
        for _ in range(most_pivots):
            costs = rows[:, 0].tolist()
            entering, steepest = 0, _ZERO_RATE
            for row in range(1, len(costs)):
                descent = abs(costs[row]) if variables[row] == _FREE else -costs[row]
                if descent > steepest:
                    entering, steepest = row, descent
            if not entering:
                return True
            rates = rows[entering]
            if costs[entering] > 0:
                rates *= -1
            blocking = int(((rates + _RATE_NOISE) / np.maximum(rows[0], EPSILON)).argmin())
            if not rates[blocking] < -_ZERO_RATE:
                return False
            self._pivot(entering, blocking)
        return False

    def _pivot(self, entering: int, blocking: int) -> None:
        """Make the blocking constraint tight, and its slack the variable of row `entering`."""
        rows = self._rows
        rates = rows[entering] / rows[entering, blocking]
        rows -= np.dot(rows[:, blocking, None], rates[None])
        rows[entering] = rates
        self._variables[entering] = blocking

    def fix_priced(self) -> dict[int, float]:
        """Hold the payoffs of the constraints with a positive dual weight, and return those weights.

        Their coalitions' slacks then move as t does, so one free variable takes the place of them all.
        """
        rows, variables = self._rows, self._variables
        costs = rows[:, 0].tolist()
        priced = [row for row in range(1, len(costs)) if costs[row] > _ZERO_RATE]
        merged, *others = (row for row in priced if variables[row] < self._coalitions)
        for row in others:
            rows[merged] += rows[row]
        kept = [row for row in range(len(costs)) if row not in priced]
        self._rows = rows = rows.take([*kept, merged], axis=0)
        self._variables = [*(variables[row] for row in kept), _FREE]
        settled = np.abs(rows[1:] - rows[1:, :1]).max(axis=0) < _ZERO_RATE
        rows[0][settled] = np.inf
        return {variables[row]: costs[row] for row in priced}


def _confirmed(
    profits: Floats, floors: Floats | None, stages: list[dict[int, float]], lowest_level: Ints
) -> tuple[float, Floats] | None:
    """The first level and the x that make each stage's constraints tight, if they break no other."""
    agents, coalitions = len(profits).bit_length() - 1, len(profits)
    tight = [coalitions - 1, *(constraint for stage in stages for constraint in stage)]
    in_stage = [-1, *(k if each < coalitions else -1 for k, stage in enumerate(stages) for each in stage)]
    payoff_rows = _payoff_rows(agents)
    equations = np.concatenate([payoff_rows[tight], np.equal.outer(in_stage, np.arange(len(stages)))], axis=1)
    sides = (profits if floors is None else np.concatenate([profits, floors]))[tight]
    try:
        inverse = np.linalg.inv(equations)
    except np.linalg.LinAlgError:
        return None
    solution = inverse @ sides
    solution += inverse @ (sides - equations @ solution)
    x, levels = solution[:agents], solution[agents:]
    rounding = _ROUNDING * (np.abs(x).sum() + np.abs(levels))
    excesses = profits - payoff_rows[:coalitions] @ x
    holds = (
        (excesses <= (levels + rounding)[lowest_level])[1:-1].all()
        and (levels[1:] <= (levels + rounding)[:-1]).all()
        and (floors is None or (x >= floors - rounding[0]).all())
    )
    if not holds:
        return None
    return float(levels[0]), x if floors is None else np.maximum(x, floors)
