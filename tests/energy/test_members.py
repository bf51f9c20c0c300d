"""The member table, labelled inputs, and who takes part when."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pacore import InputError, energy
from pacore.energy.market import Battery, Member

NAMES = ["Ann", "Bob", "Cy"]
TIMES = np.datetime64("2024-03-01T00", "s") + np.arange(240) * np.timedelta64(1, "h")
LOAD, PV = np.random.default_rng(0).random((2, 240, 3))


def frame(values, names=NAMES, times=TIMES):
    return pd.DataFrame(values, columns=names, index=times)


def with_table(tmp_path, text, load=LOAD, **options):
    (path := tmp_path / "members.csv").write_text(text)
    return energy.community(frame(load), frame(PV), 0.3, 0.1, members=path, **options)


def days(times):
    return [int(str(time)[8:10]) for time in times]


def test_an_empty_cell_takes_the_common_value(tmp_path):
    text = "Member;Buy;Key;Joined;Battery kWh;Street\nbob;0,4;50%;;5;Elm\nAnn;;;14.03.2023;;Oak\n"
    market = with_table(tmp_path, text)
    assert market.roster == (
        Member(key=0.25, joined="2023-03-14"),
        Member(buy=0.4, key=0.5, battery=Battery(5, 2.5, 0.9)),
        Member(key=0.25),
    )
    assert market.intervals.buy.tolist() == [[0.3, 0.4, 0.3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("member,buy\nAnn,0.3\nBobb,0.2\n", 'line 3, column "member": "Bobb" is not in the meter.*mean Bob'),
        ("member,buy\nAnn,0.3\nann,0.2\n", "line 3.*one row"),
        ("member,key\nAnn,0.5\nBob,0.3\nCy,0.1\n", '"key": the parts add up to 0.9; make'),
        ("member,key\nAnn,70\nBob,50\n", "add up to 120"),
        ("member,key\nAnn,1.5\nBob,-0.5\n", "line 3.*negative"),
        ("member,joined,left\nAnn,2024-03-05,2024-03-04\n", 'line 2, column "left".*before she joined'),
        ("member,owns\nAnn,1\n", "--plant"),
        ("member,buy price\nAnn,0.3\n", "If it means buy"),
        ("member,buy\nAnn,30\n", "one unit"),
        ("member,battery_kwh,battery_efficiency\nAnn,5,1.5\n", "no efficiency"),
        ("member\nAnn\nBob\nDi\n", "line 4.*not in the meter data"),
    ],
)
def test_a_wrong_table_gets_its_place_and_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        with_table(tmp_path, text)


def test_a_joiner_may_take_over_a_leavers_key(tmp_path):
    text = "member,key,joined,left\nAnn,60,,\nBob,40,,2024-03-03\nCy,40,2024-03-04,\nDi,0,,2020-01-01\n"
    market = with_table(tmp_path, text)
    assert [member.key for member in market.roster] == [0.6, 0.4, 0.4]
    assert market.intervals.taking_part.sum(axis=0).tolist() == [240, 72, 168]
    today = market.current()
    assert (today.members, days(today.first), today.left_out) == (("Ann", "Cy"), [4, 5, 6, 7, 8, 9, 10], 0)
    assert (today.positions == (LOAD - PV)[72:, [0, 2]]).all()


def test_a_gap_affects_only_its_own_member():
    load, kept = LOAD.copy(), np.arange(240) // 24 != 6
    load[30, 1] = np.nan
    market = energy.community(frame(load[kept], times=TIMES[kept])[:-1], frame(PV), 0.3, 0.1)
    assert (days(market.first), market.left_out) == ([1, 3, 4, 5, 6, 8, 9], 3)
    assert [days(each) for each in market.gaps] == [[2, 7], [2, 7]]
    assert market.intervals.positions[30].tolist() == [*((LOAD - PV)[30] * [1, 0, 1])]
    assert market.intervals.missing.sum(axis=0).tolist() == [0, 1, 0]
    assert days(market.take([1, 5]).gaps[0]) == [7]
    assert len(market.only(["Ann", "Cy"])) == 8
    assert len(market.between("2024-03-02", "2024-03-03").intervals) == 48


def test_a_market_without_a_complete_period_is_refused_only_as_a_game():
    market = energy.community(frame(LOAD * [1, np.nan, 1]), frame(PV), 0.3, 0.1)
    assert len(market.intervals) == 240
    with pytest.raises(InputError, match=r"No day is complete.*blanks for Bob"):
        market.game()


def test_labelled_inputs_are_matched_by_label():
    plain = energy.community(LOAD, PV, np.tile([0.3, 0.4, 0.5], (240, 1)), 0.1, times=TIMES, members=NAMES)
    pv = pl.DataFrame(
        {"at": TIMES.astype("datetime64[us]"), "Cy": PV[:, 2], "ann": PV[:, 0], "Bob": PV[:, 1]}
    )
    flat = {"Cy": 0.5, "Ann": 0.3, "Bob": 0.4}
    cells = pd.DataFrame({"buy": flat})
    for buy, table in (
        (flat, None),
        (pd.Series(flat), None),
        (frame([flat] * 240, None), None),
        (0.2, cells),
    ):
        market = energy.community(frame(LOAD), pv.reverse(), buy, pd.Series(0.1, TIMES), members=table)
        assert (market.positions == plain.positions).all()
        assert (market.intervals.buy == plain.intervals.buy).all()
        assert market.origin.data["load"] == plain.origin.data["load"]


def test_times_with_a_zone_make_local_days():
    times = pd.date_range("2024-03-30", periods=71, freq="h", tz="Europe/Vienna")
    market = energy.community(frame(LOAD[:71], times=times), None, 0.3, 0.1)
    assert np.diff(market.offsets).tolist() == [24, 23, 24]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"price": 15}, "one unit"),
        ({"price": 0.1, "producer_price": 0.2}, "order of --price"),
        ({"producer_price": 0.2}, "--price"),
        ({"price": "prices.csv"}, "one finite number"),
        ({"fee": -1}, "0 or more"),
        ({"allocation": "dynamic"}, "pro-rata, static, merit"),
    ],
)
def test_wrong_terms_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        energy.community(frame(LOAD), frame(PV), 0.3, 0.1, **options)


def test_the_community_may_keep_a_part_of_its_plant(tmp_path):
    plant = {"plant": frame(np.full((240, 1), 0.01), ["roof"]), "load": LOAD + 1}
    with pytest.raises(InputError, match=r"add up to 0\.3.*row named community"):
        with_table(tmp_path, "member,owns\nAnn,30%\n", **plant)
    market = with_table(tmp_path, "member,owns\nAnn,30%\ncommunity,70%\n", price=0.2, **plant)
    tariff = energy.certify(market).horizon.rules["tariff"]
    assert tariff.kept == pytest.approx(0.7 * 2.4 * (0.2 - 0.1))


def test_one_folder_serves_as_load_and_pv_though_a_member_has_no_panels(tmp_path):
    for i, name in enumerate(NAMES):
        both = frame(np.column_stack([LOAD[:, i], PV[:, i]]), ["Import (kWh)", "Export (kWh)"])
        both.iloc[:, : 1 if name == "Ann" else 2].to_csv(tmp_path / f"{name}.csv", index_label="time")
    with pytest.raises(InputError, match=r"Ann.*--partial-pv"):
        energy.community(tmp_path, tmp_path, 0.3, 0.1)
    for members in (None, NAMES):
        market = energy.community(tmp_path, tmp_path, 0.3, 0.1, partial_pv=True, members=members)
        assert market.positions == pytest.approx(LOAD - PV * [0, 1, 1])
    for name in NAMES[1:]:  # among exports of generation alone, hers is in the wrong folder
        frame(PV[:, :1], ["Export (kWh)"]).to_csv(tmp_path / f"{name}.csv", index_label="time")
    with pytest.raises(InputError, match="are consumption"):
        energy.community(frame(LOAD), tmp_path, 0.3, 0.1, partial_pv=True)


def test_keys_that_do_nothing_are_named(tmp_path):
    keys = "member,key\nAnn,0.5\nBob,0.5\n"
    assert "keys are not used" in str(energy.certify(with_table(tmp_path, keys)))
    market = with_table(tmp_path, keys, LOAD + np.array([0, 0, 1]), allocation="static")
    assert "receive no energy: Cy." in str(energy.settle(energy.certify(market), market))
