from dataclasses import replace

import numpy as np
import pytest

from pacore import InputError, energy
from pacore.reports import render_report
from pacore.reports.gains import Axis
from tests.pages.reading import Parsed

pytestmark = pytest.mark.filterwarnings("error")


def report(certificate, market=None):
    return Parsed(render_report(certificate, game=market))


def test_a_community_of_three(trio):
    certificate = energy.certify(
        trio, rule="blend", tolerance=0.1, sampling="private", shares=[0.2, 0.3, 0.5]
    )
    page = report(certificate, trio)
    assert page.texts("verdict") == str(certificate).splitlines()[:1]
    assert "between 1 May and 29 June. Nothing is promised for any others." in page.text
    assert {"The core of the average day", "The scope", "Backtests beside their bounds"} <= set(
        page.texts("h3")
    )
    assert {"Blend", "Your shares", "Shapley value"} <= set(page.texts("svg"))
    assert "Upper bound" not in page.text
    with pytest.raises(InputError, match="does not come from"):
        report(certificate, trio.take(range(30)))


def test_gains_that_are_bounds_say_so():
    data = energy.synthetic_community(32, 4)
    load, pv = (each.reshape(4, 24, 32) for each in (data.load, data.pv))
    page = report(energy.certify(energy.community(load, pv, 0.3, 0.1)))
    assert "Upper bound on the largest gain" in page.texts("figure")
    assert "Largest gain" not in page.texts("figure")
    assert "The data have no dates" in page.text
    assert len([name for name in page.texts("bdi") if name.isdigit()]) >= 32


def test_a_saved_certificate_with_a_broken_backtest_warns_beside_the_verdict(trio):
    saved = energy.EnergyCertificate.from_dict(energy.certify(trio, rule="shares").to_dict())
    page = report(replace(saved, backtests=(replace(saved.backtests[0], broken=True),)))
    assert page.texts("verdict")[0].startswith("The promise is withdrawn")
    assert ("div", {"class": "verdict alarming"}) in page.elements
    assert page.texts("strong") == []
    assert "cannot plot them" in page.text
    assert "cannot draw the core" in page.text


@pytest.mark.parametrize(
    ("period", "starts", "places"),
    [
        ("day", ["2023-05-01", "2023-05-02", "2023-05-05"], [0, 1, 4]),
        ("week", ["2023-05-01", "2023-05-15"], [0, 2]),
        ("month", ["2023-01-01", "2023-02-01", "2024-01-01"], [0, 1, 12]),
        ("hour", ["2023-01-01T00", "2023-01-01T23", "2023-01-02T00", "2023-12-31T23"], [0, 0, 1, 364]),
    ],
)
def test_each_period_is_drawn_at_its_date(period, starts, places):
    times = np.array(starts, dtype="datetime64[s]")
    axis = Axis.dated(times, period)
    assert axis.places.tolist() == places
    assert ((axis.edges[axis.places] <= times) & (times < axis.edges[axis.places + 1])).all()
