from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pacore import InputError
from pacore.files import ReadOptions, join_intervals, read_meters, read_prices
from tests.files.saving import STYLES, lines, readings, times

pytestmark = pytest.mark.usefixtures("either_size")
QUARTERS = times("2024-01-13", 8, 15)
VALUES = readings(8)


@pytest.mark.parametrize("style", STYLES)
def test_wide_long_and_folder_agree_in_every_style(tmp_path, style):
    save, when = STYLES[style].save, times("2024-01-13 11:00", 3)
    values = {"Zoë": [1000.5, 0.25, 2.0], "Unit 2": [0.5, None, 0.0]}
    wide = save(
        tmp_path / "wide",
        ["Zoë", "TimeStamp", "Unit 2"],
        list(zip(values["Zoë"], when, values["Unit 2"], strict=True))[::-1],
    )
    rows = [[name, own[k], when[k]] for name, own in values.items() for k in range(3) if own[k] is not None]
    long = save(tmp_path / "long", ["Member", "kWh", "Time"], rows)
    (folder := tmp_path / "exports").mkdir()
    for name, own in values.items():
        save(folder / f"{name}.CSV", ["Date", "Consumption (kWh)"], list(zip(when, own, strict=True)))
    for path in (wide, long, folder):
        found = read_meters(path)
        assert (found.members, found.clock.tolist(), found.seconds) == (("Unit 2", "Zoë"), when, 3600)
        assert_array_equal(found.values, [[0.5, 1000.5], [np.nan, 0.25], [0, 2]])


@pytest.mark.parametrize(
    ("header", "option", "factor"),
    [
        ("time,A", None, 1),
        ("time,A", "wh", 1e-3),
        ("time,A", "MW", 250),
        ("time,A (kW)", None, 0.25),
        ("time,A [W]", "W", 0.25e-3),
        ("time,A K Wh", None, 1),
        ("time,A_MWh", None, 1000),
        ("time,A_W", None, 0.25e-3),
        ("time,A\n,Wh", None, 1e-3),
        ("Readings in Wh for January\ntime,A", None, 1e-3),
        ("Unit,kW\ntime,A", None, 0.25),
        ("Peak power (kW),11\nRoof of 5 kW\ntime,A", None, 1),
    ],
)
def test_units(write, header, option, factor):
    found = read_meters(write(lines(header, QUARTERS, VALUES)), ReadOptions(unit=option))
    assert found.members == ("A",)
    assert_allclose(found.values[:, 0], np.array(VALUES) * factor, rtol=1e-15)


def test_a_unit_is_checked(write):
    with pytest.raises(InputError, match="is in kW, but --unit is kWh"):
        read_meters(write(lines("time,A (kW)", QUARTERS, VALUES)), ReadOptions(unit="kWh"))
    with pytest.raises(InputError, match="power or energy"):
        read_meters(write(lines("time,power", QUARTERS, VALUES)))


def test_the_role_or_the_option_chooses_among_columns(write):
    path = write(lines("time,Import (kWh),Export (kWh),Status", QUARTERS, VALUES, VALUES[::-1], ["ok"] * 8))
    with pytest.raises(InputError, match="--column"):
        read_meters(path)
    assert read_meters(path, role="load").values[:, 0].tolist() == VALUES
    assert read_meters(path, role="pv").values[:, 0].tolist() == VALUES[::-1]
    swapped = ReadOptions(column="load=export,pv=import")
    assert read_meters(path, swapped, "pv").values[:, 0].tolist() == VALUES
    with pytest.raises(InputError, match="none named exprot"):
        read_meters(path, ReadOptions(column="exprot"), "load")


def test_consumption_is_not_taken_for_generation(write):
    with pytest.raises(InputError, match="given as --pv"):
        read_meters(write(lines("time,Consumption,Generation", QUARTERS, VALUES, [""] * 8)), role="pv")
    with pytest.raises(InputError, match="negative"):
        read_meters(write(lines("time,A", QUARTERS, [-value for value in VALUES])), role="pv")


def test_members_with_telling_names_stay_members(write):
    names = ["1001", "Cost centre", "Home", "Ora", "Pod", "Solar farm", "W"]
    text = lines(f"time,{','.join(names)},Total", QUARTERS, *[VALUES] * 7, [7 * value for value in VALUES])
    assert read_meters(write(text)).members == tuple(names)


def test_numbered_members_of_a_long_table(write):
    found = read_meters(
        write(lines("time,meter,value", QUARTERS * 2, ["010"] * 8 + ["002"] * 8, VALUES + VALUES[::-1]))
    )
    assert (found.members, found.values[:, 1].tolist()) == (("002", "010"), VALUES)


def test_overlapping_exports_that_agree(write):
    when = times("2024-10-27", 6)
    found = read_meters(write(lines("time,A", when + when[1:], VALUES[:6] + VALUES[1:6])))
    assert (found.clock.tolist(), found.values[:, 0].tolist()) == (when, VALUES[:6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("time,A", QUARTERS, np.cumsum(VALUES)), "cumulative register"),
        (lines("time,A", [*QUARTERS[:7], QUARTERS[0]], VALUES), "also on line 2"),
        (lines("time,A", [*QUARTERS[:7], "2024-01-13 01:50"], VALUES), "line 9.*out of step"),
        (lines("time,A", times("2024-01-12", 8, 7), VALUES), "divide a day"),
        (lines("time,A", QUARTERS[:1], [1]), "only time stamp"),
        (lines("time,A", QUARTERS, [*VALUES[:7], "inf"]), 'line 9, column "A"'),
        (lines("time,A", QUARTERS, ["2 kWh"] * 8), 'line 2, column "A"'),
        (lines("time,A,a", QUARTERS, VALUES, VALUES), "more than once"),
        (lines("time,A,B,Load", QUARTERS, VALUES, VALUES, VALUES), "--column"),
        (lines("time,A,Total", QUARTERS, VALUES, VALUES[::-1]), "not the sum"),
        (lines("A,B", VALUES, VALUES), "no column of dates"),
        (lines("", QUARTERS, VALUES), "no header"),
        ("date,hour,kWh\n2024-01-01,1,1\n2024-01-01,2,1\n", "--stamps"),
    ],
)
def test_bad_meter_files_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_meters(write(text), role="load")


HOURS = times("2024-01-13", 48)
ENDS = times("2024-01-13 01:00", 48)


@pytest.mark.parametrize(
    ("header", "columns", "option"),
    [
        ("time", [ENDS], "end"),
        ("Interval end", [ENDS], None),
        ("Messzeitpunkt", [ENDS], None),
        ("Horodate", [HOURS], "start"),
        ("end,start", [ENDS, HOURS], "end"),
        ("time", [[end - timedelta(seconds=1) for end in ENDS]], None),
        ("date,hour", [[t.date() for t in HOURS], [t.hour + 1 for t in HOURS]], None),
        ("date,hour", [[t.date() for t in HOURS], [t.hour for t in HOURS]], None),
        ("date,time", [[t.date() for t in HOURS], [f"{t.hour + 1}:00" for t in HOURS]], None),
        ("date,time", [[t.date() for t in HOURS], [t.time() for t in ENDS]], None),
        (
            "date,from,to",
            [[t.date() for t in HOURS], [t.time() for t in HOURS], [t.time() for t in ENDS]],
            None,
        ),
        ("date,time", [[t.date() for t in HOURS], [f"{t:%H}:00-{t.hour + 1:02}:00" for t in HOURS]], None),
    ],
)
def test_which_end_a_stamp_marks(write, header, columns, option):
    found = read_meters(write(lines(f"{header},kWh", *columns, readings(48))), ReadOptions(stamps=option))
    assert (found.clock.tolist(), found.values[:, 0].tolist()) == (HOURS, readings(48))


CHANGES = [
    ("Europe/Vienna", "2024-03-31", 23),
    ("Europe/Vienna", "2024-10-27", 25),
    ("Europe/London", "2024-03-31", 23),
    ("America/Chicago", "2024-11-03", 25),
    ("Australia/Sydney", "2024-10-06", 23),
]


@pytest.mark.parametrize(("zone", "day", "hours"), CHANGES)
@pytest.mark.parametrize("stamps", ["start", "end", "end on the old clock"])
def test_days_when_the_clocks_change_are_whole(write, zone, day, hours, stamps):
    step, count = timedelta(minutes=30), 2 * (hours + 24)
    midnight = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    local = [(midnight + k * step).astimezone(ZoneInfo(zone)) for k in range(count + 1)]
    naive = [t.replace(tzinfo=None) for t in local]
    written = {"start": naive[:-1], "end": naive[1:]}.get(stamps, [t + step for t in naive[:-1]])
    values = readings(count)
    files = [
        (lines("time,A,B", written, values, values), None),
        (lines("time,A,B", written, values, values), zone),
        (lines("time,member,value", written[::-1] * 2, "A" * count + "B" * count, values[::-1] * 2), None),
        (lines("time,A,B", local[:-1] if stamps == "start" else local[1:], values, values), None),
    ]
    for text, timezone in files:
        found = read_meters(write(text), ReadOptions(stamps=stamps.split()[0], timezone=timezone))
        days = join_intervals({"load": found}, {}, "day")
        assert np.bincount(days.periods).tolist() == [2 * hours, count - 2 * hours]
        assert days.calendar.whole.tolist() == [True, True]
        assert days.series["load"].T.tolist() == [values, values]
        assert join_intervals({"load": found}, {}, "hour").calendar.whole.sum() == hours + 24
        if timezone or stamps == "start":
            assert days.clock.tolist() == naive[:-1]


def test_numbered_hours_of_a_long_day_need_the_zone(write):
    path = write(lines("Fecha,Hora,kWh", ["27/10/2024"] * 25, range(1, 26), readings(25)))
    with pytest.raises(InputError, match="--timezone"):
        read_meters(path)
    found = read_meters(path, ReadOptions(timezone="Europe/Madrid"))
    assert [t.hour for t in found.clock.tolist()] == [0, 1, 2, *range(2, 24)]


def test_a_time_that_the_zone_skips_is_refused(write):
    with pytest.raises(InputError, match="line 4: 2024-03-31 02:00 does not exist"):
        read_meters(
            write(lines("time,A", times("2024-03-31", 8), VALUES)), ReadOptions(timezone="Europe/Rome")
        )


@pytest.mark.parametrize(
    ("header", "divisor"),
    [
        ("price", 1),
        ("buy_usd_per_kwh", 1),
        ("Price (EUR/MWh)", 1000),
        ("Preis ct/kWh", 100),
        ("rate p/kWh", 100),
    ],
)
def test_price_units(write, header, divisor):
    found = read_prices(write(lines(f"time,{header}", QUARTERS, range(-4, 4))), ReadOptions(unit="W"))
    assert found.values[:, 0].tolist() == [price / divisor for price in range(-4, 4)]


def test_ends_said_for_the_meters_do_not_shift_the_prices(write):
    ends = ReadOptions(stamps="end", price_unit="kWh")
    with pytest.raises(InputError, match="start or end"):
        read_prices(write(lines("time,price", HOURS, readings(48))), ends)
    for header, when in (("start", HOURS), ("time", ENDS), ("time", HOURS[::24])):
        assert (
            read_prices(write(lines(f"{header},price", when, readings(len(when)))), ends).clock[0] == HOURS[0]
        )


def test_an_offset_in_the_header(write):
    found = read_meters(write(lines("time (UTC+1),A", QUARTERS, VALUES)))
    assert (found.clock[0], found.starts[0]) == (QUARTERS[0], datetime(2024, 1, 12, 23))


def test_a_folder_skips_documents_but_no_member(write):
    for name in ("a.b.csv.gz", "c", "README.txt", ".hidden", "map.pdf"):
        folder = write(lines("time,kWh", QUARTERS, VALUES), f"all/{name}").parent
    assert read_meters(folder).members == ("a.b", "c")


def test_prices_as_numbers_and_by_role(write):
    assert [read_prices(price) for price in (0, "-0.05", "0,25", "1.234", "1e-2")] == [
        0,
        -0.05,
        0.25,
        1.234,
        0.01,
    ]
    for price in (np.nan, "nan", "inf", "1,234", "absent.csv"):
        with pytest.raises(InputError, match="--buy"):
            read_prices(price, role="buy")
    path = write(lines("time,Buy price per kWh,Sell price per kWh", QUARTERS, VALUES, VALUES[::-1]))
    assert read_prices(path, role="sell").values[:, 0].tolist() == VALUES[::-1]
