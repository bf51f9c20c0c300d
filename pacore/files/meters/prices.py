"""Prices: one number, or a file of them over time."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pacore.errors import InputError
from pacore.files.meters import vocabulary
from pacore.files.meters.account import provenance
from pacore.files.meters.inference import infer
from pacore.files.meters.layout import Layout, Request, column
from pacore.files.meters.plausibility import refuse_codes
from pacore.files.meters.reader import by_time, read_cells
from pacore.files.meters.readings import Readings, as_seconds, as_times, period_starts
from pacore.files.meters.shapes import open_export
from pacore.files.meters.timeline import Rows, regular
from pacore.files.meters.timing import is_time_of_day, stated_end
from pacore.files.meters.units import price_units
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.numbers import CellError, Numerals, looks_like_number
from pacore.files.tables.stamps import DAY, Stamps
from pacore.files.tables.table import Table
from pacore.saving import FilePath

# Money per kWh: constant, or readings with one column or one per member.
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

    request = Request(role, None if members is None else tuple(members), prices=True)
    return _read_file(Path(prices), options.for_role(role), request)


def _read_file(path: Path, options: ReadOptions, request: Request) -> Readings:
    table, layout = open_export(path, options, request)
    if one_day := _is_one_day(table):
        # One day's prices hold on every day. They are read under a date on which no clocks changed.
        table = table.without_total()
        dates = pl.Series(["2001-01-01"] * len(table))
        table = replace(
            table,
            header=(*table.header, "date"),
            cells=[*table.cells, dates],
            options=replace(options, timezone=None),
        )
    layout = infer(table, layout, request)
    cells = read_cells(table, layout, request.members)
    units = price_units(cells)
    rows, names = by_time(cells, units.sizes)
    per_member = (
        bool(layout.members) or len(names or ()) > 1 or bool(set(names or ()) & set(request.members or ()))
    )
    names = names if names and per_member else (table.header[cells.columns[0]],)
    rows = _checked_ends(cells.table, layout, rows)
    if one_day:
        _check_whole_day(rows)
        found = replace(
            regular(rows, names, None, None)[0], holds="every day", absolute=options.timezone is not None
        )
    elif _is_tariff(table, layout, rows):
        days = replace(rows, lengths=np.full(len(rows.lines), DAY), ends=False)
        found = replace(regular(days, names, None, None)[0], holds="until the next")
    else:
        found = regular(_months_as_days(rows), names, layout.zone, options.timezone)[0]
    refuse_codes(found, units.sizes[: len(names)], positive=False)  # markets do cap prices at 9999
    return replace(found, per_member=per_member, provenance=(provenance(cells, units, prices=True),))


def holds_prices(path: FilePath, options: ReadOptions = DEFAULTS) -> bool:
    """Whether a file's columns are named like prices, and none like energy."""
    if Path(path).is_dir():
        return False
    table, _ = open_export(Path(path), options, Request(prices=True))
    titles = [title for j, title in enumerate(table.header) if table.kind(j) == "number"]
    priced = [
        title
        for title in titles
        if re.search(r"(?i)pri[cxjs]|preis|precio|prezzo|spot|(/|per[ _])[km]wh", title)
    ]
    return 2 * len(priced) >= len(titles) > 0 and not any(map(vocabulary.units_in, set(titles) - set(priced)))


def _is_one_day(table: Table) -> bool:
    """Whether the table tells hours of the day, but no dates."""
    times = [j for j in range(len(table.header)) if table.kind(j) == "time"]
    hours = any(key in vocabulary.HOURS and len(table.spellings(j)) <= 25 for j, key in enumerate(table.keys))
    return bool(times or hours) and all(is_time_of_day(table, j) for j in times)


def _is_tariff(table: Table, layout: Layout, rows: Rows) -> bool:
    """Whether each price holds from its date until the next. Far-apart dates must say so."""
    clock = rows.stamps.clock
    if (clock % DAY).any() or rows.lengths is not None:
        return False
    gaps = np.diff(np.unique(clock)) // DAY
    daily = 2 * np.count_nonzero(gaps == 1) > len(gaps)
    said = set().union(*(vocabulary.terms(table.header[column(table, ref)]) for ref in layout.time))
    if not stated_end(table, layout) and (said & _VALID or (said & _FROM and not daily)):
        return True
    if 2 * np.count_nonzero(gaps > 31) >= len(gaps) > 0:
        raise InputError(
            f"{table.path} has prices for dates that lie months apart. If each holds until the next, name "
            'the column of dates "valid from"; otherwise give a price for each month or day.'
        )
    return False


def _check_whole_day(rows: Rows) -> None:
    step = DAY // len(rows.lines)
    seconds = np.sort(rows.stamps.clock) - rows.stamps.clock.min() // DAY * DAY - step * rows.ends
    if (
        step == DAY
        or rows.stamps.offset is not None
        or not np.array_equal(seconds, np.arange(0, DAY, step or 1))
    ):
        raise InputError(
            f"{rows.source} has times of day but no dates; give one row for each local hour from 0 to 23, or "
            "a date and time in every row."
        )


def _checked_ends(table: Table, layout: Layout, rows: Rows) -> Rows:
    """--stamps end may be meant for the meters alone, which shows if the prices start at midnight."""
    clock = rows.stamps.clock
    if not rows.ends or table.options.stamps != "end" or clock.min() % DAY or stated_end(table, layout):
        return rows
    if not (clock % DAY).any():
        return replace(rows, ends=False)
    if clock.max() % DAY:
        raise InputError(
            f"{table.path} starts at midnight, so --stamps end may not be meant for it; name its time "
            "column start or end."
        )
    return rows


def _months_as_days(rows: Rows) -> Rows:
    """A price dated the first of each month holds on each of its days."""
    clock = rows.stamps.clock
    if len(clock) < 2 or rows.ends or (period_starts(clock, "month") != clock).any():
        return rows
    days = (as_seconds(as_times(clock).astype("datetime64[M]") + np.timedelta64(1, "M")) - clock) // DAY
    month = np.repeat(np.arange(len(clock)), days)
    day = np.arange(len(month)) - (np.cumsum(days) - days)[month]
    return replace(
        rows.take(month), stamps=Stamps(clock[month] + day * DAY, None), lengths=np.full(len(month), DAY)
    )
