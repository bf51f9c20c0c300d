import pytest

from pacore import energy
from tests.games.examples import random_tables, write_csv
from tests.pages.reading import Parsed


@pytest.fixture
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_csv(tmp_path / "game.csv", random_tables(0, agents=2, private=False))


def opened(path):
    return Parsed(path.read_text(encoding="utf-8"))


def test_each_command_writes_the_verdict_that_it_prints(cli, game, tmp_path):
    files = energy.synthetic_community(3, 3).write(tmp_path / "meters")
    (tmp_path / "split.csv").write_text("agent,payoff\nA,0\nB,0\n")
    load, pv = files["load"], files["pv"]
    commands = {
        ("certify", game): 0,
        ("verify", game, "--allocation", "split.csv"): 1,
        ("community", "--load", load, "--pv", pv, "--buy", 0.3, "--sell", 0.1): 0,
        ("aggregation", "--actual", load, "--forecast", pv, "--shortfall", 0, "--surplus", 0): 0,
        ("hedonic", "simulate", "--agents", 3, "--rounds", 20, "--method", "default"): 0,
    }
    for command, status in commands.items():
        run = cli(*command, "--report", "page.html")
        assert run.status == status
        assert all(line.startswith("Read --") for line in run.err.splitlines())
        page = opened(tmp_path / "page.html")
        assert page.texts("verdict") == run.out.splitlines()[:1]
        assert "svg" in page.tags
        assert "made without" not in page.text


def test_the_demo_says_first_that_it_is_synthetic(cli, tmp_path):
    assert cli("demo", "--report", tmp_path / "demo.html").status == 0
    assert all("synthetic" in text for text in opened(tmp_path / "demo.html").texts("header")[:2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--report", "missing/page.html"], "Cannot write missing"),
        (["--out", "missing/saved.json"], "Cannot write missing"),
        (["--out", "game.csv/saved.json"], "Cannot write game.csv"),
        (["--out", "."], "it is a folder"),
        (["--report", "game.csv"], "end it in .html"),
        (["--out", "absent.csv"], "other files"),
        (["--out", "page.html", "--report", "page.html"], "other files"),
    ],
)
def test_a_bad_place_is_refused_before_the_data_are_read(cli, game, options, cause):
    run = cli("certify", "absent.csv", *options)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert list(game.parent.iterdir()) == [game]


@pytest.mark.parametrize("step", ["pacore.pages.page.inline_svg", "os.fsync"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_run_leaves_the_earlier_report(cli, game, tmp_path, monkeypatch, step, fault):
    def fail(*arguments):
        raise fault

    earlier = tmp_path / "page.html"
    earlier.write_text("earlier")
    monkeypatch.setattr("pacore.pages.page.inline_svg", lambda *arguments: "")
    monkeypatch.setattr(step, fail)
    run = cli("certify", game, "--report", earlier, "--out", "saved.json")
    assert run.status in (2, 130)
    assert run.out == ""
    assert earlier.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {game, earlier}
