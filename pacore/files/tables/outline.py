"""Where a table starts: below any titles and key-value lines, with or without a header."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import median_low

from pacore.files.names import header_key
from pacore.files.tables.numbers import MISSING, looks_like_number

Row = Sequence[str]

# Enough rows to pass any preamble, and enough columns to tell a header from data.
SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 64

DATE_LIKE = re.compile(
    r"(?:[^\W\d]{2,10}\.?,? )?"  # a weekday
    r"(?:\d{4}[-/.年]\s?\d{1,2}[-/.月]\s?\d|\d{1,2}[-/.]\s?\d{1,2}[-/.]\s?\d\d(?:\d\d)?\b|\d{8}[T :_]\d"
    r"|\d{1,4}(?:st|nd|rd|th)?[-/. ]+[^\W\d]{3,9}[-/., ]+\d\d|[^\W\d]{3,9}\.? \d{1,2}\w{0,2},? \d{4})"
    r"|\d{1,2}:\d\d"
)
_UNIT_LIKE = re.compile(r"[(\[]?([km]?wh?|(\w{1,4}|[€$£])/[km]wh)[)\]]?", re.IGNORECASE)
OTHER_UNIT = re.compile(
    r"-|° ?[cf]|℃|%|[€$£]|eur|usd|gbp|chf|m³|m3|m/s|hz|k?wh?/m[²2]|k?va(?:rh?)?|degc|v", re.IGNORECASE
)


@lru_cache(maxsize=4096)
def kind(cell: str) -> str:
    """One of "blank", "missing", "time", "number" and "text"."""
    if not cell:
        return "blank"
    if cell.lower() in MISSING:
        return "missing"
    if DATE_LIKE.match(cell):
        return "time"
    return "number" if looks_like_number(cell) else "text"


@dataclass(frozen=True)
class Sought:
    """What a reader knows of the table that it wants."""

    names: Collection[str] = ()  # column names
    locate: Callable[[Sequence[Row]], int | None] | None = None  # the header's row from 1, or 0 for none
    notes: bool = False  # whether the reader deals with notes beside and among the rows


@dataclass(frozen=True)
class Outline:
    preamble: tuple[tuple[str, ...], ...]
    header: tuple[str, ...] | None
    body: int  # the index of the first row below the header
    units: tuple[str, ...] = ()  # a row of units below the header
    notes: bool = False


def find_outline(rows: Sequence[Row], sought: Sought) -> Outline:
    """`rows` are a file's first rows."""
    located = sought.locate(rows) if sought.locate else None
    head, body = _find_header(rows, sought.names) if located is None else (located - 1, located)
    if head < 0:
        return Outline(tuple(map(tuple, rows[:body])), None, body)
    units: Row = ()
    for i, row in enumerate(rows[body : body + 3], body):
        if {"number", "time"} & set(map(kind, row[:_SAMPLE_COLUMNS])):
            break
        cells = [cell for cell in row[1:] if cell and not OTHER_UNIT.fullmatch(cell)]
        if _is_units(row) or (cells and all(map(_UNIT_LIKE.fullmatch, cells)) and row != rows[head]):
            units, body = row, i + 1
    return Outline(tuple(map(tuple, rows[:head])), tuple(rows[head]), body, tuple(units), sought.notes)


def _find_header(rows: Sequence[Row], names: Collection[str]) -> tuple[int, int]:
    """The header's row, or -1 if there is none, and the first row below it."""
    kinds = {i: [kind(cell) for cell in row[:_SAMPLE_COLUMNS]] for i, row in enumerate(rows) if any(row)}
    typed = [i for i, row in kinds.items() if "number" in row or "time" in row]
    late = (typed or list(kinds))[len(typed or kinds) // 2 :]
    columns = _column_kinds([kinds[i] for i in late])
    data = {j for j, column in columns.items() if column != "text"}
    keys = {header_key(name) for name in names}

    def at(i: int, j: int) -> str:
        return kinds[i][j] if j < len(kinds[i]) else "blank"

    @cache
    def filled(i: int) -> int:
        return sum(at(i, j) != "blank" for j in columns)

    def covers(i: int) -> bool:
        return filled(i) >= min(2, len(columns)) and 2 * filled(i) > len(columns)

    def is_data(i: int) -> bool:
        return all(at(i, j) != "text" for j in data) and any(at(i, j) == columns[j] for j in data)

    def known(i: int) -> int:
        return sum(header_key(rows[i][j]) in keys for j, found in enumerate(kinds[i]) if found == "text")

    def may_head(i: int) -> bool:
        dated = any(at(i, j) == "time" for j in data if columns[j] == "time")
        # A corner cell may be blank, as above a column of time stamps or of row names.
        corner = at(i, 0) == "blank" and 0 in columns and filled(i) == len(columns) - 1
        worded = not data or corner or any(at(i, j) == "text" for j in data) or kinds[i].count("time") > 3
        return (covers(i) or corner) and worded and not dated and not _is_units(rows[i])

    usual = median_low(map(filled, late)) if late else 0
    first = next((i for i in kinds if is_data(i) and filled(i) >= usual and not may_head(i)), 0)

    def merit(i: int) -> tuple[bool, int, bool, int, int]:
        """Complete, with known names, above the data, and the nearest to it of those with most names."""
        complete = all(at(i, j) != "blank" for j in columns if j)
        named = {rows[i][j] for j in data if at(i, j) == "text"}
        return complete, known(i), i < first, len(named), -abs(i - first)

    candidates = [i for i in kinds if (i < first or not (data or names) or known(i)) and may_head(i)]
    if not candidates:
        body = next((i for i in kinds if (is_data(i) or covers(i)) and not rows[i][0].startswith("#")), 0)
        return -1, body
    head = rows.index(rows[max(candidates, key=merit)])  # exports joined end to end repeat it
    return head, head + 1


def _column_kinds(rows: Sequence[Row]) -> dict[int, str]:
    """The commonest kind of each column that holds more than a stray note."""
    columns = {}
    for j in range(max(map(len, rows), default=0)):
        found = ["number" if row[j] == "missing" else row[j] for row in rows if j < len(row)]
        commonest = max(("time", "number", "text"), key=found.count)
        if 10 * found.count(commonest) >= len(rows):
            columns[j] = commonest
    return columns


def _is_units(row: Row) -> bool:
    """A second header line, with a unit under each name."""
    cells = [cell for cell in row[1:] if cell]
    units = [cell for cell in cells if _UNIT_LIKE.fullmatch(cell)]
    bracketed = bool(units) and all(cell[0] in "[(" for cell in cells)
    if bracketed or header_key(row[0]) in ("unit", "units", "einheit") or not row[0]:
        return bool(cells) and all(cell in units or bracketed or OTHER_UNIT.fullmatch(cell) for cell in cells)
    return kind(row[0]) in ("missing", "text") and len(set(units)) < len(units) == len(cells)
