"""From a file's time stamps, in any order, to the starts of regular intervals."""

from dataclasses import dataclass, replace

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError
from pacore.files.meters.readings import Readings, as_times, check_grid, duration, spoken
from pacore.files.meters.zones import DAYLIGHT_RULES, localise, rules_shown, wall_clock
from pacore.files.tables.stamps import DAY, Stamps

# So many longer intervals in a row are a change of step, not gaps. Fewer do at a file's edge.
_RUN_OF_ANOTHER_STEP, _RUN_AT_AN_EDGE = 12, 4


@dataclass(frozen=True)
class Rows:
    """Stamped values, in the file's order."""

    source: str
    stamps: Stamps
    values: Floats
    lines: Ints
    ends: bool  # whether a stamp marks its interval's end
    lengths: Ints | None = None  # of the intervals, where the file states them

    def take(self, rows: Ints | slice) -> "Rows":
        lengths = None if self.lengths is None else self.lengths[rows]
        return Rows(
            self.source, self.stamps.take(rows), self.values[rows], self.lines[rows], self.ends, lengths
        )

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


def regular(
    rows: Rows,
    members: tuple[str, ...],
    zone: str | None,
    timezone: str | None,
    divided: Bools | bool = False,
) -> tuple[Readings, int]:
    """The readings at the file's finest step, and its coarsest step.

    The stamps are written in `zone`, and the local clock is that of `timezone`. A longer interval's value
    is repeated in each of its parts, or shared among them in the `divided` columns.
    """
    rows = _oldest_first(rows)
    clock = rows.stamps.clock
    daily = rows.lengths is None and not (clock % DAY).any() and (np.diff(clock) == DAY).any()
    lengths = np.full(len(clock), DAY) if daily else _lengths(rows) if rows.lengths is None else rows.lengths
    rows, steps = replace(rows, lengths=lengths), np.unique(lengths).tolist()
    step = steps[0]
    if wrong := [
        each for each in steps if DAY % each or each % step or steps[-1] % each or step < each == DAY
    ]:
        raise InputError(
            f"{rows.source} has a step of {duration(wrong[0])}; give intervals that divide a day and each "
            "other, such as 15 minutes."
        )
    check_grid(rows.source, int(np.ptp(clock)) // step + 1, len(members) if len(steps) > 1 else 1)
    if step == DAY:
        axis = _Axis(rows, clock - DAY * rows.ends, clock - DAY * rows.ends)
    elif rows.stamps.offset is not None:
        axis = _with_offsets(rows, step, timezone)
    elif written := zone or timezone:
        axis = _in_zone(rows, step, written)
        axis = replace(axis, clock=wall_clock(axis.starts, timezone)) if zone and timezone else axis
    else:
        axis = _without_zone(rows, steps)
    axis = _without_repeats(axis)
    axis = _at_one_step(axis, step, divided) if len(steps) > 1 else axis
    gaps = np.diff(axis.starts)
    if (off := (gaps % step != 0) | (gaps <= 0)).any():
        raise axis.rows.error(
            int(off.argmax()) + 1,
            f"is out of step with the intervals of {duration(step)}; correct the time stamp",
        )
    absolute = step < DAY and bool(zone or timezone or rows.stamps.offset is not None)
    times = as_times(axis.starts), as_times(axis.clock), np.timedelta64(step, "s")
    return Readings(members, *times, axis.rows.values, absolute, axis.daylight, rows.source), steps[-1]


def _oldest_first(rows: Rows) -> Rows:
    """Sorted by time. Rows with one stamp keep their order, read from the bottom if the newest come first."""
    gaps = np.diff(rows.stamps.instants)
    if (gaps >= 0).all():
        return rows
    order = np.arange(len(rows.lines))[:: -1 if np.sign(gaps).sum() < 0 else 1]
    return rows.take(order[np.argsort(rows.stamps.instants[order], kind="stable")])


def _lengths(rows: Rows) -> Ints:
    """Each interval's length: the gap that its neighbours keep, or else the commonest one."""
    instants, slot = np.unique(rows.stamps.instants, return_inverse=True)
    if not len(gaps := np.diff(instants)):
        raise rows.error(0, "is the only time stamp, so the intervals have no known length; give more rows")
    steps, counts = np.unique(gaps, return_counts=True)
    firsts = np.flatnonzero(np.diff(gaps, prepend=0))
    sizes = np.diff(firsts, append=len(gaps))
    least = np.full(len(sizes), _RUN_OF_ANOTHER_STEP)
    least[[0, -1]] = _RUN_AT_AN_EDGE
    steady = np.repeat((sizes >= least) & (gaps[firsts] < DAY), sizes) | (gaps == steps[counts.argmax()])
    # A row beside a gap takes the shorter of the steps around it, which leaves a doubtful period incomplete.
    known = np.flatnonzero(steady)
    gap = np.arange(len(instants)) - rows.ends
    before, after = np.searchsorted(known, gap, side="right") - 1, np.searchsorted(known, gap)
    return np.minimum(*(gaps[known[side.clip(0, len(known) - 1)]] for side in (before, after)))[slot]  # type: ignore[no-any-return]


def _at_one_step(axis: _Axis, step: int, divided: Bools | bool) -> _Axis:
    """The axis holds each interval's first part, or its last if the stamps mark ends."""
    assert axis.rows.lengths is not None
    counts = axis.rows.lengths // step
    row = np.repeat(np.arange(len(counts)), counts)
    shift = step * (np.arange(len(row)) - (np.cumsum(counts) - (1 if axis.rows.ends else counts))[row])
    rows = axis.rows.take(row)
    rows = replace(rows, values=rows.values / np.where(divided, counts[row, None], 1))
    return replace(axis, rows=rows, starts=axis.starts[row] + shift, clock=axis.clock[row] + shift)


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


def _without_zone(rows: Rows, steps: list[int]) -> _Axis:
    """Days have 23 or 25 hours where a widespread rule says so; any other lost hour is a gap."""
    step = steps[0]
    filled = (
        rows.stamps.clock[~np.isnan(rows.values).all(axis=1)]
        if np.isnan(rows.values[:, 0]).any()
        else rows.stamps.clock
    )
    options = (
        _placed(rows, step, zone, True, shift)
        for shift in _shifts(rows, step)
        for each in steps
        for zone in rules_shown(filled - shift * each // step, each)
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
            f"is also on line {rows.lines[firsts[k]]}, with another value; keep one. Remove "
            "any daily rows among the intervals, and if the clocks went back, give --timezone",
        )
    keep = np.delete(np.arange(len(values)), repeats)
    return replace(
        axis, rows=replace(rows, values=values).take(keep), starts=axis.starts[keep], clock=axis.clock[keep]
    )
