"""Logs whose rounds each look symmetric, but which together show that the values are not.

Each test refuses an honest log with a chance of at most its δ. In an honest log each pair's values are
independent draws, and which member reports one has nothing to do with what it was.
"""

import math
from collections.abc import Sequence

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.hedonic.inference.confidence import SLACK
from pacore.hedonic.logs.findings import separate_hint
from pacore.hedonic.logs.meetings import Meetings

# Chernoff's bound holds for any tilt. These are multiples of the best one for normal values.
_TILTS = (0.25, 0.5, 1.0, 2.0, 4.0)


def refuse_one_sided_reports(
    meetings: Meetings, reporters: Ints, partners: Ints, values: Floats, delta: float, scale: float
) -> None:
    """Compare the two directions of each pair, over the meetings that only one member reported.

    Given a pair's values, those of the member who reported fewer are a sample without replacement.
    Chernoff's bound for sampling with replacement holds for that too (Hoeffding 1963, Theorem 4).
    """
    n = len(meetings.names)
    reports = np.bincount(reporters * n + partners, minlength=n * n).reshape(n, n)
    own, others = reports[reporters, partners], reports[partners, reporters]
    rarer = ((own < others) | ((own == others) & (reporters < partners)))[others > 0]
    if not rarer.any():
        return
    reporters, partners, values = reporters[others > 0], partners[others > 0], values[others > 0]
    cells = np.minimum(reporters, partners) * n + np.maximum(reporters, partners)
    pairs = np.unique(cells, return_inverse=True)[1]
    counts, drawn = np.bincount(pairs), np.bincount(pairs, rarer)
    centred = values - (np.bincount(pairs, values) / counts)[pairs]
    standard = centred / (np.sqrt(np.bincount(pairs, centred**2) / counts) + SLACK)[pairs]
    shift = np.bincount(pairs, standard * rarer) / drawn
    rate = np.zeros(len(counts))
    for tilt in _TILTS:
        with np.errstate(over="ignore"):  # an infinite moment only makes this tilt useless
            moment = np.bincount(pairs, np.exp(tilt * shift[pairs] * standard)) / counts
        rate = np.maximum(rate, tilt * shift**2 - np.log(moment))
    worst = int(np.argmax(drawn * rate))
    if drawn[worst] * rate[worst] <= math.log(2 * len(counts) / delta):
        return
    ends = divmod(int(cells[pairs == worst][0]), n)
    one, other = (meetings.names[i] for i in ends)
    there, back = (scale * values[(pairs == worst) & (reporters == i)] for i in ends)
    raise InputError(
        f"{meetings.table.path}: {one!r} values {other!r} at {there.mean():.3g} on average over "
        f"{len(there):,} rounds, and {other!r} values {one!r} at {back.mean():.3g} over {len(back):,} "
        "others. That is too far apart for chance, so the values are not symmetric, or they changed. "
        f"{separate_hint()}"
    )


def refuse_misfit_totals(
    meetings: Meetings, coalitions: Sequence[tuple[Ints, Floats]], delta: float, scale: float
) -> None:
    """Compare each agent's totals, in the rounds that she spent with each partner, with the symmetric fit.

    `coalitions` holds members and their residuals, one row per coalition. Under symmetry the residuals have
    mean 0. The allowance has Bernstein's form, with each round's largest residual for its deviation.
    """
    n = len(meetings.names)
    counts, sums, variances = np.zeros((3, n * n))
    for members, residuals in coalitions:
        agent, mate = np.nonzero(~np.eye(members.shape[1], dtype=bool))
        cells = (members[:, agent] * n + members[:, mate]).ravel()
        counts += np.bincount(cells, minlength=n * n)
        sums += np.bincount(cells, residuals[:, agent].ravel(), n * n)
        variances += np.bincount(cells, np.repeat((residuals**2).max(axis=1), len(agent)), n * n)
    level = math.log(2 * max(int(np.count_nonzero(counts)), 1) / delta)
    excess = np.abs(sums) - np.sqrt(2 * level * variances) - 2 * level
    worst = int(excess.argmax())
    if excess[worst] > 0:
        one, other = (meetings.names[i] for i in divmod(worst, n))
        raise InputError(
            f"{meetings.table.path}: in {int(counts[worst]):,} rounds with {other!r}, the total of {one!r} "
            f"is on average {scale * abs(sums[worst]) / counts[worst]:.3g} away from the best fit of "
            "symmetric values. That is too far for chance, so the values are not symmetric, do not add up, "
            f"or changed. {separate_hint()}"
        )
