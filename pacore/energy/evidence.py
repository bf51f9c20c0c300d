"""The periods that a bound may count: those inside its scope, with the gaps among them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pacore.arrays import Bools
from pacore.energy.market import Market, Times
from pacore.energy.netting import NettingGame
from pacore.energy.scope import Scope
from pacore.energy.tariffs import MarketGame
from pacore.errors import InputError, check_choice
from pacore.games.record import Record

PAID, RANDOM = GAPS = ("paid", "random")

PeriodGame = NettingGame | MarketGame


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """`market` holds the complete periods `inside` the scope. Undated data have no scope and no record."""

    market: Market
    inside: Bools  # of the complete periods that were given
    scope: Scope | None = None
    record: Record | None = None
    timeline: tuple[Times, Times] | None = None  # the first and last interval of each entry of the record

    @classmethod
    def of(cls, market: Market, beta: float, gaps: str = PAID) -> Self:
        """Find the scope first. `beta` is the largest that any bound on this evidence will use."""
        check_choice("gaps", gaps, GAPS)
        if (scope := Scope.of(market)) is None:
            return cls(market, np.ones(len(market), dtype=np.bool_))
        if not (inside := scope.holds(market)).any():
            raise InputError(
                f"The complete {market.period}s are too scattered to cover any part of the year: in each "
                "season some hours or days are never read. Fill the gaps, or choose another period."
            )
        missed = scope.contains(*market.gaps)
        blank = market.gaps[0][missed], market.gaps[1][missed]
        market = market if inside.all() else market.take(inside)
        assert market.first is not None and market.last is not None and market.record is not None
        first, last = market.first, market.last
        if gaps == PAID:
            first, last = np.concatenate([first, blank[0]]), np.concatenate([last, blank[1]])
        order = np.argsort(first, kind="stable")
        record = Record(
            observed=order < len(market),
            days=market.record.days,
            least_block=len(scope.hours or range(24)) if market.period == "hour" else 1,
            unevenness=scope.unevenness(market, blank, gaps == PAID, 1 - beta ** (1 / len(first))),
        )
        return cls(market, inside, scope, record, (first[order], last[order]))

    @property
    def gaps(self) -> int:
        """How many periods inside the scope were left out, and count as violations."""
        return 0 if self.record is None else len(self.record.observed) - len(self.market)

    def game(self, seed: int | None = None, search: str | None = None) -> PeriodGame:
        """The market's game, with this record in place of its own."""
        game = self.market.game(seed, search)
        game.record = self.record
        return game

    def count(self, chosen: Bools) -> int:
        """How many of these entries of the record are complete periods."""
        assert self.record is not None
        return int(np.count_nonzero(chosen & self.record.observed))

    def part(self, chosen: Bools) -> Self:
        """These entries of the record, weighed as they come. Its `inside` is of this one's periods."""
        assert self.record is not None and self.timeline is not None
        record, inside = self.record, chosen[self.record.observed]
        days = None if record.days is None else record.days[inside]
        return replace(
            self,
            market=self.market.take(inside),
            inside=inside,
            record=Record(record.observed[chosen], days, record.least_block),
            timeline=(self.timeline[0][chosen], self.timeline[1][chosen]),
        )
