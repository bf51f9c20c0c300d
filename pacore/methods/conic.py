"""The stages of a programme, stated in CVXPY: each listed sample's gain is at most its slack."""

from typing import ClassVar, Protocol

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.games.base import Rows
from pacore.methods.objective import scaled_loss
from pacore.methods.terms import Terms
from pacore_solvers.models import propose
from pacore_solvers.program import Status

# By this part of its variation, a user's objective may rise again while ties are broken.
_OBJECTIVE_ROOM = 1e-6

# The room between stages is at least this many times the accuracy of the game's own solver.
ACCURACIES = 8


class Stages(Protocol):
    """All amounts are money. With `own_slacks` the slack is the sum of the samples' gains beyond `aim`.

    Otherwise it is their largest gain, which need not be sought far below `aim`.
    """

    ROOM: ClassVar[float]  # that a stage must leave the next, as a part of the largest grand value
    BATCH: ClassVar[int]  # blocks to add per round

    def __init__(self, terms: Terms, rows: Rows, unit: float, aim: float, own_slacks: bool) -> None: ...

    def least_slack(self) -> tuple[Floats, float]: ...

    def best(self, budget: float) -> Floats:
        """Minimise the user's objective within this much slack, and keep to its minimum from now on."""

    def nearest(self, part: slice, target: Floats, budget: float) -> Floats:
        """Bring this part of θ nearest to `target` within this much slack, and hold it from now on."""


class ConicStages:
    ROOM: ClassVar[float] = 2e-6
    BATCH: ClassVar[int] = 8
    _propose = staticmethod(propose)

    def __init__(self, terms: Terms, rows: Rows, unit: float, aim: float, own_slacks: bool) -> None:
        self._terms, self._unit, self._scaled = terms, unit, cp.Variable(len(terms.target))
        self._constraints, self._samples = terms.constraints(self._scaled, unit), np.unique(rows.samples)
        self._aim, self._own_slacks = aim / unit, own_slacks
        if own_slacks:
            self._slacks = cp.Variable(len(self._samples) + 1)  # one is spare, for an empty list
            self._constraints.append(self._slacks >= 0)
            self._slack = cp.sum(self._slacks)
        else:
            self._slack = cp.Variable()
            if np.isfinite(aim):
                room = self.ROOM * len(terms.game.agents) + ACCURACIES * terms.game.accuracy / unit
                self._constraints.append(self._slack >= self._aim - room)
        if len(rows):
            self._include(rows)

    def least_slack(self) -> tuple[Floats, float]:
        return self._minimise(self._slack), self._unit * float(np.asarray(self._slack.value))

    def best(self, budget: float) -> Floats:
        assert self._terms.objective is not None
        argument = self._terms.arguments(self._unit * self._scaled)[0]
        loss = scaled_loss(self._terms.objective, argument, self._scaled, np.asarray(self._scaled.value))
        found = self._minimise(loss, budget)
        self._constraints.append(loss <= np.asarray(loss.value) + _OBJECTIVE_ROOM)
        return found

    def nearest(self, part: slice, target: Floats, budget: float) -> Floats:
        found = self._minimise(cp.sum_squares(self._scaled[part] - target / self._unit), budget)
        self._constraints.append(self._scaled[part] == found[part] / self._unit)
        return found

    def _include(self, rows: Rows) -> None:
        terms, gains = self._terms, []
        if not terms.game.fractional:
            self._constraints += self._within(rows)
            return
        for sample, members in zip(rows.samples.tolist(), rows.members, strict=True):
            gain, block = terms.game.block(sample, members, terms.payoffs(sample, self._unit * self._scaled))
            gains.append(gain)
            self._constraints += block
        self._constraints.append(cp.hstack(gains) / self._unit <= self._allowed(rows.samples))

    def _within(self, rows: Rows) -> list[cp.Constraint]:
        matrix, sides = self._terms.rows(rows)
        return [sides / self._unit - matrix @ self._scaled <= self._allowed(rows.samples)]

    def _allowed(self, samples: Ints) -> cp.Expression:
        """The gain that each of these samples may have, in units."""
        allowed: cp.Expression = self._slack
        if self._own_slacks:
            allowed = self._aim + self._slacks[np.searchsorted(self._samples, samples)]
        return allowed

    def _minimise(self, loss: cp.Expression, budget: float | None = None) -> Floats:
        return self._solve(loss, budget, [])

    def _solve(self, loss: cp.Expression, budget: float | None, more: list[cp.Constraint]) -> Floats:
        within = [] if budget is None else [self._slack <= budget / self._unit]
        outcome = self._propose(cp.Problem(cp.Minimize(loss), [*self._constraints, *more, *within]))
        if outcome.status is Status.UNBOUNDED:
            raise InputError("The programme has no minimum. Bound the payoffs with constraints.")
        outcome.optimal()
        return self._unit * np.asarray(self._scaled.value, dtype=np.float64)
