"""The commands on sampled games: certify, verify, check and summarize."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pacore.cli.groups import Group, grouped
from pacore.cli.output import JsonOption, OutOption, ReportOption, emit, keep_inputs
from pacore.cli.reading import DecimalOption, LayoutOption, SheetOption
from pacore.cli.workers import SchedulerOption, TimeLimitOption, WorkersOption, workers
from pacore.errors import InputError
from pacore.files import ReadOptions
from pacore_solvers.deadline import time_limit

if TYPE_CHECKING:
    from pacore.arrays import Floats
    from pacore.games.base import Game

commands = typer.Typer()

GameArgument = Annotated[
    list[Path],
    typer.Argument(metavar="GAME...", help="A table, a .npy file or folder, a saved game, or the summaries."),
]
GrandValueOption = Annotated[
    float | None, typer.Option(help="A fixed value for all agents together, in place of the samples' own.")
]
CostOption = Annotated[bool, typer.Option("--cost", help="The values are costs.")]
BetaOption = Annotated[float, typer.Option(help="The chance that the bound itself is wrong.")]
BoundOption = Annotated[str, typer.Option(metavar="pooled|paper", help="Which bound on the risk.")]
ToleranceOption = Annotated[float, typer.Option(help="The gain for which no group bothers to leave.")]
RuleOption = Annotated[
    str | None,
    typer.Option(metavar="fixed|shares|affine", help="Fixed, or affine if the grand value varies."),
]
ReferenceOption = Annotated[
    Path | None, typer.Option(help="Break ties towards this allocation, not computed from the samples.")
]
IndependentOption = Annotated[
    bool, typer.Option("--independent", help="The samples are independent draws, although they were sorted.")
]

_METHODS = "core|least-core|zeta|nucleolus"


@dataclass(frozen=True)
class _Reading:
    """The options that say what the files of a game mean."""

    grand_value: GrandValueOption = None
    cost: CostOption = False
    certain: Annotated[
        list[str] | None,
        typer.Option(metavar="A+B", help="A coalition whose value never varies. Repeat for more."),
    ] = None
    forbidden: Annotated[
        list[str] | None, typer.Option(metavar="A+B", help="A coalition that cannot form. Repeat for more.")
    ] = None
    allowed: Annotated[
        list[str] | None,
        typer.Option(metavar="A+B", help="Only the coalitions so listed, and single agents, can form."),
    ] = None
    decimal: DecimalOption = None
    sheet: SheetOption = None

    def game(self, files: list[Path]) -> "Game":
        import pacore

        return pacore.read_game(
            *files,
            grand_value=self.grand_value,
            cost=self.cost,
            certain=self.certain or (),
            forbidden=self.forbidden or (),
            allowed=self.allowed or None,
            options=ReadOptions(decimal=self.decimal, sheet=self.sheet),
        )

    def numbers(self, path: Path | None, game: "Game") -> "Floats | None":
        from pacore.files import read_allocation

        options = ReadOptions(decimal=self.decimal)
        return None if path is None else read_allocation(path, game.agents, options, keys=True).shares


GameOptions = Annotated[_Reading, Group(_Reading)]


def _zeta(given: str | None, reading: _Reading, game: "Game") -> "float | Floats":
    try:
        return float(given or 0)
    except ValueError:
        numbers = reading.numbers(Path(str(given)), game)
        assert numbers is not None
        return numbers


@commands.command()
@grouped
def certify(
    files: GameArgument,
    *,
    method: Annotated[str, typer.Option(metavar=_METHODS, help="How to choose the allocation.")] = "core",
    rule: RuleOption = None,
    beta: BetaOption = 1e-6,
    bound: BoundOption = "pooled",
    tolerance: ToleranceOption = 0.0,
    risk: Annotated[
        float | None, typer.Option(help="The risk that you accept, such as 0.05, for a lower tolerance.")
    ] = None,
    whole_core: Annotated[
        bool, typer.Option("--whole-core", help="One bound for every allocation in the scenario core.")
    ] = False,
    zeta: Annotated[
        str | None, typer.Option(metavar="NUMBER|FILE", help="With --whole-core: the ζ-core, for this ζ.")
    ] = None,
    compression: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="coordinated, argmax, distributed, nonnegative or feasibility."),
    ] = None,
    reference: ReferenceOption = None,
    beta_split: Annotated[
        Path | None, typer.Option(help="Each agent's weight in beta, for --bound paper.")
    ] = None,
    independent: IndependentOption = False,
    reading: GameOptions,
    processes: WorkersOption = None,
    scheduler: SchedulerOption = None,
    seconds: TimeLimitOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Choose an allocation, and bound how often a group would leave it."""
    import pacore

    keep_inputs([*files, reference, beta_split, zeta], [out, report])
    if whole_core and (method != "core" or rule not in (None, "fixed") or tolerance or reference or risk):
        raise InputError("--whole-core covers every fixed allocation; drop the options that choose one.")
    if (compression or zeta) and not whole_core:
        raise InputError("--compression and --zeta apply to the whole core only; add --whole-core.")
    game = reading.game(files)
    point, split = reading.numbers(reference, game), reading.numbers(beta_split, game)
    with time_limit(seconds), workers(processes, scheduler) as executor:
        if whole_core:
            certificate = pacore.certify_core(
                game,
                beta,
                bound,
                zeta=_zeta(zeta, reading, game),
                compression=compression,
                beta_split=split,
                independent=independent,
            )
        else:
            certificate = pacore.certify(
                game,
                method,
                rule,
                beta,
                bound,
                tolerance,
                risk=risk,
                reference=point,
                beta_split=split,
                independent=independent,
                executor=executor,
            )
    emit(certificate, as_json, out, report, game=game)


@commands.command()
@grouped
def verify(
    files: GameArgument,
    *,
    allocation: Annotated[
        list[Path],
        typer.Option(help="Each agent's payoff, share or both: a table or JSON. Repeat it to rank several."),
    ],
    fresh: Annotated[
        bool, typer.Option("--fresh", help="These samples played no part in choosing the allocation.")
    ] = False,
    method: Annotated[
        str | None,
        typer.Option(metavar=_METHODS, help="The programme that the allocation is meant to solve."),
    ] = None,
    rule: RuleOption = None,
    reference: ReferenceOption = None,
    tolerance: ToleranceOption = 0.0,
    accuracy: Annotated[float, typer.Option(help="A gain of this part of the game's scale passes.")] = 1e-6,
    beta: BetaOption = 1e-6,
    independent: IndependentOption = False,
    reading: GameOptions,
    as_json: JsonOption = False,
    out: OutOption = None,
    report: ReportOption = None,
) -> None:
    """Judge allocations from any other solver or rule. Exit status 1 if one fails or misses its --method."""
    import pacore
    from pacore.files import read_allocation

    keep_inputs([*files, *allocation, reference], [out, report])
    if len(allocation) > 1 and (method or rule or reference or report):
        raise InputError("--method, --rule, --reference and --report take one allocation at a time.")
    game = reading.game(files)
    given = [read_allocation(path, game.agents, ReadOptions(decimal=reading.decimal)) for path in allocation]
    if len(given) > 1:
        stems = [path.stem for path in allocation]
        names = stems if len(set(stems)) == len(stems) else map(str, allocation)
        named = {
            name: {part: each for part, each in vars(file).items() if each is not None}
            for name, file in zip(names, given, strict=True)
        }
        ranked = pacore.compare(
            game, named, tolerance, fresh, beta=beta, accuracy=accuracy, independent=independent
        )
        emit(ranked, as_json, out, passed=ranked.passed)
        return
    result = pacore.verify(
        game,
        given[0].allocation,
        given[0].shares,
        tolerance,
        fresh,
        beta=beta,
        accuracy=accuracy,
        method=method,
        rule=rule,
        reference=reading.numbers(reference, game),
        independent=independent,
    )
    emit(result, as_json, out, report, game=game, passed=result.passed and result.optimal is not False)


@commands.command()
def check(
    certificate: Annotated[Path, typer.Argument(help="A certificate saved with --out.")],
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="The files that it was made from.")],
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    layout: LayoutOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Derive a saved certificate again from its data. Exit status 1 if anything differs."""
    import pacore
    from pacore.certificates.certificate import FORMAT
    from pacore.saving import load_document

    keep_inputs([certificate, *data], [out])
    document = load_document(certificate, "certificate", FORMAT)
    options = ReadOptions(decimal=decimal, sheet=sheet, layout=layout)
    if "market" in document:
        from pacore.energy import check_files

        result = check_files(document, data, options)
    else:
        saved = pacore.Certificate.from_dict(document, certificate)
        game = pacore.read_game(
            *data,
            grand_value=saved.options.grand_value,
            cost=saved.cost,
            certain=saved.options.certain,
            forbidden=saved.options.forbidden,
            options=options,
        )
        result = pacore.check(saved, game)
    emit(result, as_json, out, passed=result.passed)


@commands.command()
def summarize(
    file: Annotated[Path, typer.Argument(help="A table or .npy file with this agent's samples.")],
    agent: Annotated[str, typer.Option(metavar="NAME", help="Whose samples they are.")],
    grand_value: GrandValueOption = None,
    cost: CostOption = False,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Reduce one agent's samples to a summary, to save with --out and pass to certify."""
    from pacore.games.reading import summarize_file

    keep_inputs([file], [out])
    options = ReadOptions(decimal=decimal, sheet=sheet)
    emit(summarize_file(file, agent, grand_value=grand_value, cost=cost, options=options), as_json, out)
    if out is None and not as_json:
        typer.echo("Nothing was saved: add --out FILE.json.", err=True)
