"""What is forgiven in someone else's numbers, which may be typed, rounded or a solver's.

Both allowances are parts of the game's scale: the most by which a coalition's value exceeds the sum of its
members' values alone, or by which the grand value differs from that sum. It is the smaller of that amount
for b and for a typical sample, so no outlier sets it. A constant added to an agent's values does not change
the scale, and nor does a hopeless coalition, such as one marked with -1e9.
"""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np

from pacore.arrays import MAX_VALUE, Floats, Ints
from pacore.errors import InputError
from pacore.games.base import EVERYONE, Game
from pacore.games.summary import SummaryGame
from pacore.games.tabulated import TabulatedGame, subset_sums
from pacore.methods.decision import Payout

ACCURACY = 1e-6
IMBALANCE = 0.005

# Whatever the scale, payoffs may miss the grand value by what twelve printed digits lose.
_PRINTED = 1e-11

_BLOCK_BITS = 20

# A median is taken over so many samples of each observer. Without a table, each value costs a solve.
_READ, _SOLVED = 51, 9


@dataclass(frozen=True)
class Leeway:
    accuracy: float
    scale: float
    usual_grand: float

    @classmethod
    def of(cls, game: Game, accuracy: float = ACCURACY) -> Self:
        if not isinstance(accuracy, Real) or not 0 <= accuracy < 1:
            raise InputError(f"accuracy is {accuracy!r}; give a part of the game's scale, such as 1e-6.")
        return cls(float(accuracy), _scale(game), float(game.grand[_middle(game.grand)]))

    def scales(self, grand: Floats) -> Floats:
        """The scale at these grand values. An error in shares grows with the distance from the usual one."""
        return self.scale + np.abs(grand - self.usual_grand)

    def balanced(self, given: Payout) -> tuple[Payout, float, bool]:
        """The payoffs to judge, the most by which the given ones miss u_N, and whether they are efficient.

        They are if they miss by little, and then that is spread evenly over the agents.
        """
        game, fixed, shares = given.game, given.allocation, given.shares
        ends = landmarks(game)
        paid, error = given.payoffs(ends), given.error(ends, 0.0)
        misses = np.array([math.fsum([*row, -u]) for row, u in zip(paid, game.grand[ends], strict=True)])
        imbalance = float(misses[np.abs(misses).argmax()])
        allowed = (
            IMBALANCE * self.scales(game.grand[ends]) + _PRINTED * np.abs(paid).sum(axis=1) + game.accuracy
        )
        efficient = bool((np.abs(misses) <= allowed).all())
        if not efficient or (np.abs(misses) <= error).all():
            return given, imbalance, efficient
        if game.constant_grand is not None and (fixed.any() or not shares.any()):
            return replace(given, allocation=fixed - imbalance / len(fixed)), imbalance, True
        fixed, shares = fixed - math.fsum(fixed) / len(fixed), shares - (math.fsum(shares) - 1) / len(fixed)
        return Payout(game, fixed, shares), imbalance, True

    def passing(self, payout: Payout, samples: Ints, tolerance: float) -> Floats:
        """The largest computed gain that passes in each of these samples."""
        return tolerance + np.maximum(payout.error(samples, tolerance), self.accuracy * self.scale)


def checked_tolerance(tolerance: float) -> float:
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) <= MAX_VALUE:
        shown = repr(tolerance) if isinstance(tolerance, str) else tolerance
        raise InputError(f"The tolerance is {shown}; give 0 or a positive finite number.")
    return float(tolerance)


def landmarks(game: Game) -> Ints:
    """The samples with the extreme and the usual grand value. Payoffs and scales are affine between them."""
    return np.append(game.grand_ends, _middle(game.grand))


def _middle(values: Floats) -> int:
    """The place of the lower median."""
    half = (len(values) - 1) // 2
    return int(np.argpartition(values, half)[half])


def _scale(game: Game) -> float:
    if not isinstance(game, TabulatedGame):
        return _typical_scale(game.canonical())
    if isinstance(game, SummaryGame):  # it has no typical sample, so the size of its values is the limit
        alone = np.abs(game.envelope[1 << np.arange(len(game.agents))])
        return min(_extreme_scale(game), float(max(abs(game.grand[0]), len(alone) * alone[_middle(alone)])))
    return min(_extreme_scale(game), _typical_scale(game.canonical()))


def _typical_scale(game: Game) -> float:
    """Against each agent's median value alone, the median of the grand surplus or of the largest gain."""
    each, most = np.eye(len(game.agents)), _READ if game.has_table else _SOLVED
    seen = [_spread(np.flatnonzero(np.isin(game.observers, (i, EVERYONE))), most) for i in range(len(each))]
    values = (game.worth(own, np.tile(row, (len(own), 1))) for own, row in zip(seen, each, strict=True))
    alone = np.array([own[_middle(own)] for own in values])
    surplus = np.abs(game.grand - alone.sum())
    scale = float(surplus[_middle(surplus)])
    if not game.has_table:  # a search would cost as much as the verification
        return scale
    samples = _spread(game.every_sample, most)
    worst = game.gains(samples, np.tile(alone, (len(samples), 1)), np.full(len(samples), -np.inf), 1)
    gains = worst.values - worst.members @ alone
    return max(scale, float(gains[_middle(gains)]))


def _spread(samples: Ints, most: int) -> Ints:
    """At most so many of the samples, evenly spaced."""
    count = min(most, len(samples))
    return samples[(2 * np.arange(count) + 1) * len(samples) // (2 * count)]


def _extreme_scale(game: TabulatedGame) -> float:
    alone = game.envelope[1 << np.arange(len(game.agents))]
    scale, low = float(abs(game.grand.max() - alone.sum())), subset_sums(alone[:_BLOCK_BITS])
    for block, high in zip(
        game.envelope.reshape(-1, len(low)), subset_sums(alone[_BLOCK_BITS:]), strict=True
    ):
        scale = max(scale, float((block - low).max() - high))
    return scale
