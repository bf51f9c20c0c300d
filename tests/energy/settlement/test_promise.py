import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta, binom

import pacore
from pacore import InputError, energy
from tests.energy import plain, released

SAVED = Path(__file__).parents[1] / "format-1" / "blend.json"


def test_payments_rates_and_bounds_agree_with_a_plain_table():
    market = plain.daily(plain.span("2022-03-01", "2023-04-30"), members=4)
    certificate = plain.fit(market.take(np.arange(20)), rule="affine", beta=0.1)
    settled = energy.settle(certificate, market)
    table = plain.values(market.positions[:, None], market.weights[:, None])
    paid = certificate.allocation + table[:, -1:] * certificate.shares
    assert settled.payments == pytest.approx(paid)
    exceeded, days = plain.excesses(table, paid).max(axis=1) > certificate.tolerance, np.arange(len(market))
    inside = days % 365 < 20
    # Outside the scope, 386 days stand for 345 dates, so a date that was seen once weighs too little.
    for record, among, uneven in ((settled.inside, inside, 1), (settled.outside, ~inside, 386 / 345)):
        new = exceeded[among & (days >= 20)]
        assert (record.observed.periods, record.observed.exceeded) == (among.sum(), exceeded[among].sum())
        assert (record.new.periods, record.new.exceeded) == (len(new), new.sum())
        assert record.risk == pytest.approx(uneven * beta.isf(0.05, new.sum() + 1, len(new) - new.sum()))


def test_a_day_that_the_fit_left_out_is_new():
    days = plain.span("2023-03-01", "2023-03-20")
    certificate = plain.fit(plain.daily(days, missing=["2023-03-10"]))
    assert energy.settle(certificate, plain.daily(days)).inside.new.periods == 1


def test_undated_periods_get_a_bound_only_when_fresh():
    old, new = (energy.community(*plain.random_arrays(3, 30, seed), 0.1) for seed in (0, 1))
    certificate = plain.fit(old)
    assert energy.settle(certificate, new).inside.risk is None
    assert energy.settle(certificate, new, fresh=True).inside.new.periods == 30


def test_a_broken_promise_and_a_changed_price_are_told():
    certificate = plain.fit(plain.daily(plain.span("2022-01-01", "2022-12-31")))
    load, pv = np.random.default_rng(1).gamma(2, 5, (2, 181, 3))
    later = energy.community(load, pv, 0.4, 0.1, times=plain.span("2023-01-01", "2023-06-30"))
    text = str(energy.settle(certificate, later))
    assert "The promise did not hold" in text
    assert "the buy price is 0.4, not 0.3" in text


def test_members_are_joined_by_name_and_stay_text(tmp_path):
    names = ["=SUM(A1)", "+49 Müller", "@home", " -1", 'a,"b"']
    load, pv, buy = plain.random_arrays(5, 10, 0)
    market = energy.community(load, pv, buy, 0.1, members=names)
    certificate = plain.fit(market)
    shuffled = energy.community(load[..., ::-1], pv[..., ::-1], buy, 0.1, members=names[::-1])
    energy.settle(certificate, shuffled).write_payments(tmp_path / "paid.csv")
    header, *rows = csv.reader((tmp_path / "paid.csv").read_text("utf-8-sig").splitlines())
    assert header == ["period", "'=SUM(A1)", "'+49 Müller", "'@home", "' -1", 'a,"b"']
    assert np.array(rows, dtype=float)[:, 1:] == pytest.approx(certificate.history.rules["shares"].payments)
    with pytest.raises(InputError, match="differ in"):
        energy.settle(certificate, energy.community(load, pv, buy, 0.1))


def test_a_rule_that_does_not_add_up_pays_nothing():
    market = energy.community(*plain.random_arrays(3, 10, 0), 0.1)
    keys, blend = plain.fit(market), plain.fit(market, rule="blend", tolerance=0.1)
    for damaged in (
        replace(keys, shares=keys.shares * 1.01),
        replace(blend, blend=None),
        replace(blend, blend=replace(blend.blend, weight=1.5)),
        replace(blend, blend=replace(blend.blend, prefer="keys")),
    ):
        with pytest.raises(InputError, match="damaged"):
            energy.settle(damaged, market)


def test_a_certificate_of_the_first_format_still_opens_and_settles():
    """It is a blend with equal. A buys 2 kWh and B sells 1, so at marginal prices B takes the saving."""
    weight = json.loads(SAVED.read_text())["blend"]["weight"]
    assert 0 < weight < 1
    assert "Share" not in str(pacore.Certificate.load(SAVED))
    certificate = energy.EnergyCertificate.load(SAVED)
    assert "between 1 March and 30 April" in str(certificate)
    days = plain.span("2030-04-30", "2030-05-01")
    market = energy.community([[2, 0, 0]] * 2, [[0, 1, 0]] * 2, 0.3, 0.1, times=days, members="ABC")
    settled = energy.settle(certificate, market)
    assert settled.payments[0] == pytest.approx(0.2 * (weight / 3 + (1 - weight) * np.array([0, 1, 0])))
    assert settled.in_scope.tolist() == [True, False]


def test_any_true_value_says_fresh():
    old, new = (energy.community(*plain.random_arrays(3, 30, seed), 0.1) for seed in (0, 1))
    certificate = plain.fit(old.take(range(3)))
    expected = energy.settle(certificate, new, fresh=True).inside
    assert expected.new.exceeded > 0
    assert energy.settle(certificate, new, fresh=np.int64(1)).inside == expected


@pytest.fixture(scope="module")
def yearly():
    return plain.fit(plain.daily(plain.span("2022-01-01", "2022-12-31")))


def test_a_bound_from_january_speaks_of_january(yearly):
    settled = energy.settle(yearly, plain.daily(plain.span("2022-12-01", "2023-01-31"), seed=1))
    assert "only for days between 1 January and 31 January" in str(settled)
    found = json.loads(json.dumps(settled.to_dict()))
    assert found["inside"]["scope"]["ranges"] == [{"from": "01-01", "to": "01-31"}]


@pytest.mark.parametrize(("days", "bad_days"), [(7, 0), (7, 7), (181, 25), (181, 45), (365, 25), (365, 45)])
def test_part_of_the_year_refutes_only_a_higher_rate(yearly, days, bad_days):
    load, pv = np.zeros((2, days, 3))
    load[:bad_days, 0] = pv[:bad_days, 1] = 100
    later = energy.community(load, pv, 0.3, 0.1, times=plain.span("2023-01-01", "2023-12-31")[:days])
    settled = energy.settle(yearly, later)
    assert settled.inside.new.exceeded == bad_days
    allowed = min(1, yearly.risk * 365 / days)
    assert settled.broken == (binom.sf(bad_days - 1, days, allowed) < 0.05) == (bad_days == 45)
    assert ("above the promised rate" in str(settled)) == (
        bad_days > days * yearly.risk and not settled.broken
    )


def test_a_price_of_another_kind_and_new_generation_are_told():
    load, pv, buy = plain.random_arrays(3, 10, 0)
    certificate = plain.fit(energy.community(load - pv, None, buy, 0.1))
    assert energy.settle(certificate, energy.community(load, pv, 5.0, buy / 2)).changes == (
        "the buy price is 5, not a series",
        "the sell price is a series, not 0.1",
        "the rule was fitted without a PV file",
    )


def test_a_true_yearly_promise_is_not_broken_by_its_peak_month():
    """The zeta method leaves July's days above the tolerance, and its risk pays for them."""
    broken = 0
    for seed in range(5):
        days = plain.span("2022-01-01", "2023-12-31")
        july = days.astype("datetime64[M]").astype(int) % 12 == 6
        amounts = (np.random.default_rng(seed).random(len(days)) * np.where(july, 20, 1))[:, None]
        turns = np.eye(3)[np.arange(len(days)) % 3]
        market = energy.community(amounts * turns, amounts * np.roll(turns, 1, axis=1), 1, 0, times=days)
        certificate = plain.fit(market.take(range(365)), "zeta", beta=0.01, tolerance=0.5)
        settled = energy.settle(certificate, market.take(july & (np.arange(len(days)) >= 365)))
        assert settled.inside.new.rate > 2 * certificate.risk > 2 * 31 / 365
        broken += settled.broken
    assert not broken


def test_a_settlement_counts_only_the_periods_inside_the_scope_of_its_bound():
    """Night hours are missing outside June, so the new hours cover June alone, where gains are large."""
    certificate = plain.fit(
        plain.daily(plain.span("2022-03-01", "2022-03-05", "h"), period="hour"), rule="shares"
    )
    times = plain.span("2023-05-01", "2023-07-31", "h")
    month, hour = times.astype("datetime64[M]").astype(int) % 12, times.astype(int) % 24
    load, pv = (
        np.random.default_rng(0).gamma(2, 0.5, (2, len(times), 3)) * np.where(month == 5, 5, 0.1)[:, None]
    )
    load[((month == 4) & (hour == 2)) | ((month == 6) & (hour == 3))] = np.nan
    settled = energy.settle(certificate, energy.community(load, pv, 0.3, 0.1, times=times, period="hour"))
    in_june = np.char.startswith(settled.labels, "2023-06")
    assert str(settled.outside.scope) == "between 1 June and 30 June"
    assert settled.outside.risk > (settled.outcomes.upper[in_june] > certificate.tolerance).mean() > 0.3


def test_a_gap_counts_against_the_bound_and_never_refutes_the_promise(yearly):
    days = plain.span("2023-01-01", "2023-12-31")
    settled = energy.settle(yearly, plain.daily(days, seed=1, missing=days[5::9]), beta=0.1)
    seen = int((settled.outcomes.upper > yearly.tolerance).sum())
    assert (settled.inside.gaps, settled.inside.block, settled.broken) == (40, 1, False)
    assert (settled.inside.new.at_least, settled.inside.new.exceeded) == (seen, seen + 40)
    assert settled.inside.risk == pytest.approx(beta.isf(0.05, seen + 41, 365 - seen - 40))


def test_days_that_resemble_each_other_count_in_blocks(yearly):
    """Each level of trade lasts for ten days, and none comes near the tolerance."""
    level = np.repeat(np.random.default_rng(0).random(30), 10)[:, None] / 100
    days = plain.span("2023-01-01", "2023-12-31")[:300]
    later = energy.community(level * [1, 0, 0], level * [0, 1, 0], 0.3, 0.1, times=days)
    record = energy.settle(yearly, later, beta=0.1).inside
    assert record.new.exceeded == 0 and 5 <= record.block <= 20
    assert record.risk == pytest.approx(1 - 0.05 ** (1 / (300 // record.block)))


def test_the_promise_is_tested_until_a_member_leaves(yearly):
    load, pv = np.random.default_rng(1).gamma(2, 0.5, (2, 31, 3))
    members = {"1": {}, "2": {"left": "2023-01-20"}, "3": {}}
    later = energy.community(
        load, pv, 0.3, 0.1, times=plain.span("2023-01-01", "2023-01-31"), members=members
    )
    settled = energy.settle(yearly, later)
    assert (settled.inside.new.periods, len(settled.labels)) == (20, 31)
    assert settled.changes == ("2 did not belong to it throughout",)


@pytest.mark.parametrize("name", ["gaps", "hours", "growth"])
def test_shares_and_transfers_of_the_first_format_still_pay_as_saved(name):
    document, market = json.loads(SAVED.with_stem(name).read_text()), getattr(released, name)()
    settled = energy.settle(energy.EnergyCertificate.load(SAVED.with_stem(name)), market)
    saving = plain.values(market.positions[:, None], market.weights[:, None])[:, -1:]
    shares, fixed = (np.array(list(document[key].values())) for key in ("shares", "allocation"))
    assert settled.payments[np.isin(settled.labels, market.labels)] == pytest.approx(fixed + saving * shares)
    assert settled.kept == 0
