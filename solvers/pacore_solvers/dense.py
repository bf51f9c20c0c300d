"""CVXPY QPs with a few hundred variables and dense rows, by Mehrotra's interior-point method.

On these, Clarabel's sparse factorisation takes several times as long as the normal equations do.
"""

import cvxpy as cp
import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, qr

from pacore_solvers.deadline import seconds_left
from pacore_solvers.models import Outcome, propose
from pacore_solvers.program import Floats, Status
from pacore_solvers.threads import one_blas_thread

_MOST_VARIABLES, _MOST_STEPS = 1200, 60
_ACCURACY = 1e-8  # as Clarabel's
_NEGLIGIBLE = 1e-11


@one_blas_thread()
def propose_dense(problem: cp.Problem) -> Outcome:
    """As `propose`, which takes over if the problem is no such QP or the method does not converge."""
    data, _, _ = problem.get_problem_data(cp.CLARABEL)
    cones, columns, cost = data["dims"], data[cp.settings.PARAM_PROB].var_id_to_col, data["c"]
    kept = all(each.id in columns for each in problem.variables())  # CVXPY replaces those with attributes
    if not (
        kept and cones.nonneg and cones.zero + cones.nonneg == len(data["b"]) and len(cost) <= _MOST_VARIABLES
    ):
        return propose(problem)
    matrix, sides, equal = data["A"].tocsr(), data["b"], cones.zero
    origin, basis = _solutions(matrix[:equal].toarray(), sides[:equal])
    bent = data["P"] @ basis if "P" in data else 0 * basis
    normals, least = -matrix[equal:].toarray() @ basis, matrix[equal:] @ origin - sides[equal:]
    moves = np.abs(normals).max(axis=1, initial=0.0) > _NEGLIGIBLE  # the equalities settle the other rows
    step = (
        _minimiser(basis.T @ bent, cost @ basis + origin @ bent, normals[moves], least[moves])
        if moves.any()
        else None
    )
    if step is None:
        return propose(problem)
    x = origin + basis @ step
    broken = matrix @ x - sides
    residual = max(np.abs(broken[:equal]).max(initial=0.0), broken.max())
    if residual > 10 * _ACCURACY * max(1.0, np.abs(x).max()):
        return propose(problem)
    for each in problem.variables():
        each.save_value(x[columns[each.id] + np.arange(each.size)].reshape(each.shape, order="F"))
    value = float(np.asarray(problem.objective.value))
    return Outcome(Status.OPTIMAL, value, value)


def _solutions(matrix: Floats, sides: Floats) -> tuple[Floats, Floats]:
    """One solution of matrix x = sides, and an orthonormal basis of the steps to all others."""
    if not len(sides):
        return np.zeros(matrix.shape[1]), np.eye(matrix.shape[1])
    q, r, order = qr(matrix.T, pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(np.diag(r)) > _NEGLIGIBLE * abs(r[0, 0]))
    return q[:, :rank] @ np.linalg.solve(r[:rank, :rank].T, sides[order[:rank]]), q[:, rank:]


def _minimiser(curvature: Floats, slope: Floats, normals: Floats, least: Floats) -> Floats | None:
    """Minimise x'·curvature·x / 2 + slope·x subject to normals x >= least."""
    x, room, duals = 0 * slope, 1.0 + least.max(initial=0.0) + (-least).clip(0), np.ones(len(least))
    for _ in range(_MOST_STEPS):
        seconds_left()
        pull, push = curvature @ x, duals @ normals
        short, tilt, gap = least + room - normals @ x, pull + slope - push, float(room @ duals)
        wanted = _ACCURACY * max(1.0, abs(float((pull / 2 + slope) @ x)))
        is_level = np.abs(tilt).max() <= 10 * _ACCURACY * np.abs([pull, slope, push]).max(initial=1.0)
        if gap <= wanted and is_level and np.abs(short).max() <= _ACCURACY:
            return x
        weighted = normals * np.sqrt(duals / room)[:, None]
        system = curvature + weighted.T @ weighted
        system[np.diag_indices(len(x))] *= 1 + 1e-14
        try:
            factors = cho_factor(system)
        except (LinAlgError, ValueError):
            return None

        # One pass aims at a gap of 0. The second keeps as clear of the sides as that shows it must.
        products = -room * duals
        for _ in range(2):
            step = cho_solve(
                factors, ((products + duals * short) / room) @ normals - tilt, check_finite=False
            )
            room_step = normals @ step - short
            dual_step = (products - duals * room_step) / room
            length = 1 / max(1.0, (-room_step / room).max() / 0.99, (-dual_step / duals).max() / 0.99)
            shrunk = float((room + length * room_step) @ (duals + length * dual_step)) / gap
            products = (
                max(shrunk**3 * gap, wanted / 2) / len(room) - room * duals - length * room_step * dual_step
            )
        x, room, duals = x + length * step, room + length * room_step, duals + length * dual_step
    return None
