"""Prices: one number, or a file of them over time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pacore.errors import InputError
from pacore.files.meters import headers
from pacore.files.meters.member_columns import named_columns
from pacore.files.meters.plausibility import refuse_codes
from pacore.files.meters.readings import Readings, as_seconds, as_times, period_starts
from pacore.files.meters.time_columns import Timing, is_one_day, read_timing, without_footer
from pacore.files.meters.timeline import Rows, regular
from pacore.files.meters.units import price_divisor
from pacore.files.meters.value_columns import single_column, value_columns
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.loading import read_table
from pacore.files.tables.numbers import CellError, Numerals, looks_like_number
from pacore.files.tables.stamps import DAY, Stamps
from pacore.files.tables.table import Table
from pacore.saving import FilePath

# Money per kWh: constant, or one column of readings.
Prices = float | Readings

_VALID = frozenset({"valid", "effective", "since", "gultig", "gueltig", "seit", "valable", "geldig"})
_FROM = frozenset({"from", "ab", "von", "desde", "vanaf"})


def read_prices(
    prices: FilePath | float,
    options: ReadOptions = DEFAULTS,
    role: str | None = None,
    *,
    members: Sequence[str] | None = None,
) -> Prices:
    """Money per kWh. `role` is "buy", "sell", "shortfall" or "surplus", and picks among a file's columns."""
    name = "The price" if role is None else f"--{role}"
    if isinstance(prices, str) and looks_like_number(prices.strip()):
        try:
            prices = Numerals.of(pl.Series([prices.strip()])).parse(
                options.decimal if "," in prices else None, "point"
            )[0]
        except CellError as fault:
            raise InputError(f"{name}: {prices} {fault.problem}.") from None
    if isinstance(prices, int | float | np.number):
        if not math.isfinite(prices):
            raise InputError(f"{name} is {prices}; give a finite number or a file.")
        return float(prices)
    if not Path(prices).exists():
        raise InputError(
            f"{name} is {prices}, which is neither a finite number nor a file; give one of those."
        )

    table = without_footer(read_table(prices, options.for_role(role), headers.KNOWN))
    if own := named_columns(table, members):
        names = tuple(headers.split_unit(table.header[j])[0] for j in own)
        each = [
            _series(replace(table, options=replace(table.options, column=table.header[j])), role) for j in own
        ]
        return replace(
            each[0], members=names, values=np.hstack([one.values for one in each]), per_member=True
        )
    return _series(table, role)


def _series(table: Table, role: str | None) -> Readings:
    found, column = (_time_of_use if table.has_header and is_one_day(table) else _dated)(table, role)
    refuse_codes(found, positive=False)  # markets do cap prices at 9999
    return replace(found, values=found.values / price_divisor(table, column))


def _dated(table: Table, role: str | None) -> tuple[Readings, int]:
    timing = _checked(table, read_timing(table))
    rows, column = _rows(table, timing, role)
    name = (table.header[column],)
    if _is_tariff(table, timing):
        return replace(
            regular(replace(rows, step=DAY, ends=False), name, None), holds="until the next"
        ), column
    return regular(_months_as_days(rows), name, table.options.timezone), column


def _rows(table: Table, timing: Timing, role: str | None) -> tuple[Rows, int]:
    """The prices as written, and their column."""
    column = single_column(table, value_columns(table, timing.columns), role)
    values = table.matrix([column], missing=True)
    return Rows(str(table.path), timing.stamps, values, table.lines, timing.ends, timing.step), column


def _is_tariff(table: Table, timing: Timing) -> bool:
    """Whether each price holds from its date until the next. Far-apart dates must say so."""
    clock = timing.stamps.clock
    if (clock % DAY).any() or timing.step is not None:
        return False
    gaps = np.diff(np.unique(clock)) // DAY
    daily = 2 * np.count_nonzero(gaps == 1) > len(gaps)
    said = set().union(*(headers.title_words(table.header[j]) for j in timing.columns))
    if not (timing.named and timing.ends) and (said & _VALID or (said & _FROM and not daily)):
        return True
    if 2 * np.count_nonzero(gaps > 31) >= len(gaps) > 0:
        raise InputError(
            f"{table.path} has prices for dates that lie months apart. If each holds until the next, name "
            'the column of dates "valid from"; otherwise give a price for each month or day.'
        )
    return False


def _time_of_use(table: Table, role: str | None) -> tuple[Readings, int]:
    """One day's prices, for every day. They are read under a date on which no clocks changed."""
    dated = replace(
        table,
        header=(*table.header, "date"),
        cells=[*table.cells, pl.Series(["2001-01-01"] * len(table))],
        options=replace(table.options, timezone=None),
    )
    timing = _checked(dated, read_timing(dated))
    rows, column = _rows(dated, timing, role)
    step = DAY // len(table)
    seconds = np.sort(rows.stamps.clock) - rows.stamps.clock.min() // DAY * DAY - step * rows.ends
    whole = len(table) > 1 and np.array_equal(seconds, np.arange(0, DAY, step or 1))
    if not whole or rows.stamps.offset is not None:
        raise InputError(
            f"{table.path} has times of day but no dates; give one row for each local hour from 0 to 23, or "
            "a date and time in every row."
        )
    found = regular(rows, (table.header[column],), None)
    return replace(found, holds="every day", absolute=table.options.timezone is not None), column


def _checked(table: Table, timing: Timing) -> Timing:
    """--stamps end may be meant for the meters alone, which shows if the prices start at midnight."""
    clock = timing.stamps.clock
    if not timing.ends or timing.named or table.options.stamps != "end" or clock.min() % DAY:
        return timing
    if not (clock % DAY).any():
        return replace(timing, ends=False)
    if clock.max() % DAY:
        raise InputError(
            f"{table.path} starts at midnight, so --stamps end may not be meant for it; name its time "
            "column start or end."
        )
    return timing


def _months_as_days(rows: Rows) -> Rows:
    """A price dated the first of each month holds on each of its days."""
    clock = rows.stamps.clock
    if len(clock) < 2 or rows.ends or (period_starts(clock, "month") != clock).any():
        return rows
    days = (as_seconds(as_times(clock).astype("datetime64[M]") + np.timedelta64(1, "M")) - clock) // DAY
    month = np.repeat(np.arange(len(clock)), days)
    day = np.arange(len(month)) - (np.cumsum(days) - days)[month]
    return replace(rows.take(month), stamps=Stamps(clock[month] + day * DAY, None), step=DAY)
