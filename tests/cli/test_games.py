"""certify, verify, check and summarize, as a user runs them."""

import errno
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import pacore
from pacore.certificates import allocation
from tests.games.examples import game_of, random_tables, write_csv

TABLES = random_tables(2, agents=3, samples=[300, 400, 350])
for _table in TABLES:
    _table[:, -1] *= 0.9  # so that the core is empty


@pytest.fixture
def game(tmp_path):
    return write_csv(tmp_path / "game.csv", TABLES)


@pytest.fixture
def saved(cli, game, tmp_path):
    assert cli("certify", game, "--out", tmp_path / "saved.json").status == 0
    return tmp_path / "saved.json"


def test_the_command_prints_the_python_certificate(cli, game, saved):
    expected = pacore.certify(game_of(TABLES, agents="ABC"))
    assert cli("certify", game, "--json").json == json.loads(saved.read_text()) == expected.to_dict()
    assert pacore.Certificate.load(saved).to_dict() == expected.to_dict()
    first_line = cli("certify", game).out.splitlines()[0]
    assert first_line.startswith("With 99.9999% confidence, in at least")
    stable, gain = (float(word.rstrip("%")) for word in first_line.split()[6::12])
    assert 100 * (1 - expected.risk) - 0.1 <= stable <= 100 * (1 - expected.risk)
    assert expected.tolerance <= gain <= 1.01 * expected.tolerance


def test_npy_files_give_the_same_certificate(cli, game, tmp_path):
    (tmp_path / "agents").mkdir()
    for name, table in zip("ABC", TABLES, strict=True):
        np.save(tmp_path / "agents" / name, table)
    assert cli("certify", tmp_path / "agents", "--json").json == cli("certify", game, "--json").json


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--method", "zeta", "--bound", "paper"],
        ["--method", "nucleolus", "--cost"],
        ["--method", "least-core", "--grand-value", 5],
        ["--rule", "shares", "--tolerance", 0.5],
        ["--rule", "affine", "--beta", 0.01],
        ["--whole-core", "--grand-value", 5],
        ["--whole-core", "--compression", "distributed", "--bound", "paper", "--beta-split", "numbers.csv"],
        ["--reference", "numbers.csv", "--grand-value", 5],
    ],
)
def test_check_confirms_every_kind_of_certificate(cli, game, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numbers.csv").write_text("agent,value\nC,1\nA,3\nB,1\n")
    assert cli("certify", game, *options, "--out", "saved.json").status == 0
    run = cli("check", "saved.json", game)
    assert (run.status, run.out.split(":")[0]) == (0, "The certificate is confirmed")


@pytest.mark.parametrize(
    ("field", "change", "named"),
    [
        ("allocation", lambda x: {**x, "A": x["A"] + 1e-7, "B": x["B"] - 1e-7}, "allocation.A"),
        ("shares", lambda x: {**x, "A": 1e-6}, "shares.A"),
        ("tolerance", lambda t: t - 1e-12, "tolerance"),
        ("tolerance", lambda t: 2 * t, "tolerance"),
        ("risk", lambda risk: np.nextafter(risk, 0), "risk"),
        ("risk", lambda risk: 2 * risk, "risk"),
        ("beta", lambda beta: beta / 10, "β"),
        ("beta", lambda beta: 2.0, "beta"),
        ("support_size", lambda size: size - 1, "support_size"),
        ("samples", lambda counts: {**counts, "A": 3000}, "samples.A"),
        ("core_empty", lambda empty: not empty, "core_empty"),
        ("rounding", lambda rounding: 1.0, "rounding"),
    ],
)
def test_check_says_which_figure_was_changed(cli, game, saved, field, change, named):
    document = json.loads(saved.read_text())
    saved.write_text(json.dumps(document | {field: change(document[field])}))
    run = cli("check", saved, game)
    assert run.status == 1
    assert named in run.out


@pytest.mark.parametrize("mask", [1, 7])
def test_check_notices_a_changed_value_even_where_it_does_not_bind(cli, saved, tmp_path, mask):
    changed = [table.copy() for table in TABLES]
    changed[0][changed[0][:, 1].argmin(), mask] += 1e-9
    run = cli("check", saved, write_csv(tmp_path / "changed.csv", changed))
    assert run.status == 1
    assert "not the data" in run.out


def test_verify_exits_with_1_on_an_unstable_allocation(cli, game, saved):
    tolerance = json.loads(saved.read_text())["tolerance"]
    assert cli("verify", game, "--allocation", saved, "--tolerance", tolerance).status == 0
    run = cli("verify", game, "--allocation", saved, "--json")
    assert (run.status, run.json["fresh"], run.json["worst_gain"]) == (1, False, pytest.approx(tolerance))


def test_each_agent_summarizes_her_own_file(cli, game, tmp_path):
    header, *lines = game.read_text().splitlines()
    for name in "ABC":
        own = tmp_path / f"{name}.csv"
        own.write_text("\n".join([header, *(line for line in lines if line.startswith(name))]))
        assert cli("summarize", own, "--agent", name, "--out", tmp_path / f"{name}.json").status == 0
    summaries = [tmp_path / f"{name}.json" for name in "CAB"]
    found = cli("certify", *summaries, "--json", "--out", tmp_path / "saved").json
    expected = cli("certify", game, "--json").json
    assert found["allocation"] == pytest.approx(expected["allocation"])
    assert found["risk"] == expected["risk"]
    assert cli("check", tmp_path / "saved", *summaries).status == 0


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("A,B,A+B\n1,nan,3\n", [], "line 2"),
        ("A,B,A+B\n1,inf,3\n", [], "line 2"),
        ("A,B,C,A+B,A+C,A+B+C\n1,1,1,2,2,5\n", [], "B+C"),
        ("observer,A,B,A+B\nA,1,,3\n", [], "B"),
        ("sample,A,B,A+B\n1,1,1,3\n1,2,1,3\n", [], "line 3"),
        ("A,B\n1,1\n", [], "A+B"),
        ("A,B,A+B\n1,1,3\n", ["--beta", 0], "between 0 and 1"),
        ("A,B,A+B\n1,1,3\n", ["--method", "best"], "least-core"),
        ("A,B,A+B\n1,1,3\n", ["--whole-core", "--method", "zeta"], "--whole-core"),
    ],
)
def test_bad_input_gets_one_message_and_no_certificate(cli, tmp_path, text, options, named):
    (tmp_path / "bad.csv").write_text(text)
    run = cli("certify", tmp_path / "bad.csv", *options, "--out", tmp_path / "saved.json")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert named in run.err
    assert not (tmp_path / "saved.json").exists()


def raising(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.mark.parametrize(
    ("module", "name", "error", "status"),
    [
        (allocation, "solve", KeyboardInterrupt(), 130),
        (os, "fsync", KeyboardInterrupt(), 130),
        (os, "fsync", OSError(errno.ENOSPC, "No space left on device"), 2),
        (allocation, "solve", MemoryError(), 3),
    ],
)
def test_a_fault_keeps_the_earlier_file_whole(cli, game, saved, monkeypatch, module, name, error, status):
    before = saved.read_bytes()
    monkeypatch.setattr(module, name, raising(error))
    run = cli("certify", game, "--beta", 0.1, "--out", saved)
    assert (run.status, run.out) == (status, "")
    assert saved.read_bytes() == before
    assert sorted(path.name for path in saved.parent.iterdir()) == ["game.csv", "saved.json"]


def test_a_time_limit_gives_no_certificate(cli, game):
    run = cli("certify", game, "--time-limit", 0)
    assert (run.status, run.out) == (3, "")
    assert "time limit" in run.err


def test_help_imports_nothing_heavy():
    script = "import sys, pacore.cli; pacore.cli.main(['--help']); sys.exit('numpy' in sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "certify" in run.stdout


@pytest.mark.parametrize(
    "command",
    [
        ["certify"],
        ["solve"],
        ["hedonic", "solve"],
        ["hedonic", "certify"],
        ["hedonic", "verify", "--partition", "p"],
    ],
)
def test_no_command_overwrites_its_input(cli, game, command):
    before = game.read_bytes()
    run = cli(*command, game, "--out", game)
    assert (run.status, game.read_bytes()) == (2, before)
    assert "other files" in run.err


def test_a_message_carries_no_control_characters(cli, tmp_path):
    (tmp_path / "game.csv").write_text("A,B\x1b[2J,A+B\x1b[2J\n1,1,3\n")
    run = cli("summarize", tmp_path / "game.csv", "--agent", "C")
    assert run.status == 2
    assert "\x1b" not in run.err


@pytest.mark.parametrize(
    "table",
    [
        "A,B,C,A+B,A+B+C\n1,1,1,7,9\n1,2,1,6,9\n",
        "A,B,C,A+B,A+C,B+C,A+B+C\n1,1,1,7,,99,9\n1,2,1,6,,,9\n",
        "sample,coalition,value\n1,A,1\n1,B,1\n1,C,1\n1,A+B,7\n1,A+B+C,9\n1,A+C,\n",
    ],
)
@pytest.mark.parametrize("declared", [["--allowed", "B+A"], ["--forbidden", "A+C", "--forbidden", "C+B"]])
def test_coalitions_that_cannot_form_need_no_values(table, declared, cli, tmp_path):
    (path := tmp_path / "game.csv").write_text(table)
    assert cli("certify", path).status == 2
    found = cli("certify", path, *declared, "--certain", "A", "--json", "--out", tmp_path / "made.json").json
    assert found["allocation"] == pytest.approx({"A": 3.5, "B": 3.5, "C": 2})
    assert found["options"]["certain"] == [["A"]]
    assert cli("check", tmp_path / "made.json", path).status == 0
    verified = ("verify", path, *declared, "--allocation", tmp_path / "made.json", "--method")
    assert (cli(*verified, "core").status, cli(*verified, "nucleolus").status) == (0, 1)


def test_a_message_spells_an_option_as_its_reader_would(cli, tmp_path):
    (path := tmp_path / "game.csv").write_text("A,B\n1,1\n")
    assert "with --grand-value" in cli("certify", path).err
    with pytest.raises(pacore.InputError, match="with grand_value="):
        pacore.read_game(path)
