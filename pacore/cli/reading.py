"""The options that settle an ambiguous file: one per field of `ReadOptions`, each None by default."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from pacore.cli.groups import Group
from pacore.files import ReadOptions
from pacore.progress import erase

DecimalOption = Annotated[
    str | None,
    typer.Option("--decimal", metavar="point|comma", help="The decimal mark, where 1,234 could be either."),
]
DatesOption = Annotated[
    str | None,
    typer.Option("--dates", metavar="dmy|mdy|ymd", help="The order of a date such as 01/02/2024."),
]
UnitOption = Annotated[
    str | None,
    typer.Option("--unit", metavar="Wh|kWh|MWh|W|kW|MW", help="The readings' unit, if no header gives it."),
]
StampsOption = Annotated[
    str | None,
    typer.Option("--stamps", metavar="start|end", help="Which end of its interval a time stamp marks."),
]
ColumnOption = Annotated[
    str | None,
    typer.Option(
        "--column", metavar="NAME", help="Which value column to read, or A+B for a sum; by file: load=A,pv=B."
    ),
]
TimezoneOption = Annotated[
    str | None,
    typer.Option("--timezone", metavar="ZONE", help="The local time zone, such as Europe/Vienna."),
]
SheetOption = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="Which sheet of a workbook to read; by file: load=A,pv=B."),
]
LayoutOption = Annotated[
    str | None,
    typer.Option(
        "--layout", metavar="FILE.toml", help="How to read an export; by file: load=A.toml,pv=B.toml."
    ),
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="COLUMN=VALUE", help="Read only these rows; for one file: pv:COLUMN=VALUE."
    ),
]
PriceUnitOption = Annotated[
    str | None,
    typer.Option(
        "--price-unit", metavar="kWh|MWh|ct", help="For a price file that states no unit; by file: buy=MWh."
    ),
]


def _meter_options(
    decimal: DecimalOption = None,
    dates: DatesOption = None,
    unit: UnitOption = None,
    stamps: StampsOption = None,
    column: ColumnOption = None,
    timezone: TimezoneOption = None,
    sheet: SheetOption = None,
    layout: LayoutOption = None,
    where: WhereOption = None,
    price_unit: PriceUnitOption = None,
) -> ReadOptions:
    return ReadOptions(decimal, dates, unit, stamps, column, timezone, sheet, layout, where, price_unit)


MeterOptions = Annotated[ReadOptions, Group(_meter_options)]


def tell_what_was_read(accounts: Mapping[str, Mapping[str, Any]]) -> None:
    """A line or two for each file, on standard error, so that the result can still be piped."""
    from pacore.files import account_text

    erase()
    for role, account in accounts.items():
        typer.echo(f"Read --{role} {account_text(account)}", err=True)
