"""Whatever has labels is matched by them. Each form lists the agents in another order than the game's."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pacore import InputError, hedonic
from tests.hedonic import plain
from tests.hedonic.test_learners import LEMMA_2
from tests.hedonic.test_logs import TOTALS, VALUES, history, total_rows, value_rows

NAMES = ["A", "B", "C"]
GAME = hedonic.Game.of(LEMMA_2, NAMES)
MATRIX = pd.DataFrame(LEMMA_2, NAMES, NAMES)
EDGES = {"Value": [-0.5, 1, 0.25], "partner": ["B", "A", "C"], "agent": ["C", "B", "A"]}
SHUFFLED = MATRIX.loc[[*"CAB"], [*"BCA"]]

TABLES = [
    SHUFFLED,
    SHUFFLED.reset_index(),
    SHUFFLED.stack(),
    SHUFFLED.stack().to_frame(),
    SHUFFLED.to_dict(),
    dict(SHUFFLED.iterrows()),
    MATRIX.loc[[*"CAB"], [*"CAB"]].reset_index(drop=True),
    pl.DataFrame(MATRIX.loc[[*"CAB"], [*"CAB"]].to_dict("list")),
    pl.DataFrame(SHUFFLED.to_dict("list") | {"who": [*"CAB"]}),
    MATRIX.loc[[*"CAB"], [*"CAB"]].to_dict("list"),
    pd.DataFrame(EDGES),
    pl.DataFrame(EDGES),
    {("C", "B"): -0.5, ("B", "A"): 1, ("A", "C"): 0.25},
    {"C": {"B": -0.5, "A": 0.25}, "B": {"A": 1}},
]


@pytest.mark.parametrize("table", TABLES)
def test_values_of_pairs(table):
    assert (hedonic.Game.of(table, NAMES).dense() == LEMMA_2).all()
    assert hedonic.nash_gap(table, {"A": 0, "B": 1, "C": 0}) == 0.75
    learner = hedonic.Learner(NAMES)
    learner.observe([0, 0, 0], table)
    assert (learner.estimates == LEMMA_2).all()


def test_separate_reports_are_read_from_the_row_of_their_agent():
    for table in ({"B": {"A": -1}, "A": {"B": 1}}, pd.DataFrame([[-1, 0], [0, 1]], [*"BA"], [*"AB"])):
        learner = hedonic.Learner(["A", "B"], reports="separate")
        for _ in range(30):
            learner.observe([0, 0], table)
        assert learner.certificate([0, 0]).gain_bounds.tolist() == [0, 1]


@pytest.mark.parametrize(
    "partition",
    [
        pd.Series({"B": 7, "C": 3, "A": 3}),
        pd.Series({"B": "x", "C": "y", "A": "y"}, dtype="category"),
        pd.Series({"B": 7, "C": 3, "A": 3}).to_frame(),
        pd.DataFrame({"group": ["x", "y", "y"]}, [*"BCA"]),
        pd.DataFrame({"coalition": ["x", "y", "y"], "Agent": [*"BCA"], "age": 20}),
        pl.DataFrame({"coalition": ["x", "y", "y"], "agent": [*"BCA"]}),
        pl.DataFrame({"who": [*"BCA"], "where": [1, 0, 0]}),
        pl.DataFrame({"B": [1], "C": [0], "A": [0]}),
        pd.Series([0, 1, 0]),
        pl.Series([0, 1, 0]),
        hedonic.verify(GAME, [0, 1, 0]).to_frame().reverse(),
    ],
)
def test_partitions(partition):
    assert hedonic.verify(GAME, partition).strategy.tolist() == [0, 1, 0]
    assert hedonic.stable_partition(GAME, 5, start=partition).tolist() == [0, 1, 0]
    assert hedonic.coalitions_of(partition, NAMES) == [["A", "C"], ["B"]]
    assert hedonic.Learner(NAMES).certificate(partition).labels.tolist() == [0, 1, 0]


CHANCES = {"C": [0, 0, 1.0], "A": [0.5, 0.5, 0], "B": [1.0, 0, 0]}


@pytest.mark.parametrize(
    "strategy",
    [
        CHANCES,
        pd.DataFrame(CHANCES).T,
        pl.DataFrame(CHANCES, strict=False).transpose(include_header=True),
        {"C": {"z": 1}, "A": {"y": 0.5, "x": 0.5}, "B": {"x": 1}},
    ],
)
def test_mixed_strategies(strategy):
    expected, _ = plain.mixed_utilities(LEMMA_2, np.array([CHANCES[name] for name in NAMES]))
    assert hedonic.verify(GAME, strategy).utilities == pytest.approx(expected)


@pytest.mark.parametrize("form", [dict, pd.Series, lambda totals: pl.DataFrame([totals])])
def test_totals(form):
    learner, twin = hedonic.Learner(NAMES, "bandit"), hedonic.Learner(NAMES, "bandit")
    learner.observe([0, 0, 0], form({"C": -0.25, "A": 1.25, "B": 0.5}))
    twin.observe([0, 0, 0], LEMMA_2.sum(axis=1))
    assert (learner.estimates == twin.estimates).all()


def test_a_named_game_is_reordered_by_its_own_names():
    assert (hedonic.Game.of(GAME, [*"CAB"]).dense() == MATRIX.loc[[*"CAB"], [*"CAB"]].to_numpy()).all()
    assert (hedonic.Game.of(GAME.to_frame("pandas"), NAMES).dense() == LEMMA_2).all()


def test_numbers_that_only_count_are_positions_until_they_are_shuffled():
    frame = pd.DataFrame(LEMMA_2)
    assert hedonic.Game.of(frame).agents == ("1", "2", "3")
    assert (hedonic.Game.of(frame.iloc[[2, 0, 1]], range(3)).dense() == LEMMA_2).all()


@pytest.mark.parametrize(("header", "rows"), [(VALUES, value_rows), (TOTALS, total_rows)])
def test_a_frame_gives_the_certificate_of_its_file(header, rows, tmp_path):
    path = plain.write(tmp_path / "log.csv", header, rows(history()))
    table, expected = pd.read_csv(path), hedonic.certify(path).to_dict()
    dated = table.assign(round=pd.Timestamp("2024-01-01") + pd.to_timedelta(table["round"], "D"))
    for frame in (pl.read_csv(path), table[table.columns[::-1]], table.set_index(["round", "agent"]), dated):
        assert hedonic.certify(frame).to_dict() == expected


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: hedonic.Game.of(MATRIX.rename(columns={"C": "D"})), "differ in C, D"),
        (lambda: hedonic.Game.of(MATRIX, [*"ABD"]), "differ in C, D"),
        (lambda: hedonic.Game.from_edges(MATRIX), "Game.of"),
        (lambda: hedonic.verify(GAME, pd.Series({"A": 0, "B": 0, "D": 0})), "unknown agents: D"),
        (lambda: hedonic.verify(GAME, pd.Series([0, 0, 1, 1], [*"ABCA"])), "two coalitions"),
        (lambda: hedonic.verify(GAME, pd.Series([0, None, 1], NAMES, dtype="Int64")), "misses B"),
        (lambda: hedonic.verify(GAME, pd.DataFrame(CHANCES)), "give each agent a row"),
        (lambda: hedonic.verify(LEMMA_2, pd.Series([0, 0, 1], NAMES)), "unknown agents"),
        (lambda: hedonic.Learner(3).observe([0, 0, 0], MATRIX), "differ in"),
        (lambda: hedonic.Learner(NAMES).observe([0, 0, 0], {("A", "B"): 1}), "'A' values 'C' at nan"),
        (lambda: hedonic.Learner(NAMES, "bandit").observe([0, 1, 2], {"A": 0, "B": 0}), "differ in C"),
    ],
)
def test_labels_that_do_not_match_are_refused(job, message):
    with pytest.raises(InputError, match=message):
        job()
