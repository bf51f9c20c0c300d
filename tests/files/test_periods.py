from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pacore import InputError, energy
from pacore.files import ReadOptions, join_intervals, member_columns, read_meters, read_prices
from tests.files.saving import lines, readings, times


@pytest.fixture
def meter(write):
    def read(when, name="A", reader=read_meters, values=None, **options):
        path = write(lines(f"time,{name}", when, values or readings(len(when))))
        return reader(path, ReadOptions(price_unit="kWh", **options))

    return read


def test_files_join_on_time_and_name(write):
    when, a, b = times("2024-01-01", 72), readings(72), readings(73)[1:]
    load = write(lines("time,Ann,Bob", when, a, b), "load.csv")
    pv = write(lines("time,BOB,ann", when[:23:-1], a[:23:-1], b[:23:-1]))
    days = energy.community(load, pv, 0.3, 0.05)
    assert (days.members, days.left_out, days.offsets.tolist()) == (("Ann", "Bob"), 1, [0, 24, 48])
    assert (days.first.tolist(), days.last.tolist()) == ([when[24], when[48]], [when[47], when[71]])
    assert_array_equal(days.positions.T, np.subtract([a[24:], b[24:]], [b[24:], a[24:]]))
    assert days.sampled.sell.ravel().tolist() == [0.05] * 48


def test_members_that_differ_are_named(meter):
    when = times("2024-01-01", 24)
    with pytest.raises(InputError, match=r"has Ann and only .* has Bob"):
        member_columns(meter(when, "Bob"), meter(when, "Ann"))


@pytest.mark.parametrize(
    ("period", "whole", "left_out"), [("hour", 1559, 1), ("day", 64, 1), ("week", 7, 3), ("month", 1, 3)]
)
def test_an_hour_missing_on_an_ordinary_sunday_is_a_gap(meter, period, whole, left_out):
    # From Wednesday 31 January to Thursday 4 April.
    when = [t for t in times("2024-01-31", 65 * 24) if t != datetime(2024, 3, 17, 2)]
    found = join_intervals({"load": meter(when)}, {}, period).calendar.whole
    assert (found.sum(), (~found).sum()) == (whole, left_out)


def test_a_blank_reading_or_an_absent_price_leaves_its_day_out(meter, write):
    when, values = times("2024-01-01", 72), readings(72)
    load = write(lines("time,A,B", when, ["", *values[1:]], values[::-1]), "load.csv")
    days = energy.community(load, None, meter(when[:-1], reader=read_prices), 0)
    assert (days.left_out, days.positions[:, 0].tolist()) == (2, values[24:48])
    with pytest.raises(InputError, match=r"No week is complete.*1 blanks for A"):
        energy.community(load, None, 0.3, 0, period="week").game()


def test_finer_meters_are_summed(meter, write):
    fine, coarse = times("2024-01-01", 192, 15), times("2024-01-01", 48)
    expected = np.reshape(readings(192)[:96], (24, 4)).sum(axis=1).tolist()
    days = join_intervals({"load": meter(fine[:-1]), "pv": meter(coarse)}, {})
    assert days.series["load"][:24, 0].tolist() == expected
    assert np.isfinite(days.series["load"]).sum() == 47  # the last hour lacks a quarter
    write(lines("time,kWh", fine[:96], readings(96)), "all/a.csv")
    folder = write(lines("time,kWh", coarse[:24], readings(24)), "all/b.csv").parent
    assert read_meters(folder).values.T.tolist() == [expected, readings(24)]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        (times("2024-01-31", 48), np.repeat(readings(48), 2)),
        (times("2024-01-31", 192, 15), np.reshape(readings(192), (96, 2)).mean(axis=1)),
        (["2024-01-31", "2024-02-01"], np.repeat(readings(2), 48)),
        (["2024-01-01", "2024-02-01"], np.repeat(readings(2), 48)),
    ],
)
def test_prices_of_another_step(meter, when, expected):
    days = join_intervals(
        {"load": meter(times("2024-01-31", 96, 30))}, {"buy": meter(when, reader=read_prices)}
    )
    assert days.prices["buy"].tolist() == expected.tolist()


def test_offsets_are_honoured_and_days_are_local(meter):
    local = meter([f"{t}+01:00" for t in times("2024-01-02", 24)])
    utc = meter([f"{t}Z" for t in times("2024-01-01 22:00", 25)])
    days = join_intervals({"pv": utc, "load": local}, {"buy": utc})
    assert days.clock[1:].tolist() == times("2024-01-02", 24)
    assert days.calendar.whole.tolist() == [False, True]
    assert days.series["pv"][1:, 0].tolist() == days.prices["buy"][1:].tolist() == readings(25)[1:]
    with pytest.raises(InputError, match="--timezone"):
        join_intervals({"load": local, "pv": meter([f"{t}+02:00" for t in times("2024-01-02", 48)])}, {})


def test_stamps_with_and_without_offsets_need_the_zone(meter):
    naive, utc = times("2024-07-02", 24), [f"{t}Z" for t in times("2024-07-01 22:00", 24)]
    with pytest.raises(InputError, match="--timezone"):
        join_intervals({"load": meter(naive)}, {"buy": meter(utc)})
    zone = {"timezone": "Europe/Vienna"}
    days = join_intervals({"load": meter(naive, **zone)}, {"buy": meter(utc, **zone)})
    assert (days.clock.tolist(), days.prices["buy"].tolist()) == (naive, readings(24))


def test_local_clocks_line_up_across_a_change(meter):
    every_hour = times("2024-03-31", 48)
    changing = meter(every_hour[:2] + every_hour[3:])
    days = join_intervals({"load": changing, "pv": meter(every_hour[24:])}, {})
    assert days.clock[23:].tolist() == every_hour[24:]
    assert days.series["load"][:, 0].tolist() == readings(47)
    assert_array_equal(days.series["pv"][:, 0], [np.nan] * 23 + readings(24))
    with pytest.raises(InputError, match="daylight saving"):
        join_intervals({"load": changing, "pv": meter(every_hour)}, {})


def test_daily_readings(meter):
    hourly = times("2024-03-31", 48)
    series = {"load": meter(hourly[:2] + hourly[3:]), "pv": meter(["2024-03-31", "2024-04-01"])}
    assert join_intervals(series, {}).series["load"][:, 0].tolist() == [
        sum(readings(23)),
        sum(readings(47)[23:]),
    ]
    with pytest.raises(InputError, match="longer period"):
        join_intervals(series, {}, "hour")


def test_named_members_and_their_own_prices(write):
    when, a, b = times("2024-01-01", 24), readings(24), readings(25)[1:]
    load = read_meters(write(lines("time,Bo,Ulkona,Al", when, a, b, b)), members=["al", "Bo", "Cy"])
    assert load.members == ("Al", "Bo")
    path = write(lines("time,Bo,Al", when, [0.3] * 24, [0.2] * 24), "buy.csv")
    days = join_intervals({"load": load}, {"buy": read_prices(path, role="buy", members=load.members)})
    assert days.prices["buy"].tolist() == [[0.2, 0.3]] * 24
