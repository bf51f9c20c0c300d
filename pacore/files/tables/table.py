"""A table's cells, with typed access whose errors name the file, the line and the value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError, listing
from pacore.files.names import header_key, name_key, name_order, vocabulary
from pacore.files.options import ReadOptions
from pacore.files.tables.codes import Codes, Lookup, encode, renumber
from pacore.files.tables.numbers import CellError, Numerals
from pacore.files.tables.outline import SAMPLE_ROWS, kind
from pacore.files.tables.stamps import Stamps, parse_stamps
from pacore.wording import printable

Column = int | str

_KIND_ROWS = 60

TOTALS = vocabulary(
    "total totals grandtotal sum summe gesamt totale totaal somme mean average avg mittelwert durchschnitt "
    "moyenne"
)


@dataclass(frozen=True)
class Table:
    """The rows below a file's header, without blank ones. A column is given by position or by name."""

    path: Path
    header: tuple[str, ...]  # as written; "" for a column without a name
    cells: Sequence[pl.Series]  # text without outer spaces and null where blank, or already typed
    lines: Ints  # each row's line in the file
    options: ReadOptions
    preamble: tuple[tuple[str, ...], ...] = ()
    usual_mark: str | None = None  # the decimal mark of this kind of file
    spelling: Callable[[int], pl.Series] | None = None  # a typed column as written, by line
    origins: tuple[int, ...] = ()  # each column's position in the file
    footnotes: tuple[tuple[str, ...], ...] = ()
    units: Mapping[int, str] = field(default_factory=dict)  # by column, from a row below the header
    epoch: int = 1900  # the year from which a spreadsheet counts its days
    _known: dict[object, Any] = field(default_factory=dict, init=False, repr=False)  # parsed columns

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_header(self) -> bool:
        return any(self.header)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The header without letter case, accents, spaces and punctuation."""
        return tuple(map(header_key, self.header))

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that occurs."""
        for name in names:
            key = header_key(name)
            if key and self.keys.count(key) > 1:
                raise InputError(f"{self.path} has more than one column named {name}; keep one.")
            if key and key in self.keys:
                return self.keys.index(key)
        return None

    def require(self, *names: str) -> int:
        if (column := self.find(*names)) is None:
            found = f"its columns are {self.titles()}" if self.has_header else "it has no header"
            raise InputError(f"{self.path} needs a column named {' or '.join(names)}, but {found}.")
        return column

    def titles(self, columns: Sequence[int] | None = None) -> str:
        """Column names, for a message."""
        chosen = range(len(self.header)) if columns is None else columns
        return listing([_quoted(self.header[j]) if self.header[j] else f"number {j + 1}" for j in chosen])

    def place(self, row: int | np.integer, column: Column | None = None) -> str:
        where = f"{self.path}, line {self.lines[row]}"
        return where if column is None else f"{where}, column {self.titles([self._index(column)])}"

    def error(self, row: int | np.integer, column: Column, problem: str) -> InputError:
        """`problem` continues a sentence that starts with the cell's text, and gives the remedy."""
        cell = self.strings(column)[int(row)]
        text = "an empty cell" if cell is None else _quoted(cell)
        return InputError(f"{self.place(row, column)}: {text} {problem}.")

    def take(self, rows: Ints | Bools) -> "Table":
        chosen = pl.Series(np.flatnonzero(rows) if rows.dtype == bool else rows)
        return replace(self, cells=[cells.gather(chosen) for cells in self.cells], lines=self.lines[rows])

    def without_total(self) -> "Table":
        """The table without a last row that starts with a word such as Total."""
        column = next(cells for cells in self.cells if cells[-1] is not None)
        word = column[-1]
        # A name that other rows have too belongs to a member.
        if (
            len(self) > 1
            and isinstance(word, str)
            and header_key(word) in TOTALS
            and (column.cast(pl.String) == word).sum() == 1
        ):
            return replace(self, cells=[cells[:-1] for cells in self.cells], lines=self.lines[:-1])
        return self

    def kind(self, column: Column) -> str:
        """What a column mostly holds: "time", "number", "text", or "blank" if nothing."""
        if (key := ("kind", column)) not in self._known:
            cells = self.cells[self._index(column)]
            texts = ["0"] if cells.dtype.is_numeric() else self.head(column, _KIND_ROWS)
            kinds = ["number" if found == "missing" else found for found in map(kind, texts)]
            commonest = max(("time", "number", "text"), key=kinds.count)
            self._known[key] = "blank" if cells.null_count() == len(cells) else commonest
        return str(self._known[key])

    def blank(self, column: Column) -> Bools:
        return self.cells[self._index(column)].is_null().to_numpy()

    def strings(self, column: Column) -> pl.Series:
        """The cells as written, null where blank."""
        return self._written(column).cast(pl.String)

    def head(self, column: Column, count: int = SAMPLE_ROWS) -> list[str]:
        """The first cells that are not blank."""
        return self.cells[self._index(column)].drop_nulls().head(count).cast(pl.String).to_list()

    def text(self, column: Column, *, missing: bool = False) -> list[str]:
        """Each row's text. A blank cell is refused, or is "" if `missing`."""
        if not missing:
            self._refuse_blanks(column)
        return self.strings(column).fill_null("").to_list()

    def spellings(self, column: Column) -> pl.Series:
        """The distinct cells that are not blank."""
        if self.cells[j := self._index(column)].has_nulls():
            return self._written(j).drop_nulls().unique().cast(pl.String)
        return self._encoded(j)[0].cast(pl.String)

    def labels(self, column: Column) -> tuple[tuple[str, ...], Ints]:
        """The distinct names of a column in name order, and each row's position among them."""
        names, positions = self.label_lookup(column)
        return names, positions[:]

    def label_lookup(self, column: Column) -> tuple[tuple[str, ...], Lookup]:
        spellings, codes = self.distinct(column)
        keys = {spelling: name_key(spelling) for spelling in spellings}
        names: dict[str, str] = {}
        for spelling in name_order(spellings):
            names.setdefault(keys[spelling], normalize("NFC", spelling))
        position = {key: i for i, key in enumerate(names)}
        return tuple(names.values()), Lookup(np.array([position[keys[s]] for s in spellings]), codes)

    def distinct(self, column: Column) -> tuple[list[str], Codes]:
        """The distinct texts of a column in no set order, and each row's position among them."""
        spellings, codes = self._encoded(self._index(column))
        return spellings.cast(pl.String).to_list(), codes

    def numbers(self, column: Column, *, missing: bool = False, percent: bool = False) -> Floats:
        """Finite numbers. A blank or NaN cell is refused, or is NaN if `missing`."""
        if not percent:
            return self.matrix([column], missing=missing)[:, 0]
        j = self._index(column)
        if self.cells[j].dtype.is_numeric():
            return self.numbers(j, missing=missing)
        signed = self.strings(j).str.ends_with("%").fill_null(False).to_numpy()
        bare = [*self.cells[:j], self.strings(j).str.replace(r"\s?%$", ""), *self.cells[j + 1 :]]
        return replace(self, cells=bare).numbers(j, missing=missing) / np.where(signed, 100, 1)

    def matrix(self, columns: Sequence[Column | None], *, missing: bool = False) -> Floats:
        """Several columns of numbers, as a new (rows, columns) array. None gives a column of NaN."""
        chosen = [None if column is None else self._index(column) for column in columns]
        parsed = self._parsed([j for j in chosen if j is not None and not self.cells[j].dtype.is_numeric()])
        absent = pl.repeat(None, len(self), dtype=pl.Float64, eager=True)
        series = (absent if j is None else parsed[j] if j in parsed else self.cells[j] for j in chosen)
        frame = pl.DataFrame([_floats(cells).alias(str(k)) for k, cells in enumerate(series)])
        values = frame.to_numpy(order="c", writable=True)
        wrong = np.isinf(values) if missing else ~np.isfinite(values) & [j is not None for j in chosen]
        if wrong.any():
            row, k = np.unravel_index(wrong.argmax(), wrong.shape)
            raise self.error(int(row), chosen[k] or 0, "is not a finite number; give the value")
        return values

    def integers(self, column: Column) -> Ints:
        values = self.numbers(column)
        if (wrong := (values != np.rint(values)) | (np.abs(values) > 2**53)).any():
            raise self.error(int(wrong.argmax()), column, "is not a whole number; correct the cell")
        return values.astype(np.int64)

    def times(self, column: Column, time_of_day: Column | None = None) -> Stamps:
        """Dates and times, from one column or from a column of dates and one of times."""
        columns = tuple(self._index(each) for each in (column, time_of_day) if each is not None)
        stamps, codes = self.distinct_times(columns, self.options.dates)
        return stamps.take(codes)

    def distinct_times(
        self, columns: tuple[int, ...], order: str | None, form: str | None = None
    ) -> tuple[Stamps, Codes]:
        """As `times`, for each distinct spelling, with each row's position among them."""
        if (key := (columns, order, form)) not in self._known:
            cells, codes = self._encoded(columns[0])
            for j in columns[1:]:
                # A spreadsheet gives a bare date a time of midnight.
                dates = cells.cast(pl.String).str.replace(r"[ T]0?0:00(:00(\.0+)?)?$", "")
                times, own = self._encoded(j)
                pairs, paired = renumber(codes.astype(np.int64) * len(times) + own, len(dates) * len(times))
                codes = paired.astype(np.int32)
                cells = dates.gather(pairs // len(times)) + " " + times.gather(pairs % len(times))
            try:
                self._known[key] = parse_stamps(cells, order, form, self.epoch), codes
            except CellError as fault:
                place = self.place(np.argmax(codes == fault.index), columns[0])
                raise InputError(f"{place}: {_quoted(str(cells[fault.index]))} {fault.problem}.") from None
        found: tuple[Stamps, Codes] = self._known[key]
        return found

    def glance(self, columns: Sequence[int], rows: Ints) -> Floats:
        """Some rows as numbers, to judge columns by. What is no number is NaN."""
        frame = pl.DataFrame({str(j): self.cells[j] for j in columns})[rows]
        if all(dtype.is_numeric() for dtype in frame.dtypes):
            numbers = frame.to_numpy().astype(np.float64)
            return np.where(np.isfinite(numbers), numbers, np.nan)
        cells = pl.concat(frame.cast(pl.String).get_columns(), rechunk=True)
        mark = self.options.decimal or Numerals.of(cells.head(5000)).evident_mark() or self._mark
        if mark == "comma":
            cells = cells.str.replace(r"\.(.*,)", "$1").str.replace(",", ".")
        numbers = cells.str.replace_all(r"[,'\s]", "").cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan).reshape(len(columns), -1).T

    def _encoded(self, j: int) -> tuple[pl.Series, Codes]:
        if j not in self._known:
            self._refuse_blanks(j)
            self._known[j] = encode(self._written(j))
        found: tuple[pl.Series, Codes] = self._known[j]
        return found

    def _index(self, column: Column) -> int:
        return self.require(column) if isinstance(column, str) else column

    def _written(self, column: Column) -> pl.Series:
        j = self._index(column)
        if self.cells[j].dtype.is_numeric() and self.spelling is not None:
            return self.spelling(self.origins[j]).gather(self.lines - 1)
        return self.cells[j]

    def _refuse_blanks(self, column: Column) -> None:
        if self.cells[self._index(column)].has_nulls():
            raise self.error(int(self.blank(column).argmax()), column, "is not allowed here; fill it in")

    def _parsed(self, columns: Sequence[int]) -> dict[int, pl.Series]:
        """Text columns as floats, judged together so that one decimal mark holds for all."""
        if not columns:
            return {}
        numerals = Numerals.of(pl.concat([self.cells[j].cast(pl.String) for j in columns], rechunk=True))
        try:
            values = numerals.parse(self.options.decimal, self._mark)
        except CellError as fault:
            k, row = divmod(fault.index, len(self))
            raise self.error(row, columns[k], fault.problem) from None
        return {j: values.slice(k * len(self), len(self)) for k, j in enumerate(columns)}

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark that the table as a whole suggests."""
        texts = [cells.head(SAMPLE_ROWS) for cells in self.cells[:64] if cells.dtype == pl.String]
        return (Numerals.of(pl.concat(texts)).evident_mark() if texts else None) or self.usual_mark


def _floats(cells: pl.Series) -> pl.Series:
    return cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)


def _quoted(text: str) -> str:
    return f'"{printable(text if len(text) <= 60 else text[:57] + "...")}"'
