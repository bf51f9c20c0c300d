"""Promises on records whose true risk is known.

In each period two of three members, picked at random, net an amount U. Under fixed shares the pair gains U
times the third member's share, so the risk follows from U's distribution.
"""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import binom, norm

import pacore
from pacore import bounds, energy
from tests.energy import plain


def trades(amounts, times, rng, period="day"):
    turns = np.eye(3)[rng.integers(3, size=len(times))]
    load, pv = amounts[:, None] * turns, amounts[:, None] * np.roll(turns, 1, axis=1)
    return energy.community(load, pv, 1, 0, times=times, period=period)


def true_risk(c):
    """For U uniform on [0, 1]."""
    return np.mean(np.maximum(1 - c.tolerance / np.maximum(c.shares, 1e-12), 0))


def months(times):
    return times.astype("datetime64[M]").astype(int) % 12 + 1


def test_only_periods_inside_the_scope_count():
    """Two night hours are blank outside June, which leaves June as the scope. Its amounts are the largest."""
    rng, times = np.random.default_rng(0), plain.span("2023-03-01", "2023-09-30", "h")
    month, hour, false = months(times), times.astype(int) % 24, 0
    for _ in range(5):
        amounts = rng.random(len(times)) * np.where(month == 6, 1, 0.3)
        amounts[((month < 6) & (hour == 2)) | ((month > 6) & (hour == 3))] = np.nan
        c = energy.certify(trades(amounts, times, rng, "hour"), rule="shares", beta=0.05, tolerance=0.2)
        assert c.scope == ({"from": "06-01", "to": "06-30"},)
        false += true_risk(c) > c.risk or c.audit.rules["equal"].risk < 1 - 3 * 0.2
    assert not false
    assert c.samples == 30 * 24


def test_hours_that_resemble_each_other_count_as_one():
    rng, times, false = np.random.default_rng(1), plain.span("2023-03-01", "2023-05-31", "h"), 0
    for _ in range(10):
        weather = lfilter([np.sqrt(1 - 0.99**2)], [1, -0.99], rng.standard_normal(len(times) + 500))[500:]
        c = energy.certify(
            trades(norm.cdf(weather), times, rng, "hour"), rule="shares", beta=0.01, tolerance=0.25
        )
        false += true_risk(c) > c.risk or c.audit.rules["equal"].risk < 1 - 3 * 0.25
    assert false <= 1


def away_on_the_busiest_days(seed):
    rng, times = np.random.default_rng(seed), plain.span("2023-01-01", "2023-12-31")
    amounts = rng.random(len(times))
    return trades(np.where(amounts > 0.85, np.nan, amounts), times, rng)


@pytest.mark.parametrize("seed", range(3))
def test_a_gap_may_be_the_period_that_breaks_the_promise(seed):
    c = energy.certify(away_on_the_busiest_days(seed), rule="shares", tolerance=0.29)
    assert 0.1 < true_risk(c) < c.risk < 0.4
    assert c.audit.rules["equal"].risk > 1 - 3 * 0.29


def test_gaps_are_paid_as_violations_unless_they_are_random():
    market = away_on_the_busiest_days(0)
    gaps, count = len(market.gaps[0]), len(market)
    paid, random = (energy.certify(market, rule="shares", gaps=each) for each in ("paid", "random"))
    assert paid.risk == bounds.wait_and_judge(paid.support_size + gaps, count + gaps, 1e-6)
    assert random.risk == bounds.wait_and_judge(paid.support_size, count, 1e-6)
    assert (paid.gaps, paid.audit.rules["marginal-price"].unstable.exceeded, random.gaps) == (gaps, gaps, 0)
    assert "no different from the rest" in " ".join(random.assumptions)
    equal = energy.certify(market, rule="equal")
    assert 0.14 < 1 - 3 * equal.tolerance < equal.risk < 0.4


@pytest.mark.parametrize("seed", range(3))
def test_two_winters_do_not_outweigh_one_summer(seed):
    """The equal rule passes the tolerance on nine summer days in ten, and never in winter."""
    rng, times = np.random.default_rng(seed), plain.span("2022-10-01", "2024-03-31")
    summer = (months(times) >= 4) & (months(times) <= 9)
    market = trades(rng.random(len(times)) * summer, times, rng)
    c = energy.certify(market, rule="shares", tolerance=0.1 / 3, beta=0.01)
    assert c.scope == "all year"
    assert c.audit.rules["equal"].risk > 0.9 * 183 / 365


def test_the_price_of_uneven_seasons_is_the_rarest_dates_weight():
    def unevenness(last):
        return energy.certify(plain.daily(plain.span("2021-01-01", last))).unevenness

    assert unevenness("2021-12-31") == unevenness("2022-12-31") == unevenness("2021-05-31") == 1
    assert unevenness("2022-06-30") == pytest.approx(546 / 365)
    assert 1 < unevenness("2022-12-29") < 1.2  # two dates are rare, and cannot hold all violations


@pytest.mark.parametrize("rule", ["adjusted", "best-price", "equal"])
def test_a_rule_picked_on_the_horizon_keeps_its_promise(rule):
    """The true risk is counted on 20,000 further periods, by the plain table of all groups."""
    runs, beta, false, weights = 30, 0.2, 0, set()
    sizes = np.array([3, 1, 1, 0.3])
    load, pv, _ = plain.random_arrays(4, 20_000, 0, intervals=1)
    q, w = load * sizes - pv, np.full((20_000, 1), 0.2)
    table, demand, supply = plain.values(q, w), q[:, 0].clip(0), -q[:, 0].clip(None, 0)
    ample = (demand.sum(axis=1) < supply.sum(axis=1))[:, None]
    buyers, sellers = (
        table[:, -1:] * x / np.maximum(x.sum(axis=1, keepdims=True), 1e-12) for x in (demand, supply)
    )
    for run in range(runs):
        load, pv, _ = plain.random_arrays(4, 80, run + 1, intervals=1)
        c = energy.certify(
            energy.community(load * sizes, pv, 0.3, 0.1, price=0.27),
            rule=rule,
            beta=beta,
            independent=True,
            max_gain=0,
        )
        weight = c.adjusted.weight
        price = (
            c.horizon.best_price
            if rule == "best-price"
            else weight * 0.27 + (1 - weight) * (0.3 - 0.2 * ample)
        )
        paid = (buyers * (0.3 - price) + sellers * (price - 0.1)) / 0.2
        if rule == "equal":
            paid = table[:, -1:] * np.full(4, 0.25)
        false += (plain.excesses(table, paid).max(axis=1) > c.tolerance).mean() > c.risk
        weights.add(weight)
        assert c.risk < 0.25  # a vacuous bound could not fail
    assert len(weights) > 5
    assert false <= binom.isf(0.001, runs, beta)
    assert rule != "equal" or false  # that bound is exact, so it does fail now and then


def test_independent_complete_days_pay_for_the_weights_alone():
    market = plain.daily(plain.span("2023-01-01", "2023-12-31"))
    assert energy.certify(market).risk == pytest.approx(1 - (1e-6 / 101) ** (1 / 365))
    fitted = energy.certify(market, rule="shares")
    assert fitted.risk == bounds.wait_and_judge(fitted.support_size, 365, 1e-6)


def test_a_markets_own_game_knows_its_gaps_and_seasons():
    market = away_on_the_busiest_days(0)
    assert pacore.certify(market.game(), rule="shares").risk == energy.certify(market, rule="shares").risk
    rng, times = np.random.default_rng(0), plain.span("2023-01-01", "2023-12-31")
    seasonal = trades(2 + np.cos(np.arange(365) / 58.1) + rng.random(365), times, rng)
    assert pacore.certify(seasonal.game(), rule="shares").block_length == 1
