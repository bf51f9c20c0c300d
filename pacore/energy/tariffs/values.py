"""What groups would save on their own over a run of intervals: in merit order, or pro rata."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.coalitions import indicators
from pacore.compiled import kernel, on_all_cores
from pacore.energy.tariffs.allocation import merit
from pacore.energy.tariffs.pool import Pool, ratio

MOST_LISTED = 22

_LOW_MEMBERS, _BLOCK = 9, 48  # the subset sums of so many members, in so many rows, stay in the cache


@dataclass(frozen=True, eq=False, repr=False)
class Layers:
    """Merit order as a sum of netting games, one for each gap between neighbouring price levels.

    A layer's demand is that of the buyers whose c lies above the gap, its supply that of the sellers whose s
    lies below, and both are multiplied by the gap's width. Then

        u_S = Σ_layers min(demand of S, supply of S) = own(S) + Σ_layers (scarce(S) + min(0, net(S))),

    where `own` is what members net with their own parts of the plant. `net` is demand less supply,
    signed so that its negative side is the scarce one. Merging layers can only raise u_S.
    """

    rows: Ints  # each layer's interval
    net: Floats  # (layers, members)
    own: Floats  # the same shape, or no rows if nobody owns a part of the plant
    exact: bool = True  # whether no layers were merged

    @classmethod
    def of(cls, pool: Pool, merged: bool = True) -> Self:
        """How many levels are kept depends on the number of members alone."""
        count = pool.members
        most = 2 * count + 1 if count <= MOST_LISTED + 1 or not merged else 6 if count <= 600 else 3
        parts = [cls._of_chunk(chunk, most) for chunk in pool.chunks()]
        rows, net, own = (
            np.concatenate([getattr(p, name) for p in parts]) for name in ("rows", "net", "own")
        )
        return cls(rows, net, own, all(part.exact for part in parts))

    @classmethod
    def _of_chunk(cls, pool: Pool, most: int) -> Self:
        edges, exact = _edges(pool, most)
        demand, supply, rows, nets, owns = pool.demand, pool.supply, [], [], []
        for low, high in zip(edges.T[:-1, :, None], edges.T[1:, :, None], strict=True):
            wanted = pool.by_member(demand * np.clip(pool.worth - low, 0, high - low))
            offered = pool.by_member(supply * np.clip(high - pool.cost, 0, high - low))
            trading = wanted.any(axis=1) & offered.any(axis=1)
            if not trading.all():
                wanted, offered = wanted[trading], offered[trading]
            rows.append(pool.rows[trading])
            nets.append(wanted - offered)
            owns.append(np.minimum(wanted, offered) if len(pool.owners) else wanted[:0])
        order = np.argsort(np.concatenate(rows), kind="stable")
        net, own = np.concatenate(nets)[order], np.concatenate(owns)
        net *= np.where(net.sum(axis=1) < 0, -1.0, 1.0)[:, None]
        # Nobody can take more than the whole scarce side. Capping her there tightens bounds.
        np.minimum(net, -np.minimum(net, 0.0).sum(axis=1, keepdims=True), out=net)
        return cls(np.concatenate(rows)[order], net, own[order] if len(own) else own, exact)

    def within(self, start: int, stop: int) -> Self:
        run = slice(*np.searchsorted(self.rows, [start, stop]))
        return replace(self, rows=self.rows[run], net=self.net[run], own=self.own[run])

    @cached_property
    def additive(self) -> Floats:
        """Each member's term in own(S) + Σ scarce(S)."""
        return np.asarray(self.own.sum(axis=0) - np.minimum(self.net, 0.0).sum(axis=0))

    @cached_property
    def _reach(self) -> Floats:
        return np.asarray(np.maximum(self.net.max(axis=1), -self.net.min(axis=1)))

    def worth(self, group: Floats) -> float:
        return float(self.additive @ group + np.minimum(self.net @ group, 0.0).sum())

    def slopes(self, group: Floats) -> tuple[float, Floats]:
        """The value of a group whose members may join in part, and its gradient."""
        slopes = self.additive + (self.net @ group < 0) @ self.net
        return float(slopes @ group), slopes

    def flips(self, group: Floats, among: Ints) -> Floats:
        """By how much the group's value changes if one of these members joins it or leaves it."""
        level, signs = self.net @ group, 1 - 2 * group[among]
        near = np.abs(level) < self._reach  # in the other layers nobody can change which side is scarce
        steady = self.additive + (~near & (level < 0)) @ self.net
        moved = self.net[np.ix_(near, among)] * signs + level[near, None]
        return np.asarray(
            signs * steady[among] + np.minimum(moved, 0.0).sum(axis=0) - np.minimum(level[near], 0.0).sum()
        )

    def table(self) -> Floats:
        """Every group's value, by bitmask."""
        return _listed(self.net[:, None], _add_shortfalls, subset_sums(self.additive))


@dataclass(frozen=True, eq=False, repr=False)
class ProRata:
    """u_S = Σ_t min(D, G) (C / D - S / G) = Σ_t (C G - S D) / max(D, G), with C = Σ c D and S = Σ s G."""

    rows: Ints
    sides: Floats  # (rows, 4, members): each member's D, G, c D and s G

    @classmethod
    def of(cls, pool: Pool) -> Self:
        sides = np.empty((len(pool), 4, pool.members))
        demand, supply = pool.demand, pool.supply
        sides[:, 0], sides[:, 1] = pool.by_member(demand), pool.by_member(supply)
        sides[:, 2], sides[:, 3] = pool.by_member(demand * pool.worth), pool.by_member(supply * pool.cost)
        return cls(pool.rows, sides)

    def within(self, start: int, stop: int) -> Self:
        run = slice(*np.searchsorted(self.rows, [start, stop]))
        return replace(self, rows=self.rows[run], sides=self.sides[run])

    def worth(self, group: Floats) -> float:
        return float(_pro_rata(self._totals(group)).sum())

    def flips(self, group: Floats, among: Ints) -> Floats:
        totals = self._totals(group)
        moved = self.sides[:, :, among] * (1 - 2 * group[among]) + totals[:, :, None]
        moved[:, :2][moved[:, :2] < 1e-12 * totals[:, :2, None]] = 0.0  # the last buyer or seller has left
        return np.asarray(_pro_rata(moved).sum(axis=0) - _pro_rata(totals).sum())

    def slopes(self, group: Floats) -> tuple[float, Floats]:
        totals = self._totals(group)
        demand, supply, worth, cost = totals.T
        saved, short = _pro_rata(totals), demand > supply
        partials = np.column_stack([-cost - saved * short, worth - saved * ~short, supply, -demand])
        partials = ratio(partials, np.maximum(demand, supply)[:, None])
        return float(saved.sum()), partials.ravel() @ self.sides.reshape(-1, len(group))

    def table(self) -> Floats:
        return _listed(self.sides, _add_pro_rata, np.zeros(1 << self.sides.shape[2]))

    def _totals(self, group: Floats) -> Floats:
        return np.asarray(self.sides.reshape(-1, len(group)) @ group).reshape(-1, 4)


def subset_sums(amounts: Floats) -> Floats:
    """The sum over each group, by bitmask."""
    sums = np.zeros(1 << len(amounts))
    for i, amount in enumerate(amounts):
        np.add(sums[: 1 << i], amount, out=sums[1 << i : 2 << i])
    return sums


def _pro_rata(totals: Floats) -> Floats:
    demand, supply, worth, cost = (totals[:, j] for j in range(4))
    return ratio(worth * supply - cost * demand, np.maximum(demand, supply)) * (
        np.minimum(demand, supply) > 0
    )


def _edges(pool: Pool, most: int) -> tuple[Floats, bool]:
    """Each row's price levels, rising, and whether they are all there. A level may be repeated."""
    if pool.equal_prices or not len(pool):
        return np.hstack([pool.cost[:, :1], np.maximum(pool.worth, pool.cost)[:, :1]]), True
    buyers, all_buyers = _levels(np.where(pool.positions > 0, pool.worth, np.inf), most)
    sellers, all_sellers = _levels(np.where(pool.positions < 0, pool.cost, np.inf), most)
    exact = all_buyers and all_sellers
    # With the clearing price as an edge, merged layers still prove marginal prices stable.
    clearing = [] if exact else [merit(pool).marginal[:, None]]
    return np.sort(np.hstack([buyers, sellers, *clearing]), axis=1), exact


def _levels(prices: Floats, most: int) -> tuple[Floats, bool]:
    """Up to `most` of each row's distinct finite prices, evenly by rank, with the least and the greatest."""
    prices.sort(axis=1)
    prices[:, 1:][prices[:, 1:] == prices[:, :-1]] = np.inf
    prices.sort(axis=1)
    counts = np.isfinite(prices).sum(axis=1)
    ranks = np.rint(np.linspace(0, counts - 1, min(most, counts.max()), axis=1)).astype(np.int64)
    return np.take_along_axis(prices, ranks, axis=1), bool(counts.max() <= most)


def _listed(sides: Floats, add: Callable[[Floats, Floats, Floats], None], values: Floats) -> Floats:
    """Add each row's term to every group's value. A group joins a subset of each half of the members."""
    split = min(_LOW_MEMBERS, sides.shape[2])
    lows, highs = (indicators(np.arange(1 << count), count) for count in (split, sides.shape[2] - split))
    table = values.reshape(len(highs), len(lows))

    def part(start: int, stop: int) -> None:
        for first in range(0, len(sides), _BLOCK):
            block = sides[first : first + _BLOCK]
            low = np.einsum("rji,gi->rjg", block[:, :, :split], lows, order="C")
            high = np.einsum("rji,gi->grj", block[:, :, split:], highs[start:stop], order="C")
            add(low, high, table[start:stop])

    on_all_cores(part, len(highs), len(sides) * len(values) / 4)
    return values


@kernel(fastmath={"nsz", "nnan"})
def _add_shortfalls(low: Floats, high: Floats, table: Floats) -> None:
    least = np.zeros(len(low))
    for r in range(len(low)):
        for b in range(low.shape[2]):
            least[r] = min(least[r], low[r, 0, b])
    for a in range(len(high)):
        for r in range(len(low)):
            level = high[a, r, 0]
            if level + least[r] < 0:
                for b in range(low.shape[2]):
                    table[a, b] += min(level + low[r, 0, b], 0.0)


@kernel(fastmath={"nsz", "nnan"})
def _add_pro_rata(low: Floats, high: Floats, table: Floats) -> None:
    for a in range(len(high)):
        for r in range(len(low)):
            wanted, offered, worth, cost = high[a, r, 0], high[a, r, 1], high[a, r, 2], high[a, r, 3]
            for b in range(low.shape[2]):
                demand, supply = wanted + low[r, 0, b], offered + low[r, 1, b]
                saved = (worth + low[r, 2, b]) * supply - (cost + low[r, 3, b]) * demand
                table[a, b] += saved / max(max(demand, supply), 1e-300)
