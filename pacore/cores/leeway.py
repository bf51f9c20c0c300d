"""What is forgiven in someone else's numbers, which may be typed, rounded or a solver's.

Both allowances are parts of the game's scale: the largest |b(S) - Σ_{i in S} b({i})|, the grand coalition
included. A constant added to an agent's values does not change it.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from pacore.arrays import MAX_VALUE, Floats, Ints
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.tabulated import TabulatedGame, subset_sums
from pacore_solvers.program import EPSILON

ACCURACY = 1e-6
IMBALANCE = 0.005

# Whatever the scale, payoffs may miss the grand value by what twelve printed digits lose.
_PRINTED = 1e-11

_BLOCK_BITS = 20


@dataclass(frozen=True, eq=False)
class Balanced:
    """Profits allocation + shares * u_N. `imbalance` is what the given ones missed u_N by, at worst.

    If that was small enough to be `efficient`, it has been spread evenly over the agents.
    """

    allocation: Floats
    shares: Floats
    imbalance: float
    efficient: bool
    changed: bool


@dataclass(frozen=True, eq=False)
class Leeway:
    game: Game
    accuracy: float
    scale: float

    @classmethod
    def of(cls, game: Game, accuracy: float = ACCURACY) -> Self:
        if not isinstance(accuracy, Real) or not 0 <= accuracy < 1:
            raise InputError(f"accuracy is {accuracy!r}; give a part of the game's scale, such as 1e-6.")
        return cls(game, float(accuracy), _scale(game))

    def balanced(self, allocation: Floats, shares: Floats) -> Balanced:
        game, agents = self.game, len(allocation)
        ends = np.array([game.grand.min(), game.grand.max()])
        paid = allocation + ends[:, None] * shares
        misses = np.array([math.fsum([*row, -grand]) for row, grand in zip(paid, ends, strict=True)])
        imbalance, size = float(max(misses, key=abs)), np.abs(paid).sum(axis=1)
        efficient = (np.abs(misses) <= IMBALANCE * self.scale + _PRINTED * size + game.accuracy).all()
        if not efficient or (np.abs(misses) <= self._rounding(allocation, shares, ends, 0.0)).all():
            return Balanced(allocation, shares, imbalance, bool(efficient), False)
        if game.constant_grand is not None and (allocation.any() or not shares.any()):
            return Balanced(allocation - imbalance / agents, shares, imbalance, True, True)
        fixed, keys = allocation - math.fsum(allocation) / agents, shares - (math.fsum(shares) - 1) / agents
        return Balanced(fixed, keys, imbalance, True, True)

    def passing(self, payoffs: Balanced, samples: Ints, tolerance: float) -> Floats:
        """The largest computed gain that passes in each of these samples."""
        rounding = self._rounding(payoffs.allocation, payoffs.shares, self.game.grand[samples], tolerance)
        return tolerance + np.maximum(rounding, self.accuracy * self.scale)

    def _rounding(self, allocation: Floats, shares: Floats, grand: Floats, level: float) -> Floats:
        size = np.abs(allocation).sum() + np.abs(shares).sum() * np.abs(grand) + level
        return np.asarray((len(shares) + self.game.roundings + 4) * EPSILON * size + self.game.accuracy)


def checked_tolerance(tolerance: float) -> float:
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) <= MAX_VALUE:
        raise InputError(f"The tolerance is {tolerance!r}; give 0 or a positive finite number.")
    return float(tolerance)


def _scale(game: Game) -> float:
    agents = len(game.agents)
    if not isinstance(game, TabulatedGame):  # b is out of reach, so one value of each agent stands for hers
        alone = game.singletons()
        return float(np.abs(game.grand[alone.samples] - alone.values.sum()).max())
    alone_b = game.envelope[1 << np.arange(agents)]
    scale, low = float(abs(game.grand.max() - alone_b.sum())), subset_sums(alone_b[:_BLOCK_BITS])
    for block, high in zip(
        game.envelope.reshape(-1, len(low)), subset_sums(alone_b[_BLOCK_BITS:]), strict=True
    ):
        scale = float(np.abs(block - low - high).max(initial=scale, where=block > -np.inf))
    return scale
