"""What is forgiven in someone else's numbers, which may be typed, rounded or a solver's.

Both allowances are parts of the game's scale: the most by which any b(S) exceeds the sum of its members'
b({i}), or by which the grand value differs from that sum. A constant added to an agent's values does not
change the scale, and nor does a hopeless coalition, such as one marked with -1e9.
"""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np

from pacore.arrays import MAX_VALUE, Floats, Ints
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.tabulated import TabulatedGame, subset_sums
from pacore.methods.decision import Payout

ACCURACY = 1e-6
IMBALANCE = 0.005

# Whatever the scale, payoffs may miss the grand value by what twelve printed digits lose.
_PRINTED = 1e-11

_BLOCK_BITS = 20


@dataclass(frozen=True)
class Leeway:
    accuracy: float
    scale: float

    @classmethod
    def of(cls, game: Game, accuracy: float = ACCURACY) -> Self:
        if not isinstance(accuracy, Real) or not 0 <= accuracy < 1:
            raise InputError(f"accuracy is {accuracy!r}; give a part of the game's scale, such as 1e-6.")
        return cls(float(accuracy), _scale(game))

    def balanced(self, given: Payout) -> tuple[Payout, float, bool]:
        """The payoffs to judge, the most by which the given ones miss u_N, and whether they are efficient.

        They are if they miss by little, and then that is spread evenly over the agents.
        """
        game, fixed, shares = given.game, given.allocation, given.shares
        ends = game.grand_ends
        paid, error = given.payoffs(ends), given.error(ends, 0.0)
        misses = np.array([math.fsum([*row, -u]) for row, u in zip(paid, game.grand[ends], strict=True)])
        imbalance = float(misses[np.abs(misses).argmax()])
        allowed = IMBALANCE * self.scale + _PRINTED * np.abs(paid).sum(axis=1) + game.accuracy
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


def _scale(game: Game) -> float:
    if not isinstance(game, TabulatedGame):  # b is out of reach, so one value of each agent stands for hers
        rows = game.singletons()
        return float(np.abs(game.grand[rows.samples] - rows.values.sum()).max())
    alone = game.envelope[1 << np.arange(len(game.agents))]
    scale, low = float(abs(game.grand.max() - alone.sum())), subset_sums(alone[:_BLOCK_BITS])
    for block, high in zip(
        game.envelope.reshape(-1, len(low)), subset_sums(alone[_BLOCK_BITS:]), strict=True
    ):
        scale = max(scale, float((block - low).max() - high))
    return scale
