"""pacore hedonic solve, verify, simulate and certify."""

from pathlib import Path
from typing import Annotated

import typer

from pacore.cli.output import JsonOption, OutOption, ReportOption, emit, keep_inputs, writable
from pacore.cli.reading import DecimalOption, SheetOption
from pacore.errors import InputError, check_choice

commands = typer.Typer()
_group = typer.Typer(help="Form stable groups, from known values or from feedback.", no_args_is_help=True)
commands.add_typer(_group, name="hedonic")

_GAME_HELP = "An edge list (agent, partner, value) or a symmetric matrix."
_PARTITION_HELP = "A table with the columns agent and coalition, or a result saved with --out."

GameArgument = Annotated[Path, typer.Argument(metavar="GAME", help=_GAME_HELP)]
EpsilonOption = Annotated[float, typer.Option(help="The gain that an agent will forgo.")]
DeltaOption = Annotated[float, typer.Option(help="The chance that a certificate may be wrong.")]
ScaleOption = Annotated[float, typer.Option(help="A pair's value can lie from minus this to this.")]
ReportsOption = Annotated[
    str, typer.Option(metavar="shared|separate", help="A pair has one value, or each member has her own.")
]


@_group.command()
def solve(
    game: GameArgument,
    epsilon: EpsilonOption = 0.0,
    best: Annotated[bool, typer.Option("--best", help="The highest welfare; for small games.")] = False,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For the search of --best.")] = 300.0,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Find a partition that nobody wants to leave, and verify it."""
    from pacore import hedonic
    from pacore.files import ReadOptions
    from pacore_solvers import deadline

    keep_inputs([game], [out])
    if not time_limit > 0:
        raise InputError(f"--time-limit is {time_limit}; give a positive number of seconds.")
    values = hedonic.read_game(game, ReadOptions(decimal=decimal, sheet=sheet).for_role("game"))
    with deadline.time_limit(time_limit):
        labels = hedonic.best_partition(values) if best else hedonic.stable_partition(values, epsilon)
    result = hedonic.verify(values, labels, epsilon)
    emit(result, as_json, out, passed=result.stable)


@_group.command()
def verify(
    game: GameArgument,
    partition: Annotated[
        Path, typer.Option(metavar="FILE", help=f"{_PARTITION_HELP} One column per room is a mixed strategy.")
    ],
    epsilon: EpsilonOption = 0.0,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Check a partition; exit with status 1 if it is not stable."""
    from pacore import hedonic
    from pacore.files import ReadOptions

    keep_inputs([game, partition], [out])
    options = ReadOptions(decimal=decimal, sheet=sheet)
    values = hedonic.read_game(game, options.for_role("game"))
    strategy = hedonic.read_strategy(partition, values.agents, options.for_role("partition"))
    result = hedonic.verify(values, strategy, epsilon)
    emit(result, as_json, out, passed=result.stable)


@_group.command()
def simulate(
    game: Annotated[
        Path | None, typer.Argument(metavar="GAME", help=f"The true means, within --scale. {_GAME_HELP}")
    ] = None,
    agents: Annotated[int | None, typer.Option(help="Without GAME: how many agents.  [default: 10]")] = None,
    means: Annotated[
        str | None, typer.Option(metavar="uniform|planted", help="Without GAME: how to draw the means.")
    ] = None,
    rounds: Annotated[int, typer.Option(help="How many rounds to play.")] = 10_000,
    feedback: Annotated[
        str, typer.Option(metavar="semi-bandit|bandit", help="Each pair's value, or only each agent's total.")
    ] = "semi-bandit",
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="default|ucb-ns|explore", help="Repeat to compare.  [default: default, ucb-ns]"),
    ] = None,
    noise: Annotated[
        str, typer.Option(metavar="sign|narrow|none", help="Values of -1 or 1, near the mean, or the mean.")
    ] = "sign",
    seed: Annotated[int, typer.Option(help="The first seed, which also draws the means.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="How many runs of each learner.")] = 1,
    epsilon: Annotated[float | None, typer.Option(help="The gap to certify; 0.1 for explore.")] = None,
    stop: Annotated[
        bool | None, typer.Option("--stop/--no-stop", help="Stop once certified, as explore does by default.")
    ] = None,
    delta: DeltaOption = 0.05,
    scale: ScaleOption = 1.0,
    reports: ReportsOption = "shared",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png|svg", callback=writable, help="Draw the regret curves.")
    ] = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Run learners on simulated feedback, and verify what they find."""
    from pacore import hedonic
    from pacore.files import ReadOptions
    from pacore.hedonic.checks import checked_scale

    keep_inputs([game], [out, plot, report])
    if plot is not None:
        check_choice("The ending of --plot", plot.suffix.lower(), (".png", ".svg"))
    if game is None:
        truth = hedonic.Game.of(
            checked_scale(scale)
            * hedonic.random_means(10 if agents is None else agents, means or "uniform", seed)
        )
    elif agents is None and means is None:
        truth = hedonic.read_game(game, ReadOptions(decimal=decimal, sheet=sheet).for_role("game"))
    else:
        raise InputError("--agents and --means draw a random game; give them or GAME, not both.")
    study = hedonic.compare(
        truth,
        rounds,
        methods=method or ("default", "ucb-ns"),
        seeds=range(seed, seed + seeds),
        feedback=feedback,
        noise=noise,
        delta=delta,
        epsilon=epsilon,
        stop=stop,
        scale=scale,
        reports=reports,
    )
    if plot is not None:
        from pacore.hedonic.studies.figures import save_figure

        save_figure(hedonic.regret_figure(study), plot)
    emit(study, as_json, out, report)


@_group.command()
def certify(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="round, agent, coalition; then partner and value, or total.")
    ],
    delta: DeltaOption = 0.05,
    epsilon: Annotated[
        float | None, typer.Option(help="Exit with status 1 unless the gap is certified to be at most this.")
    ] = None,
    partition: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Bound this partition. {_PARTITION_HELP}")
    ] = None,
    scale: ScaleOption = 1.0,
    reports: ReportsOption = "shared",
    missing_at_random: Annotated[
        bool, typer.Option("--missing-at-random", help="Assume that unreported values are missing by chance.")
    ] = False,
    partial_rounds: Annotated[
        bool, typer.Option("--partial-rounds", help="Assume that an agent with no row in a round sat it out.")
    ] = False,
    independent: Annotated[
        bool, typer.Option("--independent", help="Assume that successive meetings are independent.")
    ] = False,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Find a partition from a log, and bound its true Nash gap."""
    from pacore import hedonic
    from pacore.files import ReadOptions

    keep_inputs([log, partition], [out])
    result = hedonic.certify(
        log,
        delta,
        epsilon,
        partition=partition,
        scale=scale,
        reports=reports,
        missing_at_random=missing_at_random,
        partial_rounds=partial_rounds,
        independent=independent,
        options=ReadOptions(decimal=decimal, sheet=sheet),
    )
    emit(result, as_json, out, passed=epsilon is None or result.certified)
