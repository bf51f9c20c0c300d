"""The same stages where blocks are too large to solve together: each block is replaced by rows.

Plain row generation leaps between far corners, and each leap is dear for a solver that restarts from its last
basis. So every step is pulled towards the one before (a proximal cutting-plane method), less and less as the
rows come to describe the blocks.
"""

from dataclasses import dataclass, field
from itertools import count

import cvxpy as cp
import numpy as np

from pacore.arrays import Bools, Floats
from pacore.games.base import Rows
from pacore.methods.conic import ConicStages
from pacore.methods.terms import Terms
from pacore.progress import track
from pacore_solvers.dense import propose_dense

_PULL = 15.0  # per unit of violation, on the mean square of a step
_ROWS_PER_PARAMETER = 2  # in each solve, besides those that it would break

# Each round searches the samples that gained in the last few. All are searched whenever the violation has
# fallen far enough, and the worst of them join that shortlist.
_ROUNDS_LISTED, _FALL, _JOINING = 3, 0.2, 20


@dataclass
class Cuts:
    """What one solve leaves the next, to start from: all rows so far, and where each stage ended."""

    rows: Rows
    ends: dict[int, Floats] = field(default_factory=dict)


class CutStages(ConicStages):
    _propose = staticmethod(propose_dense)

    def __init__(
        self, cuts: Cuts, terms: Terms, rows: Rows, unit: float, aim: float, own_slacks: bool
    ) -> None:
        self._cuts, self._stages, self._point = cuts, count(), terms.target / unit
        self._precision = self.ROOM * len(terms.game.agents) / 50
        super().__init__(terms, rows, unit, aim, own_slacks)

    def _include(self, rows: Rows) -> None:
        self._cuts.rows = Rows.joined([self._cuts.rows, rows])

    def _minimise(self, loss: cp.Expression, budget: float | None = None) -> Floats:
        stage, samples = next(self._stages), self._samples
        violation = 1.0 if stage not in self._cuts.ends else self._precision
        self._point = self._cuts.ends.get(stage, self._point)
        last_gained, when_swept = np.full(len(samples), -np.inf), np.inf
        with track("Closing in on the optimum") as advance:
            for round_ in count():
                pull, before = _PULL * violation / len(self._point), self._point
                allowed = self._step(loss + pull * cp.sum_squares(self._scaled - before), budget)
                listed = last_gained >= round_ - _ROUNDS_LISTED
                beyond = self._search(listed, allowed)
                last_gained[beyond > 0] = round_
                if beyond.max(initial=0.0) <= _FALL * when_swept:
                    others = self._search(~listed, allowed)
                    joining = np.argsort(-others, kind="stable")[
                        : len(others) if self._own_slacks else _JOINING
                    ]
                    last_gained[joining[others[joining] > 0]] = round_
                    beyond += others
                    when_swept = beyond.max(initial=0.0)
                if beyond.any():
                    violation = max(self._precision, min(violation, beyond.max() / 2))
                elif violation > self._precision:
                    violation = max(self._precision, violation / 30)
                elif pull * np.sum((self._point - before) ** 2) <= self._precision:
                    break
                advance(1)
        self._cuts.ends[stage] = self._point
        return self._unit * self._point

    def _step(self, loss: cp.Expression, budget: float | None) -> Floats:
        """Solve on the rows so far, and return the gain that each sample is allowed, in units.

        Only the rows near the last point are stated, and then any others that the answer breaks.
        """
        rows = self._cuts.rows[np.isin(self._cuts.rows.samples, self._samples)]
        (matrix, sides), owners = self._terms.rows(rows), np.searchsorted(self._samples, rows.samples)
        excess, allowed = sides / self._unit - matrix @ self._point, np.full(len(self._samples), -np.inf)
        np.maximum.at(allowed, owners, excess)
        stated = np.zeros(len(rows), dtype=np.bool_)
        if self._own_slacks:
            stated, excess = excess == allowed[owners], excess - np.maximum(allowed[owners], self._aim)
        most = stated.sum() + _ROWS_PER_PARAMETER * len(self._point)
        stated[np.argsort(-excess, kind="stable")[:most]] = True
        while True:
            self._point = self._solve(loss, budget, self._within(rows[stated])) / self._unit
            allowed = np.full(allowed.shape, self._allowed(self._samples).value)
            excess = sides / self._unit - matrix @ self._point
            np.maximum.at(allowed, owners[stated], excess[stated])  # the solver's own error is no violation
            if not (broken := excess > allowed[owners] + self._precision / 2).any():
                return allowed
            stated |= broken

    def _search(self, chosen: Bools, allowed: Floats) -> Floats:
        """Keep the chosen samples' worst rows, and say by how much each sample exceeds what it is allowed."""
        samples, payout = self._samples[chosen], self._terms.payout(self._unit * self._point)
        above = self._unit * (allowed[chosen] + self._precision) + payout.error(samples, 0.0)
        rows = self._terms.game.gains(samples, payout.payoffs(samples), above, 1)
        self._include(rows)
        beyond, places = np.zeros(len(allowed)), np.searchsorted(self._samples, rows.samples)
        beyond[places] = payout.excess(rows) / self._unit - allowed[places]
        return beyond
