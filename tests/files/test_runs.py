"""Reading options, from the command line to the saved result and back."""

import json

import numpy as np
import pytest

from pacore.cli import main
from tests.files.saving import lines, times

WHEN = times("2024-05-13", 96)
AL, BO, SPOT = np.random.default_rng(2).gamma(2, 0.3, (3, 96)).round(3)
SUN = (2 * np.maximum(np.sin((np.arange(96) % 24 - 6) * np.pi / 12), 0)).round(3)


def run(*words):
    return main([str(word) for word in words])


def test_a_run_shows_and_saves_what_it_read(write, tmp_path, capsys):
    for name, load, pv in (("Al", AL, SUN), ("Bo", BO, 0 * SUN)):
        rows = lines("czas,kierunek,Wh", WHEN * 2, "P" * 96 + "O" * 96, (1000 * np.r_[load, pv]).round())
        folder = write(rows, f"meters/{name}.csv").parent
    layout = write('load.where.kierunek = "P"\npv.where.kierunek = "O"', "own.toml")
    buy = write(
        lines("time,area,spot", WHEN * 2, ["N"] * 96 + ["S"] * 96, (200 + 10 * np.r_[SPOT, AL]).round(2))
    )
    files, saved = ("--load", folder, "--pv", folder, "--buy", buy), tmp_path / "saved.json"
    options = ("--layout", layout, "--where", "area=N", "--price-unit", "MWh")
    assert run("community", *files, "--sell", 0.05, *options, "--out", saved) == 0
    shown = capsys.readouterr().err
    assert "Read --load meters: 2 members (Al, Bo), 96 intervals of 1 hour from 2024-05-13 00:00" in shown
    assert "Left out: rows where area is S." in shown
    read = json.loads(saved.read_text())["read"]
    assert read["load"]["total_kwh"] == pytest.approx((AL + BO).sum())
    assert (read["pv"]["total_kwh"], read["pv"]["units"]) == (pytest.approx(SUN.sum()), ["Wh"])
    assert read["buy"]["mean_per_kwh"] == pytest.approx(0.2 + SPOT.mean() / 100)

    assert run("check", saved, folder, folder, buy) == 0
    capsys.readouterr()
    assert run("settle", saved, *files, "--json") == 0
    settled = capsys.readouterr()
    assert (json.loads(settled.out)["read"], settled.err) == (read, shown)


@pytest.mark.parametrize("table", ["member\nAl\nBo\n", "member,sell\nAl,0.06\nBo,\n"])
@pytest.mark.parametrize("other", [(15 + 3 * SUN).round(1), SPOT])
def test_members_settle_a_wide_file(write, tmp_path, table, other):
    title = "Kosten" if other is SPOT else "Ulkona"
    load = write(lines(f"time,Al,{title},Bo", WHEN, AL, other, BO), "load.csv")
    pv, saved = write(lines("time,Al,Bo", WHEN, SUN, 0 * SUN), "pv.csv"), tmp_path / "saved.json"
    command = ("community", "--load", load, "--pv", pv, "--buy", 0.3, "--sell", 0.05, "--out", saved)
    assert run(*command) == 2
    assert run(*command, "--members", write(table, "members.csv")) == 0
    assert json.loads(saved.read_text())["read"]["load"]["left_out"] == [title]
    assert run("check", saved, load, pv) == 0
    assert run("settle", saved, "--load", load, "--pv", pv, "--members", tmp_path / "members.csv") == 0
