"""The scenario core: minimise t subject to x(S) + t >= u_S on all samples, then break ties by the rule.

On a non-empty core with fixed payoffs this is programme (7) of Pantazis et al. (2024).
"""

import cvxpy as cp
import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.methods.decision import Decision
from pacore.methods.programme import LinearProgramme, with_slack
from pacore_solvers.linear import HotLP
from pacore_solvers.models import constraints_of, linear_model
from pacore_solvers.program import Status


class CoreProgramme(LinearProgramme):
    def _state_model(self) -> None:
        parameters, t = cp.Variable(len(self.terms.target)), cp.Variable()
        no_group_gains_more = self._matrix @ parameters + t >= self._sides
        efficient = constraints_of(self.terms.domain, parameters)
        model = linear_model(cp.Problem(cp.Minimize(t), [no_group_gains_more, *efficient]))
        self._lp, self._positions = HotLP(model.program), model.rows(no_group_gains_more)
        self._columns, self._t = model.columns(parameters), model.columns(t)

    def _append(self, samples: Ints, matrix: Floats, sides: Floats) -> Ints:
        slack = np.repeat(self._t, len(matrix))
        return self._lp.add_rows(with_slack(matrix, self._columns, slack, len(self._columns) + 1), sides)

    def _solve(self, kept: Bools, aim: float) -> tuple[Decision, bool] | None:
        self._lp.set_row_bounds(self._positions, np.where(kept, self._sides, -np.inf))
        self._lp.set_bounds(self._t, aim)
        solution = self._lp.solve()
        if solution.status is Status.UNBOUNDED:
            return None
        matrix, sides, rows = self._matrix[kept], self._sides[kept], self.rows[kept]
        t = float((sides - matrix @ solution.optimal().x[self._columns]).max(initial=aim))

        parameters = self.terms.choose(self.terms.domain.cut(matrix, sides - t, np.full(len(sides), np.inf)))
        payout = self.terms.payout(parameters)
        rounding = payout.rounding(rows.samples, t)
        level = max(self.floor, float(payout.excess(rows).max(initial=t)) + rounding)
        return Decision(parameters, payout, level, rounding), t <= aim + rounding
