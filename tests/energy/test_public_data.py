"""Figures on public data that were found beforehand by other code."""

import numpy as np
import pytest

from pacore import energy
from tests.energy import plain


@pytest.fixture(scope="module")
def files(shared):
    return [shared / "data" / "citylearn2022" / f"{name}.csv.gz" for name in ("load", "pv", "prices")]


@pytest.fixture(scope="module")
def homes(files):
    return energy.community(*files, 0.05)


def test_the_seventeen_homes(cli, files):
    load, pv, buy = files
    found = cli(
        "community",
        "--load",
        load,
        "--pv",
        pv,
        "--buy",
        buy,
        "--sell",
        0.05,
        "--rule",
        "shares",
        "--independent",
        "--json",
    ).json
    assert found["tolerance"] == pytest.approx(4.867023, abs=1e-6)
    assert (found["support_size"], found["samples"], found["scope"]) == (8, 365, "all year")
    assert found["risk"] == pytest.approx(0.0930, abs=5e-5)
    assert found["mean_saving"] == pytest.approx(9.8439, abs=5e-5)
    gains = {rule: each["largest_gain"] for rule, each in found["audit"]["rules"].items()}
    assert [gains["equal"], gains["mid-market"]] == pytest.approx([8.413, 4.351], abs=5e-4)
    assert gains["marginal-price"] == 0


def test_the_fractional_bound_costs_little(homes):
    certificate = plain.fit(homes, search="fractional")
    assert certificate.tolerance == pytest.approx(4.973, abs=5e-4)
    assert certificate.audit.rules["marginal-price"].largest_gain == 0


def test_eight_months_promise_nothing_for_the_summer(homes):
    certificate = plain.fit(homes.take(np.arange(243)), independent=True)
    assert certificate.scope == ({"from": "08-01", "to": "03-31"},)
    assert "between 1 August and 31 March" in str(certificate).splitlines()[0]
    assert 0.11 < certificate.risk <= 0.12
    settled = energy.settle(certificate, homes)
    assert (settled.inside.observed.exceeded, settled.inside.risk) == (0, None)
    # A full table and CVXPY give 46 for the keys nearest to equal, and up to 60 for other optimal keys.
    assert (settled.outside.new.exceeded, settled.outside.new.periods) == (46, 122)
    assert not settled.broken


def test_a_year_of_wind_holds_in_the_months_after(shared):
    folder = shared / "data" / "gefcom2014_wind"
    farms = energy.aggregation(folder / "actual.csv.gz", folder / "forecast_derived.csv.gz", 20, 10)
    assert (len(farms), farms.left_out) == (601, 731 - 601)
    certificate = plain.fit(farms.take(np.arange(365)), independent=True)
    settled = energy.settle(certificate, farms.take(np.arange(365, 601)))
    table = plain.values(farms.positions.reshape(601, 24, 10), farms.weights.reshape(601, 24))
    gains = plain.excesses(table, table[:, -1:] * certificate.shares).max(axis=1)
    assert certificate.support_size == np.count_nonzero(gains[:365] > certificate.tolerance - 1e-6) == 6
    assert settled.inside.new.at_least == np.count_nonzero(gains[365:] > certificate.tolerance) == 3
    assert certificate.scope == "all year"
    assert (settled.inside.new.periods, settled.inside.gaps) == (274, 274 - 236)  # April to December
    assert 3 / 236 < certificate.risk < 0.088 and not settled.broken
