"""Logs in which agents report their value of each partner."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from pacore.arrays import Floats, Ints
from pacore.errors import InputError, argument
from pacore.hedonic.games.labelled import PARTNER, VALUE
from pacore.hedonic.inference.bounds import GapBounds
from pacore.hedonic.inference.confidence import SLACK
from pacore.hedonic.inference.dependence import block_lengths
from pacore.hedonic.inference.evidence import (
    from_values,
    in_any_order,
    in_blocks,
    per_pair,
)
from pacore.hedonic.inference.feedback import out_of_range
from pacore.hedonic.logs.doubts import refuse_echoes
from pacore.hedonic.logs.findings import MISSING_AT_RANDOM, Findings, Terms, scale_hint, separate_hint
from pacore.hedonic.logs.meetings import Meetings, lines, one_value_each
from pacore.hedonic.logs.symmetry import refuse_one_sided_reports
from pacore.hedonic.reading.columns import NO_PARTNER, TOTAL, refuse_rows


def from_reports(meetings: Meetings, terms: Terms) -> Findings:
    n, given = len(meetings.names), _given_values(meetings, terms.scale)
    rows = np.flatnonzero(meetings.partners >= 0)
    agents, partners = meetings.agents[rows], meetings.partners[rows]
    cells = np.minimum(agents, partners) * n + np.maximum(agents, partners)
    keys, forward = meetings.rounds[rows] * n * n + cells, agents < partners

    def one_each(chosen: Ints, hint: str) -> Ints:
        """Of these reports, one for each meeting that has a value."""

        def two_values(one: int, other: int) -> InputError:
            first, second = rows[chosen[one]], rows[chosen[other]]
            names = (meetings.names[end[first]] for end in (meetings.agents, meetings.partners))
            return InputError(
                f"{lines(meetings.table, first, second)} give {' and '.join(map(repr, names))} the values "
                f"{given[first]:g} and {given[second]:g} in one round. {hint}"
            )

        kept, values = one_value_each(keys[chosen], given[rows[chosen]] / terms.scale, SLACK, two_values)
        return chosen[kept[~np.isnan(values)]]

    sides = [one_each(np.flatnonzero(side), "Keep one.") for side in (forward, ~forward)]
    values = given[rows] / terms.scale
    if terms.reports == "shared":
        both = np.concatenate(sides)
        known = one_each(both, f"The values must be symmetric. {separate_hint()}")
        refuse_echoes(meetings, keys, forward, cells, given[rows])
        _, firsts, reporters = np.unique(keys[both], return_index=True, return_counts=True)
        lone = both[firsts[reporters == 1]]
        refuse_one_sided_reports(
            meetings, agents[lone], partners[lone], values[lone], terms.delta, terms.scale
        )
        sides = [known]

    met = _times_met(meetings, keys)
    unknown: list[Floats | float] = []
    evidence, block, unreported, unseen = [], 1, 0, 0
    for side in sides:
        seen = from_values(n, cells[side], values[side])
        lengths = np.ones(len(met))
        if not terms.independent:
            lengths = block_lengths(n, cells[side], meetings.rounds[rows[side]], values[side])
        unknown.append(0.0 if terms.missing_at_random else (met - seen.counts) / lengths)
        evidence.append(in_any_order(in_blocks(seen, lengths), unknown[-1]))
        block = max(block, int(lengths.max(initial=1)))
        unreported += int((met - seen.counts).sum())
        unseen += int((seen.counts == 0).sum())

    if terms.reports == "shared":
        bounds, what = GapBounds.of(evidence[0], terms.delta, unknown[0]), "Pairs"
    else:
        bounds, what = GapBounds.of_sides(evidence, terms.delta, unknown), "Sides of pairs"
    notes = []
    if unseen:
        notes.append(
            f"{what} with no value at all, which may be worth anything: {unseen:,} of "
            f"{len(met) * len(sides):,}."
        )
    if unreported and not terms.missing_at_random:
        notes.append(
            f"Unreported values, each counted at its worst: {unreported:,}. If they are missing by chance, "
            f"{argument('missing_at_random', True)} narrows the bound."
        )
    assumptions = (MISSING_AT_RANDOM,) if unreported and terms.missing_at_random else ()
    return Findings("semi-bandit", replace(bounds, block=block), assumptions, tuple(notes))


def _given_values(meetings: Meetings, scale: float) -> Floats:
    """Each row's value, or NaN."""
    table = meetings.table
    column = table.require(*VALUE, *TOTAL[1:])
    given = table.numbers(column, missing=True)
    refuse_rows(table, table.blank(table.require(*PARTNER)) & (np.nan_to_num(given) != 0), column, NO_PARTNER)
    outside = (meetings.partners >= 0) & out_of_range(np.nan_to_num(given) / scale)
    refuse_rows(table, outside, column, f"lies outside {-scale:g} to {scale:g}; {scale_hint()}")
    return given


def _times_met(meetings: Meetings, keys: Ints) -> Floats:
    """Per pair, its rounds in one coalition; or, in a log that names none, its rounds with a row."""
    n = len(meetings.names)
    if len(meetings.seats) == 0:
        return per_pair(np.bincount(np.unique(keys) % (n * n), minlength=n * n).reshape(n, n))
    attendance = sparse.csr_array((np.ones(len(meetings.seats)), (meetings.groups, meetings.seats % n)))
    return per_pair((attendance.T @ attendance).toarray())
