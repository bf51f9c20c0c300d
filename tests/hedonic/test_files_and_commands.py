import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacore import InputError, hedonic
from pacore.hedonic.studies.figures import theorem_rate
from tests.hedonic import plain
from tests.hedonic.test_learners import LEMMA_2

EDGES = "agent,partner,value\nA,B,1\nA,C,0.25\nB,C,-0.5\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        EDGES + "Total,,0.75\n",
        "C,B,A,who,note\n0.25,1,0,A,new\n-0.5,0,1,B,old\n0,-0.5,0.25,C,old\n",
        "Weight;Target;Source\n-0,5;C;B\n1;B;A\n0,25;A;C\n1;A;B\n",
        "A,B,1\nA,C,0.25\nB,C,-0.5\n",
        "one,two,liking\nA,B,1\na,C,0.25\nB,C,-0.5\n",
        "1,2,1\n1,3,0.25\n2,3,-0.5\n2,1,1\n3,1,0.25\n",
        "source,target,weight\n1,2,1\n1,3,0.25\n2,3,-0.5\n",
        ",A,B,C\nA,0,1,0.25\nB,1,0,-0.5\nC,0.25,-0.5,0\n",
        "agent,C,A,B\nB,-0.5,1,1\nA,0.25,1,1\nC,1,0.25,-0.5\n",
        "agent,A,B,C\nA,,1,0.25\nB,,,-0.5\nC,,,\n",
        "agent,A,B,C\nA,,,\nB,1,,\nC,0.25,-0.5,\n",
        ",0,1,2\n0,0,1,0.25\n1,1,0,-0.5\n2,0.25,-0.5,0\n",
        "A,B,C\n0,1,0.25\n1,0,-0.5\n0.25,-0.5,0\n",
        "0,1,0.25\n1,0,-0.5\n0.25,-0.5,0\n",
    ],
)
def test_every_form_of_a_game_gives_its_values(text, file):
    assert (hedonic.read_game(file(text)).dense() == LEMMA_2).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EDGES + "B,A,0.9\n", "table.csv: The pair 'A', 'B' has two values"),
        (EDGES + "A,D,\n", "line 5"),
        (EDGES + "D,,0.75\n", "line 5"),
        (EDGES + "B.,D,1\n", "line 5.*nearly 'b'"),
        (",A,B\nA,0,NaN\nB,NaN,0\n", "is no value"),
        (",A,B,C\nA,0,1,1\nB,1,0,1\n", "differ in c"),
        (EDGES + "A,D,inf\n", "line 5"),
        (",A,B\nA,0,1\nB,0,0\n", "symmetric"),
        (",A,B,C\nA,0,1,1\nB,1,0,1\nD,1,1,0\n", "differ in c, d"),
        ("0,1,2\n0,1,1\n1,0,1\n1,1,0\n", "neither"),
    ],
)
def test_a_doubtful_game_is_refused(text, message, file):
    with pytest.raises(InputError, match=message):
        hedonic.read_game(file(text))


@given(seed=st.integers(0, 10**6), n=st.integers(2, 7), as_edges=st.booleans())
def test_a_game_is_read_as_written_in_any_order(seed, n, as_edges, tmp_path):
    generator = np.random.default_rng(seed)
    values, names = plain.symmetric(generator, n), [f"home{5 * i}" for i in range(n)]
    rows, columns = generator.permutation(n), generator.permutation(n)
    if as_edges:
        header, lines = (
            "agent,partner,value",
            [(names[i], names[j], values[i, j]) for i in rows for j in columns],
        )
    else:
        header, lines = (
            ",".join(["", *(names[j] for j in columns)]),
            [(names[i], *values[i, columns]) for i in rows],
        )
    game = hedonic.read_game(plain.write(tmp_path / "game.csv", header, lines))
    assert game.agents == tuple(names)
    assert (game.dense() == values).all()


def test_solve_saves_a_partition_that_verify_accepts(cli, file, tmp_path):
    game = file(EDGES + "D,,\n")
    for options in ([], ["--best"]):
        solved = cli("hedonic", "solve", game, *options, "--json", "--out", tmp_path / "out.json")
        assert (solved.json["partition"], solved.json["welfare"]) == ([["A", "B"], ["C"], ["D"]], 2)
        checked = cli("hedonic", "verify", game, "--partition", tmp_path / "out.json")
        assert (checked.status, checked.out.split(":")[0]) == (0, "Stable")


@pytest.mark.parametrize(
    ("text", "deviation"),
    [
        ("agent,coalition\nc,x\nA,x\nB,X\n", {"agent": "C", "joins": [], "gain": 0.25}),
        ("A,1\nB,2\nC,1\n", {"agent": "A", "joins": ["B"], "gain": 0.75}),
        ("agent,r1,r2,r3\nC,0,0,1\nA,0.5,0.5,\nB,1,0,0\n", {"agent": "A", "joins": ["B"], "gain": 0.5}),
    ],
)
def test_verify_names_the_best_deviation_and_fails(text, deviation, cli, file, tmp_path):
    command = ("hedonic", "verify", file(EDGES), "--partition")
    run = cli(*command, file(text, "partition.csv"), "--json", "--out", tmp_path / "out.json")
    assert run.status == 1
    assert run.json["deviation"] == deviation
    assert cli(*command, tmp_path / "out.json", "--epsilon", 0.75).status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,x\nB,x\n", "misses C"),
        ("A,x\nB,x\nC,x\nZ,x\n", "unknown agents: Z"),
        ("A,x\nB,x\nC,x\nA,y\n", "two coalitions"),
        ("A,x\nB,x\nC,\n", "line 4"),
    ],
)
def test_a_bad_partition_gets_one_message(text, message, cli, file):
    run = cli("hedonic", "verify", file(EDGES), "--partition", file("agent,coalition\n" + text, "p.csv"))
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert "p.csv" in run.err


def test_a_search_past_its_time_limit_saves_nothing(cli, file, tmp_path):
    run = cli("hedonic", "solve", file(EDGES), "--best", "--time-limit", 1e-9, "--out", tmp_path / "out.json")
    assert run.status == 3
    assert not (tmp_path / "out.json").exists()


def test_certify_fails_until_the_log_is_long_enough(cli, tmp_path):
    for rounds, status in ((3, 1), (300, 0)):
        rows = [
            (t, "ABC"[i], "all", "ABC"[j], LEMMA_2[i, j])
            for t in range(rounds)
            for i, j in ((0, 1), (0, 2), (1, 2))
        ]
        log = plain.write(tmp_path / "log.csv", "round,agent,coalition,partner,value", rows)
        run = cli("hedonic", "certify", log, "--epsilon", 0.1, "--out", tmp_path / "out.json")
        assert run.status == status
        assert run.out.startswith("With 95% confidence, no agent gains")
    saved = json.loads((tmp_path / "out.json").read_text())
    assert saved["partition"] == [["A", "B"], ["C"]]
    assert (
        cli("hedonic", "certify", log, "--partition", tmp_path / "out.json", "--json").json["gap_bound"] == 0
    )


def test_simulate_compares_learners_and_draws_them(cli, file, tmp_path):
    picture = tmp_path / "regret.svg"
    run = cli("hedonic", "simulate", file(EDGES), "--rounds", 500, "--seeds", 2, "--json", "--plot", picture)
    game = hedonic.read_game(file(EDGES))
    assert [each["regret"] for each in run.json["runs"]] == [
        hedonic.simulate(game, 500, method=method, seed=seed).regret
        for method in ("default", "ucb-ns")
        for seed in (0, 1)
    ]
    assert "ucb-ns, median of 2" in picture.read_text()


@pytest.mark.parametrize(
    "options", [["--plot", "regret.exe"], ["--agents", 10**6], ["--method", "best"], ["--rounds", 0]]
)
def test_simulate_refuses_bad_options(options, cli):
    run = cli("hedonic", "simulate", *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)


def test_the_figure_holds_each_run_and_the_rate_of_theorem_2():
    study = hedonic.compare(LEMMA_2, 100, seeds=range(3), feedback="bandit")
    curves = hedonic.regret_figure(study).axes[0].lines
    assert len(curves) == 2 * (3 + 1) + 1
    assert curves[3].get_ydata()[-1] == study.median_regrets()["default"]
    expected = np.sqrt(27 * 100 * np.log(900 / 0.05)) * (np.sqrt(27) + 1)
    assert theorem_rate(study.runs[0].settings, np.array([100])) == pytest.approx([expected])
    assert curves[-1].get_ydata()[-1] == pytest.approx(expected)
