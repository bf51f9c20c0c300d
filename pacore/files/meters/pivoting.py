"""From one row per reading to one row per time."""

from dataclasses import replace

import numpy as np

from pacore.arrays import Ints
from pacore.files.meters.readings import check_grid
from pacore.files.meters.timeline import Rows
from pacore.files.tables.codes import renumber


def pivot(rows: Rows, member: Ints, members: int) -> Rows:
    """A member's second reading at one time, as when the clocks go back, gets a second row."""
    instants = rows.stamps.instants
    slot, slots = _slots(instants)
    check_grid(rows.source, slots, members)
    cells = slot * members + member
    taken = np.zeros(slots * members, dtype=bool)
    taken[cells] = True
    if np.count_nonzero(taken) < len(cells):
        order = np.argsort(member, kind="stable")
        order = order[:: -1 if np.sign(np.diff(instants[order])).sum() < 0 else 1]
        order = order[np.argsort(cells[order], kind="stable")]
        occurrence = np.empty_like(slot)
        occurrence[order] = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
        slot, slots = _slots(slot * (occurrence.max() + 1) + occurrence)
        check_grid(rows.source, slots, members)
        cells = slot * members + member
    values = np.full((slots, members), np.nan)
    values.ravel()[cells] = rows.values[:, 0]
    example = np.empty(slots, dtype=np.int64)
    example[slot] = np.arange(len(slot))
    return replace(rows.take(example), values=values)


def _slots(keys: Ints) -> tuple[Ints, int]:
    """Each key's rank among the distinct keys, and their number."""
    shifted = keys - keys.min()
    spacing = int(np.gcd.reduce(shifted[:: len(keys) // 4096 | 1])) or 1
    coarse = shifted // spacing
    if coarse.sum() * spacing != shifted.sum():
        coarse = shifted
    distinct, ranks = renumber(coarse, int(coarse.max()) + 1)
    return ranks, len(distinct)
