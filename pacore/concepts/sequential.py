"""The lexicographic minimum of the excesses, by a sequence of LPs (Maschler, Peleg and Shapley 1979).

Each LP minimises the largest excess t over the coalitions whose payoff is not yet settled. A coalition
with a positive dual weight has excess t at every optimum, so its payoff is then fixed; being tight at one
vertex would prove nothing. Each LP settles at least one more direction, so there are fewer than N.
"""

from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats, Ints, frozen
from pacore.coalitions import indicators
from pacore.concepts.results import Stage
from pacore.concepts.span import Span
from pacore.progress import track
from pacore.scan import worst_coalitions
from pacore_solvers.highs import TOLERANCE
from pacore_solvers.linear import ACCURACY, HotLP
from pacore_solvers.program import Program

_ROWS_PER_AGENT = 2


@dataclass(frozen=True)
class LexicographicMinimum:
    """An allocation, its levels t_1 > t_2 > ..., and per level the coalitions that hold it there.

    Lowering the value of any proper coalition outside `masks` changes neither the allocation nor the
    levels: the dual weights still prove each level, and the allocation still attains it.
    """

    allocation: Floats
    levels: tuple[float, ...]
    masks: tuple[Ints, ...]


def lexicographic_minimum(
    values: Floats, *, sign: float = 1.0, floors: Floats | None = None
) -> LexicographicMinimum:
    """The prenucleolus of the profits sign * values; with `floors`, among the allocations above them.

    The values are not checked. A profit may be -inf, provided that it is finite for the grand coalition,
    and for all single agents or all their complements. One agent has no levels.
    """
    programme = ExcessProgramme(values, sign, floors)
    allocation = sign * values[-1:]
    levels: list[float] = []
    masks: list[Ints] = []
    with track("Settling the payoffs", programme.directions) as advance:
        while directions := programme.directions:
            stage = programme.minimise()
            programme.fix(stage)
            allocation = stage.allocation
            # Under ties, one level can take several LPs.
            if levels and levels[-1] - stage.level <= 4 * _rounding(allocation, stage.level):
                masks[-1] = np.concatenate([masks[-1], stage.masks])
            else:
                levels.append(stage.level)
                masks.append(stage.masks)
            advance(directions - programme.directions)
    return LexicographicMinimum(frozen(allocation), tuple(levels), tuple(map(frozen, masks)))


class ExcessProgramme:
    """Minimise t subject to x(N) = v(N), the fixed payoffs, and x(S) + t >= v(S) for the other coalitions.

    It holds only the rows that a scan has found violated, and keeps them from one level to the next.
    """

    def __init__(self, values: Floats, sign: float, floors: Floats | None = None) -> None:
        grand = len(values) - 1
        self._values, self._sign, self._agents = values, sign, grand.bit_length()
        self._span = Span(self._agents)
        t = np.eye(self._agents + 1)[-1]
        lower = -np.inf if floors is None else np.append(floors, -np.inf)
        self._lp = HotLP(Program.of(t, 1 - t, sign * values[-1], sign * values[-1], lower=lower))
        self._masks = [grand]  # the coalition of each row
        singles = 1 << np.arange(self._agents)
        # Either family keeps t bounded at every level.
        first = np.unique(np.concatenate([singles, grand - singles]))
        self._constrain(first[sign * values[first] > -np.inf])

    @property
    def directions(self) -> int:
        """The number of ways in which x can still move."""
        return self._span.missing

    @track("Searching for groups that gain")
    def minimise(self) -> Stage:
        keys, count = self._span.keys(), _ROWS_PER_AGENT * self._agents
        while True:
            solution = self._lp.solve().optimal()
            x, t = solution.x[:-1], float(solution.x[-1])
            violated, _ = worst_coalitions(
                self._values, x, t + _rounding(x, t) / 4, count, sign=self._sign, keys=keys
            )
            known = set(self._masks)
            new = [mask for mask in violated.tolist() if mask not in known]
            if not new:
                break
            self._constrain(np.array(new))
        masks = np.array(self._masks)
        priced = (solution.duals > TOLERANCE) & np.isinf(self._lp.program.row_upper)
        return Stage(t, x, masks[priced], solution.duals[priced])

    def fix(self, stage: Stage) -> None:
        """Hold the stage's coalitions at their payoffs, and release every row that they settle."""
        independent = [mask for mask in stage.masks.tolist() if self._span.add(mask)]
        if not self.directions:
            return
        self._lp.add_rows(indicators(independent, self._agents), 0.0, 0.0)
        self._masks += independent
        rows = indicators(self._masks, self._agents)
        fixed = np.isfinite(self._lp.program.row_upper)
        self._lp.set_row_bounds(~fixed & (rows.astype(np.int64) @ self._span.keys() == 0))
        # Payoffs fixed at different points could contradict the floors by rounding, so all move to this one.
        payoffs = rows[fixed] @ stage.allocation
        self._lp.set_row_bounds(fixed, payoffs, payoffs)

    def _constrain(self, masks: Ints) -> None:
        with_t = indicators(masks | 1 << self._agents, self._agents + 1)
        self._lp.add_rows(with_t, self._sign * self._values[masks])
        self._masks += masks.tolist()


def _rounding(x: Floats, t: float) -> float:
    """How far from t the LP may leave an excess that should equal it."""
    return ACCURACY * (float(np.abs(x).sum()) + abs(t))
