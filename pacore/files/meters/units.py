"""The units that a file states: in a header, in a column of their own, or in the lines above the table."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError, listing
from pacore.files.meters.headers import units_in
from pacore.files.names import header_key, words
from pacore.files.options import UNITS
from pacore.files.tables.numbers import looks_like_number
from pacore.files.tables.stamps import HOUR
from pacore.files.tables.table import Table

_LABELS = ("unit", "units", "uom", "einheit", "unite", "unidad")
_KILO = {"W": 1e-3, "k": 1.0, "M": 1e3}
_PER = re.compile(r"(?<![a-z])([km]?) ?wh(?![a-z])", re.IGNORECASE)
_CENTS = re.compile(
    r"(?<![a-z])(?:(?:euro?)?cents?|cts?|pence|rappen|øre|öre|c€|¢|(?:c|p|rp)(?=[\W_]*(?:/|per|[km]wh))"
    r"|(?<=\()p(?=\)))(?![a-z])",
    re.IGNORECASE,
)


def _in_column(table: Table) -> list[str]:
    column = table.find(*_LABELS)
    if column is None or table.kind(column) != "text":
        return []
    return table.strings(column).drop_nulls().unique().to_list()


def _above(table: Table) -> Iterator[str]:
    """Cells above the table that may give its unit. "Peak power (kW), 11" and "Name, W. Smith" do not."""
    for previous, row in zip(((), *table.preamble), table.preamble, strict=False):
        if not any(map(looks_like_number, row)):
            yield from (re.sub(r"(?i)(?<!in )(?<![\w(\[])w[. ]", "", cell) for cell in row)
        yield from (cell for label, cell in zip(previous, row, strict=False) if header_key(label) in _LABELS)


def kwh_per_reading(table: Table, columns: Sequence[int], headed: Sequence[set[str]], step: int) -> Floats:
    """Each column's factor to kWh per interval. `headed` holds the units in each one's header."""
    given = table.options.unit
    general = {unit for cell in _in_column(table) for unit in units_in(cell) or [cell]}
    general = general or {unit for cell in _above(table) for unit in units_in(cell)}
    factors, odd = [], set().union(*headed) - {"kWh"}
    for j, own in zip(columns, headed, strict=True):
        stated, where = own or general, f"{table.path}, column {table.titles([j])}"
        if len(stated) > 1 or not stated <= set(UNITS):
            raise InputError(
                f"{where} is said to be in {listing(sorted(stated))}; put one of {', '.join(UNITS)} in its "
                "header, in brackets."
            )
        unit = next(iter(stated), given)
        if given not in (None, unit):
            raise InputError(f"{where} is in {unit}, but --unit is {given}; leave out --unit, or correct it.")
        if unit is None and odd:
            raise InputError(
                f"{where} states no unit, while another column is in {listing(sorted(odd))}; put a unit in "
                "every header, or reword a name in which it is no unit."
            )
        if unit is None and step != HOUR and {"power", "leistung"} & set(words(table.header[j])):
            raise InputError(f"{where} could be power or energy; give --unit, such as kW or kWh.")
        factors.append(1.0 if unit is None else _KILO[unit[0]] * (1 if unit.endswith("h") else step / HOUR))
    return np.array(factors)


def price_divisor(table: Table, column: int) -> float:
    """100 for cents, 1000 for a price per MWh, and their product for both."""
    for texts in ([table.header[column]], _in_column(table), _above(table)):
        found = ((_PER.search(text), _CENTS.search(text)) for text in texts)
        divisors = {
            {"": 1e-3, "k": 1.0, "m": 1e3}[per[1].lower() if per else "k"] * (100 if cents else 1)
            for per, cents in found
            if per or cents
        }
        if len(divisors) > 1:
            raise InputError(f"{table.path} states several units; put one in the header: price (EUR/MWh).")
        if divisors:
            return divisors.pop()
    return 1.0
