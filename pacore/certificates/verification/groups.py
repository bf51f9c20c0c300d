"""Which coalitions gain in the violated samples: how often each does, and the smallest in each sample."""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.certificates.verification.result import Group
from pacore.coalitions import indicators
from pacore.games.base import Rows
from pacore.games.extremes import row_chunks
from pacore.games.sampled import SampledGame
from pacore.games.tabulated import subset_sums
from pacore.methods.decision import Payout

MOST_GROUPS = 20

Paid = Callable[[Ints], Floats]  # for some samples, what each coalition is paid in each


def most_frequent(payout: Payout, worst: Rows, above: Floats) -> tuple[Group, ...]:
    """`worst` holds the worst row of each sample that gains more than its entry of `above`.

    A table shows every coalition that gains. Any other game shows the worst ones only.
    """
    game, counts = payout.game, np.array(payout.game.counts)
    if not len(worst):
        return ()
    if isinstance(game, SampledGame):
        times, largest = np.zeros(len(game.envelope), dtype=np.int64), np.full(len(game.envelope), -np.inf)
        for samples, gains in _gains(game, worst.samples, _paid_by(payout)):
            times += (gains > above[samples, None]).sum(axis=0)
            np.maximum(largest, gains.max(axis=0), out=largest)
        masks = np.flatnonzero(times)
        seen = subset_sums(counts)[masks] if game.is_private else counts[0]
        top = np.lexsort((-largest[masks], -times[masks] / seen))[:MOST_GROUPS]
        members, times, largest = (
            indicators(masks[top], len(game.agents)) > 0,
            times[masks[top]],
            largest[masks[top]],
        )
    else:
        members, groups, times = np.unique(worst.members > 0, axis=0, return_inverse=True, return_counts=True)
        largest = np.full(len(members), -np.inf)
        np.maximum.at(largest, groups.ravel(), payout.excess(worst))
    seen = members @ counts if game.is_private else np.full(len(members), counts[0])
    return tuple(
        Group(tuple(compress(game.agents, members[j])), int(times[j]), int(seen[j]), float(largest[j]))
        for j in np.lexsort((-largest, -times / seen))[:MOST_GROUPS]
    )


def smallest_gaining(payout: Payout, samples: Ints, above: Floats) -> Ints:
    """For each of these private samples, a size below which no coalition gains more than its `above`."""
    game = payout.game
    if isinstance(game, SampledGame):
        return smallest_in_table(game, samples, _paid_by(payout), above)
    if not len(samples):
        return samples
    alone = np.eye(len(game.agents))[game.observers[samples]]
    return np.where(payout.excess(Rows(samples, alone, game.worth(samples, alone))) > above[samples], 1, 2)


def smallest_in_table(game: SampledGame, samples: Ints, paid: Paid, above: Floats) -> Ints:
    sizes, agents = np.bitwise_count(np.arange(len(game.envelope))), len(game.agents)
    found = (
        np.where(gains > above[chunk, None], sizes, agents).min(axis=1)
        for chunk, gains in _gains(game, samples, paid)
    )
    return np.concatenate([samples[:0], *found])


def largest_in_table(game: SampledGame, paid: Paid) -> Floats:
    return np.concatenate([gains.max(axis=1) for _, gains in _gains(game, game.every_sample, paid)])


def _paid_by(payout: Payout) -> Paid:
    if payout.is_fixed:
        sums = subset_sums(payout.allocation)
        return lambda samples: sums
    return lambda samples: subset_sums(payout.payoffs(samples))


def _gains(game: SampledGame, samples: Ints, paid: Paid) -> Iterator[tuple[Ints, Floats]]:
    for part in row_chunks(len(samples), len(game.envelope)):
        yield samples[part], game.profit_rows(samples[part]) - paid(samples[part])
