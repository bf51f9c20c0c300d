"""A market's intervals, cut into periods. A certificate rests on the complete ones, and bills on them all."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import Bools, Floats, Ints
from pacore.energy.market.intervals import Intervals, Times
from pacore.energy.market.terms import Member, Terms
from pacore.errors import InputError, listing
from pacore.files import Calendar, ReadOptions, matching_key, name_order
from pacore.games.record import Record
from pacore_solvers.program import EPSILON

if TYPE_CHECKING:
    from pacore.energy.netting import NettingGame
    from pacore.energy.tariffs.game import MarketGame
    from pacore.energy.tariffs.sharing import Sharing

PERIODS = ("hour", "day", "week", "month")
_DAYS_FOR_SEASONS = 357  # a year, less the week that a scope bridges
MAX_SEED = 2**32 - 1

# Each market's inputs, in the order of its command's options.
METERS = {"community": ("load", "pv"), "aggregation": ("actual", "forecast")}
PRICES = {"community": ("buy", "sell"), "aggregation": ("shortfall", "surplus")}
EXTRAS = ("plant", "bonus")  # a further meter and a further price, which may be absent

Day = str | date | np.datetime64


@dataclass(frozen=True)
class Origin:
    """How a market was made from its inputs. It names no file."""

    kind: str
    period: str
    data: dict[str, str]  # a hash of each input that is not one number
    prices: dict[str, float]  # the inputs that are
    partial_pv: bool = False
    interval_seconds: int | None = None  # positions are netted within intervals of this length
    reading: ReadOptions = field(default_factory=ReadOptions)
    terms: Terms = field(default_factory=Terms)

    def reading_with(self, options: ReadOptions) -> ReadOptions:
        """Further files are read as these were, but for what `options` say."""
        return replace(
            self.reading, **{name: each for name, each in asdict(options).items() if each is not None}
        )


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """All intervals that were read, and the calendar of periods that they lie in.

    A period is complete if it lacks no reading and no price. `len`, `take`, `game`, `labels`, `first`,
    `last`, `positions` and `weights` speak of the complete periods only. The k-th of those is the rows
    offsets[k]:offsets[k + 1] of `sampled`.
    """

    origin: Origin
    members: tuple[str, ...]
    intervals: Intervals
    calendar: Calendar  # its times are NaT if the data have no dates
    extents: str = ""  # what each input covers, for a message
    read: dict[str, dict[str, Any]] = field(default_factory=dict)  # `files.account` of each file, by role

    @property
    def read_as_saved(self) -> dict[str, dict[str, Any]]:
        """Without the files' names."""
        return {
            role: {key: each for key, each in own.items() if key != "file"} for role, own in self.read.items()
        }

    def __len__(self) -> int:
        return int(self.complete.sum())

    @property
    def period(self) -> str:
        return self.origin.period

    @property
    def terms(self) -> Terms:
        return self.origin.terms

    @cached_property
    def roster(self) -> tuple[Member, ...]:
        """What is known of each member, in the order of `members`."""
        return self.terms.roster(self.members)

    @property
    def has_batteries(self) -> bool:
        return self.terms.battery is not None or any(member.battery for member in self.roster)

    @cached_property
    def complete(self) -> Bools:
        """For each period of the calendar, whether it lacks nothing."""
        complete, every = self.calendar.whole.copy(), self.intervals
        complete[every.periods[every.missing.any(axis=1) | every.plant_missing]] = False
        return complete

    @property
    def left_out(self) -> int:
        return int((~self.complete).sum())

    @property
    def gaps(self) -> tuple[Times, Times]:
        """`first` and `last` of each period that is left out between two complete ones."""
        inner = ~self.complete & self._spanned(self.complete)
        return self.calendar.first[inner], self.calendar.last[inner]

    @property
    def record(self) -> Record | None:
        """How the complete periods and the gaps between them lie in time. None if the data have no dates."""
        if self.first is None or self.last is None:
            return None
        day = np.timedelta64(1, "D")
        yearly = (self.last[-1] - self.first[0]) / day >= _DAYS_FOR_SEASONS
        return Record(
            observed=self.complete[self._spanned(self.complete)],
            days=(self.first - self.first[0]) / day if yearly else None,
            least_block=24 if self.period == "hour" else 1,
        )

    @property
    def first(self) -> Times | None:
        """The local start of each complete period's first interval; None if the data have no dates."""
        return None if self.intervals.clock is None else self.calendar.first[self.complete]

    @property
    def last(self) -> Times | None:
        return None if self.intervals.clock is None else self.calendar.last[self.complete]

    @property
    def labels(self) -> list[str]:
        """Each period's name: its start, or its number."""
        return self.labels_of(self.complete)

    def labels_of(self, periods: Bools) -> list[str]:
        """The names of these periods of the calendar."""
        if self.intervals.clock is None:
            return [str(k + 1) for k in range(periods.sum())]
        unit = {"hour": "m", "month": "M"}.get(self.period, "D")
        return [str(start) for start in self.calendar.first[periods].astype(f"datetime64[{unit}]")]

    @property
    def step(self) -> np.timedelta64:
        """The length of an interval, or 0 if the data have no dates."""
        return np.timedelta64(self.origin.interval_seconds or 0, "s")

    def period_at(self, times: Times) -> Ints:
        """The place in the calendar of each of these local times, or -1 if it lies in no period."""
        places = np.searchsorted(np.maximum.accumulate(self.calendar.first), times, "right") - 1
        return np.where(times < self.calendar.last[places] + self.step, places, -1)

    @property
    def days(self) -> Times:
        """The days whose noon the data span. Two exports that meet at 23:00 then have no day in common."""
        if (clock := self.intervals.clock) is None:
            return np.empty(0, dtype="datetime64[D]")
        days = np.arange(as_day(clock[0]), as_day(clock[-1]) + np.timedelta64(1, "D"))
        noons = days + np.timedelta64(12, "h")
        spanned = (clock[0] <= noons) & (noons < clock[-1] + self.step)
        return np.asarray(days[spanned & (self.period_at(noons) >= 0)])

    @cached_property
    def offsets(self) -> Ints:
        lengths = np.bincount(self.intervals.periods, minlength=len(self.complete))
        return np.append(0, np.cumsum(lengths[self.complete]))

    @cached_property
    def sampled(self) -> Intervals:
        """The intervals of the complete periods."""
        if not len(self):
            raise InputError(
                f"No {self.period} is complete in all files: {self.extents}. Give more data, or choose a "
                "shorter period. If a member joined late or left, give her dates with --members."
            )
        return self.intervals.take(self.complete[self.intervals.periods])

    @property
    def positions(self) -> Floats:
        """q, as (intervals, members)."""
        return self.sampled.positions

    @cached_property
    def weights(self) -> Floats:
        """w = c - s, what sharing one kWh saves in each interval. It is a mean if members' prices differ."""
        every = self.sampled
        worth = every.buy.mean(axis=1) + every.bonus - self.terms.margin
        return spread(worth, every.sell.mean(axis=1))

    def take(self, chosen: ArrayLike) -> Self:
        """The market of these periods alone, given by position or as a mask, and of the gaps between them."""
        if not np.size(chosen) or not len(periods := np.flatnonzero(self.complete)[np.asarray(chosen)]):
            raise InputError(f"No {self.period} is chosen; a market needs at least one.")
        kept = np.isin(np.arange(len(self.complete)), periods)
        return self._part(kept[self.intervals.periods], kept | (~self.complete & self._spanned(kept)))

    def between(self, first: Day | None = None, last: Day | None = None) -> Self:
        """The market from the start of one local day to the end of another."""
        if self.intervals.clock is None:
            raise InputError("The data have no dates; give times= to choose among them by date.")
        low = as_day(first or "0001-01-01")
        high = as_day(last or "9999-01-01") + np.timedelta64(1, "D")
        rows = (low <= self.intervals.clock) & (self.intervals.clock < high)
        if not rows.any():
            start, end = self.intervals.clock[[0, -1]].astype("datetime64[D]")
            raise InputError(
                f"There are no readings from {first or 'the start'} to {last or 'the end'}. The data run "
                f"from {start} to {end}; choose dates within that."
            )
        return self._part(rows, (low <= self.calendar.last) & (self.calendar.first < high))

    def current(self) -> Self:
        """The market that a promise is about: today's members, in the periods since they had all joined.

        Today is the last day of the data.
        """
        today = np.flatnonzero(np.broadcast_to(self.intervals.enrolled[-1], len(self.members)))
        if len(today) < 2:
            raise InputError(
                "Fewer than two members remain on the last day of the data, so nobody can share. "
                "Check the dates under joined and left."
            )
        market = self.only([self.members[i] for i in today])
        if not market.intervals.enrolled.all():
            since = max(member.joined or "" for member in market.roster)
            newest = next(n for n, m in zip(market.members, market.roster, strict=True) if m.joined == since)
            periods = market.calendar.first >= np.datetime64(since)
            market = market._part(periods[market.intervals.periods], periods)
            market = replace(market, extents=f"{newest} joined on {since}, and {self.extents}")
        market.sampled  # noqa: B018  (refuses a market without a complete period)
        return market

    def only(self, names: Sequence[str]) -> Self:
        """The market of these members alone, in this order."""
        if tuple(names) == self.members:
            return self
        key = matching_key(self.members)
        own = {key(name): j for j, name in enumerate(self.members)}
        if unknown := [name for name in names if key(name) not in own]:
            raise InputError(f"There is no member {listing(unknown)}; {listing(self.members)}.")
        columns = [own[key(name)] for name in names]
        return replace(self, members=tuple(names), intervals=self.intervals.of_members(columns))

    def place_of(self, name: str) -> int:
        key = matching_key(self.members)
        if key(name) not in (keys := list(map(key, self.members))):
            raise InputError(f"{name} is not in the meter data, which has {listing(self.members)}; add her.")
        return keys.index(key(name))

    def for_members(self, members: tuple[str, ...]) -> Self:
        """The same market, with its members spelt and ordered as in a certificate."""
        key = matching_key(members)
        own, wanted = set(map(key, self.members)), set(map(key, members))
        if own != wanted or len(self.members) != len(members):
            odd = [name for name in (*members, *self.members) if key(name) not in own & wanted]
            raise InputError(
                f"The members of the certificate and of the data differ in {listing(odd or self.members)}. A "
                "rule holds for its own members only; use the same names, or certify again."
            )
        return self.only(members)

    @cached_property
    def sharing(self) -> "Sharing":
        """The energy that the members share in all intervals, and what they save on it."""
        if self.has_batteries:
            from pacore.energy.tariffs.batteries.sharing import BatterySharing  # which loads CVXPY

            return BatterySharing(self)
        from pacore.energy.tariffs.sharing import Sharing

        return Sharing(self)

    def game(self, seed: int | None = None, search: str | None = None) -> "NettingGame | MarketGame":
        """One sample per complete period: shared, or with a `seed`, dealt to members as private samples."""
        from pacore.energy.tariffs.game import game_of

        self.sampled  # noqa: B018  (refuses a market without a complete period)
        game = game_of(self, None if seed is None else self.deal(seed), search)
        game.record = self.record
        vars(game)["market"] = self  # `check` needs the dates and prices too
        return game

    def _part(self, rows: Bools, periods: Bools) -> Self:
        """These intervals, in these periods of the calendar. A period that loses one is no longer whole."""
        whole = self.calendar.whole.copy()
        whole[self.intervals.periods[~rows]] = False
        calendar = Calendar(self.calendar.first[periods], self.calendar.last[periods], whole[periods])
        intervals = self.intervals.take(rows)
        intervals = replace(intervals, periods=(np.cumsum(periods) - 1)[intervals.periods])
        return replace(self, intervals=intervals, calendar=calendar)

    @staticmethod
    def _spanned(marked: Bools) -> Bools:
        """From the first marked period to the last."""
        return np.logical_or.accumulate(marked) & np.logical_or.accumulate(marked[::-1])[::-1]

    def deal(self, seed: int) -> Ints:
        """Each period's observer: evenly, at random, and the same in any order of the members."""
        if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
            raise InputError(f"The seed is {seed}; give a whole number from 0 to {MAX_SEED}.")
        if len(self) < len(self.members):
            raise InputError(
                f"Private sampling deals the {self.period}s to the members, and there are {len(self)} for "
                f"{len(self.members)} members. Give more data, a shorter --period, or --sampling shared."
            )
        by_name = np.array([self.members.index(name) for name in name_order(self.members)], dtype=np.int64)
        # NumPy never changes this older generator's stream, so a saved certificate can always be checked.
        return by_name[np.random.RandomState(seed).permutation(len(self)) % len(by_name)]

    def __repr__(self) -> str:
        return f"<Market: {self.origin.kind} of {len(self.members)} members, {len(self)} {self.period}s>"


def spread(worth: Floats, sell: Floats) -> Floats:
    """c - s. 5.1 cents and 0.051 are the same price, though not the same float."""
    difference = worth - sell
    return np.where((difference < 0) & (difference >= -4 * EPSILON * np.abs(worth)), 0.0, difference)


def as_day(given: Day) -> np.datetime64:
    """A month or a year alone is refused: as a last day, it would be taken for its first."""
    try:
        return np.datetime64(date.fromisoformat(str(given).strip()[:10]))
    except ValueError:
        raise InputError(f"{str(given)!r} is not a date; write it as 2024-03-31.") from None
