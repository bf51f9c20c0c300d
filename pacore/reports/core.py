"""The section of a report on the core of three agents."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from pacore.arrays import Floats
from pacore.certificates.text import amount
from pacore.pages import Block, Chart, Key, Table, Text
from pacore.pages.charts import GREEN
from pacore.pages.svg import INK
from pacore.plots.triangle import CORE_COLOUR, MARKERS, SIDE_COLOURS, Core, draw_core


def core_blocks(core: Core, points: Mapping[str, Floats], tolerance: float, sample: str) -> list[Block]:
    """`points` are named allocations, the result's own first. `sample` is what one is called."""
    agents, corners = core.game.agents, core.corners()
    relaxed = core.corners(tolerance) if tolerance and not core.average else corners[:0]
    if len(relaxed) and np.ptp(relaxed, axis=0).max() < tolerance / 100:
        relaxed = corners[:0]  # the least tolerance leaves one point, which is the allocation itself
    legend = [Key("The core", CORE_COLOUR)] * bool(len(corners))
    legend += [Key("Within the tolerance", GREEN, "dotted")] * bool(len(relaxed))
    legend += [Key(name, INK, mark) for name, mark in zip(points, MARKERS, strict=False)]
    legend += [Key(f"Limits for {name}", c, "solid") for name, c in zip(agents, SIDE_COLOURS, strict=True)]

    def draw(narrow: bool) -> Figure:
        figure = Figure(figsize=(1, 3.5 if narrow else 4.6))
        draw_core(figure.add_subplot(), core, corners, relaxed, points, 20 if narrow else 36)
        return figure

    caption = (
        f"Each point is a way to share, with the rest for {agents[2]}. On the shaded side of a solid line, "
        "the one named would do better alone. On the shaded side of a dashed line, the other two would."
    )
    title = f"The core of the average {sample}" if core.average else "The scenario core"
    blocks: list[Block] = [
        Text(_meaning(core, not len(corners), sample)),
        Chart(title, draw, legend, caption),
    ]
    if len(corners):
        ends = zip(agents, corners.min(axis=0), corners.max(axis=0), strict=True)
        rows = [[name, amount(low), amount(high)] for name, low, high in ends]
        blocks.append(Table(["", "From", "To"], rows, f"What each one {core.verb}, within this core"))
    return blocks


def _meaning(core: Core, empty: bool, sample: str) -> str:
    if not core.average:
        meaning = f"The core holds the ways to share that no group would leave in any {sample} seen."
        return meaning + " Here it is empty: every point lies on the wrong side of some line." * empty
    return (
        f"Each {sample} has its own amount to share, and so its own core: the ways to share that no group "
        f"would leave. The picture shows the core of the average {sample}{', which is empty' * empty}. It "
        f"is no promise: a rule that lies inside it on average can still be unstable {sample} by {sample}."
    )
