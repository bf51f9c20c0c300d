"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from pacore.errors import InputError, listing
from pacore.files.names import name_key
from pacore.files.options import ReadOptions
from pacore.files.tables.assembly import assemble, tidy, top_rows
from pacore.files.tables.numbers import looks_like_number
from pacore.files.tables.outline import SAMPLE_ROWS, Sought, find_outline
from pacore.files.tables.source import MAX_BYTES, check_shape, check_size, expansion_limit
from pacore.files.tables.table import Table

# A sheet is held whole, blank cells included, at some 80 bytes a cell.
MAX_SHEET_CELLS = 10_000_000
_ERROR_TYPE = re.compile(rb""" t=["']e["'](?=[^<>]*>)""")
_UNCALCULATED = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_DAMAGE = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_workbook(path: Path, content: bytes, options: ReadOptions, sought: Sought) -> Table:
    try:
        book = fastexcel.read_excel(_errors_as_text(content) if _check_extent(path, content) else content)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            epoch = 1904 if re.search(rb"date1904=.(?:1|true)", archive.read("xl/workbook.xml")) else 1900
        sheet = _choose_sheet(path, book, options.sheet)
        # Text rounds a number to nine decimals, and only a number or a truth value converts to a boolean.
        texts, numbers, numeric = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars().get_columns()
            for dtype in ("string", "float", "boolean")
        )
    except InputError:
        raise
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path} is not a readable xlsx workbook ({cause}); save it as xlsx or CSV."
        ) from None
    if not texts:
        raise InputError(f"{path}: sheet {sheet} is empty; choose another with --sheet.")
    # A time of day comes with the first date of the workbook's calendar, and 24:00 with the second.
    texts = [
        column.str.replace(r"^(?:1900-01-01|1904-01-02) 00:00:00", "24:00:00").str.replace(
            r"^(?:1899-12-3[01]|1904-01-01) ", ""
        )
        for column in tidy(texts)
    ]
    outline = find_outline(top_rows(texts), sought)
    cells = [
        _column(*(c[outline.body :] for c in views)) for views in zip(texts, numbers, numeric, strict=True)
    ]
    lines = np.arange(outline.body, len(texts[0])) + 1
    table = assemble(path, outline, cells, lines, options)
    return replace(table, usual_mark="point", spelling=texts.__getitem__, epoch=epoch)


def _column(texts: pl.Series, numbers: pl.Series, numeric: pl.Series) -> pl.Series:
    is_number = numeric.is_not_null() & ~texts.is_in(["true", "false"]).fill_null(False)
    if (is_number | texts.is_null()).all():
        return numbers
    return numbers.cast(pl.String).str.strip_suffix(".0").zip_with(is_number, texts)


def _choose_sheet(path: Path, book: fastexcel.ExcelReader, wanted: str | None) -> str:
    sheets = book.sheet_names
    for sheet in sheets:
        if wanted is not None and name_key(sheet) == name_key(wanted):
            return sheet
    if wanted is None and len(sheets) > 1:
        loaded = (
            book.load_sheet(sheet, header_row=None, n_rows=SAMPLE_ROWS, dtypes="string") for sheet in sheets
        )
        sheets = [sheet.name for sheet in loaded if _holds_data(sheet.to_polars())] or sheets[:1]
    if wanted is not None or len(sheets) != 1:
        lacks = "" if wanted is None else f", but none named {wanted}"
        raise InputError(f"{path} has the sheets {listing(sheets)}{lacks}; choose one with --sheet.")
    return sheets[0]


def _holds_data(top: pl.DataFrame) -> bool:
    """A sheet of notes is one column without a number."""
    return top.width > 1 or any(looks_like_number(cell) for column in top for cell in column.drop_nulls())


def _errors_as_text(content: bytes) -> bytes:
    """The workbook with #DIV/0! and its like as text cells. The parser would give them as blanks."""
    mended = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(mended, "w") as copy:
        for part in archive.infolist():
            xml = _UNCALCULATED.sub(rb'\1 t="e"><v>#FORMULA NOT CALCULATED</v></c>', archive.read(part))
            copy.writestr(part.filename, _ERROR_TYPE.sub(b' t="str"', xml))
    return mended.getvalue()


def _check_extent(path: Path, content: bytes) -> bool:
    """Refuse what would fill the memory: a huge part, a far-off cell, or a long text used countless times.

    Returns whether any cell holds an error.
    """
    errors = False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{path} is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV."
            )
        check_size(path, sum(part.file_size for part in parts), expansion_limit(len(content)))
        longest_text = text_cells = 0
        for part in parts:
            rows = columns = row_tags = 0
            for xml in _pieces(archive, part):
                if "sharedstrings" in part.filename.lower():
                    longest_text = max(longest_text, *map(len, xml.split(b"si>")))
                    continue
                errors = errors or bool(
                    _ERROR_TYPE.search(xml) or (b"</f>" in xml and _UNCALCULATED.search(xml))
                )
                text_cells += xml.count(b't="s"')
                row_tags += xml.count(b"row>") + xml.count(b"row/>")
                rows = max(rows, row_tags, *map(int, set(re.findall(rb" r=.[A-Za-z]*([0-9]{1,12})", xml))))
                columns = max(
                    columns, 1, *map(_column_number, set(re.findall(rb" r=.([A-Za-z]{1,9})[0-9]", xml)))
                )
            check_shape(path, rows, columns, MAX_SHEET_CELLS)
        check_size(path, longest_text * text_cells, MAX_BYTES)
    return errors


def _pieces(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part's bytes, in pieces that overlap so that no tag is lost between two."""
    with archive.open(part) as stream:
        tail = b""
        while piece := stream.read(4 << 20):
            yield tail + piece
            tail = piece[-24:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters.upper())))
