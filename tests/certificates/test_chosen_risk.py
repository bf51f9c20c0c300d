"""The least tolerance for a chosen risk, against SciPy on the fully written-out programme."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array, eye_array, hstack

import pacore
from pacore import bounds
from tests.games.examples import game_of, random_tables, write_csv, written_out


def least_objective(tables, rule, violated):
    """The least (m + 1/2) t + Σ slack."""
    samples, members, values, grands = written_out(tables)
    count, agents = samples.max() + 1, members.shape[1]
    payoffs = np.hstack([members, members * grands[:, None], np.ones((len(values), 1))])
    matrix = hstack([csr_array(payoffs), eye_array(count, format="csr")[samples]])
    totals = np.hstack([np.kron(np.eye(2), np.ones(agents)), np.zeros((2, count + 1))])
    box = [(0, 0) if rule == "shares" else (None, None)] * agents + [(0, None)] * (agents + 1 + count)
    cost = np.concatenate([np.zeros(2 * agents), [violated + 0.5], np.ones(count)])
    return linprog(cost, -matrix, -values, totals, [grands[0] * (rule == "fixed"), rule != "fixed"], box).fun


@pytest.mark.parametrize(("counts", "ties"), [([250], False), ([400], True), ([200, 220, 240], False)])
@pytest.mark.parametrize("rule", ["fixed", "shares", "affine"])
def test_the_programme_is_solved_within_the_risk_and_checks(rule, counts, ties):
    tables = random_tables(1, agents=3, varying=rule != "fixed", ties=ties, samples=counts)
    for table in tables:
        table[:, -1] *= 0.7
    found = pacore.certify(game_of(tables), rule=rule, risk=0.2, beta=0.01)
    m, d = found.allowed_violations, bounds.support_dimension(3, rule)
    assert (
        bounds.pooled_worst_case(m + d, counts, 0.01)
        <= 0.2
        < bounds.pooled_worst_case(m + d + 1, counts, 0.01)
    )
    assert found.risk <= 0.2 and found.zeta.violations <= m
    assert (m + 0.5) * found.tolerance + found.zeta.total == pytest.approx(least_objective(tables, rule, m))
    saved = pacore.Certificate.from_dict(found.to_dict())
    assert pacore.check(saved, game_of([table[::-1] for table in tables])).passed


def with_an_outlier():
    values = np.random.default_rng(0).uniform(0.5, 1, (1000, 8)) * [0, 2, 2, 6, 2, 6, 6, 0]
    values[500, 3], values[:, 7] = 60, 10
    return values


def test_one_outlier_no_longer_sets_the_allocation(cli, tmp_path):
    path = write_csv(tmp_path / "game.csv", [with_an_outlier()])
    assert pacore.certify(pacore.read_game(path)).allocation.min() < -20
    found = cli("certify", path, "--risk", 0.05, "--json", "--out", tmp_path / "made.json").json
    assert found["tolerance"] == 0 and found["risk"] <= 0.05 and min(found["allocation"].values()) > 1.9
    assert cli("check", tmp_path / "made.json", path).status == 0


def test_a_risk_that_the_samples_cannot_give_says_how_many_would():
    game = game_of([with_an_outlier()[:200]])
    found = pacore.certify(game, risk=0.01)
    assert found.allocation == pytest.approx(pacore.certify(game).allocation)
    assert bounds.wait_and_judge(3, found.samples_needed, 1e-6) <= 0.01 < found.risk
    assert f"out of reach. A risk of 1% would take about {found.samples_needed:,}" in str(found)


def test_dependent_samples_are_allowed_fewer_violations():
    (table,) = random_tables(1, agents=3, private=False, samples=[300])
    game = game_of([table.repeat(4, axis=0)], grand_value=2)
    found, naive = (pacore.certify(game, risk=0.3, independent=flag) for flag in (False, True))
    assert found.block_length > 1 and found.risk <= 0.3
    assert found.allowed_violations < naive.allowed_violations / 3
    assert pacore.check(found, game).passed


def test_the_frontier_splits_beta_and_falls():
    game = game_of([with_an_outlier()], grand_value=7)
    curve = pacore.frontier(game, [0.05, 0.1, 0.25, 0.4], beta=0.004)
    assert curve[1].to_dict() == pacore.certify(game, risk=0.1, beta=0.001).to_dict()
    table = curve.to_frame()
    assert (table["risk"] <= table["requested_risk"]).all() and (np.diff(table["tolerance"]) < 0).all()
    assert "99.6% confidence" in str(curve)
