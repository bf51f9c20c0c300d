"""The one reading path: any supported file becomes a `Table`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pacore.errors import InputError
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.assembly import assemble, tidy
from pacore.files.tables.delimited import read_delimited
from pacore.files.tables.outline import Outline, Sought
from pacore.files.tables.source import cell_limit, check_shape, load
from pacore.files.tables.table import Table
from pacore.saving import FilePath


def read_table(
    path: FilePath, options: ReadOptions = DEFAULTS, names: Collection[str] | Sought = ()
) -> Table:
    """Read CSV, TSV, xlsx or Parquet, plain or gzip, told apart by content.

    `names` are column names that the caller knows. They help to find the header, and a table of text alone
    has a header only if it holds one of them.
    """
    path, sought = Path(path), names if isinstance(names, Sought) else Sought(names)
    content = load(path)
    if content[:4] == b"PAR1":
        return _read_parquet(path, content[:], options)
    if content[:4] == b"PK\x03\x04":
        from pacore.files.tables.workbook import read_workbook

        return read_workbook(path, content[:], options, sought)
    if content[:4] == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or encrypted Excel file; save it as xlsx or CSV.")
    return read_delimited(path, content, options, sought)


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
    return _typed_table(path, frame, options)


def frame_table(frame: Any, name: str, options: ReadOptions = DEFAULTS) -> Table:
    """A pandas or polars frame, read as its Parquet file would be. Messages call it `name`."""
    if isinstance(frame, pl.DataFrame):
        columns = [(title, frame[title]) for title in frame.columns]
    else:
        named_index = [title for title in frame.index.names if title not in (None, *frame.columns)]
        columns = list((frame.reset_index(named_index) if named_index else frame).items())
    series = [_polars_series(column).alias(str(title)) for title, column in columns]
    if len({column.name for column in series}) < len(series):
        raise InputError(f"{name} has two columns of one name; keep one.")
    return _typed_table(Path(name), pl.DataFrame(series), options)


def _polars_series(column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
            return pl.Series([None if cell is None else str(cell) for cell in column.to_list()])
        return column.fill_nan(None) if column.dtype.is_float() else column
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    texts = column.astype(str).to_numpy(dtype=object, na_value=None)
    return pl.Series(np.where(column.isna(), np.array(None), texts).tolist(), dtype=pl.String)


def _typed_table(path: Path, frame: pl.DataFrame, options: ReadOptions) -> Table:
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
