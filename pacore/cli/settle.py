"""The command that bills new meter data by a saved rule."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pacore.cli.energy import (
    ACTUAL,
    BONUS,
    BUY,
    FORECAST,
    LOAD,
    PLANT,
    PV,
    SELL,
    SHORTFALL,
    SURPLUS,
    PartialPvOption,
)
from pacore.cli.groups import Group, grouped
from pacore.cli.output import JsonOption, OutOption, emit, keep_inputs, writable
from pacore.cli.reading import MeterOptions, tell_what_was_read
from pacore.errors import InputError, listing
from pacore.saving import open_descriptor, real_path
from pacore.wording import printable

if TYPE_CHECKING:
    from pacore.energy import EnergyCertificate, Settlement
    from pacore.energy.market import Terms
    from pacore.files import ReadOptions

commands = typer.Typer()

_AS_SAVED = typer.Option(hidden=True)  # so that the options of `community` can be repeated


@dataclass(frozen=True)
class Inputs:
    load: Annotated[Path | None, LOAD] = None
    pv: Annotated[Path | None, PV] = None
    buy: Annotated[str | None, BUY] = None
    sell: Annotated[str | None, SELL] = None
    plant: Annotated[Path | None, PLANT] = None
    bonus: Annotated[str | None, BONUS] = None
    actual: Annotated[Path | None, ACTUAL] = None
    forecast: Annotated[Path | None, FORECAST] = None
    shortfall: Annotated[str | None, SHORTFALL] = None
    surplus: Annotated[str | None, SURPLUS] = None

    def for_certificate(self, saved: "EnergyCertificate", source: Path) -> dict[str, Path | str | float]:
        """By role. A price that was saved as one number need not be given again."""
        from pacore.energy.market import EXTRAS, METERS, PRICES

        kind, given = saved.market.kind, {role: each for role, each in vars(self).items() if each is not None}
        roles = [*METERS[kind], *PRICES[kind]]
        if foreign := [
            f"--{role}" for role in given if role not in (*roles, *(EXTRAS if kind == "community" else ()))
        ]:
            wanted = listing([f"--{role}" for role in roles])
            raise InputError(f"{source} comes from `pacore {kind}`; give {wanted}, not {listing(foreign)}.")
        return saved.market.prices | given


@dataclass(frozen=True)
class StatedTerms:
    fee: Annotated[str | None, typer.Option(metavar="AMOUNT", help="The yearly fee, if it has changed.")] = (
        None
    )
    currency: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Shown beside amounts, such as EUR.")
    ] = None
    price: Annotated[str | None, _AS_SAVED] = None
    producer_price: Annotated[str | None, _AS_SAVED] = None
    allocation: Annotated[str | None, _AS_SAVED] = None

    def over(self, saved: "Terms", options: "ReadOptions") -> "Terms":
        from pacore.energy.market.building import amount_of
        from pacore.energy.settlement.agreement import check_agreed

        agreed = {
            "price": amount_of(self.price, "price", options),
            "producer_price": amount_of(self.producer_price, "producer-price", options),
            "allocation": self.allocation,
        }
        check_agreed(saved, {name: each for name, each in agreed.items() if each is not None})
        fee = amount_of(self.fee, "fee", options)
        return replace(saved, fee=saved.fee if fee is None else fee, currency=self.currency or saved.currency)


def _folder(path: Path | None) -> Path | None:
    if path is not None and path.exists() and not path.is_dir():
        raise InputError(f"--statements names a folder, and {path} is a file; choose another name.")
    return path


@commands.command()
@grouped
def settle(
    *,
    certificate: Annotated[Path, typer.Argument(help="Saved by community or aggregation, with --out.")],
    inputs: Annotated[Inputs, Group(Inputs)],
    partial_pv: PartialPvOption = False,
    members: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The whole member table, if it has changed.")
    ] = None,
    stated: Annotated[StatedTerms, Group(StatedTerms)],
    first: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day to bill.")
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last day to bill.")] = None,
    true_up: Annotated[
        bool, typer.Option("--true-up", help="Adjust the bills, so that no group gains more than --max-gain.")
    ] = False,
    max_gain: Annotated[
        str | None,
        typer.Option(metavar="PART", help="A part of the saving, such as 1%; by default as saved."),
    ] = None,
    bills: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a row per member, as .csv or .xlsx.")
    ] = None,
    energy: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the kWh that each received, per interval.")
    ] = None,
    statements: Annotated[
        Path | None, typer.Option(metavar="FOLDER", callback=_folder, help="Write a page for each member.")
    ] = None,
    payments: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Write each member's part of each period's saving."),
    ] = None,
    reading: MeterOptions,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Bill meter data by a saved rule. Its terms, flat prices and reading options apply unless given."""
    from pacore.energy import EnergyCertificate, settle
    from pacore.energy.market import Reader, market_of
    from pacore.energy.settlement.agreement import metered

    saved = EnergyCertificate.load(certificate)
    setting, given = saved.market, inputs.for_certificate(saved, certificate)
    keep_inputs([certificate, members, *vars(inputs).values()], [out, bills, energy, payments, statements])
    for path in filter(None, (bills, energy, payments)):
        if statements is None or not real_path(statements).is_relative_to(real_path(path).parent):
            writable(path)  # a folder on the way to the statements is made with them
    options = setting.reading_with(reading)
    terms = stated.over(setting.terms, options)
    partial_pv = partial_pv or setting.partial_pv
    reader = Reader(options, known=metered(saved))
    market = market_of(setting.kind, given, reader, setting.period, partial_pv, terms, members)
    result = settle(saved, market, first=first, last=last, true_up=true_up, max_gain=max_gain, fee=terms.fee)
    summary = out if out is not None and open_descriptor(out) is None else None
    result.write(bills=bills, energy=energy, statements=statements, payments=payments, summary=summary)
    tell_what_was_read(market.read)
    emit(result, as_json, None if summary else out)
    if statements is not None:
        _tell_of_other_pages(statements, result)


def _tell_of_other_pages(folder: Path, result: "Settlement") -> None:
    """A page of an earlier run, such as a leaver's, must not be sent again by mistake."""
    if others := sorted({page.name for page in folder.glob("*.html")} - set(result.statement_files.values())):
        typer.echo(
            printable(f"{folder} also holds pages that are not from this run: {listing(others)}."), err=True
        )
