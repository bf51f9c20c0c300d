"""The rest of a layout, from the options and the table's structure. Where two fit, this stops and asks."""

import re
from dataclasses import replace

import polars as pl

from pacore.errors import InputError, listing
from pacore.files.meters import vocabulary
from pacore.files.meters.columns import infer_columns, label_columns
from pacore.files.meters.layout import Layout, Request, column, reference
from pacore.files.meters.reader import selected
from pacore.files.meters.timing import infer_timing, read_timing
from pacore.files.meters.vocabulary import direction
from pacore.files.names import header_key, name_key
from pacore.files.tables.table import Table

# A meter has a few registers. A column with more labels than this at one time names members.
_MOST_REGISTERS = 12


def infer(table: Table, layout: Layout, request: Request) -> Layout:
    layout = _with_directions(table, _with_options(table, layout), request)
    table = selected(table, layout)
    layout = infer_timing(table, layout)
    if layout.member is None and not layout.members:
        layout = replace(layout, member=_member_column(table, layout, request))
    return infer_columns(table, layout, request)


def _with_options(table: Table, layout: Layout) -> Layout:
    """--where serves all of a command's files, so it may name a column that this one lacks."""
    given: dict[str, tuple[str, ...]] = {}
    for part in table.options.where or ():
        name, _, value = map(str.strip, part.partition("="))
        if (j := table.find(name)) is None:
            continue
        title, whole = table.header[j], name_key(value) in set(map(name_key, table.spellings(j)))
        parts = (value,) if whole else tuple(filter(None, map(str.strip, value.split("+"))))
        for each in parts:
            selected(table, Layout(where={title: (each,)}))  # refuses a value that no row has
        given[title] = (*given.get(title, ()), *parts)
        layout = replace(layout, sum_over=title) if len(parts) > 1 else layout
    return replace(layout, where=layout.where | given)


def _with_directions(table: Table, layout: Layout, request: Request) -> Layout:
    """The role picks among rows that are marked as import or export."""
    wanted = vocabulary.directions_for(request.role)
    settled = {column(table, name) for name in layout.where}
    if not wanted or any(direction(value) for values in layout.where.values() for value in values):
        return layout
    for j in label_columns(table):
        if j in settled or len(texts := table.spellings(j).sort().to_list()) > _MOST_REGISTERS:
            continue
        said = {text: direction(text) for text in texts}
        plain = [text for text in texts if vocabulary.is_quantity(text)]
        if table.keys[j] in vocabulary.MEMBERS and len(plain) < len(texts):
            continue  # "Solar farm" is a member
        own = tuple(text for text in texts if said[text] in wanted)
        against = [text for text in texts if said[text] in map(vocabulary.OPPOSITES.get, wanted)]
        if own and None not in said.values():
            layout = (
                replace(layout, where=layout.where | {table.header[j]: own})
                if len(own) < len(texts)
                else layout
            )
        elif set(against) & set(plain) or (own and against):
            raise InputError(
                f"{table.path} is given as --{request.role}, but column {table.titles([j])} says "
                f'{listing(texts)}. Give another file, or choose its rows with --where "{request.role}:'
                f'{table.header[j]}={(own or texts)[0]}".'
            )
    return layout


def _member_column(table: Table, layout: Layout, request: Request) -> str | int | None:
    """The column of a long table that names each row's member. A wide one may have a member called Home."""
    repeats = 4 * pl.Series(read_timing(table, layout).stamps.instants).n_unique() <= 3 * len(table)
    taken = {
        column(table, ref) for ref in (layout.sum_over, layout.period, *layout.values) if ref is not None
    }
    labels = [j for j in label_columns(table) if j not in taken]
    for names in (vocabulary.MEMBERS, vocabulary.METER_IDS):
        for j, key in enumerate(table.keys):
            numbers = (
                names is vocabulary.METER_IDS
                and re.sub("(id|no|nr|number)$", "", key) in names | vocabulary.MEMBERS
            )
            if not (key in names or numbers) or j in taken or table.kind(j) in ("blank", "time"):
                continue
            whole = not any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in table.head(j))
            if key in ("member", "memberid") or (names is vocabulary.MEMBERS and table.kind(j) == "text"):
                return reference(table, j)
            if repeats and whole and 1 < len(table.spellings(j)) <= len(table) / 2:
                return reference(table, j)
    wanted = set(map(name_key, request.members or ()))
    for j in labels if repeats and not request.alone else ():
        texts = table.spellings(j)
        stems = texts.str.replace(r"[\W_]*\d+$", "")
        numbered = len(texts) > 1 and stems.n_unique() == 1 and header_key(stems[0]) in vocabulary.MEMBERS
        many = (
            _MOST_REGISTERS < len(texts) <= len(table) / 2
            and not request.prices
            and table.header[j] != "block"
        )
        if numbered or wanted & set(map(name_key, texts)) or (many and _identifies_rows(table, layout, j)):
            return reference(table, j)
    return None


def _identifies_rows(table: Table, layout: Layout, j: int) -> bool:
    """Whether nearly every row has its own pair of time and label."""
    pairs = pl.DataFrame({"time": read_timing(table, layout).codes, "label": table.cells[j]})
    return pairs.n_unique() > 0.99 * len(table)
