"""Small random markets, against the definitions worked through one group at a time."""

import json
from dataclasses import asdict
from itertools import permutations, product

import numpy as np
import pytest

import pacore
from pacore.energy import tariffs
from pacore.energy.tariffs import Appraisal, MarginalPrice, Shapley, Tariff
from tests.energy.tariffs.plain_market import largest_gain, random_market

KINDS = list(product(["pro-rata", "static", "merit"], ["equal", "spot", "own"], [None, "owned", "common"]))
ALL = range(16)


def close(expected):
    return pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_rule_over_the_horizon(kind):
    market, plain = random_market(KINDS.index(kind), *kind, gaps=KINDS.index(kind) % 2)
    appraisal = Appraisal(market, max_gain="3%")
    horizon, values = appraisal.horizon(), plain.values(ALL)
    assert horizon.saving == close(plain.value(range(5), ALL, whole=True))
    tariff, marginal = plain.earnings(lambda *_: 0.19, ALL), plain.earnings(plain.marginal_price, ALL)
    weight = appraisal.adjusted.weight
    expected = {
        "tariff": tariff,
        "mid-market": plain.earnings(plain.mid_price, ALL),
        "marginal-price": marginal,
        "adjusted": weight * tariff + (1 - weight) * marginal,
        "best-price": plain.earnings(lambda *_: horizon.best_price - 0.01, ALL),
    }
    for name, found in horizon.rules.items():
        earned = np.array(list(found.earnings.values()))
        assert earned == close(expected.get(name, earned))
        assert earned.sum() + found.kept == close(horizon.saving)
        assert found.gain == found.gain_found == close(largest_gain(values, earned))
        group = tuple(map(market.members.index, found.group))
        assert values.get(group, 0) - earned[list(group)].sum() == close(found.gain)

    gains = np.array([largest_gain(values, w * tariff + (1 - w) * marginal) for w in np.arange(101) / 100])
    within = np.flatnonzero(gains <= max(0.03 * horizon.saving, gains.min()) + 1e-10)
    assert weight == within[-1] / 100
    assert appraisal.adjustment().within == (gains.min() <= 0.03 * horizon.saving)
    slope = plain.earnings(lambda *_: 1.19, ALL) - tariff
    others = [largest_gain(values, tariff + change * slope) for change in np.linspace(-0.1, 0.1, 41)]
    assert horizon.rules["best-price"].gain <= min(others) + 1e-4 * np.abs(slope).sum()
    json.dumps([asdict(horizon), asdict(appraisal.adjustment())], allow_nan=False)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_each_periods_largest_gain(kind):
    market, plain = random_market(50 + KINDS.index(kind), *kind)
    paid = Tariff(0.2).payments(market)
    days = [range(4 * day, 4 * day + 4) for day in range(4)]
    true = np.array([largest_gain(plain.values(day), row) for day, row in zip(days, paid, strict=True)])
    assert market.game().grand == close([plain.value(range(5), day, whole=True) for day in days])
    assert np.maximum(tariffs.period_gains(market.game(), paid).upper, 0) == close(true)
    bounded = tariffs.period_gains(market.game(search="fractional"), paid)
    assert (bounded.upper >= true - 1e-9).all()
    for day, row, group, gain in zip(days, paid, bounded.members, bounded.lower, strict=True):
        assert plain.value(np.flatnonzero(group), day) - row @ group == close(gain)


@pytest.mark.parametrize("kind", KINDS[::4], ids=str)
def test_the_shapley_value_averages_over_all_orders(kind):
    market, plain = random_market(3, *kind)
    values = plain.values(ALL) | {(): 0.0, tuple(range(5)): plain.value(range(5), ALL, whole=True)}
    expected = np.zeros(5)
    for order, place in product(permutations(range(5)), range(5)):
        added = values[tuple(sorted(order[: place + 1]))] - values[tuple(sorted(order[:place]))]
        expected[order[place]] += added / 120
    assert Shapley().payments(market).sum(axis=0) == close(expected)


def test_each_month_is_judged_on_its_own():
    market, plain = random_market(1, "pro-rata")
    appraisal = Appraisal(market, "month", "5%")
    horizon, months = appraisal.horizon(), [range(8), range(8, 16)]
    assert [(part.label, part.last) for part in horizon.parts] == [
        ("2023-01", "2023-01-31"),
        ("2023-02", "2023-02-02"),
    ]
    gains = [largest_gain(plain.values(month), plain.earnings(lambda *_: 0.19, month)) for month in months]
    assert horizon.rules["tariff"].gains == close(gains)
    assert horizon.rules["tariff"].part == horizon.parts[np.argmax(gains)].label
    assert horizon.rules["adjusted"].relative_gain <= 0.05 or not appraisal.adjustment().within


def test_the_figures_show_the_same_gains():
    market, plain = random_market(2, "merit", plant="owned")
    appraisal, values = Appraisal(market), plain.values(ALL)
    for price, gain in list(zip(*appraisal.gain_by_price(), strict=True))[::9]:
        assert gain == close(largest_gain(values, plain.earnings(lambda *_, p=price: p - 0.01, ALL)))
    assert appraisal.gain_by_period(Tariff(0.2))[1].sum() == close(appraisal.judge(Tariff(0.2)).gain)


def test_a_saved_rule_pays_the_same():
    market, _ = random_market(4, "static", gaps=True)
    shares = dict(zip(market.members, [0.1, 0.2, 0.3, 0.4, 0.0], strict=True))
    transfers = dict(zip(market.members, [1.0, -1.0, 0, 0, 0], strict=True))
    for rule in (
        *Appraisal(market).rules().values(),
        tariffs.GivenShares(shares),
        tariffs.FittedAffine(shares, transfers),
    ):
        assert tariffs.rule_from(json.loads(json.dumps(rule.saved()))) == rule
        assert rule.payoffs(market.sharing, market.sharing.by_period).sum() == close(
            market.sharing.saving.sum()
        )
        assert rule.sentence.endswith(".")


@pytest.mark.parametrize("members", [5, 30])
def test_a_market_in_which_nobody_can_trade(members):
    market, _ = random_market(0, "merit", members=members)
    market.intervals.positions[:] = 1.0
    horizon = Appraisal(market).horizon()
    assert {horizon.saving, *(each.gain for each in horizon.rules.values())} == {0.0}
    assert tariffs.period_gains(market.game(), MarginalPrice().payments(market)).upper.max() == 0


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind[0] != "static"][::2], ids=str)
def test_marginal_worth_is_what_the_rest_would_lose(kind):
    market, plain = random_market(6, *kind)
    everyone, expected = plain.value(range(5), ALL, whole=True), []
    for member in range(5):
        expected.append(everyone - plain.value([i for i in range(5) if i != member], ALL, whole=True))
    assert list(Appraisal(market).horizon([]).worth.values()) == close(expected)


@pytest.mark.parametrize("allocation", ["pro-rata", "static"])
def test_admitting_an_applicant(allocation):
    market, plain = random_market(7, allocation, plant="common")
    found = tariffs.admission(Appraisal(market), "M04", Tariff(0.2))
    after = plain.earnings(lambda *_: 0.19, ALL)
    plain.net[:, 4], plain.keys = 0, plain.keys / plain.keys[:4].sum()
    before = plain.earnings(lambda *_: 0.19, ALL)
    assert list(found.changes.values()) == close((after - before)[:4])
    assert found.saving_before == close(plain.value(range(5), ALL, whole=True))
    assert found.before.gain == close(largest_gain(plain.values(ALL), before))


@pytest.mark.parametrize("search", ["enumeration", "fractional", "branching"])
@pytest.mark.parametrize("kind", [("static", "spot", "common"), ("pro-rata", "own", "owned")], ids=str)
def test_fitted_shares_keep_every_group_within_their_tolerance(kind, search):
    market, plain = random_market(8, *kind, days=6)
    game = market.game(search=search)
    certificate = pacore.certify(game, rule="shares")
    gains = [
        largest_gain(plain.values(range(4 * day, 4 * day + 4)), saving * certificate.shares)
        for day, saving in enumerate(game.grand)
    ]
    assert max(gains) <= certificate.tolerance
    assert search != "enumeration" or max(gains) == pytest.approx(certificate.tolerance)


def test_the_horizon_starts_when_two_members_have_readings():
    load, times = np.ones((8, 2)), np.datetime64("2023-01-01T00") + 12 * np.arange(8)
    load[:2, 0] = np.nan
    (part,) = Appraisal(pacore.energy.community(load, None, 0.3, 0.1, times=times)).horizon([]).parts
    assert (part.first, part.last) == ("2023-01-02", "2023-01-04")
