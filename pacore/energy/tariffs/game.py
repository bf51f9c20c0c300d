"""One sample per period, for markets that are not a plain netting game."""

from abc import abstractmethod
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
from pacore.games.hinged import HingeBlock, HingedGame

MOST_TABULATED = 18  # members whose pro-rata values are listed in each period
_KEPT_VALUES = 1 << 25


def game_of(market: Market, observers: Ints | None, search: str | None) -> "NettingGame | MarketGame":
    """The netting game if it says all there is to say about the market."""
    if market.has_batteries:
        from pacore.energy.tariffs.batteries.game import BatteryGame  # which loads CVXPY

        return BatteryGame(market, observers, search)
    every, allocation = market.sampled, market.terms.allocation
    if every.plant is None and allocation != STATIC and every.buy.shape[1] == every.sell.shape[1] == 1:
        losing = every.positions[market.weights < 0]
        if allocation == MERIT or not ((losing > 0).any(axis=1) & (losing < 0).any(axis=1)).any():
            sampled = every.positions, np.maximum(market.weights, 0.0), market.offsets, market.members
            return NettingGame(*sampled, observers=observers, labels=market.labels, search=search)
    return LayeredGame(market, observers, search)


def period_gains(game: "NettingGame | MarketGame", payoffs: Floats) -> Gains:
    """Each period's largest gain against its row of `payoffs`: a proof, beside a real group."""
    return largest_gains(game, payoffs) if isinstance(game, NettingGame) else game.largest_gains(payoffs)


class MarketGame(Game):
    """Groups' values in each complete period. The grand value is what the community really saves.

    Where that may differ from what all members would save by leaving together, they count as a group too.
    """

    cost, counts_nobody = False, True
    search: str
    exact: bool  # whether `gains` gives true gains, and not bounds on them
    _all_may_leave: bool

    def __init__(self, market: Market) -> None:
        sharing = market.sharing
        self.agents, self.labels = market.members, tuple(market.labels)
        self.grand = sums_between(sharing.saving, sharing.by_period)[market.complete]

    @abstractmethod
    def _proper_gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows: ...

    @abstractmethod
    def largest_gains(self, payoffs: Floats) -> Gains: ...

    @abstractmethod
    def shared(self) -> Self:
        """The same samples, seen by everyone."""

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        rows = self._proper_gains(samples, payoffs, above, count)
        if not self._all_may_leave:
            return rows
        everyone = np.ones(payoffs.shape)
        rows = Rows.joined([rows, Rows(samples, everyone, self.worth(samples, everyone))])
        place = np.zeros(len(self.observers), dtype=np.int64)
        place[samples] = np.arange(len(samples))
        places = place[rows.samples]
        gains = rows.values - np.einsum("ri,ri->r", rows.members, payoffs[places])
        order = np.lexsort((-gains, places))
        order = order[gains[order] > above[places[order]]]
        rank = np.arange(len(order)) - np.searchsorted(places[order], places[order])
        return rows[order[rank < (1 if self.fractional else count)]]

    def label(self, sample: int) -> str:
        return self.labels[sample]

    def _part(self, samples: Ints) -> Self:
        """A copy with these samples' labels and grand values, and none of what was derived from them."""
        part = copy(self)
        for name in dir(type(self)):
            if isinstance(getattr(type(self), name), cached_property):
                vars(part).pop(name, None)
        part.labels, part.record = tuple(self.labels[sample] for sample in samples), None
        part.grand, part.observers = self.grand[samples], self.observers[samples]
        return part


class LayeredGame(MarketGame, HingedGame):
    """A market with own prices, losses, static keys or a plant.

    Groups that share pro rata are listed if members are few. Otherwise `worth` is the value in merit order,
    which is never less, so that every gain is a bound. The choice follows from the terms and the number of
    members: with equal prices and no interval in which s is above c, the two values are the same.
    """

    def __init__(self, market: Market, observers: Ints | None, search: str | None) -> None:
        super().__init__(market)
        sharing = market.sharing
        self._runs = np.column_stack([sharing.by_period[:-1], sharing.by_period[1:]])[market.complete]
        self._netting, self._own = netting_game(sharing.layers, self._runs, self.agents, observers, search)
        self.observers, self.search = self._netting.observers, self._netting.search
        self.fractional, self.roundings = self._netting.fractional, 4 * self._netting.roundings
        self._values, self._pool, self._tables = sharing.values, sharing.pool, dict[int, Floats]()
        self._merged = sharing.in_merit_order and not sharing.layers.exact
        self._tabulated = (
            not (self.fractional or sharing.in_merit_order) and len(self.agents) <= MOST_TABULATED
        )
        self.exact = self._tabulated or (sharing.in_merit_order and not self._merged and not self.fractional)
        self._all_may_leave = sharing.differs_from_members_alone and not self.fractional  # bounds cover them

    def worth(self, samples: Ints, members: Floats) -> Floats:
        if self._tabulated:
            return self._true_worth(samples, members)
        own: Floats = np.einsum("ri,ri->r", members, self._own[samples])
        return self._netting.worth(samples, members) + own

    def largest_gains(self, payoffs: Floats) -> Gains:
        samples = self.every_sample
        if self.fractional:
            found = largest_gains(self._netting, payoffs - self._own)
            upper, groups = found.upper, found.members
        else:
            rows = self.gains(samples, payoffs, np.full(len(samples), -np.inf), 1)
            upper, groups = rows.values - np.einsum("ki,ki->k", rows.members, payoffs), rows.members
        if self.exact:
            return Gains(upper, upper, groups, exact=True)
        lower = self._true_worth(samples, groups) - np.einsum("ki,ki->k", groups, payoffs)
        return Gains(np.maximum(upper, lower), lower, groups, exact=False)

    def hinges(self, sample: int, members: Floats) -> HingeBlock:
        block = self._netting.hinges(sample, members)
        return replace(block, margins=block.margins + self._own[sample])

    def branch(self, sample: int, members: Floats) -> bytes:
        return self._netting.branch(sample, members)

    def shard(self, samples: Ints) -> Self:
        shard = self._part(samples)
        shard._netting, shard._tables = self._netting.shard(samples), {}
        shard._runs, shard._own = self._runs[samples], self._own[samples]
        return shard

    def shared(self) -> Self:
        view = self._part(self.every_sample)
        view._netting = self._netting.shared()
        view.observers = view._netting.observers
        return view

    @cached_property
    def fingerprint(self) -> Fingerprint:
        order, digests = name_order(self.agents), []
        for label, observer, run in zip(self.labels, self.observers, self._runs, strict=True):
            pool = self._pool.within(*run)
            tag = f"{len(label)}:{label}{'' if observer == EVERYONE else f'@{self.agents[observer]}'}"
            tables = pool.demand, pool.supply, pool.demand * pool.worth, pool.supply * pool.cost
            digests.append(digest(tag, *(pool.by_member(each)[:, order] + 0.0 for each in tables)))
        return Fingerprint.of(self.agents, digests)

    @property
    def effort(self) -> float:
        return 2.0 ** len(self.agents) if self._tabulated else self._netting.effort

    def _true_worth(self, samples: Ints, members: Floats) -> Floats:
        pairs = zip(self._runs[samples], members, strict=True)
        if self._merged:
            return np.array([merit(self._pool.within(*run).of_group(z)).saving.sum() for run, z in pairs])
        return np.array([self._values.within(*run).worth(z) for run, z in pairs])

    def _proper_gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        if not self._tabulated:
            rows = self._netting.gains(samples, payoffs - self._own[samples], above, count)
            own = np.einsum("ri,ri->r", rows.members, self._own[rows.samples])
            return replace(rows, values=rows.values + own)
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
            members = indicators(masks, len(self.agents))
            found.append(Rows(np.full(len(masks), sample), members, values[masks]))
        return Rows.joined(found)

    def _table(self, sample: int) -> Floats:
        if sample in self._tables:
            return self._tables[sample]
        table = self._values.within(*self._runs[sample]).table()
        if (len(self._tables) + 1) * len(table) <= _KEPT_VALUES:
            self._tables[sample] = table
        return table


def netting_game(
    layers: Layers,
    runs: Ints,
    members: tuple[str, ...],
    observers: Ints | None = None,
    search: str | None = None,
) -> tuple[NettingGame, Floats]:
    """One sample for each start and stop in `runs`, and what each member adds to any group in each."""
    firsts, lasts = np.searchsorted(layers.rows, runs.T)
    offsets = np.append(0, np.cumsum(lasts - firsts + 1))  # a row of zeros keeps a sample from being empty
    net, own = np.zeros((offsets[-1], len(members))), np.zeros((len(runs), len(members)))
    for k, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        net[offsets[k] + 1 : offsets[k + 1]] = layers.net[first:last]
        own[k] = layers.own[first:last].sum(axis=0)
    return NettingGame(net, np.ones(len(net)), offsets, members, observers=observers, search=search), own
