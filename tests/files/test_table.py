import subprocess
import sys
from datetime import datetime, time

import numpy as np
import openpyxl
import pytest

from pacore import InputError
from pacore.files import ReadOptions, read_table
from tests.files.saving import STYLES, times

pytestmark = pytest.mark.usefixtures("either_size")


def clock(table, *columns):
    return table.times(*columns).clock.astype("datetime64[s]").tolist()


@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_the_same_table(tmp_path, style):
    when, names, values = times("2024-01-13 11:00", 3), ["Zoë", "007", "a, b"], [1234.5, -0.25, 1e-12]
    rows = list(zip(when, names, values, strict=True))
    table = read_table(STYLES[style].save(tmp_path / "t", ["Time", "NAME", "Value"], rows), names=["name"])
    assert (clock(table, "time"), table.text("name"), table.numbers("value").tolist()) == (
        when,
        names,
        values,
    )


def test_labels_that_look_like_numbers_keep_their_spelling(write):
    table = read_table(write("code,x\n007,1.5\n1.10,2\n007,3\n"))
    assert table.text("code") == ["007", "1.10", "007"]
    names, codes = table.labels("code")
    assert [names[code] for code in codes] == ["007", "1.10", "007"]


def test_an_error_names_file_line_column_and_value(write):
    path = write('Title\n\nname,value\n"two\nlines",1.5\n\nb,oops\n')
    with pytest.raises(InputError, match=r'data.csv, line 7, column "value": "oops" is not a finite number'):
        read_table(path, names=["name"]).numbers("value")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1.234;0.5", [1.234, 0.5]),
        ("1,234;0,5", [1.234, 0.5]),
        ("1.234;1.000,5", [1234, 1000.5]),
        ("1,234;12,34,567", [1234, 1234567]),
        ("−1,5;(2,5)", [-1.5, -2.5]),
        ("$1.50;2.5 €", [1.5, 2.5]),
        ("1E-03;+.5", [0.001, 0.5]),
    ],
)
def test_number_spellings(write, cells, expected):
    assert read_table(write(f"a;b\n{cells}\n")).matrix(["a", "b"]).tolist() == [expected]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_a_doubtful_mark_needs_the_option(write, cell, point, comma):
    path = write(f"a;b\n{cell};987\n")
    with pytest.raises(InputError, match="--decimal"):
        read_table(path).numbers("a")
    assert read_table(path, ReadOptions(decimal="point")).numbers("a") == [point]
    assert read_table(path, ReadOptions(decimal="comma")).numbers("a") == [comma]


@pytest.mark.parametrize("cell", ["1.234", "0.5", "1 2", "inf", "1e999", "nan", "", "1,2,3", "0x10", "5%"])
def test_a_stray_cell_far_below_decimal_commas_is_refused(write, cell):
    with pytest.raises(InputError, match="line 302"):
        read_table(write("a;b\n" + "1;0,5\n" * 300 + f"1;{cell}\n")).numbers("b")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2,5\n2,3,5\n",
        "a,b\n" + "1,2\n" * 300 + "1,2,5\n",
        'a,b\n"x,1\ny,2\nz",3\n',
        "",
        "a,b\n",
        "\0\1\2",
    ],
)
def test_broken_tables_are_refused(write, text):
    with pytest.raises(InputError):
        read_table(write(text))


def test_a_late_accent_decides_the_encoding(write):
    for encoding in ("utf-8", "cp1252"):
        path = write("name,x\n" + "a,1\n" * 20_000 + "Zoë,2\n", encoding=encoding)
        assert read_table(path).text("name")[-1] == "Zoë"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_short_table_is_not_garbled(write, encoding):
    table = read_table(write("agent,share\nZoë,−0.5\n\x1b[32mAl,1.5\n", encoding=encoding))
    assert (table.text("agent"), table.numbers("share").tolist()) == (["Zoë", "\x1b[32mAl"], [-0.5, 1.5])


def test_tables_without_a_header(write):
    edges = read_table(write("# friends\nann  bob 1.5\nbob cy -2\n"), names=["source"])
    assert (edges.has_header, edges.text(1), edges.numbers(2).tolist()) == (False, ["bob", "cy"], [1.5, -2])
    assert read_table(write("ann,red\nbob,red\n"), names=["agent"]).text(0) == ["ann", "bob"]
    assert read_table(write("Agent,Team\nbob,red\n"), names=["agent"]).text(0) == ["bob"]


def test_a_matrix_with_numbers_for_names(write):
    table = read_table(write(",1,2\n1,0,0.5\n2,0.5,0\n"))
    assert (table.header, table.matrix([1, 2]).tolist()) == (("", "1", "2"), [[0, 0.5], [0.5, 0]])


def test_repeated_headers_and_closing_notes_are_no_data(write):
    table = read_table(write("n,x\n1,0.5\nn,x\n2,1.5\n3,2.5\n\nExported by hand\n"))
    assert table.numbers("x").tolist() == [0.5, 1.5, 2.5]


@pytest.mark.parametrize(
    ("cell", "expected", "offset"),
    [
        ("2024-02-01T13:45:00.000+01:00", "2024-02-01 13:45", 3600),
        ("2024-02-01 13:45:00-0330", "2024-02-01 13:45", -12600),
        ("2024-02-01 13:45-05:00", "2024-02-01 13:45", -18000),
        ("20240201T134500Z", "2024-02-01 13:45", 0),
        ("202402011345", "2024-02-01 13:45", None),
        ("1706795100", "2024-02-01 13:45", 0),
        ("45323.5729167", "2024-02-01 13:45", None),
        ("1. März 2024 13:45 MEZ", "2024-03-01 13:45", 3600),
        ("Feb 1st 2024 12:15 am", "2024-02-01 00:15", None),
        ("31.01.2024 24:00", "2024-02-01 00:00", None),
        ("01.02.2024 13:45 - 01.02.2024 14:00", "2024-02-01 13:45", None),
        ("2024年2月1日 13:45", "2024-02-01 13:45", None),
    ],
)
def test_time_spellings(write, cell, expected, offset):
    table = read_table(write(f"time;x\n{cell};0.5\n"))
    assert clock(table, 0) == [datetime.fromisoformat(expected)]
    assert table.times(0).offset == offset


def test_day_and_month_are_never_guessed(write):
    path = write("day,x\n01/02/2024,1\n02/02/2024,2\n")
    with pytest.raises(InputError, match="--dates dmy or --dates mdy"):
        read_table(path).times("day")
    assert clock(read_table(path, ReadOptions(dates="dmy")), 0)[0] == datetime(2024, 2, 1)
    assert clock(read_table(path, ReadOptions(dates="mdy")), 0)[0] == datetime(2024, 1, 2)
    with pytest.raises(InputError, match="--dates ymd"):
        read_table(write("day,x\n24/01/14,1\n24/01/15,2\n")).times("day")


@pytest.mark.parametrize(
    "cell", ["2024-02-30 00:00", "2024-01-01 25:00", "0024-01-01 00:00", "2024-01-01 01:00Z"]
)
def test_impossible_times_are_refused(write, cell):
    with pytest.raises(InputError, match=r"line [23]"):
        read_table(write(f"time,x\n2024-01-01 00:00,1\n{cell},2\n")).times("time")


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Only a note"])
    first = book.create_sheet("First")
    for row in (
        ["day", "time", "x"],
        [datetime(2024, 1, 2), time(0, 15), 1.234e-11],
        ["03.01.2024", "0:30", "2.5"],
    ):
        first.append(row)
    book.save(path)
    table = read_table(path)
    assert table.numbers("x").tolist() == [1.234e-11, 2.5]
    assert clock(table, "day", "time") == [datetime(2024, 1, 2, 0, 15), datetime(2024, 1, 3, 0, 30)]
    book.copy_worksheet(first)["C2"] = 7
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read_table(path)
    assert np.array_equal(read_table(path, ReadOptions(sheet="first copy")).numbers("x"), [7, 2.5])


@pytest.mark.parametrize("option", ["decimal", "dates", "unit", "stamps", "timezone"])
def test_unknown_option_values_are_refused(option):
    with pytest.raises(InputError, match=f"--{option}"):
        ReadOptions(**{option: "sideways"})


def test_options_load_without_the_numerical_libraries():
    code = "import sys, pacore.cli.reading; from pacore.files import ReadOptions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "polars"} & set(loaded.split())
