"""Batteries, against one plain linear programme per group and day."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

import pacore
from pacore import energy
from pacore.energy import tariffs
from pacore.energy.market import Battery
from pacore.energy.tariffs import Appraisal, MarginalPrice, Tariff
from pacore.energy.tariffs.batteries import cutting
from tests.energy.tariffs.plain_market import largest_gain, random_market

KWH, KW, TRIP = 1.0, 0.1, 0.81
GROUPS = [group for size in range(4) for group in combinations(range(4), size + 1)]


def least_cost(meters, share):
    """`meters` are (net, c, buy, sell, batteries, direction). Each has 7 variables in each of 4 intervals."""
    count = len(meters)
    place = np.arange(count * 28).reshape(count, 7, 4)  # bought, sold, received, delivered, in, out, level
    cost, upper, equal, sides, within, limits = (
        np.zeros(place.size),
        np.full(place.size, np.inf),
        [],
        [],
        [],
        [],
    )

    def row(places, entries):
        return np.bincount(np.ravel(places), np.ravel(entries), place.size)

    for own, (net, worth, buy, sell, size, direction) in zip(place, meters, strict=True):
        cost[own[:3]], upper[own[6]] = [buy, -sell, buy - worth], KWH * size
        upper[own[[0, 2]]] = np.where(direction < 0, 0, np.inf)
        upper[own[[1, 3]]] = np.where(direction > 0, 0, np.inf)
        upper[own[2]] = upper[own[2]] if share else 0
        for t in range(4):
            equal += [row(own[:6, t], [1, -1, 1, -1, -1, 1])]
            equal += [row([*own[4:, t], own[6, t - 1]], [0.9, -1 / 0.9, -1, 1])]
            sides += [net[t], 0]
            within, limits = [*within, row(own[4:6, t], [1, 1])], [*limits, 6 * KW * size]
    equal += [row(place[:, 2:4, t], [[1, -1]] * count) for t in range(4)]
    return linprog(cost, within, limits, equal, sides + [0] * 4, np.column_stack([0 * cost, upper])).fun


def with_batteries(allocation, prices, plant):
    """m00 and m02 have a battery, and so has the plant. Also each day's value of a group, or of all."""
    market, plain = random_market(1, allocation, prices, plant, members=4, days=2, bonus=prices != "equal")
    battery, known = Battery(KWH, KW, TRIP), dict(market.terms.members)
    known |= {name: replace(known[name], battery=battery) for name in ("m00", "m02")}
    terms = replace(market.terms, members=known, battery=battery if plant else None)
    buy = np.broadcast_to(market.intervals.buy, plain.net.shape)
    free = (plain.worth <= buy).all(axis=1) & (plain.cost <= buy).all(axis=1) & (prices != "own")

    def value(group, day, whole=False):
        t = slice(4 * day, 4 * day + 4)
        tables = plain.net, plain.worth, buy, plain.cost
        meters = [[*(each[t, i] for each in tables), float(i in (0, 2))] for i in group]
        if part := (plant is not None) * (1.0 if whole else plain.owns[list(group)].sum()):
            meters.append([-part * plain.plant[t], *(each[t].mean(axis=1) for each in tables[1:]), part])
        meters = [[*each, np.sign(each[0]) * ~(free[t] & (each[4] > 0))] for each in meters]
        return least_cost(meters, share=False) - least_cost(meters, share=True)

    return replace(market, origin=replace(market.origin, terms=terms)), value


@pytest.mark.parametrize(
    "kind",
    [
        ("pro-rata", "equal", None),
        ("merit", "own", "owned"),
        ("static", "spot", None),
        ("merit", "spot", "common"),
    ],
    ids=str,
)
def test_gains_with_batteries(kind, monkeypatch):
    market, value = with_batteries(*kind)
    days = [{group: value(group, day) for group in GROUPS} for day in range(2)]
    values = {group: days[0][group] + days[1][group] for group in GROUPS}
    appraisal = Appraisal(market)
    horizon = appraisal.horizon()
    for found in horizon.rules.values():
        earned = np.array(list(found.earnings.values()))
        assert found.gain == found.gain_found == pytest.approx(largest_gain(values, earned), abs=1e-7)
        assert earned.sum() + found.kept == pytest.approx(horizon.saving)
    if kind[0] != "static":
        assert horizon.saving == pytest.approx(sum(value(range(4), day, whole=True) for day in range(2)))
        assert horizon.rules["marginal-price"].gain == 0
    if kind[2] != "common":
        rest = [values[tuple(j for j in range(4) if j != i)] for i in range(4)]
        assert list(horizon.worth.values()) == pytest.approx(values[0, 1, 2, 3] - np.array(rest))
    assert appraisal.gain_by_period(Tariff(0.2))[1].sum() == pytest.approx(horizon.rules["tariff"].gain)

    paid = Tariff(0.2).payments(market)
    true = np.array([largest_gain(day, row) for day, row in zip(days, paid, strict=True)])
    assert tariffs.period_gains(market.game(), paid).upper.clip(0) == pytest.approx(true, abs=1e-7)
    bounded = tariffs.period_gains(market.game(search="fractional"), paid)
    assert (bounded.lower - 1e-7 <= true).all()
    assert (true <= bounded.upper.clip(0) + 1e-7).all()

    monkeypatch.setattr(cutting, "MOST_LISTED", 0)  # as among many members
    found = Appraisal(market).judge(Tariff(0.2))
    assert found.gain_found - 1e-7 <= horizon.rules["tariff"].gain <= found.gain + 1e-7


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
def test_shares_fitted_to_batteries_keep_their_tolerance(search):
    market, value = with_batteries("static", "equal", None)
    game = market.game(search=search)
    certificate = pacore.certify(game, rule="shares")
    for day, saving in enumerate(game.grand):
        values = {group: value(group, day) for group in GROUPS}
        assert largest_gain(values, saving * certificate.shares) <= certificate.tolerance + 1e-9
    assert "perfect foresight" in " ".join(certificate.assumptions)


def test_a_battery_carries_a_neighbours_sun_into_her_evening():
    """Bob stores 2 of Ann's 3 spare kWh, and gives back 1.62. Each of those saves 0.30, for 0.10 forgone."""
    table = {"Ann": {}, "Bob": {"battery_kwh": 1.8, "battery_efficiency": 0.81}}
    times = np.datetime64("2024-06-01T00") + np.array([0, 12])
    market = energy.community([[0, 0], [5, 0]], [[3, 0], [0, 0]], 0.3, 0.1, members=table, times=times)
    assert market.sharing.received == pytest.approx(np.array([[0, 2], [1.62, 0]]))
    assert MarginalPrice().payments(market) == pytest.approx(np.array([[0, 1.62 * 0.3 - 2 * 0.1]]))
    assert Tariff(0.2).payments(market) == pytest.approx(np.array([[0.2 + 0.162, 1.62 * 0.2 - 2 * 0.2]]))
