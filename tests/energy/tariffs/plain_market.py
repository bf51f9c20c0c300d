"""The definitions of docs/tariff-method.md, one interval and one group at a time."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pacore import energy


@dataclass
class Plain:
    """Arrays are (intervals, members). `worth` is c. `net` is 0 where a member takes no part."""

    net: np.ndarray
    worth: np.ndarray
    cost: np.ndarray
    plant: np.ndarray
    plant_cost: np.ndarray
    owns: np.ndarray
    keys: np.ndarray
    allocation: str

    def sides(self, t, group, whole):
        """Buyers and sellers as [member, kWh, price]. The community's part of the plant is member None."""
        buyers = [[i, self.net[t, i], self.worth[t, i]] for i in group if self.net[t, i] > 0]
        sellers = [[i, -self.net[t, i], self.cost[t, i]] for i in group if self.net[t, i] < 0]
        parts = {i: self.owns[i] for i in group} | ({None: 1 - self.owns.sum()} if whole else {})
        sellers += [[i, part * self.plant[t], self.plant_cost[t]] for i, part in parts.items()]
        return buyers, [each for each in sellers if each[1] > 1e-12]

    def flows(self, t, group, whole=False):
        """The same lists, with the kWh that are shared."""
        buyers, sellers = self.sides(t, group, whole)
        demand, supply = (sum(each[1] for each in side) for side in (buyers, sellers))
        if not demand or not supply:
            return [], []
        if self.allocation == "merit":
            return merit_order(buyers, sellers)
        if self.allocation == "static" and whole:
            buyers = [[i, min(kwh, self.keys[i] * supply), c] for i, kwh, c in buyers]
        else:
            buyers = [[i, kwh * min(1, supply / demand), c] for i, kwh, c in buyers]
        shared = sum(each[1] for each in buyers)
        return buyers, [[i, kwh * shared / supply, s] for i, kwh, s in sellers]

    def value(self, group, intervals, whole=False):
        total = 0.0
        for t in intervals:
            buyers, sellers = self.flows(t, group, whole)
            total += sum(kwh * c for _, kwh, c in buyers) - sum(kwh * s for _, kwh, s in sellers)
        return total

    def values(self, intervals):
        members = range(self.net.shape[1])
        groups = [group for size in members for group in combinations(members, size + 1)]
        return {group: self.value(group, intervals) for group in groups}

    def earnings(self, price, intervals):
        """`price(t, buyers, sellers)` is what sellers get."""
        earned = dict.fromkeys([*range(self.net.shape[1]), None], 0.0)
        for t in intervals:
            buyers, sellers = self.flows(t, range(self.net.shape[1]), whole=True)
            if sum(each[1] for each in buyers) > 0:
                now = price(t, buyers, sellers)
                for i, kwh, c in buyers:
                    earned[i] += (c - now) * kwh
                for i, kwh, s in sellers:
                    earned[i] += (now - s) * kwh
        return np.array(list(earned.values())[:-1])

    def mid_price(self, t, buyers, sellers):
        return (mean_price(buyers) + mean_price(sellers)) / 2

    def marginal_price(self, t, buyers, sellers):
        wanted, offered = self.sides(t, range(self.net.shape[1]), True)
        if self.allocation != "merit":
            scarce = sum(each[1] for each in offered) < sum(each[1] for each in wanted)
            return mean_price(buyers if scarce else sellers)
        return min(
            (each[2] for each in wanted + offered),
            key=lambda p: (
                sum(k * max(c - p, 0) for _, k, c in wanted) + sum(k * max(p - s, 0) for _, k, s in offered)
            ),
        )


def mean_price(side):
    return sum(kwh * price for _, kwh, price in side) / sum(each[1] for each in side)


def merit_order(buyers, sellers):
    wanted, offered = {}, {}
    for levels, side in ((wanted, buyers), (offered, sellers)):
        for _, kwh, price in side:
            levels[price] = levels.get(price, 0.0) + kwh
    unmet, unsold = dict(wanted), dict(offered)
    for c in sorted(wanted, reverse=True):
        for s in sorted(offered):
            traded = min(unmet[c], unsold[s]) if c >= s else 0.0
            unmet[c], unsold[s] = unmet[c] - traded, unsold[s] - traded
    return (
        [[i, kwh * (1 - unmet[c] / wanted[c]), c] for i, kwh, c in buyers],
        [[i, kwh * (1 - unsold[s] / offered[s]), s] for i, kwh, s in sellers],
    )


def largest_gain(values, earnings):
    return max(0.0, *(value - earnings[list(group)].sum() for group, value in values.items()))


def random_market(seed, allocation, prices="own", plant=None, members=5, days=4, gaps=False, bonus=True):
    """A market with four intervals a day, from 30 January, and the same as a `Plain`.

    `prices` are "equal", "spot" (equal, with s above c at times) or "own"; `plant` is "owned" or "common".
    """
    rng, count = np.random.default_rng(seed), 4 * days
    names = [f"m{i:02}" for i in range(members)]
    load, pv = rng.random((count, members)), 2 * rng.random((count, members)) * (rng.random(members) < 0.6)
    pv[:, 0] += rng.random(count)
    buy, bonus = rng.uniform(0.2, 0.4, (count, 1)), rng.uniform(0, 0.03, count) * bonus
    sell = rng.uniform(0.0, 0.1 if prices == "equal" else 0.35, (count, 1))
    if prices == "own":
        buy, sell = buy + rng.choice([0, 0.05, 0.1], members), sell * rng.uniform(0.5, 1.2, (count, members))
    keys, owns = rng.dirichlet(np.ones(members)), np.zeros(members)
    table = {name: {"key": key} for name, key in zip(names, keys, strict=True)}
    if plant == "owned":
        owns[[1, 3]] = table["m01"]["owns"], table["m03"]["owns"] = 0.25, 0.75
    output = 2 * rng.random(count) * (plant is not None)
    net = load - pv
    if gaps:
        table["m02"]["joined"], table["m04"]["left"] = "2023-01-31", "2023-02-01"
        load[5, 0], net[5, 0], net[:4, 2], net[12:, 4] = np.nan, 0, 0, 0
    market = energy.community(
        load,
        pv,
        buy,
        sell,
        price=0.2,
        producer_price=0.19,
        bonus=bonus,
        allocation=allocation,
        members=table,
        plant=output if plant else None,
        times=np.datetime64("2023-01-30T00") + 6 * np.arange(count),
    )
    worth, cost = (np.broadcast_to(each, net.shape) for each in (buy + bonus[:, None] - 0.01, sell))
    return market, Plain(net, worth, cost, output, sell.mean(axis=1), owns, keys, allocation)
