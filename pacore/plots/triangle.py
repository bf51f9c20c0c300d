"""The core of three agents: a polygon in the plane of two agents' amounts, with the rest for the third."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from pacore.arrays import Floats
from pacore.coalitions import indicators
from pacore.cores.polytope import Polytope
from pacore.games.base import Game
from pacore.games.tabulated import TabulatedGame, sees
from pacore.pages.charts import BLUE, GREEN, ORANGE, PURPLE
from pacore.pages.svg import INK, MUTED, label

SIDE_COLOURS = BLUE, ORANGE, PURPLE
CORE_COLOUR = "#8fd6bd"
MARKERS = {"●": "o", "□": "s", "△": "^", "◇": "D", "▽": "v", "×": "x"}

# Around the polygon, each corner gives one agent her most and another her least.
_CORNERS = (0, 1), (0, 2), (1, 2), (1, 0), (2, 0), (2, 1)


@dataclass(frozen=True, eq=False)
class Core:
    """The profits x with x(N) = grand and x(S) >= floors[S]. An `average` core has mean values for both."""

    game: Game
    floors: Floats
    grand: float
    average: bool

    @classmethod
    def of(cls, game: Game, payoffs: Floats) -> Self:
        """The scenario core if the grand value is fixed. Otherwise each sample has a core of its own.

        `payoffs` has a row per sample. Private samples each show only some coalitions, so a coalition's mean
        value is taken as its mean payoff plus its mean gain in the samples that show it.
        """
        if isinstance(game, TabulatedGame) and game.constant_grand is not None:
            return cls(game, game.envelope, game.constant_grand, average=False)
        floors = np.full(8, -np.inf)
        for mask in np.setdiff1d(range(1, 7), game.forbidden if isinstance(game, TabulatedGame) else ()):
            mask, inside = int(mask), indicators(mask, 3)
            observers = [who for who in range(-1, 3) if sees(who, np.array([mask]))[0]]
            seen, paid = np.flatnonzero(np.isin(game.observers, observers)), payoffs @ inside
            values = game.worth(seen, np.tile(inside, (len(seen), 1)))
            floors[mask] = paid.mean() + (values - paid[seen]).mean()
        return cls(game, floors, float(game.grand.mean()), average=True)

    def corners(self, tolerance: float = 0.0) -> Floats:
        """Six rows of three amounts, which may coincide; none if the set is empty."""
        polytope = Polytope(self.floors - tolerance, self.grand)
        if polytope.empty:
            return np.empty((0, 3))
        (low, high), corners = polytope.ranges, np.empty((6, 3))
        for corner, (i, j) in zip(corners, _CORNERS, strict=True):
            corner[[i, j, 3 - i - j]] = high[i], low[j], self.grand - high[i] - low[j]
        return self.game.sign * corners

    @property
    def verb(self) -> str:
        return ("pays" if self.game.cost else "receives") + (" on average" if self.average else "")

    @property
    def sides(self) -> Floats:
        """Per agent, the amounts past which she would leave, and past which the other two would."""
        alone = np.array([1, 2, 4])
        profits: Floats = np.column_stack([self.floors[alone], self.grand - self.floors[7 - alone]])
        return self.game.sign * profits


def draw_core(
    axes: Axes, core: Core, corners: Floats, relaxed: Floats, points: Mapping[str, Floats], room: int
) -> None:
    """The polygon, a wider one within a tolerance, and named allocations. A name gets `room` letters."""
    across, up = (f"{label(name, room)} {core.verb}" for name in core.game.agents[:2])
    axes.set(xlabel=across, ylabel=up)
    _frame(axes, core, np.vstack([corners, relaxed, *points.values()]), whole=not len(corners))
    _draw_sides(axes, core)
    # The thick edge keeps a core in sight that is only a line or a point.
    for shape, colour, style in ((corners, CORE_COLOUR, "solid"), (relaxed, "none", "dotted")):
        if len(shape):
            axes.fill(*shape.T[:2], facecolor=colour, edgecolor=GREEN, linestyle=style, lw=2, zorder=3)
    if len(corners):
        axes.plot(*corners.T[:2], "o", color=GREEN, markersize=4, zorder=3)
    for (mark, marker), (name, point) in zip(cycle(MARKERS.items()), points.items(), strict=False):
        face = INK if mark == "●" else "none"
        axes.plot(
            *point[:2],
            marker,
            color=INK,
            markerfacecolor=face,
            markersize=7,
            zorder=4,
            label=label(name, room),
        )


def _frame(axes: Axes, core: Core, shown: Floats, whole: bool) -> None:
    """Show these points, and if `whole` every side too, since together they make the core empty."""
    sides = np.where(np.isfinite(core.sides), core.sides, core.sides[:, :1])
    low, high = shown.min(axis=0, initial=np.inf)[:2], shown.max(axis=0, initial=-np.inf)[:2]
    size = float(np.abs(sides).max()) or 1.0
    if whole or (high - low).max() <= 1e-9 * size:
        low, high = np.minimum(low, sides[:2].min(axis=1)), np.maximum(high, sides[:2].max(axis=1))
        rest = core.game.sign * core.grand - sides[2]
        low, high = low - max(0, low.sum() - rest.min()) / 2, high + max(0, rest.max() - high.sum()) / 2
    span = high - low if (high - low).max() > 1e-12 * size else np.full(2, size)
    margin = 0.2 * np.maximum(span, span.max() / 4)
    axes.set(xlim=(low[0] - margin[0], high[0] + margin[0]), ylim=(low[1] - margin[1], high[1] + margin[1]))
    axes.locator_params(nbins=5)


def _draw_sides(axes: Axes, core: Core) -> None:
    across, up = np.array(axes.get_xlim()), np.array(axes.get_ylim())
    reach = np.ptp(across) + np.ptp(up)
    total = core.game.sign * core.grand
    seen = across, up, total - (across + up)[::-1]
    for agent, colour in enumerate(SIDE_COLOURS):
        for level, style, wrong in zip(core.sides[agent], ("solid", "dashed"), (-1, 1), strict=True):
            # A side far out of view moves to just beyond the frame, where it shades the same.
            level = np.clip(level, seen[agent][0] - reach / 10, seen[agent][1] + reach / 10)
            at = np.full(2, level)
            line = np.column_stack([(at, up), (across, at), (across, total - level - across)][agent])
            outwards = 3 * reach * wrong * core.game.sign * np.array([(1, 0), (0, 1), (0, -1)][agent])
            axes.fill(*np.vstack([line, line[::-1] + outwards]).T, color=MUTED, alpha=0.09, linewidth=0)
            name = f"Limits for {label(core.game.agents[agent], 24)}" if style == "solid" else None
            axes.plot(*line.T, color=colour, linestyle=style, linewidth=1.2, label=name)
