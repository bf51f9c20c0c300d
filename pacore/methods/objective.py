"""Minimising a user's convex objective over a programme's optimal face."""

from collections.abc import Callable

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError, SolverError
from pacore_solvers.models import constraints_of, solve_model
from pacore_solvers.program import Program
from pacore_solvers.projection import project

Objective = Callable[[cp.Expression], cp.Expression]

# How hard each step is pulled to its anchor, against an objective scaled to vary by 1.
_PULL = 1e-4
_MOST_STEPS = 100

# The solver is right to 1e-8 of the objective's size, which must leave some digits of its variation.
_LARGEST_SIZE = 1e6


def minimise(objective: Objective, face: Program, target: Floats, argument: Floats) -> Floats:
    """A minimiser of objective(argument θ) on the face, with ties broken towards `target`.

    The first step is pulled faintly to the target, which settles ties. Each later one is pulled to the step
    before, which removes that bias (the proximal point method).
    """
    measured = np.abs(argument).sum(axis=0) > 0
    start = project(face, target, measured)
    room = -face.violations(start)[0]
    room = room[room > 1e-9 * np.abs(start).sum()]
    radius = float(np.median(room)) if len(room) else float(np.abs(start).max()) or 1.0

    step = cp.Variable(len(start))  # in units of the radius, from the start
    loss = scaled_loss(objective, argument @ (start + radius * step), step, np.zeros(len(start)))
    within = constraints_of(face, step, origin=start, unit=radius)
    anchor, point = cp.Parameter(len(start)), np.where(measured, (target - start) / radius, 0.0)
    problem = cp.Problem(cp.Minimize(loss + _PULL * cp.sum_squares(step - anchor)), within)
    for _ in range(_MOST_STEPS):
        anchor.value = before = point
        solve_model(problem).optimal()
        point = np.asarray(step.value, dtype=np.float64)
        # A point far away means that the objective falls without end on these rows; more will be generated.
        if np.abs(point - before).max() < 1e-5 or np.abs(point).max() > 1e4:
            return project(face, start + radius * point)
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
