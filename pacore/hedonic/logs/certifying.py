"""A certificate from a log of past interactions."""

import math
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from pacore.arrays import Floats, Ints
from pacore.errors import InputError, check_probability, listing
from pacore.files import read_table
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.hedonic.games.strategies import as_labels
from pacore.hedonic.games.verification import check_epsilon
from pacore.hedonic.inference.certificate import GapBounds, GapCertificate
from pacore.hedonic.inference.confidence import SLACK
from pacore.hedonic.inference.evidence import (
    Evidence,
    from_values,
    in_any_order,
    no_evidence,
    per_pair,
    record_totals,
)
from pacore.hedonic.inference.feedback import impossible_totals, out_of_range, totals_fault
from pacore.hedonic.logs.doubts import refuse_echoes, refuse_merged_coalitions, refuse_pooled_loners
from pacore.hedonic.logs.meetings import ROUND, Meetings, lines, one_value_each, read_meetings
from pacore.hedonic.logs.wide import one_row_per_value
from pacore.hedonic.reading.columns import (
    AGENT,
    COALITION,
    NO_PARTNER,
    PARTNER,
    TOTAL,
    VALUE,
    refuse_rows,
)
from pacore.hedonic.reading.partitions import read_strategy
from pacore.saving import FilePath

# The regression of totals has one row per pair: 200 MB for this many agents.
MAX_REGRESSION_AGENTS = 100

_FAIR_LOG = (
    "Coalitions were formed before their values were known, and no meeting is left out for how it went."
)
_MISSING_AT_RANDOM = "Whether a value is missing has nothing to do with what it was."
_ABSENT = "Anyone with no row in a round was in none of its coalitions."
_SCALE_HINT = "give the largest possible size as --scale, and let 0 mean as good as being apart"


@dataclass(frozen=True)
class _Findings:
    feedback: str
    evidence: Evidence
    unknown: Floats | float  # per pair, the values that exist and were not reported
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]


def certify(
    log: FilePath,
    delta: float = 0.05,
    epsilon: float | None = None,
    *,
    partition: Any = None,
    scale: float = 1.0,
    missing_at_random: bool = False,
    partial_rounds: bool = False,
    options: ReadOptions = DEFAULTS,
) -> GapCertificate:
    """A partition of the log's agents, or the given one, with a bound on its true Nash gap.

    The log has the columns round, agent and coalition, then partner and value, or one column per partner, or
    total. Pair values lie from -scale to scale. `partition` is a file, a mapping of names to labels, or
    labels in name order. Unreported values count at their worst, and totals need everyone's row in each
    round, unless `missing_at_random` and `partial_rounds` vouch for the gaps.
    """
    check_probability("delta", delta)
    if epsilon is not None:
        check_epsilon(epsilon)
    if not 0 < scale < 1e100:
        raise InputError(f"scale is {scale}; give the largest size that a pair's value can have, such as 5.")
    meetings = read_meetings(
        read_table(log, options.for_role("log"), (*ROUND, *AGENT, *COALITION, *PARTNER, *VALUE, *TOTAL))
    )
    if (table := one_row_per_value(meetings)) is not None:
        meetings = read_meetings(table)
    has_totals = meetings.table.find(*TOTAL) is not None
    if (meetings.partners >= 0).any() or (meetings.table.find(*PARTNER) is not None and not has_totals):
        found = _from_values(meetings, scale, missing_at_random)
    elif has_totals:
        found = _from_totals(meetings, scale, missing_at_random, partial_rounds)
    else:
        raise InputError(
            f"{log} needs the columns partner and value, or the column total, or one column of values under "
            f"each agent's name, but its columns are {meetings.table.titles()}."
        )
    bounds = GapBounds(in_any_order(found.evidence, found.unknown), delta, found.unknown)
    if isinstance(partition, str | PathLike):
        partition = read_strategy(partition, meetings.names, options.for_role("partition"))
    labels = bounds.best_labels() if partition is None else as_labels(partition, meetings.names)
    certificate = bounds.certificate(labels, meetings.names, found.feedback, meetings.round_count, epsilon)
    return replace(
        certificate,
        gap_bound=certificate.gap_bound * scale,
        assumptions=(
            *certificate.assumptions,
            f"No pair's value can lie outside {-scale:g} to {scale:g}.",
            _FAIR_LOG,
            *found.assumptions,
        ),
        notes=found.notes,
    )


def _from_values(meetings: Meetings, scale: float, missing_at_random: bool) -> _Findings:
    table, names, n = meetings.table, meetings.names, len(meetings.names)
    column = table.require(*VALUE, *TOTAL[1:])
    given, paired = table.numbers(column, missing=True), meetings.partners >= 0
    nobody = table.blank(table.require(*PARTNER)) & (np.nan_to_num(given) != 0)
    refuse_rows(table, nobody, column, NO_PARTNER)
    outside = paired & out_of_range(np.nan_to_num(given) / scale)
    refuse_rows(table, outside, column, f"lies outside {-scale:g} to {scale:g}; {_SCALE_HINT}")

    rows = np.flatnonzero(paired)
    agents, partners = meetings.agents[rows], meetings.partners[rows]
    pairs = np.minimum(agents, partners) * n + np.maximum(agents, partners)

    def two_values(one: int, other: int) -> InputError:
        return InputError(
            f"{lines(table, rows[one], rows[other])} give {names[agents[one]]!r} and "
            f"{names[partners[one]]!r} the values {given[rows[one]]:g} and {given[rows[other]]:g} in one "
            "round. The certificate needs symmetric values: give each pair one value a round."
        )

    keys = meetings.rounds[rows] * n * n + pairs
    kept, values = one_value_each(keys, given[rows] / scale, SLACK, two_values)
    refuse_echoes(meetings, keys, agents < partners, pairs, given[rows])
    known = ~np.isnan(values)
    evidence = from_values(n, pairs[kept][known], values[known])

    if len(meetings.seats):
        attendance = sparse.csr_array((np.ones(len(meetings.seats)), (meetings.groups, meetings.seats % n)))
        met = (attendance.T @ attendance).toarray()
    else:
        met = np.bincount(pairs[kept], minlength=n * n).reshape(n, n)
    unknown = per_pair(met) - evidence.counts
    notes = []
    if never := int((evidence.counts == 0).sum()):
        notes.append(
            f"Pairs with no value at all, which may be worth anything: {never:,} of {len(unknown):,}."
        )
    if unknown.any() and missing_at_random:
        return _Findings("semi-bandit", evidence, 0.0, (_MISSING_AT_RANDOM,), tuple(notes))
    if unknown.any():
        notes.append(
            f"Values that neither member reported, each counted at its worst: {int(unknown.sum()):,}. "
            "If they are missing by chance, --missing-at-random narrows the bound."
        )
    return _Findings("semi-bandit", evidence, unknown, (), tuple(notes))


def _from_totals(
    meetings: Meetings, scale: float, missing_at_random: bool, partial_rounds: bool
) -> _Findings:
    table, names, n = meetings.table, meetings.names, len(meetings.names)
    table.require(*COALITION)
    given = table.numbers(table.require(*TOTAL), missing=True)
    assumptions, notes = [], []
    if not meetings.listed:
        if len(meetings.seats) < n * meetings.round_count and not partial_rounds:
            raise _partial_round(meetings)
        assumptions.append(_ABSENT)

    def two_totals(one: int, other: int) -> InputError:
        name = names[meetings.agents[one]]
        return InputError(f"{lines(table, one, other)} give {name!r} two totals in one round; keep one.")

    row_seats = meetings.rounds * n + meetings.agents
    kept, reported = one_value_each(row_seats, given / scale, SLACK, two_totals)
    totals, rows = np.full(len(meetings.seats), math.nan), np.full(len(meetings.seats), -1)
    places = np.searchsorted(meetings.seats, row_seats[kept])
    totals[places], rows[places] = reported, kept
    if not meetings.listed:
        refuse_pooled_loners(meetings, rows, totals)
        refuse_merged_coalitions(meetings, rows, totals)

    evidence = no_evidence(n, regression=n <= MAX_REGRESSION_AGENTS)
    order = np.argsort(meetings.groups, kind="stable")
    sizes = np.bincount(meetings.groups)[meetings.groups[order]]
    for k in np.unique(sizes).tolist():
        seats = order[sizes == k].reshape(-1, k)
        members, reports = meetings.seats[seats] % n, totals[seats]
        if k <= 2:  # being alone is worth 0, and either total of a pair is its value
            reports = np.where(np.isnan(reports), reports[:, ::-1] if k == 2 else 0.0, reports)
        whole = ~np.isnan(reports).any(axis=1)
        last_rows = rows[seats].max(axis=1)
        for c in np.flatnonzero(~whole)[: 0 if missing_at_random else 1]:
            silent = listing([names[i] for i in members[c][np.isnan(reports[c])]])
            raise InputError(
                f"{table.place(last_rows[c])}: the coalition lacks the total of {silent}. Fill it in or, if "
                "totals go missing by chance, skip such coalitions with --missing-at-random."
            )
        for c in np.flatnonzero(whole & impossible_totals(reports))[:1]:
            fault = totals_fault([names[i] for i in members[c]], reports[c] * scale, scale)
            hint = f" If values can be larger, {_SCALE_HINT}." if k > 1 else ""
            raise InputError(f"{table.place(last_rows[c])}: {fault}{hint}")
        if not whole.all() and _MISSING_AT_RANDOM not in assumptions:
            assumptions.append(_MISSING_AT_RANDOM)
        _record(evidence, members[whole], reports[whole])
    if n > MAX_REGRESSION_AGENTS and sizes.max() > 3:
        notes.append(
            f"With more than {MAX_REGRESSION_AGENTS} agents, only coalitions of two or three are used."
        )
    return _Findings("bandit", evidence, 0.0, tuple(assumptions), tuple(notes))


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
        "members. Add the rows, write coalitions as A+B+C, or pass --partial-rounds if those without a row "
        "took no part."
    )
