"""The proof beside a real group, against the list of all groups and against the same bound in CVXPY."""

import cvxpy as cp
import numpy as np
import pytest

from pacore import energy
from pacore.energy import tariffs
from pacore.energy.tariffs import (
    Appraisal,
    Equal,
    MarginalPrice,
    MidMarket,
    Tariff,
    bracketing,
    sharing,
    values,
)
from pacore_solvers.models import solve_model
from tests.energy.tariffs.plain_market import random_market

KINDS = [
    ("pro-rata", "equal", None),
    ("pro-rata", "spot", "owned"),
    ("pro-rata", "own", None),
    ("static", "equal", "common"),
    ("merit", "own", "owned"),
    ("merit", "spot", None),
]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_the_bracket_holds_the_true_gain(kind, monkeypatch):
    rules = Tariff(0.2), MidMarket(), MarginalPrice(), Equal()
    market, plain = random_market(5, *kind, members=16, days=5, gaps=True)
    true = Appraisal(market).horizon(rules)
    paid = Tariff(0.2).payments(market)
    daily = tariffs.period_gains(market.game(), paid).upper
    monkeypatch.setattr(sharing, "MOST_LISTED", 0)
    monkeypatch.setattr(values, "MOST_LISTED", 0)  # so that sellers' many prices are merged
    monkeypatch.setattr(bracketing, "_WORK", 600_000)
    market = random_market(5, *kind, members=16, days=5, gaps=True)[0]
    for name, found in Appraisal(market).horizon(rules).rules.items():
        assert found.gain_found - 1e-9 <= true.rules[name].gain <= found.gain + 1e-9
        assert found.gain_found >= true.rules[name].gain - 0.02 * true.saving
        group = [market.members.index(member) for member in found.group]
        paid_to_group = sum(found.earnings[member] for member in found.group)
        assert plain.value(group, range(20)) - paid_to_group == pytest.approx(found.gain_found, abs=1e-9)
        if name == "marginal-price" and kind[0] == "merit":
            assert found.gain == 0
    bounded = tariffs.period_gains(market.game(search="branching"), paid)
    assert (bounded.lower.clip(0) - 1e-9 <= daily.clip(0)).all()
    assert (daily <= bounded.upper + 1e-9).all()


def fractional_bound(positions, weights, payoffs):
    joined = cp.Variable(len(payoffs), bounds=[0, 1])
    netted = cp.minimum(positions.clip(0) @ joined, (-positions).clip(0) @ joined)
    return solve_model(cp.Problem(cp.Maximize(weights @ netted - payoffs @ joined))).optimal().value


@pytest.mark.parametrize("rule", [Tariff(0.13), Equal()], ids=repr)
def test_the_proof_is_the_bound_of_its_model(rule, monkeypatch):
    monkeypatch.setattr(bracketing, "_NARROW", 0.0)
    monkeypatch.setattr(bracketing, "_WORK", 0)  # no branching
    data = energy.synthetic_community(60, 20, start="2023-04-01")
    market = energy.community(data.load, data.pv, data.buy, data.sell, times=data.times)
    found, saving = Appraisal(market).judge(rule), market.sharing.saving.sum()
    bound = fractional_bound(market.positions, market.weights, np.array(list(found.earnings.values())))
    assert found.gain_found <= bound
    assert found.gain == pytest.approx(bound, abs=1e-3 * saving)


def test_branching_on_one_producer_proves_that_no_group_gains():
    """There is always sun to spare. Each buyer keeps half of what she adds, so the seller wants them all."""
    load = np.random.default_rng(0).random((20, 4, 23))
    pv = np.zeros(load.shape)
    pv[..., 0] = 23.0
    market = energy.community(load, pv, 0.3, 0.1)
    found = Appraisal(market).judge(MidMarket())
    assert (found.gain, found.group) == (0, ())
    assert fractional_bound(market.positions, market.weights, np.array(list(found.earnings.values()))) > 10


def test_the_adjusted_price_keeps_its_promise_on_new_days():
    """With β = 0.2, no more than 4 of 20 runs should break it. Here the gains are worked out directly."""
    rng, groups = np.random.default_rng(0), (np.arange(1, 7)[:, None] >> np.arange(3) & 1).T

    def days(count):
        return rng.gamma(2, [1.0, 0.5, 0.3], (count, 4, 3)), rng.exponential([0.1, 1.0, 2.0], (count, 4, 3))

    load, pv = days(4000)
    demand, supply = (load - pv).clip(0), (pv - load).clip(0)
    wanted, offered = demand.sum(axis=2, keepdims=True), supply.sum(axis=2, keepdims=True)
    shared, worth = (
        np.minimum(wanted, offered),
        0.2 * np.minimum(demand @ groups, supply @ groups).sum(axis=1),
    )
    broken, rates, weights = 0, [], set()
    for _ in range(20):
        found = energy.certify(energy.community(*days(40), 0.3, 0.1, price=0.29), beta=0.2, independent=True)
        weight = found.adjusted.weight
        price = weight * 0.29 + (1 - weight) * np.where(wanted > offered, 0.3, 0.1)
        paid = shared * (
            (0.3 - price) * demand / wanted.clip(1e-9) + (price - 0.1) * supply / offered.clip(1e-9)
        )
        rates.append(((worth - paid.sum(axis=1) @ groups).max(axis=1) > found.tolerance).mean())
        assert found.risk == pytest.approx(1 - (0.2 / 101) ** (1 / 40), rel=1e-5)
        broken, weights = broken + (rates[-1] > found.risk), weights | {weight}
    assert broken <= 4
    assert len(weights) > 3  # the weight did depend on the data
    assert np.mean(rates) == pytest.approx(1 / 41, rel=0.6)  # as for the largest of 40 draws
