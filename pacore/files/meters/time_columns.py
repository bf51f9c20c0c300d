"""Which columns of a table tell the time, and which end of an interval they mark."""

import re
from dataclasses import dataclass, replace

import numpy as np

from pacore.errors import InputError
from pacore.files.meters import headers
from pacore.files.meters.zones import localise, wall_clock
from pacore.files.tables.outline import kind
from pacore.files.tables.stamps import DAY, HOUR, Stamps
from pacore.files.tables.table import Table

# The end of a day, also as a spreadsheet shows it.
_MIDNIGHT = re.compile(r"(^|[ T])24:00|^1900-01-01 00")
_FOOTER_ROWS = 12


@dataclass(frozen=True)
class Timing:
    columns: frozenset[int]
    stamps: Stamps
    ends: bool
    step: int | None = None
    named: bool = False  # whether the header says which end the stamps mark


def without_footer(table: Table) -> Table:
    """Without the closing rows that have a word, such as Total or Maximum, in place of their time."""
    column = next((j for j in range(len(table.header)) if table.kind(j) == "time"), None)
    for _ in range(_FOOTER_ROWS):
        cell = None if column is None else table.cells[column][-1]
        worded = isinstance(cell, str) and kind(cell) == "text" and not cell[0].isdigit()
        shorter = table.without_last() if worded else table.without_total()
        if shorter is table:
            break
        table = shorter
    return table


def is_one_day(table: Table) -> bool:
    """Whether the table tells hours of the day, but no dates."""
    times = [j for j in range(len(table.header)) if table.kind(j) == "time"]
    hours = len(table) <= 24 and not headers.HOURS.isdisjoint(table.keys)
    return bool(times or hours) and all(_is_time_of_day(table, j) for j in times)


def read_timing(table: Table) -> Timing:
    dates, times = _candidates(table)

    def rank(j: int) -> tuple[bool, ...]:
        words = headers.title_words(table.header[j])
        ends = headers.marks_end(table.header[j]) is True
        return ends, not words & headers.TIMES, not (times or _has_times(table, j)), "utc" in words

    date = min(dates, key=rank)
    time = min(times, key=rank) if times and not _has_times(table, date) else None
    used, stamps = frozenset(dates + times), table.times(date, time)
    hours = [j for j, key in enumerate(table.keys) if key in headers.HOURS and j not in used]
    if hours and time is None and not (stamps.clock % DAY).any():
        return Timing(used | {hours[0]}, _numbered_hours(table, stamps, hours[0]), ends=False, step=HOUR)

    titles = [table.header[j] for j in (time, date) if j is not None]
    if stamps.offset is None and (offset := headers.utc_offset(" ".join(titles))) is not None:
        stamps = Stamps(stamps.clock, np.full_like(stamps.clock, offset))
    stamps, closing = _closing_stamps(stamps)
    if said := [end for end in map(headers.marks_end, titles) if end is not None]:
        ends = said[0]
    elif table.options.stamps is not None:
        ends = table.options.stamps == "end"
    else:
        midnight = any(map(_MIDNIGHT.search, table.head(date if time is None else time, 1500)))
        ends = closing or midnight or bool(headers.title_words(table.header[date]) & headers.TAKEN_AT)
    finish = [j for j in dates if j != date and headers.marks_end(table.header[j])]
    step = _stated_step(table, stamps, finish[0]) if finish and time is None and not ends else None
    return Timing(used, stamps, ends, step, named=bool(said))


def _candidates(table: Table) -> tuple[list[int], list[int]]:
    """The columns with dates, and those with times of day alone."""
    if not table.has_header:
        raise InputError(f"{table.path} has no header; add one, such as timestamp,value or timestamp,A,B.")
    if sum(kind(title) == "time" for title in table.header[:64]) > 3:
        raise InputError(
            f"{table.path} has a column for each time of day or date; rearrange it with one row per "
            "interval, as timestamp,value."
        )
    columns = [j for j in range(len(table.header)) if table.kind(j) == "time"]
    times = [j for j in columns if _is_time_of_day(table, j)]
    dates = [j for j in columns if j not in times]
    if not dates:
        # Unix times, a spreadsheet's day numbers and mistyped dates are known only by their column's name.
        dates = [j for j, title in enumerate(table.header) if headers.names_time(title) and j not in times][
            :1
        ]
    if not dates:
        raise InputError(
            f"{table.path} has no column of dates among {table.titles()}; add one named timestamp."
        )
    return dates, times


def _is_time_of_day(table: Table, column: int) -> bool:
    return all(
        ":" in cell[:3] or cell.startswith(("1899-12-3", "1900-01-01")) for cell in table.head(column, 2)
    )


def _has_times(table: Table, column: int) -> bool:
    return any(
        ":" in cell and "00:00:00" not in cell and not cell.endswith(" 00:00") for cell in table.head(column)
    )


def _closing_stamps(stamps: Stamps) -> tuple[Stamps, bool]:
    """Mend two ways of writing an end: 00:14:59, and a day's last interval as 00:00 of that same day."""
    clock = stamps.clock
    if clock[0] % 60 == 59 and (clock % 60 == 59).all():
        return replace(stamps, clock=clock + 1), True
    if len(clock) > 1 and clock[0] % DAY and 0 < (step := clock[1] - clock[0]) < DAY / 2:
        midnights = np.flatnonzero(clock[1:] % DAY == 0) + 1
        if len(midnights) and (clock[midnights] + DAY - clock[midnights - 1] == step).all():
            return replace(stamps, clock=clock + DAY * (clock % DAY == 0)), True
    return stamps, False


def _stated_step(table: Table, starts: Stamps, column: int) -> int | None:
    """The length that a column of ends gives the intervals. It tells a gap from a longer interval."""
    lengths = (table.times(column).instants - starts.instants + 59) // 60 * 60
    steps, counts = np.unique(lengths, return_counts=True)
    step = int(steps[counts.argmax()])
    if step <= 0:
        return None
    # Across a change of the clocks, an interval seems an hour longer or shorter.
    changes = (np.abs(lengths - step) == HOUR) & (starts.offset is None or step == DAY)
    if (odd := (lengths != step) & ~changes).any():
        raise table.error(
            int(odd.argmax()), column, "ends an interval unlike the others; bring the file to one step"
        )
    return step


def _numbered_hours(table: Table, dates: Stamps, column: int) -> Stamps:
    """Hours 0 to 23 are starts. Hours 1 to 24 count the day's hours, 23 or 25 when the clocks change."""
    hours, zone = table.integers(column), table.options.timezone
    if (wrong := (hours < 0) | (hours > 24 + hours.min())).any():
        raise table.error(int(wrong.argmax()), column, "is no hour of the day; write 0 to 23, or 1 to 24")
    if hours.min() == 0 and hours.max() == 24:
        raise table.error(int(hours.argmax()), column, "and hour 0 both occur; write 0 to 23, or 1 to 24")
    if hours.min() > 0 and hours.max() < 24 and table.options.stamps is None:
        raise table.error(0, column, "could start or end its hour; give --stamps start or --stamps end")
    if hours.min() == 0 or (hours.max() < 24 and table.options.stamps == "start"):
        return Stamps(dates.clock + hours * HOUR, None)
    if zone is None:
        if hours.max() > 24:
            raise table.error(int(hours.argmax()), column, "shows a change of the clocks; give --timezone")
        return Stamps(dates.clock + (hours - 1) * HOUR, None)
    midnight, following = (localise(dates.clock + days * DAY, zone)[0] for days in (0, 1))
    instants = midnight + (hours - 1) * HOUR
    # Some files skip a number on the short day, and still end it with hour 24.
    skipping = np.isin(dates.clock, dates.clock[instants >= following])
    instants[skipping] = localise((dates.clock + (hours - 1) * HOUR)[skipping], zone)[0]
    if (wrong := (instants < midnight) | (instants >= following) | (midnight == 0)).any():
        raise table.error(int(wrong.argmax()), column, f"is no hour of that day in {zone}; check --timezone")
    clock = wall_clock(instants, zone)
    return Stamps(clock, clock - instants)
