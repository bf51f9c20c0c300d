"""Which columns of a table tell the time, and what they say."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pacore.arrays import Ints
from pacore.errors import InputError
from pacore.files.meters import vocabulary
from pacore.files.meters.layout import Layout, column, reference
from pacore.files.meters.vocabulary import terms
from pacore.files.meters.zones import localise, wall_clock
from pacore.files.options import check_zone
from pacore.files.tables.codes import Codes
from pacore.files.tables.stamps import DAY, HOUR, Stamps, range_starts
from pacore.files.tables.table import Table

# Zones that a header may name. They matter only beside the --timezone of the other files.
_NAMED_ZONES = {"cet": "Europe/Berlin", "eet": "Europe/Helsinki", "aest": "UTC+10"}
_OFFSET = re.compile(
    r"(?:(?<![a-z])|(?-i:(?=UTC)))(?:utc|gmt)(?![a-z]) ?(?:([+-]) ?(\d\d?):?(\d\d)?)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Timing:
    """Row k has the stamp stamps[codes[k]]."""

    stamps: Stamps
    codes: Codes
    lengths: Ints | None = None  # of each row's interval, where the file states it


def is_time_of_day(table: Table, j: int) -> bool:
    return table.kind(j) == "time" and all(":" in cell[:3] for cell in table.head(j, 2))


def date_columns(table: Table) -> list[int]:
    columns = range(len(table.header))
    dated = [j for j in columns if table.kind(j) == "time" and not is_time_of_day(table, j)]
    dated = [j for j in dated if table.header[j] or j == 0]
    # Unix times, a spreadsheet's day numbers and mistyped dates are known only by their column's name.
    known = vocabulary.TIMES | vocabulary.STARTS | vocabulary.ENDS | {"utc", "unix", "epoch", "local"}
    named = (j for j in columns if terms(table.header[j]) and terms(table.header[j]) <= known)
    return (
        dated
        or [j for j in named if table.kind(j) != "time" and any(len(cell) > 4 for cell in table.head(j, 1))][
            :1
        ]
    )


def marks_end(title: str) -> bool | None:
    """Whether a time column's name says end rather than start, or None if it says neither."""
    found = terms(re.sub(r"(?i)^(start|end)(?=dat|uhr|zeit|time)", r"\1 ", title))
    if found & vocabulary.STARTS:
        return False
    return True if found & vocabulary.ENDS or (found & {"to", "tot"} and len(found) < 4) else None


def stated_end(table: Table, layout: Layout) -> bool | None:
    """Whether the table itself says that its stamps mark ends, by their column's name or as ranges."""
    columns = [column(table, ref) for ref in layout.time[::-1]]
    cells = table.spellings(columns[0])
    if len(cells) and range_starts(cells) is not cells:
        return False
    return next((end for j in columns if (end := marks_end(table.header[j])) is not None), None)


def infer_timing(table: Table, layout: Layout) -> Layout:
    """The layout with its fields about time filled in."""
    layout = replace(layout, dates=layout.dates or table.options.dates)  # type: ignore[arg-type]
    if not layout.time:
        layout = _time_columns(table, layout)
    titles = " ".join(table.header[column(table, ref)] for ref in layout.time)
    zone = next((zone for name, zone in _NAMED_ZONES.items() if name in terms(titles)), None)
    offset = _OFFSET.search(titles)
    layout = replace(
        layout, zone=layout.zone or (offset[0] if offset else zone if table.options.timezone else None)
    )
    stamps = _stamps(table, layout, layout.time).stamps
    if layout.period is None and len(stamps.clock) < len(table) and not (stamps.clock % DAY).any():
        layout = replace(layout, period=_period_column(table))
    # A user's layout comes first. --stamps serves every file, so it yields to one that says otherwise.
    if layout.stamps == "within" or (layout.stamps and layout.name == table.options.layout):
        return layout
    if layout.period is not None:
        return replace(layout, stamps=table.options.stamps or layout.stamps)  # type: ignore[arg-type]
    if (ends := stated_end(table, layout)) is None:
        given = table.options.stamps or layout.stamps
        ends = (
            given == "end"
            if given
            else _look_like_ends(table, layout) or bool(terms(titles) & vocabulary.TAKEN_AT)
        )
    return replace(layout, stamps="end" if ends else "start")


def _time_columns(table: Table, layout: Layout) -> Layout:
    dates = date_columns(table)
    times = [j for j in range(len(table.header)) if is_time_of_day(table, j) and table.header[j]]
    if not dates:
        raise InputError(
            f"{table.path} has no column of dates among {table.titles()}; add one named timestamp."
        )

    def has_times(j: int) -> bool:
        return any(re.search(r"\d:\d", re.sub(r"[ T]0?0:00(:00)?.*", "", cell)) for cell in table.head(j))

    def rank(j: int) -> tuple[bool, ...]:
        # With --timezone, stamps in UTC are the surer ones. Without it, local ones tell the days.
        clock = ("utc" in terms(table.header[j])) != bool(table.options.timezone)
        named = marks_end(table.header[j]) is False or terms(table.header[j]) & vocabulary.TIMES
        return bool(marks_end(table.header[j])), not named, not (times or has_times(j)), clock

    date = min(dates, key=rank)
    start = [date, min(times, key=rank)] if times and not has_times(date) else [date]
    end = [
        [j for j in group if j not in start and marks_end(table.header[j])][:1] for group in (dates, times)
    ]
    stated = end[0] + end[1][: len(start) - 1] if not marks_end(table.header[start[-1]]) else []
    if len(stated) != len(start) or table.cells[stated[0]].has_nulls():
        stated = []
    return replace(
        layout, time=tuple(reference(table, j) for j in start), end=tuple(reference(table, j) for j in stated)
    )


def refuse_two_tables(table: Table, dates: list[int]) -> None:
    numbers = [j for j in range(len(table.header)) if table.kind(j) == "number"]
    for j in dates[1:]:
        apart = any(dates[0] < k < j for k in numbers) and numbers[-1] > j
        if apart and not marks_end(table.header[j]) and not table.strings(j).equals(table.strings(dates[0])):
            time = min((dates[0], j), key=lambda k: table.cells[k].null_count())
            value = next(k for k in numbers if k > time)
            raise InputError(
                f"{table.path} holds two tables side by side, with times in columns {dates[0] + 1} and "
                f"{j + 1}. Remove one, or give a --layout with positions, such as time = {time + 1} and "
                f"values = {value + 1}."
            )


def _period_column(table: Table) -> str | None:
    """The column that numbers a day's hours or shorter intervals."""
    for j, key in enumerate(table.keys):
        if table.kind(j) == "number" and key not in vocabulary.MEMBERS | vocabulary.METER_IDS:
            texts = table.spellings(j).str.strip_suffix(".0")
            whole = texts.str.contains(r"^[0-9]{1,3}$").all()
            if key in vocabulary.HOURS or (
                whole
                and len(texts) in (24, 25, 48, 50, 96, 100)
                and texts.cast(int).to_numpy().max() <= len(texts)
            ):
                return table.header[j]
    return None


def _look_like_ends(table: Table, layout: Layout) -> bool:
    """Stamps such as 24:00 or 00:14:59, or whole days from one step past midnight to midnight."""
    if table.spellings(column(table, layout.time[-1])).str.contains(r"(?:^|[ T])24:00").any():
        return True
    timing = _stamps(table, layout, layout.time)
    clock = pl.Series(timing.stamps.clock).sort().unique(maintain_order=True).to_numpy()
    whole_days = len(clock) > 1 and clock[0] % DAY == clock[1] - clock[0] and clock[-1] % DAY == 0
    return bool(whole_days) or _mended(timing) is not timing


def _stamps(table: Table, layout: Layout, refs: tuple[str | int, ...]) -> Timing:
    return Timing(
        *table.distinct_times(tuple(column(table, ref) for ref in refs), layout.dates, layout.format)
    )


def _mended(timing: Timing) -> Timing:
    """Mend two ways of writing an end: 00:14:59, and a day's last interval as 00:00 of that same day."""
    clock = timing.stamps.clock
    if (clock % 60 == 59).all():
        return replace(timing, stamps=replace(timing.stamps, clock=clock + 1))
    if clock.min() % DAY == 0 and clock.min() < clock[timing.codes[0]] and len(timing.codes) > 1:
        rows = clock[timing.codes[np.r_[True, np.diff(timing.codes) != 0]]]
        midnights, step = np.flatnonzero(rows[1:] % DAY == 0) + 1, rows[1] - rows[0]
        if 0 < step < DAY / 2 and (rows[midnights] + DAY - rows[midnights - 1] == step).all():
            return replace(timing, stamps=replace(timing.stamps, clock=clock + DAY * (clock % DAY == 0)))
    return timing


def read_timing(table: Table, layout: Layout) -> Timing:
    timing = _stamps(table, layout, layout.time)
    if layout.period is not None:
        return _numbered(table, layout, timing.stamps.clock[timing.codes])
    timing = _mended(timing)
    stamps = timing.stamps
    if layout.end:
        ends = _stamps(table, layout, layout.end)
        lengths = (ends.stamps.instants[ends.codes] - stamps.instants[timing.codes] + 59) // 60 * 60
        timing = replace(timing, lengths=_across_clock_changes(lengths, stamps.clock[timing.codes]))
    if layout.stamps == "within" and len(gaps := np.diff(np.unique(stamps.clock))):
        stamps = replace(stamps, clock=stamps.clock - stamps.clock % gaps.min())
    if stamps.offset is None and (fixed := _OFFSET.fullmatch(layout.zone or "")):
        offset = (-1 if fixed[1] == "-" else 1) * (HOUR * int(fixed[2] or 0) + 60 * int(fixed[3] or 0))
        stamps = Stamps(stamps.clock, np.full_like(stamps.clock, offset))
    elif stamps.offset is None and layout.zone is not None:
        check_zone("The layout's zone", layout.zone)
    return replace(timing, stamps=stamps)


def _across_clock_changes(lengths: Ints, clock: Ints) -> Ints | None:
    """When the clocks change, an interval seems an hour longer or shorter than it is."""
    night = ((clock // DAY + 3) % 7 == 6) & (clock % DAY < 5 * HOUR)
    usual = np.unique(lengths[~night] if not night.all() else np.median(lengths).astype(np.int64))
    for change in (HOUR, -HOUR):
        lengths = np.where(
            night & ~np.isin(lengths, usual) & np.isin(lengths + change, usual), lengths + change, lengths
        )
    # An end of 00:00 may carry the date of the day that it closes.
    lengths = np.where((lengths < -HOUR) & (lengths > -DAY), lengths + DAY, lengths)
    return np.where(np.abs(lengths - DAY) <= HOUR, DAY, lengths) if lengths.min() > 0 else None


def _numbered(table: Table, layout: Layout, dates: Ints) -> Timing:
    """Numbers from 0 are starts. Numbers from 1 count the day's intervals, which a clock change alters."""
    assert layout.period is not None
    j, zone = column(table, layout.period), layout.zone or table.options.timezone
    numbers = table.integers(j)
    last = int(numbers.max())
    count = 24 if last <= 25 or table.keys[j] in vocabulary.HOURS else 48 if last <= 50 else 96
    step, remedy = DAY // count, f"write 0 to {count - 1}, or 1 to {count}"
    if (wrong := (numbers < 0) | (numbers > (count + count // 24 if numbers.min() else count - 1))).any():
        raise table.error(int(wrong.argmax()), j, f"is no interval of the day; {remedy}")
    if numbers.min() > 0 and last < count and layout.stamps is None:
        raise table.error(0, j, "could start or end its hour; give --stamps start or --stamps end")
    counted = numbers.min() > 0 and (last >= count or layout.stamps == "end")
    stamps = Stamps(dates + (numbers - counted) * step, None)
    if counted and zone is None and last > count:
        raise table.error(int(numbers.argmax()), j, "shows a change of the clocks; give --timezone")
    if counted and zone is not None and not _OFFSET.fullmatch(zone):
        midnight, following = (localise(dates + days * DAY, zone)[0] for days in (0, 1))
        instants = midnight + (numbers - 1) * step
        # Some files skip the numbers of the lost hour, and still end the short day with the usual one.
        skipping = np.isin(dates, dates[instants >= following])
        instants[skipping] = localise(stamps.clock[skipping], zone)[0]
        if (wrong := (instants < midnight) | (instants >= following) | (midnight == 0)).any():
            raise table.error(int(wrong.argmax()), j, f"is no hour of that day in {zone}; check --timezone")
        clock = wall_clock(instants, zone)
        stamps = Stamps(clock, clock - instants)
    return Timing(stamps, np.arange(len(table), dtype=np.int32), np.full(len(table), step))
