"""Exports of operators that have no profile are read right, or refused with a remedy that works."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from pacore import InputError
from pacore.files import ReadOptions, account, read_meters, read_prices
from tests.files.saving import lines, times

WHEN = times("2024-02-14", 48)
DAYS = ["2024-02-14", "2024-02-15"]
HOUR = np.arange(48) % 24
A, B, C = np.random.default_rng(5).gamma(2, 0.3, (3, 48)).round(3)
WEATHER = (9 + 5 * np.sin((HOUR - 9) * np.pi / 12)).round(1)
NIGHT = (HOUR < 7) | (HOUR > 21)


def same(cell, count=48):
    return [cell] * count


def stacked(header, labels, *series):
    return lines(header, WHEN * len(series), np.repeat(labels, 48), np.concatenate(series))


def day_rows(header, series, *labels):
    rows = (
        ",".join(map(str, [*labels, day, *own])) for day, own in zip(DAYS, series.reshape(2, -1), strict=True)
    )
    return "\n".join([header, *rows]).strip() + "\n"


ENDS = ",".join(f"{(hour + 1) % 24}:00" for hour in range(24))
STARTS = ",".join(f"{hour:02}:00" for hour in range(24))
PLAIN = lines("czas,zużycie", WHEN, A)

# Each holds the consumption A.
READ = {
    "an ID and a constant": lines("nr PPE,czas,U,zużycie", same(590000000000000017), WHEN, same(230), A),
    "an empty column": lines("czas,oddanie,zużycie", WHEN, same(""), A),
    "a row number and an hour": lines("lp,czas,godz,zużycie", range(1, 49), WHEN, HOUR, A),
    "watts in a text column": lines("czas,typ,x", WHEN, same("Moc czynna [W]"), (1000 * A).round()),
    "a unit in a column of another name": lines("czas,x,jednostka", WHEN, (1000 * A).round(), same("Wh")),
    "a row of units": lines("czas,zużycie,napięcie\n,[Wh],[V]", WHEN, (1000 * A).round(), 230 + B),
    "rows by direction": stacked("time,flow,kWh", ["Grid export", "Grid import"], B, A),
    "rows by OBIS code": stacked("time,kod,kWh", ["1-1:2.29.0", "1-1:1.29.0", "1-1:3.29.0"][:2], B, A),
    "rows by sign": stacked("time,kod,kWh", ["A+", "A-"], A, B),
    "reactive rows": stacked("time,kind,value", ["Active import (kWh)", "Reactive import (kvarh)"], A, B),
    "a name column of directions": stacked("time,name,kWh", ["import", "export"], A, B),
    "a meter for each direction": lines(
        "time,meter,flow,kWh",
        WHEN * 2,
        same(70001) + same(70002),
        same("Bezug") + same("Einspeisung"),
        [*A, *B],
    ),
    "tariffs that take turns in rows": lines(
        "time,register,kWh", WHEN, np.where(NIGHT, "Import low", "Import high"), A
    ),
    "a meter that is replaced": lines("time,meter,kWh", WHEN, same("X100234", 20) + same("X100777", 28), A),
    "gas and weather by their units": lines("time,Strom (kWh),Gaz (m³),Ute (°C)", WHEN, A, B, WEATHER),
    "a register beside the energy": lines("time,Zählerstand,Verbrauch", WHEN, (900 + A.cumsum()).round(3), A),
    "whole days of ends": lines("czas,zużycie", times("2024-02-14 01:00", 48), A),
    "numbered hours": lines("data,godzina,zużycie", np.repeat(DAYS, 24), HOUR + 1, A),
    "a date in its first row only": lines(
        "date,time,kWh", np.where(HOUR, "", np.repeat(DAYS, 24)), [f"{h}:00" for h in HOUR], A
    ),
    "starts across": day_rows(f"dag,{STARTS}", A),
    "ends across, with a total": day_rows(f"id,dag,{ENDS},Total", np.c_[A.reshape(2, 24), [9, 9]], 1234567),
    "ends across, backwards": day_rows("dag," + ",".join(ENDS.split(",")[::-1]), A.reshape(2, 24)[:, ::-1]),
    "numbered hours across": day_rows("dag," + ",".join(f"H{h:02}" for h in range(1, 25)), A),
    "directions across": day_rows(f"flow,dag,{STARTS}", A, "Import") + day_rows("", B, "Export"),
    "days across": lines(f"hour,{','.join(DAYS)}", STARTS.split(","), A[:24], A[24:]),
    "a repeated header": lines("czas,zużycie", WHEN[:30], A[:30]) + lines("czas,zużycie", WHEN[30:], A[30:]),
    "blocks by direction": "Einspeisung\n"
    + lines("time,kWh", WHEN, B)
    + "\nBezug\n"
    + lines("time,kWh", WHEN, A),
    "a total without a label": PLAIN + f",{A.sum():.3f}\n",
    "totals among the rows": lines(
        "czas,zużycie", [*WHEN[:24], "Total", *WHEN[24:]], [*A[:24], 7.5, *A[24:]]
    ),
    "notes beside the table": lines(
        "czas,zużycie,,,", WHEN, A, same(""), ["Suma", *same("", 47)], [31.5, *same("", 47)]
    ),
    "a named note": lines("czas,zużycie,,Suma", WHEN, A, same(""), [31.5, *same("", 47)]),
    "a unit glued to the name": lines("czas,energiaWh", WHEN, (1000 * A).round()),
    "a unit below the table": lines("czas,x", WHEN, (1000 * A).round()) + "\nAll values in Wh\n",
    "a unit among the meter's details": "Licznik,123456,Jednostka,Wh\n\n"
    + lines("czas,x", WHEN, (1000 * A).round()),
    "units under a second name for the time": lines(
        "Date,Value,Temp\nTime,Wh,°C", WHEN, (1000 * A).round(), WEATHER
    ),
    "gas in kWh": lines("time,Strom (kWh),Gas (kWh)", WHEN, A, B),
    "daily rows": lines(
        "from,to,kWh", [WHEN[0], *WHEN], [WHEN[24], *times("2024-02-14 01:00", 48)], [7.5, *A]
    ),
}


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("kind", READ)
def test_structure_settles_it(write, kind):
    found = read_meters(write(READ[kind]), role="load")
    assert found.clock.tolist() == WHEN
    assert_allclose(found.values.T, [A])


HALF = (A / 2).round(4)
# The cause, and the options under which the file gives A.
ASKED = {
    "tariffs in columns": (
        lines("czas,dzień,noc", WHEN, A * ~NIGHT, A * NIGHT),
        "dzień",
        {"column": "dzień+noc"},
    ),
    "blank tariffs": (
        lines("czas,dzień,noc", WHEN, np.where(NIGHT, "", A), np.where(NIGHT, A, "")),
        "noc",
        {"column": "dzień+noc"},
    ),
    "phases": (lines("time,P L1,P L2", WHEN, HALF, HALF), "P L1", {"column": "P L1+P L2"}),
    "a meter's ID beside two series": (
        lines("ppe,czas,pobór,oddanie", same("PL0037000012"), WHEN, A, B),
        "oddanie",
        {"column": "pobór"},
    ),
    "gas": (
        lines("time,Electricity usage,Gas", WHEN, A, B).replace("Gas", "Plyn"),
        "Plyn",
        {"column": "Electricity"},
    ),
    "consumption beside generation": (
        lines("aika,Kulutus (kWh),Tuotanto (kWh)", WHEN, A, B * ~NIGHT),
        "Tuotanto",
        {"column": "Kulutus"},
    ),
    "consumption beside no generation": (
        lines("aika,Kulutus,Tuotanto", WHEN, A, same(0)),
        "Tuotanto",
        {"column": "Kulutus"},
    ),
    "an inverter's energy and power": (lines("t,E,P\n,[kWh],[kW]", WHEN, A, B), '"E", "P"', {"column": "E"}),
    "unknown directions": (
        stacked("czas,kierunek,kWh", ["oddanie", "pobór"], B, A),
        "kierunek",
        {"where": "kierunek=pobór"},
    ),
    "unknown directions, one blank": (
        stacked("czas,kierunek,kWh", ["oddanie", "pobór"], np.where(NIGHT, "", B), np.where(NIGHT, A, "")),
        "kierunek",
        None,
    ),
    "numbered channels": (stacked("czas,kanał,kWh", [1, 2], A, B), "kanał", {"where": {"kanał": "1"}}),
    "tariffs in rows": (
        stacked("time,register,kWh", ["Import T1", "Import T2"], HALF, HALF),
        "register",
        {"where": ["register=Import T1+Import T2"]},
    ),
    "untitled blocks": (
        "Licznik A\n" + PLAIN + "Licznik B\n" + lines("czas,zużycie", WHEN, B),
        "block",
        {"where": "block=Licznik A"},
    ),
    "export given as load": (
        lines("time,flow,kWh", WHEN, same("Export"), A),
        "given as --load",
        {"where": "load:flow=Export"},
    ),
    "export named above": (
        "Direction,Export\n\n" + lines("time,status,kWh", WHEN, same("ok"), A),
        "given as --load",
        {"column": "load=kWh"},
    ),
    "a W that may be a status": (
        lines("time,x,stan", WHEN, A, same("W")),
        "unit or a status",
        {"unit": "kWh"},
    ),
    "gas in a unit column": (lines("time,x,jednostka", WHEN, A, same("m3")), "m3", None),
    "numbers across": (
        day_rows("dag," + ",".join(map(str, range(1, 25))), A),
        "members or the intervals",
        None,
    ),
    "two tables": (lines("t,x,t2,y", WHEN, A, times("2024-03-14", 48), B), "two tables", None),
    "a reading without a time": (lines("time,kWh", [*WHEN[:9], "", *WHEN[10:]], A), "line 11", None),
    "readings without times": (lines("time,kWh", [*WHEN[:30], *same("", 18)], A), "line 32", None),
    "other members below": (
        lines("time,Al,Bo", WHEN[:9], A[:9], B[:9]) + lines("time,Al,Cy", WHEN[9:], A[9:], C[9:]),
        "other names",
        None,
    ),
    "a word in place of the first time": (lines("time,kWh", ["soon", *WHEN[1:]], A), "line 2", None),
    "an error in place of a time": (lines("time,kWh", [*WHEN[:47], "#REF!"], A), "#REF!", None),
    "decimal commas among commas": (PLAIN.replace(".", ","), "decimal commas", None),
    "names alike": (stacked("time,member,kWh", ["Ｂo", "Bo"], A, B), "Ｂo", None),
    "members of two steps": (
        lines("time,Al,Bo", WHEN, A, np.where(HOUR % 2, "", B)),
        "Bo has a reading only every 2 hours",
        None,
    ),
}


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("kind", ASKED)
def test_a_question_names_its_cause_and_its_answer_works(write, kind):
    text, cause, answer = ASKED[kind]
    with pytest.raises(InputError, match=cause):
        read_meters(write(text), role="load")
    if answer:
        assert_allclose(read_meters(write(text), ReadOptions(**answer), "load").values.T, [A])


@pytest.mark.parametrize(
    "other", [WEATHER, WEATHER - 9, (WEATHER + B / 9).round(3), (230 + C).round(3), 1 * (C > 1)]
)
def test_another_quantity_among_members_is_a_question_that_their_names_settle(write, other):
    path = write(lines("time,Al,Ulkona,Bo", WHEN, A, other, B))
    with pytest.raises(InputError, match='"Ulkona" could be a member or another quantity'):
        read_meters(path, role="load")
    found = read_meters(path, role="load", members=["bo", "Al"])
    assert_allclose(found.values.T, [A, B])
    assert (found.members, account(found)["left_out"]) == (("Al", "Bo"), ["Ulkona"])


def test_members_with_both_directions_serve_as_load_and_pv(write):
    wide = lines("time,Al import,Al export,Bo import,Bo export", WHEN, A, B, C, A)
    flows = np.repeat(["import", "export"] * 2, 48)
    long = lines("time,member,flow,kWh", WHEN * 4, np.repeat(["Al", "Bo"], 96), flows, [*A, *B, *C, *A])
    for text in (wide, long):
        for role, expected in (("load", [A, C]), ("pv", [B, A])):
            found = read_meters(write(text), role=role)
            assert found.members == ("Al", "Bo")
            assert_allclose(found.values.T, expected)


def test_members_in_a_column_of_another_name(write):
    path = write(stacked("time,klient,kWh", ["Al", "Bo", "Cy"], A, B, C))
    with pytest.raises(InputError, match=r"klient.*--members"):
        read_meters(path)
    assert_allclose(read_meters(path, members=["Al", "Cy"]).values.T, [A, C])


def test_a_total_column_without_a_name(write):
    assert read_meters(write(lines("time,Al,Bo,", WHEN, A, B, (A + B).round(3)))).members == ("Al", "Bo")


def test_an_empty_export_in_a_folder_is_a_member_only_if_named(write):
    write(lines("time,kWh", WHEN, same("")), "all/Al.csv")
    folder = write(lines("time,kWh", WHEN, B), "all/Bo.csv").parent
    found = read_meters(folder)
    assert (found.members, account(found)["left_out"]) == (("Bo",), ["Al (empty)"])
    assert_allclose(read_meters(folder, members=["Al", "Bo"]).values.T, [A * np.nan, B])


def test_a_blank_phase_is_a_gap(write):
    path = write(lines("time,L1,L2", WHEN, A, ["", *B[1:]]))
    assert_allclose(read_meters(path, ReadOptions(column="L1+L2")).values[:, 0], [np.nan, *(A + B)[1:]])


@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize("offsets", [False, True])
def test_a_step_that_changes_between_two_clock_changes(write, ends, offsets):
    zone = ZoneInfo("Europe/Berlin")
    first, change, last = (
        datetime(2025, month, day, tzinfo=zone).astimezone(UTC) for month, day in ((3, 29), (10, 1), (10, 28))
    )
    hours, quarters = (change - first) // timedelta(hours=1), (last - change) // timedelta(minutes=15)
    edges = [first + timedelta(hours=k) for k in range(hours)] + [
        change + timedelta(minutes=15 * k) for k in range(quarters + 1)
    ]
    stamps = [t.astimezone(zone) if offsets else t.astimezone(zone).replace(tzinfo=None) for t in edges]
    stamps = stamps[1:] if ends else stamps[:-1]
    values = np.random.default_rng(0).gamma(2, 0.3, hours + quarters).round(3)
    hourly, fine = values[:hours], values[hours:].reshape(-1, 4)
    expected = {
        (read_meters, "kWh"): np.r_[hourly, fine.sum(axis=1)],
        (read_meters, "kW"): np.r_[hourly, fine.mean(axis=1)],
        (read_prices, "price"): np.r_[hourly.repeat(4), fine.ravel()],
    }
    for (read, title), own in expected.items():
        found = read(write(lines(f"time,{title}", stamps, values)))
        assert_allclose(found.values[:, 0], own)
        assert found.clock[0] == datetime(2025, 3, 29)
        assert (np.diff(found.starts) == found.step).all()


def test_a_price_without_a_unit(write):
    path = write(lines("time,spot", WHEN, (100 * A).round(1)))
    with pytest.raises(InputError, match="--price-unit"):
        read_prices(path)
    for unit, divisor in (("MWh", 10), ("ct", 1), ("buy=kwh,sell=ct", 0.01)):
        assert_allclose(read_prices(path, ReadOptions(price_unit=unit), "buy").values[:, 0], A / divisor)
    with pytest.raises(InputError, match="meant for another file"):
        read_prices(write(lines("time,spot", WHEN, A / 10)), ReadOptions(price_unit="MWh"))
    labelled = write(lines("time,spot,jednostka", WHEN, (1000 * A).round(), same("PLN/MWh")))
    assert_allclose(read_prices(labelled).values[:, 0], A)


def test_prices_by_area_and_by_member(write):
    path = write(stacked("time,zone,price", ["SE3", "SE4"], A, B))
    with pytest.raises(InputError, match='--where "zone=SE3"'):
        read_prices(path, members=["Al", "Bo"])
    assert_allclose(read_prices(path, ReadOptions(where="zone=SE4")).values.T, [B])
    for text in (
        stacked("time,member,price", ["Al", "Bo"], A, B),
        lines("time,Bo,Al (ct/kWh)", WHEN, B, (100 * A).round(1)),
    ):
        found = read_prices(write(text), role="buy", members=["Al", "Bo"])
        assert (found.per_member, found.members) == (True, ("Al", "Bo"))
        assert_allclose(found.values.T, [A, B])
    with pytest.raises(InputError, match="each member has her own prices"):
        read_prices(write(text), role="buy")


def test_a_workbook_that_counts_from_1904(tmp_path):
    midnight = datetime(2024, 2, 14)
    for row in (
        lambda t: [t],
        lambda t: [t.date(), time(t.hour)],
        lambda t: [midnight, t - midnight + timedelta(hours=1)],
        lambda t: [(t - datetime(1904, 1, 1)) / timedelta(days=1)],
    ):
        book = openpyxl.Workbook()
        book.epoch = CALENDAR_MAC_1904
        book.active.append(["kWh", "date", "time"][: 1 + len(row(midnight))])
        for when, value in zip(WHEN[:24], A, strict=False):
            book.active.append([value, *row(when)])
        book.save(tmp_path / "book.xlsx")
        assert read_meters(tmp_path / "book.xlsx").clock.tolist() == WHEN[:24]


@pytest.mark.usefixtures("either_size")
def test_a_header_that_starts_like_a_compressed_stream(write):
    assert_allclose(read_meters(write(lines("x^2,time", A, WHEN))).values.T, [A])


def test_a_zone_file_that_names_no_place():
    with pytest.raises(InputError, match="--timezone is 'localtime'"):
        ReadOptions(timezone="localtime")
