"""The commands that judge meter data: demo, community and aggregation."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pacore.cli.games import BetaOption, ToleranceOption
from pacore.cli.groups import Group, grouped
from pacore.cli.output import JsonOption, OutOption, ReportOption, emit, keep_inputs
from pacore.cli.reading import MeterOptions, tell_what_was_read
from pacore.cli.workers import SchedulerOption, TimeLimitOption, WorkersOption, workers
from pacore.errors import InputError
from pacore.files import ReadOptions
from pacore_solvers.deadline import time_limit

if TYPE_CHECKING:
    from pacore.energy.market import Market

commands = typer.Typer()

LOAD = typer.Option(metavar="FILE", help="What each member uses: a table, or a folder of exports.")
PV = typer.Option(metavar="FILE", help="What each member generates.")
BUY = typer.Option(metavar="PRICE", help="The grid's price per kWh: a number or a file.")
SELL = typer.Option(metavar="PRICE", help="What the grid pays per kWh: a number or a file.")
PLANT = typer.Option(metavar="FILE", help="What the community's own plant generates.")
BONUS = typer.Option(metavar="PRICE", help="What a shared kWh earns on top: a number or a file.")
MEMBERS = typer.Option(metavar="FILE", help="A table of members' own prices, keys, assets and dates.")
ACTUAL = typer.Option(metavar="FILE", help="What each member produced: a table, or a folder of exports.")
FORECAST = typer.Option(metavar="FILE", help="What each member had promised.")
SHORTFALL = typer.Option(metavar="PRICE", help="The penalty per kWh too little: a number or a file.")
SURPLUS = typer.Option(metavar="PRICE", help="The penalty per kWh too much: a number or a file.")

PartialPvOption = Annotated[
    bool, typer.Option("--partial-pv", help="Members who are absent from the PV file generate nothing.")
]
DetailsOption = Annotated[bool, typer.Option("--details", help="Also print the tables behind the verdict.")]

_OWN_METERS = (
    "For your own meters: pacore community --load load.csv --pv pv.csv --buy 0.30 --sell 0.07 --price 0.18"
)


@dataclass(frozen=True)
class _Terms:
    """What both kinds of market agree on. These are keywords of `energy.community`."""

    fee: Annotated[str, typer.Option(metavar="AMOUNT", help="What each member pays per year.")] = "0"
    allocation: Annotated[
        str, typer.Option(metavar="pro-rata|static|merit", help="How energy is divided in each interval.")
    ] = "pro-rata"
    members: Annotated[Path | None, MEMBERS] = None
    currency: Annotated[str | None, typer.Option(metavar="TEXT", help="Printed beside amounts.")] = None
    period: Annotated[
        str, typer.Option(metavar="hour|day|week|month", help="What the promise speaks of.")
    ] = "day"


@dataclass(frozen=True)
class _Question:
    """Keywords of `energy.certify`."""

    horizon: Annotated[
        str, typer.Option(metavar="all|year|quarter|month", help="Over how long a group's gain is added up.")
    ] = "all"
    max_gain: Annotated[
        str, typer.Option(metavar="PART", help="The part of the saving for which no group bothers to leave.")
    ] = "1%"
    applicant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show what admitting this one of the members changes.")
    ] = None
    rule: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The rule to certify: adjusted (the default), tariff, best-price, mid-market, "
            "marginal-price, equal, shapley or given-shares. Fitted to periods: shares, affine or blend.",
        ),
    ] = None
    prefer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="What adjusted or blend leans to. By default your tariff, or else mid-market.",
        ),
    ] = None
    fresh: Annotated[
        bool, typer.Option("--fresh", help="These data played no part in choosing --shares.")
    ] = False
    gaps: Annotated[
        str,
        typer.Option(metavar="paid|random", help="random: periods that lack a reading are like the rest."),
    ] = "paid"
    independent: Annotated[
        bool, typer.Option("--independent", help="Assume that successive periods are independent.")
    ] = False
    beta: BetaOption = 1e-6
    tolerance: ToleranceOption = 0.0
    gain_risk: Annotated[
        float, typer.Option(help="The audit bounds the gain that each rule exceeds with at most this chance.")
    ] = 0.1
    method: Annotated[
        str | None, typer.Option(metavar="core|least-core|zeta", help="How to fit shares, affine or blend.")
    ] = None
    bound: Annotated[
        str | None, typer.Option(metavar="pooled|paper", help="Which bound such a fit gets.")
    ] = None
    sampling: Annotated[
        str | None, typer.Option(metavar="shared|private", help="private deals the periods to the members.")
    ] = None
    seed: Annotated[int, typer.Option(help="The seed of that deal.")] = 0
    search: Annotated[
        str | None,
        typer.Option(
            metavar="enumeration|branching|fractional", help="By default, the number of members decides."
        ),
    ] = None


def _renamed(keys: Path | None) -> None:
    if keys is not None:
        raise InputError("--keys is now --shares. Keys, which divide energy, go in the table of --members.")


@dataclass(frozen=True)
class _Run:
    """The other files of a run, and where it is done."""

    shares: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Shares of the saving that are in use now, to audit.")
    ] = None
    keys: Annotated[Path | None, typer.Option(hidden=True, callback=_renamed)] = None
    processes: WorkersOption = None
    scheduler: SchedulerOption = None
    seconds: TimeLimitOption = None
    details: DetailsOption = False
    as_json: JsonOption = False
    out: OutOption = None
    report: ReportOption = None


@commands.command()
def demo(
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write its load.csv, pv.csv and buy.csv here.")
    ] = None,
    details: DetailsOption = False,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Judge the tariff of a built-in, synthetic energy community."""
    if data is not None and data.exists() and any(data.glob("*.csv")):
        raise InputError(f"{data} already holds CSV files, which could be overwritten; choose a new folder.")
    keep_inputs([], [out, report])
    from pacore import energy
    from pacore.energy.demo import NOTICE, demo

    result = demo()
    if data is not None:
        result.data.write(data)
    text = energy.in_detail(result.certificate) if details else str(result.certificate)
    emit(result, as_json, out, report, text=f"{NOTICE}\n\n{text}\n\n{_OWN_METERS}")


@commands.command()
@grouped
def community(
    *,
    load: Annotated[Path, LOAD],
    pv: Annotated[Path | None, PV] = None,
    buy: Annotated[str, BUY],
    sell: Annotated[str, SELL],
    price: Annotated[
        str | None,
        typer.Option("--price", metavar="PRICE", help="What buyers pay per kWh inside the community."),
    ] = None,
    producer_price: Annotated[
        str | None, typer.Option(metavar="PRICE", help="What sellers get inside, if less than that.")
    ] = None,
    bonus: Annotated[str | None, BONUS] = None,
    plant: Annotated[Path | None, PLANT] = None,
    partial_pv: PartialPvOption = False,
    terms: Annotated[_Terms, Group(_Terms)],
    question: Annotated[_Question, Group(_Question)],
    reading: MeterOptions,
    run: Annotated[_Run, Group(_Run)],
) -> None:
    """Does an energy community's tariff hold over the year, and what should it charge instead?"""
    from pacore import energy

    tariff = partial(energy.community, price=price, producer_price=producer_price, bonus=bonus, plant=plant)
    read = partial(tariff, load, pv, buy, sell, partial_pv=partial_pv, options=reading, **asdict(terms))
    _certify(read, [load, pv, buy, sell, bonus, plant, terms.members], question, reading, run)


@commands.command()
@grouped
def aggregation(
    *,
    actual: Annotated[Path, ACTUAL],
    forecast: Annotated[Path, FORECAST],
    shortfall: Annotated[str, SHORTFALL],
    surplus: Annotated[str, SURPLUS],
    terms: Annotated[_Terms, Group(_Terms)],
    question: Annotated[_Question, Group(_Question)],
    reading: MeterOptions,
    run: Annotated[_Run, Group(_Run)],
) -> None:
    """Ask the same of producers who pool their forecast errors."""
    from pacore import energy

    read = partial(energy.aggregation, actual, forecast, shortfall, surplus, options=reading, **asdict(terms))
    _certify(read, [actual, forecast, shortfall, surplus, terms.members], question, reading, run)


def _certify(
    read: Callable[[], "Market"],
    inputs: Sequence[Path | str | None],
    question: _Question,
    reading: ReadOptions,
    run: _Run,
) -> None:
    from pacore import energy
    from pacore.energy.market import read_keys

    keep_inputs([*inputs, run.shares, reading.layout], [run.out, run.report])
    with time_limit(run.seconds), workers(run.processes, run.scheduler) as executor:
        market = read()
        shares = None if run.shares is None else read_keys(run.shares, market.members, reading)
        result = energy.certify(market, shares=shares, executor=executor, **asdict(question))
    tell_what_was_read(market.read)
    text = energy.in_detail(result) if run.details else None
    emit(result, run.as_json, run.out, run.report, game=market, text=text)
