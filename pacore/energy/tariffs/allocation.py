"""Who receives and who delivers how much energy in each interval."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from pacore.arrays import Floats
from pacore.energy.tariffs.pool import Pool, ratio

BALANCED = 1e-13  # demand and supply that differ by this part are equal but for rounding


@dataclass(frozen=True, eq=False, repr=False)
class Flows:
    """By row of a pool. Prices are what sellers get; buyers pay the community's margin on top."""

    received: Floats  # y, by meter
    delivered: Floats  # e, by meter
    worth: Floats  # the mean of c over the energy received
    cost: Floats  # the mean of s over the energy delivered
    scarcity: Floats  # 1 where supply is scarce, 0 where it is ample, and 1/2 where they balance
    marginal: Floats  # the marginal price

    @classmethod
    def of(cls, pool: Pool, received: Floats, delivered: Floats, clearing: Floats | None = None) -> Self:
        worth, cost = _mean(pool.worth, received), _mean(pool.cost, delivered)
        scarcity = scarcity_of(pool)
        marginal = scarcity * worth + (1 - scarcity) * cost if clearing is None else clearing
        return cls(received, delivered, worth, cost, scarcity, marginal)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    @property
    def saving(self) -> Floats:
        return np.asarray((self.worth - self.cost) * self.received.sum(axis=1))


def scarcity_of(pool: Pool) -> Floats:
    net, gross = pool.positions.sum(axis=1), np.abs(pool.positions).sum(axis=1)
    return np.where(np.abs(net) <= BALANCED * gross, 0.5, net > 0)


def pro_rata(pool: Pool) -> Flows:
    """Each buyer receives the same part of her demand."""
    received, delivered = pool.demand, pool.supply
    demand, supply = received.sum(axis=1), delivered.sum(axis=1)
    shared = np.minimum(demand, supply)
    received *= ratio(shared, demand)[:, None]
    delivered *= ratio(shared, supply)[:, None]
    return Flows.of(pool, received, delivered)


def static(pool: Pool, keys: Floats) -> Flows:
    """Each buyer receives at most her key's part of the supply. `keys` broadcast to (rows, members)."""
    received, delivered = pool.demand, pool.supply
    supply, own = delivered.sum(axis=1), received[:, : pool.members]
    np.minimum(own, keys * supply[:, None], out=own)
    received[:, pool.members :] = 0.0  # the community's own meter has no key
    delivered *= ratio(received.sum(axis=1), supply)[:, None]
    return Flows.of(pool, received, delivered)


def merit(pool: Pool) -> Flows:
    """The dearest demand from the cheapest supply first, and pro rata among those with one price."""
    return Flows.joined([_in_merit_order(chunk) for chunk in pool.chunks()])


def _in_merit_order(pool: Pool) -> Flows:
    prices = np.where(pool.positions > 0, pool.worth, pool.cost)
    order = np.argsort(prices, axis=1)
    prices, positions = (np.take_along_axis(each, order, axis=1) for each in (prices, pool.positions))
    demand, supply = np.maximum(positions, 0.0), np.maximum(-positions, 0.0)
    # With prices rising along a row: the supply before each place, and the demand from that place on.
    below = np.pad(np.cumsum(supply, axis=1), ((0, 0), (1, 0)))
    above = np.pad(np.cumsum(demand[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))

    # The meters with one price are the places from `start` to before `stop`.
    places, steps = (
        np.arange(prices.shape[1] + 1),
        np.diff(prices, axis=1, prepend=-np.inf, append=np.inf) > 0,
    )
    start = np.maximum.accumulate(np.where(steps, places, 0), axis=1)[:, :-1]
    stop = np.minimum.accumulate(np.where(steps, places, len(places))[:, ::-1], axis=1)[:, -2::-1]
    cheaper, as_cheap = (np.take_along_axis(below, at, axis=1) for at in (start, stop))
    as_dear, dearer = (np.take_along_axis(above, at, axis=1) for at in (start, stop))
    received, delivered = np.empty(prices.shape), np.empty(prices.shape)
    np.put_along_axis(received, order, demand * ratio(as_cheap - dearer, as_dear - dearer).clip(0, 1), axis=1)
    np.put_along_axis(
        delivered, order, supply * ratio(as_dear - cheaper, as_cheap - cheaper).clip(0, 1), axis=1
    )

    # The market clears where supply overtakes demand. If that is a range of prices, take its middle.
    surplus, noise = (below - above)[:, 1:], BALANCED * (below[:, -1:] + above[:, :1])
    low, high = (
        np.take_along_axis(prices, overtaken.argmax(axis=1)[:, None], axis=1)[:, 0]
        for overtaken in (surplus >= -noise, surplus > noise)
    )
    return Flows.of(pool, received, delivered, (low + high) / 2)


def _mean(prices: Floats, energy: Floats) -> Floats:
    if prices.shape[1] == 1:
        return prices[:, 0]
    return ratio(np.einsum("tm,tm->t", prices, energy), energy.sum(axis=1))
