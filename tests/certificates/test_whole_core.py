import numpy as np
import pytest
from matplotlib.figure import Figure

import pacore
from pacore import bounds
from tests.games.examples import game_of, random_tables, write_csv

HEXAGON = np.array([[0, 1, 1, 5, 1, 5, 5, 10.0]] * 200)


def test_a_zeta_core_is_certified_at_its_largest_zeta(cli, tmp_path):
    path = write_csv(tmp_path / "game.csv", [HEXAGON])
    (tmp_path / "zeta.csv").write_text("A,B,C\n0.5,0.25,0.25\n")
    options = "certify", path, "--whole-core", "--grand-value", 7, "--zeta"
    found = cli(*options, tmp_path / "zeta.csv", "--json", "--out", tmp_path / "made.json")
    assert "empty" in found.err  # each pair holds an agent who forgives only 0.25, and 1/3 is needed
    found = cli(*options, 0.5, "--json", "--out", tmp_path / "made.json").json
    assert found["payoff_ranges"]["A"] == pytest.approx([2, 2.5]) and found["core_empty"]
    assert found["tolerance"] == pytest.approx(0.5)
    assert cli("check", tmp_path / "made.json", path).status == 0


def test_the_zeta_core_of_many_agents_gets_the_growth_bound():
    game = game_of(random_tables(0, agents=8, private=False, samples=[1000]), cost=True, grand_value=1)
    found = pacore.certify_core(game, zeta=2)
    assert found.risk == bounds.growth(9, 254, 1000, 1e-6)
    assert found.allocation in pacore.ScenarioCore(game, zeta=2)
    assert pacore.check(found, game).passed


def test_constraints_narrow_the_core_that_is_certified():
    def capped(x):
        return [x[0] <= 2]

    game = game_of([HEXAGON])
    found = pacore.certify_core(game, constraints=capped, compression="feasibility")
    assert found.allocation == pytest.approx([2, 4, 4])
    assert np.array([*found.payoff_ranges.values()]) == pytest.approx(np.array([[1, 2], [3, 5], [3, 5]]))
    assert pacore.check(found, game, constraints=capped).passed
    with pytest.raises(pacore.InputError, match="No allocation of the core"):
        pacore.certify_core(game, constraints=lambda x: [x[0] >= 6])


@pytest.mark.parametrize("compression", ["coordinated", "argmax"])
@pytest.mark.parametrize("seed", range(3))
def test_a_saved_compression_checks_in_any_order_of_the_agents_but_not_if_cut_short(seed, compression):
    game = game_of(random_tables(seed, ties=True, samples=[8] * 4), grand_value=6)
    found = pacore.certify_core(game, 0.5, compression=compression)
    assert pacore.check(
        found, pacore.SampledGame.private(game.to_frame(), agents="4213", grand_value=6)
    ).passed
    if compression == "coordinated":
        cut = {name: found.to_dict()[name][1:] for name in ("support", "support_hashes")}
        forged = pacore.Certificate.from_dict(found.to_dict() | cut)
        assert pacore.certify_core(game, 0.5, following=forged).support_size == found.support_size


def test_the_plots_draw_their_results_on_the_given_axes():
    game, figure = game_of([HEXAGON], agents=["A", "$B", "C$"]), Figure()
    polygon, ranges, gains, curve = figure.subplots(1, 4)
    assert pacore.plot_core(game, {"made": pacore.certify(game)}, ax=polygon) is polygon
    corners = {tuple(point) for point in polygon.patches[-1].get_xy().round(9).tolist()}
    assert corners == {(5, 1), (5, 4), (4, 5), (1, 5), (1, 4), (4, 1)}
    pacore.plot_core(pacore.ScenarioCore(game_of([[[0, 1, 2, 6]]]), zeta=1), [3, 3], ax=ranges)
    assert [(bar.get_x(), bar.get_width()) for bar in ranges.patches] == [(0, 5), (1, 5)]
    pacore.plot_gains(game, [6, 2, 2], ax=gains)
    assert gains.lines[1].get_ydata().tolist() == [1] * 200
    (made,) = frontier = pacore.frontier(game, [0.2])
    assert pacore.plot_frontier(frontier, ax=curve).lines[0].get_xydata().tolist() == [[made.risk, 0]]
    figure.draw_without_rendering()
