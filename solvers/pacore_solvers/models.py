"""CVXPY problems. CVXPY states them; this layer chooses the solver and judges the outcome."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from pacore_solvers.deadline import seconds_left
from pacore_solvers.errors import SolverError
from pacore_solvers.integer import solve_milp
from pacore_solvers.linear import solve_lp
from pacore_solvers.program import Floats, Indices, Program, Status
from pacore_solvers.projection import halfspaces

_LARGEST_RESIDUAL = 1e-6  # of the largest variable

_PROVEN = {cp.OPTIMAL: Status.OPTIMAL, cp.INFEASIBLE: Status.INFEASIBLE, cp.UNBOUNDED: Status.UNBOUNDED}


@dataclass(frozen=True)
class LinearModel:
    """A CVXPY LP or MILP in matrix form, beside the map back to its variables and constraints."""

    program: Program
    first_columns: Mapping[int, int]
    first_rows: Mapping[int, int]

    def columns(self, variable: cp.Variable) -> Indices:
        return self.first_columns[variable.id] + np.arange(variable.size)

    def rows(self, constraint: cp.Constraint) -> Indices:
        """The rows of `left >= right` read left - right >= 0, with the constant moved to `row_lower`."""
        return self.first_rows[constraint.id] + np.arange(constraint.size)


def linear_model(problem: cp.Problem) -> LinearModel:
    """The matrix form, always a minimisation: a maximised objective is negated."""
    data, _, _ = problem.get_problem_data(cp.HIGHS)
    form, count = data[cp.settings.PARAM_PROB], len(data["c"])
    lower = np.full(count, -np.inf) if data["lower_bounds"] is None else np.array(data["lower_bounds"])
    upper = np.full(count, np.inf) if data["upper_bounds"] is None else np.array(data["upper_bounds"])
    binary = data["bool_vars_idx"]
    lower[binary], upper[binary] = np.maximum(lower[binary], 0), np.minimum(upper[binary], 1)
    integer = np.isin(np.arange(count), [*binary, *data["int_vars_idx"]])
    # CVXPY's form is A x = b, then A x <= b.
    sides = -data["b"]
    row_upper = np.where(np.arange(len(sides)) < data["dims"].zero, sides, np.inf)
    offset = float(form.apply_parameters()[1])
    program = Program.of(
        data["c"], -data["A"], sides, row_upper, lower=lower, upper=upper, integer=integer, offset=offset
    )
    starts = np.cumsum([0, *(constraint.size for constraint in form.constraints)])
    first_rows = {each.id: int(start) for each, start in zip(form.constraints, starts, strict=False)}
    return LinearModel(program, form.var_id_to_col, first_rows)


def constraints_of(
    polyhedron: Program, y: cp.Expression, origin: Floats | None = None, unit: float = 1.0
) -> list[cp.Constraint]:
    """CVXPY constraints that keep origin + unit * y in a small polyhedron, equalities first."""
    normals, sides, equal = halfspaces(polyhedron)
    sides = (sides if origin is None else sides - normals @ origin) / unit
    equalities = [normals[equal] @ y == sides[equal]] if equal.any() else []
    return [*equalities, *([] if equal.all() else [normals[~equal] @ y >= sides[~equal]])]


@dataclass(frozen=True)
class Outcome:
    """`value` and the proven `bound` on the optimum, both with the problem's own sign and offset."""

    status: Status
    value: float
    bound: float

    def optimal(self) -> "Outcome":
        if self.status is not Status.OPTIMAL:
            raise SolverError(f"The problem is {self.status.value}, so it has no optimum.")
        return self


def solve_model(problem: cp.Problem) -> Outcome:
    """Solve with HiGHS if linear, else with Clarabel, and set the variables' values.

    Only a linear problem can be rescaled here. State any other in variables of about unit size.
    """
    if not problem.is_lp():
        return _solve_conic(problem)
    model = linear_model(problem)
    solution = (solve_milp if model.program.integer.any() else solve_lp)(model.program)
    for variable in problem.variables():
        found = solution.x[model.columns(variable)] if solution.status is Status.OPTIMAL else None
        variable.save_value(None if found is None else found.reshape(variable.shape, order="F"))
    sign = -1 if isinstance(problem.objective, cp.Maximize) else 1
    return Outcome(solution.status, sign * solution.objective, sign * solution.bound)


def propose(problem: cp.Problem) -> Outcome:
    """Solve with Clarabel, for a caller who proves what it needs of the answer. It may be less accurate."""
    return _solve_conic(problem, {**_PROVEN, cp.OPTIMAL_INACCURATE: Status.OPTIMAL})


def _solve_conic(problem: cp.Problem, accepted: Mapping[str, Status] = _PROVEN) -> Outcome:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the status says the same
            problem.solve(solver=cp.CLARABEL, time_limit=seconds_left())
    except cp.SolverError as error:
        raise SolverError(f"Clarabel failed, so nothing is proven: {error}") from error
    if (status := accepted.get(problem.status)) is None:
        raise SolverError(f"Clarabel stopped with status '{problem.status}', so nothing is proven.")
    if status is Status.OPTIMAL:
        size = max(np.abs(np.asarray(each.value)).max(initial=1.0) for each in problem.variables())
        if any(np.max(each.violation()) > _LARGEST_RESIDUAL * size for each in problem.constraints):
            raise SolverError("Clarabel's answer does not satisfy the problem, so nothing is proven.")
    value = float(np.asarray(problem.value))
    return Outcome(status, value, value)
