"""The command line. Commands import the numerical code only when they run, so that --help is instant."""

import io
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pacore import __version__
from pacore.cli import energy, games, hedonic, inspect, plan, settle, solve
from pacore.cli.output import ExitStatus, OutputError, show
from pacore.errors import PacoreError, SolverError, on_command_line
from pacore.progress import erase, track
from pacore.wording import printable


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # typer would take it for an answer to a prompt, and exit with 1
            sys.exit(_unexpected(error))


app = typer.Typer(
    cls=_Commands,
    help="Share a coalition's gains, and prove how rarely any group would want to leave.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in (energy, settle, games, inspect, plan, solve, hedonic):
    app.add_typer(_module.commands)


def _show_version(asked: bool) -> None:
    if asked:
        show(f"pacore {__version__}\n")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None, was_interrupted: Callable[[], bool] = lambda: False) -> int:
    """Run one command and return its exit status. A failure is one message, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    spelling = on_command_line.set(True)
    try:
        with track("Working"):
            app(arguments, prog_name="pacore")
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # typer exits with 1, which means a failed check
            return 0
        return _interrupted() if stop.code == ExitStatus.INTERRUPTED else int(stop.code or 0)
    except KeyboardInterrupt:
        return _interrupted()
    except SolverError as error:
        return _fail(str(error), ExitStatus.SOLVER_FAILED)
    except MemoryError:
        return _fail("Out of memory. Use fewer agents or samples.", ExitStatus.SOLVER_FAILED)
    except (PacoreError, OSError) as error:
        return _fail(str(error), ExitStatus.BAD_INPUT)
    except OutputError as error:
        return _fail(str(error), ExitStatus.UNEXPECTED)
    except BaseException as error:  # a panic in a Rust library is no Exception
        return _interrupted() if was_interrupted() else _unexpected(error)
    finally:
        on_command_line.reset(spelling)
    return 0


def _unexpected(error: BaseException) -> int:
    import traceback

    places = traceback.extract_tb(error.__traceback__)
    ours = [place for place in places if Path(place.filename).is_relative_to(Path(__file__).parents[1])]
    where = f" in {Path(ours[-1].filename).name}, line {ours[-1].lineno}" if ours else ""
    cause = str(error).strip().partition("\n")[0]
    return _fail(f"Unexpected {type(error).__name__}{where}: {cause}", ExitStatus.UNEXPECTED)


def _interrupted() -> int:
    return _fail("Interrupted.", ExitStatus.INTERRUPTED)


def _fail(message: str, status: ExitStatus) -> int:
    erase()
    if sys.stderr is not None:  # or `print` would choose standard output
        with suppress(OSError):
            print(f"pacore: {printable(message)}", file=sys.stderr)
    return status
