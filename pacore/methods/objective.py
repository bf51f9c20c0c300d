"""Minimising a user's convex objective over a programme's optimal face."""

from collections.abc import Callable

import cvxpy as cp
import numpy as np

from pacore.arrays import Bools, Floats
from pacore.errors import InputError, SolverError
from pacore_solvers.linear import solve_lp
from pacore_solvers.models import constraints_of, linear_model, propose
from pacore_solvers.program import Program, Status
from pacore_solvers.projection import project

Objective = Callable[[cp.Expression], cp.Expression]

# How hard each step is pulled to its anchor, against an objective scaled to vary by 1.
_PULL = 1e-4
_MOST_STEPS = 100
_SETTLED = 1e-7

# So many radii away, the objective falls without end on the rows so far. More will be generated.
_FAR = 1e4

# The solver is right to 1e-8 of the objective's size, which must leave some digits of its variation.
_LARGEST_SIZE = 1e6


def minimise(objective: Objective, face: Program, target: Floats, argument: Floats) -> Floats:
    """A minimiser of objective(argument θ) on the face, with ties broken towards `target`."""
    measured = np.abs(argument).sum(axis=0) > 0
    start = project(face, target, measured)
    room = -face.violations(start)[0]
    room = room[room > 1e-9 * np.abs(start).sum()]
    radius = float(np.median(room)) if len(room) else float(np.abs(start).max()) or 1.0

    step = cp.Variable(len(start))  # in units of the radius, from the start
    loss = scaled_loss(objective, argument @ (start + radius * step), step, np.zeros(len(start)))
    within = constraints_of(face, step, origin=start, unit=radius)
    wished = np.where(measured, (target - start) / radius, 0.0)
    way = _by_simplex if cp.Problem(cp.Minimize(loss), within).is_lp() else _by_proximal_steps
    return project(face, start + radius * way(loss, within, step, wished, measured))


def _by_simplex(
    loss: cp.Expression, within: list[cp.Constraint], step: cp.Variable, wished: Floats, measured: Bools
) -> Floats:
    """A piecewise linear loss has a polyhedron of minimisers, and the nearest is found to rounding."""
    for far in ([], [step <= _FAR, step >= -_FAR]):
        model = linear_model(cp.Problem(cp.Minimize(loss), within + far))
        if (vertex := solve_lp(model.program)).status is not Status.UNBOUNDED:
            break
    program, columns, point = model.program, model.columns(step), vertex.optimal().x.copy()
    minimisers = program.cut(program.cost, np.array([-np.inf]), np.array([program.cost @ point]))
    point[columns[measured]] = wished[measured]
    return np.asarray(project(minimisers, point, np.isin(np.arange(len(point)), columns[measured]))[columns])


def _by_proximal_steps(
    loss: cp.Expression, within: list[cp.Constraint], step: cp.Variable, wished: Floats, measured: Bools
) -> Floats:
    """The first step is pulled faintly to the target, which settles ties.

    Each later one is pulled to the step before, which removes that bias. Along a tie the steps wander by the
    solver's error for ever, so they end when the loss stops falling.
    """
    anchor, point, lowest = cp.Parameter(step.size), wished, np.inf
    problem = cp.Problem(cp.Minimize(loss + _PULL * cp.sum_squares(step - anchor)), within)
    for _ in range(_MOST_STEPS):
        anchor.value = point
        propose(problem).optimal()
        point, reached = np.asarray(step.value, dtype=np.float64), np.asarray(loss.value).item()
        if reached > lowest - _SETTLED * (1 + abs(reached) / _FAR) or np.abs(point).max() > _FAR:
            return point
        lowest = reached
    raise SolverError("The objective's minimum was not reached. Give its terms weights of similar size.")


def scaled_loss(
    objective: Objective, argument: cp.Expression, step: cp.Variable, near: Floats
) -> cp.Expression:
    """The objective, scaled to vary by 1 over steps of size 1 from `near`."""
    loss = _checked(objective, argument)
    scaled: cp.Expression = loss / _variation(loss, step, near)
    return scaled


def _checked(objective: Objective, argument: cp.Expression) -> cp.Expression:
    try:
        loss = objective(argument)
    except Exception as error:
        raise InputError(f"The objective failed ({type(error).__name__}: {error}).") from error
    if not (isinstance(loss, cp.Expression) and loss.is_scalar() and loss.is_convex()):
        raise InputError("The objective must return one convex CVXPY expression, which pacore minimises.")
    if len(loss.variables()) > 1:
        raise InputError("The objective has variables of its own; write it in terms of its argument alone.")
    return loss


def _variation(loss: cp.Expression, step: cp.Variable, near: Floats) -> float:
    """How much the loss changes over steps of size 1 that keep the total."""
    values = []
    for direction in np.eye(step.size) - np.roll(np.eye(step.size), 1, axis=1):
        for length in (-1.0, 0.0, 1.0):
            step.value = near + length * direction
            with np.errstate(all="ignore"):
                values.append(np.asarray(loss.value).item())
    finite = np.array(values)[np.isfinite(values)]
    variation = float(np.ptp(finite)) if len(finite) else 0.0
    if variation and not loss.is_affine() and np.abs(finite).max() > _LARGEST_SIZE * variation:
        raise SolverError(
            "The objective is too large for how little it varies over the stable allocations, so its "
            "minimum cannot be found. Measure it from a nearby point, as in sum_squares(x - near)."
        )
    return variation or 1.0
