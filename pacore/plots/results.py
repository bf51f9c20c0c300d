"""The plots of a core, of each sample's gain, and of tolerance against risk."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pacore.arrays import Floats
from pacore.certificates.certificate import Certificate
from pacore.certificates.frontier import Frontier
from pacore.certificates.verification.judging import given_payout, verify
from pacore.certificates.verification.result import Verification
from pacore.cores.scenario import ScenarioCore
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.pages.charts import BLUE, ORANGE
from pacore.pages.svg import INK, label
from pacore.plots.triangle import CORE_COLOUR, MARKERS, Core, draw_core


def plot_core(core: ScenarioCore | Game, allocations: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw a core: its polygon if there are three agents, and otherwise each agent's range of payoffs.

    `allocations` marks one allocation or certificate, or several in a mapping by name.

    >>> import pacore
    >>> from matplotlib.figure import Figure
    >>> game = pacore.SampledGame.shared([[0, 4, 2, 6, 1, 6, 4, 10]], agents="ABC")
    >>> plot_core(game, {"offer": [5, 3, 2]}, ax=Figure().add_subplot()).get_xlabel()
    'A receives'
    """
    core = core if isinstance(core, ScenarioCore) else ScenarioCore(core)
    game, points = core.game, _points(core.game, allocations)
    if len(game.agents) == 3:
        ax, shape = _axes(ax), Core(game, core.floors, core.polytope.grand, average=False)
        draw_core(ax, shape, shape.corners(), np.empty((0, 3)), points, 36)
    else:
        low, high = np.array(list(core.payoff_ranges().values())).T
        ax, names = _axes(ax), [label(name, 24) for name in game.agents]
        ax.use_sticky_edges = False
        ax.barh(range(len(names)), high - low, 0.5, low, color=CORE_COLOUR, edgecolor=BLUE, label="The core")
        for (name, point), marker in zip(points.items(), cycle(MARKERS.values()), strict=False):
            ax.plot(point, range(len(names)), marker, color=INK, fillstyle="none", label=label(name, 36))
        ax.set_yticks(range(len(names)), names)
        ax.set(xlabel="Pays" if game.cost else "Receives", ylim=(len(names) - 0.5, -0.5))
    name = "The ζ-core" if core.zeta.any() else "The scenario core"
    ax.set_title(f"{name} is empty" if core.empty else name)
    ax.legend(fontsize="small")
    return ax


def plot_gains(result: Verification | Game, allocation: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw each sample's largest gain against the tolerance.

    Give the result of `verify`, or a game and an allocation or certificate.

    >>> import pacore
    >>> from matplotlib.figure import Figure
    >>> game = pacore.SampledGame.shared({"A": [1, 6], "B": [3, 1], "A+B": [9, 9]})
    >>> plot_gains(pacore.verify(game, [5, 4]), ax=Figure().add_subplot()).get_title()
    'Above the tolerance in 1 of 2 samples'
    """
    if not isinstance(result, Verification):
        tolerance = allocation.tolerance if isinstance(allocation, Certificate) else 0.0
        result = verify(result, allocation, tolerance=tolerance)
    if result.gains is None:
        raise InputError("Summaries hold no whole samples, so there are no gains to plot.")
    ax, gains, numbers = _axes(ax), result.gains, np.arange(len(result.gains)) + 1
    above = gains > result.requested_tolerance + max(result.forgiven, result.rounding / 4)
    for chosen, colour in ((~above, BLUE), (above, ORANGE)):
        ax.plot(numbers[chosen], gains[chosen], ".", color=colour, markersize=4, rasterized=len(gains) > 5000)
    ax.axhline(result.requested_tolerance, color=INK, linestyle="dashed", linewidth=1, label="Tolerance")
    ax.set(
        xlabel="Samples, agent by agent" if isinstance(result.samples, dict) else "Sample",
        ylabel=f"{'Bound on the largest' if result.fractional else 'Largest'} gain by leaving",
        title=f"Above the tolerance in {np.count_nonzero(above):,} of {len(gains):,} samples",
    )
    ax.legend(fontsize="small")
    return ax


def plot_frontier(curve: Frontier, *, ax: Axes | None = None) -> Axes:
    """Draw the tolerance against the risk. Only the marked points are certified, not the line between them.

    >>> import pacore
    >>> from matplotlib.figure import Figure
    >>> game = pacore.SampledGame.shared([[0, 4, 7, 10]] * 500)
    >>> plot_frontier(pacore.frontier(game, [0.1, 0.2]), ax=Figure().add_subplot()).get_ylabel()
    'Tolerance'
    """
    if not isinstance(curve, Frontier):
        raise InputError(f"Give the result of pacore.frontier, not a {type(curve).__name__}.")
    ax, points = _axes(ax), sorted((each.risk, each.tolerance) for each in curve)
    ax.plot(*np.transpose(points), marker="o", linestyle="dotted")
    ax.update_datalim([(0, 0)])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Risk that a group gains more", ylabel="Tolerance")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}; give one Matplotlib Axes.")
    return ax


def _points(game: Game, allocations: Any) -> dict[str, Floats]:
    if allocations is None:
        return {}
    several = isinstance(allocations, Mapping) and not any(map(np.isscalar, allocations.values()))
    points = {}
    for name, given in (allocations if several else {"Allocation": allocations}).items():
        points[str(name)] = game.sign * given_payout(game, given).payoffs(game.every_sample[:1])[0]
    return points
