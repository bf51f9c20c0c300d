"""Meters and prices joined on time and member, and cut into complete periods."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError, check_choice, listing
from pacore.files.meters.alignment import local_clock, on_one_clock
from pacore.files.meters.prices import Prices
from pacore.files.meters.readings import (
    Readings,
    Times,
    as_seconds,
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
class Periods:
    """Complete periods, oldest first. Period k is the rows offsets[k]:offsets[k + 1]."""

    members: tuple[str, ...]  # as in the first meter file, which is name order
    first: Times  # the local time at which each period's first interval starts
    last: Times  # and its last
    offsets: Ints
    clock: Times  # the local time at which each interval starts
    series: dict[str, Floats]  # (intervals, members)
    prices: dict[str, Floats]  # (intervals,), or (intervals, members) where each member has her own
    left_out: int  # periods between the first and the last reading that lack a reading or a price

    def __len__(self) -> int:
        return len(self.first)


def join_periods(
    meters: Mapping[str, Readings], prices: Mapping[str, Prices], period: str = "day"
) -> Periods:
    """Weeks start on Monday. Meters are summed to the coarsest of their steps, and finer prices averaged."""
    check_choice("The period", period, _PERIODS)
    members = next(iter(meters.values())).members
    columns = [_columns(readings, next(iter(meters.values()))) for readings in meters.values()]
    varying = {name: price for name, price in prices.items() if isinstance(price, Readings)}
    aligned = on_one_clock([*meters.values(), *varying.values()])
    step = common_step(aligned[: len(meters)])
    if period == "hour" and HOUR % step:
        raise InputError(f"Readings every {duration(step)} do not fill an hour; choose a longer period.")
    series = [coarsen(readings, step) for readings in aligned[: len(meters)]]

    starts = reduce(_shared, (readings.starts for readings in series))
    if not len(starts):
        raise InputError(f"The files share no interval: {_extents(aligned)}. Check the dates and --stamps.")
    clock = local_clock(series, starts)
    in_utc = any(readings.absolute for readings in series) and np.array_equal(clock, starts)
    for price in varying.values():
        if in_utc and price.holds == "every day" and not price.absolute:
            raise InputError(
                f"{price.source} gives prices by the hour of the day, and the meters' stamps are in UTC; say "
                "where the clocks are with --timezone."
            )
    rows = [np.searchsorted(readings.starts, starts) for readings in series]
    rates = {
        name: _rates(price, starts, clock, step)[:, _price_columns(price, members)]
        for name, price in zip(varying, aligned[len(meters) :], strict=True)
    }
    known = [~np.isnan(s.values.sum(axis=1))[own] for s, own in zip(series, rows, strict=True)]
    filled = reduce(
        np.logical_and,
        known + [~np.isnan(rate).reshape(len(rate), -1).any(axis=1) for rate in rates.values()],
    )

    offsets, whole = whole_periods(as_seconds(starts), as_seconds(clock), step, _PERIODS[period])
    whole &= np.logical_and.reduceat(filled, offsets[:-1])
    if not whole.any():
        raise InputError(
            f"No {period} is complete in all files: {_extents(aligned)}. Give more data, or choose a "
            "shorter period."
        )
    keep = np.repeat(whole, np.diff(offsets))
    offsets, clock = np.r_[0, np.cumsum(np.diff(offsets)[whole])], clock[keep]
    return Periods(
        members,
        clock[offsets[:-1]],
        clock[offsets[1:] - 1],
        offsets,
        clock,
        {
            name: s.values[own[keep, None], order]
            for name, s, own, order in zip(meters, series, rows, columns, strict=True)
        },
        {
            name: rates[name][keep] if name in rates else np.full(len(clock), price, dtype=float)
            for name, price in prices.items()
        },
        _count_periods(aligned[: len(meters)], period) - int(whole.sum()),
    )


def _columns(readings: Readings, model: Readings) -> list[int]:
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


def _count_periods(series: list[Readings], period: str) -> int:
    """How many periods the readings touch or span."""
    # Stamps in UTC tell the local date only through another file's offsets.
    ends = np.array([min(r.starts[0] for r in series), max(r.starts[-1] for r in series)])
    local = as_seconds(local_clock(series, ends))
    if any(readings.seconds == DAY for readings in series):
        local = as_seconds(np.array([min(r.clock[0] for r in series), max(r.clock[-1] for r in series)]))
    begins = period_starts(local, _PERIODS[period])
    if period == "hour":
        begins = as_seconds(ends) - (local - begins)
    length = {"hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 365.25 / 12 * DAY}[period]
    return round(int(begins[1] - begins[0]) / length) + 1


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
