import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from pacore import InputError
from pacore.files import ReadOptions, read_samples, read_values
from tests.files.saving import STYLES

pytestmark = pytest.mark.usefixtures("either_size")
NAN = np.nan


@pytest.mark.parametrize("style", STYLES)
def test_wide_and_long_forms_agree_in_every_style(tmp_path, style):
    wide = [["b", 1, 9.5, None, 2.25], ["A", 1, None, 1000.5, 7.0], ["A", 2, 8.0, -1.0, None]]
    long = [
        [2, -1.0, "A", "A"],
        [1, 2.25, "B", "B"],
        [1, 9.5, "A+B", "B"],
        [1, 1000.5, "A", "A"],
        [2, 8.0, "B+A", "A"],
    ]
    for header, rows in (
        (["Observer", "SAMPLE", "B + A", "A", "B"], wide),
        (["Sample", "Value", "Coalition", "Observer"], long),
    ):
        game = read_samples(STYLES[style].save(tmp_path / "game", header, rows))
        assert (game.agents, game.private) == (("A", "B"), True)
        assert_array_equal(game.values[0], [[0, 1000.5, NAN, NAN], [0, -1, NAN, 8]])
        assert_array_equal(game.values[1], [[0, NAN, 2.25, 9.5]])


def test_agents_follow_their_own_columns_and_may_be_numbers(write):
    game = read_samples(write(",2,1,1+2,note\n0,5,6,20,fine\n1,7,8,30,\n"))
    assert (game.agents, game.private) == (("2", "1"), False)
    assert_array_equal(game.values[0], [[0, 5, 6, 20], [0, 7, 8, 30]])


def test_long_samples_come_in_the_order_of_their_ids(write):
    game = read_samples(write("sample,coalition,value\n10,A,3\n9,A,2\n1,A,1\n"))
    assert game.values[0][:, 1].tolist() == [1, 2, 3]


def test_one_observer_alone(write):
    for text in ("B,A+B,B+C\n1,2,3\n", "observer,B,A+B,B+C\nB,1,2,3\nA,,4,\n"):
        game = read_samples(write(text), observer="B")
        assert (game.agents, [len(own) for own in game.values]) == (("B", "A", "C"), [1, 0, 0])
        assert_array_equal(game.values[0], [[0, 1, NAN, 2, NAN, 3, NAN, NAN]])


def test_one_coalition_spelt_twice_with_one_value(write):
    for text in ("A,B,A+B,B+A\n1,2,4,4\n", "coalition,value\nA,1\nB,2\nA+B,4\nB+A,4\n"):
        assert read_values(write(text)).values.tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B,A+B\n1,NaN,3\n", r'line 2, column "B": "(NaN|nan)"'),
        ("A,B,A+B\n1,2,3\n1,2,NaN\n", r'line 3, column "A\+B"'),
        ("A,B,A+B\n1,-inf,3\n", '"-inf"'),
        ("A,B,A+B\n1,,3\n", "empty cell"),
        ("A,B,A+B\nx,y,z\n1,2,3\n", "A|x"),
        ("coalition,value\nA,1\nB,n/a\nA+B,3\n", "line 3"),
        ("A+B,A+B+C\n1,2\n", r"no value for A, B, C, A\+C, B\+C\."),
        ("coalition,value\nA+B,1\nA+B+C,2\n", r"no value for A, B, C, A\+C, B\+C\."),
        ("sample,coalition,value\n1,A,1\n1,B,1\n2,A,1\n2,A+B,3\n", "sample 2 has no value for B"),
        ("observer,A,B,A+B\nA,1,,3\n", "no samples of observer B"),
        ("observer,A,B,A+B\nA,1,,3\nB,,1,3\nZ,1,1,3\n", r'line 4, column "observer": "Z"'),
        ("observer,A,B,A+B\nA,1,,3\nB,1,,3\n", r'line 3, column "B"'),
        ("who,A,B,A+B\nA,1,1,3\nB,1,1,3\n", "call it observer"),
        ("sample,A,B,A+B\n1,1,2,3\n1,1,2,3\n", "repeats the sample of line 2"),
        ("sample,coalition,value\n1,A,1\n1,B,1\n1,A,1\n", "repeats the sample of line 2"),
        ("A,B,A+B,B+A\n1,2,3,4\n", "same coalition"),
        ("coalition,value\nA,1\nB,2\nA+B,3\nB+A,4\n", "line 5.*line 4"),
        ("coalition,value\n{},1\nA,2\n", "empty coalition"),
        ("A,A+A\n1,2\n", "repeats or omits"),
        ("run,A,B,A+B\n1,1,2,3\n", "If run is no agent"),
        ("1,2,3\n4,5,6\n", "no header"),
    ],
)
def test_bad_games_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_samples(write(text))


@pytest.mark.parametrize("separator", [",", ";", "\n", " ", ", "])
def test_a_bare_list_needs_its_order(write, separator):
    path = write(separator.join(["2", "4", "5", "18", "14", "9", "24"]))
    with pytest.raises(InputError, match=r"--order binary\|size"):
        read_values(path)
    assert read_values(path, "size").values.tolist() == [0, 2, 4, 18, 5, 14, 9, 24]
    assert read_values(path, "binary").values.tolist() == [0, 2, 4, 5, 18, 14, 9, 24]


def test_a_bare_column_with_decimal_commas(write):
    path = write("2,5\n-0,05\n4\n1,0\n1,25\n6\n7,5\n")
    with pytest.raises(InputError, match="--decimal comma"):
        read_values(path, "binary")
    values = read_values(path, "binary", ReadOptions(decimal="comma")).values
    assert values.tolist() == [0, 2.5, -0.05, 4, 1, 1.25, 6, 7.5]


def test_a_total_row_is_no_sample_but_an_agent_may_be_named_total(write):
    assert len(read_samples(write("sample,A\n1,1\n2,2\nTotal,3\n")).values[0]) == 2
    game = read_samples(write("observer,A,Total,A+Total\nA,1,,3\nTotal,,1,3\nTotal,,2,3\n"))
    assert len(game.values[1]) == 2


def test_order_by_size_is_lexicographic_within_a_size(write):
    values = read_values(write("\n".join(map(str, range(1, 16)))), "size").values
    assert values[[0b0011, 0b0101, 0b1001, 0b0110, 0b1010, 0b1100]].tolist() == [5, 6, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4,5", "5 numbers"),
        ("A,B\n1,2\n", r"no value for A\+B"),
        ("A,B,A+B\n1,2,3\n1,2,4\n", "2 samples"),
    ],
)
def test_what_is_not_one_game_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_values(write(text), "binary")


def test_npy_files_are_mapped_as_they_are(tmp_path):
    for name, shift in (("bo", 8), ("al", 0)):
        np.save(tmp_path / f"{name}.npy", np.arange(8, dtype=np.float32).reshape(2, 4) + shift)
    shared, private = read_samples(tmp_path / "al.npy"), read_samples(tmp_path)
    assert (shared.agents, shared.private, private.agents, private.private) == (
        ("1", "2"),
        False,
        ("al", "bo"),
        True,
    )
    own = private.values[1]
    assert isinstance(own, np.memmap) and own.dtype == np.float32 and not own.flags.writeable
    assert own[0].tolist() == [8, 9, 10, 11]
    np.save(tmp_path / "one.npy", [0, 1, 2, 4])
    assert read_values(tmp_path / "one.npy").values.tolist() == [0, 1, 2, 4]
    with pytest.raises(InputError, match="has files for 3"):
        read_samples(tmp_path)


def test_npy_names_with_two_possible_orders_are_refused(tmp_path):
    for name in ("a2", "a10"):
        np.save(tmp_path / f"{name}.npy", np.zeros((1, 4)))
    with pytest.raises(InputError, match="name order"):
        read_samples(tmp_path)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_bad_npy_files_are_refused_and_run_no_code(tmp_path):
    path, witness = tmp_path / "game.npy", tmp_path / "witness"
    for array in (np.array([Touches(witness)] * 4), np.zeros((2, 5)), np.zeros((0, 4)), np.zeros(4, complex)):
        np.save(path, array)
        with pytest.raises(InputError, match=r"game\.npy"):
            read_samples(path)
    np.save(path, np.zeros((9, 4)))
    for content in (path.read_bytes()[:-8], b"", b"A,B\n"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"game\.npy"):
            read_samples(path)
    assert not witness.exists()


@pytest.mark.parametrize("error", ["#DIV/0!", "#SPILL!", "#N/A"])
def test_a_workbook_row_of_errors_is_refused_and_never_dropped(tmp_path, error):
    book = openpyxl.Workbook()
    for row in (["A", "B", "A+B"], [1, 2, 4], [error] * 3, [1, 2, 5]):
        book.active.append(row)
    for cell in book.active[3]:
        cell.data_type = "e"
    book.save(tmp_path / "game.xlsx")
    with pytest.raises(InputError, match=f'line 3, column "A": "{error}"'):
        read_samples(tmp_path / "game.xlsx")
