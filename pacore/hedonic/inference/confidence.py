"""Confidence sets for the pair means that hold at all times at once, under any adaptive play."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.hedonic.games.dynamics import plain_kernel
from pacore.hedonic.inference.evidence import Evidence, as_matrix

# Feedback may miss its range or its symmetry by this much, and every interval is wider by as much.
SLACK = 1e-6

_BETS = np.array([0.9, 0.7, *(2.0**-k for k in range(1, 11))])
_BET_COSTS = -np.log1p(-_BETS) - _BETS
_NEWTON_STEPS = 20
_CLOSE_ENOUGH = 1e-2  # of the level, before a last step that squares it


def pair_level(agents: int, delta: float) -> float:
    """ln(1/a), where a = δ/(2P) is the chance that one of a pair's two intervals ever fails."""
    return math.log(max(agents * (agents - 1), 1)) - math.log(delta)


@plain_kernel()
def _mixture_limit(count: float, total: float, level: float) -> float:
    """The mean m above the sample's at which the KL mixture reaches `level`.

    Its logarithm is convex in u = -ln(1 - m), so each of Newton's steps ends at or above the root.
    """
    rest = count - total
    mixture = math.lgamma(total + 0.5) + math.lgamma(rest + 0.5) - math.lgamma(count + 1) - math.log(math.pi)
    u = math.log(count / rest) + math.sqrt(2 * level * total / (count * rest)) + level / rest
    for _ in range(_NEWTON_STEPS):
        m = 1 - math.exp(-u)
        excess = mixture - total * math.log(m) + rest * u - level
        u -= excess / (rest - total * (1 - m) / m)
        if abs(excess) < _CLOSE_ENOUGH:
            break
    return 1 - math.exp(-u)


@plain_kernel()
def upper_limit(count: float, total: float, surprise: float, level: float) -> float:
    """An upper limit on a pair's mean in [-1, 1]: the lower of empirical Bernstein's and the KL mixture's."""
    if count - total <= SLACK * count:
        return 1.0
    high = _mixture_limit(count, total, level)
    for k in range(len(_BETS)):
        radius = (level + math.log(2.0 * len(_BETS)) + _BET_COSTS[k] * surprise) / (_BETS[k] * count)
        if total / count + radius < high:
            high = total / count + radius
    return 2 * high - 1 + SLACK if high < 1 - SLACK else 1.0


@plain_kernel()
def _upper_limits(counts: Floats, sums: Floats, surprises: Floats, level: float, limits: Floats) -> None:
    for pair in range(len(counts)):
        limits[pair] = upper_limit(counts[pair], sums[pair], surprises[pair], level)


def pair_intervals(evidence: Evidence, delta: float, unknown: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The tables L and U. Each of a pair's `unknown` further values counts as -1 in L and as 1 in U."""
    n, counts = evidence.agents, evidence.counts + unknown
    low, high = np.empty((2, len(counts)))
    level = pair_level(n, delta)
    _upper_limits(counts, counts - evidence.sums, evidence.surprises, level, low)
    _upper_limits(counts, evidence.sums + unknown, evidence.surprises, level, high)
    return as_matrix(-low, n), as_matrix(high, n)


@cache
def _pair_numbers(agents: int) -> Ints:
    return as_matrix(np.arange(agents * (agents - 1) / 2), agents).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """‖d - θ‖_V ≤ r, if the pairs' noises are independent. `blocks[i]` is V⁻¹ on agent i's pairs."""

    centre: Floats
    blocks: Floats
    radius: float

    @classmethod
    def of(cls, evidence: Evidence, delta: float) -> "Ellipsoid":
        from scipy.linalg import lapack

        n, pairs = evidence.agents, len(evidence.moments)
        gram = evidence.gram.copy()
        gram.flat[:: pairs + 1] += 1
        factor, _ = lapack.dpotrf(gram.T, overwrite_a=True)  # transposed, LAPACK needs no further copy
        radius = math.sqrt(2 * np.log(factor.diagonal()).sum() + pairs - 2 * math.log(delta))
        centre, _ = lapack.dpotrs(factor, evidence.moments)
        upper, _ = lapack.dpotri(factor, overwrite_c=True)
        numbers, others = _pair_numbers(n), 1 - np.eye(n)
        row, column = numbers[:, :, None], numbers[:, None, :]
        blocks = upper[np.minimum(row, column), np.maximum(row, column)]
        return cls(as_matrix(centre, n), blocks * others[:, :, None] * others[:, None, :], radius)

    def norms(self, directions: Floats) -> Floats:
        """‖z‖ in V⁻¹, where z = directions[i, k] weighs agent i's pairs."""
        return np.asarray(np.sqrt(np.abs((directions @ self.blocks * directions).sum(axis=2))))
