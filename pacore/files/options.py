"""What a user can say to settle an ambiguous file. Each field is the command-line option of that name."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from pacore.errors import InputError, check_choice

UNITS = ("Wh", "kWh", "MWh", "W", "kW", "MW")

_CHOICES = {
    "decimal": ("point", "comma"),
    "dates": ("dmy", "mdy", "ymd"),
    "stamps": ("start", "end"),
    "unit": UNITS,
}
_SPELLINGS = {".": "point", "dot": "point", ",": "comma"} | {unit.lower(): unit for unit in UNITS}


PRICE_UNITS = ("kWh", "MWh", "ct")
METER_ROLES = ("load", "pv", "actual", "forecast", "plant")
ROLES = (*METER_ROLES, "buy", "sell", "shortfall", "surplus", "price", "producer-price", "bonus")


@dataclass(frozen=True)
class ReadOptions:
    """`column`, `sheet`, `layout` and `price_unit` may differ by file, as in "load=Import,pv=Export".

    `where` is one or more of "COLUMN=VALUE", or "load:COLUMN=VALUE" for one file.
    """

    decimal: str | None = None
    dates: str | None = None
    unit: str | None = None
    stamps: str | None = None
    column: str | None = None
    timezone: str | None = None
    sheet: str | None = None
    layout: str | None = None
    where: str | Mapping[str, str] | Sequence[str] | None = None
    price_unit: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) is not None:
                choice = _SPELLINGS.get(given.lower(), given.lower())
                check_choice(f"--{name}", choice, choices)
                object.__setattr__(self, name, choice)
        for part in (self.price_unit or "kWh").lower().split(","):
            unit = part.rpartition("=")[2].strip()
            check_choice("--price-unit", _SPELLINGS.get(unit, unit), PRICE_UNITS)
        if self.timezone is not None:
            check_zone("--timezone", self.timezone)
        where = [self.where] if isinstance(self.where, str) else self.where or ()
        where = tuple(map("=".join, where.items()) if isinstance(where, Mapping) else where)
        if wrong := [part for part in where if not all(map(str.strip, part.partition("=")))]:
            raise InputError(f"--where is {wrong[0]!r}; write COLUMN=VALUE, such as PriceArea=DK1.")
        object.__setattr__(self, "where", where or None)
        object.__setattr__(self, "layout", self.layout and os.fspath(self.layout))

    def for_role(self, role: str | None) -> "ReadOptions":
        """The options that apply to the file given as `--ROLE`."""
        scoped = ((part, *part.partition(":")) for part in self.where or ())
        where = [
            rest if key == role else part for part, key, _, rest in scoped if key == role or key not in ROLES
        ]
        column, sheet, layout, unit = (
            _chosen(each, role) for each in (self.column, self.sheet, self.layout, self.price_unit)
        )
        return replace(self, column=column, sheet=sheet, layout=layout, where=where, price_unit=unit)


def check_zone(name: str, zone: str) -> None:
    """A system's zone files include some, such as localtime, that name no place."""
    import polars as pl

    try:
        ZoneInfo(zone)
        pl.Series([0]).cast(pl.Datetime).dt.replace_time_zone(zone)
    except (KeyError, ValueError, OSError, pl.exceptions.PolarsError):
        raise InputError(f"{name} is {zone!r}; give a name such as Europe/Vienna or UTC.") from None


def _chosen(option: str | None, role: str | None) -> str | None:
    if option is None or not all("=" in part for part in option.split(",")):
        return option
    by_role = (part.partition("=") for part in option.split(","))
    return next((name.strip() for key, _, name in by_role if key.strip().lower() == role), None)


DEFAULTS = ReadOptions()
