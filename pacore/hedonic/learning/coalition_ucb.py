"""UCB-NS under bandit feedback: statistics per coalition, and dynamics that may cycle."""

import math
from typing import NamedTuple

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.hedonic.games.dynamics import best_move, plain_kernel

# A coalition is a bitmask in one integer.
MAX_UCB_AGENTS = 62
MAX_TABLE_BYTES = 1 << 30
# The game has no potential, so nothing else bounds the length of a path that does not close.
MOST_STEPS = 1_000

SETTLED, CYCLED, CUT_SHORT = range(3)


class CoalitionTable(NamedTuple):
    """A dictionary from the coalitions played to their counts and their members' summed totals.

    It is held in arrays, since numba's own dictionary takes seconds to compile. Row 0 stands for every
    coalition that was never played.
    """

    slots: Ints  # open addressing: a row number, or 0
    masks: Ints
    plays: Floats
    totals: Floats
    used: Ints  # one number: the rows in use


def coalition_table(masks: Ints, plays: Floats, totals: Floats, spare: int) -> CoalitionTable:
    """A table of these coalitions, with room for `spare` more."""
    rows, n = 1 + len(masks) + spare, totals.shape[1]
    if 8 * rows * (n + 6) > MAX_TABLE_BYTES:
        raise InputError(
            f"UCB-NS has played {len(masks):,} coalitions, whose statistics would pass the limit of 1 GiB. "
            "Use the default learner, whose memory does not grow."
        )
    slots = np.zeros(2 << rows.bit_length(), dtype=np.int64)
    table = CoalitionTable(
        slots, np.zeros(rows, dtype=np.int64), np.zeros(rows), np.zeros((rows, n)), np.ones(1, dtype=np.int64)
    )
    if len(masks):
        _insert_all(table, masks)
    table.plays[1 : 1 + len(masks)], table.totals[1 : 1 + len(masks)] = plays, totals
    return table


def contents(table: CoalitionTable) -> tuple[Ints, Floats, Floats]:
    rows = slice(1, table.used[0])
    return table.masks[rows], table.plays[rows], table.totals[rows]


def with_room(table: CoalitionTable, rounds: int) -> CoalitionTable:
    """This table, or a larger copy, with room for the coalitions of `rounds` more rounds."""
    used, n = int(table.used[0]), table.totals.shape[1]
    needed = min(rounds * n, 2**n - used)
    return (
        table if used + needed <= len(table.masks) else coalition_table(*contents(table), needed + used // 2)
    )


@plain_kernel()
def _scramble(mask: int) -> int:
    mixed = (mask ^ mask >> 31) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ mixed >> 29) * 0x5851F42D4C957F2D
    return mixed ^ mixed >> 32


@plain_kernel()
def _slot(table: CoalitionTable, mask: int) -> int:
    last = len(table.slots) - 1
    slot = _scramble(mask) & last
    while table.slots[slot] and table.masks[table.slots[slot]] != mask:
        slot = (slot + 1) & last
    return slot


@plain_kernel()
def _row(table: CoalitionTable, mask: int) -> int:
    """The coalition's row, which is added if it is new."""
    slot = _slot(table, mask)
    if table.slots[slot] == 0:
        table.slots[slot] = table.used[0]
        table.masks[table.used[0]] = mask
        table.used[0] += 1
    return int(table.slots[slot])


@plain_kernel()
def _insert_all(table: CoalitionTable, masks: Ints) -> None:
    for k in range(len(masks)):
        _row(table, masks[k])


@plain_kernel()
def record_coalitions(table: CoalitionTable, members: Ints, totals: Floats, starts: Ints, count: int) -> None:
    for c in range(count):
        mask = 0
        for a in range(starts[c], starts[c + 1]):
            mask |= 1 << members[a]
        row = _row(table, mask)
        table.plays[row] += 1
        for a in range(starts[c], starts[c + 1]):
            table.totals[row, members[a]] += totals[a]


@plain_kernel()
def _value_room(table: CoalitionTable, mask: int, bonus: float, worth: Floats) -> None:
    """Each agent's estimate (2) plus bonus (3) for being with the agents of `mask`."""
    for i in range(len(worth)):
        row = table.slots[_slot(table, mask | 1 << i)]
        plays = table.plays[row] if row else 1.0
        worth[i] = table.totals[row, i] / plays + bonus / math.sqrt(plays)


@plain_kernel()
def wander(
    table: CoalitionTable, labels: Ints, bonus: float, epsilon: float, worth: Floats, masks: Ints, trail: Ints
) -> int:
    """Algorithm 2 in place, until it settles or repeats a partition. `trail` holds their 64-bit hashes."""
    n = len(labels)
    for room in range(n):
        masks[room] = 0
    for i in range(n):
        masks[labels[i]] |= 1 << i
    for room in range(n):
        _value_room(table, masks[room], bonus, worth[room])
    for step in range(MOST_STEPS):
        here = seen = 0
        for room in range(n):
            here += _scramble(masks[room])
        for earlier in range(step):
            seen += trail[earlier] == here
        if seen:
            return CYCLED
        trail[step] = here
        gain, mover, target = best_move(worth, labels)
        if gain <= epsilon:
            return SETTLED
        for room in (labels[mover], target):
            masks[room] ^= 1 << mover
            _value_room(table, masks[room], bonus, worth[room])
        labels[mover] = target
    return CUT_SHORT
