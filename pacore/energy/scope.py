"""The dates, days of the week and hours that dated data cover. A certificate claims nothing beyond them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from pacore.arrays import Bools, Ints
from pacore.energy.market import Market, Times
from pacore.energy.wording import MONTHS
from pacore.errors import InputError

ALL_YEAR: Literal["all year"] = "all year"
BRIDGED_DAYS = 7

# An hour of the day, or a day of the week, that is this many times rarer than another is not covered.
_RARE = 3

Ranges = Literal["all year"] | tuple[dict[str, str], ...]

# Dates are numbered as in a leap year.
_DATES = [str(date)[5:] for date in np.datetime64("2000-01-01") + np.arange(366)]
_MONTH_STARTS = np.array([_DATES.index(f"{month:02}-01") for month in range(1, 13)])
_LEAP_DAY = _DATES.index("02-29")
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MOST_SPOKEN = 3


@dataclass(frozen=True)
class Scope:
    """`ranges` run from one "MM-DD" to another, across New Year if need be, and include both."""

    ranges: Ranges
    hours: tuple[int, ...] | None = None  # for hourly periods: the hours of the day covered, unless all are
    weekdays: tuple[int, ...] | None = None  # likewise the days of the week, with Monday as 0

    @classmethod
    def of(cls, market: Market) -> Self | None:
        if market.first is None or market.last is None:
            return None
        days, _ = _days(market.first, market.last)
        hours = _hours(market.first) if market.period == "hour" else np.zeros(len(days), dtype=np.int64)
        weekdays = _usual(_weekdays(days))
        kept = np.isin(_weekdays(days), weekdays)
        dates, hours, years = _dates(days[kept]), hours[kept], days.astype("datetime64[Y]").astype(np.int64)
        seen, leap = _usual(hours), bool(((years + 1970) % 4 == 0).any())
        # An hour of the day that was never read in some season takes that season out of the scope.
        covered = np.logical_and.reduce([_bridged(dates[hours == hour], leap) for hour in seen])
        return cls(
            _ranges(covered),
            seen if market.period == "hour" and len(seen) < 24 else None,
            weekdays if len(weekdays) < 7 else None,
        )

    def contains(self, first: Times, last: Times) -> Bools:
        """Whether each period lies wholly inside."""
        days, periods = _days(first, last)
        covered = self._covered()[_dates(days)] & np.isin(_weekdays(days), self.weekdays or range(7))
        inside = np.bincount(periods, ~covered, len(first)) == 0
        return np.asarray(inside if self.hours is None else inside & np.isin(_hours(first), self.hours))

    def holds(self, market: Market) -> Bools:
        """Which of the market's periods lie inside. Periods without dates do not."""
        if market.first is None or market.last is None:
            return np.zeros(len(market), dtype=np.bool_)
        return self.contains(market.first, market.last)

    def part_covered(self, market: Market) -> float:
        """The fraction of this scope that the market's periods, which lie inside it, weigh evenly.

        A rate on them is at most the scope's average rate over this fraction.
        """
        assert market.first is not None and market.last is not None
        days, _ = _days(market.first, market.last)
        hours = len(self.hours or range(24)) if market.period == "hour" else 1
        covered, years_seen = self._covered(), np.bincount(_dates(np.unique(days)), minlength=366)
        covered[_LEAP_DAY] &= years_seen[_LEAP_DAY] > 0
        size = covered.sum() * hours * len(self.weekdays or range(7)) / 7
        return min(1.0, float(len(days) / (size * years_seen.max())))

    def unevenness(self, market: Market, gaps: tuple[Times, Times], paid: bool, least_rate: float) -> float:
        """By what factor a rate with all dates weighed alike can exceed a rate on these periods.

        The periods and their gaps lie inside this scope. At worst, the violations fall on the dates that the
        data hold least often. That matters most for a small rate, so the factor is that of `least_rate`.
        """
        assert market.first is not None and market.last is not None
        read = _days(market.first, market.last)[0]
        blank = _days(*gaps)[0]
        counted = np.concatenate([read, blank]) if paid else read
        held = _with_short_gaps(np.unique(counted))
        years = np.bincount(_dates(held), minlength=366) * self._covered()
        years[_LEAP_DAY] = 0
        # Within a month, the periods that are there stand for all of its dates alike.
        present = np.concatenate([read, blank[np.isin(blank, held)]])
        expected = held[self._covered()[_dates(held)] & np.isin(_weekdays(held), self.weekdays or range(7))]
        found, wanted = (np.bincount(_months(each), minlength=12) for each in (present, expected))
        density = np.repeat(found / np.maximum(wanted, 1), np.diff(_MONTH_STARTS, append=366))
        weights = np.sort((years * density)[years * density > 0])
        if not len(weights) or weights[0] == weights[-1]:
            return 1.0
        dates = np.interp(least_rate * weights.sum(), np.append(0, weights.cumsum()), range(len(weights) + 1))
        return max(1.0, float(dates) / len(weights) / least_rate)

    def caveats(self, market: Market) -> list[str]:
        """What it takes for the market's periods to stand for this scope, which is their own."""
        assert market.first is not None and market.last is not None
        seen = np.isin(np.arange(366), _dates(_days(market.first, market.last)[0]))
        covered = self._covered()
        covered[_LEAP_DAY] &= seen[_LEAP_DAY]
        if seen[covered].all():
            return []
        return [
            f"The data hold {seen[covered].sum()} of the {covered.sum()} dates that this scope spans, and "
            "stand for the rest of it too."
        ]

    def _covered(self) -> Bools:
        if self.ranges == ALL_YEAR:
            return np.ones(366, dtype=np.bool_)
        covered = np.zeros(366, dtype=np.bool_)
        for start, end in self._ends():
            covered[(start + np.arange((end - start) % 366 + 1)) % 366] = True
        return covered

    def _ends(self) -> list[tuple[int, int]]:
        try:
            ranges = () if self.ranges == ALL_YEAR else self.ranges
            return [(_DATES.index(each["from"]), _DATES.index(each["to"])) for each in ranges]
        except (KeyError, ValueError):
            raise InputError(
                "The certificate is damaged at 'scope': a range needs two dates as MM-DD."
            ) from None

    def phrase(self, *, brief: bool = False, averaged: bool = False) -> str:
        """Such as "between 1 August and 31 March". A `brief` one, for a headline, spells out few ranges."""
        spans = [
            f"on {_spoken(start)}" if start == end else f"between {_spoken(start)} and {_spoken(end)}"
            for start, end in self._ends()
        ]
        dates = " or ".join(spans) or "on no whole day of the year"
        if self.ranges == ALL_YEAR:
            dates = "averaged over the year" if averaged else "all year round"
        elif brief and len(spans) > _MOST_SPOKEN:
            dates = f"in the {len(spans)} parts of the year that the data cover"
        names = _WEEKDAYS.split()
        days = [
            f"on {names[start]}s" if start == end else f"from {names[start]} to {names[end]}"
            for start, end in _runs(np.isin(range(7), self.weekdays or ()))
        ]
        times = [
            f"from {start:02}:00 to {end + 1:02}:00"
            for start, end in _runs(np.isin(range(24), self.hours or ()))
        ]
        return ", ".join(filter(None, [dates, " or ".join(days), " or ".join(times)]))

    def __str__(self) -> str:
        return self.phrase()


def _with_short_gaps(days: Times) -> Times:
    """These days, which rise, and the runs of up to a week between them."""
    every = np.arange(days[0], days[-1] + np.timedelta64(1, "D"))
    before, after = days[np.searchsorted(days, every, "right") - 1], days[np.searchsorted(days, every)]
    return np.asarray(every[after - before <= np.timedelta64(BRIDGED_DAYS + 1, "D")])


def _usual(values: Ints) -> tuple[int, ...]:
    counts = np.bincount(values)
    return tuple(np.flatnonzero(_RARE * counts >= counts.max()).tolist())


def _days(first: Times, last: Times) -> tuple[Times, Ints]:
    """Every day that the periods touch, and the period of each."""
    start = first.astype("datetime64[D]")
    lengths = (last.astype("datetime64[D]") - start).astype(np.int64) + 1
    periods = np.repeat(np.arange(len(start)), lengths)
    return start[periods] + np.arange(len(periods)) - (np.cumsum(lengths) - lengths)[periods], periods


def _dates(days: Times) -> Ints:
    return np.asarray(_MONTH_STARTS[_months(days)] + (days - days.astype("datetime64[M]")).astype(np.int64))


def _months(days: Times) -> Ints:
    return days.astype("datetime64[M]").astype(np.int64) % 12


def _weekdays(days: Times) -> Ints:
    return (days.astype(np.int64) + 3) % 7


def _hours(times: Times) -> Ints:
    return times.astype("datetime64[h]").astype(np.int64) % 24


def _bridged(dates: Ints, leap: bool) -> Bools:
    covered = np.isin(np.arange(366), dates)
    for start, end in _runs(~covered):
        gap = (start + np.arange((end - start) % 366 + 1)) % 366
        covered[gap] = len(gap) - (not leap and _LEAP_DAY in gap) <= BRIDGED_DAYS
    return covered


def _runs(ring: Bools) -> list[tuple[int, int]]:
    """The first and last place of each run of True on a ring that has a False too."""
    starts, ends = (np.flatnonzero(ring & ~np.roll(ring, shift)) for shift in (1, -1))
    wraps = bool(ring[0] and ring[-1])
    return list(zip(starts.tolist(), np.roll(ends, -wraps).tolist(), strict=True))


def _ranges(covered: Bools) -> Ranges:
    if covered.all():
        return ALL_YEAR
    return tuple({"from": _DATES[start], "to": _DATES[end]} for start, end in _runs(covered))


def _spoken(date: int) -> str:
    month, day = map(int, _DATES[date].split("-"))
    return f"{day} {MONTHS[month - 1]}"
