"""The coalitions that gain most in one sample. Each search returns them with their profits, worst first."""

import heapq
from itertools import count as counter

import numpy as np

from pacore.arrays import Floats
from pacore.games.models.valuing import Valuer
from pacore_solvers.switching import Box

Found = list[tuple[Floats, float]]

# A relaxed coalition this near to a real one is worth valuing.
_NEARLY_WHOLE = 1e-3


def fractional(valuer: Valuer, payoffs: Floats, above: float, count: int) -> Found:
    """One fractional coalition, with the profit that makes its excess the proven bound."""
    if valuer.ceiling(valuer.seen, payoffs) <= above:
        return []
    found = valuer.relaxed(valuer.seen, payoffs)
    if found is None or found[1] <= above:
        return []
    members = found[0].round(14) + 0.0
    return [(members, found[1] + float(members @ payoffs))]


def branch_and_bound(valuer: Valuer, payoffs: Floats, above: float, count: int) -> Found:
    """For convex models: split the coalitions on one agent at a time, the most promising part first."""
    gains: dict[bytes, float] = {}
    threshold, order = above, counter()
    parts = [(-np.inf, next(order), valuer.seen)]
    while parts and -parts[0][0] > threshold:
        box = heapq.heappop(parts)[2]
        if valuer.ceiling(box, payoffs) <= threshold or (found := valuer.relaxed(box, payoffs)) is None:
            continue
        (point, bound), free = found, box.lower < box.upper
        members = point.round() + 0.0
        distance = np.abs(point - members)
        if bound > threshold and distance.max() < _NEARLY_WHOLE and 0 < members.sum() < len(members):
            gains[members.tobytes()] = valuer.value(members) - float(members @ payoffs)
            if len(gains) >= count:  # the allowance keeps ties from being listed one by one
                threshold = max(above, heapq.nlargest(count, gains.values())[-1] + valuer.allowance)
        if bound > threshold and free.any():
            for half in _halves(box, int(np.argmax(np.where(free, distance, -1.0)))):
                heapq.heappush(parts, (-bound, -next(order), half))
    worst = [
        np.frombuffer(key) for key in heapq.nlargest(count, gains, gains.__getitem__) if gains[key] > above
    ]
    return [(members, valuer.value(members)) for members in worst]


def mixed_integer(valuer: Valuer, payoffs: Floats, above: float, count: int) -> Found:
    """For models with integers: one MILP per coalition, unless the relaxation shows that none gains."""
    if not fractional(valuer, payoffs, above, 1):
        return []
    worst: Found = []
    while len(worst) < count:
        excluded = np.reshape([members for members, _ in worst], (-1, len(payoffs)))
        if (found := valuer.binary(valuer.seen, payoffs, excluded)) is None:
            break
        members, gain = found
        if not worst:  # this ceiling holds for the real coalitions in `seen`, the only ones that are searched
            valuer.ceilings.append((gain, payoffs.copy()))
        if gain <= above:
            break
        worst.append((members, gain + float(members @ payoffs)))
    return worst


def _halves(box: Box, agent: int) -> list[Box]:
    """The coalitions of a box with and without an agent, but for the empty and the grand one."""
    lower, upper = box.lower.copy(), box.upper.copy()
    lower[agent], upper[agent] = 1.0, 0.0
    halves = Box(lower, box.upper), Box(box.lower, upper)
    return [_narrowed(half) for half in halves if half.upper.any() and not half.lower.all()]


def _narrowed(box: Box) -> Box:
    """A box with room for one proper coalition only is that coalition."""
    if box.upper.sum() == 1:
        return Box.at(box.upper)
    return Box.at(box.lower) if box.lower.sum() == len(box.lower) - 1 else box
