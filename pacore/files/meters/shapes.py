"""From an export as it was saved to a table with one row per reading, and the layout that is known for it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from pacore.arrays import Bools
from pacore.errors import InputError, listing
from pacore.files.meters import vocabulary
from pacore.files.meters.layout import Layout, Request, column, for_role, load_layout, profiles
from pacore.files.meters.timing import date_columns, is_time_of_day, refuse_two_tables
from pacore.files.names import header_key
from pacore.files.options import PRICE_UNITS, ReadOptions
from pacore.files.tables.loading import read_table
from pacore.files.tables.numbers import looks_like_number
from pacore.files.tables.outline import Row, Sought, kind
from pacore.files.tables.stamps import DAY
from pacore.files.tables.table import TOTALS, Table

_CLOSING_ROWS = 12
_TIME_IN_TITLE = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[-–] ?\d\d?:\d\d(?::\d\d)?)?(?: ?[AaPp][Mm]\b)?")


def open_export(path: Path, options: ReadOptions, request: Request) -> tuple[Table, Layout]:
    """The layout is the user's own if it fits the file, else a profile, else empty."""
    own = load_layout(options.layout, request.role) if options.layout else None
    chosen: list[Layout] = []

    def locate(rows: Sequence[Row]) -> int | None:
        if own is not None and (row := _own_header(own, rows, request)) != -1:
            chosen.append(own)
            return row
        return 0 if _is_nem12(rows) else None

    table = read_table(path, options, Sought(vocabulary.KNOWN, locate, notes=True))
    if not table.has_header and _is_nem12([_row(table, i) for i in range(min(len(table), 20))]):
        table = _from_nem12(table)
    if not table.has_header:
        lacks = "no header" if len(table) > 1 else "only one row"
        raise InputError(f"{path} has {lacks}; give a header such as timestamp,A,B, and readings below it.")
    if own is not None and not chosen and _own_header(own, [table.header], request) != -1:
        chosen.append(own)  # the header is not in the rows of a Parquet or NEM12 file
    if own is not None and not (chosen or own.header or request.prices or request.alone):
        raise InputError(
            f"{path} lacks a column that {options.layout} names; it has {table.titles()}. Correct the "
            "layout, or give it for one file, as in --layout load=FILE."
        )
    layout = chosen[0] if chosen else _profile(table, request.role)
    titles = tuple(title for title in table.header if title and kind(title) != "time")
    layout = replace(layout, header=layout.header or titles)
    in_table = [ref for ref in layout.time[:1] if isinstance(ref, int) or ref in table.header]
    if in_table and not layout.across:
        table = _without_notes(table, column(table, in_table[0]), layout)
    elif dates := date_columns(table):
        refuse_two_tables(table, dates)
        table = _without_notes(table, dates[0], layout)
    if across := _times_across(table, layout, request):
        table = _stacked(table, across, layout)
        layout = replace(layout, across=True, values=layout.values or (len(table.header),))
    return table, layout


def _own_header(layout: Layout, rows: Sequence[Row], request: Request) -> int | None:
    """The header's row under a user's layout: None if it must be found, and -1 if the layout does not fit."""
    named: Sequence[object] = layout.header or [
        *layout.time,
        *layout.values,
        *layout.members.values(),
        layout.member,
    ]
    keys = {header_key(name) for name in named if isinstance(name, str)}
    if layout.header_row is not None and not 1 <= layout.header_row <= len(rows) > 1 and not keys:
        raise InputError(
            f"{layout.name}: header_row is {layout.header_row}; give a row from 1 to {len(rows)}."
        )
    if not keys:
        return -1 if request.prices and layout.unit not in PRICE_UNITS else layout.header_row
    fitting = [i for i, row in enumerate(rows, 1) if keys <= set(map(header_key, row))]
    return -1 if not fitting else layout.header_row if layout.header_row in fitting else fitting[0]


def _profile(table: Table, role: str | None) -> Layout:
    keys = {key for key, title in zip(table.keys, table.header, strict=True) if key and kind(title) != "time"}
    for profile in profiles():
        required = set(map(header_key, profile["header"]))
        if required <= keys <= required | set(map(header_key, profile.get("optional", ()))):
            return for_role(profile, role)
    return Layout()


def _is_nem12(rows: Sequence[Row]) -> bool:
    return any((row[0], after[0]) == ("200", "300") and len(after) > 24 for row, after in pairwise(rows[:20]))


def _from_nem12(table: Table) -> Table:
    """A 200 record names a channel, and each 300 record below it holds a day of that channel."""
    record = table.strings(0).fill_null("").to_numpy()
    channels, days = np.flatnonzero(record == "200"), np.flatnonzero(record == "300")
    if len(table.header) < 9:
        raise InputError(f"{table.path} is NEM12 with records that are cut short; download it again.")
    # Empty columns were dropped, so fields are found by their position in the file.
    field = {origin: table.strings(j) for j, origin in enumerate(table.origins)}
    absent = table.strings(0).clear(len(table))
    channel = channels[np.searchsorted(channels, days) - 1]
    minutes = field.get(8, absent).gather(channel).cast(pl.Int64, strict=False).fill_null(0).to_numpy()
    if (wrong := ~np.isin(minutes, (1, 5, 10, 15, 30, 60))).any():
        raise InputError(
            f"{table.place(channel[wrong.argmax()])} gives no interval length; download it again."
        )
    counts = 1440 // minutes
    day = np.repeat(np.arange(len(days)), counts)
    slot = np.arange(len(day)) - (np.cumsum(counts) - counts)[day]
    cells = pl.concat([field.get(j, absent).gather(days) for j in range(2, 3 + counts.max())])
    quality = cells.gather(counts * len(days) + np.arange(len(days)))
    if not (flagged := quality.str.contains("^[AEFNSV]").fill_null(False)).all():
        place = table.place(days[flagged.to_numpy().argmin()])
        raise InputError(
            f"{place} does not hold one reading for each interval of its day; download it again."
        )
    null = (quality == "N").gather(day)  # such a day is written as zeros
    for row in np.flatnonzero((record == "400") & field.get(3, absent).eq_missing("N").to_numpy()).tolist():
        first, last = (field[j].cast(pl.Int64, strict=False)[row] or 0 for j in (1, 2))
        null |= pl.Series((day == np.searchsorted(days, row) - 1) & (slot + 1 >= first) & (slot < last))
    times = pl.Series([f"{minute // 60}:{minute % 60:02}" for minute in range(1440)])
    columns = {
        name: field.get(j, absent).gather(channel[day])
        for name, j in (("NMI", 1), ("channel", 4), ("unit", 7))
    }
    flows = columns["channel"].str.head(1).replace_strict({"E": " import", "B": " export"}, default="")
    columns["channel"] += flows
    columns["date"] = field[1].gather(days[day]).str.replace(r"^(\d{4})(\d\d)", "$1-$2-")
    columns["start (AEST)"] = times.gather(slot * minutes[day])
    columns["value"] = cells.gather(slot * len(days) + day).set(null, None)
    return Table(
        table.path,
        tuple(columns),
        list(columns.values()),
        table.lines[days[day]],
        table.options,
        usual_mark="point",
    )


def _without_notes(table: Table, column: int, layout: Layout) -> Table:
    """Without titles, totals and notes, which have no time. Titles between rows become a column, block."""
    texts, blocks = table.spellings(column), "block" in layout.where
    worded = [text for text in texts.filter(~texts.str.contains(r"^\d+[-/.:\s]")) if _is_word(text)]
    if not (worded or blocks or table.cells[column].has_nulls()):
        return table
    dates = table.strings(column)
    other = (dates.is_null() | dates.is_in(worded)).to_numpy()
    if (times := next((j for j in range(len(table.header)) if is_time_of_day(table, j)), None)) is not None:
        # Merged cells give a date only in its first row.
        other = (
            other
            & ~(dates.is_null() & table.strings(times).str.contains(r"^\d\d?:\d\d"))
            .fill_null(False)
            .to_numpy()
        )
        table = replace(
            table, cells=[dates.forward_fill() if j == column else c for j, c in enumerate(table.cells)]
        )
    if other.all():
        return table
    # Closing rows without a time may be totals. The rest of a longer table may follow a layout's own.
    last = len(other) - int(other[::-1].argmin())
    closing = np.arange(len(other)) >= last if layout.time or len(other) - last <= _CLOSING_ROWS else False
    label = _block_labels(table, other, dates.is_null().to_numpy() & ~np.asarray(closing))
    notes = tuple(_row(table, i) for i in range(last, min(len(table), last + _CLOSING_ROWS)))
    if blocks or len(set(label)) > 1:
        table = replace(table, header=(*table.header, "block"), cells=[*table.cells, pl.Series(label)])
    return replace(table.take(~other), footnotes=notes + table.footnotes)


def _row(table: Table, i: int) -> tuple[str, ...]:
    return tuple("" if cells[i] is None else str(cells[i]) for cells in table.cells)


def _is_word(cell: str) -> bool:
    """A mistyped date or a spreadsheet's error is no note."""
    return kind(cell) == "text" and not re.match(r"\d|#\w", cell)


def _block_labels(table: Table, other: Bools, timeless: Bools) -> list[str]:
    """For each row, the titles above its block, without their dates."""
    edges = np.flatnonzero(np.diff(np.r_[False, other, False])).reshape(-1, 2).tolist()
    top: list[Row] = [row for row in table.preamble if any(row)]
    titles: dict[int, list[Row]] = {}
    for first, stop in edges:
        if stop == len(table) and not timeless[first:].any():
            break
        rows: list[Row] = [_row(table, i) for i in range(first, stop)]
        rows = [row for row in rows if not vocabulary.terms(" ".join(row)) & TOTALS]
        numbers = any(looks_like_number(cell) for row in rows for cell in row)
        blank = timeless[first:stop].all()
        if numbers and (first > 0 if blank else stop - first == 1):  # a blank first row may hold totals
            raise InputError(f"{table.place(first)} has readings but no time; give it one, or remove it.")
        header = bool(rows) and all(
            kind(cell) == "text" for cell, name in zip(rows[-1], table.header, strict=True) if name
        )
        values = [j for j in range(len(table.header)) if table.kind(j) == "number"]
        if header and len(values) > 1 and any(header_key(rows[-1][j]) != table.keys[j] for j in values):
            raise InputError(
                f"{table.place(stop - 1)} gives the columns other names; make the headers agree."
            )
        if rows:
            titles.setdefault(0, [*top, table.header][-len(rows) :] if header else top[-len(rows) :])
            titles[stop if first else 0] = rows
    texts = [
        " ".join(cell for row in rows for cell in row if cell)
        for rows in (titles or {0: [table.header]}).values()
    ]
    texts = [
        " ".join(re.sub(r"\d+[-/.]\d+[-/.]\d\d+|\d\d?:\d\d(:\d\d)?(?!\.)", "", text).split()) or "first"
        for text in texts
    ]
    return [texts[k] for k in np.searchsorted(list(titles or [0]), np.arange(len(table)), side="right") - 1]


def _times_across(table: Table, layout: Layout, request: Request) -> dict[int, tuple[str, str]]:
    """The columns whose names are times or a day's numbered intervals, with that and the rest of the name."""
    found = {}
    for j, title in enumerate(table.header):
        if (
            time := title
            if kind(title) == "time" and ":" not in title[:3]
            else "".join(_TIME_IN_TITLE.findall(title)[:1])
        ):
            found[j] = time, title.replace(time, "").strip()
    if len(found) > 3 or (found and not date_columns(table)):
        return {j: own for j, own in found.items() if table.kind(j) != "text"}
    numbered = {
        j: match
        for j, title in enumerate(table.header)
        if (match := re.fullmatch(r"(\D*)(\d{1,3})(\D*)", title))
    }
    numbers, dates = [int(match[2]) for match in numbered.values()], date_columns(table)
    if (
        len(numbers) not in (24, 25, 48, 50, 96, 100)
        or numbers[0] > 1
        or (np.diff(numbers) != 1).any()
        or not dates
    ):
        return {}
    stem = header_key(next(iter(numbered.values()))[1])
    if (
        (request.members and set(request.members) & set(table.header))
        or layout.members
        or any(is_time_of_day(table, j) for j in range(len(table.header)))
    ):
        return {}
    if (
        stem in vocabulary.MEMBERS
        or (table.distinct_times((dates[0],), layout.dates or table.options.dates)[0].clock % DAY).any()
    ):
        return {}
    if not (layout.across or stem in vocabulary.HOURS | {"h", "hh", "period", "interval", "qh"}):
        raise InputError(
            f"{table.path}: the columns {listing([table.header[j] for j in numbered], 3)} could be members "
            "or the intervals of each day. Name members with --members; for intervals, give a --layout with "
            "across = true."
        )
    return {j: (match[2], match[3].strip()) for j, match in numbered.items()}


def _stacked(table: Table, across: dict[int, tuple[str, str]], layout: Layout) -> Table:
    """One row per cell, under the names time or period, and value."""
    times, rests = (list(part) for part in zip(*across.values(), strict=True))
    for k, time in enumerate(times):
        # Midnight ends the day if it stands beside the day's last hour.
        late = any(re.match(r"23:|11:.*[Pp]", other) for other in times[max(k - 1, 0) : k + 2])
        if re.fullmatch(r"0?0:00(:00)?|12:00 ?[Aa][Mm]", time) and (late or layout.stamps == "end"):
            times[k] = "24:00"
    row, slot = np.divmod(np.arange(len(table) * len(across)), len(across))
    kept = [j for j in range(len(table.header)) if j not in across]
    header, cells = [table.header[j] for j in kept], [table.strings(j).gather(row) for j in kept]
    for name, texts in (("quantity", rests), ("period" if times[0].isdigit() else "time", times)):
        if any(texts):
            header, cells = [*header, name], [*cells, pl.Series(texts).gather(slot)]
    values = pl.concat([table.cells[j].cast(pl.String) for j in across]).gather(slot * len(table) + row)
    if any(table.cells[j].dtype.is_numeric() for j in across):
        values = pl.Series(table.matrix(list(across), missing=True).ravel(), nan_to_null=True)
    stacked = Table(
        table.path,
        (*header, "value"),
        [*cells, values],
        table.lines[row],
        table.options,
        table.preamble,
        table.usual_mark,
    )
    # The columns of the 25th hour are blank on all other days.
    spare = times[0].isdigit() and len(across) % 24
    return stacked.take((slot < len(across) - spare) | values.is_not_null().to_numpy()) if spare else stacked
