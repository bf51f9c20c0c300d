"""Mehrotra's (1992) interior-point method with Gondzio's (1996) correctors, on sums of hinges.

Every iterate is feasible. The answer only proposes parameters: their level is proven afterwards.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pacore_solvers.deadline import seconds_left
from pacore_solvers.errors import SolverError
from pacore_solvers.hinges import Hinges
from pacore_solvers.program import Floats
from pacore_solvers.threads import one_blas_thread

_MOST_ITERATIONS = 500
_MOST_CORRECTORS = 2
_MOST_REFINEMENTS = 2

# The gradient's residual, as a fraction of the largest dual. Rounding can hold it above the first figure.
_STATIONARY, _NEARLY_STATIONARY = 1e-7, 1e-4
_PATIENCE = 4


@dataclass(frozen=True)
class _Step:
    """Changes of the point, each inequality's room and dual, and the equations' duals; and step lengths."""

    point: Floats
    room: Floats
    duals: Floats
    multipliers: Floats
    primal: float
    dual: float
    accurate: bool


@one_blas_thread()
def minimise(
    problem: Hinges,
    start: Floats,
    cost: Floats,
    curvature: Floats,
    held: Floats,
    barrier: float,
    gap: float,
) -> Floats:
    """Minimise cost·x + ½ Σ curvature_j x_j² to within `gap`, while `held @ x` stays as at `start`.

    `start` must be strictly inside. `barrier` is the first product of each inequality's room and dual.
    """
    x, room = start, np.maximum(problem.apply(start) + problem.offsets, np.finfo(float).eps)
    duals, multipliers, waited = barrier / room, np.zeros(len(held)), 0
    careful = False
    for _ in range(_MOST_ITERATIONS):
        seconds_left()
        residual = cost + curvature * x - problem.transposed(duals) - multipliers @ held
        products = room * duals
        if (total := products.sum()) <= gap:
            allowed = _STATIONARY if waited < _PATIENCE else _NEARLY_STATIONARY
            if np.abs(residual).max() <= allowed * (1 + duals.max()):
                return x
            waited += 1
        towards = _newton(problem, room, duals, curvature, held, residual, careful)
        step = towards(-products, False)
        shrinks = ((room + step.primal * step.room) * (duals + step.dual * step.duals)).sum() / total
        centre = max(max(shrinks**2, 1e-3) * total, gap / 4) / len(room)
        wanted = centre - products - step.room * step.duals
        step = towards(wanted, True)
        for _ in range(_MOST_CORRECTORS):
            if min(step.primal, step.dual) > 0.8:
                break
            further = room + min(1, step.primal + 0.3) * step.room
            further *= duals + min(1, step.dual + 0.3) * step.duals
            wanted += np.maximum(np.clip(further, centre / 10, 10 * centre) - further, -10 * centre)
            trial = towards(wanted, True)
            if trial.primal + trial.dual < step.primal + step.dual + 0.02:
                break
            step = trial
        if not (step.accurate or careful):
            careful = True
            continue
        x, room = x + step.primal * step.point, room + step.primal * step.room
        duals, multipliers = duals + step.dual * step.duals, multipliers + step.dual * step.multipliers
    raise SolverError("The interior-point method did not converge, so nothing is proven.")


def _newton(
    problem: Hinges,
    room: Floats,
    duals: Floats,
    curvature: Floats,
    held: Floats,
    residual: Floats,
    careful: bool,
) -> Callable[[Floats, bool], _Step]:
    """The step that changes each product of room and dual by a given amount, and clears the residual."""
    weights, accuracy = duals / room, _STATIONARY / 10 * (1 + duals.max())
    solve = problem.newton(weights, curvature, careful)
    responses = np.array([solve(row) for row in held])
    coupling = held @ responses.T

    def solve_held(sides: Floats) -> tuple[Floats, Floats]:
        free = solve(sides)
        multipliers = np.linalg.solve(coupling, -(held @ free))
        return free + multipliers @ responses, np.asarray(multipliers, dtype=np.float64)

    def towards(changes: Floats, refined: bool) -> _Step:
        point, multipliers, change = np.zeros(len(residual)), np.zeros(len(held)), changes / room
        opening, sides = np.zeros(len(room)), problem.transposed(change) - residual
        for _ in range(1 + _MOST_REFINEMENTS):
            more = solve_held(sides)
            opened = problem.apply(more[0])
            point, multipliers, opening = point + more[0], multipliers + more[1], opening + opened
            change -= weights * opened
            if not refined:
                break
            sides = problem.transposed(change) + multipliers @ held - curvature * point - residual
            if np.abs(sides).max() <= accuracy:
                break
        lengths = _length(room, opening), _length(duals, change)
        return _Step(point, opening, change, multipliers, *lengths, np.abs(sides).max() <= 100 * accuracy)

    return towards


def _length(values: Floats, changes: Floats) -> float:
    """A full step, or one that stops just short of 0."""
    return 0.99 / max(0.99, -float((changes / values).min()))
