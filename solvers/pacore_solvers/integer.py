"""Mixed-integer linear programmes, with a proven bound in the caller's units."""

from dataclasses import dataclass

import highspy
import numpy as np

from pacore_solvers.errors import SolverError
from pacore_solvers.highs import TOLERANCE, InterruptibleHighs
from pacore_solvers.linear import ACCURACY, solve_lp
from pacore_solvers.program import (
    EPSILON,
    Floats,
    Matrix,
    Program,
    Solution,
    Status,
    largest_finite,
    normalisers,
    power_of_two,
)

_LARGEST_RESIDUAL = 1e-6  # in scaled rows

# Each of these solves smaller MILPs of its own, which no node limit counts.
_NO_NESTED_SEARCHES = {
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
}


@dataclass(frozen=True)
class Unfinished:
    """A search that ran out of nodes: its best point, if any, and a proven lower bound on the minimum."""

    x: Floats | None
    bound: float


class UnconfirmedError(SolverError):
    """The search's answer does not hold once its integers are whole."""

    def __init__(self) -> None:
        super().__init__("The solver's answer does not hold with whole numbers, so nothing is proven.")


def solve_milp(program: Program, unit: float = np.inf, allowance: float = np.inf) -> Solution:
    """Close the gap entirely: HiGHS's default stops 1e-4 short of a proof.

    HiGHS takes 1e-8 for a whole number, and a big M makes much of that. So the other variables are solved
    for again, and that minimum must be within `allowance` of the bound. Costs count in multiples of `unit`,
    or of the largest if that is less.
    """
    search = _Search(program, unit)
    if (status := search.highs.run()) is not Status.OPTIMAL:
        return Solution.without_point(status)
    x = _completed(program, search.point())
    objective = float(program.cost @ x) + program.offset
    if abs(objective - search.bound()) > allowance + ACCURACY * float(np.abs(program.cost) @ np.abs(x)):
        raise UnconfirmedError
    return Solution(status, x, objective, min(search.bound(), objective), np.empty(0))


def _completed(program: Program, x: Floats) -> Floats:
    """The best point with these integers. They move into the sides, so that no big M sets a row's scale."""
    matrix, held = program.matrix, np.where(program.integer, x, 0.0)
    terms, free = matrix.entries * held[matrix.columns], ~program.integer[matrix.columns]
    taken, rounding = matrix.row_sums(terms), 4 * EPSILON * matrix.row_sums(np.abs(terms))
    rest = Program.of(
        np.where(program.integer, 0.0, program.cost),
        Matrix(matrix.rows[free], matrix.columns[free], matrix.entries[free], matrix.shape),
        program.row_lower - taken - rounding,
        program.row_upper - taken + rounding,
        lower=np.where(program.integer, 0.0, program.lower),
        upper=np.where(program.integer, 0.0, program.upper),
    )
    if (solution := solve_lp(rest)).status is not Status.OPTIMAL:
        raise UnconfirmedError
    return held + solution.x


def search_milp(program: Program, nodes: int, start: Floats) -> Solution | Unfinished:
    """Improve on the feasible point `start` within a budget that, unlike time, is the same on any machine."""
    search = _Search(program, **_NO_NESTED_SEARCHES)
    search.highs.model.setSolution(len(start), np.arange(len(start), dtype=np.int32), start / search.columns)
    if (status := search.highs.run_within(nodes)) is not None:
        return search.solution(status)
    found = search.highs.model.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
    return Unfinished(search.point() if found else None, search.bound())


class _Search:
    """A programme, scaled for HiGHS, and the way back."""

    def __init__(self, program: Program, unit: float = np.inf, **options: bool) -> None:
        matrix = program.matrix
        row_count, column_count = matrix.shape
        # Integer variables keep their unit, so it sets the rows' scale, and that sets the other variables'.
        whole = program.integer[matrix.columns]
        anchors = normalisers(matrix.rows[whole], matrix.entries[whole], row_count)
        anchored = np.isin(matrix.rows, matrix.rows[whole]) & ~whole
        entries = (matrix.entries * anchors[matrix.rows])[anchored]
        columns = normalisers(matrix.columns[anchored], entries, column_count)
        rows = matrix.scaled(np.ones(row_count), columns).row_normalisers()
        cost_scale = min(unit, float(power_of_two(largest_finite(program.cost * columns))))

        highs = InterruptibleHighs(
            mip_rel_gap=0.0, mip_abs_gap=0.0, mip_feasibility_tolerance=10 * TOLERANCE, **options
        )
        highs.add_columns(
            program.cost * columns / cost_scale, program.lower / columns, program.upper / columns
        )
        highs.add_rows(matrix.scaled(rows, columns), program.row_lower * rows, program.row_upper * rows)
        positions = np.arange(column_count, dtype=np.int32)
        highs.model.changeColsIntegrality(column_count, positions, program.integer.astype(np.uint8))
        self.highs, self.columns = highs, columns
        self._program, self._rows, self._cost_scale = program, rows, cost_scale

    def solution(self, status: Status) -> Solution:
        if status is not Status.OPTIMAL:
            return Solution.without_point(status)
        x = self.point()
        objective = float(self._program.cost @ x) + self._program.offset
        return Solution(status, x, objective, min(self.bound(), objective), np.empty(0))

    def point(self) -> Floats:
        program, matrix = self._program, self._program.matrix
        x = self.columns * np.array(self.highs.model.getSolution().col_value)
        x = np.clip(np.where(program.integer, np.round(x), x), program.lower, program.upper)
        size = np.maximum(1, matrix.row_sums(np.abs(matrix.entries * x[matrix.columns])) * self._rows)
        if (program.violations(x)[0] * self._rows > _LARGEST_RESIDUAL * size).any():
            raise UnconfirmedError
        return np.asarray(x)

    def bound(self) -> float:
        return self.highs.model.getInfo().mip_dual_bound * self._cost_scale + self._program.offset
