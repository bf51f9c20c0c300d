"""What a board reads, on markets that are worked by hand."""

import json
from functools import reduce
from operator import getitem

import numpy as np
import polars as pl
import pytest

from pacore import energy
from pacore.energy.tariffs import Appraisal, MarginalPrice
from pacore.reports import render_report
from tests.energy import plain
from tests.pages.reading import Parsed

YEAR = plain.span("2023-01-01", "2023-12-31")


def street(**terms):
    """Each day A has 3 kWh to spare, and B and C lack 1 and 3. Sharing saves 0.20 a kWh, or 219.00 a year."""
    load, pv = np.tile([0.0, 1, 3], (365, 1)), np.tile([3.0, 0, 0], (365, 1))
    return energy.community(
        load, pv, 0.3, 0.1, **{"times": YEAR, "members": "ABC", "currency": "EUR"} | terms
    )


def test_the_ten_lines():
    """At a price P, A and C gain what B saves: 365 × 0.75 × (0.30 - P), or 1% of the saving at 0.292."""
    c = energy.certify(street(price=0.2))
    assert str(c).splitlines()[:8] == [
        "Your tariff of 0.20 EUR per kWh does not hold: from 1 January 2023 to 31 December 2023, a group "
        f"could have gained {c.horizon.rules['tariff'].gain:.2f} EUR (12.5% of the saving) by leaving.",
        "",
        "What the readings prove:",
        "- The 3 members shared 1,095 kWh, and saved 219.00 EUR in that time.",
        "- Who would gain most: A, C.",
        "- What to charge instead: 0.292 EUR per kWh.",
        "- At that adjusted price, no group could have gained more than 2.19 EUR (1% of the saving).",
        "- The best flat price, 0.30 EUR per kWh, holds too: no group gains anything.",
    ]
    assert c.horizon.rules["tariff"].gain == pytest.approx(27.375)
    assert (c.rule, c.adjusted.prefer, c.adjusted.weight) == ("adjusted", "tariff", 0.08)
    assert c.tolerance == pytest.approx(0.006)
    assert "on at least 95% of days like these, averaged over the year" in str(c)
    assert len(str(c).splitlines()) <= 12


def test_a_tariff_that_holds_raises_no_alarm_but_names_who_loses_by_the_fee():
    text = str(energy.certify(street(price=0.295, fee=2)))
    assert text.startswith("Your tariff of 0.295 EUR per kWh holds")
    assert text.splitlines()[0].endswith("But after the fee, 1 member would have done better alone.")
    assert "instead" not in text and "adjusted" not in text
    assert "better alone, after the fee: B." in text  # B saves 1.37 and C 4.11


def test_a_board_learns_why_figures_rest_on_few_days():
    load, pv = np.tile([0.0, 1, 3], (365, 1)), np.tile([3.0, 0, 0], (365, 1))
    load[:181, 1] = np.nan
    load, pv = (
        pl.DataFrame(each, list("ABC")).with_columns(time=YEAR.astype("M8[ms]")) for each in (load, pv)
    )
    assert "is missing in 181 days" in str(energy.certify(energy.community(load, pv, 0.3, 0.1)))
    market = energy.community(load, pv, 0.3, 0.1, price=0.2, members={"B": {"joined": "2023-07-01"}})
    text = str(c := energy.certify(market, rule="tariff", horizon="month"))
    assert "of future days between 1 July and 31 December bring" in render_report(c)
    assert "since B joined on 1 July 2023" in text and "The data cover" not in text and "missing" not in text
    assert "in July 2023 (12.5%" in text and "future, if the rule stays as it is:" in text


def test_batteries_leave_more_than_two_prices():
    data = energy.synthetic_community(members=3, days=4, start="2023-06-01")
    load, pv = (
        pl.DataFrame(each, list("ABC")).with_columns(time=data.times.astype("M8[ms]"))
        for each in (data.load, data.pv)
    )
    market = energy.community(load, pv, 0.3, 0.1, members={"A": {"battery_kwh": 30}})
    prices = MarginalPrice().prices(market.sharing)[market.sharing.shared > 0]
    assert ((prices > 0.101) & (prices < 0.299)).any()
    assert not Appraisal(market).adjustment().two_prices


def test_an_applicant_and_what_each_member_adds():
    c = energy.certify(street(price=0.2), applicant="C")
    assert "(12.5% of the saving)." in str(c)  # as in the verdict
    assert "The saving rises by 146.00 EUR, from 73.00 EUR." in str(c)
    assert "1 of the other 2 members save more, and 1 less. B loses most: 9.12 EUR." in str(c).replace(
        "13 E", "12 E"
    )
    rows = [line.split() for line in energy.in_detail(c).partition("what she adds")[2].splitlines()[2:5]]
    assert [(row[0], row[2]) for row in rows] == [("A", "219.00"), ("C", "146.00"), ("B", "0.00")]


def test_a_meter_that_never_reads_costs_the_promise_and_not_the_verdict():
    load, pv = np.tile([0.0, 1, np.nan], (365, 1)), np.tile([3.0, 0, 0], (365, 1))
    load[:5, 2], load[:5, 0] = 1, np.nan
    market = energy.community(load, pv, 0.3, 0.1, times=YEAR, members="ABC")
    c = energy.certify(market)
    assert (c.risk, c.horizon.saving) == (1, pytest.approx(360 * 0.2))
    assert "There is no promise" in energy.in_detail(c) and "C lacks the most" in str(c)
    assert energy.check(energy.EnergyCertificate.from_dict(c.to_dict()), market).passed
    assert "There is no promise" in Parsed(render_report(c)).text


@pytest.mark.parametrize("options", [{"method": "core"}, {"bound": "pooled"}, {"sampling": "shared"}])
def test_naming_a_method_bound_or_sampling_asks_for_fitted_shares(options):
    c = energy.certify(street(), **options)
    assert c.rule == "shares" and str(c).startswith("With 99.9999% confidence")


@pytest.mark.parametrize(
    "rule", ["tariff", "best-price", "mid-market", "marginal-price", "shapley", "given-shares"]
)
def test_any_rule_can_be_chosen(rule):
    market = street(price=0.2)
    c = energy.certify(market, rule=rule, shares=[0.5, 0.1, 0.4])
    saved = energy.EnergyCertificate.from_dict(c.to_dict())
    assert saved.tolerance * 365 == pytest.approx(c.horizon.rules[c.rule].gain, abs=1e-9)
    assert saved.sharing_rule.payments(market).sum(axis=0) == pytest.approx(c.to_frame()[c.rule].to_list())
    assert (c.risk == 1) == (rule == "given-shares")  # which are not declared fresh
    assert "<pre" in c._repr_html_() and len(repr(c)) < 120


def test_the_report_is_for_the_board_and_shows_no_options():
    load, pv = np.random.default_rng(0).gamma(2, 0.5, (2, 365, 4)) * [4, 1, 1, 1]
    load[100, 1] = np.nan
    market = energy.community(load, pv[:, ::-1], 0.3, 0.1, price=0.28, fee=5, times=YEAR)
    c = energy.certify(market, shares=[0.25] * 4, applicant="2")
    page = Parsed(render_report(c))
    assert page.texts("verdict") == str(c).splitlines()[:1]
    assert "This report is for the board" in page.text
    assert {"The gain at each flat price", "The worst group's gain, added up over time"} <= set(
        page.texts("h3")
    )
    assert "--" not in page.text and "gaps=" not in page.text and "fresh=" not in page.text


@pytest.fixture
def everything(cli, village, tmp_path):
    """A certificate with a plant, a bonus, a member table, fees and an applicant, and its files."""
    plant, members, out = tmp_path / "plant.csv", tmp_path / "members.csv", tmp_path / "all.json"
    pl.read_csv(village.pv).select("timestamp", plant=pl.col("home01")).write_csv(plant)
    members.write_text("member,buy,owns,left\nhome01,0.35,60%,\nhome02,,40%,2023-05-20\n")
    tariff = "--price", 0.2, "--producer-price", 0.18, "--bonus", 0.02, "--fee", 30, "--currency", "€"
    more = "--plant", plant, "--members", members, "--applicant", "home04", "--horizon", "month"
    run = cli("community", *village.options, *tariff, *more, "--max-gain", "0.5%", "--details", "--out", out)
    assert "Backtest" in run.out
    return out, (plant, village.buy, village.pv, village.load), members


def test_check_finds_any_changed_figure_of_the_horizon(cli, everything):
    out, files, members = everything
    assert cli("check", out, *files).status == cli("check", out, members, *files).status == 0
    honest = out.read_text()
    for place in (
        "horizon.rules.tariff.gain",
        "horizon.rules.adjusted.earnings.home02",
        "horizon.worth.home03",
        "adjusted.weight",
        "admission.saving_before",
        "fees.home02",
        "market.terms.price",
        "tolerance",
    ):
        document, (*parents, last) = json.loads(honest), place.split(".")
        reduce(getitem, parents, document)[last] *= 0.999
        out.write_text(json.dumps(document))
        assert cli("check", out, *files).status == 1, place
    out.write_text(honest)
    members.write_text(members.read_text().replace("0.35", "0.36"))
    assert cli("check", out, members, *files).status == 1
