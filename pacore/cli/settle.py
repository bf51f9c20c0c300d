"""The command that pays out new meter data by a saved rule."""

from pathlib import Path
from typing import Annotated

import typer

from pacore.cli.energy import ACTUAL, BUY, FORECAST, LOAD, PV, SELL, SHORTFALL, SURPLUS, PartialPvOption
from pacore.cli.groups import grouped
from pacore.cli.output import JsonOption, OutOption, emit, keep_inputs
from pacore.cli.reading import MeterOptions
from pacore.errors import InputError, listing

commands = typer.Typer()


@commands.command()
@grouped
def settle(
    *,
    certificate: Annotated[Path, typer.Argument(help="Saved by community or aggregation, with --out.")],
    load: Annotated[Path | None, LOAD] = None,
    pv: Annotated[Path | None, PV] = None,
    buy: Annotated[str | None, BUY] = None,
    sell: Annotated[str | None, SELL] = None,
    partial_pv: PartialPvOption = False,
    actual: Annotated[Path | None, ACTUAL] = None,
    forecast: Annotated[Path | None, FORECAST] = None,
    shortfall: Annotated[str | None, SHORTFALL] = None,
    surplus: Annotated[str | None, SURPLUS] = None,
    payments: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write each member's payment for each period.")
    ] = None,
    reading: MeterOptions,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Pay out new meter data by a saved rule. Files are read with the options that its own were."""
    from pacore import energy
    from pacore.energy.market import Reader, market_of

    saved = energy.EnergyCertificate.load(certificate)
    setting = saved.market
    by_kind: dict[str, dict[str, Path | str | None]] = {
        "community": {"load": load, "pv": pv, "buy": buy, "sell": sell},
        "aggregation": {"actual": actual, "forecast": forecast, "shortfall": shortfall, "surplus": surplus},
    }
    inputs = by_kind.pop(setting.kind)
    if foreign := [f"--{role}" for other in by_kind.values() for role in other if other[role] is not None]:
        wanted = listing([f"--{role}" for role in inputs])
        raise InputError(
            f"{certificate} comes from `pacore {setting.kind}`; give {wanted}, not {listing(foreign)}."
        )
    keep_inputs([certificate, *inputs.values()], [out, payments])
    market = market_of(
        setting.kind, inputs, Reader(setting.reading_with(reading)), setting.period, partial_pv
    )
    result = energy.settle(saved, market)
    if payments is not None:
        result.write_payments(payments)
    emit(result, as_json, out)
