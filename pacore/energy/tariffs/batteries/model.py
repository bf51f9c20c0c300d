"""One period's dispatch: when to charge and discharge, and what to share, with perfect foresight."""

from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import Any

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.market import Market
from pacore.errors import InputError
from pacore.games.fingerprint import name_order

MAX_BATTERIES = 40


@dataclass(frozen=True, eq=False)
class Period:
    """T intervals and B batteries. The meters are the N members' and, last, the community's."""

    positions: Floats  # (T, N + 1), without the batteries
    buy: Floats  # (T, N + 1)
    sell: Floats  # (T, N + 1)
    bonus: Floats  # (T, 1), after the margin
    holders: Ints  # (B,): the meter behind which each battery stands
    capacity: Floats  # (B,), in kWh
    step: Floats  # (T, B): the most kWh that it can move in each interval
    one_way: Floats  # (B,): the efficiency of charging, and of discharging

    @property
    def directions(self) -> Floats:
        """1 where a battery's meter may only buy, -1 where it may only sell, and 0 where it is free.

        Where prices differ between meters, a bonus exceeds the margin or s exceeds b, a meter could earn by
        buying and selling at once, which no meter can do. There a battery never reverses its meter. If that
        stands still, the battery may take the community's surplus or meet its shortage.
        """
        own, others = np.sign(self.positions[:, self.holders]), self.positions.sum(axis=1, keepdims=True)
        same = ((self.buy == self.buy[:, :1]) & (self.sell == self.sell[:, :1])).all(axis=1, keepdims=True)
        free = same & (self.bonus <= 0) & (self.sell[:, :1] <= self.buy[:, :1])
        return np.where(free, 0.0, np.where(own != 0, own, np.where(others < 0, 1.0, -1.0)))


class Model:
    """What a group pays at the meters with a battery, less what sharing saves at the others.

    `weights` say how much of each meter belongs to the group.
    """

    def __init__(self, weights: Any, period: Period) -> None:
        holders, shape = period.holders, period.step.shape
        self.charge, self.discharge, level = (cp.Variable(shape, nonneg=True) for _ in range(3))
        bought, sold, self.received, self.delivered = (cp.Variable(shape, nonneg=True) for _ in range(4))
        held = cp.diag(weights[holders])
        stored = self.charge @ np.diag(period.one_way) - self.discharge @ np.diag(1 / period.one_way)
        buying, selling = bought + self.received, sold + self.delivered
        self.constraints = [
            buying - selling == period.positions[:, holders] @ held + self.charge - self.discharge,
            level == np.roll(np.eye(shape[0]), 1, axis=0) @ level + stored,  # it ends as it began
            level <= np.broadcast_to(period.capacity, shape) @ held,
            self.charge + self.discharge <= period.step @ held,
        ]
        if (directions := period.directions).any():
            self.constraints.append(
                cp.multiply(directions < 0, buying) + cp.multiply(directions > 0, selling) <= 0
            )

        # The other meters count only as demand and supply at each price.
        passive = period.positions.copy()
        passive[:, holders] = 0.0
        demand, worth = _by_price(np.maximum(passive, 0.0), period.buy + period.bonus, weights)
        supply, cost = _by_price(np.maximum(-passive, 0.0), period.sell, weights)
        self.met, used = cp.Variable(worth.shape, nonneg=True), cp.Variable(cost.shape, nonneg=True)
        self.balance = cp.sum(cp.hstack([self.delivered, used]), axis=1) == cp.sum(
            cp.hstack([self.received, self.met]), axis=1
        )
        self.constraints += [self.met <= demand, used <= supply, self.balance]
        self.cost = (
            cp.sum(cp.multiply(period.buy[:, holders], bought) - cp.multiply(period.sell[:, holders], sold))
            - cp.sum(period.bonus.T @ self.received)
            - cp.sum(cp.multiply(worth, self.met))
            + cp.sum(cp.multiply(cost, used))
        )


def _by_price(energy: Floats, prices: Floats, weights: Any) -> tuple[Any, Floats]:
    """The group's energy for each distinct series of prices, and those series, both as (T, series)."""
    series, kinds = np.unique(prices, axis=1, return_inverse=True)
    return energy @ cp.diag(weights) @ np.eye(series.shape[1])[kinds.ravel()], series


def periods_of(market: Market, cuts: Ints) -> dict[int, Period]:
    """Each period that has intervals, by its place in the calendar."""
    every, count = market.intervals, len(market.members)
    batteries = [*(member.battery for member in market.roster), market.terms.battery]
    # Their order settles ties between dispatches, so it must not depend on the order of the members.
    holders = [i for i in (*name_order(market.members), count) if batteries[i] is not None]
    if len(holders) > MAX_BATTERIES:
        raise InputError(
            f"There are {len(holders)} batteries; the limit is {MAX_BATTERIES}. Leave out those whose "
            "charging the meter readings already show."
        )
    kwh, kw, efficiency = np.array([astuple(each) for i in holders if (each := batteries[i])]).T
    assert market.origin.interval_seconds is not None
    running = np.column_stack([every.taking_part, ~every.plant_missing])[:, holders]
    step = running * kw * market.origin.interval_seconds / 3600

    def with_community(table: Floats, common: Floats) -> Floats:
        return np.column_stack(
            [np.broadcast_to(table, every.positions.shape), np.broadcast_to(common, len(every))]
        )

    tables = (
        with_community(every.positions, np.zeros(1) if every.plant is None else -every.plant),
        with_community(every.buy, every.buy.mean(axis=1)),
        with_community(every.sell, every.plant_sell),
        every.bonus[:, None] - market.terms.margin,
    )
    return {
        k: Period(
            tables[0][start:stop],
            tables[1][start:stop],
            tables[2][start:stop],
            tables[3][start:stop],
            np.array(holders),
            kwh,
            step[start:stop],
            np.sqrt(efficiency),
        )
        for k, (start, stop) in enumerate(pairwise(cuts))
        if stop > start
    }
