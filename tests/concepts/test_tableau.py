"""The tableau for small games, against the sequence of LPs that larger ones get."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pacore.concepts import least_core, nucleolus, tableau
from pacore.concepts.sequential import lexicographic_minimum
from tests.concepts.oracles import degenerate_game, membership, satisfies_kohlberg


@pytest.mark.parametrize("with_floors", [False, True])
def test_both_ways_give_the_same_allocation_and_first_level(with_floors):
    for seed in range(120):
        rng = np.random.default_rng(seed)
        agents = 2 + seed % (tableau.MAX_AGENTS - 1)
        values = degenerate_game(rng, agents)
        floors = values[1 << np.arange(agents)] if with_floors else None
        small, large = tableau.solve_small(values, floors), lexicographic_minimum(values, floors=floors)
        assert_allclose([small.level, *small.allocation], [large.levels[0], *large.allocation], atol=1e-11)
        if not with_floors:
            cover = small.weights @ membership(agents)[small.masks]
            assert_allclose([small.weights.sum(), *cover], [1] + [cover[0]] * agents)


@pytest.mark.parametrize(("setting", "value"), [("_PIVOTS_PER_AGENT", 0), ("_RATE_NOISE", 0.4)])
def test_a_search_that_stalls_or_is_misled_changes_no_answer(monkeypatch, setting, value):
    games = np.random.default_rng(0).random((15, 64))
    games[:, [0, 1, 2, 4, 8, 16, 32]], games[:, -1] = 0, 1
    levels = [least_core(values).value for values in games]
    monkeypatch.setattr(tableau, setting, value)
    assert None in [tableau.solve_small(values, None) for values in games]
    for values, level in zip(games, levels, strict=True):
        assert satisfies_kohlberg(values, nucleolus(values), individually_rational=True)
        assert least_core(values).value == pytest.approx(level)


def test_a_small_game_loads_no_compiler_and_no_solver(tmp_path):
    (tmp_path / "game.csv").write_text("A,B,A+B\n1,2,5\n")
    script = "import sys, pacore.cli; pacore.cli.main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "solve", tmp_path / "game.csv"]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert words.startswith("The nucleolus")
    assert not {"numba", "highspy", "scipy", "cvxpy"} & set(words.split())
