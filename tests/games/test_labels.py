"""Frames and mappings give the game of the plain arrays, in whatever order they come."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pacore
from pacore import InputError, SampledGame
from tests.games.examples import game_of, random_tables

TITLES = {"C+B": 6, "C": 4, "A+B+C": 7, "B + A": 3, "A": 1, "A+C": 5, "B": 2}
TABLES = random_tables(0, agents=3)
FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])


def columns(table, owner=None):
    return {title: table[:, mask] for title, mask in TITLES.items() if owner is None or mask >> owner & 1}


def content(game):
    return game.fingerprint.content


@FRAMES
def test_columns_are_matched_by_coalition(frame):
    expected = content(game_of(TABLES[:1], agents="ABC"))
    given = frame({"sample": range(len(TABLES[0]))} | columns(TABLES[0]))
    for agents in (None, 3, "BCA"):
        assert content(SampledGame.shared(given, agents=agents)) == expected
    assert SampledGame.shared(given, agents="BCA").agents == ("B", "C", "A")
    own = frame(columns(TABLES[1], 1))
    assert pacore.summarize(own, "B", "ABC") == pacore.summarize(TABLES[1], "B", "ABC")


def test_labelled_rows_and_tuples_are_matched_too():
    expected, frame = content(game_of(TABLES[:1], agents="ABC")), pd.DataFrame(columns(TABLES[0]))
    assert content(SampledGame.shared(frame.to_dict("records"))) == expected
    assert content(SampledGame.shared([row for _, row in frame.iterrows()])) == expected
    by_tuple = {tuple(title.replace(" ", "").split("+")): each for title, each in columns(TABLES[0]).items()}
    assert content(SampledGame.shared(pd.DataFrame(by_tuple))) == expected
    for unlabelled in (pd.DataFrame(TABLES[0]), pl.DataFrame(TABLES[0], orient="row")):
        assert content(SampledGame.shared(unlabelled, agents="ABC")) == expected


@FRAMES
def test_private_tables_are_matched_by_agent(frame):
    game = game_of(TABLES, agents="ABC")
    by_name = {"ABC"[i]: frame(columns(TABLES[i], i)) for i in (2, 0, 1)}
    assert content(SampledGame.private(by_name)) == content(game)
    assert content(SampledGame.private([by_name[name] for name in "ABC"])) == content(game)
    arrays = {"ABC"[i]: TABLES[i] for i in (2, 0, 1)}
    assert content(SampledGame.private(arrays, agents="ABC")) == content(game)
    for library in ("pandas", "polars"):
        assert content(SampledGame.private(game.to_frame(library))) == content(game)
        assert pacore.summarize(game.to_frame(library), "C") == pacore.summarize(TABLES[2], "C", "ABC")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SampledGame.shared(pd.DataFrame(TABLES[0]).add_prefix("v")), "to_numpy"),
        (lambda: SampledGame.shared(columns(TABLES[0]), agents="ABD"), r"'C\+B' names c"),
        (lambda: SampledGame.shared(columns(TABLES[0]) | {"B+C": TABLES[0][:, 6]}), "each coalition once"),
        (lambda: SampledGame.shared(columns(TABLES[0], 0), agents="ABC"), "B is nan.*No sample has"),
        (lambda: SampledGame.shared(game_of(TABLES).to_frame()), "observer column"),
        (lambda: SampledGame.private(dict(zip("CAB", TABLES, strict=True))), "order could be"),
        (lambda: SampledGame.private([columns(table) for table in TABLES]), "order could be"),
        (lambda: SampledGame.private(dict(zip("AB", TABLES, strict=False)), agents="ABC"), "one for each"),
        (lambda: SampledGame.private(pd.DataFrame(TABLES[0])), "SampledGame.shared"),
        (lambda: SampledGame.private(3), "one table per agent"),
        (lambda: SampledGame.shared(TABLES[0], agents=4), "agents is 4"),
        (lambda: SampledGame.shared(TABLES[0], grand_value="9"), "one finite number"),
        (lambda: SampledGame.shared(TABLES[0], forbidden=(1, 2)), "no coalition"),
        (lambda: SampledGame.shared(TABLES[0], certain=None), "no list"),
        (lambda: SampledGame.from_function([1], min, 3), "give a function"),
        (lambda: SampledGame.from_function(min, 100, 3), "no sample in samples"),
        (lambda: SampledGame.from_function(min, [1], None), "agents is None"),
        (lambda: SampledGame.from_function(min, [1], 3, executor=4), "Executor"),
        (lambda: SampledGame.from_function(min, [1], 3, forbidden=["1+2"]), "ambiguous"),
        (lambda: pacore.read_game(TABLES[0]), "takes paths"),
    ],
)
def test_what_cannot_be_matched_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_samples_are_its_rows(frame):
    output = {"B": [1.0, 2.0], "A": [10.0, 20.0]}
    game = SampledGame.from_function(lambda group, row: sum(row[name] for name in group), frame(output), "AB")
    assert game.to_frame().to_dict(as_series=False) == {"A": [10, 20], "B": [1, 2], "A+B": [11, 22]}


def test_a_number_of_agents_has_the_same_names_everywhere_and_a_function_gets_positions():
    output = np.array([[1.0, 2.0, 4.0]])
    game = SampledGame.from_function(lambda group, row: row[list(group)].sum(), output, 3, forbidden=[(0, 1)])
    assert game.forbidden.tolist() == [3]
    assert content(game) == content(SampledGame.shared([np.arange(8)], agents=3, forbidden=["1+2"]))
    assert game.agents == pacore.summarize(TABLES[0], 1, 3).agents == ("1", "2", "3")
    for keys in (range(3), "123"):
        own = SampledGame.from_function(lambda _, k: k, dict(zip(keys, [[5], [6], [7]], strict=True)), 3)
        assert own.envelope[[1, 2, 4]].tolist() == [5, 6, 7]


def test_allowed_coalitions_forbid_the_other_groups():
    for allowed in (["B+A", "A+B+C"], lambda group: "C" not in group):
        assert game_of(TABLES, agents="ABC", allowed=allowed).forbidden.tolist() == [5, 6]
