"""Readings on a regular time axis, and their sums over longer intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.files.meters.layout import Layout
from pacore.files.tables.stamps import DAY, HOUR

Times = NDArray[np.datetime64]


class NoReadingsError(InputError):
    """An export has times but only blanks, as when a meter was out."""


class OtherDirectionError(InputError):
    """An export has only consumption where generation is wanted, or the reverse."""


@dataclass(frozen=True)
class Provenance:
    """How one file was read."""

    layout: Layout
    columns: tuple[str, ...]  # those that were read, unless they are members
    units: tuple[str, ...]
    assumed: bool  # whether neither the file nor the user gave a unit
    left_out: tuple[str, ...]
    prices: bool


@dataclass(frozen=True)
class Readings:
    """One row per interval that the file mentions, oldest first, and one column per member."""

    members: tuple[str, ...]
    starts: Times  # instants: in UTC if `absolute`, else on a clock that ignores daylight saving
    clock: Times  # the same moments on the local wall clock
    step: np.timedelta64
    values: Floats  # NaN where missing
    absolute: bool = False
    daylight: str | None = None  # a zone whose clock changes the stamps follow, where they give no offset
    source: str = "the readings"
    holds: Literal["once", "until the next", "every day"] = "once"  # the last two are kinds of tariff
    per_member: bool = False  # whether these are prices with a column for each member
    provenance: tuple[Provenance, ...] = ()

    @property
    def seconds(self) -> int:
        """The step in seconds."""
        return int(self.step / np.timedelta64(1, "s"))

    def take(self, rows: Ints | NDArray[np.bool_]) -> "Readings":
        return replace(self, starts=self.starts[rows], clock=self.clock[rows], values=self.values[rows])


def as_seconds(times: Times) -> Ints:
    return times.astype("datetime64[s]", copy=False).view(np.int64)


def as_times(seconds: Ints) -> Times:
    return seconds.astype("datetime64[s]")


def spoken(seconds: int) -> str:
    """A wall-clock time, for a message."""
    return str(np.datetime64(int(seconds), "s")).replace("T", " ").removesuffix(":00")


def duration(seconds: int) -> str:
    size, unit = next(
        pair
        for pair in ((DAY, "day"), (HOUR, "hour"), (60, "minute"), (1, "second"))
        if seconds % pair[0] == 0
    )
    return f"{seconds // size} {unit}{'' if seconds == size else 's'}"


def period_starts(clock: Ints, period: int | str) -> Ints:
    """The wall-clock start of the week, month or span of seconds in which each time lies."""
    if period == "month":
        return as_seconds(as_times(clock).astype("datetime64[M]"))
    if period == "week":
        return clock - (clock + 3 * DAY) % (7 * DAY)  # 1970 began on a Thursday
    return clock - clock % int(period)


def whole_periods(starts: Ints, clock: Ints, step: int, period: int | str) -> tuple[Ints, NDArray[np.bool_]]:
    """Offsets that cut the rows into periods, and for each period whether no interval is absent."""
    begins = period_starts(clock, period)
    # The hour that autumn repeats is two periods, while its day is one.
    keys = starts - (clock - begins) if isinstance(period, int) and period <= HOUR else begins
    offsets = np.r_[0, np.flatnonzero(np.diff(keys)) + 1, len(keys)]
    first, last = offsets[:-1], offsets[1:] - 1
    adjoins = np.r_[False, np.diff(starts) == step, False]
    opens = (clock[first] - begins[first] < step) | adjoins[first]
    closes = (period_starts(clock[last] + step, period) != begins[last]) | adjoins[last + 1]
    return offsets, opens & closes & (starts[last] - starts[first] == (last - first) * step)


def coarsen(readings: Readings, step: int, *, average: bool = False) -> Readings:
    """Sums or means over intervals of `step` seconds. One that lacks a part is left out or NaN."""
    if step == readings.seconds:
        return readings
    starts, clock = as_seconds(readings.starts), as_seconds(readings.clock)
    offsets, whole = whole_periods(starts, clock, readings.seconds, step)
    values = np.add.reduceat(readings.values, offsets[:-1])
    if average:
        values /= np.diff(offsets)[:, None]
    first = offsets[:-1]
    coarse = replace(
        readings,
        starts=readings.starts[first],
        clock=readings.clock[first],
        step=np.timedelta64(step, "s"),
        values=values,
    )
    if step == DAY:  # days are told by the calendar, since their lengths differ
        days = as_times(period_starts(clock[first], DAY))
        coarse = replace(coarse, starts=days, clock=days, absolute=False, daylight=None)
    if not whole.any():
        raise InputError(f"{readings.source} covers no whole interval of {duration(step)}; give more data.")
    return coarse.take(whole)


def common_step(series: Sequence[Readings]) -> int:
    return int(np.lcm.reduce([readings.seconds for readings in series]))


# Five years of 15-minute readings of 500 members, or 0.8 GB.
MAX_READINGS = 100_000_000


def check_grid(source: object, intervals: int, members: int) -> None:
    if intervals * members > MAX_READINGS:
        raise InputError(
            f"{source} implies {intervals:,} intervals for {members:,} member(s); the limit is "
            f"{MAX_READINGS:,} readings. Look for a mistyped time stamp, or use a longer step."
        )
