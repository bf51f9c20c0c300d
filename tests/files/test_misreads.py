"""Files that could pass for meter readings or prices, and legal ones that resemble them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pacore import InputError
from pacore.files import ReadOptions, join_intervals, read_meters, read_prices, read_samples
from tests.files.saving import lines, times

pytestmark = pytest.mark.usefixtures("either_size")
WHEN = times("2024-01-10", 144)
HOUR = np.arange(144) % 24
A, B, C, D = np.random.default_rng(3).gamma(2, 0.4, (4, 144)).round(3)
SUN = np.maximum(np.sin((HOUR - 6) * np.pi / 12), 0).round(3) * np.repeat([1, 0.3, 0.8, 0.5, 0.9, 0.6], 24)


@pytest.fixture
def wide(write):
    def read(columns, role=None):
        return read_meters(write(lines(",".join(["time", *columns]), WHEN, *columns.values())), role=role)

    return read


def daily_counter(energy):
    return energy.reshape(6, 24).cumsum(axis=1).ravel()


def with_cell(series, value):
    return np.r_[series[:70], value, series[71:]]


@pytest.mark.parametrize(
    "series",
    [
        with_cell(12000 + A.cumsum(), 0),
        np.r_[A[:70].cumsum(), A[70:].cumsum()],
        daily_counter(A),
        daily_counter(SUN),
        np.roll(daily_counter(A), 6),
    ],
)
def test_a_register_that_sometimes_falls_is_refused(wide, series):
    with pytest.raises(InputError, match=r"Bo rise .* cumulative register"):
        wide({"Al": A, "Bo": series})


@pytest.mark.parametrize(
    "columns",
    [
        {"Al": SUN, "Bo": 0 * A, "Bo (1)": 0 * A, "Day": 0 * A},
        {"Al": SUN, "Bo": 2 * SUN, "Cy": 3 * SUN, "Di": 6 * SUN},
        {"Al": A, "Bo": A, "Cy": A, "Di": A},
        {"Al": A, "Bo": B, "Cy": C, "Di": ((A + B + C) * (1 + (D - 0.8) / 50)).round(3)},
        {"Al": A - 9 * SUN, "Bo": B, "Di": 999 * (HOUR > 19)},
        {"Al": 0 * A + 1, "Bo": 0 * A + 2, "Cy": 0.2 + HOUR // 6 * 0.1, "Di": np.arange(144) // 72},
        {"Al": (1000 * B).round(), "Bo": with_cell((1000 * A).round(), 9999)},
        {"Day": A, "Index": B, "Status": C, "Total Fitness": D},
        {"Day": (1000 * A).round(), "Pod": (1000 * B).round(), "Week": (2 * C).round()},
        {"Anna (E)": A, "Bo (N)": B, "Cem (W)": C},
        {"Anna (50 %)": A, "Apt n° 3": B, "Oak Ct": C, "Piso 1° C": D},
    ],
)
def test_unusual_members_are_read_as_written(wide, columns):
    found = wide(columns)
    assert found.members == tuple(columns)
    assert_array_equal(found.values.T, list(columns.values()))


def test_a_day_of_growing_wind_is_no_register(write):
    wind = np.r_[1.5, 1.25 + np.arange(23) / 4]
    assert_array_equal(read_meters(write(lines("time,A", WHEN[:24], wind))).values[:, 0], wind)


def test_panels_that_rise_all_morning_are_no_register(write):
    quarter = np.arange(192) % 96
    pv = np.where((quarter > 20) & (quarter < 56), quarter - 20.5, 0)
    found = read_meters(write(lines("time,A", times("2024-06-01", 192, 15), pv)), role="pv")
    assert_array_equal(found.values[:, 0], pv)


@pytest.mark.parametrize(
    "extra",
    [
        {"Gesamtverbrauch": A + B + C},
        {"Total consumption": (A + B + C).round(2)},
        {"Mittelwert": ((A + B + C) / 3).round(3), "Summe": A + B + C},
        {"Temp (°C)": D, "Spot ct/kWh": D, "Price (EUR/kWh)": D, "Cost": (9 * D).round(1)},
        {"Pos": np.arange(144), "Godzina": HOUR, "Jour": [t.day for t in WHEN]},
        {"Nr.": np.arange(1, 145), "Stunde": HOUR, "Hour": (HOUR + 2) % 24, "Status": 3 * (D > 2)},
        {"Day": [t.day for t in WHEN], "Month": [1] * 144, "KW": [t.isocalendar().week for t in WHEN]},
        {"Preis": np.where(HOUR < 6, 0.21, 0.32)},
    ],
)
def test_columns_whose_name_and_values_are_no_members(wide, extra):
    found = wide({"Al": A, "Bo": B, **extra, "Cy": C})
    assert found.members == ("Al", "Bo", "Cy")
    assert_array_equal(found.values.T, [A, B, C])


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"Community": A + B + C}, '"Community" is the sum'),
        ({"Community": with_cell((A + B + C).round(1), np.nan)}, '"Community" is the sum'),
        ({"Typical": ((A + B + C) / 3).round(3)}, '"Typical" is the mean'),
        ({"Community": A + B + C, "Typical": (A + B + C) / 3}, '"Community" is the sum'),
        ({"Price": D}, '"Price" could be a member or another quantity'),
        ({"Kosten": D}, '"Kosten" could be a member or another quantity'),
        ({"Load": D}, "several value columns"),
        ({"Di (W)": D}, "states no unit"),
        ({"Al (1)": A}, "repeats the readings of Al"),
        ({"Di": with_cell(D, -9999)}, "Di has -9999 at 2024-01-12 22:00"),
        ({"Di": with_cell(D, 999.9)}, "code for a missing value"),
        ({"Di (kWh)": with_cell((1000 * D).round(), 65535)}, "code for a missing value"),
    ],
)
def test_doubtful_columns_are_refused_with_their_cause(wide, extra, cause):
    with pytest.raises(InputError, match=cause):
        wide({"Al": A, "Bo": B, "Cy": C, **extra})


def test_a_named_total_of_two_members_or_of_one_profile(wide):
    assert wide({"Al": SUN, "Bo": 2 * SUN, "Gesamterzeugung": 3 * SUN}).members == ("Al", "Bo")


def test_a_second_download_in_a_folder(write):
    write(lines("Nr.,time,kWh,Temp (°C)", range(100), WHEN[:100], A[:100], B[:100]), "all/Anna.csv")
    folder = write(lines("time,kWh", WHEN, B), "all/Anna (1).csv").parent
    assert_array_equal(read_meters(folder).values[:100].T, [A[:100], B[:100]])
    write(lines("time,kWh", WHEN, A), "all/Anna (1).csv")
    with pytest.raises(InputError, match="remove the copy"):
        read_meters(folder)


def test_a_footer_and_missing_readings(write):
    footer = "Summe,1,2\nMittelwert,1,2\nMaximum,1,2\n\nErstellt am 17.01.2024\n"
    found = read_meters(write(lines("time,Al,Bo", WHEN, A, ["k.A.", *B[1:]]) + footer))
    assert_array_equal(found.values.T, [A, [np.nan, *B[1:]]])


@pytest.mark.parametrize("header", ["valid from", "Gültig ab", "from"])
def test_a_tariff_holds_until_the_next(wide, write, header):
    tariff = read_prices(write(f"{header},ct/kWh\n2023-07-01,30\n2024-01-12,35\n2023-01-01,25\n", "buy.csv"))
    days = join_intervals({"load": wide({"Al": A})}, {"buy": tariff})
    assert days.prices["buy"].tolist() == [0.3] * 48 + [0.35] * 96


def test_a_tariff_does_not_hold_before_its_date(wide, write):
    tariff = read_prices(write("valid from,price\n2024-01-12,0.35\n", "buy.csv"))
    days = join_intervals({"load": wide({"Al": A})}, {"buy": tariff})
    assert_array_equal(days.prices["buy"], [np.nan] * 48 + [0.35] * 96)


@pytest.mark.parametrize("hours", [range(24), range(1, 25), [f"{hour}:00" for hour in range(24)]])
def test_a_time_of_use_tariff_follows_the_local_clock(write, hours):
    path = write(lines("hour,price", hours, A[:24]), "buy.csv")
    when = [t for t in times("2024-03-30", 144, 30) if (t.day, t.hour) != (31, 2)]
    load = read_meters(write(lines("time,Al", when, B[:142])))
    days = join_intervals({"load": load}, {"buy": read_prices(path)})
    assert days.prices["buy"].tolist() == [A[t.hour] for t in when]

    utc = write(lines("time,Al", [f"{t}Z" for t in WHEN], B))
    with pytest.raises(InputError, match="--timezone"):
        join_intervals({"load": read_meters(utc)}, {"buy": read_prices(path)})
    zone = ReadOptions(timezone="Europe/Vienna")
    days = join_intervals({"load": read_meters(utc, zone)}, {"buy": read_prices(path, zone)})
    assert_allclose(days.prices["buy"], np.roll(np.tile(A[:24], 6), -1))  # from 01:00 in Vienna


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,price\n2024-01-01,0.3\n2024-07-01,0.35\n", "valid from"),
        ("from,price\n06:00,0.3\n22:00,0.2\n", "each local hour"),
        (lines("time,price", WHEN, with_cell(A, -9999)), "code for a missing value"),
    ],
)
def test_doubtful_prices_are_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_prices(write(text))


def test_meters_given_as_a_game_point_to_the_community(write):
    for text in (lines("timestamp,A,B,C", WHEN, A, B, C), lines("time,member,value", WHEN, "A" * 144, A)):
        with pytest.raises(InputError, match="pacore community"):
            read_samples(write(text))
