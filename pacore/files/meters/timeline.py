"""From a file's time stamps, in any order, to the starts of regular intervals."""

from dataclasses import dataclass, replace

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError
from pacore.files.meters.readings import Readings, as_times, check_grid, duration, spoken
from pacore.files.meters.zones import DAYLIGHT_RULES, localise, rules_shown, wall_clock
from pacore.files.tables.stamps import DAY, Stamps

# So many longer intervals in a row are a change of step, not gaps.
_RUN_OF_ANOTHER_STEP = 12


@dataclass(frozen=True)
class Rows:
    """Stamped values, in the file's order."""

    source: str
    stamps: Stamps
    values: Floats
    lines: Ints
    ends: bool  # whether a stamp marks its interval's end
    step: int | None = None  # where the file states it

    def take(self, rows: Ints | slice) -> "Rows":
        return replace(self, stamps=self.stamps.take(rows), values=self.values[rows], lines=self.lines[rows])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(
            f"{self.source}, line {self.lines[row]}: {spoken(self.stamps.clock[row])} {problem}."
        )


@dataclass(frozen=True)
class _Axis:
    rows: Rows
    starts: Ints
    clock: Ints
    daylight: str | None = None


def regular(rows: Rows, members: tuple[str, ...], timezone: str | None) -> Readings:
    rows = _oldest_first(rows)
    daily = _is_daily(rows)
    step = DAY if daily else rows.step or _usual_step(rows)
    if DAY % step:
        raise InputError(
            f"{rows.source} has a step of {duration(step)}; give intervals that divide a day, such as "
            "15 minutes."
        )
    check_grid(rows.source, int(np.ptp(rows.stamps.clock)) // step + 1, 1)
    if daily:
        clock = rows.stamps.clock - DAY * rows.ends
        axis = _Axis(rows, clock, clock)
    elif rows.stamps.offset is not None:
        axis = _with_offsets(rows, step, timezone)
    else:
        axis = _in_zone(rows, step, timezone) if timezone else _without_zone(rows, step)
    axis = _without_repeats(axis)
    _check_spacing(axis, step)
    return Readings(
        members,
        as_times(axis.starts),
        as_times(axis.clock),
        np.timedelta64(step, "s"),
        axis.rows.values,
        absolute=not daily and (timezone is not None or rows.stamps.offset is not None),
        daylight=axis.daylight,
        source=rows.source,
    )


def _oldest_first(rows: Rows) -> Rows:
    """Sorted by time. Rows with one stamp keep their order, read from the bottom if the newest come first."""
    gaps = np.diff(rows.stamps.instants)
    if (gaps >= 0).all():
        return rows
    order = np.arange(len(rows.lines))[:: -1 if np.sign(gaps).sum() < 0 else 1]
    return rows.take(order[np.argsort(rows.stamps.instants[order], kind="stable")])


def _is_daily(rows: Rows) -> bool:
    clock = rows.stamps.clock
    if rows.step is not None:
        return rows.step == DAY
    return not (clock % DAY).any() and bool((np.diff(clock) == DAY).any())


def _usual_step(rows: Rows) -> int:
    gaps = np.diff(rows.stamps.instants)
    steps, counts = np.unique(gaps[gaps > 0], return_counts=True)
    if not len(steps):
        raise rows.error(0, "is the only time stamp, so the intervals have no known length; give more rows")
    return int(steps[counts.argmax()])


def _with_offsets(rows: Rows, step: int, timezone: str | None) -> _Axis:
    instants, clock = rows.stamps.instants, rows.stamps.clock
    starts = instants - step * rows.ends
    if timezone is not None:
        clock = wall_clock(starts, timezone)
    elif rows.ends:
        # An interval starts under the offset with which the one before it ended.
        clock = np.r_[clock[0] - step, np.where(np.diff(instants) == step, clock[:-1], clock[1:] - step)]
    return _Axis(rows, starts, clock)


def _placed(rows: Rows, step: int, zone: str, standard: bool, shift: int) -> tuple[_Axis, Bools]:
    """The axis in a zone, and the rows whose time does not exist there.

    An end at the moment of a change is written on the new clock (`shift` 0) or on the old (`shift` a step).
    """
    clock = rows.stamps.clock - shift
    early, late, exists = localise(clock, zone, standard=standard)
    again = np.r_[False, np.diff(clock) == 0]
    starts = np.where(again, late, early) - (step - shift) * rows.ends
    # A lone reading in the repeated hour could belong to either pass of it, or be the sum of both.
    lone = (early != late) & ~again & ~np.r_[again[1:], False]
    order = np.flatnonzero(exists)
    order = order[np.argsort(starts[order], kind="stable")]
    placed = rows.take(order)
    placed.values[lone[order]] = np.nan
    axis = _Axis(
        placed, starts[order], wall_clock(starts[order], zone, standard=standard), zone if standard else None
    )
    return axis, ~exists & ~np.isnan(rows.values).all(axis=1)


def _irregularities(axis: _Axis, step: int) -> int:
    return int(np.count_nonzero(np.diff(axis.starts) != step))


def _shifts(rows: Rows, step: int) -> tuple[int, ...]:
    return (0, step) if rows.ends else (0,)


def _in_zone(rows: Rows, step: int, zone: str) -> _Axis:
    options = [_placed(rows, step, zone, False, shift) for shift in _shifts(rows, step)]
    axis, skipped = min(options, key=lambda option: (option[1].any(), _irregularities(option[0], step)))
    if skipped.any() or not len(axis.starts):
        raise rows.error(
            int(skipped.argmax()),
            f"does not exist in {zone}, where the clocks skip that hour; if the file ignores daylight "
            "saving, give a fixed --timezone such as Etc/GMT-1, which is UTC+1",
        )
    return axis


def _without_zone(rows: Rows, step: int) -> _Axis:
    """Days have 23 or 25 hours where a widespread rule says so; any other lost hour is a gap."""
    filled = (
        rows.stamps.clock[~np.isnan(rows.values).all(axis=1)]
        if np.isnan(rows.values[:, 0]).any()
        else rows.stamps.clock
    )
    options = (
        _placed(rows, step, zone, True, shift)
        for shift in _shifts(rows, step)
        for zone in rules_shown(filled - shift, step)
    )
    fitting = [axis for axis, skipped in options if not skipped.any()]
    if fitting:
        rules: list[str | None] = list(DAYLIGHT_RULES)
        return min(fitting, key=lambda axis: (_irregularities(axis, step), rules.index(axis.daylight)))
    clock = rows.stamps.clock - step * rows.ends
    return _Axis(rows, clock, clock)


def _without_repeats(axis: _Axis) -> _Axis:
    """Overlapping exports repeat rows, which is harmless only if they agree."""
    repeats = np.flatnonzero(np.diff(axis.starts) == 0) + 1
    if not len(repeats):
        return axis
    rows, values = axis.rows, axis.rows.values.copy()
    firsts = np.searchsorted(axis.starts, axis.starts[repeats])
    np.fmax.at(values, firsts, values[repeats])
    differs = (np.abs(rows.values[repeats] - values[firsts]) > 0) | (
        np.abs(rows.values[firsts] - values[firsts]) > 0
    )
    if differs.any():
        k = differs.any(axis=1).argmax()
        raise rows.error(
            repeats[k],
            f"is also on line {rows.lines[firsts[k]]}, with another value; keep one. If the rows belong to "
            "different members, name their column member; if the clocks went back, give --timezone",
        )
    keep = np.delete(np.arange(len(values)), repeats)
    return replace(
        axis, rows=replace(rows, values=values).take(keep), starts=axis.starts[keep], clock=axis.clock[keep]
    )


def _check_spacing(axis: _Axis, step: int) -> None:
    gaps = np.diff(axis.starts)
    odd = np.flatnonzero(gaps != step)
    remedy = "correct the time stamp, or bring the whole file to one step"
    if (off := odd[gaps[odd] % step != 0]).size:
        raise axis.rows.error(off[0] + 1, f"is out of step with the intervals of {duration(step)}; {remedy}")
    run = _RUN_OF_ANOTHER_STEP
    steady = (odd[run:] - odd[:-run] == run) & (gaps[odd[run:]] == gaps[odd[:-run]]) & (gaps[odd[run:]] < DAY)
    for start in odd[:-run][steady]:
        if np.ptp(gaps[start : start + run]) == 0:
            raise axis.rows.error(
                start, f"starts intervals of {duration(gaps[start])} in a file of {duration(step)}; {remedy}"
            )
