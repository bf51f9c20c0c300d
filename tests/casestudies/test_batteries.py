"""The battery study: the dispatch against cases worked by hand, and the whole on a tiny wheel."""

import numpy as np
import pytest

import pacore
from casestudies.batteries import prosumers, study
from casestudies.batteries.__main__ import main
from casestudies.batteries.dispatch import Battery, Day, dispatch
from casestudies.homes.wheel import Homes
from tests.casestudies.test_homes import build_wheel


@pytest.mark.parametrize(
    ("net", "kwh", "kw", "bill"),
    [
        ([-5, 4], 100, 100, 1.25 * 0.2),  # 4 kWh out take 6.25 in: 5 spare, 1.25 bought
        ([-5, 4], 2, 20, (4 - 1.6) * 0.5 - (5 - 2.5) * 0.1),  # full after 2.5 in, which gives 1.6 out
        ([-5, 4], 10, 1, (4 - 0.64) * 0.5 - (5 - 1) * 0.1),  # only 1 in
        ([4, -5], 10, 10, 0.8 * 0.2),  # it starts with what it stores at the end: 5 in, 3.2 out
    ],
)
def test_the_dispatch(net, kwh, kw, bill):
    day = Day(np.column_stack([net, [0, 0]]), np.array([0.2, 0.5]), 0.1, (Battery(1, kwh, kw, 0.8),))
    game = pacore.ModelGame(dispatch, [day], ["home", "battery"])
    assert game.value("home+battery") == pytest.approx(bill)
    assert game.value("home") == pytest.approx(np.maximum(day.buy * net, 0.1 * np.array(net)).sum())


def homes(days):
    rng, hours = np.random.default_rng(0), 24 * days
    sun = np.tile(np.abs(np.arange(24) - 12) < 4, days)[:, None] * rng.uniform(1, 4, (hours, 2))
    return Homes(("a", "b"), np.arange(hours), rng.gamma(2, 0.5, (hours, 2)), sun, np.full(hours, 0.3))


def test_a_home_appears_again_without_panels_and_a_week_late():
    measured = homes(9)
    names, days = prosumers.community(measured, 3)
    assert names == ["a", "b", "a'"] and len(days) == 9
    assert (days[8].net[:, :2] == (measured.load - measured.pv)[-24:]).all()
    assert (days[8].net[:, 2] == measured.load[24:48, 0]).all()


def test_the_study_s_gains_bound_those_of_every_group():
    names, days = prosumers.community(homes(6), 3)
    found = study.run(names, days, seen=4)
    unseen = [days[day] for day in np.random.default_rng(0).permutation(6)[4:]]
    groups = np.array([[mask >> i & 1 for i in range(3)] for mask in range(1, 7)], dtype=float)
    bills = np.array([[dispatch(row, day).solve(solver="HIGHS") for row in groups] for day in unseen])
    savings = bills[:, [0, 1, 3]] @ groups.T - bills
    for each in found.outcomes.values():
        real = (savings - each.payoffs @ groups.T).max(axis=1)
        assert (real <= each.gains + 1e-7).all() and each.payoffs.sum(axis=1) == pytest.approx(found.savings)
        assert each.real_gain == pytest.approx(real[np.argmax(each.gains)], abs=1e-7)
    assert found.outcomes["shadow prices"].gains.max() < 1e-7 < found.outcomes["equal split"].gains.min()


def test_the_command(tmp_path, capsys):
    small = [f"--wheel={build_wheel(tmp_path / 'tiny.whl')}", "--prosumers=3"]
    assert main([*small, "--days=4", f"--figures={tmp_path}"]) == 0
    assert "3 prosumers, 2 with a battery" in capsys.readouterr().out
    assert (tmp_path / "gains.png").read_bytes().startswith(b"\x89PNG")
    assert main(small) == 2 and "There are 6 days" in capsys.readouterr().err
