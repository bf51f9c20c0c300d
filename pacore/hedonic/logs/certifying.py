"""A certificate from a log of past meetings."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl

from pacore.errors import InputError, check_choice
from pacore.files import Table, frame_table, read_table
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.hedonic.checks import checked_delta, checked_epsilon, checked_scale
from pacore.hedonic.games.labelled import AGENT, COALITION, PARTNER, VALUE
from pacore.hedonic.games.strategies import as_labels
from pacore.hedonic.inference.certificate import GapCertificate
from pacore.hedonic.inference.feedback import REPORTS
from pacore.hedonic.logs.findings import Findings, Terms
from pacore.hedonic.logs.meetings import ROUND, Meetings, read_meetings
from pacore.hedonic.logs.totals import from_totals
from pacore.hedonic.logs.values import from_reports
from pacore.hedonic.logs.wide import one_row_per_value
from pacore.hedonic.reading.columns import TOTAL
from pacore.hedonic.reading.partitions import read_strategy
from pacore.labels import is_frame


def certify(
    log: Any,
    delta: float = 0.05,
    epsilon: float | None = None,
    *,
    partition: Any = None,
    scale: float = 1.0,
    reports: str = "shared",
    missing_at_random: bool = False,
    partial_rounds: bool = False,
    independent: bool = False,
    options: ReadOptions = DEFAULTS,
) -> GapCertificate:
    """Find a partition of a log's agents, and bound what any of them gains by leaving it.

    Args:
        log: A file, a pandas or polars frame, or a mapping of columns. The columns are round, agent and
            coalition, then partner and value, or one column per partner, or total.
        delta: The chance that the bound is wrong.
        epsilon: A target for the bound, which `certified` tests.
        partition: Bound this partition instead: a file, labels by name, or labels in name order.
        scale: Pair values lie from -scale to scale.
        reports: "shared" if both members of a pair get one value, or "separate" to judge each agent by her
            own reports, with no symmetry assumed.
        missing_at_random: Skip unreported values, which otherwise count at their worst.
        partial_rounds: An agent with no row in a round of totals took no part in it.
        independent: Count every meeting in full, even where successive values resemble each other.
        options: What a file leaves open, such as its decimal mark.

    >>> log = {"round": range(100), "agent": ["Ana"] * 100, "partner": ["Bo"] * 100, "value": [0.8] * 100}
    >>> certify(log)
    GapCertificate(2 agents, 100 rounds, gap_bound=0, delta=0.05)
    """
    check_choice("reports", reports, REPORTS)
    terms = Terms(
        checked_delta(delta), checked_scale(scale), reports, missing_at_random, partial_rounds, independent
    )
    epsilon = None if epsilon is None else checked_epsilon(epsilon)
    meetings = read_meetings(_table(log, options.for_role("log")))
    if (table := one_row_per_value(meetings)) is not None:
        meetings = read_meetings(table)
    found = _findings(meetings, terms)
    if isinstance(partition, str | PathLike):
        partition = read_strategy(partition, meetings.names, options.for_role("partition"))
    certificate = found.bounds.certificate(
        found.bounds.best_labels() if partition is None else as_labels(partition, meetings.names),
        meetings.names,
        feedback=found.feedback,
        rounds=meetings.round_count,
        epsilon=epsilon,
        scale=terms.scale,
    )
    return replace(
        certificate,
        assumptions=(*certificate.assumptions, *found.assumptions),
        notes=(*certificate.notes, *found.notes),
    )


def _table(log: Any, options: ReadOptions) -> Table:
    if isinstance(log, str | PathLike):
        return read_table(log, options, (*ROUND, *AGENT, *COALITION, *PARTNER, *VALUE, *TOTAL))
    if isinstance(log, Mapping | list):
        try:
            log = pl.DataFrame(log, strict=False, infer_schema_length=None)
        except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
            raise InputError(f"The log is no table ({error}); give columns of one length.") from None
    if not is_frame(log):
        raise InputError(
            f"log is of type {type(log).__name__}; give a file's path, or a pandas or polars frame."
        )
    return frame_table(log, "The log", options)


def _findings(meetings: Meetings, terms: Terms) -> Findings:
    table = meetings.table
    has_totals = table.find(*TOTAL) is not None
    if (meetings.partners >= 0).any() or (table.find(*PARTNER) is not None and not has_totals):
        return from_reports(meetings, terms)
    if has_totals:
        return from_totals(meetings, terms)
    raise InputError(
        f"{table.path} needs the columns partner and value, or the column total, or one column of values "
        f"under each agent's name, but its columns are {table.titles()}."
    )
