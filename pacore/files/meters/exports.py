"""Meter files: wide, long, one member's export, or a folder of exports."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError, listing
from pacore.files.meters import headers
from pacore.files.meters.alignment import side_by_side
from pacore.files.meters.member_columns import named_columns, reading_columns, refuse_patterns, wide_columns
from pacore.files.meters.pivoting import pivot
from pacore.files.meters.plausibility import check_readings, refuse_copies
from pacore.files.meters.readings import Readings, check_grid
from pacore.files.meters.time_columns import Timing, read_timing, without_footer
from pacore.files.meters.timeline import Rows, regular
from pacore.files.meters.totals import is_total_name, without_totals
from pacore.files.meters.units import kwh_per_reading
from pacore.files.meters.value_columns import has_fractions, several_columns, single_column, value_columns
from pacore.files.names import name_key, name_order
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.loading import read_table
from pacore.files.tables.source import files_in
from pacore.files.tables.table import Table
from pacore.progress import track
from pacore.saving import FilePath

_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|xlsx|xlsm|xls|parquet|pq))?(\.gz)?$", re.IGNORECASE)
_DOCUMENTS = re.compile(
    r"^(readme|licen[cs]e|notice|notes)(\.txt)?$|\.(md|pdf|docx?|html?|png|jpe?g)$", re.IGNORECASE
)


def read_meters(
    path: FilePath,
    options: ReadOptions = DEFAULTS,
    role: str | None = None,
    *,
    members: Sequence[str] | None = None,
) -> Readings:
    """Energy per interval, in kWh where the unit is known, with members in name order.

    `role` is what the file is for: "load", "pv", "actual" or "forecast". It picks among an export's columns.
    """
    path, options = Path(path), options.for_role(role)
    readings = (
        _read_folder(path, options, role)
        if path.is_dir()
        else _read_file(path, options, role, False, members)
    )
    if members is not None:
        wanted = set(map(name_key, members))
        kept = [j for j, name in enumerate(readings.members) if name_key(name) in wanted]
        if not kept:
            raise InputError(f"{path} has none of the members {listing(members)}; use the same names.")
        readings = replace(
            readings, members=tuple(readings.members[j] for j in kept), values=readings.values[:, kept]
        )
    refuse_copies(readings)
    return readings


def _read_folder(path: Path, options: ReadOptions, role: str | None) -> Readings:
    files = [file for file in files_in(path) if not _DOCUMENTS.search(file.name)]
    if not files:
        raise InputError(f"{path} has no meter files; put one export per member in it.")
    _check_distinct(path, [_stem(file) for file in files])
    by_name = {_stem(file): file for file in files}
    series = []
    with track(f"Reading {path.name}", len(files)) as advance:
        for name in name_order(by_name):
            series.append(_read_file(by_name[name], options, role, alone=True))
            check_grid(path, max(len(readings.starts) for readings in series), len(series))
            advance(1)
    return side_by_side(series, str(path))


def _stem(path: Path) -> str:
    return _SUFFIXES.sub("", path.name, count=1)


def _check_distinct(path: Path, members: Sequence[str]) -> None:
    counts = Counter(map(name_key, members))
    if repeated := [member for member in members if counts[name_key(member)] > 1]:
        raise InputError(f"{path} has a member more than once ({listing(repeated)}); keep one of each.")


def _read_file(
    path: Path, options: ReadOptions, role: str | None, alone: bool, wanted: Sequence[str] | None = None
) -> Readings:
    table = without_footer(read_table(path, options, headers.KNOWN))
    timing = read_timing(table)
    member = _member_column(table, timing)
    members: tuple[str, ...] = (_stem(path),)
    codes = None
    if (
        member is None
        and not alone
        and (columns := named_columns(table, wanted) or wide_columns(table, timing))
    ):
        members, columns, units, values = _members_across(table, columns, timing)
    else:
        columns = value_columns(table, timing.columns | ({member} if member is not None else set()))
        columns = reading_columns(table, columns, timing)
        columns = [single_column(table, columns, role, sure=alone or member is not None)]
        units, values = [headers.units_in(table.header[columns[0]])], table.matrix(columns, missing=True)
    if member is not None:
        names, codes = table.labels(member)
        if alone and len(names) > 1:
            raise InputError(
                f"{path} holds several members ({listing(names)}); keep one per file in a folder."
            )
        if len(names) > 1 or not (alone or table.keys[member] in headers.METER_IDS):
            members = names

    rows = Rows(str(path), timing.stamps, values, table.lines, timing.ends, timing.step)
    if codes is not None and len(members) > 1:
        rows = pivot(rows, codes, len(members))
    readings = regular(rows, members, options.timezone)
    check_readings(readings, role)
    scale = kwh_per_reading(table, columns, units, readings.seconds)
    return readings if (scale == 1).all() else replace(readings, values=readings.values * scale)


def _member_column(table: Table, timing: Timing) -> int | None:
    """The column of a long table that names each row's member. A wide one may have a member called Home."""
    named = [
        j
        for names in (headers.MEMBERS, headers.METER_IDS)
        for j, key in enumerate(table.keys)
        if key in names
    ]
    for j in named:
        if j in timing.columns or table.kind(j) == "blank":
            continue
        if table.kind(j) == "text" or table.keys[j] in ("member", "memberid"):
            return j
        if not has_fractions(table, j):
            repeats = 4 * np.count_nonzero(np.diff(np.sort(timing.stamps.clock)) == 0) >= len(table)
            if repeats or (table.keys[j] in headers.METER_IDS and table.cells[j].n_unique() == 1):
                return j
    return None


def _members_across(
    table: Table, columns: list[int], timing: Timing
) -> tuple[tuple[str, ...], list[int], list[set[str]], Floats]:
    """The members of a wide table in name order, their columns, the units in their names, and their cells."""
    named = dict(zip(columns, _names_and_units([table.header[j] for j in columns]), strict=True))
    rank = {name: k for k, name in enumerate(name_order(name for name, _ in named.values()))}
    columns = sorted(columns, key=lambda j: rank[named[j][0]])
    values = table.matrix(columns, missing=True)
    refuse_patterns(table, columns, values, timing.stamps.clock)
    if len(kept := without_totals(table, columns, values)) < len(columns):
        columns, values = [columns[k] for k in kept], values.take(kept, axis=1)
    names, units = zip(*(named[j] for j in columns), strict=True)
    if {"load", "value"} & {headers.quantity(name) for name in names if is_total_name(name)}:
        raise several_columns(table, columns)
    _check_distinct(table.path, names)
    return names, columns, [{unit} - {None} for unit in units], values


def _names_and_units(titles: list[str]) -> list[tuple[str, str | None]]:
    """W is a unit if every name ends in _W, and is none beside a name such as "Anna (E)"."""
    if all(title.endswith(("_W", "_w")) for title in titles):
        return [(title[:-2], "W") for title in titles]
    split = list(map(headers.split_unit, titles))
    if any(unit is None and re.search(r"[(\[][^\W\d]{1,2}[)\]]$", name) for name, unit in split):
        return [(title, None) if own[1] == "W" else own for title, own in zip(titles, split, strict=True)]
    return split
