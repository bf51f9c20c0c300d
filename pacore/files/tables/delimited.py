"""CSV and its relatives. polars splits every line."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pacore.arrays import Ints
from pacore.errors import InputError
from pacore.files.names import header_key
from pacore.files.options import ReadOptions
from pacore.files.tables.assembly import assemble, tidy, top_rows
from pacore.files.tables.codes import categorical, categories
from pacore.files.tables.numbers import Numerals
from pacore.files.tables.outline import SAMPLE_ROWS, Sought, find_outline
from pacore.files.tables.source import Content, cell_limit, check_shape, decode
from pacore.files.tables.table import Table

# From this size on, numbers are parsed as the file is split, unless a cell needs more care.
LARGE_BYTES = 1 << 17
_HEAD_BYTES = 1 << 16

PolarsType = pl.DataType | type[pl.DataType]


def read_delimited(path: Path, content: Content, options: ReadOptions, sought: Sought) -> Table:
    if len(content) >= LARGE_BYTES:
        with suppress(InputError, UnicodeDecodeError, pl.exceptions.PolarsError):
            if (table := _read_typed(path, content, options, sought)) is not None:
                return table
    text = decode(path, content[:])
    separator = _separator(text)
    cells, lines = _split_text(path, text, separator)
    outline = find_outline(top_rows(cells), sought)
    table = assemble(path, outline, [c[outline.body :] for c in cells], lines[outline.body :], options)
    return replace(table, usual_mark="point" if separator == "," else None)


def _separator(text: str) -> str:
    lines = [line[:1000] for line in text[: 4 * _HEAD_BYTES].splitlines()[:SAMPLE_ROWS]]
    lines = [line for line in lines if line.strip(' \t;,|"') and not line.startswith("# ")]
    sample = "\n".join(lines if len(lines) < 24 else lines[:4] + lines[-20:])
    present = [mark for mark in "\t;|," if mark in sample]
    if len(present) < 2:  # nothing to choose, and clevercsv takes a quarter of a second to load
        return present[0] if present else " " if all(" " in line.strip() for line in lines[-3:]) else ","
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or present[0]


def _split(
    source: Path | bytes, separator: str, types: list[PolarsType], skip: int, comma: bool = False
) -> list[pl.Series]:
    schema = {str(j): dtype for j, dtype in enumerate(types)}
    return pl.read_csv(
        source,
        has_header=False,
        separator=separator,
        skip_lines=skip,
        schema=schema,
        decimal_comma=comma,
        glob=False,
    ).get_columns()


def _split_text(path: Path, text: str, separator: str) -> tuple[list[pl.Series], Ints]:
    """Every row as text, with its line."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$|(?<= ) +", "", text)
    elif ' "' in text or '" ' in text:
        edge = rf"[{separator}\n]"
        text = re.sub(rf'(?<={edge}) *("[^"\n]*") *(?={edge})', r"\1", f"\n{text}\n")[1:-1]
    limit = cell_limit(path, len(text))
    check_shape(path, text.count("\n"), 1, limit)
    written = pl.Series([text]).str.split("\n")[0]
    width = int(written.str.count_matches(separator, literal=True).to_numpy().max()) + 1
    check_shape(path, len(written), width, limit)
    try:
        # The added line sets the width, and keeps polars from taking a leading "x^" for a zlib stream.
        cells = [
            c[1:]
            for c in _split(f"{separator * (width - 1)}.\n{text}".encode(), separator, [pl.String] * width, 0)
        ]
    except pl.exceptions.PolarsError:
        plain = rf'(?:=?"(?:[^"]|"")*"|[^"{separator}]*)'
        line = (written.str.contains(rf"^{plain}(?:[{separator}]{plain})*$").arg_min() or 0) + 1
        raise InputError(f"{path}, line {line} has a stray quotation mark; remove it, or close it.") from None
    lines = np.arange(len(cells[0])) + 1
    if len(lines) < len(written) - text.endswith("\n"):  # some cells span lines
        for column in cells:
            breaks = column.str.count_matches("\n").fill_null(0).to_numpy().astype(np.int64)
            marks = column.str.count_matches(separator, literal=True).fill_null(0).to_numpy()
            if (swallows := (breaks > 0) & (marks >= max(width - 1, 1))).any():
                line = lines[swallows.argmax()]
                raise InputError(
                    f"{path}, line {line} opens a quotation that runs over other rows; close it."
                )
            lines += np.cumsum(breaks) - breaks
    return tidy(cells), lines


def _count(content: Content, character: str) -> int:
    data, piece = np.frombuffer(content, dtype=np.uint8), 1 << 18
    return sum(
        int(np.count_nonzero(data[i : i + piece] == ord(character))) for i in range(0, len(data), piece)
    )


def _read_typed(path: Path, content: Content, options: ReadOptions, sought: Sought) -> Table | None:
    """The table in one pass over the file, or None unless it is UTF-8 with plain numbers."""
    end = 0
    for line in range(SAMPLE_ROWS):
        if end < _HEAD_BYTES or line < 4:
            end = content.find(b"\n", end) + 1 or len(content)
    head = content[:end].decode("utf-8-sig")
    if "\0" in head or head.count("\r") > head.count("\n") or (separator := _separator(head)) == " ":
        return None
    top, lines = _split_text(path, head, separator)
    outline = find_outline(top_rows(top), sought)
    sample = [column[outline.body :] for column in top]
    mark = Numerals.of(pl.concat(sample[:64])).evident_mark() or ("point" if separator == "," else None)
    if outline.header is None or not len(sample[0]) or mark is None or options.decimal not in (None, mark):
        return None
    above = int(lines[outline.body]) - 1
    rows = _count(content, "\n") + (content[-1:] != b"\n") - above
    check_shape(path, rows, len(top), cell_limit(path, len(content)))
    source = content if isinstance(content, bytes) else path.absolute()
    if content[:1] == b"x":
        source = b"\xef\xbb\xbf" + content[:]  # as above
    known = set(map(header_key, sought.names))
    labels = [j for j, title in enumerate((outline.header or ())[:64]) if header_key(title) in known]
    cells = _split(source, separator, _types(sample, mark, labels), above, comma=mark == "comma")
    texts = [j for j, column in enumerate(cells) if column.dtype != pl.Float64]
    if len(cells[0]) != rows:
        return None
    if mark == "comma":
        # The parser would take the thousands separator of 1.234 for a decimal point.
        dots = "".join(head.split("\n")[:above]).count(".")
        dots += sum(int(cells[j].str.count_matches(".", literal=True).sum()) for j in texts)
        if _count(content, ".") != dots:
            return None
    for j in texts:
        # In a long table every text repeats, so each is stored and tidied once.
        if len(cells) < 16 and any(2 * sample[k].n_unique() < len(sample[k]) for k in texts):
            cells[j] = categorical(cells[j])
        if cells[j].dtype == pl.String or not tidy([distinct := categories(cells[j])])[0].equals(distinct):
            [cells[j]] = tidy([cells[j].cast(pl.String)])

    def spelling(j: int) -> pl.Series:
        [written] = tidy([_split(source, separator, [pl.String] * len(top), above)[j]])
        return pl.concat([written.clear(above), written])

    table = assemble(path, outline, cells, np.arange(above + 1, above + 1 + rows), options)
    return replace(table, usual_mark=mark, spelling=spelling)


def _types(sample: list[pl.Series], mark: str, labels: list[int]) -> list[PolarsType]:
    """Floats wherever the first rows hold only numbers. Whole numbers in the columns `labels` stay text."""
    cells = pl.concat(sample, rechunk=True)

    def throughout(pattern: str) -> list[bool]:
        fits = cells.str.contains(pattern).fill_null(True).to_numpy()
        return [bool(own.all()) for own in fits.reshape(len(sample), -1)]

    plain = throughout(rf"^[+-]?[0-9]*[{'.' if mark == 'point' else ','}]?[0-9]+(?:[eE][+-]?[0-9]+)?$")
    whole = throughout("^[0-9]+$")
    return [
        pl.Float64 if plain[j] and not (j in labels and whole[j]) else pl.String for j in range(len(sample))
    ]
