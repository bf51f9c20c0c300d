"""What every command shares: its output options and its exit statuses."""

import os
import sys
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer

from pacore.errors import InputError
from pacore.progress import erase, track
from pacore.saving import check_writable, open_descriptor, real_path, save_document, to_json

if TYPE_CHECKING:
    from pacore.energy.market import Market
    from pacore.games.base import Game


_STANDARD_OUTPUT = 1


def writable(path: Path | None) -> Path | None:
    """An option's callback: refuse a place that cannot be written before the work starts, not after it."""
    if path is not None:
        check_writable(path)
    return path


def _writable_page(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes a web page, and {path} is not named like one; end it in .html.")
    return writable(path)


JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of text.")]
OutOption = Annotated[Path | None, typer.Option(callback=writable, help="Save the JSON object to this file.")]
ReportOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html", callback=_writable_page, help="Write a self-contained page with charts."
    ),
]


class ExitStatus(IntEnum):
    FAILED_CHECK = 1
    BAD_INPUT = 2
    SOLVER_FAILED = 3
    UNEXPECTED = 4
    INTERRUPTED = 130


class OutputError(Exception):
    """Standard output cannot be written, through no fault of the input."""


class Result(Protocol):
    """Anything that prints as text and converts to JSON."""

    def to_dict(self) -> dict[str, Any]: ...


def keep_inputs(inputs: Iterable[Path | str | None], outputs: Iterable[Path | None]) -> None:
    """Refuse an output that would replace an input or another output, or be read as an input next time."""
    taken = {real_path(each) for each in inputs if each is not None}
    for output in filter(None, outputs):
        place = real_path(output)
        if output.exists() and not output.is_file() and not output.is_dir():  # a pipe or device loses nothing
            continue
        if place in taken or (place.parent in taken and output.suffix != ".json"):
            raise InputError(f"{output} is, or lies among, this command's other files; choose another name.")
        taken.add(place)


def show(text: str) -> None:
    """Print on standard output. A reader who has seen enough and closed the pipe is no failure."""
    erase()
    if sys.stdout is None:
        raise OutputError("Cannot print the result: standard output is closed.")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
        if not isinstance(error, BrokenPipeError):
            raise OutputError(f"Cannot print the result: {error.strerror}.") from None


def emit(
    result: Result,
    as_json: bool,
    out: Path | None,
    report: Path | None = None,
    *,
    game: "Game | Market | None" = None,
    passed: bool = True,
    text: str | None = None,
) -> None:
    """Draw, save, then print, so that a failure neither changes the saved result nor follows a success."""
    if report is not None:
        from pacore.reports import write_report

        with track("Drawing the report"):
            write_report(result, report, game=game)
    saved_by_printing = out is not None and open_descriptor(out) == _STANDARD_OUTPUT
    if out is not None and not saved_by_printing:
        save_document(out, result.to_dict())
    show(to_json(result.to_dict()) if as_json or saved_by_printing else f"{text or result}\n")
    if not passed:
        raise typer.Exit(ExitStatus.FAILED_CHECK)
