"""Which columns hold the readings, and whether they are several members' or one meter's."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from pacore.errors import InputError
from pacore.files.meters import vocabulary
from pacore.files.meters.layout import Layout, Request, column, matching, reference
from pacore.files.meters.readings import NoReadingsError, OtherDirectionError
from pacore.files.meters.strays import Glance, is_total_name
from pacore.files.meters.timing import date_columns, read_timing
from pacore.files.meters.vocabulary import direction, split_unit
from pacore.files.names import name_key
from pacore.files.tables.table import Table

# One meter's export has a few columns of numbers.
_MOST_QUANTITIES = 8
_READING = r"(?i)^-?\d+[.,]\d+( ?\p{L}+)?$|^\d{1,4}( ?[km]?wh?)?$|^#\w"


def label_columns(table: Table) -> list[int]:
    """Columns of words or codes. Words among numbers are instead an error, which reading them reports."""
    labels = []
    for j, title in enumerate(table.header):
        if table.kind(j) == "text":
            is_label = vocabulary.is_remark(title) or not table.spellings(j).str.contains(_READING).any()
        else:
            is_label = (
                table.kind(j) == "number"
                and not table.cells[j].dtype.is_numeric()
                and bool(vocabulary.OBIS.fullmatch(table.head(j, 1)[0]))
            )
        if title and is_label:
            labels.append(j)
    return labels


def infer_columns(table: Table, layout: Layout, request: Request) -> Layout:
    """The layout with `values` or `members`, and the reason for each column of numbers that is left out."""
    refs = (*layout.time, *layout.end, layout.period, layout.member, *layout.where)
    taken = {column(table, ref) for ref in refs if ref is not None}
    chosen = _chosen(
        table, [j for j in range(len(table.header)) if j not in taken and table.kind(j) != "time"]
    )
    if chosen:
        return replace(layout, values=tuple(reference(table, j) for j in chosen), members={})
    if layout.values or layout.members:
        return layout
    taken |= set(label_columns(table)) | {
        j for j, title in enumerate(table.header) if title in layout.left_out
    }
    columns = [j for j in range(len(table.header)) if j not in taken and table.kind(j) != "time"]
    columns = [j for j in columns if table.header[j] or _refuse_unnamed(table, j, columns)]
    known_export = layout.name not in ("", table.options.layout)
    may_be_wide = layout.member is None and not (request.alone or known_export)
    names = _member_names(table, columns)
    wanted = set(map(name_key, request.members or ()))
    if may_be_wide and (own := [j for j in columns if name_key(names[j]) in wanted]):
        return _wide(table, layout, {j: names[j] for j in own})
    if not columns:
        raise InputError(f"{table.path} has no column of numbers among {table.titles()}; add one.")

    glance = Glance.of(table, columns, read_timing(table, layout), request.prices)
    aside = glance.no_readings()
    columns = [j for j in columns if j not in aside]
    if not columns:
        raise (NoReadingsError if "empty" in aside.values() else InputError)(
            f"{table.path} has time stamps but no readings: {_reasons(table, aside)}. Export it again, or "
            "choose a column with --column."
        )
    if may_be_wide and not request.prices:
        if directed := _by_member_and_direction(table, columns, request):
            return _wide(table, layout, directed)
        if not _is_one_meter(table, columns, glance, aside, request.role):
            aside |= glance.strays(columns)
            layout = replace(
                layout, left_out=layout.left_out | {table.header[j]: why for j, why in aside.items()}
            )
            return _wide(table, layout, {j: names[j] for j in columns if j not in aside})
    if not request.prices:
        others = [
            j
            for j in columns
            if vocabulary.is_measure(table.header[j]) or vocabulary.is_register(table.header[j])
        ]
        aside |= dict.fromkeys(others if len(others) < len(columns) else (), "another quantity")
    single = _single(
        table, [j for j in columns if j not in aside], request, sure=not may_be_wide or request.prices
    )
    left_out = layout.left_out | {table.header[j]: why for j, why in aside.items()}
    return replace(layout, values=(reference(table, single),), left_out=left_out)


def _reasons(table: Table, aside: dict[int, str]) -> str:
    return "; ".join(f"{table.titles([j])} is {why}" for j, why in list(aside.items())[:6])


def _wide(table: Table, layout: Layout, names: dict[int, str]) -> Layout:
    counts = Counter(map(name_key, names.values()))
    if twice := [j for j, name in names.items() if counts[name_key(name)] > 1]:
        raise _two_of_a_name(table, twice)
    return replace(layout, members={name: table.header[j] for j, name in names.items()})


def _two_of_a_name(table: Table, columns: list[int]) -> InputError:
    return InputError(
        f"{table.path} has a column more than once ({table.titles(columns)}), as two tables side by side "
        f"would. Keep one of each, or choose by position in a --layout, as in values = {columns[-1] + 1}."
    )


def _refuse_unnamed(table: Table, j: int, columns: list[int]) -> bool:
    """A row index, a total or a note beside the table needs no name. Readings do."""
    if j and table.kind(j) == "number":
        cells = np.nan_to_num(
            table.glance([j, *(k for k in columns if table.header[k])], np.arange(min(len(table), 500)))
        )
        if cells.shape[1] > 2 and np.allclose(cells[:, 0], cells[:, 1:].sum(axis=1), atol=0.01):
            return False
        beside = table.header[j - 1] and table.origins[j] == table.origins[j - 1] + 1
        if (beside and table.spellings(j).str.contains(r"^\d+$").any()) or table.blank(j).mean() < 0.5:
            raise table.error(
                int(table.blank(j).argmin()),
                j,
                "stands in a column without a name; name it, or if the file has decimal commas, separate the "
                "cells by semicolons",
            )
    return False


def _chosen(table: Table, columns: list[int]) -> list[int]:
    """The columns that --column names. The option serves all of a command's files, so it may name none."""
    if (option := table.options.column) is None:
        return []

    def named(wanted: str) -> list[int]:
        bare = [j for j in columns if name_key(split_unit(table.header[j])[0]) == name_key(wanted)]
        found = bare or matching(wanted, {j: table.header[j] for j in columns})
        found = [j for j in found if table.kind(j) != "text"] or bare
        if len({table.keys[j] for j in found}) < len(found):
            raise _two_of_a_name(table, found)
        if len(found) > 1:
            raise InputError(
                f"{table.path}: --column {wanted} fits {table.titles(found)}; give the whole name."
            )
        return found

    if whole := named(option):
        return whole
    parts = {part.strip(): named(part.strip()) for part in option.split("+") if part.strip()}
    if any(parts.values()) and (lacking := [part for part, found in parts.items() if not found]):
        raise InputError(
            f"{table.path} has no column {lacking[0]}, which --column names; it has {table.titles()}."
        )
    return sorted({j for found in parts.values() for j in found})


def _member_names(table: Table, columns: list[int]) -> dict[int, str]:
    """W is a unit if every name ends in _W, and is none beside a name such as "Anna (E)"."""
    titles = {j: table.header[j] for j in columns}
    titles = {j: re.sub(r"(?i)\s*[(\[](?:\S+/[km]wh|ct)[)\]]$", "", title) for j, title in titles.items()}
    if all(title.endswith(("_W", "_w")) for title in titles.values()):
        return {j: title[:-2] for j, title in titles.items()}
    lettered = any(re.search(r"[(\[][^\W\dWwV]{1,2}[)\]]$", title) for title in titles.values())
    split = {j: split_unit(title) for j, title in titles.items()}
    return {
        j: titles[j] if lettered and unit == "W" else name or titles[j] for j, (name, unit) in split.items()
    }


def _by_member_and_direction(table: Table, columns: list[int], request: Request) -> dict[int, str]:
    """The role's columns among such as "Anna import", "Anna export", "Bo import" and "Bo export"."""
    said = {j: direction(table.header[j]) for j in columns}
    if (
        None in said.values()
        or len(set(said.values())) < 2
        or any(vocabulary.is_part(table.header[j]) for j in columns)
    ):
        return {}
    own = [j for j in columns if said[j] in vocabulary.directions_for(request.role)]
    names = {j: vocabulary.without_direction(split_unit(table.header[j])[0]) for j in own}
    return names if len(own) > 1 and not any(vocabulary.is_quantity(table.header[j]) for j in own) else {}


def _is_one_meter(
    table: Table, columns: list[int], glance: Glance, aside: dict[int, str], role: str | None
) -> bool:
    """Whether the columns may be one meter's quantities. Members share no meter number, and no pattern."""
    titles = [table.header[j] for j in columns]
    constants = [(j, texts[0]) for j in label_columns(table) if len(texts := table.spellings(j)) == 1]
    has_id = "an ID" in aside.values() or any(
        table.keys[j] in vocabulary.METER_IDS or re.search(r"\d{6}", text) for j, text in constants
    )
    mentioned = [found for found in map(vocabulary.quantities_in, titles) if found]
    if len(columns) == 1:
        return (
            has_id
            or bool(mentioned)
            or titles[0].lower() in ("w", "watts")
            or vocabulary.is_register(titles[0])
        )
    plain = [title for title in titles if vocabulary.is_quantity(title) or vocabulary.is_register(title)]
    plain = [title for title in plain if not is_total_name(title)]
    if 2 * len(plain) >= len(titles) or any(direction(title) in ("load", None) for title in plain):
        return True
    if 2 * len(mentioned) >= len(titles) and len(set(mentioned)) > 1:
        return True
    if {"Wh", "W"} <= {table.units.get(j, "").lstrip("kM") for j in columns}:
        return True
    if len(columns) > _MOST_QUANTITIES:
        return False
    if has_id or sum(map(vocabulary.is_part, titles)) > 1 or {"load", "pv"} <= set(map(direction, titles)):
        return True
    # Operators give both ends of an interval, and people who gather members' columns do not.
    if len(date_columns(table)) > 1 and len(columns) == 2 and not glance.numbered.issuperset(columns):
        return True
    return glance.like_one_meter(columns, role)


def _single(table: Table, columns: list[int], request: Request, *, sure: bool) -> int:
    """The one column to read, by the file's role. Unless `sure`, the columns may be members."""
    wanted, titles = vocabulary.directions_for(request.role), table.header
    fitting = [j for j in columns if direction(titles[j]) in wanted]
    strangers = [j for j in columns if not (direction(titles[j]) or vocabulary.is_quantity(titles[j]))]
    lacks = (
        "" if table.options.column is None or request.alone else f", and none named {table.options.column}"
    )
    doubtful = strangers and (not sure or any(vocabulary.is_part(titles[j]) for j in columns))
    if len(columns) > 1 and (len(fitting) != 1 or lacks or doubtful):
        if len({table.keys[j] for j in columns}) < len(columns):
            raise _two_of_a_name(table, columns)
        hint = (
            "" if sure else " If each column is a member, name the members with --members, or in a --layout."
        )
        if not sure:
            hint = f" They look like one meter's, in a file of {table.titles()}.{hint}"
        if request.prices:
            hint = (
                " If each member has her own prices, name their columns as the meter file names the members."
            )
        remedy = (
            "--column NAME for a price that holds for everyone"
            if request.prices
            else "--column NAME, or --column A+B for their sum"
        )
        raise InputError(
            f"{table.path} has several value columns ({table.titles(columns)}){lacks}. Say which columns to "
            f"read: {remedy}.{hint}"
        )
    [j] = fitting or columns
    # A line above the table, such as "Direction;Import", may say what the column does not.
    above = {
        direction(cell) for row in table.preamble for cell in row[1:] if vocabulary.is_quantity(cell)
    } - {None}
    said = direction(titles[j]) or (above.pop() if len(above) == 1 else None)
    if wanted and said is not None and said == vocabulary.OPPOSITES.get(wanted[0]):
        what = {"load": "consumption", "pv": "generation"}.get(said, f"prices to {said} at")
        raise OtherDirectionError(
            f"{table.path} is given as --{request.role}, but its only values, {table.titles([j])}, are "
            f"{what}; "
            f'give another file, or confirm with --column "{request.role}={titles[j]}".'
        )
    return j
