"""Real exports, against totals taken with the standard library from hand-picked rows and columns."""

import csv
import gzip
import json
import re
from functools import partial

import numpy as np
import pytest

from pacore import InputError, energy, files
from pacore.files import ReadOptions, join_intervals, read_meters, read_prices

# Encoding, separator, lines above the data, the value's column, kWh per unit, and the first interval's start.
EXPORTS = {
    "at_graz_spring_dst": ("utf-8", ";", 1, 2, 1, "2026-03-27T23:45"),
    "at_kaernten_latin1": ("latin-1", ";", 9, 2, 1, "2023-11-16T00:00"),
    "at_netznoe_energy_community": ("utf-8", ";", 1, 1, 1, "2024-01-01T00:00"),
    "at_netznoe_feed_in": ("utf-8", ";", 1, 1, 1, "2024-01-01T00:00"),
    "at_vorarlberg_utf16": ("utf-16-le", ";", 4, 2, 1, "2023-08-15T00:00"),
    "es_distributor_hourly": ("utf-8", ";", 1, 3, 1, "2020-02-18T00:00"),
    "fr_enedis_load_curve": ("utf-8", ";", 3, 1, 0.5 / 1000, "2022-10-28T23:30"),
    "uk_octopus": ("utf-8", ",", 1, 0, 1, "2023-03-25T00:00"),
    "us_greenbutton_sdge": ("utf-8", ",", 14, 4, 1, "2022-11-01T00:00"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_reading_of_an_export(shared, name):
    encoding, separator, above, column, factor, start = EXPORTS[name]
    path = shared / "data" / "formats" / f"{name}.csv"
    rows = csv.reader(path.read_text(encoding).splitlines()[above:], delimiter=separator)
    expected = [float(row[column].replace(",", ".") or "nan") * factor for row in rows]
    found = read_meters(path, role="pv" if "feed_in" in name else "load")
    assert (found.members, found.clock[0]) == ((name,), np.datetime64(start))
    np.testing.assert_allclose(found.values[:, 0], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "intervals"),
    [
        ("fr_enedis_load_curve", [48, 50, 48, 46]),
        ("uk_octopus", [48, 46, 48, 48, 50, 48]),
        ("us_greenbutton_sdge", [24] * 5 + [25] + [24] * 24),
        ("at_netznoe_feed_in", [96] * 7),
    ],
)
def test_whole_days(shared, name, intervals):
    found = read_meters(shared / "data" / "formats" / f"{name}.csv", role="pv" if "feed" in name else "load")
    days = join_intervals({"load": found}, {})
    assert np.bincount(days.periods)[days.calendar.whole].tolist() == intervals


@pytest.mark.parametrize(
    ("name", "cause"),
    [("au_ausgrid_solar_home_wide", "Consumption Category"), ("at_netznoe_energy_community", "--column")],
)
def test_refusals_name_their_cause(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        read_meters(shared / "data" / "formats" / f"{name}.csv")


def test_a_year_of_homes(shared):
    paths = {name: shared / "data" / "citylearn2022" / f"{name}.csv.gz" for name in ("load", "pv", "prices")}
    meters = {name: read_meters(paths[name], role=name) for name in ("load", "pv")}
    days = join_intervals(meters, {"prices": read_prices(paths["prices"], role="buy")})
    assert (days.calendar.whole.tolist(), len(meters["load"].members)) == ([True] * 365, 17)
    for name, found in (days.series | days.prices).items():
        with gzip.open(paths[name], "rt") as file:
            expected = [float(cell) for row in list(csv.reader(file))[1:] for cell in row[1:]]
        assert found.ravel().tolist() == expected


def test_days_with_blank_readings_are_counted(shared):
    actual = shared / "data" / "gefcom2014_wind" / "actual.csv.gz"
    days = energy.aggregation(actual, actual, 0.02, 0.01)
    assert (len(days), days.left_out) == (692, 39)


CAUSES_IN_PLACE_OF_READINGS = {
    "price-two-areas.csv",
    "member-trailing-dot.csv",
    "side-by-side-tables.csv",
    "side-by-side-daily-first.csv",
    "duplicate-usage-headers.csv",
}


@pytest.mark.usefixtures("either_size")
def test_layouts_of_public_exports(shared):
    folder = shared / "data" / "cases"
    for case in json.loads((folder / "expected.json").read_text("utf-8")):
        read = partial(getattr(files, case["call"]), folder / case["file"], ReadOptions(**case["options"]))
        if case["file"] in CAUSES_IN_PLACE_OF_READINGS:
            with pytest.raises(InputError, match=re.escape(case["or_refuse_naming"])):
                read(case["role"])
            continue
        found, expected = read(case["role"]), case["expect"]
        assert (found.seconds, len(found.values), str(found.clock[0])) == (
            expected["interval_seconds"],
            expected["intervals"],
            expected["first_start"],
        )
        if "members" in expected:
            assert (
                list(found.members) == expected["members"]
                or len(found.members) == len(expected["members"]) == 1
            )
            assert found.values.sum() == pytest.approx(expected["total_kwh"], abs=1e-6)
        else:
            np.testing.assert_allclose(found.values[:, 0], expected["prices_per_kwh"], rtol=1e-12)
