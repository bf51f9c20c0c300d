"""The units that a file states: in a header, in a column of text, or in the lines above the table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from pacore.arrays import Bools, Floats
from pacore.errors import InputError, check_choice, listing
from pacore.files.meters.layout import column
from pacore.files.meters.reader import Cells
from pacore.files.meters.vocabulary import abbreviated, terms, units_in
from pacore.files.names import header_key, name_order
from pacore.files.options import PRICE_UNITS, UNITS
from pacore.files.tables.numbers import looks_like_number
from pacore.files.tables.table import Table

_LABELS = ("unit", "units", "uom", "einheit", "eenheid", "unite", "unidad")
_NO_ENERGY = re.compile(r"(?i)\b(?:m[3³]|k?varh?|therms?|ccf)\b")
_KILO = {"W": 1e3, "k": 1.0, "M": 1e-3}
_PER = re.compile(r"(?<![a-z])([km]?) ?wh(?![a-z])", re.IGNORECASE)
_CENTS = re.compile(
    r"(?<![a-z])(?:(?:euro?)?cents?|cts?|pence|rappen|øre|öre|snt|c€|¢|(?:c|p|rp)(?=[\W_]*(?:/|per|[km]wh))"
    r"|(?<=\()p(?=\)))(?![a-z])",
    re.IGNORECASE,
)
_DIVISORS = {"Wh": 1e-3, "kWh": 1.0, "MWh": 1e3, "ct": 100.0, "ct/Wh": 0.1, "ct/MWh": 1e5}
# No currency in wide use prices a kWh above this, and no market prices a MWh below it for long.
_DOUBTFUL_PRICE = 5


def _around(table: Table) -> Iterator[str]:
    """Cells around the table that may give its unit. "Peak power (kW), 11" and "Name, W. Smith" do not."""
    for previous, row in zip(
        ((), *table.preamble, *table.footnotes), (*table.preamble, *table.footnotes), strict=False
    ):
        if not any(map(looks_like_number, row)):
            yield from (re.sub(r"(?i)(?<!in )(?<![\w(\[])w[. ]", "", cell) for cell in row)
        yield from (cell for label, cell in pairwise(row) if cell in UNITS and not looks_like_number(label))
        yield from (cell for label, cell in zip(previous, row, strict=False) if header_key(label) in _LABELS)


def _unit_column(cells: Cells, find: Callable[[str], set[str]]) -> int | None:
    """The text column that gives each row's unit. Of several, it is the first after the values."""
    table, member = cells.table, cells.layout.member

    def gives_unit(j: int) -> bool:
        return table.keys[j] in _LABELS or all(
            find(text) or _NO_ENERGY.search(text) for text in table.spellings(j).head(50)
        )

    texts = {j for j in range(len(table.header)) if table.kind(j) == "text"} - {
        member and column(table, member)
    }
    return min(filter(gives_unit, texts), key=lambda j: (j < cells.columns[0], j), default=None)


@dataclass(frozen=True)
class Units:
    sizes: Floats  # each cell is divided by its own, to give kWh, kW or money per kWh
    written: list[str]
    assumed: bool
    column: int | None  # the one that gives the units, if any
    power: Bools = field(default_factory=lambda: np.zeros(1, dtype=bool))  # for each member, or for all


def energy_units(cells: Cells) -> Units:
    table, layout, given = cells.table, cells.layout, cells.table.options.unit
    names = name_order(layout.members) or [""] * len(cells.columns)  # a member's name states no unit
    headed = [
        units_in(table.header[j].replace(name, "", 1)) or units_in(table.units.get(j, ""))
        for name, j in zip(names, cells.columns, strict=True)
    ]
    mentioned = [units_in(table.header[j]) for j in cells.columns]
    if all(own == mentioned[0] for own in mentioned):  # then it is no part of one member's name
        headed = [own or mentioned[0] for own in headed]
    general = {unit for cell in _around(table) for unit in units_in(cell)}
    j = _unit_column(cells, units_in)
    if layout.unit is not None:
        check_choice("The layout's unit", layout.unit, UNITS)
        headed = [{layout.unit}] * len(headed)
    elif j is not None:
        said = {text: listing(sorted(units_in(text))) or text for text in table.spellings(j)}
        if set(said) != {"W"} or table.keys[j] in _LABELS:
            general = set(said.values())
            if (
                len(general) > 1
                and general <= {"Wh", "kWh", "MWh"}
                and not (any(headed) or table.cells[j].has_nulls())
            ):
                factors = table.strings(j).replace_strict(
                    {text: _KILO[unit[0]] for text, unit in said.items()}
                )
                return Units(factors.to_numpy()[:, None], sorted(general), False, j)
            headed = [general if table.header[j] == "block" else own | general for own in headed]
        elif not (given or any(headed) or general):
            raise InputError(
                f"{table.path}: the W in column {table.titles([j])} could be a unit or a status; give --unit."
            )
    odd = set().union(*headed) - {"kWh"}
    units = [_one_unit(table, j, own or general, odd) for j, own in zip(cells.columns, headed, strict=True)]
    power = np.array([not unit.endswith("h") for unit in units])
    if power.any() != power.all() and not layout.members:
        raise InputError(
            f"{table.path}: {table.titles(cells.columns)} mix power and energy, and cannot be summed."
        )
    factors_by_column = np.array([_KILO[unit[0]] for unit in units])
    assumed = not (given or general or all(headed))
    return Units(factors_by_column, sorted(set(units)), assumed, j, power if layout.members else power[:1])


def _one_unit(table: Table, j: int, stated: set[str], odd: set[str]) -> str:
    given = table.options.unit
    unit = next(iter(stated), given)
    if len(stated) > 1 or not stated <= set(UNITS):
        fault = (
            f"is said to be in {listing(sorted(stated))}; choose its rows with --where, or give a --layout "
            f"with one unit of {', '.join(UNITS)}"
        )
    elif given not in (None, unit):
        fault = f"is in {unit}, but --unit is {given}; leave out --unit, or correct it"
    elif unit is None and odd:
        fault = (
            f"states no unit, while another column is in {listing(sorted(odd))}; put a unit in every header, "
            "or reword a name in which it is no unit"
        )
    else:
        return unit or "kWh"
    raise InputError(f"{table.path}, column {table.titles([j])} {fault}.")


def refuse_unlabelled_power(cells: Cells) -> None:
    """For readings without a unit that are not hourly."""
    for j in cells.columns:
        if terms(cells.table.header[j]) & {
            "power",
            "leistung",
            "puissance",
            "vermogen",
            "potencia",
            "potenza",
        }:
            raise InputError(
                f"{cells.table.path}, column {cells.table.titles([j])} could be power or energy; give "
                "--unit, such as kW or kWh."
            )


def _price_unit(text: str) -> set[str]:
    per, cents = _PER.search(abbreviated(text)), _CENTS.search(text)
    unit = {"": "Wh", "k": "kWh", "m": "MWh"}[per[1].lower() if per else "k"]
    return {f"ct/{unit}".removesuffix("/kWh") if cents else unit} if per or cents else set()


def price_units(cells: Cells) -> Units:
    table, layout = cells.table, cells.layout
    given = layout.unit or table.options.price_unit
    given = next((unit for unit in PRICE_UNITS if unit.lower() == (given or "").lower()), None)
    texts = _unit_column(cells, _price_unit)
    general = [[] if texts is None else table.spellings(texts).to_list(), list(_around(table))]
    units, assumed = [], False
    for k, j in enumerate(cells.columns):
        sources = [] if layout.unit and given else [[table.header[j], table.units.get(j, "")], *general]
        stated = next(filter(None, (set().union(*map(_price_unit, each)) for each in sources)), set())
        if len(stated) > 1:
            raise InputError(f"{table.path} states several units; put one in the header: price (EUR/MWh).")
        known = cells.values[:, k][~np.isnan(cells.values[:, k])]
        median = float(np.median(known)) if len(known) and not stated else None
        place = f"{table.path}, column {table.titles([j])} states no unit, and its median is {median or 0:g}"
        if median is not None and given is None and median > _DOUBTFUL_PRICE:
            raise InputError(f"{place}; give --price-unit kWh, MWh or ct.")
        if median is not None and not layout.unit and given in ("MWh", "ct") and np.abs(known).max() < 1:
            raise InputError(
                f"{place}, so --price-unit {given} may be meant for another file. Give it by file, as in "
                "--price-unit buy=MWh, or put the unit in this file's header."
            )
        units.append(next(iter(stated), given or "kWh"))
        assumed = assumed or not (stated or given)
    return Units(np.array([_DIVISORS[unit] for unit in units]), sorted(set(units)), assumed, texts)
