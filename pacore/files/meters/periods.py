"""Meters and prices joined on time, with a calendar of periods."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError, check_choice, listing
from pacore.files.meters.alignment import local_clock, on_one_clock
from pacore.files.meters.prices import Prices
from pacore.files.meters.readings import (
    Readings,
    Times,
    as_seconds,
    as_times,
    coarsen,
    common_step,
    duration,
    period_starts,
    spoken,
    whole_periods,
)
from pacore.files.names import name_key
from pacore.files.tables.stamps import DAY, HOUR

_PERIODS: dict[str, int | str] = {"hour": HOUR, "day": DAY, "week": "week", "month": "month"}


@dataclass(frozen=True)
class Calendar:
    """Every period that the readings touch or span, oldest first, whether or not it has any."""

    first: Times  # the local time at which each period's first interval starts
    last: Times  # and its last
    whole: Bools  # whether each of its intervals has a row


@dataclass(frozen=True)
class Joined:
    """Every interval that the first meter file has, with NaN for what another file lacks."""

    starts: Times  # instants
    clock: Times  # the same on the local wall clock
    series: dict[str, Floats]  # (intervals, that file's members)
    prices: dict[str, Floats]  # (intervals,), or (intervals, members) where each member has her own
    periods: Ints  # each interval's place in the calendar
    calendar: Calendar
    extents: str  # what each file covers, for a message


def join_intervals(
    meters: Mapping[str, Readings], prices: Mapping[str, Prices], period: str = "day"
) -> Joined:
    """Weeks start on Monday. Meters are summed to the coarsest of their steps, and finer prices averaged."""
    check_choice("The period", period, _PERIODS)
    members = next(iter(meters.values())).members
    varying = {name: price for name, price in prices.items() if isinstance(price, Readings)}
    aligned = on_one_clock([*meters.values(), *varying.values()])
    step = common_step(aligned[: len(meters)])
    if period == "hour" and HOUR % step:
        raise InputError(f"Readings every {duration(step)} do not fill an hour; choose a longer period.")
    series = [coarsen(readings, step) for readings in aligned[: len(meters)]]

    if not len(reduce(_shared, (readings.starts for readings in series))):
        raise InputError(f"The files share no interval: {_extents(aligned)}. Check the dates and --stamps.")
    starts = series[0].starts
    clock = local_clock(series, starts)
    if np.array_equal(series[0].clock, starts):  # the local time is known only where another file tells it
        for readings in series[1:]:
            if not np.array_equal(readings.clock, readings.starts):
                clock = starts + _offsets_near(readings.starts, readings.clock, starts)
    in_utc = any(readings.absolute for readings in series) and np.array_equal(clock, starts)
    for price in varying.values():
        if in_utc and price.holds == "every day" and not price.absolute:
            raise InputError(
                f"{price.source} gives prices by the hour of the day, and the meters' stamps are in UTC; say "
                "where the clocks are with --timezone."
            )
    rates = {
        name: _rates(price, starts, clock, step)[:, _price_columns(price, members)]
        for name, price in zip(varying, aligned[len(meters) :], strict=True)
    }
    return Joined(
        starts,
        clock,
        {name: _values_at(readings, starts) for name, readings in zip(meters, series, strict=True)},
        {
            name: rates[name] if name in rates else np.full(len(clock), price, dtype=float)
            for name, price in prices.items()
        },
        *_calendar(aligned[: len(meters)], starts, clock, step, period),
        _extents(aligned),
    )


def member_columns(readings: Readings, model: Readings) -> list[int]:
    """Where each member of the first file stands in this one."""
    own, wanted = ({name_key(name): j for j, name in enumerate(r.members)} for r in (readings, model))
    if own.keys() != wanted.keys():
        sides = (
            (model, [model.members[j] for key, j in wanted.items() if key not in own]),
            (readings, [readings.members[j] for key, j in own.items() if key not in wanted]),
        )
        differences = " and ".join(
            f"only {side.source} has {listing(names)}" for side, names in sides if names
        )
        raise InputError(
            f"The members differ between files: {differences}. Use the same names in each, with zeros for a "
            "member who has nothing to report."
        )
    return [own[key] for key in wanted]


def _price_columns(prices: Readings, members: tuple[str, ...]) -> int | list[int]:
    if not prices.per_member:
        return 0
    own = {name_key(name): j for j, name in enumerate(prices.members)}
    if lacking := [name for name in members if name_key(name) not in own]:
        raise InputError(f"{prices.source} has no prices for {listing(lacking)}; give each member a series.")
    return [own[name_key(name)] for name in members]


def _shared(these: Times, those: Times) -> Times:
    return these if np.array_equal(these, those) else np.intersect1d(these, those, assume_unique=True)


def _rates(prices: Readings, starts: Times, clock: Times, step: int) -> Floats:
    """The price that holds throughout each interval, or NaN."""
    if prices.seconds % step:
        if step % prices.seconds:
            raise InputError(
                f"{prices.source} has a step of {duration(prices.seconds)} and the meters one of "
                f"{duration(step)}; make one a multiple of the other."
            )
        prices = coarsen(prices, step, average=True)
    times, own = as_seconds(clock if prices.seconds == DAY else starts), as_seconds(prices.starts)
    if prices.holds == "every day":
        times = own[0] + as_seconds(clock) % DAY
    rows = np.searchsorted(own, times, side="right") - 1
    lasts = (times + step <= own[rows] + prices.seconds) | (prices.holds == "until the next")
    return np.where(((rows >= 0) & lasts)[:, None], prices.values[rows], np.nan)


def _values_at(readings: Readings, starts: Times) -> Floats:
    if np.array_equal(readings.starts, starts):
        return readings.values
    rows = np.searchsorted(readings.starts, starts).clip(max=len(readings.starts) - 1)
    values: Floats = readings.values[rows]
    values[readings.starts[rows] != starts] = np.nan
    return values


def _offsets_near(starts: Times, clock: Times, instants: Times) -> NDArray[np.timedelta64]:
    """How far the wall clock is ahead at these instants, going by the next reading or else the last."""
    rows = np.searchsorted(starts, instants).clip(max=len(starts) - 1)
    return np.asarray(clock[rows] - starts[rows])


def _calendar(
    series: list[Readings], starts: Times, clock: Times, step: int, period: str
) -> tuple[Ints, Calendar]:
    """The periods that the readings touch or span, and the place of each interval among them."""
    # Stamps in UTC tell the local date only through another file's offsets.
    ends = np.array([min(r.starts[0] for r in series), max(r.starts[-1] for r in series)])
    local = as_seconds(local_clock(series, ends))
    if any(readings.seconds == DAY for readings in series):
        local = as_seconds(np.array([min(r.clock[0] for r in series), max(r.clock[-1] for r in series)]))
    seconds, span = as_seconds(clock), _PERIODS[period]
    if period == "hour":  # autumn repeats one, so hours go by instants
        (low, high), keys = as_seconds(ends) - local % HOUR, as_seconds(starts) - seconds % HOUR
        begins = np.arange(low, high + HOUR // 2, HOUR)
        first = as_times(begins) + _offsets_near(starts, clock, as_times(begins))
        last = first + np.timedelta64(HOUR - step, "s")
    else:
        keys = period_starts(seconds, span)
        low, high = period_starts(np.array([min(local[0], keys[0]), max(local[1], keys[-1])]), span)
        bounds = np.unique(period_starts(np.arange(low, high + 32 * DAY, DAY), span))
        begins = bounds[bounds <= high]
        first, last = as_times(begins), as_times(bounds[1 : len(begins) + 1] - step)
    places = np.searchsorted(begins, keys, side="right") - 1
    offsets, is_whole = whole_periods(as_seconds(starts), seconds, step, span)
    heads, tails = offsets[:-1][is_whole], offsets[1:][is_whole] - 1
    whole = np.zeros(len(begins), dtype=bool)
    whole[places[heads]], first[places[heads]], last[places[heads]] = True, clock[heads], clock[tails]
    return places, Calendar(first, last, whole)


def _extents(series: list[Readings]) -> str:
    described = []
    for readings in series:
        if readings.holds == "every day":
            continue
        first, last = (spoken(time) for time in as_seconds(readings.clock)[[0, -1]])
        blanks = np.isnan(readings.values).sum(axis=0)
        worst = (
            f", with {blanks.max()} blanks for {readings.members[blanks.argmax()]}" if blanks.any() else ""
        )
        described.append(
            f"{readings.source} runs from {first} to {last} every {duration(readings.seconds)}{worst}"
        )
    return "; ".join(described)
