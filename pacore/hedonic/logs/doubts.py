"""Logs that are well formed, yet probably mean something else, and would then certify too much."""

import math

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError
from pacore.hedonic.checks import first_of
from pacore.hedonic.games.labelled import COALITION
from pacore.hedonic.inference.feedback import impossible_totals
from pacore.hedonic.logs.meetings import ROUND, Meetings, lines
from pacore.hedonic.reading.columns import coalitions_in, names_in

# Columns within whose values the coalitions may have been numbered afresh.
_DIVISIONS = (*ROUND, *COALITION, "class", "course", "section", "cohort", "site", "school", "shift")

_TOO_RARE_FOR_CHANCE = 1e-6
_MEETINGS_TOO_MANY_FOR_CHANCE = 10


def refuse_echoes(meetings: Meetings, keys: Ints, forward: Bools, pairs: Ints, values: Floats) -> None:
    """Reports that do not share a round, yet echo each other, are one meeting under two stamps.

    Were they separate meetings, the two members' tallies of each value would differ by chance. So the χ²
    statistic of those tallies must not be 0, nor far down its lower tail, which Chernoff's bound measures.
    """
    reports = np.flatnonzero(~np.isnan(values))
    if forward[reports].all() or not forward[reports].any():
        return
    reports = reports[np.unique(2 * keys[reports] + forward[reports], return_index=True)[1]]
    _, first, sides = np.unique(keys[reports], return_index=True, return_counts=True)
    lone = reports[first[sides == 1]]
    lone = lone[np.lexsort((values[lone], pairs[lone]))]
    new_pair = np.diff(pairs[lone], prepend=-1) != 0
    tally = (new_pair | (np.diff(values[lone], prepend=math.nan) != 0)).cumsum() - 1
    counts, leads = np.bincount(tally), np.bincount(tally, np.where(forward[lone], 1.0, -1.0))
    statistic, freedom = (leads**2 / counts).sum(), len(counts) - new_pair.sum()
    exact = statistic == 0 and len(lone) == len(reports)
    ratio = statistic / freedom if freedom else 1.0
    if exact or (ratio < 1 and (ratio * math.exp(1 - ratio)) ** (freedom / 2) < _TOO_RARE_FOR_CHANCE):
        echoed = lone[tally == np.argmin(np.abs(leads) / counts)]
        rows = np.flatnonzero(meetings.partners >= 0)[echoed]
        place = lines(meetings.table, rows[forward[echoed].argmin()], rows[forward[echoed].argmax()])
        raise InputError(
            f"{place}: reports like these are echoed by the partner in another round, so each meeting might "
            "count twice. Give both reports of a meeting the same round; if they are separate meetings, name "
            "each pair in one order."
        )


def refuse_pooled_loners(meetings: Meetings, rows: Ints, totals: Floats) -> None:
    """A label such as 0 may mean no coalition, and would pass for proof that its bearers are indifferent.

    `rows` and `totals` are given per seat.
    """
    table, groups = meetings.table, meetings.groups
    column = table.require(*COALITION)
    together = np.bincount(groups)[groups] > 1
    rows, labels = rows[together], coalitions_in(table, column)[1][rows[together]]
    gatherings = np.bincount(labels[np.unique(groups[together], return_index=True)[1]])
    nonzero = np.bincount(labels, np.nan_to_num(totals[together]) != 0)
    if (label := first_of((nonzero == 0) & (gatherings >= _MEETINGS_TOO_MANY_FOR_CHANCE))) is not None:
        raise table.error(
            int(rows[labels == label].min()),
            column,
            "never has a total other than 0, so it may mean no coalition. If so, leave it blank; if its "
            "members did meet, write coalitions as A+B+C",
        )


def refuse_merged_coalitions(meetings: Meetings, rows: Ints, totals: Floats) -> None:
    """Group 1 of two classes is two coalitions, if each class's totals make sense on their own."""
    table, groups = meetings.table, meetings.groups
    read = {meetings.round_column, table.require(*COALITION)}
    for column in (found for found in map(table.find, _DIVISIONS) if found is not None and found not in read):
        names, (divisions,) = names_in(table, column)
        keys = groups * (len(names) + 1) + divisions[rows] + 1
        _, parts, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        split = np.flatnonzero(sizes[parts] < np.bincount(groups)[groups])
        split = split[np.argsort(parts[split], kind="stable")]
        by_size = (totals[split[sizes[parts[split]] == k]].reshape(-1, k) for k in np.unique(sizes).tolist())
        if len(split) and not any((impossible_totals(y) & ~np.isnan(y).any(axis=1)).any() for y in by_size):
            raise table.error(
                int(rows[split[0]]),
                column,
                "is not the same for the whole coalition, which may be several with one label. If so, label "
                "them apart; if not, drop this column",
            )
