from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from itertools import combinations
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacore import InputError, energy
from pacore.energy.market import ALLOCATIONS
from pacore.energy.settlement.cents import apportioned, rounded
from tests.energy import plain
from tests.energy.settlement.villages import NAMES, cents, pro_rata, readings, saved, table, vienna, village
from tests.energy.tariffs.plain_market import random_market

TARIFF = {"price": 0.2, "producer_price": 0.17, "fee": 36.6}


@given(st.lists(st.integers(-200_000, 200_000), min_size=1, max_size=40))
def test_cents_add_up_and_none_moves_a_whole_one(parts):
    amounts = [Fraction(part, 4000) for part in parts]
    whole = apportioned(np.array(amounts, dtype=float)).tolist()
    assert abs(sum(whole) - 100 * sum(amounts)) <= Fraction(1, 2) + 1e-7
    assert all(abs(cent - 100 * amount) < 1 for cent, amount in zip(whole, amounts, strict=True))


def test_halves_round_away_from_zero_and_huge_amounts_are_refused():
    assert rounded(np.array([1.005, -1.005, 0.125, -0.004])).tolist() == [101, -101, 13, 0]
    with pytest.raises(InputError, match="too much"):
        rounded(np.array([1e15]))


@given(
    seed=st.integers(0, 1000),
    allocation=st.sampled_from(ALLOCATIONS),
    rule=st.sampled_from(["adjusted", "tariff", "marginal-price", "equal"]),
    start=st.sampled_from(["2024-03-29", "2024-10-25"]),  # the clocks change on the third day
    joined=st.integers(0, 5),
    left=st.integers(-1, 4),
    cut=st.integers(0, 3),
    plant=st.booleans(),
)
def test_energy_and_money_balance(seed, allocation, rule, start, joined, left, cut, plant):
    rng, day = np.random.default_rng(seed), np.datetime64(start)
    load, pv = rng.gamma(2, [[[3]], [[4]]], (2, 119 if start < "2024-06" else 121, 4))
    load[rng.random(load.shape) < 0.1] = np.nan
    output = rng.random((len(load), 1)) * 5 * plant
    frames = vienna(load, start), vienna(pv, start)
    members = {"Ann": {"buy": 0.35}, "Cem": {"joined": day + joined}, "Dee": {"left": day + left}}
    market = energy.community(
        *frames,
        0.3,
        0.1,
        bonus=0.02,
        members=members,
        plant=vienna(output, start, ["plant"]) if plant else None,
    )
    certificate = saved(rule, allocation=allocation, **TARIFF)
    whole = energy.settle(certificate, market)
    bills, sharing = whole.bills, whole.market.sharing

    dates = frames[0]["timestamp"].dt.date().to_numpy()
    inside = np.ones(load.shape, dtype=bool)
    inside[:, 2], inside[:, 3] = dates >= day + joined, dates <= day + left
    net = np.where(inside, np.nan_to_num(load - pv), 0)
    received, delivered = sharing.received, sharing.delivered
    assert (received <= net.clip(0) + 1e-9).all() and (delivered <= (-net).clip(0) + 1e-9).all()
    from_plant = received.sum(axis=1) - delivered.sum(axis=1)
    assert (from_plant >= -1e-9).all() and (from_plant <= output[:, 0] + 1e-9).all()
    assert plant or bills.received.sum() == bills.delivered.sum()
    assert bills.span.missing.tolist() == (np.isnan(load) & inside).sum(axis=0).tolist()
    assert bills.fee.tolist() == [50, 50, 10 * (5 - joined), 10 * (left + 1)]

    # What she saves is what the energy would have cost her outside, less her bill.
    outside = (np.array([0.35, 0.3, 0.3, 0.3]) + 0.02) * received.sum(axis=0) - 0.1 * delivered.sum(axis=0)
    assert np.abs(bills.saving + bills.due - 100 * outside).max() < 2
    prices = bills.rule.prices(sharing)
    income = from_plant.sum() * 0.1 if prices is None else from_plant @ prices
    assert bills.due.sum() - bills.fee.sum() == round(100 * (0.03 * received.sum() + income))
    assert sum(bills.kept.values()) == bills.due.sum()

    first, second = (
        energy.settle(certificate, market, **dates).bills
        for dates in ({"last": day + cut}, {"first": day + cut + 1})
    )
    assert np.vstack([each.market.sharing.received for each in (first, second)]) == pytest.approx(received)
    assert np.abs(first.due + second.due - bills.due).max() <= 2


@pytest.mark.parametrize("allocation", ALLOCATIONS)
@pytest.mark.parametrize("plant", [None, "owned", "common"])
def test_bills_are_the_tariff_times_the_plain_flows(allocation, plant):
    market, by_hand = random_market(3, allocation, plant=plant)
    frame = energy.settle(energy.certify(market, rule="tariff"), market).to_frame()
    kwh = np.zeros((2, 6))
    for t in range(16):
        for side, flows in enumerate(by_hand.flows(t, range(5), whole=True)):
            for member, amount, _ in flows:
                kwh[side, -1 if member is None else member] += amount
    assert frame["received_kwh"].to_numpy() == pytest.approx(kwh[0, :5], abs=1e-3)
    assert frame["delivered_kwh"].to_numpy() == pytest.approx(kwh[1, :5], abs=1e-3)
    assert frame["due"].to_numpy() == pytest.approx(0.2 * kwh[0, :5] - 0.19 * kwh[1, :5], abs=0.01)


def test_a_month_of_measured_homes_matches_a_plain_recomputation(shared, cli, tmp_path):
    load, pv = (shared / "data" / "sundance2015" / f"{name}.csv.gz" for name in ("load", "pv"))
    market = energy.community(load, pv, 0.25, 0.06, price=0.16, producer_price=0.15, fee=24)
    energy.certify(market.between("2015-06-01", "2015-06-05"), rule="tariff").save(tmp_path / "rule.json")
    (tmp_path / "members.csv").write_text("member,joined,left\nhome005,2015-11-10,\nhome007,,2015-11-20\n")
    run = cli(
        *(
            "settle",
            tmp_path / "rule.json",
            "--load",
            load,
            "--pv",
            pv,
            "--members",
            tmp_path / "members.csv",
        ),
        *("--from", "2015-11-01", "--to", "2015-11-30", "--timezone", "America/New_York"),
        *("--bills", tmp_path / "bills.csv", "--energy", tmp_path / "energy.csv"),
    )
    assert run.status == 0, run.err

    used, made = pl.read_csv(load), pl.read_csv(pv)
    local = [datetime.fromisoformat(t).astimezone(ZoneInfo("America/New_York")) for t in used["timestamp"]]
    rows = [t for t, time in enumerate(local) if time.month == 11]
    names, day = used.columns[1:], np.array([local[t].day for t in rows])
    net = (used[names].to_numpy() - made[names].to_numpy())[rows]
    net[day < 10, names.index("home005")] = net[day > 20, names.index("home007")] = np.nan
    received, delivered = pro_rata(net)
    fee = np.array([round(2400 * {"home005": 21, "home007": 20}.get(name, 30) / 365) for name in names])

    bills, flows = table(tmp_path / "bills.csv"), table(tmp_path / "energy.csv")
    assert list(bills["member"]) == names and len(rows) == 30 * 24 + 1
    assert np.abs(cents(bills["due"]) - fee - (16 * received - 15 * delivered).sum(axis=0)).max() < 1
    assert np.abs(cents(bills["saving"]) + fee - (9 * received + 9 * delivered).sum(axis=0)).max() < 1
    assert cents(bills["due"]).sum() == round(received.sum()) + fee.sum()
    assert list(flows.pop("timestamp")) == [local[t].isoformat() for t in rows]
    assert pytest.approx(received, abs=1e-6) == np.array(list(flows.values()), dtype=float).T


def test_a_gap_and_a_leaver_touch_nobody_else_but_through_their_energy():
    load, pv, times = readings("2024-01-01", 20)
    load[8:64, 0], load[40:, 1], pv[40:, 1] = np.nan, 0, 0
    members = {name: {"left": "2024-01-10" if name == "Bob" else None} for name in NAMES}
    market = energy.community(load, pv, 0.3, 0.1, times=times, members=members)
    settled = energy.settle(saved("equal"), market)
    net = load - pv
    net[40:, 1] = np.nan
    each = 0.2 * pro_rata(net)[0].sum(axis=1) / np.isfinite(net).sum(axis=1)
    assert list(settled.totals.values()) == pytest.approx(each @ np.isfinite(net))
    assert len(settled.labels) == 20 and settled.kept == 0
    assert "Readings are missing for Ann (56 intervals)" in str(settled)


def test_rows_that_the_files_lack_count_as_missing_and_cost_their_fee():
    load, pv, times = readings("2024-01-30", 10)
    kept = (times < np.datetime64("2024-02-01")) | (times >= np.datetime64("2024-02-03"))
    market = energy.community(load[kept], pv[kept], 0.3, 0.1, times=times[kept], members=NAMES)
    settled = energy.settle(saved(**TARIFF), market, first="2024-02-01", last="2024-02-29")
    assert (settled.bills.span.missing.tolist(), settled.bills.fee.tolist()) == ([8] * 4, [80] * 4)
    assert "1 to 8 February 2024" in str(settled) and "do not reach all the dates" in str(settled)


def test_exports_that_meet_before_midnight_share_no_fee():
    load, pv, times = readings("2023-12-31T23", 4, hours=1)
    halves = (
        energy.community(load[part], pv[part], 0.3, 0.1, times=times[part], members=NAMES)
        for part in (slice(48), slice(48, None))
    )
    assert [energy.settle(saved(**TARIFF), half).bills.fee[0] for half in halves] == [20, 20]


def test_a_week_that_is_cut_pays_its_transfer_once():
    market = village(days=70, period="week")
    certificate = energy.certify(market, rule="affine")
    assert np.abs(certificate.allocation).max() > 0.1
    parts = (
        energy.settle(certificate, market, **dates)
        for dates in ({"last": "2024-01-31"}, {"first": "2024-02-01"})
    )
    saving = 0.2 * pro_rata(np.subtract(*readings("2024-01-01", 70)[:2]))[0].sum()
    expected = 10 * certificate.allocation + saving * certificate.shares
    assert sum(each.payments.sum(axis=0) for each in parts) == pytest.approx(expected)


def test_prices_apply_to_a_newcomer_and_fixed_shares_do_not():
    market = village(members=(*NAMES[:3], "Eve", "Dee"))
    settled = energy.settle(saved(), market)
    assert settled.members == (*NAMES, "Eve") and settled.due["Eve"] != 0
    assert "does not cover this market, since the certified members do not include Eve" in str(settled)
    assert (settled.outcomes, settled.broken, settled.to_dict()["largest_gain"]) == (None, False, None)
    with pytest.raises(InputError, match=r"differ in Eve.*certify again"):
        energy.settle(saved("shares"), market)
    passing = village(members={name: {} for name in NAMES} | {"Eve": {"left": "2024-01-05"}})
    with pytest.raises(InputError, match="differ in Eve"):
        energy.settle(saved("shares"), passing)
    assert energy.settle(saved("shares"), passing, first="2024-01-06").due["Eve"] == 0


def test_a_forgotten_member_is_named_and_keeps_her_share():
    assert energy.settle(saved(), village(members=NAMES[1:])).absent == ("Ann",)
    with pytest.raises(InputError, match="differ in Ann, whose share"):
        energy.settle(saved("shares"), village(members=NAMES[1:]))
    with pytest.raises(InputError, match="every name"):
        energy.settle(saved(), village(members="XYZ"))


def test_the_saved_terms_hold_unless_others_are_stated():
    certificate = saved("tariff", allocation="static", currency="EUR", **TARIFF)
    stated = energy.settle(certificate, village(allocation="static", currency="EUR", **TARIFF))
    assert energy.settle(certificate, village()).to_dict() == stated.to_dict()
    assert not energy.settle(certificate, village(), fee=0).bills.fee.any()
    with pytest.raises(InputError, match=r"saved with price=0.2, not price=0.25"):
        energy.settle(certificate, village(price=0.25))
    with pytest.raises(InputError, match="--bonus"):
        energy.settle(saved(bonus=0.02), village())


@pytest.mark.parametrize("cells", [{"buy": 0.4}, {"left": "2024-01-15"}])
def test_what_the_saved_member_table_knew_is_not_lost(cells):
    certificate = energy.certify(village(days=10, members={name: {} for name in NAMES} | {"Bob": cells}))
    with pytest.raises(InputError, match="whole member table"):
        energy.settle(certificate, village())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first": "2024-01-09", "last": "2024-01-02"}, "swap"),
        ({"last": "2024-01"}, "not a date"),
        ({"first": "02.01.2024"}, "not a date"),
        ({"first": ""}, "not a date"),
        ({"first": "2025-01-01"}, "no readings"),
        ({"max_gain": 0}, "true_up=True"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        energy.settle(saved(), village(), **options)


@pytest.mark.parametrize("rule", ["tariff", "adjusted", "shares"])
def test_after_a_true_up_no_group_gains_more_than_allowed(rule):
    load, pv, times = readings("2024-06-01", 20)
    pv[:, 0] *= 6
    market = energy.community(load, pv, 0.3, 0.1, times=times, members=NAMES)
    certificate = saved(rule, price=0.25)
    before, after = (
        energy.settle(certificate, market, **how) for how in ({}, {"true_up": True, "max_gain": "2%"})
    )
    groups = [list(group) for size in (1, 2, 3, 4) for group in combinations(range(4), size)]
    values = [0.2 * pro_rata((load - pv)[:, group])[0].sum() for group in groups]

    def gain(settled):
        return max(
            value - settled.bills.saving[group].sum() / 100
            for group, value in zip(groups, values, strict=True)
        )

    assert gain(before) == pytest.approx(after.true_up.gain_before, abs=0.03)
    assert gain(before) > 0.02 * values[-1] + 0.03
    assert 0.01 * values[-1] < gain(after) <= 0.02 * values[-1] + 0.03
    assert after.bills.change.tolist() == (after.bills.due - before.bills.due).tolist()
    assert after.bills.change.sum() == 0 and after.bills.energy.tolist() == before.bills.energy.tolist()
    assert "within 2% of the saving" in str(after)


def test_the_order_of_the_columns_moves_no_cent():
    load, pv, days = (
        np.array([[1.0, 1, 1, 0]] * 2),
        np.array([[0, 0, 0, 0.25]] * 2),
        plain.span("2024-01-01", "2024-01-02"),
    )
    found = [
        energy.settle(
            replace(saved("mid-market"), agents=NAMES[::way]),
            energy.community(load[:, ::way], pv[:, ::way], 0.3, 0.1, times=days, members=NAMES[::way]),
        ).due
        for way in (1, -1)
    ]
    assert found[0] == found[1] == {"Ann": 0.04, "Bob": 0.03, "Cem": 0.03, "Dee": -0.1}


def test_an_aggregation_pays_for_the_shortfall_that_others_cover():
    actual, forecast, times = readings("2024-01-01", 10)
    market = energy.aggregation(actual, forecast, 0.05, 0.01, times=times, members=NAMES)
    settled = energy.settle(energy.certify(market, rule="mid-market"), market)
    covered, covering = (each.sum(axis=0) for each in pro_rata(forecast - actual))
    assert list(settled.due.values()) == pytest.approx(0.02 * (covered - covering), abs=0.01)
    assert settled.bills.saving == pytest.approx(3 * (covered + covering), abs=1)


def test_a_settlement_shows_itself():
    settled = energy.settle(saved(), village())
    assert repr(settled) == "<Settlement of 4 members, 1 to 20 January 2024>"
    assert "Bills for 4 members" in settled._repr_html_()
    assert dict(settled.to_frame("pandas").set_index("member")["due"]) == settled.due
