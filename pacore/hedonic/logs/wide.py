"""Logs with one row per agent and round, and her value of each partner under that partner's name."""

import numpy as np
import polars as pl

from pacore.files import Table
from pacore.files.names import name_key
from pacore.hedonic.games.labelled import AGENT, COALITION, PARTNER
from pacore.hedonic.logs.meetings import Meetings
from pacore.hedonic.reading.columns import TOTAL, refuse_rows


def one_row_per_value(meetings: Meetings) -> Table | None:
    """The log with the columns partner and value, read within coalitions only; None if it is not wide."""
    table, n = meetings.table, len(meetings.names)
    coalition = table.find(*COALITION)
    if coalition is None or table.find(*PARTNER) is not None:
        return None
    kept = [meetings.round_column, table.require(*AGENT), coalition]
    position = {name_key(name): i for i, name in enumerate(meetings.names)}
    columns = [j for j in range(len(table.header)) if j not in kept and j != table.find(*TOTAL)]
    partners = [position.get(name_key(table.header[j]), -1) for j in columns]
    # A column of some other name may hold the values of a member who has no row.
    if sorted(partners) != list(range(n)):
        return None

    group_at = np.full((meetings.round_count, n), -1)
    group_at.flat[meetings.seats] = meetings.groups
    own, theirs = group_at[meetings.rounds, meetings.agents], group_at[meetings.rounds][:, partners]
    values = table.matrix(columns, missing=True)
    for k, column in enumerate(columns):
        unseated = (theirs[:, k] < 0) & ~np.isnan(values[:, k])
        refuse_rows(
            table, unseated, column, "values someone with no row in this round; add it, or leave a blank"
        )
    rows, places = np.nonzero(theirs == own[:, None])  # her own column keeps the row of an agent alone
    cells = [
        *(table.strings(j).gather(rows) for j in kept),
        pl.Series([meetings.names[i] for i in partners]).gather(places),
        pl.Series(values[rows, places], nan_to_null=True),
    ]
    header = (*(table.header[j] for j in kept), PARTNER[0], "value")
    return Table(table.path, header, cells, table.lines[rows], table.options)
