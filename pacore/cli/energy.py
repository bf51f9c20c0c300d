"""The commands on meter data: demo, community and aggregation."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from pacore.cli.games import BetaOption, BoundOption, ToleranceOption
from pacore.cli.output import JsonOption, OutOption, ReportOption, emit, keep_inputs
from pacore.cli.reading import (
    ColumnOption,
    DatesOption,
    DecimalOption,
    SheetOption,
    StampsOption,
    TimezoneOption,
    UnitOption,
)
from pacore.cli.workers import SchedulerOption, TimeLimitOption, WorkersOption, workers
from pacore.errors import InputError
from pacore.files import ReadOptions
from pacore_solvers.deadline import time_limit

commands = typer.Typer()

LOAD = typer.Option(metavar="FILE", help="What each member uses: a table, or a folder of exports.")
PV = typer.Option(metavar="FILE", help="What each member generates.")
BUY = typer.Option(metavar="PRICE", help="The grid's price per kWh: a number or a file.")
SELL = typer.Option(metavar="PRICE", help="What the grid pays per kWh: a number or a file.")
ACTUAL = typer.Option(metavar="FILE", help="What each member produced: a table, or a folder of exports.")
FORECAST = typer.Option(metavar="FILE", help="What each member had promised.")
SHORTFALL = typer.Option(metavar="PRICE", help="The penalty per kWh too little: a number or a file.")
SURPLUS = typer.Option(metavar="PRICE", help="The penalty per kWh too much: a number or a file.")

PartialPvOption = Annotated[
    bool, typer.Option("--partial-pv", help="Members who are absent from the PV file generate nothing.")
]
PeriodOption = Annotated[str, typer.Option(metavar="hour|day|week|month", help="How often members settle.")]
RuleOption = Annotated[
    str,
    typer.Option(
        metavar="shares|affine|blend",
        help="Fixed keys; keys and transfers; or --prefer mixed with marginal prices.",
    ),
]
PreferOption = Annotated[
    str | None,
    typer.Option(metavar="RULE", help="For a blend: mid-market (the default), equal, shapley or keys."),
]
KeysOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The shares in use now, to audit.")]
FreshOption = Annotated[bool, typer.Option("--fresh", help="These data played no part in choosing the keys.")]
MethodOption = Annotated[str, typer.Option(metavar="core|least-core|zeta", help="How to fit the rule.")]
SamplingOption = Annotated[
    str, typer.Option(metavar="shared|private", help="Private sampling deals the periods to the members.")
]
SeedOption = Annotated[int, typer.Option(help="The seed of that deal.")]
GainRiskOption = Annotated[
    float, typer.Option(help="The audit bounds the gain that each rule exceeds with at most this chance.")
]
SearchOption = Annotated[
    str | None,
    typer.Option(metavar="enumeration|fractional", help="By default, the number of members decides."),
]


@commands.command()
def demo(
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write its load.csv, pv.csv and buy.csv here.")
    ] = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Certify a built-in, synthetic energy community."""
    if data is not None and data.exists() and any(data.glob("*.csv")):
        raise InputError(f"{data} already holds CSV files, which could be overwritten; choose a new folder.")
    keep_inputs([], [out, report])
    from pacore.energy.demo import demo

    result = demo()
    if data is not None:
        result.data.write(data)
    emit(result, as_json, out, report)


@commands.command()
def community(
    *,
    load: Annotated[Path, LOAD],
    pv: Annotated[Path | None, PV] = None,
    buy: Annotated[str, BUY],
    sell: Annotated[str, SELL],
    partial_pv: PartialPvOption = False,
    period: PeriodOption = "day",
    rule: RuleOption = "shares",
    prefer: PreferOption = None,
    tolerance: ToleranceOption = 0.0,
    keys: KeysOption = None,
    fresh: FreshOption = False,
    method: MethodOption = "core",
    sampling: SamplingOption = "shared",
    seed: SeedOption = 0,
    beta: BetaOption = 1e-6,
    bound: BoundOption = "pooled",
    gain_risk: GainRiskOption = 0.1,
    search: SearchOption = None,
    decimal: DecimalOption = None,
    dates: DatesOption = None,
    unit: UnitOption = None,
    stamps: StampsOption = None,
    column: ColumnOption = None,
    timezone: TimezoneOption = None,
    sheet: SheetOption = None,
    processes: WorkersOption = None,
    scheduler: SchedulerOption = None,
    seconds: TimeLimitOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Find a stable way to share an energy community's saving, and audit the rules in use."""
    _certify("community", locals())


@commands.command()
def aggregation(
    *,
    actual: Annotated[Path, ACTUAL],
    forecast: Annotated[Path, FORECAST],
    shortfall: Annotated[str, SHORTFALL],
    surplus: Annotated[str, SURPLUS],
    period: PeriodOption = "day",
    rule: RuleOption = "shares",
    prefer: PreferOption = None,
    tolerance: ToleranceOption = 0.0,
    keys: KeysOption = None,
    fresh: FreshOption = False,
    method: MethodOption = "core",
    sampling: SamplingOption = "shared",
    seed: SeedOption = 0,
    beta: BetaOption = 1e-6,
    bound: BoundOption = "pooled",
    gain_risk: GainRiskOption = 0.1,
    search: SearchOption = None,
    decimal: DecimalOption = None,
    dates: DatesOption = None,
    unit: UnitOption = None,
    stamps: StampsOption = None,
    column: ColumnOption = None,
    timezone: TimezoneOption = None,
    sheet: SheetOption = None,
    processes: WorkersOption = None,
    scheduler: SchedulerOption = None,
    seconds: TimeLimitOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Do the same for producers who pool their forecast errors."""
    _certify("aggregation", locals())


def _certify(kind: str, given: dict[str, Any]) -> None:
    """`given` is the command's arguments by name, which both markets share but for their inputs."""
    from pacore import energy
    from pacore.energy.market import METERS, PRICES, Reader, market_of, read_keys

    inputs, options = {role: given[role] for role in (*METERS[kind], *PRICES[kind])}, _reading(given)
    keep_inputs([*inputs.values(), given["keys"]], [given["out"], given["report"]])
    chosen = "method rule beta bound tolerance prefer sampling seed fresh search gain_risk"
    with time_limit(given["seconds"]), workers(given["processes"], given["scheduler"]) as executor:
        market = market_of(kind, inputs, Reader(options), given["period"], given.get("partial_pv", False))
        keys = given["keys"] and read_keys(given["keys"], market.members, options)
        result = energy.certify(
            market, keys=keys, executor=executor, **{name: given[name] for name in chosen.split()}
        )
    emit(result, given["as_json"], given["out"], given["report"], game=market)


def _reading(given: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{each.name: given.get(each.name) for each in fields(ReadOptions)})
