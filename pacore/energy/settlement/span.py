"""The days that are billed, and the readings that they lack."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pacore.arrays import Bools, Ints
from pacore.energy.market import Market, Times
from pacore.energy.market.model import Day, as_day
from pacore.energy.market.terms import enrolled_on
from pacore.energy.wording import spoken
from pacore.errors import InputError

_DAY = np.timedelta64(1, "D")
_NO_TIMES = np.empty(0, dtype="datetime64[s]")


@dataclass(frozen=True, eq=False, repr=False)
class Span:
    """`market` holds the billed intervals alone. Without dates, `days` and `skipped` are empty."""

    market: Market
    days: Times  # those for which the fee is due
    skipped: Times  # the local start of each interval that has no row in the data
    cut_short: bool  # whether dates were asked for that the data do not reach

    @classmethod
    def of(cls, market: Market, first: Day | None, last: Day | None) -> Self:
        low, high = (
            as_day("0001-01-01" if first is None else first),
            as_day("9999-01-01" if last is None else last),
        )
        if high < low:
            raise InputError(f"The last day, {high}, is before the first, {low}; swap them.")
        billed = market if first is None and last is None else market.between(first, last)
        if (clock := market.intervals.clock) is None:
            return cls(billed, _NO_TIMES, _NO_TIMES, False)
        days, skipped = (
            each[(low <= each) & (each < high + _DAY)] for each in (market.days, _skipped(market))
        )
        early = first is not None and low < clock[0]
        late = last is not None and clock[-1] + market.step < high + _DAY
        return cls(billed, days, skipped, bool(early or late))

    @cached_property
    def dates(self) -> tuple[np.datetime64, np.datetime64] | None:
        """The first and last billed day."""
        if (clock := self.market.intervals.clock) is None:
            return None
        days = self.days if len(self.days) else clock
        return as_day(days[0]), as_day(days[-1])

    @cached_property
    def days_of(self) -> Ints:
        """On how many of the days each one is a member."""
        return np.asarray(enrolled_on(self.days, self.market.roster).sum(axis=0))

    @property
    def billed(self) -> Bools:
        """Who is a member at any time in the span."""
        return np.asarray(self.market.intervals.enrolled.any(axis=0) | (self.days_of > 0))

    @cached_property
    def missing(self) -> Ints:
        """In how many intervals each member lacks a reading."""
        return np.asarray(self.market.intervals.missing.sum(axis=0) + self._skipped_by.sum(axis=0))

    def missing_times(self, member: int) -> Times:
        every = self.market.intervals
        if every.clock is None or not self.missing[member]:
            return _NO_TIMES
        return np.append(every.clock[every.missing[:, member]], self.skipped[self._skipped_by[:, member]])

    @cached_property
    def _skipped_by(self) -> Bools:
        return enrolled_on(self.skipped, self.market.roster)

    def __str__(self) -> str:
        if self.dates is None:
            return f"{self.market.period}s 1 to {len(self.market)}"
        return spoken_dates(*self.dates)


def spoken_dates(first: np.datetime64, last: np.datetime64) -> str:
    """Such as "1 to 31 March 2024": what both days share is said once."""
    start, end = spoken(str(first)).split(), spoken(str(last)).split()
    while start and start[-1] == end[len(start) - 1]:
        start.pop()
    return " ".join([*start, "to", *end] if start else end)


def _skipped(market: Market) -> Times:
    clock, starts, step = market.intervals.clock, market.intervals.starts, market.step
    assert clock is not None and starts is not None
    lacking = np.maximum(np.rint(np.diff(starts) / step).astype(np.int64) - 1, 0)
    after = np.repeat(np.arange(len(lacking)), lacking)
    times = clock[after] + step * (1 + np.arange(len(after)) - (np.cumsum(lacking) - lacking)[after])
    # Periods that the caller took out of the market are no gap.
    periods = market.period_at(times)
    return np.asarray(times[(periods >= 0) & ~market.calendar.whole[periods]])
