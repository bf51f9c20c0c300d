"""The energy that a market shares, and what each member saves on it at given prices."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.market import Market
from pacore.energy.market.terms import MERIT, STATIC
from pacore.energy.tariffs.allocation import Flows, merit, pro_rata, static
from pacore.energy.tariffs.groups import Listing, Search
from pacore.energy.tariffs.pool import NOBODY, Pool, ratio, sums_between
from pacore.energy.tariffs.values import MOST_LISTED, Layers, ProRata


class Sharing:
    """All T intervals of a market, and its N members. `market.sharing` makes it once.

    `cuts` cut the intervals into runs, such as days or months: run k is cuts[k]:cuts[k + 1]. A price is what
    sellers get, and buyers pay the community's margin on top.
    """

    def __init__(self, market: Market, pool: Pool | None = None) -> None:
        self.members, self.intervals, self.terms = market.members, market.intervals, market.terms
        self.whole = np.array([0, len(self.intervals)])  # the cuts of one run
        self.by_period = np.searchsorted(self.intervals.periods, np.arange(len(market.complete) + 1))
        self.full_lengths = np.diff(self.by_period)  # of the periods, with the intervals that have no row
        if (cut := ~market.calendar.whole).any():
            self.full_lengths[cut] = (market.calendar.last - market.calendar.first)[cut] // market.step + 1
        self.pool = Pool.of(market) if pool is None else pool
        self.flows = static(self.pool, _keys(market, self.pool)) if self._static else self._freely(self.pool)

    @property
    def received(self) -> Floats:
        """kWh from the community, as (T, N)."""
        return self._on_all(self.pool.by_member(self.flows.received))

    @property
    def delivered(self) -> Floats:
        """kWh to the community, as (T, N). A member's part of the plant counts as hers."""
        return self._on_all(self.pool.by_member(self.flows.delivered))

    @cached_property
    def shared(self) -> Floats:
        """The kWh shared in each interval. What no member delivered came from the community's own plant."""
        return self._on_all(self.flows.received.sum(axis=1))

    @cached_property
    def saving(self) -> Floats:
        """What each interval saves, after the margin. It includes the income of the community's own plant."""
        return self._on_all(self.flows.saving)

    @property
    def mid_prices(self) -> Floats:
        return self._on_all((self.flows.worth + self.flows.cost) / 2)

    @property
    def marginal_prices(self) -> Floats:
        return self._on_all(self.flows.marginal)

    @property
    def scarcity(self) -> Floats:
        """1 in an interval of shortage, 0 in one of surplus, and 1/2 if demand equals supply."""
        return self._on_all(self.flows.scarcity)

    def at(self, prices: Floats, cuts: Ints) -> Floats:
        """What each member saves in each run, x = Σ (c - price) y + (price - s) e, as (runs, N)."""
        pool, flows, price = self.pool, self.flows, prices[self.pool.rows, None]
        saved = np.zeros((len(cuts) - 1, pool.positions.shape[1]))
        for k, (start, stop) in enumerate(pairwise(np.searchsorted(pool.rows, cuts))):
            if stop > start:
                run = slice(start, stop)
                saved[k] = np.einsum("tm,tm->m", pool.worth[run] - price[run], flows.received[run])
                saved[k] += np.einsum("tm,tm->m", price[run] - pool.cost[run], flows.delivered[run])
        return pool.by_member(saved)

    def divided(self, amounts: Floats, shares: Floats, cuts: Ints) -> Floats:
        """Each interval's amount, divided by `shares` among those who take part in it, as (runs, N)."""
        taking_part = self.intervals.taking_part
        if taking_part.all() and shares.sum() > 0:
            return np.outer(sums_between(amounts, cuts), shares / shares.sum())
        parts = taking_part * shares
        unshared = parts.sum(axis=1) <= 0
        parts[unshared] = taking_part[unshared]
        parts *= ratio(amounts, parts.sum(axis=1))[:, None]
        return sums_between(parts, cuts)

    def aligned(self, cuts: Ints) -> Ints:
        """The nearest later cuts between which groups can be valued."""
        return cuts

    @property
    def has_batteries(self) -> bool:
        return False

    # What a group would save by leaving

    def search(self, start: int, stop: int) -> Search:
        """For the group that gains most in these intervals."""
        values = self.values.within(start, stop)
        if len(self.members) <= MOST_LISTED:
            return Listing(values.table())
        from pacore.energy.tariffs.bracketing import Bracketing  # which loads SciPy's optimisers

        layers = values if isinstance(values, Layers) else self.layers.within(start, stop)
        return Bracketing(self.pool.within(start, stop), layers, values)

    @property
    def in_merit_order(self) -> bool:
        """Whether a group that leaves shares in merit order, or as well as if it did."""
        pool = self.pool
        return self.terms.allocation == MERIT or (pool.equal_prices and bool((pool.worth >= pool.cost).all()))

    @cached_property
    def layers(self) -> Layers:
        """Groups' values in merit order, or a bound on them. No group saves more under any allocation."""
        return Layers.of(self.pool)

    @cached_property
    def values(self) -> Layers | ProRata:
        return self.layers if self.in_merit_order else ProRata.of(self.pool)

    @property
    def differs_from_members_alone(self) -> bool:
        """Whether the members would save another amount by all leaving together."""
        return self._static or NOBODY in self.pool.owners

    def saving_of(self, group: Floats) -> Floats:
        """What a group, given as 0s and 1s, would save in each interval on its own."""
        if not len(self.pool):
            return np.zeros(len(self.intervals))
        chunks = self.pool.chunks()
        return self._on_all(np.concatenate([self._freely(each.of_group(group)).saving for each in chunks]))

    def marginal_worth(self) -> Floats:
        """How much less would be saved without each member, if the rest shared as a group does.

        The community keeps its own plant. Where layers are merged, the true amounts are no smaller.
        """
        worth, kind = np.zeros(len(self.members)), Layers if self.in_merit_order else ProRata
        for chunk in self.pool.chunks():
            pool = chunk.with_community()
            worth -= kind.of(pool).flips(np.ones(pool.members), np.arange(len(worth)))
        return worth

    @property
    def _static(self) -> bool:
        return self.terms.allocation == STATIC

    def _freely(self, pool: Pool) -> Flows:
        return merit(pool) if self.terms.allocation == MERIT else pro_rata(pool)

    def _on_all(self, amounts: Floats) -> Floats:
        """From the intervals in which members can trade to all of them, with 0 in the others."""
        spread_out = np.zeros((len(self.intervals), *amounts.shape[1:]))
        spread_out[self.pool.rows] = amounts
        return spread_out


def _keys(market: Market, pool: Pool) -> Floats:
    """The members' keys. Without any, those who are enrolled have equal ones."""
    if any(member.key is not None for member in market.roster):
        return np.array([member.key or 0.0 for member in market.roster])
    enrolled = np.broadcast_to(market.intervals.enrolled, market.intervals.positions.shape)
    return np.asarray(1 / enrolled[pool.rows].sum(axis=1, keepdims=True))
