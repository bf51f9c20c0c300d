"""One sample per period, for markets that are not a plain netting game."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.coalitions import indicators
from pacore.energy.market import Market
from pacore.energy.market.terms import MERIT, STATIC
from pacore.energy.netting import Gains, NettingGame, largest_gains
from pacore.energy.tariffs.allocation import merit
from pacore.energy.tariffs.pool import sums_between
from pacore.energy.tariffs.values import Layers, subset_sums
from pacore.games.base import EVERYONE, Game, Rows
from pacore.games.fingerprint import Fingerprint, digest, name_order

MOST_TABULATED = 18  # members whose pro-rata values are listed in each period
_KEPT_VALUES = 1 << 25


def netting_game(
    layers: Layers,
    starts: Ints,
    stops: Ints,
    members: tuple[str, ...],
    observers: Ints | None = None,
    search: str | None = None,
) -> tuple[NettingGame, Floats]:
    """The layers in these runs of intervals as samples, and what each member adds to any group in each."""
    firsts, lasts = np.searchsorted(layers.rows, starts), np.searchsorted(layers.rows, stops)
    offsets = np.append(0, np.cumsum(lasts - firsts + 1))  # a row of zeros keeps a sample from being empty
    net, own = np.zeros((offsets[-1], len(members))), np.zeros((len(starts), len(members)))
    for k, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        net[offsets[k] + 1 : offsets[k + 1]], own[k] = (
            layers.net[first:last],
            layers.own[first:last].sum(axis=0),
        )
    return NettingGame(net, np.ones(len(net)), offsets, members, observers=observers, search=search), own


class MarketGame(Game):
    """A group's value in each complete period, under own prices, losses, static keys or a plant.

    The grand value is what the community saves. Where that is not what all members would save by leaving
    together, they count as a group too.

    `exact` says that `worth` is the true value. Otherwise it is the value in merit order, which is never
    less, so that every gain is a bound. Which it is follows from the terms and the number of members. With
    equal prices and no interval in which s is above c, the two values are the same.
    """

    cost = False

    def __init__(self, market: Market, observers: Ints | None, search: str | None) -> None:
        sharing, complete = market.sharing, market.complete
        self.agents, self.labels = market.members, tuple(market.labels)
        self._runs = np.column_stack([sharing.by_period[:-1], sharing.by_period[1:]])[complete]
        self._netting, self._own = netting_game(sharing.layers, *self._runs.T, self.agents, observers, search)  # type: ignore[call-arg]
        self.observers, self.search = self._netting.observers, self._netting.search
        self.grand = sums_between(sharing.saving, sharing.by_period)[complete]
        self.roundings = 4 * self._netting.roundings
        self._values, self._pool, self._tables = sharing.values, sharing.pool, dict[int, Floats]()
        self._merged = sharing.in_merit_order and not sharing.layers.exact
        listed = self.search == "enumeration" and len(self.agents) <= MOST_TABULATED
        self._tabulated = listed and not sharing.in_merit_order
        self.exact = self._tabulated or (sharing.in_merit_order and sharing.layers.exact)
        self._all_may_leave = sharing.differs_from_members_alone

    def worth(self, samples: Ints, members: Floats) -> Floats:
        if self._tabulated:
            return self._true_worth(samples, members)
        return self._netting.worth(samples, members) + np.einsum("ri,ri->r", members, self._own[samples])

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        rows = (self._listed if self._tabulated else self._netted)(samples, payoffs, above, count)
        if not self._all_may_leave:
            return rows
        everyone = np.ones(payoffs.shape)
        both = Rows.joined([rows, Rows(samples, everyone, self.worth(samples, everyone))])
        place = np.zeros(len(self.observers), dtype=np.int64)
        place[samples] = np.arange(len(samples))
        places = place[both.samples]
        gains = both.values - np.einsum("ri,ri->r", both.members, payoffs[places])
        order = np.lexsort((-gains, places))
        order = order[gains[order] > above[places[order]]]
        return both[order[np.arange(len(order)) - np.searchsorted(places[order], places[order]) < count]]

    def largest_gains(self, payoffs: Floats) -> Gains:
        samples = self.every_sample
        if self.search == "enumeration":
            rows = self.gains(samples, payoffs, np.full(len(samples), -np.inf), 1)
            upper, groups = rows.values - np.einsum("ki,ki->k", rows.members, payoffs), rows.members
        else:
            found = largest_gains(self._netting, payoffs - self._own)
            upper, groups = found.upper, found.members
        if self.search == "enumeration" and self.exact:
            return Gains(upper, upper, groups, exact=True)
        lower = self._true_worth(samples, groups) - np.einsum("ki,ki->k", groups, payoffs)
        if self._all_may_leave:
            together = self._true_worth(samples, np.ones(payoffs.shape)) - payoffs.sum(axis=1)
            groups, lower = np.where((together > lower)[:, None], 1.0, groups), np.maximum(together, lower)
        return Gains(np.maximum(upper, lower), lower, groups, exact=False)

    def shard(self, samples: Ints) -> Self:
        shard = self._view(self._netting.shard(samples))
        shard._runs, shard._own, shard.grand = self._runs[samples], self._own[samples], self.grand[samples]
        shard.labels, shard._tables = tuple(self.labels[sample] for sample in samples), {}
        return shard

    def shared(self) -> Self:
        """The same samples, seen by everyone."""
        return self._view(self._netting.shared())

    def label(self, sample: int) -> str:
        return self.labels[sample]

    @cached_property
    def fingerprint(self) -> Fingerprint:
        order, digests = name_order(self.agents), []
        for label, observer, run in zip(self.labels, self.observers, self._runs, strict=True):
            pool = self._pool.within(*run)
            tag = f"{len(label)}:{label}{'' if observer == EVERYONE else f'@{self.agents[observer]}'}"
            prices = np.where(pool.positions > 0, pool.worth, pool.cost)
            tables = (
                pool.by_member(each)[:, order] + 0.0 for each in (pool.positions, pool.positions * prices)
            )
            digests.append(digest(tag, *tables))
        return Fingerprint.of(self.agents, digests)

    @property
    def effort(self) -> float:
        return 2.0 ** len(self.agents) if self._tabulated else self._netting.effort

    def _view(self, netting: NettingGame) -> Self:
        view = copy(self)
        for cached in ("every_sample", "counts", "given_places", "constant_grand", "fingerprint"):
            vars(view).pop(cached, None)
        view._netting, view.observers = netting, netting.observers
        return view

    def _true_worth(self, samples: Ints, members: Floats) -> Floats:
        pairs = zip(self._runs[samples], members, strict=True)
        if self._merged:
            return np.array(
                [merit(self._pool.within(*run).of_group(group)).saving.sum() for run, group in pairs]
            )
        return np.array([self._values.within(*run).worth(group) for run, group in pairs])

    def _netted(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        rows = self._netting.gains(samples, payoffs - self._own[samples], above, count)
        return replace(
            rows, values=rows.values + np.einsum("ri,ri->r", rows.members, self._own[rows.samples])
        )

    def _listed(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        found = [Rows.none(len(self.agents))]
        for sample, paid, least in zip(samples.tolist(), payoffs, above, strict=True):
            values = self._table(sample)
            gains = values - subset_sums(paid)
            gains[0] = gains[-1] = -np.inf
            if (observer := self.observers[sample]) != EVERYONE:
                gains.reshape(-1, 2, 1 << observer)[:, 0] = -np.inf
            masks = np.array([gains.argmax()]) if count == 1 else np.flatnonzero(gains > least)
            masks = masks[np.argsort(-gains[masks], kind="stable")[:count]]
            masks = masks[gains[masks] > least]
            found.append(
                Rows(np.full(len(masks), sample), indicators(masks, len(self.agents)), values[masks])
            )
        return Rows.joined(found)

    def _table(self, sample: int) -> Floats:
        if sample in self._tables:
            return self._tables[sample]
        table = self._values.within(*self._runs[sample]).table()
        if (len(self._tables) + 1) * len(table) <= _KEPT_VALUES:
            self._tables[sample] = table
        return table


def game_of(market: Market, observers: Ints | None, search: str | None) -> NettingGame | MarketGame:
    """The netting game if it says all there is to say about the market."""
    every, allocation = market.sampled, market.terms.allocation
    if every.plant is None and allocation != STATIC and every.buy.shape[1] == every.sell.shape[1] == 1:
        losing = every.positions[market.weights < 0]
        if allocation == MERIT or not ((losing > 0).any(axis=1) & (losing < 0).any(axis=1)).any():
            sampled = every.positions, np.maximum(market.weights, 0.0), market.offsets, market.members
            return NettingGame(*sampled, observers=observers, labels=market.labels, search=search)
    return MarketGame(market, observers, search)


def period_gains(game: NettingGame | MarketGame, payoffs: Floats) -> Gains:
    """Each period's largest gain against its row of `payoffs`: a proof, beside a real group."""
    return largest_gains(game, payoffs) if isinstance(game, NettingGame) else game.largest_gains(payoffs)
