"""Paying a bound on real samples, which resemble their neighbours, have gaps, and hold seasons unevenly.

A block of successive samples counts as one, and is violated if any of its samples is. A gap may be the very
period that breaks the promise, so it counts as violated. Each step only ever widens the bound.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.games.base import EVERYONE, Game
from pacore.games.dependence import MOST_FOLLOWED
from pacore.games.extremes import row_chunks
from pacore.games.record import Record
from pacore.games.summary import SummaryGame
from pacore.methods.decision import Payout

Risk = Callable[[Sequence[int], Sequence[int]], float]  # from each observer's listed and all samples

_DRAWS = "independent draws from one distribution, and future ones come from it too."


@dataclass(frozen=True, eq=False)
class Blocks:
    """`lengths` has one block length for each entry of the game's `counts`."""

    game: Game
    lengths: tuple[int, ...]

    @classmethod
    def under(
        cls,
        payout: Payout,
        independent: bool = False,
        support: Ints | None = None,
        gains: Floats | None = None,
    ) -> Self:
        """From each sample's largest gain against these payoffs, and from the coalitions that bind."""
        game = payout.game
        if independent:
            return cls(game, (1,) * len(game.counts))
        if isinstance(game, SummaryGame):
            return cls(game, game.block_lengths)
        if gains is None:
            worst, gains = payout.worst_rows(), np.full(len(game.grand), -np.inf)
            gains[worst.samples] = payout.excess(worst)
        # Gains that differ by rounding alone are ties.
        step = 4 * payout.rounding(game.every_sample, 0.0) or 1.0
        ranked = np.round(gains / step)
        # Where each value takes a solve, coalitions are followed only if most gains tie and so say nothing.
        if game.has_quick_values or 2 * np.unique(ranked, return_counts=True)[1].max() >= len(ranked):
            binding = np.argsort(-ranked, kind="stable")[:8] if support is None else support
            ranked = np.vstack([ranked, np.round(_followed(payout, binding) / step)])
        return cls(game, game.dependence(ranked))

    @classmethod
    def of(cls, game: Game, gains: Floats, independent: bool = False) -> Self:
        """From gains that are known already. Those that differ by rounding alone must be equal."""
        return cls(game, (1,) * len(game.counts) if independent else game.dependence(gains))

    def risk(self, bound: Risk, listed: Ints) -> float:
        """`bound` for these listed samples: a support list, or the violated ones."""
        return self.risk_at(bound, self.game.positions_of(listed))

    def risk_at(self, bound: Risk, positions: Sequence[Ints]) -> float:
        """The same, from the listed samples' positions among those of each observer."""
        singly = (1,) * len(self.lengths)
        risk = max(self._paid(bound, positions, lengths) for lengths in {singly, self.lengths})
        unevenness = 1.0 if self.game.record is None else self.game.record.unevenness
        return risk if unevenness == 1 else min(1.0, math.nextafter(risk * unevenness, math.inf))

    def maxima(self, gains: Floats) -> Floats:
        """For shared samples, the largest gain in each block. It is infinite where the block has a gap."""
        ((places, gaps),), (length,) = self._timelines, self.lengths
        values = np.full(len(places) + len(gaps), np.inf)
        values[places] = gains[np.argsort(self.game.given_places)]
        return np.maximum.reduceat(values, length * np.arange(len(values) // length))

    @property
    def stated(self) -> int | dict[str, int]:
        return self.game.by_observer(self.lengths)

    @property
    def assumption(self) -> str:
        longest = max(self.lengths)
        if longest == 1:
            return f"The samples are {_DRAWS}"
        return (
            f"Successive samples resemble each other, so the bound counts blocks of "
            f"{'up to ' if self.game.is_private else ''}{longest:,} as one. These blocks are {_DRAWS}"
        )

    def _paid(self, bound: Risk, positions: Sequence[Ints], lengths: tuple[int, ...]) -> float:
        held, counts = [], []
        for (places, gaps), listed, length in zip(self._timelines, positions, lengths, strict=True):
            counts.append((len(places) + len(gaps)) // length)
            # What is left over belongs to the last block.
            held.append(len(np.unique(np.minimum(np.append(places[listed], gaps) // length, counts[-1] - 1))))
        return bound(held, counts) if min(counts) else 1.0

    @cached_property
    def _timelines(self) -> list[tuple[Ints, Ints]]:
        """Per observer, the places of her samples and gaps. Gaps are dealt to the observers in turn."""
        game = self.game
        if (record := game.record) is None:
            return [(np.arange(count), np.arange(0)) for count in game.counts]
        owners = _owners(record, np.maximum(game.observers, 0), len(game.counts))
        own = (record.observed[owners == observer] for observer in range(len(game.counts)))
        return [(np.flatnonzero(observed), np.flatnonzero(~observed)) for observed in own]


def _followed(payout: Payout, binding: Ints) -> Floats:
    """For each coalition that comes nearest to gaining, its gain in every sample; 0 where it is unseen."""
    game, paid = payout.game, payout.payoffs(payout.game.every_sample)
    if game.has_table and payout.is_fixed:
        rows = game.gains_anywhere(payout.allocation, -np.inf, MOST_FOLLOWED)
    else:
        samples = np.unique(binding)[:MOST_FOLLOWED]
        rows = game.gains(samples, paid[samples], np.full(len(samples), -np.inf), 4)
    nearest = np.round(rows.members[np.argsort(-payout.excess(rows), kind="stable")])
    proper = {each.tobytes(): each for each in nearest if 0 < each.sum() < len(each)}
    groups = np.reshape(list(proper.values())[:MOST_FOLLOWED], (-1, paid.shape[1]))
    gains, seen = (
        np.zeros((len(groups), len(paid))),
        (game.observers == EVERYONE) | (groups[:, game.observers] > 0),
    )
    for part in row_chunks(len(groups), paid.size):
        group, sample = np.nonzero(seen[part])
        gains[part][group, sample] = game.worth(sample, groups[part][group])
    return np.where(seen, gains - groups @ paid.T, 0.0)


def _owners(record: Record, observers: Ints, count: int) -> Ints:
    owners = np.cumsum(~record.observed) % count
    owners[record.observed] = observers
    return owners
