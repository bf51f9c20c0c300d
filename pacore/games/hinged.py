"""Games whose dual block is a sum of hinges, one per agent, with prices λ between 0 and 1."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pacore.arrays import Bools, Floats
from pacore.games.base import Game

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class HingeBlock:
    """At prices λ, agent i's margin is margins_i + Σ_t λ_t slopes_ti, less her payoff.

    No coalition that holds those `inside`, and none of those `outside`, gains more than the margins of those
    inside plus the positive margins of the rest.
    """

    slopes: Floats
    margins: Floats
    inside: Bools
    outside: Bools


class HingedGame(Game):
    counts_nobody = True

    @abstractmethod
    def hinges(self, sample: int, members: Floats) -> HingeBlock:
        """The block of this sample that holds the fractional coalition `members`."""

    def block(
        self, sample: int, members: Floats, payoffs: "cp.Expression"
    ) -> "tuple[cp.Expression, list[cp.Constraint]]":
        import cvxpy as cp  # a game that is only searched should not wait for it

        own, unit = self.hinges(sample, members), float(np.abs(self.grand).max()) / len(self.agents) or 1.0
        prices = cp.Variable(len(own.slopes) + 1)  # one is spare, for a sample with no slopes
        margins = (own.margins + prices @ np.vstack([own.slopes, 0 * own.margins]) - payoffs) / unit
        free = ~(own.inside | own.outside)
        return unit * (own.inside @ margins + free @ cp.pos(margins)), [prices >= 0, prices <= 1]
