"""One period's model, compiled once and solved for the community and for any group."""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats
from pacore.energy.tariffs.batteries.model import Model, Period
from pacore_solvers.linear import HotLP, solve_lp
from pacore_solvers.models import linear_model
from pacore_solvers.program import Program, Solution

_NO_PRICE = 1e-9  # of the largest cost: a dual this small is 0
_NUDGE = 1e-3


class Dispatch:
    """Amounts by battery follow `period.holders`. Those by meter end with the community's."""

    def __init__(self, period: Period, *, together: bool) -> None:
        """The batteries run for the community if `together`, and otherwise each for its own meter."""
        self.period, weights = period, cp.Variable(period.positions.shape[1], nonneg=True)
        model = Model(weights, period)
        compiled = linear_model(cp.Problem(cp.Minimize(model.cost), model.constraints))
        self._weights, self._solver = compiled.columns(weights), HotLP(compiled.program)
        charge, discharge = compiled.columns(model.charge), compiled.columns(model.discharge)
        traded = np.concatenate([compiled.columns(each) for each in (model.received, model.delivered)])

        def charging(solution: Solution) -> Floats:
            return (solution.x[charge] - solution.x[discharge]).reshape(period.step.shape, order="F")

        self._solver.set_bounds(self._weights, 1.0, 1.0)
        everyone, shared = self._solver.program, np.append(traded, compiled.columns(model.met))
        apart = replace(
            everyone, upper=np.where(np.isin(np.arange(len(everyone.cost)), shared), 0.0, everyone.upper)
        )
        program = everyone if together else apart
        best, alone = self._solver.solve().optimal(), solve_lp(apart).optimal()
        self.alone = np.zeros(len(self._weights))  # what each meter with a battery would pay on its own
        self.alone[period.holders] = self._bills(charging(alone))
        self.prices: Floats = -best.duals[compiled.rows(model.balance)]
        self.claims = self._claims(best)  # Owen's payoffs: what each meter would earn at those prices

        # Of equally cheap dispatches, take one in which batteries trade least, and then move least.
        effort = np.zeros(len(program.cost))
        effort[traded], effort[charge] = 1.0, _NUDGE
        self.charging = charging(
            solve_lp(replace(_optimal_face(program, best if together else alone), cost=effort)).optimal()
        )
        self.sacrifices = self._bills(self.charging) - self.alone[period.holders]

    def value(self, weights: Floats) -> float:
        """What a group saves against each of its meters acting alone."""
        return float(self.alone @ weights - self._solved(weights).objective)

    def claims_at(self, weights: Floats) -> Floats:
        """Amounts by meter whose sum over any group is at least its value, and nearly that for this one.

        A little of every meter is let in, so that the prices make sense for those outside too.
        """
        return self._claims(self._solved(weights + _NUDGE * (0.5 - weights)))

    def _solved(self, weights: Floats) -> Solution:
        self._solver.set_bounds(self._weights, weights, weights)
        return self._solver.solve().optimal()

    def _claims(self, solution: Solution) -> Floats:
        """The model has no constant terms, so its duals price the weights in every group."""
        return np.asarray(self.alone - _reduced_costs(self._solver.program, solution)[self._weights])

    def _bills(self, charging: Floats) -> Floats:
        """What the batteries' meters would pay outside."""
        period, holders = self.period, self.period.holders
        net = period.positions[:, holders] + charging
        return np.asarray(
            (net * np.where(net > 0, period.buy[:, holders], period.sell[:, holders])).sum(axis=0)
        )


def _reduced_costs(program: Program, solution: Solution) -> Floats:
    matrix = program.matrix
    return program.cost - np.bincount(
        matrix.columns, matrix.entries * solution.duals[matrix.rows], len(program.cost)
    )


def _optimal_face(program: Program, solution: Solution) -> Program:
    """All optimal points: whatever has a price stays at its bound."""
    least = _NO_PRICE * np.abs(program.cost).max()
    fixed, tight = np.abs(_reduced_costs(program, solution)) > least, np.abs(solution.duals) > least
    return replace(
        program,
        lower=np.where(fixed, solution.x, program.lower),
        upper=np.where(fixed, solution.x, program.upper),
        row_upper=np.where(tight, program.row_lower, program.row_upper),
    )
