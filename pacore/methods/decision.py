"""Payoffs, the excess that they allow each sample, and the search for samples that exceed it."""

from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.games.base import NO_SAMPLE, Game, Rows
from pacore_solvers.program import EPSILON


@dataclass(frozen=True)
class Payout:
    """In sample k the agents receive allocation + shares * u_N(k) + extra[k], as profits."""

    game: Game
    allocation: Floats
    shares: Floats
    extra: Floats | None = None

    @property
    def is_fixed(self) -> bool:
        return self.extra is None and not self.shares.any()

    @property
    def is_efficient(self) -> bool:
        """Whether the payoffs add up to the grand value in every sample, rounding aside."""
        every = self.game.every_sample
        imbalance = np.abs(self.payoffs(every).sum(axis=1) - self.game.grand)
        return bool((imbalance <= 2 * self.error(every, 0.0)).all())

    def payoffs(self, samples: Ints) -> Floats:
        paid = self.allocation + self.game.grand[samples, None] * self.shares
        return paid if self.extra is None else paid + self.extra[samples]

    def excess(self, rows: Rows) -> Floats:
        """u_S - x(S) for each row."""
        return np.asarray(rows.values - np.einsum("ri,ri->r", rows.members, self.payoffs(rows.samples)))

    def error(self, samples: Ints, level: float | Floats) -> Floats:
        """Per sample, a bound on the rounding error of an excess near `level`, in any order of summation."""
        size = np.abs(self.allocation).sum() + np.abs(level)
        size = size + np.abs(self.shares).sum() * np.abs(self.game.grand[samples])
        if self.extra is not None:
            size = size + np.abs(self.extra[samples]).sum(axis=1)
        return np.asarray(
            (len(self.allocation) + self.game.roundings + 4) * EPSILON * size + self.game.accuracy
        )

    def rounding(self, samples: Ints, level: float | Floats) -> float:
        """The margin by which a tolerance covers these samples' excesses, however they are recomputed."""
        return 4 * float(self.error(samples, level).max(initial=0.0))

    def overpaid(self, samples: Ints) -> Floats:
        """Per sample, the money that is paid out but not there, rounding aside."""
        surplus = self.payoffs(samples).sum(axis=1) - self.game.grand[samples]
        return np.asarray(np.maximum(surplus - self.error(samples, 0.0), 0.0))

    def worst_rows(self, samples: Ints | None = None) -> Rows:
        """Each sample's worst coalition; of all samples by default."""
        samples = self.game.every_sample if samples is None else samples
        return self.game.gains(samples, self.payoffs(samples), np.full(len(samples), -np.inf), 1)


@dataclass(frozen=True)
class Decision:
    """A programme's answer. A sample satisfies it when its exact excess is at most `level`.

    `slack` is the ζ programme's: per sample, by how much a counted violation exceeds the level.
    """

    parameters: Floats
    payout: Payout
    level: float
    rounding: float  # how much of the level, or of the room below it, may be due to arithmetic
    slack: Floats | None = None

    def allowed(self, samples: Ints) -> Floats:
        """The largest computed excess that proves each sample within its allowance."""
        allowance = self.level if self.slack is None else self.level + self.slack[samples]
        return allowance - self.payout.error(samples, allowance)

    def overshoot(self, rows: Rows) -> Floats:
        """Positive for the rows that break this decision."""
        return self.payout.excess(rows) - self.allowed(rows.samples)

    def search(self, samples: Ints | None, count: int, within: float = 0.0) -> Rows:
        """Rows that break this decision, or come `within` a margin of it: `count` per sample at most.

        With None, all samples are searched, in whichever way the game finds quickest.
        """
        game = self.payout.game
        if samples is None and self.payout.is_fixed and self.slack is None:
            above = float(self.allowed(np.array([NO_SAMPLE]))[0]) - within
            return game.gains_anywhere(self.payout.allocation, above, count)
        if samples is None:
            samples, count = game.every_sample, 1
        return game.gains(samples, self.payout.payoffs(samples), self.allowed(samples) - within, count)


@dataclass(frozen=True)
class Supported:
    """A decision, and a list of samples that gives it alone. No other sample breaks it."""

    decision: Decision
    support: Ints
