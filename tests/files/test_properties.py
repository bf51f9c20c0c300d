"""Readers return what was written, or raise InputError."""

from contextlib import suppress
from dataclasses import replace
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pacore import InputError
from pacore.coalitions import label
from pacore.files import ReadOptions, read_allocation, read_meters, read_samples, read_values
from pacore.files.tables import delimited
from tests.files.saving import DETAILS, STYLES, TITLE, times

styles = st.builds(
    replace,
    st.sampled_from(list(STYLES.values())),
    separator=st.sampled_from(",;\t"),
    above=st.sampled_from([(), TITLE, DETAILS]),
    blank_rows=st.booleans(),
    trailing=st.booleans(),
)
# Three decimals and thousands are where a number can be misread.
numbers = st.integers(-2000, 3_000_000).map(lambda n: n / 1000) | st.floats(-1e15, 1e15).map(
    lambda x: float(f"{x:.12g}")
)
names = st.lists(
    st.sampled_from(["A", "b", "Zoë", "7", "home 1", "O'Neil", "x;y"]), min_size=2, max_size=3, unique=True
)
routes = st.sampled_from([1, 1 << 20])


def read_back(reader, path, style, route):
    """The file's content, with only the options that a refusal asks for."""
    with mock.patch.object(delimited, "LARGE_BYTES", route):
        try:
            return reader(path)
        except InputError as error:
            assert "--decimal" in str(error) or "--dates" in str(error)
            order = "mdy" if style.dates.startswith("%m") else "dmy"
            return reader(path, ReadOptions(decimal="comma" if style.comma else "point", dates=order))


@settings(max_examples=60)
@given(styles, names, routes, st.data())
def test_games(tmp_path_factory, style, agents, route, data):
    masks = data.draw(st.permutations(range(1, 1 << len(agents))))
    row = st.lists(numbers, min_size=len(masks), max_size=len(masks))
    rows = data.draw(st.lists(row, min_size=1, max_size=3))
    header, written = [label(mask, agents) for mask in masks], rows
    if data.draw(st.booleans()):
        written = [
            [k, name, value] for k, own in enumerate(rows) for name, value in zip(header, own, strict=True)
        ]
        header, written = ["sample", "coalition", "value"], data.draw(st.permutations(written))
    game = read_back(
        read_samples, style.save(tmp_path_factory.getbasetemp() / "game", header, written), style, route
    )
    bits = [1 << game.agents.index(agent) for agent in agents]
    found = [sum(bit for i, bit in enumerate(bits) if mask >> i & 1) for mask in masks]
    assert game.values[0][:, found].tolist() == rows


@settings(max_examples=60)
@given(styles, names, routes, st.dates().map(lambda day: day.replace(2020).isoformat()), st.data())
def test_meters(tmp_path_factory, style, members, route, day, data):
    when = times(f"{day} 22:00", 3, data.draw(st.sampled_from([15, 60])))
    row = st.lists(numbers.filter(lambda x: x < 1e4), min_size=len(members), max_size=len(members))
    values = data.draw(st.lists(row, min_size=3, max_size=3))
    header, rows = ["Timestamp", *members], [[t, *own] for t, own in zip(when, values, strict=True)]
    if data.draw(st.booleans()):
        rows = [[name, t, value] for t, *own in rows for name, value in zip(members, own, strict=True)]
        header = ["member", "time", "value"]
    path = style.save(tmp_path_factory.getbasetemp() / "meters", header, data.draw(st.permutations(rows)))
    found = read_back(read_meters, path, style, route)
    assert found.clock.tolist() == when
    assert_array_equal(found.values[:, [found.members.index(name) for name in members]], values)


def test_damaged_files_raise_nothing_but_input_errors(tmp_path):
    random, path = np.random.default_rng(7), tmp_path / "damaged"
    tables = [
        (read_meters, ["time", "A", "B"], [[t, 1.5, 0.5] for t in times("2024-03-31", 4)]),
        (read_meters, ["time", "member", "kWh"], [[t, n, 1.5] for t in times("2024-10-27", 3) for n in "AB"]),
        (read_samples, ["observer", "A", "B", "A+B"], [["A", 1.5, None, 4.0], ["B", None, 2.0, 4.0]]),
        (read_values, ["coalition", "value"], [["A", 1.5], ["B", 2.0], ["A+B", 4.0]]),
        (lambda path: read_allocation(path, "AB"), ["agent", "share"], [["A", 0.5], ["B", 0.5]]),
    ]
    outcomes = []
    for reader, header, rows in tables:
        for style in STYLES.values():
            whole = style.save(path, header, rows).read_bytes()
            for _ in range(5):
                start = random.integers(len(whole))
                junk = bytes(random.choice(list(b'\n\r",;\t .+-:09e\0\xff'), random.integers(3)).tolist())
                path.write_bytes(whole[:start] + junk + whole[start + random.choice([0, 1, 2, 9, 9999]) :])
                outcomes.append(None)
                with suppress(InputError):
                    outcomes[-1] = reader(path)
    assert 0 < outcomes.count(None) < len(outcomes)
