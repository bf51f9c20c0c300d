"""A statement's chart of energy over time.

It is laid out here in percent, for the template to draw. A plotting library takes a tenth of a second for
each figure, and a community needs hundreds.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.settlement.span import Span

_MOST_COLUMNS = 62
_LETTERS = 40  # that fit under the chart on a phone
_UNITS = {"D": ("day", "{0.day} {0:%b}"), "M": ("month", "{0:%b %Y}"), "Y": ("year", "{0:%Y}")}


@dataclass(frozen=True, eq=False)
class Timeline:
    """What all members' charts share: column k adds up the intervals cuts[k]:cuts[k + 1]."""

    unit: str
    cuts: Ints
    labels: tuple[str, ...]

    @classmethod
    def of(cls, span: Span) -> Self:
        market = span.market
        if (clock := market.intervals.clock) is None:
            size = math.ceil(len(market) / _MOST_COLUMNS)
            starts = np.arange(0, len(market), size)
            cuts = np.append(market.offsets[starts], len(market.intervals))
            unit = market.period if size == 1 else f"{size} {market.period}s"
            return cls(unit, cuts, tuple(str(start + 1) for start in starts))
        for code in _UNITS:
            dates = clock.astype(f"datetime64[{code}]")
            columns = np.arange(dates[0], dates[-1] + np.timedelta64(1, code))  # type: ignore[call-overload]
            if len(columns) <= _MOST_COLUMNS:
                break
        unit, label = _UNITS[code]
        if unit == "month" and len(columns) <= 12:
            label = "{0:%b}"
        cuts = np.append(np.searchsorted(dates, columns), len(clock))
        return cls(unit, cuts, tuple(label.format(each) for each in columns.tolist()))


@dataclass(frozen=True)
class Column:
    label: str
    left: float
    received: float  # the bars' heights
    delivered: float
    labelled: bool


@dataclass(frozen=True)
class Chart:
    """Energy received stands above the line at `zero`, and energy delivered hangs below it."""

    unit: str
    width: float  # of a column
    zero: float
    columns: tuple[Column, ...]
    grid: tuple[tuple[float, str], ...]  # each line's distance from the top, and its kWh

    @classmethod
    def of(cls, timeline: Timeline, received: Floats, delivered: Floats) -> Self:
        step = _round_step(float(received.max() + delivered.max()) / 4)
        above, below = (math.ceil(each.max() / step) for each in (received, delivered))
        height, width = 100 / max(above + below, 1), 100 / len(received)
        every = math.ceil(len(received) * (2 + max(map(len, timeline.labels))) / _LETTERS)
        columns = tuple(
            Column(label, k * width, up / step * height, down / step * height, k % every == every // 2)
            for k, (label, up, down) in enumerate(zip(timeline.labels, received, delivered, strict=True))
        )
        grid = tuple((k * height, f"{abs(above - k) * step:,.10g}") for k in range(above + below + 1))
        return cls(timeline.unit, width, above * height, columns, grid)


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on, in any decade, that is at least `least`."""
    decade = 10.0 ** math.floor(math.log10(least := max(least, 1e-3)))
    return next(factor * decade for factor in (1, 2, 5, 10, 20) if factor * decade >= least)
