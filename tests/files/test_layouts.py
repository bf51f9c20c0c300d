"""Profiles, users' layouts, and `pacore inspect`."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pacore import InputError
from pacore.cli import main
from pacore.files import ReadOptions, read_meters, read_prices
from pacore.files.meters.layout import for_role, profiles
from pacore.files.names import header_key
from tests.files.saving import lines, times

HALVES = times("2024-03-04", 48, 30)
A, B, C = np.random.default_rng(8).gamma(2, 0.3, (3, 48)).round(3)


def cells(values):
    return ",".join(map(str, values))


NEM12 = f"""100,NEM12,202403060900,FROM,TO
200,6001234567,E1E2B1Q1,E1,E1,N1,M7,KWH,30,
300,20240304,{cells(A)},A,,,20240305010000,
200,6001234567,E1E2B1Q1,E2,E2,N2,M7,Wh,30,
300,20240304,{cells((1000 * C).round())},A,,,20240305010000,
200,6001234567,E1E2B1Q1,B1,B1,N1,M7,kWh,30,
300,20240304,{cells(B)},A,,,20240305010000,
200,6001234567,E1E2B1Q1,Q1,Q1,,M7,kvarh,30,
300,20240304,{cells(C)},A,,,20240305010000,
900
"""
AUSGRID = "\n".join(
    [
        "Customer,Generator Capacity,Postcode,Consumption Category,date,"
        + cells(f"{t.hour}:{t:%M}" for t in [*HALVES[1:], HALVES[0]]),
        *(
            f"12,1.5,2000,{channel},4/03/2024,{cells(own)}"
            for channel, own in (("GC", A), ("CL", C), ("GG", B))
        ),
    ]
)
RANGES = [f"{start} to {end}" for start, end in zip(HALVES, times("2024-03-04 00:30", 48, 30), strict=True)]
GREEN_BUTTON = "\n".join(
    "Data for period starting: 2024-03-04 00:00:00 for 24 hours\n"
    + lines(
        f"Energy {way} time period,Usage {way}(Real energy in kilowatt-hours),Reading quality",
        RANGES,
        own.round(3),
        [""] * 48,
    )
    for way, own in (("Delivered", A + C), ("Received", B))
)
EXPORTS = {"Al": NEM12, "Bo": AUSGRID, "Cy": GREEN_BUTTON}


@pytest.mark.usefixtures("either_size")
def test_a_folder_of_different_operators_serves_as_load_and_pv(write):
    for name, text in EXPORTS.items():
        folder = write(text, f"all/{name}.csv").parent
    for role, expected in (("load", A + C), ("pv", B)):
        found = read_meters(folder, role=role)
        assert (found.members, found.clock.tolist()) == (tuple(EXPORTS), HALVES)
        assert_allclose(found.values.T, [expected] * 3)


def test_nem12_is_in_market_time_and_its_null_readings_are_gaps(write):
    nulls = NEM12.replace(
        f"{cells(B)},A,,,20240305010000,", f"{cells(B)},V,,,20240305010000,\n400,1,2,N,,\n400,3,48,A,,"
    )
    found = read_meters(write(nulls), ReadOptions(timezone="Australia/Sydney"), "pv")
    assert found.clock[0] == np.datetime64("2024-03-04T01:00")  # Sydney is on summer time
    assert_allclose(found.values[:, 0], [np.nan, np.nan, *B[2:]])
    with pytest.raises(InputError, match="line 3 does not hold one reading for each interval"):
        read_meters(write(NEM12.replace(cells(A), cells(A[1:]))), role="load")
    with pytest.raises(InputError, match="--where"):
        read_meters(write(NEM12))


def test_no_header_fits_two_profiles():
    spans = []
    for profile in profiles():
        layout = for_role(profile, "load")
        spans.append(
            [set(map(header_key, names)) for names in (layout.header, layout.header + layout.optional)]
        )
    for k, (least, most) in enumerate(spans):
        assert not [other for other, its_most in spans[:k] if least | other <= most & its_most]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_written_layout_reads_the_same(write, tmp_path, name, capsys):
    path, layout = write(EXPORTS[name]), tmp_path / "layout.toml"
    assert main(["inspect", str(path), "--write-layout", str(layout), "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)["read"]
    assert [(own["role"], own["total_kwh"]) for own in shown] == [
        ("load", pytest.approx((A + C).sum())),
        ("pv", pytest.approx(B.sum())),
    ]
    found = read_meters(path, ReadOptions(layout=layout), "pv")
    assert found.provenance[0].layout.name == str(layout)
    assert_allclose(found.values.T, [B])


def test_a_layout_says_what_inference_cannot(write):
    stamps = [f"{t:%H%M}#{t:%j}#{t:%Y}" for t in times("2024-03-04 00:30", 48, 30)]
    path = write("a,b,c,d\n" + lines("T,way,x,y", stamps * 2, "I" * 48 + "O" * 48, [*A, *B], [*C, *C]))
    layout = (
        'time = "T"\nformat = "%H%M#%j#%Y"\nstamps = "end"\nzone = "UTC+1"\nunit = "kW"\nvalues = ["x", 4]\n'
    )
    options = ReadOptions(
        layout=write(layout + 'load.where.way = "I"\npv.where.way = "O"', "own.toml"), timezone="UTC"
    )
    for role, own in (("load", A), ("pv", B)):
        found = read_meters(path, options, role)
        assert found.clock[0] == np.datetime64("2024-03-03T23:00")
        assert_allclose(found.values[:, 0], (own + C) / 2)
    # The same options serve the command's other files.
    assert_allclose(
        read_prices(write(lines("time,price", HALVES, A), "buy.csv"), options, "buy").values.T, [A]
    )
    with pytest.raises(InputError, match="lacks a column"):
        read_meters(write(lines("time,kWh", HALVES, A), "other.csv"), options, "load")


def test_a_layout_chooses_one_of_two_tables(write):
    days = ["2024-03-04 00:00", *[""] * 47]
    path = write(lines("from,kWh,from,kWh", days, [9.5, *[""] * 47], HALVES, A))
    with pytest.raises(InputError, match="time = 3 and values = 4"):
        read_meters(path)
    assert_allclose(
        read_meters(path, ReadOptions(layout=write("time = 3\nvalues = 4", "own.toml"))).values.T, [A]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("vaules = 2", "unknown field vaules"),
        ('stamps = "middle"', "field stamps"),
        ("values = ", "not a layout"),
        ("load = 3", "not a layout"),
        ("where = 3", "not a layout"),
        ("values = 9", "needs a column"),
        ('unit = "J"', "unit"),
        ('zone = "Mars"', "zone"),
        ('format = "%Q"', "format"),
        ("header_row = 900", "header_row"),
        ('where.kWh = "x"', "no rows where"),
    ],
)
def test_a_faulty_layout_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_meters(write(lines("time,kWh", HALVES, A)), ReadOptions(layout=write(text, "own.toml")), "load")


def test_inspect_shows_what_was_read_and_left_out(write, capsys):
    path = write(lines("time,Al,Bo,Out (°C),Total", HALVES, A, B, C, (A + B).round(3)))
    assert main(["inspect", str(path)]) == 0
    assert capsys.readouterr().out == (
        "data.csv: 2 members (Al, Bo), 48 intervals of 30 minutes from 2024-03-04 00:00 to 2024-03-04 23:30, "
        f"{(A + B).sum():.3f} kWh in all; unit kWh (assumed).\n"
        "  Left out: Out (°C) (another quantity); Total (a total).\n"
    )
    assert main(["inspect", str(write(lines("time,Spot EUR/MWh", HALVES, 100 * A)))]) == 0
    assert f"{A.mean() / 10:.4g} per kWh on average; unit per MWh" in capsys.readouterr().out
