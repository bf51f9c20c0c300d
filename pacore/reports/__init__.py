"""A result as one self-contained HTML page. docs/report.md describes it."""

from importlib import import_module
from typing import TYPE_CHECKING

from pacore.errors import InputError
from pacore.saving import FilePath, write_atomically

if TYPE_CHECKING:
    from pacore.energy.market import Market
    from pacore.games.base import Game
    from pacore.pages import Page

__all__ = ["render_report", "write_report"]

# By name, so that one kind of report does not import the solvers behind the others.
_PAGES = {
    "pacore.certificates.certificate.Certificate": ("games", "certificate_page"),
    "pacore.certificates.verification.result.Verification": ("games", "verification_page"),
    "pacore.energy.certificate.saved.EnergyCertificate": ("energy", "certificate_page"),
    "pacore.energy.demo.Demo": ("energy", "demo_page"),
    "pacore.hedonic.studies.results.Simulation": ("hedonic", "study_page"),
    "pacore.hedonic.studies.results.Study": ("hedonic", "study_page"),
}


def render_report(result: object, *, game: "Game | Market | None" = None) -> str:
    """The page of a certificate, a verification, or a hedonic simulation or study.

    `game` is the game or the energy market that the result came from. A result holds no samples, so the
    charts that need them are drawn only with it.
    """
    if (found := _PAGES.get(f"{type(result).__module__}.{type(result).__name__}")) is None:
        raise InputError(
            f"There is no report of {type(result).__module__}.{type(result).__name__}; give the result of "
            "certify, certify_core, verify, energy.certify, hedonic.simulate or hedonic.compare."
        )
    page: Page = getattr(import_module(f"pacore.reports.{found[0]}"), found[1])(result, game)
    return page.html()


def write_report(result: object, path: FilePath, *, game: "Game | Market | None" = None) -> None:
    """Save `render_report`. If anything fails, an earlier file at `path` stays as it was."""
    write_atomically(path, render_report(result, game=game))
