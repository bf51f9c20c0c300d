"""The tables of a settlement, as the bytes of their files. Members' names stay text in them."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from pacore.arrays import Floats
from pacore.energy.market import Market
from pacore.energy.settlement.bills import KWH_DIGITS, Bills
from pacore.errors import InputError
from pacore.saving import FilePath

_OTHER_KINDS = (".xlsx", ".xlsm", ".xls", ".ods", ".pdf", ".html", ".json", ".parquet", ".gz", ".zip")
_INTERVAL_DIGITS = 6  # so that a year of quarter hours adds up to the bill's Wh


def bills_file(bills: Bills, path: FilePath) -> bytes:
    columns = bills.columns()
    names = columns.pop("member")
    digits = [KWH_DIGITS if title.endswith("kwh") else 2 for title in columns]
    header, figures = ["member", *columns], np.column_stack(list(columns.values())).tolist()
    if Path(path).suffix.lower() == ".xlsx":
        return _workbook(header, names, figures, digits)
    _check_csv(path, ".csv or .xlsx")
    rows = [
        [_as_text(name), *(f"{figure:.{places}f}" for figure, places in zip(row, digits, strict=True))]
        for name, row in zip(names, figures, strict=True)
    ]
    return _csv([header, *rows])


def energy_file(market: Market, path: FilePath) -> bytes:
    _check_csv(path, ".csv")
    table = pl.from_numpy(market.sharing.received).insert_column(0, pl.Series("time", _stamps(market)))
    file = io.BytesIO()
    file.write(_csv([["timestamp", *map(_as_text, market.members)]]))
    table.write_csv(file, include_header=False, float_precision=_INTERVAL_DIGITS, line_terminator="\r\n")
    return file.getvalue()


def payments_file(members: Sequence[str], labels: Sequence[str], payments: Floats) -> bytes:
    rows = ([label, *paid] for label, paid in zip(labels, payments.tolist(), strict=True))
    return _csv([["period", *map(_as_text, members)], *rows], quoted=True)


def _stamps(market: Market) -> list[str]:
    """Each interval's local start, with its offset from UTC if the data have one."""
    every = market.intervals
    if every.clock is None or every.starts is None:
        return [str(t + 1) for t in range(len(every))]
    local = np.datetime_as_string(every.clock, "s").tolist()
    if not every.absolute:
        return list(local)
    offsets = ((every.clock - every.starts) // np.timedelta64(1, "m")).tolist()
    return [
        "{}{}{:02}:{:02}".format(time, "-" if minutes < 0 else "+", *divmod(abs(minutes), 60))
        for time, minutes in zip(local, offsets, strict=True)
    ]


def _workbook(header: list[str], names: list[str], figures: list[list[float]], digits: list[int]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Bills")
        sheet.set_column(
            0, 0, min(max(map(len, [*names, header[0]])) + 3, 50), book.add_format({"num_format": "@"})
        )
        for column, places in enumerate(digits, 1):
            sheet.set_column(column, column, 15, book.add_format({"num_format": "#,##0." + "0" * places}))
        sheet.write_string(0, 0, header[0], book.add_format({"bold": True}))
        sheet.write_row(0, 1, header[1:], book.add_format({"bold": True, "align": "right"}))
        for row, (name, own) in enumerate(zip(names, figures, strict=True), 1):
            sheet.write_string(row, 0, name)
            sheet.write_row(row, 1, own)
        sheet.freeze_panes(1, 1)
    return file.getvalue()


def _check_csv(path: FilePath, endings: str) -> None:
    if (suffix := Path(path).suffix.lower()) in _OTHER_KINDS:
        raise InputError(f"This table is not written as {suffix}; end the name {path} in {endings}.")


def _csv(rows: Iterable[Sequence[object]], quoted: bool = False) -> bytes:
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC if quoted else csv.QUOTE_MINIMAL).writerows(rows)
    text = file.getvalue()
    # Excel needs the byte order mark to read names beyond ASCII.
    return (b"" if text.isascii() else codecs.BOM_UTF8) + text.encode()


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe leads.

    A name that starts with one gets another, so that no two names are written alike.
    """
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@", "'")) or name[:1] in "\t\r" else name
