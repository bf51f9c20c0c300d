"""Which columns of a meter file hold readings. A column is left out only if its name and values agree."""

from collections.abc import Sequence

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.files.meters import headers
from pacore.files.meters.readings import as_times, period_starts
from pacore.files.meters.time_columns import Timing
from pacore.files.meters.totals import is_total_name
from pacore.files.meters.value_columns import chosen_column, has_fractions, value_columns
from pacore.files.names import name_key
from pacore.files.tables.stamps import DAY, HOUR
from pacore.files.tables.table import Table

# A code or a tariff takes few values; and from so many rows on, a pattern is no accident.
_FEW = 12


def named_columns(table: Table, members: Sequence[str] | None) -> list[int]:
    wanted = set(map(name_key, members or ()))
    return [j for j, title in enumerate(table.header) if name_key(headers.split_unit(title)[0]) in wanted]


def wide_columns(table: Table, timing: Timing) -> list[int] | None:
    """The columns of members and their totals, or None if the file is one member's export."""
    columns = value_columns(table, timing.columns, remarks=True)
    if chosen_column(table, columns) is not None:
        return None
    columns = reading_columns(table, columns, timing)
    prices = [j for j in columns if headers.names_price(table.header[j])]
    meaning = {j: _quantity(table.header[j], len(columns)) for j in columns if j not in prices}
    if 2 * list(meaning.values()).count(None) <= len(meaning):
        return None
    if any(meaning[j] in ("load", "value") and not is_total_name(table.header[j]) for j in meaning):
        return None
    for j in prices:
        values = _numbers(table, j)
        if not (_has_few(values) and (values[~np.isnan(values)] > 0).all()):
            raise InputError(
                f"{table.path}: column {table.titles([j])} could be a price or a member. Remove a price, or "
                'add its unit, as in "Price (EUR/kWh)"; give a member a longer name, as in "Price family".'
            )
    return list(meaning)


def _quantity(title: str, columns: int) -> str | None:
    name = headers.split_unit(title)[0] or title
    return None if name == "W" and columns > 1 else headers.quantity(name)


def reading_columns(table: Table, columns: list[int], timing: Timing) -> list[int]:
    """Without other quantities, row numbers, parts of the date and codes."""
    chosen = chosen_column(table, columns)
    kept = [j for j in columns if j == chosen or not _is_aside(table, j, timing.stamps.clock, len(columns))]
    if not kept:
        raise InputError(f"{table.path} has no column of energy or power among {table.titles()}; add one.")
    return kept


def _is_aside(table: Table, j: int, clock: Ints, columns: int) -> bool:
    title = table.header[j]
    if headers.is_other_quantity(title):
        return True
    # KW is the German calendar week, where it is not a lone member's power.
    dated = headers.names_date_part(title) or (title == "KW" and columns > 2)
    counts = headers.names_counter(title)
    if not (dated or counts or headers.is_only_remark(title) or table.keys[j] in headers.METER_IDS):
        return False
    values = _numbers(table, j)
    known = values[~np.isnan(values)]
    if not len(known):
        return True
    changes = np.diff(values[np.argsort(clock, kind="stable")])
    changes = changes[np.abs(changes) > 0]
    if (dated or counts) and len(changes) > 2:
        usual = np.median(changes)
        if np.mean(np.abs(changes - usual) < 0.1 * usual) > 0.7:  # it counts upwards
            return True
    if (known % 1).any() or (dated and not known.any()):
        return False
    by_day = len(changes) <= min(int(np.ptp(clock)) // DAY + 1, len(values) // 4)
    numbered = counts and len(np.unique(known)) == len(known)
    return bool(by_day or numbered or (not dated and _has_few(values)) or _pattern(values, clock))


def _numbers(table: Table, j: int) -> Floats:
    """NaN throughout for codes with letters among them."""
    try:
        return table.numbers(j, missing=True)
    except InputError:
        if has_fractions(table, j):
            raise
        return np.full(len(table), np.nan)


def _has_few(values: Floats) -> bool:
    return len(np.unique(values)) <= min(_FEW, len(values) // 4)


def _pattern(values: Floats, clock: Ints) -> str | None:
    """What a column of whole numbers merely repeats, if anything."""
    if values.min() in (0, 1) and any((np.diff(values) == step).all() for step in (1, -1)):
        return "the row's number"
    times = as_times(clock)
    months = times.astype("datetime64[M]").astype(np.int64)
    thursdays = as_times(period_starts(clock, "week") + 3 * DAY)
    from_zero = {
        "minute": clock % HOUR // 60,
        "hour": clock % DAY // HOUR,
        "day": (clock - period_starts(clock, "month")) // DAY,
        "day of the week": (clock // DAY + 3) % 7,
        "day of the year": (times - times.astype("datetime64[Y]")).astype(np.int64) // DAY,
        "week": (thursdays - thursdays.astype("datetime64[Y]")).astype(np.int64) // (7 * DAY),
        "month": months % 12,
    }
    for name, part in from_zero.items():
        # A stamp that ends an interval at midnight may carry the day before.
        if any(np.mean(values == part + first) > 0.95 for first in (0, 1)):
            return f"the {name} of the time stamp"
    return None


def refuse_patterns(table: Table, columns: Sequence[int], values: Floats, clock: Ints) -> None:
    """A column that counts rows or hours under a member's name is not dropped on its values alone."""
    head = values[:200]
    if len(head) < _FEW:
        return
    small = (head % 1 == 0) & (head >= 0) & (head <= max(366, len(values)))
    steady = 2 * np.count_nonzero(np.abs(np.diff(head, axis=0)) > 1, axis=0) < len(head)
    for k in np.flatnonzero(small.all(axis=0) & steady).tolist():
        own = values[:, k]
        if np.ptp(own) >= 3 and not (own % 1).any() and (pattern := _pattern(own, clock)):
            raise InputError(
                f"{table.path}: column {table.titles([columns[k]])} only repeats {pattern}, so it is no "
                "member; remove it."
            )
