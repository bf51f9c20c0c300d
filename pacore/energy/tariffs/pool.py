"""The meters that can trade, in the intervals in which they can."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.market import Market
from pacore.energy.market.model import spread

NOBODY = -1


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """The first meters are the members' own. Each further one is a part of the community's meter.

    A meter either buys or sells in an interval. `worth` and `cost` have one column if all meters face the
    same prices, and otherwise one for each.
    """

    rows: Ints  # which of the market's intervals these are
    positions: Floats  # (rows, meters): demand D if positive, and supply G if negative
    worth: Floats  # c = b + γ - margin: what a kWh received saves
    cost: Floats  # s: what a kWh delivered would have earned outside
    members: int
    owners: Ints  # of each further meter: a member, at most once, or NOBODY for the community

    @classmethod
    def of(cls, market: Market, positions: Floats | None = None, common: Floats | None = None) -> Self:
        """`positions` and `common` are what members' and the community's meters show if batteries ran."""
        every = market.intervals
        if positions is None:
            positions, common = every.positions, None if every.plant is None else -every.plant
        level = 0.0 if common is None else common
        buying, selling = (
            np.maximum(positions.max(axis=1), level) > 0,
            np.minimum(positions.min(axis=1), level) < 0,
        )
        rows = np.flatnonzero(buying & selling)
        worth = _at(every.buy, rows) + (every.bonus[rows, None] - market.terms.margin)
        positions, cost, owners = positions[rows], _at(every.sell, rows), np.empty(0, dtype=np.int64)
        if common is not None:
            owners, parts = ownership(market)
            positions = np.hstack([positions, common[rows, None] * _at(parts, rows)])
            if cost.shape[1] > 1 or not (every.sell == every.plant_sell[:, None]).all():
                own = np.broadcast_to(cost, (len(rows), len(market.members)))
                cost = np.hstack([own, np.repeat(every.plant_sell[rows, None], len(owners), axis=1)])
            if worth.shape[1] > 1:
                worth = np.hstack([worth, np.repeat(worth.mean(axis=1, keepdims=True), len(owners), axis=1)])
        if worth.shape[1] > 1 or cost.shape[1] > 1:
            worth, cost = (np.broadcast_to(each, positions.shape) for each in (worth, cost))
        else:
            worth = np.where(spread(worth, cost) == 0, cost, worth)
        return cls(rows, positions, worth, cost, len(market.members), owners)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def equal_prices(self) -> bool:
        return bool(self.worth.shape[1] == 1)

    @property
    def demand(self) -> Floats:
        return np.maximum(self.positions, 0.0)

    @property
    def supply(self) -> Floats:
        supply = np.minimum(self.positions, 0.0)
        return np.negative(supply, out=supply)

    def take(self, rows: slice) -> Self:
        tables = {name: getattr(self, name)[rows] for name in ("rows", "positions", "worth", "cost")}
        return replace(self, **tables)

    def within(self, start: int, stop: int) -> Self:
        """The pool in the market's intervals from `start` to before `stop`."""
        return self.take(slice(*np.searchsorted(self.rows, [start, stop])))

    def chunks(self, cells: int = 1 << 17) -> list[Self]:
        """Runs of rows that are small enough to make temporary tables of."""
        size = max(cells // self.positions.shape[1], 1)
        return [self.take(slice(start, start + size)) for start in range(0, max(len(self), 1), size)]

    def of_group(self, group: Floats) -> Self:
        """What a group takes along: its members' meters and their parts of the plant."""
        return replace(self, positions=self.positions * np.append(group, np.append(group, 0.0)[self.owners]))

    def with_community(self) -> Self:
        """The same pool with one more member, who has no meter and owns what nobody else does."""
        if NOBODY not in self.owners:
            return self
        places = np.insert(np.arange(self.positions.shape[1]), self.members, 0)
        positions = self.positions[:, places]
        positions[:, self.members] = 0.0
        worth, cost = (each if self.equal_prices else each[:, places] for each in (self.worth, self.cost))
        owners = np.where(self.owners == NOBODY, self.members, self.owners)
        return type(self)(self.rows, positions, worth, cost, self.members + 1, owners)

    def by_member(self, amounts: Floats) -> Floats:
        """Amounts by meter, added up by member. The community's own part is left out."""
        if not len(self.owners):
            return amounts
        total, owned = amounts[..., : self.members].copy(), self.owners != NOBODY
        total[..., self.owners[owned]] += amounts[..., self.members :][..., owned]
        return total


def ownership(market: Market) -> tuple[Ints, Floats]:
    """Who owns the plant, and each one's part by interval. The community holds the rest."""
    owns = np.array([member.owns or 0.0 for member in market.roster])
    owners = np.flatnonzero(owns)
    enrolled, periods = market.intervals.enrolled, market.intervals.periods
    if len(enrolled) > 1 and market.has_batteries:  # a battery changes hands only between periods
        _, starts, places = np.unique(periods, return_index=True, return_inverse=True)
        enrolled = np.logical_and.reduceat(enrolled, starts)[places]
    parts = np.broadcast_to(enrolled, (len(enrolled), len(owns)))[:, owners] * owns[owners]
    rest = 1 - parts.sum(axis=1, keepdims=True)
    rest[rest < 1e-9] = 0.0
    return (np.append(owners, NOBODY), np.hstack([parts, rest])) if rest.any() else (owners, parts)


def _at(table: Floats, rows: Ints) -> Floats:
    """These rows of a table that may have one row for all."""
    return np.broadcast_to(table, (len(rows), table.shape[1])) if len(table) == 1 else table[rows]


def ratio(part: Floats, whole: Floats) -> Floats:
    """0 where the whole is."""
    return np.divide(
        part, whole, out=np.zeros(np.broadcast_shapes(part.shape, whole.shape)), where=whole != 0
    )


def sums_between(amounts: Floats, cuts: Ints) -> Floats:
    """The sum of rows cuts[k]:cuts[k + 1] for each k. A run may be empty."""
    sums, filled = np.zeros((len(cuts) - 1, *amounts.shape[1:])), np.diff(cuts) > 0
    if filled.any():
        sums[filled] = np.add.reduceat(amounts[: cuts[-1]], cuts[:-1][filled], axis=0, dtype=np.float64)
    return sums
