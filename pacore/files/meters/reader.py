"""The strict reader: it applies a complete layout to a table, and guesses nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError, listing
from pacore.files.meters.layout import Layout, column, matching
from pacore.files.meters.readings import check_grid
from pacore.files.meters.timeline import Rows
from pacore.files.meters.timing import Timing, read_timing
from pacore.files.meters.vocabulary import is_remark
from pacore.files.names import header_key, name_key, name_order
from pacore.files.tables.codes import Lookup, pieces, renumber, spread
from pacore.files.tables.stamps import DAY, HOUR
from pacore.files.tables.table import Table


@dataclass(frozen=True)
class Cells:
    """The rows that a layout selects, with the columns that it reads."""

    table: Table
    layout: Layout
    timing: Timing
    columns: list[int]
    values: Floats  # (rows, columns), as written
    skipped: list[str]  # which rows were left out


def _among(table: Table, name: str, wanted: Sequence[str]) -> Bools:
    texts = dict(enumerate(table.spellings(j := column(table, name))))
    fitting = [texts[k] for value in wanted for k in matching(value, texts)]
    return table.strings(j).is_in(fitting).fill_null(False).to_numpy()


def selected(table: Table, layout: Layout) -> Table:
    for name, wanted in layout.where.items():
        if not (rows := _among(table, name, wanted)).any():
            found = listing(name_order(table.spellings(column(table, name))))
            raise InputError(
                f'{table.path} has no rows where "{name}" is {listing(wanted, 2)}, only {found}. Give '
                f'another file, or choose among them with --where "{name}=VALUE".'
            )
        table = table if rows.all() else table.take(rows)
    return table


def read_cells(whole: Table, layout: Layout, members: Sequence[str] | None) -> Cells:
    table = selected(whole, layout)
    skipped = [
        f"rows where {name} is {listing(name_order(others), 3)}"
        for name in layout.where
        if (others := set(whole.spellings(column(whole, name))) - set(table.spellings(column(table, name))))
    ]
    if members is not None and layout.member is not None:
        wanted, (texts, codes) = set(map(name_key, members)), table.distinct(column(table, layout.member))
        if 0 < (own := np.array([name_key(text) in wanted for text in texts])).sum() < len(own):
            table = table.take(own[codes])
            skipped.append(f"rows of {listing(name_order(np.array(texts)[~own].tolist()), 3)}")
    timing = read_timing(table, layout)
    if timing.lengths is not None and timing.lengths.min() < DAY <= timing.lengths.max():
        table = table.take(timing.lengths < DAY)
        timing = read_timing(table, layout)
        skipped.append("daily rows among the intervals")
    position = (
        {title: j for j, title in enumerate(table.header)}
        if len(set(table.header)) == len(table.header)
        else {}
    )
    refs = [layout.members[name] for name in name_order(layout.members)] or layout.values
    columns = [position[ref] if ref in position else column(table, ref) for ref in refs]
    values = table.matrix(columns, missing=True)
    for name, wanted_cells in layout.zero_where.items():
        values[np.isnan(values) & _among(table, name, wanted_cells)[:, None]] = 0
    return Cells(table, layout, timing, columns, values, skipped)


def by_time(cells: Cells, sizes: Floats) -> tuple[Rows, tuple[str, ...] | None]:
    """One row per time stamp and one column per member, and the members if the table names them.

    The cells are divided by `sizes`, those of their units.
    """
    table, layout, timing = cells.table, cells.layout, cells.timing
    values = cells.values if (sizes == 1).all() else cells.values / sizes
    values = values if layout.members else _sum(values[:, None, :])
    instants, slot_of = np.unique(timing.stamps.instants, return_inverse=True)
    names, shape, terms = tuple(name_order(layout.members)) or None, [1, 1], []
    if layout.sum_over is not None:
        parts, part = table.label_lookup(column(table, layout.sum_over))
        keys, merged = np.unique(list(map(header_key, parts)), return_inverse=True)  # as `where` matches them
        shape[1], terms = len(keys), [Lookup(merged[part.numbers], part.codes)]
    if layout.member is not None:
        names, member = table.label_lookup(column(table, layout.member))
        shape[0], terms = len(names), [*terms, Lookup(member.numbers * shape[1], member.codes)]
    count = shape[0] * shape[1]
    check_grid(table.path, len(instants), count)
    terms.append(Lookup(slot_of * count, timing.codes))

    grid, filled = spread(values[:, 0], terms, len(instants) * count)
    example = np.empty(len(instants), dtype=np.int64)  # a row of each time
    for rows in pieces(len(table)):
        example[Lookup(slot_of, timing.codes)[rows]] = np.arange(rows.start, rows.stop)
    if np.count_nonzero(filled) < len(table):
        places = np.sum([term[:] for term in terms], axis=0)
        _refuse_mixed_rows(cells, places, values)
        origin = _with_repeats(cells, places, count)
        example, grid = origin.max(axis=1), np.where(origin < 0, np.nan, values[origin, 0])
    if count > 1:
        values = _sum(grid.reshape(-1, *shape))
    else:
        example = np.arange(len(table))
    lengths = None if timing.lengths is None else timing.lengths[example]
    ends = layout.stamps == "end" and layout.period is None
    stamps = timing.stamps.take(timing.codes[example])
    return Rows(str(table.path), stamps, values, table.lines[example], ends, lengths), names


def _sum(parts: Floats) -> Floats:
    """The sum along the last axis. A blank part is a gap, unless the parts take turns, as tariffs do."""
    if parts.shape[-1] == 1:
        return parts[..., 0]
    filled = ~np.isnan(parts)
    counts = filled.sum(axis=-1)
    take_turns = (counts > 1).sum(axis=0) <= 0.1 * (counts > 0).sum(axis=0)
    needed = np.where(take_turns, 1, filled.any(axis=0).sum(axis=-1))
    return np.where(counts >= needed, np.nansum(parts, axis=-1), np.nan)


def _with_repeats(cells: Cells, places: Ints, count: int) -> Ints:
    """A member's second reading at one time, as when the clocks go back, gets a second row.

    The result holds the table's row for each such row and each of `count` series, or -1.
    """
    slot, series = np.divmod(places, count)
    order = np.argsort(series, kind="stable")
    order = order[:: -1 if np.sign(np.diff(slot[order])).sum() < 0 else 1]
    order = order[np.argsort(places[order], kind="stable")]
    occurrence = np.empty_like(slot)
    occurrence[order] = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    most = int(occurrence.max()) + 1
    used, slot = renumber(slot * most + occurrence, (int(slot.max()) + 1) * most)
    check_grid(cells.table.path, len(used), count)
    origin = np.full((len(used), count), -1)
    origin[slot, series] = np.arange(len(places))
    return origin


def _refuse_mixed_rows(cells: Cells, places: Ints, values: Floats) -> None:
    """Rows that share a time and a member, and are told apart by another column, are never merged."""
    table, timing = cells.table, cells.timing
    order = np.argsort(places, kind="stable")
    repeats = np.flatnonzero(np.diff(places[order]) == 0)
    first, second = order[repeats], order[repeats + 1]
    clock = timing.stamps.clock[timing.codes[first]]
    autumn = (
        np.ptp(clock % DAY) <= HOUR and ((clock // DAY + 3) % 7 == 6).all() and 4 * len(first) < len(table)
    )
    if autumn:
        return
    # Overlapping exports may agree in their readings and differ in their status.
    agree = np.array_equal(values[first], values[second], equal_nan=True)
    differing = {}
    for j in range(min(len(table.header), 64)):
        if (
            j not in cells.columns
            and table.header[j]
            and table.kind(j) != "time"
            and not (agree and is_remark(table.header[j]))
        ):
            share = table.cells[j].gather(first).ne_missing(table.cells[j].gather(second)).to_numpy().mean()
            if share > 0.5 and table.cells[j].n_unique() <= max(len(table) / 2, 2):
                differing[j] = -share, table.kind(j) != "text"
    if differing:
        j = min(differing, key=differing.__getitem__)
        title, texts = table.header[j], name_order(table.spellings(j))
        raise InputError(
            f"{table.path} has several rows for one time (lines {table.lines[first[0]]} and "
            f"{table.lines[second[0]]}), which differ in column {table.titles([j])}: {listing(texts)}. "
            "Choose "
            f'with --where "{title}={texts[0]}", or sum with --where "{title}=A+B". If they are members, '
            "name "
            "them with --members, or call the column member."
        )
