"""Games from files."""

from os import PathLike
from pathlib import Path

from pacore.errors import InputError, listing
from pacore.files import ReadOptions, read_samples
from pacore.files.options import DEFAULTS
from pacore.games.archive import is_archive, load_archive
from pacore.games.declarations import Allowed, Coalitions, declared_masks, listed
from pacore.games.sampled import SampledGame
from pacore.games.summary import Summary, SummaryGame, summarize
from pacore.saving import FilePath


def read_game(
    path: FilePath,
    *more_paths: FilePath,
    grand_value: float | None = None,
    cost: bool = False,
    certain: Coalitions = (),
    forbidden: Coalitions = (),
    allowed: Allowed = None,
    options: ReadOptions = DEFAULTS,
) -> SampledGame | SummaryGame:
    """A table, a .npy file, a folder with one NAME.npy per agent, a saved game or the agents' summaries.

    The keywords are those of `SampledGame`. A saved game keeps its own, and takes these in addition.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "values.csv").write_text("A,B,A+B\\n1,2,5\\n")
    ...     read_game(Path(folder, "values.csv"))
    <SampledGame: 2 agents, 1 shared samples of profits>
    """
    if odd := [each for each in (path, *more_paths) if not isinstance(each, str | PathLike)]:
        raise InputError(
            f"read_game takes paths, not a {type(odd[0]).__name__}. Give each file as its own argument, "
            "or make a game of arrays and frames with SampledGame."
        )
    paths = [Path(each) for each in (path, *more_paths)]
    if paths[0].is_dir() and not more_paths and not any(paths[0].glob("*.npy")):
        paths = sorted(paths[0].glob("*.json")) or paths
    if tables := [each for each in paths if not _is_json(each)]:
        if len(paths) > 1:
            raise InputError(
                f"Several files must all be summaries, and {listing(tables)} is not one. Put all samples "
                "in one table with an observer column, or run `pacore summarize` on each agent's file."
            )
        forbidden = listed(forbidden)
        allowed = allowed if allowed is None or callable(allowed) else listed(allowed)
        if is_archive(path):
            values, saved = load_archive(path)
            agents, private, cost = saved.agents, saved.private, cost or saved.cost
            grand_value = saved.grand_value if grand_value is None else grand_value
            certain, forbidden = [*saved.certain, *listed(certain)], [*saved.forbidden, *forbidden]
        else:
            file = read_samples(
                path, options, excused=lambda names: declared_masks((), forbidden, allowed, names)[1]
            )
            values, agents, private = list(file.values), file.agents, file.private
        try:
            return SampledGame(
                values,
                private,
                agents=agents,
                grand_value=grand_value,
                cost=cost,
                certain=certain,
                forbidden=forbidden,
                allowed=allowed,
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    game = SummaryGame(map(Summary.load, paths))
    if (
        (cost and not game.cost)
        or grand_value not in (None, game.sign * game.grand[0])
        or certain
        or forbidden
        or allowed is not None
    ):
        raise InputError(
            "The summaries have already fixed the coalitions, the grand value and whether values are costs. "
            "Leave those options out, or summarize again with them."
        )
    return game


def summarize_file(
    path: FilePath,
    agent: str,
    *,
    grand_value: float | None = None,
    cost: bool = False,
    options: ReadOptions = DEFAULTS,
) -> Summary:
    """The summary of one agent's rows. A file with no observer column is all hers."""
    file = read_samples(path, options, observer=agent)
    if agent not in file.agents:
        raise InputError(f"{path} has no agent {agent!r}; name one of {listing(file.agents)}.")
    values = file.values[file.agents.index(agent) if file.private else 0]
    try:
        return summarize(values, agent, file.agents, grand_value=grand_value, cost=cost)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _is_json(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() == ".json":
        return path.suffix.lower() == ".json"
    with path.open("rb") as file:
        return file.read(64).lstrip().startswith(b'{\n  "kind"')
