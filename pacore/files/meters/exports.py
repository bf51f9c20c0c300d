"""Meter files: wide, long, one member's export, or a folder of exports."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pacore.errors import InputError, listing
from pacore.files.meters.account import provenance
from pacore.files.meters.alignment import side_by_side
from pacore.files.meters.inference import infer
from pacore.files.meters.layout import Layout, Request
from pacore.files.meters.plausibility import check_names, check_readings, refuse_copies
from pacore.files.meters.reader import by_time, read_cells
from pacore.files.meters.readings import NoReadingsError, OtherDirectionError, Readings, check_grid, coarsen
from pacore.files.meters.shapes import open_export
from pacore.files.meters.timeline import regular
from pacore.files.meters.units import energy_units, refuse_unlabelled_power
from pacore.files.meters.vocabulary import MEMBERS, direction
from pacore.files.names import header_key, name_key, name_order
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.numbers import looks_like_number
from pacore.files.tables.source import files_in
from pacore.files.tables.stamps import HOUR
from pacore.progress import track
from pacore.saving import FilePath

_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|xlsx|xlsm|xls|parquet|pq))?(\.gz)?$", re.IGNORECASE)
_DOCUMENTS = re.compile(
    r"^(readme|licen[cs]e|notice|notes)(\.txt)?$|\.(md|pdf|docx?|html?|png|jpe?g|toml)$", re.IGNORECASE
)


def read_meters(
    path: FilePath,
    options: ReadOptions = DEFAULTS,
    role: str | None = None,
    *,
    members: Sequence[str] | None = None,
) -> Readings:
    """Energy per interval in kWh, with members in name order.

    `role` is what the file is for: "load", "pv", "actual" or "forecast". It picks the direction, where an
    export has several. With `members`, only those are read.
    """
    path, options = Path(path), options.for_role(role)
    request = Request(role, None if members is None else tuple(members), alone=path.is_dir())
    readings = (_read_folder if request.alone else _read_file)(path, options, request)
    if members is None:
        check_names(path, readings.members, alike=True)
        refuse_copies(readings)
        return readings
    kept = _named(path, readings.members, members)
    if len(kept) == len(readings.members):
        return readings
    return replace(
        readings, members=tuple(readings.members[j] for j in kept), values=readings.values[:, kept]
    )


def _named(path: Path, names: Sequence[str], members: Sequence[str] | None) -> list[int]:
    wanted = set(map(name_key, names if members is None else members))
    if not (kept := [j for j, name in enumerate(names) if name_key(name) in wanted]):
        raise InputError(
            f"{path} has none of the members {listing(members or ())}, only {listing(names)}; use the same "
            "names."
        )
    return kept


def _read_folder(path: Path, options: ReadOptions, request: Request) -> Readings:
    files = [file for file in files_in(path) if not _DOCUMENTS.search(file.name)]
    if not files:
        raise InputError(f"{path} has no meter files; put one export per member in it.")
    stems = [_stem(file) for file in files]
    check_names(path, stems, alike=False)
    by_name = {stems[k]: files[k] for k in _named(path, stems, request.members)}
    series, one_way = {}, {}
    with track(f"Reading {path.name}", len(by_name)) as advance:
        for name in name_order(by_name):
            try:
                series[name] = _read_file(by_name[name], options, replace(request, members=None))
                check_grid(path, len(series[name].starts), len(series))
            except NoReadingsError:
                pass
            except OtherDirectionError as error:
                one_way[name] = error
            advance(1)
    # Among exports with both directions, one with consumption alone is that of a member without panels.
    unused = (title for each in series.values() for title in each.provenance[0].left_out)
    if one_way and not (request.role == "pv" and "load" in map(direction, unused)):
        raise next(iter(one_way.values()))
    if not series:
        raise InputError(f"The files in {path} have time stamps but no readings; export them again.")
    sources = [one for readings in series.values() for one in readings.provenance]
    if options.layout and all(one.layout.name != options.layout for one in sources):
        raise InputError(
            f"No file in {path} has the columns that {options.layout} names; correct it, or give it for one "
            "file, as in --layout load=FILE."
        )
    # An empty export is like a wide file's empty column: it is a member only if it is named as one.
    empty = [name for name in by_name if name not in series and name not in one_way]
    model = next(iter(series.values()))
    if request.members is not None:
        series |= {name: replace(model, members=(name,), values=model.values * np.nan) for name in empty}
    why = dict.fromkeys(empty, " (empty)") | dict.fromkeys(one_way, " (consumption only)")
    unread = [name + why.get(name, "") for name in stems if name not in series]
    layout = replace(sources[0].layout, left_out=sources[0].layout.left_out | dict.fromkeys(empty, "empty"))
    sources[0] = replace(sources[0], layout=layout, left_out=(*sources[0].left_out, *unread))
    joined = side_by_side([series[name] for name in name_order(series)], str(path))
    return replace(joined, provenance=tuple(sources))


def _stem(path: Path) -> str:
    return _SUFFIXES.sub("", path.name, count=1)


def _read_file(path: Path, options: ReadOptions, request: Request) -> Readings:
    table, layout = open_export(path, options, request)
    layout = infer(table, layout, request)
    cells = read_cells(table, layout, request.members)
    units = energy_units(cells)
    rows, names = by_time(cells, units.sizes)
    if names and len(names) > 1 and request.alone:
        raise InputError(f"{path} holds several members ({listing(names)}); keep one per file in a folder.")
    if not names or (len(names) == 1 and not _names_its_member(layout, names[0], request)):
        names = (_stem(path),)
    readings, coarsest = regular(rows, names, layout.zone, options.timezone, divided=~units.power)
    check_readings(readings, request.role, units.sizes if layout.members else units.sizes.ravel()[:1])
    if units.assumed and readings.seconds != HOUR:
        refuse_unlabelled_power(cells)
    if units.power.any():
        readings = replace(
            readings, values=readings.values * np.where(units.power, readings.seconds / HOUR, 1)
        )
    return replace(coarsen(readings, coarsest), provenance=(provenance(cells, units),))


def _names_its_member(layout: Layout, name: str, request: Request) -> bool:
    """A lone meter goes by its file's name, and not by its number."""
    key = header_key(str(layout.member))
    named = bool(layout.members) or key == "member" or (key in MEMBERS and not looks_like_number(name))
    return not request.alone and (name in (request.members or ()) or named)
