"""Programme (13) of Pantazis et al. (2024): minimise Σ ζ_k subject to x(S) + ζ_k >= u_S in each sample k.

Near the optimum most slacks are 0 or one row's excess, and so linear in θ. Such samples are folded into the
objective, and the LP holds only those near a kink (after Portnoy and Koenker 1997). Folding can only lower
the objective, so a solution at which every fold is exact is optimal.

For a chosen risk the level t is a variable too, and the objective is (m + 1/2) t + Σ ζ_k. At most m samples
are then violated: were there more, a higher t would save more than it costs.
"""

import cvxpy as cp
import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.games.base import Rows
from pacore.methods.decision import Decision, Supported
from pacore.methods.locating import leading, lifted, rough_optimum
from pacore.methods.programme import LinearProgramme, with_slack
from pacore.methods.support import solve_with_support
from pacore.methods.terms import Terms
from pacore_solvers.linear import HotLP
from pacore_solvers.models import constraints_of, linear_model
from pacore_solvers.program import Program, Solution, Status
from pacore_solvers.projection import halfspaces

# A smaller dual is rounding. The duals of one sample add up to at most 1, the price of its slack.
_PRICED = 1e-8

# The LP starts with this many samples per parameter. A game with few more is not worth folding.
_SAMPLES_PER_PARAMETER = 8
_WORTH_FOLDING = 300

_OUTSIDE = -1  # the LP position of a folded sample's rows and slack


# Several levels can be optimal at a price of exactly m + 1/2. An irrational hair above it picks the least.
_HAIR = 1e-5 * 2**0.5


def solve_zeta(
    terms: Terms, floor: float, listed: Ints | None = None, violated: int | None = None
) -> Supported:
    """With `violated` as m, the level may rise above the floor."""
    centre, rows, price = None, None, None if violated is None else violated + 0.5 + _HAIR
    if len(terms.game.every_sample) > _WORTH_FOLDING:
        centre, rows = rough_optimum(terms, floor, price)
    return solve_with_support(
        terms.game, lambda first: ZetaProgramme(terms, floor, first, centre, price), rows, listed
    )


class ZetaProgramme(LinearProgramme):
    """Samples are folded as they stand at `centre`; with None, none is. A sample with no row has no slack.

    With a `price`, the level may be lifted. The lift then follows θ, in `centre` and in the LP's columns.
    """

    def __init__(
        self, terms: Terms, floor: float, rows: Rows, centre: Floats | None, price: float | None
    ) -> None:
        self._price, self._size = price, len(terms.target)
        self._centre, self._intake = centre, _SAMPLES_PER_PARAMETER * len(terms.target)
        self._slack_columns = np.full(len(terms.game.every_sample), _OUTSIDE)
        super().__init__(terms, floor, rows)

    @property
    def batch(self) -> int:
        return len(self.terms.game.every_sample)

    @property
    def _lifted(self) -> Floats:
        return lifted(self._matrix, self._price)

    def _state_model(self) -> None:
        _, by_margin = self._folds(np.ones(len(self.rows), dtype=np.bool_), self.floor)
        inside = np.isin(self.rows.samples, by_margin if self._centre is None else by_margin[: self._intake])
        samples, owners = np.unique(self.rows.samples[inside], return_inverse=True)
        parameters, zeta = cp.Variable(self._lifted.shape[1]), cp.Variable(len(samples), nonneg=True)
        no_group_gains_more = self._lifted[inside] @ parameters + zeta[owners] >= self._sides[inside]
        efficient = constraints_of(self.terms.domain, parameters[: self._size])
        model = linear_model(cp.Problem(cp.Minimize(cp.sum(zeta)), [no_group_gains_more, *efficient]))
        self._lp, self._columns = HotLP(model.program), model.columns(parameters)
        if self._price is not None:
            self._lp.set_bounds(self._columns[-1:], 0.0)
        self._domain_rows = np.concatenate([model.rows(constraint) for constraint in efficient])
        self._positions = np.full(len(self.rows), _OUTSIDE)
        self._positions[inside], self._slack_columns[samples] = (
            model.rows(no_group_gains_more),
            model.columns(zeta),
        )

    def _append(self, samples: Ints, matrix: Floats, sides: Floats) -> Ints:
        return np.full(len(samples), _OUTSIDE)

    def _unfold(self, samples: Ints) -> None:
        """Give these samples slacks, and put every row that has a slack in the LP."""
        if len(samples):
            self._slack_columns[samples] = self._lp.add_columns(np.ones(len(samples)), 0.0)
        slacks = self._slack_columns[self.rows.samples]
        if (new := (self._positions == _OUTSIDE) & (slacks != _OUTSIDE)).any():
            matrix = with_slack(self._lifted[new], self._columns, slacks[new], len(self._lp.program.cost))
            self._positions[new] = self._lp.add_rows(matrix, self._sides[new])

    def _folds(self, kept: Bools, aim: float) -> tuple[Ints, Ints]:
        """The rows that stand for folded samples' slacks, and the folded samples, nearest to a kink first."""
        outside = np.flatnonzero(kept & (self._slack_columns[self.rows.samples] == _OUTSIDE))
        outside = outside[np.argsort(self.rows.samples[outside], kind="stable")]
        samples, starts = np.unique(self.rows.samples[outside], return_index=True)
        if self._centre is None or not len(samples):
            return outside[:0], samples
        excess = self._sides[outside] - aim - self._lifted[outside] @ self._centre
        tops = leading(starts, excess)
        first, excess[tops] = excess[tops], -np.inf
        margin = np.minimum(
            np.abs(first), np.where(first > 0, first - np.maximum.reduceat(excess, starts), np.inf)
        )
        return outside[tops[first > 0]], samples[np.argsort(margin, kind="stable")]

    def _minimise(self, kept: Bools, aim: float) -> tuple[Solution, Floats]:
        """The LP's solution once every fold is exact at it, and the dual of each row."""
        unfolding = self._folds(kept, aim)[1] if self._centre is None else np.empty(0, dtype=np.int64)
        intake = self._intake
        while True:
            self._unfold(unfolding)
            (leads, by_margin), inside = self._folds(kept, aim), self._positions != _OUTSIDE
            self._lp.set_row_bounds(
                self._positions[inside], np.where(kept, self._sides - aim, -np.inf)[inside]
            )
            cost = np.ones(len(self._lp.program.cost))
            cost[self._columns] = -self._lifted[leads].sum(axis=0)
            cost[self._columns[self._size :]] += self._price or 0.0
            self._lp.set_cost(cost)
            solution = self._lp.solve()
            wrong = by_margin
            if solution.status is not Status.UNBOUNDED or not len(by_margin):
                excess = self._sides - aim - self._lifted @ solution.optimal().x[self._columns]
                folded = np.zeros(len(self._slack_columns))
                folded[self.rows.samples[leads]] = excess[leads]
                understated = kept & ~inside & (np.maximum(excess, 0) > folded[self.rows.samples])
                wrong = by_margin[np.isin(by_margin, self.rows.samples[understated])]
            if not len(wrong):
                duals = np.zeros(len(self.rows))
                duals[inside], duals[leads] = solution.duals[self._positions[inside]], 1.0
                return solution, duals
            unfolding, intake = wrong[:intake], 2 * intake

    def _solve(self, kept: Bools, aim: float) -> tuple[Decision, bool]:
        solution, duals = self._minimise(kept, aim)
        rows, (vertex, lift) = self.rows[kept], np.split(solution.x[self._columns], [self._size])
        aim += float(lift.sum())
        floor = max(self.floor, aim)
        face = self._optimal_face(
            rows.samples, self._matrix[kept], self._sides[kept] - aim, duals[kept], vertex
        )
        parameters = self.terms.choose(self._pinned(face, solution.duals[self._domain_rows], vertex))

        payout, samples = self.terms.payout(parameters), self.terms.game.every_sample
        excess = np.full(len(samples), -np.inf)
        np.maximum.at(excess, rows.samples, payout.excess(rows))
        rounding = payout.rounding(rows.samples, floor)
        violated = excess > floor + 4 * rounding
        level = max(floor, float(excess[~violated].max(initial=-np.inf)) + rounding)
        slack = np.zeros(len(samples))
        slack[violated] = excess[violated] - level + 4 * payout.error(samples[violated], excess[violated])
        return Decision(parameters, payout, level, rounding, slack), level < self.floor + rounding / 2

    def _pinned(self, face: Program, duals: Floats, vertex: Floats) -> Program:
        """A priced inequality of the rule's domain, such as a share's floor of 0, is tight too."""
        normals, _, equal = halfspaces(self.terms.domain)
        priced = normals[~equal][duals[np.count_nonzero(equal) :] > _PRICED]
        return face.cut(priced, priced @ vertex, priced @ vertex)

    def _optimal_face(
        self, samples: Ints, matrix: Floats, sides: Floats, duals: Floats, vertex: Floats
    ) -> Program:
        """All optimal θ, by complementary slackness, with the slacks eliminated.

        Where a sample's duals add up to 1, its slack equals the excess of its dearest row, which must be
        neither negative nor below that of another row. Elsewhere the slack is 0. Priced rows are tight.
        """
        paying = np.bincount(samples, duals)[samples] > 1 - _PRICED
        by_price = np.argsort(duals, kind="stable")
        dearest = np.zeros(len(self._slack_columns), dtype=np.int64)
        dearest[samples[by_price]] = by_price
        lead = dearest[samples]
        leads = paying & (lead == np.arange(len(samples)))
        # A leading row turns into "its excess is not negative", and the others are measured against it.
        own = np.where(leads, 0.0, 1.0)
        normals = own[:, None] * matrix - paying[:, None] * matrix[lead]
        lower = own * sides - paying * sides[lead]
        # The LP's vertex must stay inside, whatever the rounding.
        reached = normals @ vertex
        tight = (duals > _PRICED) & ~leads
        lower, upper = np.where(tight, reached, np.minimum(lower, reached)), np.where(tight, reached, np.inf)
        return self.terms.domain.cut(normals, lower, upper)
