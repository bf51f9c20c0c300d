"""Figures for public data, from an independent prototype that listed all groups."""

import numpy as np
import pytest

import pacore
from pacore import energy
from pacore.energy.tariffs import Appraisal, FittedShares, MarginalPrice, MidMarket, Tariff, period_gains
from pacore.files import read_meters


def files(shared, source):
    return [shared / "data" / source / f"{name}.csv.gz" for name in ("load", "pv", "prices")]


def cents(expected):
    return pytest.approx(expected, abs=6e-4)


def test_seventeen_homes_over_a_year(shared):
    inputs = *files(shared, "citylearn2022"), 0.05
    market = energy.community(*inputs)
    appraisal = Appraisal(market)
    horizon = appraisal.horizon()
    assert (horizon.saving, horizon.shared_kwh) == cents((3593.011, 17695.716))
    gains = {name: each.gain for name, each in horizon.rules.items()}
    assert (gains["equal"], gains["mid-market"], gains["marginal-price"]) == cents((875.486, 332.793, 0))
    assert horizon.rules["mid-market"].group == tuple(f"home{i:02}" for i in (3, 6, 7, 8, 9, 12, 15))
    assert appraisal.judge(Tariff(0.13)).gain == cents(333.649)
    assert (round(horizon.best_price, 3), round(appraisal.judge(Tariff(0.061)).gain, 1)) == (0.061, 152.6)
    assert 152 < gains["best-price"] < 152.6  # with a fourth decimal
    assert round(100 * gains["shapley"] / horizon.saving, 2) == 1.25
    assert (appraisal.adjusted.weight, Appraisal(market, max_gain=0).adjusted.weight) == (0.3, 0.1)
    fitted = pacore.certify(market.game(), rule="shares").shares
    by_worst_day = appraisal.judge(FittedShares(dict(zip(market.members, fitted, strict=True))))
    assert round(100 * by_worst_day.relative_gain, 1) == 9.6
    assert energy.community(*inputs, allocation="static").sharing.saving.sum() == cents(1978.564)


def test_eight_homes_with_their_own_prices(shared):
    load, pv = map(read_meters, files(shared, "citylearn2022")[:2])
    buy, sell = [0.22, 0.25, 0.28, 0.31] * 2, [0.05, 0.05, 0.09, 0.09] * 2
    table = {f"home{i + 1:02}": {"buy": buy[i], "sell": sell[i]} for i in range(8)}
    inputs = load.values[:, :8], pv.values[:, :8] * (np.arange(8) < 4), 0.25, 0.05
    terms = {"bonus": 0.04, "price": 0.16, "producer_price": 0.14, "members": table, "times": load.clock}
    horizon = Appraisal(energy.community(*inputs, **terms)).horizon([Tariff(0.16), MarginalPrice()])
    assert (horizon.shared_kwh, horizon.saving) == cents((7678.747, 1670.131))
    assert [each.gain for each in horizon.rules.values()] == cents([99.823, 0])
    assert horizon.rules["tariff"].group == tuple(f"home{i:02}" for i in (1, 2, 3, 4, 7, 8))
    assert energy.community(*inputs, **terms, allocation="merit").sharing.saving.sum() == cents(1820.598)


def test_the_proof_for_seventy_two_sites_is_close_to_a_real_group(shared):
    horizon = Appraisal(
        energy.community(*files(shared, "sundance2015")[:2], 0.25, 0.05, price=0.15)
    ).horizon()
    assert not horizon.exact
    assert horizon.rules["marginal-price"].gain == 0
    assert horizon.rules["adjusted"].gain <= 0.01 * horizon.saving
    for found in horizon.rules.values():
        assert 0 <= found.gain - found.gain_found <= 0.002 * horizon.saving


def test_a_wind_pool_is_close_to_stable_over_time(shared):
    folder = shared / "data" / "gefcom2014_wind"
    market = energy.aggregation(folder / "actual.csv.gz", folder / "forecast_derived.csv.gz", 1, 1)
    assert round(100 * Appraisal(market).judge(MidMarket()).relative_gain, 1) == 0.3
    folder = shared / "data" / "rts_gmlc_wind"
    market = energy.aggregation(folder / "actual.csv.gz", folder / "forecast.csv.gz", 1, 1)
    assert Appraisal(market).judge(MidMarket()).relative_gain < 0.01
    assert (period_gains(market.game(), MidMarket().payments(market)).upper > 0).mean() > 0.5
