"""Numbers as people write them. The cells themselves must show which mark is the decimal one."""

import re
from dataclasses import dataclass

import polars as pl

MISSING: tuple[str, ...] = ("na", "n/a", "#n/a", "#nv", "nan", "null", "none", "-", "--", "–", "—", "?")
MISSING += ("n.a.", "k.a.", "k. a.", "n.v.", "n.d.", "n/d")

_CURRENCY = "[$€£¥₹]"
_SPACERS = "[ \u00a0\u202f\u2009'’]"
_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}


def _grammar(mark: str) -> str:
    decimal, group = (re.escape(_MARKS[name]) for name in (mark, _OTHER[mark]))
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}|(?:{_SPACERS}[0-9]{{3}})+)"
    return rf"^[+-]?(?:(?:[0-9]+|{grouped})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][+-]?[0-9]+)?$"


_GRAMMAR = {mark: _grammar(mark) for mark in _MARKS}
_NUMBER_LIKE = re.compile(
    rf"[(+\-−]?{_CURRENCY}?\s?[+\-−]?[.,]?\d(?:[\d.,]|{_SPACERS})*(?:[eE][+-]?\d+)?\s?(?:%|{_CURRENCY})?[)-]?"
)


def looks_like_number(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell) is not None


class CellError(Exception):
    """What is wrong with one cell of a series. The table adds the place and the cell's text."""

    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem


def refuse_first(wrong: pl.Series, problem: str) -> None:
    if wrong.any():
        raise CellError(wrong.arg_true()[0], problem)


@dataclass(frozen=True)
class Numerals:
    """Cells without currency signs, and the decimal marks under which each is a number."""

    cells: pl.Series
    valid: dict[str, pl.Series]

    @classmethod
    def of(cls, cells: pl.Series) -> "Numerals":
        if cells.str.contains(r"[^0-9.,eE+]-|[^0-9.,eE+-]|-$").any():
            cells = (
                cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
                .str.replace(rf"\s?{_CURRENCY}\s?", "")
                .str.replace(r"^[−–]", "-")
                .str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
            )
        return cls(cells, {mark: cells.str.contains(grammar) for mark, grammar in _GRAMMAR.items()})

    def only(self, mark: str) -> pl.Series:
        return self.valid[mark] & ~self.valid[_OTHER[mark]]

    def evident_mark(self) -> str | None:
        """The mark that most cells call for, if any does."""
        votes = {mark: self.only(mark).sum() for mark in _MARKS}
        return max(votes, key=votes.__getitem__) if any(votes.values()) else None

    def either_way(self) -> pl.Series:
        """Where 1.234 or 1,234 stands."""
        return self.valid["point"] & self.valid["comma"] & self.cells.str.contains("[.,]")

    def parse(self, option: str | None, usual: str | None) -> pl.Series:
        """Floats, null where missing. `usual` is the mark that the rest of the file suggests."""
        refuse_first(~(self.valid["point"] | self.valid["comma"]), "is not a finite number; correct the cell")
        doubtful = self.either_way()
        mark = (option if doubtful.any() else None) or self.evident_mark() or usual
        if option is None:
            group = _MARKS[_OTHER[mark or "point"]]
            grouped = self.cells.str.contains(group, literal=True)
            # A thousands separator is believed only where some cell, such as 1,234.5, proves its use.
            if mark is None or not (grouped & self.only(mark)).any():
                refuse_first(
                    doubtful if mark is None else doubtful & grouped,
                    "could have a decimal mark or a thousands separator; give --decimal point or "
                    "--decimal comma",
                )
        mark = mark or "point"
        refuse_first(
            ~self.valid[mark],
            f"is not a number with a decimal {mark}, as the others are; use one decimal mark throughout "
            "the file, and check --decimal",
        )
        plain = self.cells.str.replace_all(f"[{_MARKS[_OTHER[mark]]}]|{_SPACERS}", "")
        return plain.str.replace(",", ".", literal=True).cast(pl.Float64)
