"""Small random models, each beside its values by SciPy or by a formula, which know nothing of `joined`."""

from collections.abc import Callable
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy.optimize import linprog

import pacore


@dataclass(frozen=True)
class Kind:
    model: Callable
    value: Callable  # of a list of agents and a sample
    draw: Callable  # of a generator and the number of agents
    cost: bool

    def samples(self, seed, agents, count):
        rng = np.random.default_rng(seed)
        return [self.draw(rng, agents) for _ in range(count)]

    def table(self, samples, agents, savings=False, **options):
        def value(coalition, sample):
            own = self.value(list(coalition), sample)
            if not savings:
                return own
            return (-1 if self.cost else 1) * (own - sum(self.value([i], sample) for i in coalition))

        cost = self.cost and not savings
        return pacore.SampledGame.from_function(value, samples, agents, cost=cost, **options)


NEEDS, PRICES = np.array([[2.0, 1, 0.5], [1, 3, 1], [0.5, 1, 4]]), np.array([5.0, 7, 6])


def production(joined, stocks):
    made = cp.Variable(3, nonneg=True, name="made")
    return cp.Problem(cp.Maximize(PRICES @ made), [NEEDS @ made <= stocks @ joined])


def production_value(group, stocks):
    return -linprog(-PRICES, NEEDS, stocks[:, group].sum(axis=1)).fun


def newsvendor(joined, demands):
    """One order for five equally likely demands: 1 per unit left over, and 3 per unit short."""
    order, demand = cp.Variable(), demands @ joined
    return cp.Problem(cp.Minimize(cp.sum(cp.pos(order - demand) + 3 * cp.pos(demand - order)) / 5))


def newsvendor_value(group, demands):
    demand = demands[:, group].sum(axis=1)
    return min(np.maximum(order - demand, 3 * (demand - order)).mean() for order in demand)


BUY = np.array([0.2, 0.3, 0.5, 0.4])


def batteries(joined, day):
    """Every other agent has 1 kWh of storage, which loses a tenth on the way in."""
    bought, sold, charged, drawn = (cp.Variable(4, nonneg=True) for _ in range(4))
    stored = cp.cumsum(0.9 * charged - drawn)
    limits = [bought - sold == day @ joined + charged - drawn, stored >= 0, stored <= cp.sum(joined[::2])]
    return cp.Problem(cp.Minimize(BUY @ bought - 0.05 * cp.sum(sold)), limits)


def batteries_value(group, day):
    one, sums, room = np.eye(4), np.tri(4), sum(i % 2 == 0 for i in group)
    stored = np.hstack([0 * one, 0 * one, 0.9 * sums, -sums])
    cost, balance = np.r_[BUY, [-0.05] * 4, [0] * 8], np.hstack([one, -one, -one, one])
    return linprog(
        cost, np.vstack([stored, -stored]), [room] * 4 + [0] * 4, balance, day[:, group].sum(1)
    ).fun


def trucks(joined, loads):
    """Whole trucks take 3 for a price of 4. What is left goes by post, at 2 per unit."""
    hired, posted = cp.Variable(integer=True), cp.Variable(nonneg=True)
    return cp.Problem(cp.Minimize(4 * hired + 2 * posted), [hired >= 0, 3 * hired + posted >= loads @ joined])


def trucks_value(group, loads):
    return min(4 * hired + 2 * max(loads[group].sum() - 3 * hired, 0) for hired in range(40))


def generators(joined, demands):
    """Two plants with quadratic costs, and a fixed fee."""
    made = cp.Variable(2)
    cost = cp.square(made[0]) + 3 * cp.square(made[1]) + 1
    return cp.Problem(cp.Minimize(cost), [cp.sum(made) == demands @ joined])


def generators_value(group, demands):
    return 0.75 * demands[group].sum() ** 2 + 1


def reserves(joined, exposures):
    return cp.Problem(cp.Minimize(cp.norm(exposures @ joined)))


def reserves_value(group, exposures):
    return np.linalg.norm(exposures[:, group].sum(axis=1))


def channels(joined, powers):
    return cp.Problem(cp.Maximize(cp.sum(cp.log(1 + powers @ joined))))


def channels_value(group, powers):
    return np.log1p(powers[:, group].sum(axis=1)).sum()


KINDS = {
    "production": Kind(production, production_value, lambda rng, n: rng.gamma(2, 2, (3, n)), False),
    "newsvendor": Kind(newsvendor, newsvendor_value, lambda rng, n: rng.gamma(4, 2, (5, n)), True),
    "batteries": Kind(batteries, batteries_value, lambda rng, n: rng.normal(0, 1, (4, n)), True),
    "trucks": Kind(trucks, trucks_value, lambda rng, n: rng.uniform(0.3, 3, n), True),
    "generators": Kind(generators, generators_value, lambda rng, n: rng.normal(0.3, 1, n), True),
    "reserves": Kind(reserves, reserves_value, lambda rng, n: rng.normal(0, 1, (3, n)), True),
    "channels": Kind(channels, channels_value, lambda rng, n: rng.gamma(1, 1, (2, n)), False),
}
