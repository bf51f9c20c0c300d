"""What a rule did in each period: what it paid, and the most that a group would have gained by leaving."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pacore import bounds
from pacore.arrays import Bools, Floats, frozen
from pacore.energy.netting import NettingGame, largest_gains
from pacore.energy.rules import payout_of
from pacore.wording import percent_at_most

# A promise is refuted when a true one would do as badly with at most this chance.
_BAD_LUCK = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """Period k's largest gain lies between lower[k] and upper[k], and groups[k] gains lower[k].

    The two are equal where coalitions are enumerated. A gain that is only rounding, or a loss, is 0.
    """

    payments: Floats  # (periods, members)
    upper: Floats
    lower: Floats
    groups: Bools  # (periods, members)
    rounding: Floats

    @classmethod
    def of(cls, game: NettingGame, payments: Floats, forgiven: float = 0.0) -> Self:
        """`forgiven` is the rounding of the fit that chose the payments, if any."""
        gains = largest_gains(game, payments)
        rounding = forgiven + payout_of(game, payments).error(game.every_sample, gains.upper)
        upper, lower = (
            frozen(np.where(each > 4 * rounding, each, 0.0)) for each in (gains.upper, gains.lower)
        )
        return cls(frozen(payments), upper, lower, frozen(gains.members > 0), frozen(rounding))

    def above(self, tolerance: float) -> tuple[Bools, Bools]:
        """The periods in which a group surely gains more than the tolerance, and those in which one may."""
        return self.lower > tolerance + self.rounding, self.upper > tolerance + self.rounding

    def __repr__(self) -> str:
        return f"<Outcomes of {len(self.upper)} periods>"


@dataclass(frozen=True)
class Tally:
    """Of so many periods, how many exceed a tolerance. Where that is only a bound, `at_least` is lower."""

    periods: int
    exceeded: int
    at_least: int

    @classmethod
    def of(cls, outcomes: Outcomes, tolerance: float, among: Bools | None = None) -> Self:
        surely, maybe = (each if among is None else each[among] for each in outcomes.above(tolerance))
        return cls(len(maybe), int(maybe.sum()), int(surely.sum()))

    @property
    def rate(self) -> float:
        return self.exceeded / self.periods if self.periods else 0.0

    def refutes(self, risk: float, part: float = 1.0, block: int = 1) -> bool:
        """Whether a true bound of `risk` would hardly ever see such a count.

        The periods cover this `part` of what the bound averages over, and may be its worst part. They are
        independent in blocks of length `block`.
        """
        blocks, violated = -(-self.periods // block), self.at_least // block
        if not violated:
            return False
        return 1 - bounds.clopper_pearson(blocks - violated, blocks, _BAD_LUCK) > risk / part

    def percent(self, digits: int = 3) -> str:
        """The rate in words, marked where it is only a bound."""
        if self.at_least < self.exceeded:
            return f"≤ {percent_at_most(self.rate, digits)}"
        return percent_at_most(float(f"{self.rate:.{digits}g}"), digits)  # an exact count rounds to nearest

    def __str__(self) -> str:
        count = (
            f"{self.exceeded:,}"
            if self.at_least == self.exceeded
            else f"{self.at_least:,} to {self.exceeded:,}"
        )
        return f"{count} of {self.periods:,}"
