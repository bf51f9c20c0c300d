"""The one reading path: any supported file becomes a `Table`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pacore.errors import InputError
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.assembly import assemble, tidy
from pacore.files.tables.delimited import read_delimited
from pacore.files.tables.outline import Outline
from pacore.files.tables.source import cell_limit, check_shape, load
from pacore.files.tables.table import Table
from pacore.saving import FilePath


def read_table(path: FilePath, options: ReadOptions = DEFAULTS, names: Collection[str] = ()) -> Table:
    """Read CSV, TSV, xlsx or Parquet, plain or gzip, told apart by content.

    `names` are column names that the caller knows. They help to find the header, and a table of text alone
    has a header only if it holds one of them.
    """
    path = Path(path)
    content = load(path)
    if content[:4] == b"PAR1":
        return _read_parquet(path, content[:], options)
    if content[:4] == b"PK\x03\x04":
        from pacore.files.tables.workbook import read_workbook

        return read_workbook(path, content[:], options, names)
    if content[:4] == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or encrypted Excel file; save it as xlsx or CSV.")
    return read_delimited(path, content, options, names)


def _read_parquet(path: Path, content: bytes, options: ReadOptions) -> Table:
    try:
        scan = pl.scan_parquet(content)
        schema = scan.collect_schema()
        check_shape(path, scan.select(pl.len()).collect().item(), len(schema), cell_limit(path))
        for name, dtype in schema.items():
            if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
                raise InputError(f"{path}: column {name} holds {dtype}; keep only numbers, text and times.")
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}); write it again.") from None
    cells = [
        column
        if column.dtype.is_numeric() or column.dtype == pl.Datetime
        else tidy([column.cast(pl.String)])[0]
        for column in frame
    ]
    header = tuple("" if name.startswith("__index_level") else name.strip() for name in frame.columns)
    order = sorted(range(len(cells)), key=lambda j: bool(header[j]))
    outline = Outline((), tuple(header[j] for j in order), 0)
    table = assemble(path, outline, [cells[j] for j in order], np.arange(len(frame)) + 1, options)
    return replace(table, usual_mark="point")
