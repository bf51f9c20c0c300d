"""Regret curves beside the rates of Theorem 2."""

import io
from itertools import cycle
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.hedonic.learning.settings import METHODS, Settings
from pacore.hedonic.studies.results import Simulation, Study
from pacore.saving import write_atomically

_COLOURS = dict(zip(METHODS, ("#0072b2", "#d55e00", "#009e73"), strict=True))
_OWN_COLOURS = ("#cc79a7", "#e69f00", "#56b4e9", "#000000")


def theorem_rate(settings: Settings, rounds: Ints) -> Floats:
    """The rates (8) and (9), with the unstated constant taken as 1."""
    n = len(settings.agents)
    rate = np.sqrt(n**3 * rounds.astype(np.float64) * (np.log(n**2 * rounds) - np.log(settings.delta)))
    return np.asarray(settings.scale * rate * (n**1.5 + 1 if settings.feedback == "bandit" else 1))


def regret_figure(study: Study | Simulation, ax: Axes | None = None) -> Figure:
    """Draw one thin line per run, and each learner's median while all of its runs last.

    It draws on the matplotlib axes `ax`, or on a new figure, and returns the figure.

    >>> from pacore.hedonic import compare
    >>> regret_figure(compare([[0, 0.5], [0.5, 0]], 100)).axes[0].get_ylabel()
    'Nash regret'
    """
    study = Study((study,)) if isinstance(study, Simulation) else study
    if not isinstance(study, Study) or not isinstance(ax, Axes | None):
        raise InputError("Give the result of `simulate` or `compare`, and as `ax` one matplotlib Axes.")
    axes = ax or Figure(figsize=(7.5, 4.5), layout="constrained").add_subplot()
    axes.set(xscale="log", xlabel="Rounds", ylabel="Nash regret")
    own_colours = cycle(_OWN_COLOURS)
    for method, runs in study.by_method().items():
        colour, name = _COLOURS.get(method) or next(own_colours), method.replace("$", r"\$")
        for run in runs:
            axes.plot(run.checkpoints, run.curve, color=colour, linewidth=0.7, alpha=0.35)
        rounds = min(runs, key=lambda run: run.rounds).checkpoints
        median = np.median([np.interp(rounds, run.checkpoints, run.curve) for run in runs], axis=0)
        label = name if len(runs) == 1 else f"{name}, median of {len(runs)}"
        axes.plot(rounds, median, color=colour, linewidth=2, label=label)
    longest = max(study.runs, key=lambda run: run.rounds)
    rate = theorem_rate(longest.settings, longest.checkpoints)
    axes.plot(longest.checkpoints, rate, "--", color="0.4", label="Theorem 2's rate, with constant 1")
    axes.set_yscale("symlog", linthresh=1)  # a regret of 0 has no logarithm
    axes.set_ylim(bottom=0)
    axes.set_title(f"{len(longest.settings.agents)} agents, {longest.settings.feedback} feedback", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.legend(frameon=False, loc="upper left")
    return cast(Figure, axes.figure)


def save_figure(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    write_atomically(path, picture.getvalue())
