"""Three kinds of chart: named bars, a long series against a limit, and curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.dates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from pacore.arrays import Floats, Ints
from pacore.pages.page import Key
from pacore.pages.svg import INK, Drawing, label

BLUE, PALE_BLUE, ORANGE, GREEN, PURPLE, GREY = (
    "#1f6fb2",
    "#a9cbe8",
    "#d55e00",
    "#00875f",
    "#9a4fa0",
    "#aab3bf",
)

# More bars than this lose their names, and more columns than this are merged.
MOST_BARS = 30
MOST_COLUMNS = 750


@dataclass(frozen=True)
class Series:
    """`texts` are written at the ends of the bars. The caller words them, since bounds round one way."""

    key: Key
    values: Floats
    texts: Sequence[str] = ()


Limits = Sequence[tuple[Key, float]]  # lines across a chart


def bars(
    names: Sequence[str], series: Sequence[Series], axis: str, limits: Limits = (), percent: bool = False
) -> Drawing:
    """A row for each name, with one bar of each series."""

    def draw(narrow: bool) -> Figure:
        figure = Figure(figsize=(1, 0.65 + len(names) * (0.07 + 0.19 * len(series))))
        axes, thickness = figure.add_subplot(xlabel=axis), 0.76 / len(series)
        for place, each in enumerate(series):
            rows = np.arange(len(names)) + (place - (len(series) - 1) / 2) * thickness
            axes.barh(rows, each.values, 0.92 * thickness, color=each.key.colour)
            for row, value, text in zip(rows, each.values, each.texts, strict=True):
                end, backing = (max(value, 0), row), {"color": "white", "pad": 0.3}
                axes.annotate(
                    text, end, (4, 0), textcoords="offset points", va="center", size=8.5, bbox=backing
                )
        for key, level in limits:
            axes.axvline(level, color=key.colour, linestyle=key.mark, linewidth=1.2)
        axes.set_yticks(range(len(names)), [label(name, 16 if narrow else 34) for name in names], color=INK)
        axes.set_ylim(len(names) - 0.5, -0.5)
        values = np.concatenate([[0], *(each.values for each in series), [level for _, level in limits]])
        axes.set_xlim(values.min(), values.max() + (0.08 * np.ptp(values) or 1))
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=4 if narrow else 7)
        if percent:
            axes.xaxis.set_major_formatter(_percent)
        axes.grid(axis="x")
        return figure

    return draw


def columns(
    edges: NDArray[Any],
    series: Sequence[Series],
    axes_titles: tuple[str, str],
    limits: Limits = (),
    percent: bool = False,
) -> Drawing:
    """Column k runs from edges[k] to edges[k + 1], numbers or times. NaN leaves a gap."""

    def draw(narrow: bool) -> Figure:
        figure = Figure(figsize=(1, 2.4 if narrow else 2.7))
        axes = figure.add_subplot(xlabel=axes_titles[0], ylabel=axes_titles[1])
        places = _along(axes, edges, 4 if narrow else 9)
        values = np.nan_to_num(np.concatenate([[0], *(s.values for s in series), [y for _, y in limits]]))
        room = 0.06 * np.ptp(values)
        # Columns always rise, so that the space above one is its distance from a limit.
        floor = values.min() - 2 * room if values.min() < 0 else 0.0
        for each in series:
            tops = np.nan_to_num(each.values, nan=floor)
            axes.stairs(tops, places, baseline=floor, fill=True, color=each.key.colour, linewidth=0)
        if floor:
            axes.axhline(0, color=GREY, linewidth=0.8)
        for key, level in limits:
            axes.axhline(level, color=key.colour, linestyle=key.mark, linewidth=1.2, clip_on=False, zorder=3)
        axes.set_ylim(floor, values.max() + (room or 1))
        axes.set_xlim(places[0], places[-1])
        axes.locator_params(axis="y", nbins=5)
        if percent:
            axes.yaxis.set_major_formatter(_percent)
        axes.grid(axis="y")
        return figure

    return draw


def curves(
    places: NDArray[Any],
    series: Sequence[Series],
    axes_titles: tuple[str, str],
    limits: Limits = (),
    points: Sequence[tuple[Key, float, float]] = (),
) -> Drawing:
    """A line for each series, through `places`: numbers or times. Each of the `points` is (key, x, y)."""

    def draw(narrow: bool) -> Figure:
        figure = Figure(figsize=(1, 2.4 if narrow else 2.7))
        axes = figure.add_subplot(xlabel=axes_titles[0], ylabel=axes_titles[1])
        across = _along(axes, places, 4 if narrow else 9) if places.dtype.kind == "M" else places
        axes.axhline(0, color=GREY, linewidth=0.8)
        for each in series:
            axes.plot(across, each.values, color=each.key.colour, linestyle=each.key.mark, linewidth=2)
        for key, level in limits:
            axes.axhline(level, color=key.colour, linestyle=key.mark, linewidth=1.2)
        for key, x, y in points:
            axes.plot(x, y, "o", color=key.colour, markersize=8, markeredgecolor="white", clip_on=False)
        axes.margins(x=0.01)
        axes.locator_params(axis="y", nbins=5)
        axes.grid(axis="y")
        return figure

    return draw


def peaks(places: Ints, values: Floats) -> Floats:
    """For each column the largest of the values placed in it, so that merging never hides a peak."""
    largest = np.full(places.max() + 1, -np.inf)
    np.maximum.at(largest, places, values)
    return np.where(largest > -np.inf, largest, np.nan)


def _percent(part: float, place: float) -> str:
    return f"{100 * part:g}%"


def _along(axes: Axes, edges: NDArray[Any], ticks: int) -> Floats:
    """Mark the horizontal axis, and return the edges in its units."""
    if edges.dtype.kind != "M":
        axes.xaxis.set_major_locator(MaxNLocator(ticks - 1, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        return edges
    dates: Any = matplotlib.dates  # it has no type annotations
    locator = dates.AutoDateLocator("UTC", minticks=3, maxticks=ticks + 4)  # UTC leaves the times as they are
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, "UTC"))
    return np.asarray(dates.date2num(edges))
