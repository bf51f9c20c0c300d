"""From the cells below a header to a table, whatever the file's format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pacore.arrays import Bools, Ints
from pacore.errors import InputError
from pacore.files.options import ReadOptions
from pacore.files.tables.outline import SAMPLE_ROWS, Outline, kind
from pacore.files.tables.table import Table


def tidy(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Text without outer spaces, null where blank."""
    rows = len(columns[0])
    cells = pl.concat(columns, rechunk=len(columns) > 1).str.strip_chars()
    if cells.str.ends_with('"').any():  # ="007" keeps a spreadsheet from dropping the zeros
        cells = cells.str.replace(r'^=?"(.*)"$', "$1")
    if (blank := cells == "").any():
        cells = cells.set(blank.fill_null(False), None)
    return [cells.slice(j * rows, rows) for j in range(len(columns))]


def top_rows(columns: Sequence[pl.Series]) -> list[list[str]]:
    cells = pl.concat([column.head(SAMPLE_ROWS) for column in columns]).fill_null("").to_list()
    rows = len(cells) // len(columns)
    return [cells[i::rows] for i in range(rows)]


def assemble(
    path: Path, outline: Outline, cells: Sequence[pl.Series], lines: Ints, options: ReadOptions
) -> Table:
    """Leave out what is not data: blank rows and columns, repeated headers, and notes below the table."""
    header = [*(outline.header or ()), *[""] * len(cells)]
    used = [j for j, column in enumerate(cells) if header[j] or column.null_count() < len(column)]
    table = Table(
        path, tuple(header[j] for j in used), [cells[j] for j in used], lines, options, outline.preamble
    )
    if used and len(table) and not (rows := _data_rows(table, outline.notes)).all():
        closing = table.strings(0).slice(len(rows) - int(rows[::-1].argmax())).drop_nulls()
        table = replace(table.take(rows), footnotes=tuple((note,) for note in closing))
    if not used or not len(table):
        raise InputError(f"{path} has no rows of data; give a table with a header and at least one row.")
    if (
        outline.header is not None
        and not outline.notes
        and not table.header[-1]
        and not table.blank(-1).all()
    ):
        raise table.error(
            int(table.blank(-1).argmin()),
            len(used) - 1,
            "lies beyond the last named column; name its column, or if the file has decimal commas, "
            "separate the cells by semicolons",
        )
    units = {k: outline.units[j].strip("()[]") for k, j in enumerate(used) if j < len(outline.units)}
    return replace(table, origins=tuple(used), units=units)


def _data_rows(table: Table, notes: bool) -> Bools:
    keep = np.ones(len(table), dtype=bool)
    if all(column.has_nulls() for column in table.cells):
        keep[:] = False
        for j in range(len(table.cells)):
            keep |= ~table.blank(j)
    if (
        table.has_header
        and not notes
        and all(isinstance(c.dtype, pl.String | pl.Categorical) for c in table.cells)
    ):
        repeated = keep.copy()
        for name, column in zip(table.header, table.cells, strict=True):
            if name and repeated.any():
                repeated &= column.eq_missing(name).to_numpy()
        keep &= ~repeated
    for row in np.flatnonzero(keep[-20:])[::-1] + max(len(table) - 20, 0):
        if not _is_note(table, int(row)):
            break
        keep[row] = False
    return keep


def _is_note(table: Table, row: int) -> bool:
    """A remark alone on a row below the table."""
    first, *others = (column[row] for column in table.cells[:64])
    if not isinstance(first, str) or any(cell is not None for cell in others) or row == 0:
        return False
    remark = (
        kind(first) == "text"
        or len(first.split()) > 4
        or first.lower().startswith(("export", "gener", "creat"))
    )
    apart = bool(others) and " " in first and table.cells[0][row - 1] is None
    return first.startswith(("# ", "```")) or apart or (remark and " " in first and table.kind(0) != "text")
