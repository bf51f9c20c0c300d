"""A rough optimum of the ζ programme, which tells the exact LP which samples are near a kink.

A sum of thousands of hinges is smooth to any but the closest look, so a quasi-Newton method gets near its
minimum in time proportional to the rows. Nothing that is certified rests on how near.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import LinearConstraint, minimize

from pacore.arrays import Floats, Ints
from pacore.games.base import Rows
from pacore.methods.terms import Terms
from pacore.progress import track
from pacore_solvers.deadline import seconds_left
from pacore_solvers.projection import halfspaces

_MOST_ROUNDS = 30


def rough_optimum(terms: Terms, floor: float, price: float | None) -> tuple[Floats, Rows]:
    """θ near the optimum, and the rows that were generated on the way.

    Where the level may rise above the floor at a `price`, that lift follows θ as one more entry.
    """
    game, size = terms.game, len(terms.target)
    parameters = terms.target if price is None else np.append(terms.target, 0.0)
    samples, rows = game.every_sample, game.singletons()
    with track("Approaching the least total violation") as advance:
        for _ in range(_MOST_ROUNDS):
            payout = terms.payout(parameters[:size])
            known = np.full(len(samples), floor + parameters[size:].sum())
            np.maximum.at(known, rows.samples, payout.excess(rows))
            new = game.gains(samples, payout.payoffs(samples), known + 4 * payout.error(samples, known), 1)
            rows = Rows.joined([rows, new])
            if len(new) <= len(parameters):
                break
            rows = rows[np.argsort(rows.samples, kind="stable")]
            parameters = _descend(terms, rows, floor, price, parameters)
            advance(1)
    return parameters, rows


def leading(starts: Ints, excess: Floats) -> Ints:
    """For rows sorted by sample, whose runs begin at `starts`: each sample's first row of largest excess."""
    is_top = excess == np.repeat(np.maximum.reduceat(excess, starts), np.diff(starts, append=len(excess)))
    tops = np.flatnonzero(is_top)
    return tops[np.searchsorted(tops, starts)]


def lifted(matrix: Floats, price: float | None) -> Floats:
    """Rows over θ, with a column for the lift if there is one."""
    return matrix if price is None else np.column_stack([matrix, np.ones(len(matrix))])


def _descend(terms: Terms, rows: Rows, floor: float, price: float | None, start: Floats) -> Floats:
    seconds_left()
    matrix, sides = terms.rows(rows)
    matrix, cost = lifted(matrix, price), np.zeros(len(start))
    cost[len(terms.target) :] = price or 0.0
    at_start, starts = sides - floor - matrix @ start, np.unique(rows.samples, return_index=True)[1]
    unit = float(np.median(np.abs(at_start))) or 1.0
    at_start /= unit

    def mean_slack(step: Floats) -> tuple[float, Floats]:
        excess = at_start - np.einsum("rj,j->r", matrix, step)  # a threaded product stalls on a busy machine
        tops = leading(starts, excess)
        tops = tops[excess[tops] > 0]
        return (cost @ step + excess[tops].sum()) / len(starts), (cost - matrix[tops].sum(axis=0)) / len(
            starts
        )

    normals, lower, equal = halfspaces(terms.domain)
    if price is not None:
        normals, lower, equal = block_diag(normals, 1.0), np.append(lower, 0.0), np.append(equal, False)
    lower = (lower - normals @ start) / unit
    parts = ((equal, lower), (~equal, np.full(len(lower), np.inf)))
    domain = [
        LinearConstraint(normals[kind], lower[kind], upper[kind]) for kind, upper in parts if kind.any()
    ]
    options = {"maxiter": 10 * len(start), "ftol": 0.01 / len(starts) ** 1.5}
    step = minimize(mean_slack, 0 * start, jac=True, method="SLSQP", constraints=domain, options=options).x
    return np.asarray(start + unit * step) if np.isfinite(step).all() else start
