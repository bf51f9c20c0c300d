"""What a rule did in each sample: what it paid, and the most that a group would have gained by leaving."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pacore import bounds
from pacore.arrays import Bools, Floats, frozen
from pacore.games.base import Game
from pacore.methods.decision import Payout
from pacore.wording import percent_at_most

# A promise is refuted when a true one would do as badly with at most this chance.
_BAD_LUCK = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """Sample k's largest gain lies between lower[k] and upper[k], and groups[k] gains lower[k].

    The two are equal where coalitions are enumerated. A gain that is only rounding, or a loss, is 0.
    """

    payments: Floats  # (samples, agents), as profits
    upper: Floats
    lower: Floats
    groups: Bools  # (samples, agents)
    rounding: Floats

    @classmethod
    def of(cls, game: Game, payments: Floats) -> Self:
        """By the game's own search. Where that lets agents join in part, its groups are rounded."""
        payout = payout_of(game, payments)
        worst = payout.worst_rows()
        groups = np.round(worst.members)
        lower = game.worth(worst.samples, groups) - np.einsum("ki,ki->k", groups, payments)
        return cls.between(payout, np.maximum(payout.excess(worst), lower), lower, groups)

    @classmethod
    def between(
        cls, payout: Payout, upper: Floats, lower: Floats, groups: Floats, forgiven: float = 0.0
    ) -> Self:
        """From gains that were found otherwise. `forgiven` is the rounding of a fit behind the payout."""
        every = payout.game.every_sample
        rounding = forgiven + payout.error(every, upper)
        upper, lower = (frozen(np.where(each > 4 * rounding, each, 0.0)) for each in (upper, lower))
        return cls(frozen(payout.payoffs(every)), upper, lower, frozen(groups > 0), frozen(rounding))

    @property
    def ceiling(self) -> Floats:
        """Per sample, an amount that no gain exceeds, however it is rounded."""
        return np.where(self.upper > 0, self.upper + 4 * self.rounding, 8 * self.rounding)

    def above(self, tolerance: float) -> tuple[Bools, Bools]:
        """The samples in which a group surely gains more than the tolerance, and those in which one may."""
        return self.lower > tolerance + self.rounding, self.upper > tolerance + self.rounding

    def first_largest(self, gains: Floats) -> int:
        """Samples often tie, and rounding must not choose among them."""
        return int(np.argmax(gains >= gains.max() - self.rounding))

    def __getitem__(self, samples: Bools) -> Self:
        return type(self)(**{name: each[samples] for name, each in vars(self).items()})

    def __repr__(self) -> str:
        return f"<Outcomes of {len(self.upper)} samples>"


def payout_of(game: Game, payments: Floats) -> Payout:
    nothing = np.zeros(len(game.agents))
    return Payout(game, nothing, nothing, payments)


@dataclass(frozen=True)
class Tally:
    """Of so many periods, `at_least` surely exceed a tolerance, and at most `exceeded` do."""

    periods: int
    exceeded: int
    at_least: int

    @classmethod
    def of(cls, outcomes: Outcomes, tolerance: float, among: Bools | None = None, gaps: int = 0) -> Self:
        """Each of the `gaps` is a further period, which may have exceeded it."""
        surely, maybe = (each if among is None else each[among] for each in outcomes.above(tolerance))
        return cls(len(maybe) + gaps, int(maybe.sum()) + gaps, int(surely.sum()))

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
        least = "" if self.at_least == self.exceeded else f"{self.at_least:,} to "
        return f"{least}{self.exceeded:,} of {self.periods:,}"
