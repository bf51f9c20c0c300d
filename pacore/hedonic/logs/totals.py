"""Logs in which agents report only their total of each round."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pacore.arrays import Floats, Ints
from pacore.errors import InputError, argument, listing
from pacore.hedonic.checks import first_of
from pacore.hedonic.games.labelled import COALITION
from pacore.hedonic.inference.bounds import GapBounds
from pacore.hedonic.inference.confidence import SLACK
from pacore.hedonic.inference.dependence import block_lengths
from pacore.hedonic.inference.evidence import (
    Evidence,
    as_matrix,
    in_any_order,
    in_blocks,
    no_evidence,
    pair_means,
    record_totals,
)
from pacore.hedonic.inference.feedback import (
    check_reports,
    impossible_totals,
    totals_fault,
)
from pacore.hedonic.logs.doubts import refuse_merged_coalitions, refuse_pooled_loners
from pacore.hedonic.logs.findings import MISSING_AT_RANDOM, Findings, Terms, scale_hint
from pacore.hedonic.logs.meetings import Meetings, lines, one_value_each
from pacore.hedonic.logs.symmetry import refuse_misfit_totals, refuse_one_sided_reports
from pacore.hedonic.reading.columns import TOTAL

# The regression of totals has one row per pair: 200 MB for this many agents.
MAX_REGRESSION_AGENTS = 100

# Just enough to make the least-squares fit unique.
_RIDGE = 1e-7

_ABSENT = "Anyone with no row in a round was in none of its coalitions."


class _Coalitions(NamedTuple):
    """The coalitions of one size, one to a row."""

    rounds: Ints
    members: Ints
    totals: Floats


def from_totals(meetings: Meetings, terms: Terms) -> Findings:
    check_reports(terms.reports, "bandit")
    n = len(meetings.names)
    meetings.table.require(*COALITION)
    if not meetings.listed and len(meetings.seats) < n * meetings.round_count and not terms.partial_rounds:
        raise _partial_round(meetings)
    totals, rows = _totals_by_seat(meetings, terms.scale)
    if not meetings.listed:
        refuse_pooled_loners(meetings, rows, totals)
        refuse_merged_coalitions(meetings, rows, totals)

    order = np.argsort(meetings.groups, kind="stable")
    sizes = np.bincount(meetings.groups)[meetings.groups[order]]
    by_size = {k: order[sizes == k].reshape(-1, k) for k in np.unique(sizes).tolist()}
    whole = {k: _whole_coalitions(meetings, seats, totals, rows, terms) for k, seats in by_size.items()}
    if 2 in by_size:
        couples = by_size[2][np.isnan(totals[by_size[2]]).sum(axis=1) == 1]
        silent = np.isnan(totals[couples])
        reporters, partners = meetings.seats[couples[~silent]] % n, meetings.seats[couples[silent]] % n
        values = totals[couples[~silent]]
        refuse_one_sided_reports(meetings, reporters, partners, values, terms.delta / 2, terms.scale)

    evidence = no_evidence(n, regression=n <= MAX_REGRESSION_AGENTS)
    used = [each for k, each in whole.items() if k > 1 and (k <= 3 or n <= MAX_REGRESSION_AGENTS)]
    for coalitions in used:
        _record(evidence, coalitions.members, coalitions.totals)
    residuals = _residuals(evidence, used)
    misfits = [(each.members, each.totals) for each in residuals]
    refuse_misfit_totals(meetings, misfits, terms.delta / 2, terms.scale)
    lengths = np.ones(len(evidence.counts))
    if used and not terms.independent:
        lengths = block_lengths(
            n, *map(np.concatenate, zip(*(_by_pair(n, each) for each in residuals), strict=True))
        )

    assumptions, notes = [] if meetings.listed else [_ABSENT], []
    if any(len(whole[k].members) < len(seats) for k, seats in by_size.items()):
        assumptions.append(MISSING_AT_RANDOM)
    if n > MAX_REGRESSION_AGENTS and sizes.max() > 3:
        notes.append(
            f"With more than {MAX_REGRESSION_AGENTS} agents, only coalitions of two or three are used."
        )
    bounds = GapBounds.of(in_any_order(in_blocks(evidence, lengths), 0.0), terms.delta)
    return Findings(
        "bandit", replace(bounds, block=int(lengths.max(initial=1))), tuple(assumptions), tuple(notes)
    )


def _totals_by_seat(meetings: Meetings, scale: float) -> tuple[Floats, Ints]:
    """Each seat's total, or NaN, and its row, or -1."""
    table = meetings.table

    def two_totals(one: int, other: int) -> InputError:
        name = meetings.names[meetings.agents[one]]
        return InputError(f"{lines(table, one, other)} give {name!r} two totals in one round; keep one.")

    given = table.numbers(table.require(*TOTAL), missing=True)
    row_seats = meetings.rounds * len(meetings.names) + meetings.agents
    kept, reported = one_value_each(row_seats, given / scale, SLACK, two_totals)
    totals, rows = np.full(len(meetings.seats), math.nan), np.full(len(meetings.seats), -1)
    places = np.searchsorted(meetings.seats, row_seats[kept])
    totals[places], rows[places] = reported, kept
    return totals, rows


def _whole_coalitions(
    meetings: Meetings, seats: Ints, totals: Floats, rows: Ints, terms: Terms
) -> _Coalitions:
    """Those of these coalitions whose totals are all known, after checking that they can be true."""
    names, k, scale = meetings.names, seats.shape[1], terms.scale
    (rounds, members), reports = np.divmod(meetings.seats[seats], len(names)), totals[seats]
    if k <= 2:  # being alone is worth 0, and either total of a pair is its value
        reports = np.where(np.isnan(reports), reports[:, ::-1] if k == 2 else 0.0, reports)
    whole = np.asarray(~np.isnan(reports).any(axis=1))
    if not terms.missing_at_random and (c := first_of(~whole)) is not None:
        silent = listing([names[i] for i in members[c][np.isnan(reports[c])]])
        raise InputError(
            f"{meetings.table.place(rows[seats[c]].max())}: the coalition lacks the total of {silent}. "
            "Fill it in or, if totals go missing by chance, skip such coalitions with "
            f"{argument('missing_at_random', True)}."
        )
    if (c := first_of(whole & impossible_totals(reports))) is not None:
        fault = totals_fault([names[i] for i in members[c]], reports[c] * scale, scale)
        hint = f" If values can be larger, {scale_hint()}." if k > 1 else ""
        raise InputError(f"{meetings.table.place(rows[seats[c]].max())}: {fault}{hint}")
    return _Coalitions(rounds[whole, 0], members[whole], reports[whole])


def _residuals(evidence: Evidence, used: list[_Coalitions]) -> list[_Coalitions]:
    """The totals less those of the symmetric values that fit best."""
    fit = pair_means(evidence)
    if pairs := len(evidence.moments):
        gram = evidence.gram.copy()
        gram.flat[:: pairs + 1] += _RIDGE * (1 + math.sqrt(gram.max()))
        fit = as_matrix(cho_solve(cho_factor(gram.T, overwrite_a=True), evidence.moments), evidence.agents)
    return [
        each._replace(
            totals=each.totals - fit[each.members[:, :, None], each.members[:, None, :]].sum(axis=2)
        )
        for each in used
    ]


def _by_pair(n: int, coalitions: _Coalitions) -> tuple[Ints, Ints, Floats]:
    """The cell and the round of each pair here, and the smallest values that give these totals."""
    rounds, members, totals = coalitions
    k = members.shape[1]
    i, j = np.triu_indices(k, 1)
    values = totals[:, i]
    if k > 2:
        values = (totals[:, i] + totals[:, j] - totals.sum(axis=1, keepdims=True) / (k - 1)) / (k - 2)
    return (members[:, i] * n + members[:, j]).ravel(), np.repeat(rounds, len(i)), values.ravel()


def _record(evidence: Evidence, members: Ints, totals: Floats) -> None:
    """In blocks, so that Ctrl-C is heard between them."""
    count, k = members.shape
    block = max(1, 10**8 // k**4)
    for first in range(0, count, block):
        some = slice(first, first + block)
        starts = k * np.arange(len(members[some]) + 1)
        record_totals(evidence, members[some].ravel(), totals[some].ravel(), starts, len(starts) - 1)


def _partial_round(meetings: Meetings) -> InputError:
    """A total may include a member whose row is lost, and would then be put down to the wrong pairs."""
    n = len(meetings.names)
    short = int(np.argmax(np.bincount(meetings.seats // n) < n))
    absent = np.setdiff1d(np.arange(n), meetings.seats[meetings.seats // n == short] % n)
    return InputError(
        f"{meetings.table.path}: round {meetings.round_of(int(np.argmax(meetings.rounds == short)))} has no "
        f"row for {listing([meetings.names[i] for i in absent])}, so its coalitions may have had more "
        f"members. Add the rows, write coalitions as A+B+C, or use {argument('partial_rounds', True)} if "
        "those without a row took no part."
    )
