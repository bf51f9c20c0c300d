"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from pacore.errors import InputError
from pacore.files.names import header_key
from pacore.files.options import ReadOptions
from pacore.files.tables.assembly import assemble, tidy
from pacore.files.tables.codes import categorical, categories
from pacore.files.tables.numbers import Numerals
from pacore.files.tables.outline import SAMPLE_ROWS, Outline, find_outline
from pacore.files.tables.source import MAX_COLUMNS, Content, cell_limit, check_shape, decode
from pacore.files.tables.table import Table

# From this size on, numbers are parsed as the file is split, unless a cell needs more care.
LARGE_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
_MAX_LINE_BYTES = 32 << 20

PolarsType = pl.DataType | type[pl.DataType]


@dataclass(frozen=True)
class _Plan:
    """What a file's first lines say about the rest."""

    separator: str
    outline: Outline
    skipped: int  # lines above the body
    sample: list[list[str]]  # the body's first rows
    width: int


def read_delimited(path: Path, content: Content, options: ReadOptions, names: Collection[str]) -> Table:
    if len(content) >= LARGE_BYTES and (table := _read_clean(path, content, options, names)) is not None:
        return table
    text = decode(path, content[:])
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    utf8 = text.encode()
    del text
    plan = _plan(path, _head(path, utf8).decode(), names)
    if plan.separator == " ":
        utf8 = re.sub(rb"(?m)^ +| +$|(?<= ) +", b"", utf8)
    rows = _count_rows(path, utf8, plan)
    try:
        cells = _split(utf8, plan, [pl.String] * plan.width).get_columns()
        lines = np.arange(len(cells[0])) + plan.skipped + 1
        regular = len(lines) == rows
    except pl.exceptions.PolarsError:
        regular = False
    if not regular:
        cells, lines = _split_irregular(path, utf8.decode(), plan)
    table = assemble(path, plan.outline, tidy(cells), lines, options)
    return replace(table, usual_mark="point" if plan.separator == "," else None)


def _head(path: Path, content: Content) -> bytes:
    """Whole lines from the top: a few, and more where they are short."""
    end = 0
    for line in range(SAMPLE_ROWS):
        if end >= len(content) or (end > _HEAD_BYTES and line > 12):
            break
        start, end = end, content.find(b"\n", end) + 1 or len(content)
        if end - start > _MAX_LINE_BYTES:
            raise InputError(f"{path}, line {line + 1} is longer than {_MAX_LINE_BYTES >> 20} MiB; split it.")
    return content[:end]


def _separator(head: str) -> str:
    lines = [line[:2000] for line in head.split("\n") if line.strip(' \t\r;,|"')]
    if lines and (declared := re.fullmatch(r"sep=(.)\s*", lines[0])) and declared[1] in ",;|\t":
        return declared[1]
    late = lines[len(lines) // 2 :][:20]
    found = [mark for mark in "\t;|," if 2 * sum(mark in line for line in late) > len(late)]
    if found == [";", ","] and all(re.search(r"(^|\D),|,(\D|$)", line) is None for line in late):
        return ";"  # every comma lies between digits
    if len(found) > 1:
        import clevercsv

        dialect = clevercsv.Detector().detect("\n".join(lines[:40]), delimiters=found)
        return dialect.delimiter if dialect is not None and dialect.delimiter in found else found[0]
    spaced = bool(late) and all(" " in line.strip() for line in late)
    return found[0] if found else " " if spaced else ","


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of lines above it."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    above = 0
    try:
        for row in reader:
            yield above, [cell.strip() for cell in row]
            above = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {above + 1}: {error}; check the quotation marks.") from None


def _plan(path: Path, head: str, names: Collection[str]) -> _Plan:
    head = head.removeprefix("\ufeff")
    separator = _separator(head)
    if (widest := max(line.count(separator) for line in head.split("\n"))) > MAX_COLUMNS:
        check_shape(path, 1, widest, cell_limit(path))
    records = list(islice(_records(path, head, separator), SAMPLE_ROWS))
    rows = [row for _, row in records]
    outline = find_outline(rows, names)
    sample = rows[outline.body :]
    skipped = records[outline.body][0] if sample else head.count("\n") + 1
    return _Plan(separator, outline, skipped, sample, max(map(len, [outline.header or (), *sample])) or 1)


def _count(content: Content, character: str) -> int:
    data, piece = np.frombuffer(content, dtype=np.uint8), 1 << 18
    return sum(
        int(np.count_nonzero(data[i : i + piece] == ord(character))) for i in range(0, len(data), piece)
    )


def _count_rows(path: Path, content: Content, plan: _Plan) -> int:
    """The lines of the body, once they are known to be within the limit."""
    rows = _count(content, "\n") + (content[-1:] != b"\n") - plan.skipped
    check_shape(path, rows, plan.width, cell_limit(path, len(content)))
    return rows


def _split(source: Path | bytes, plan: _Plan, types: list[PolarsType], comma: bool = False) -> pl.DataFrame:
    return pl.read_csv(
        source,
        has_header=False,
        separator=plan.separator,
        skip_lines=plan.skipped,
        schema={str(j): dtype for j, dtype in enumerate(types)},
        decimal_comma=comma,
        glob=False,
    )


def _split_irregular(path: Path, text: str, plan: _Plan) -> tuple[list[pl.Series], np.ndarray]:
    """Rows of unequal length, stray quotation marks and cells that span lines."""
    rows, lines = [], []
    for above, row in _records(path, text, plan.separator):
        if above < plan.skipped or not any(row):
            continue
        if any(row[plan.width :]):
            raise InputError(
                f"{path}, line {above + 1} has {len(row)} cells where others have {plan.width}; remove the "
                f"extra ones, or put quotation marks around a cell that contains {plan.separator!r}."
            )
        if any(cell.count("\n") and cell.count(plan.separator) >= max(plan.width - 1, 1) for cell in row):
            raise InputError(
                f"{path}, line {above + 1} opens a quotation that runs over other rows; close it."
            )
        rows.append((row + [""] * plan.width)[: plan.width])
        lines.append(above + 1)
    cells = [pl.Series([row[j] for row in rows], dtype=pl.String) for j in range(plan.width)]
    return cells, np.array(lines, dtype=np.int64)


def _read_clean(path: Path, content: Content, options: ReadOptions, names: Collection[str]) -> Table | None:
    """The table in one pass, or None unless it is UTF-8 with plain numbers."""
    if content.find(b"\n", 0, _MAX_LINE_BYTES) < 0 or b"\0" in (head := _head(path, content)):
        return None
    try:
        plan = _plan(path, head.decode(), names)
    except UnicodeDecodeError:
        return None
    sample = pl.Series([cell for row in plan.sample for cell in row[:64] if cell], dtype=pl.String)
    mark = Numerals.of(sample).evident_mark() or ("point" if plan.separator == "," else None)
    if mark is None or options.decimal not in (None, mark) or plan.separator == " ":
        return None
    rows = _count_rows(path, content, plan)
    source = content if isinstance(content, bytes) else path.absolute()
    try:
        frame = _split(source, plan, _types(plan, names, mark), comma=mark == "comma")
    except pl.exceptions.PolarsError:
        return None
    if len(frame) != rows:
        return None
    cells = frame.get_columns()
    texts = [j for j, dtype in enumerate(frame.dtypes) if dtype != pl.Float64]
    if mark == "comma":
        # The parser would take the thousands separator of 1.234 for a decimal point.
        above = b"".join(head.splitlines(keepends=True)[: plan.skipped]).count(b".")
        in_texts = sum(cells[j].cast(pl.String).str.count_matches(".", literal=True).sum() for j in texts)
        if _count(content, ".") != above + in_texts:
            return None
    for j in texts:
        if cells[j].dtype == pl.String or not tidy([distinct := categories(cells[j])])[0].equals(distinct):
            [cells[j]] = tidy([cells[j].cast(pl.String)])

    def spelling(j: int) -> pl.Series:
        [written] = tidy([_split(source, plan, [pl.String] * plan.width)[:, j]])
        return pl.concat([written.clear(plan.skipped), written])

    lines = np.arange(plan.skipped + 1, plan.skipped + 1 + len(frame))
    return replace(assemble(path, plan.outline, cells, lines, options), usual_mark=mark, spelling=spelling)


def _types(plan: _Plan, names: Collection[str], mark: str) -> list[PolarsType]:
    """Floats wherever the first rows hold only numbers. Whole numbers under a known name may be labels."""
    digits = "0123456789+-eE" + ("." if mark == "point" else ",")
    keys = {header_key(name) for name in names}
    header = [*(plan.outline.header or ()), *[""] * plan.width]
    rows = (row + [""] * (plan.width - len(row)) for row in plan.sample)
    types: list[PolarsType] = []
    for name, cells in zip(header, zip(*rows, strict=True), strict=False):
        joined = "".join(cells)
        dashed = any(cell.count("-") > 1 and "e" not in cell.lower() for cell in cells[:2])
        label = joined.isdigit() and header_key(name) in keys
        types.append(pl.String if joined.strip(digits) or dashed or label else pl.Float64)
    texts = [j for j, dtype in enumerate(types) if dtype == pl.String]
    # In a long table every text repeats, so each is stored and parsed once.
    if len(texts) < 16 and any(
        2 * len({tuple(row[j : j + 1]) for row in plan.sample}) < len(plan.sample) for j in texts
    ):
        return [categorical() if dtype == pl.String else dtype for dtype in types]
    return types
