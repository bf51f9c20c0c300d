"""Constraint generation against the programmes written out in full."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog

import pacore
from pacore.methods import locating, zeta
from tests.games.examples import game_of, membership, random_tables, solve_in_full, written_out

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")

SCALES = [1e-9, 1e-4, 1.0, 1e12]


def varied(seed, rule):
    return random_tables(
        seed, 3 + seed % 2, private=seed % 3 > 0, varying=rule != "fixed", ties=seed % 4 == 0
    )


def exact_excesses(tables, certificate):
    """Each sample's excess under the returned floats, in rational arithmetic."""
    allocation, shares = (list(map(Fraction, part)) for part in (certificate.allocation, certificate.shares))
    worst = {}
    for sample, members, value, grand in zip(*written_out(tables), strict=True):
        paid = sum(allocation[i] + shares[i] * Fraction(grand) for i in np.flatnonzero(members))
        worst[sample] = max(worst.get(sample, -np.inf), Fraction(value) - paid)
    return list(worst.values())


@pytest.mark.parametrize("rule", ["fixed", "shares", "affine"])
@pytest.mark.parametrize("method", ["core", "least-core", "zeta"])
@pytest.mark.parametrize("seed", range(8))
def test_generation_agrees_with_the_full_model_at_every_scale(seed, method, rule):
    tables = varied(seed, rule)
    optimum, allocation, shares = solve_in_full(tables, method, rule)
    for scale in SCALES:
        scaled = [table * scale for table in tables]
        found = pacore.certify(game_of(scaled), method, rule)
        reached = found.zeta.total if method == "zeta" else found.tolerance
        assert reached / scale == pytest.approx(max(optimum, 0), abs=1e-8)
        assert found.shares == pytest.approx(shares, abs=2e-4)
        assert found.allocation / scale == pytest.approx(allocation, abs=1e-3 if rule == "affine" else 1e-4)
        above = sum(excess > Fraction(found.tolerance) for excess in exact_excesses(scaled, found))
        assert above == (found.zeta.violations if method == "zeta" else 0)
        if rule == "fixed":
            assert found.core_empty == (optimum > 1e-9)


@pytest.mark.parametrize("rule", ["fixed", "shares", "affine"])
@pytest.mark.parametrize("start", ["near the optimum", "far from it"])
@pytest.mark.parametrize("seed", range(4))
def test_folding_leaves_the_zeta_optimum_as_it_is(seed, start, rule, monkeypatch):
    tables = random_tables(seed, varying=rule != "fixed", ties=seed % 2, samples=[15, 60, 25, 40])
    for table in tables:
        table[:, -1] *= 0.75
    monkeypatch.setattr(zeta, "_WORTH_FOLDING", 0)
    monkeypatch.setattr(zeta, "_SAMPLES_PER_PARAMETER", 1)
    if start == "far from it":
        monkeypatch.setattr(locating, "_MOST_ROUNDS", 0)
    found = pacore.certify(game_of(tables), "zeta", rule, tolerance=0.1)
    optimum, allocation, shares = solve_in_full(tables, "zeta", rule, 0.1)
    assert found.zeta.total == pytest.approx(optimum, abs=1e-8)
    assert found.shares == pytest.approx(shares, abs=2e-4)
    assert found.allocation == pytest.approx(allocation, abs=1e-3)


def only(tables, labels):
    """The listed samples, with each agent's others replaced by rows that can never bind."""
    kept = []
    for observer, table in enumerate(tables):
        names = [f"{observer + 1}:{k + 1}" if len(tables) > 1 else str(k + 1) for k in range(len(table))]
        blank = table.copy()
        blank[:, :-1] = -50.0
        kept.append(np.where(np.isin(names, labels)[:, None], table, blank))
    return kept


@pytest.mark.parametrize("rule", ["fixed", "shares", "affine"])
@pytest.mark.parametrize("method", ["core", "least-core"])
@pytest.mark.parametrize("seed", range(1, 7))
def test_the_support_list_gives_the_decision_and_no_shorter_list_does(seed, method, rule):
    tables = varied(seed, rule)
    found = pacore.certify(game_of(tables), method, rule)
    assert found.support_size <= pacore.bounds.support_dimension(len(found.agents), rule)

    def decision(labels):
        return np.hstack(solve_in_full(only(tables, labels), method, rule))

    whole = np.hstack(solve_in_full(tables, method, rule))
    assert decision(found.support) == pytest.approx(whole, abs=1e-3)
    if seed % 4:  # under ties a flat core needs further samples, to show that it has no room
        for label in found.support:
            assert np.abs(decision([each for each in found.support if each != label]) - whole).max() > 1e-4


def test_copies_of_a_sample_count_once():
    (table,) = random_tables(5, private=False)
    once, often = (pacore.certify(game_of([np.tile(table, (copies, 1))])) for copies in (1, 200))
    assert often.support_size == once.support_size > 0


def test_a_large_constant_leaves_every_binding_sample_in_the_list():
    (table,) = random_tables(7, agents=6, private=False, samples=[200])
    plain = pacore.certify(game_of([table]), "least-core")
    sizes = np.bitwise_count(np.arange(64))
    shifted = pacore.certify(game_of([table + 1e7 * sizes]), "least-core")
    assert shifted.support == plain.support
    assert plain.support_size >= 4
    assert shifted.allocation - 1e7 == pytest.approx(plain.allocation, abs=1e-6)


@pytest.mark.parametrize("method", ["core", "zeta"])
def test_a_reachable_tolerance_comes_back_exactly(method):
    tables = random_tables(2)
    least = solve_in_full(tables, "least-core", "fixed")[0]
    wanted = round(max(least, 0) + 0.02, 2)
    found = pacore.certify(game_of(tables), method, tolerance=wanted)
    assert found.tolerance == wanted
    assert found.support_size > 0
    assert found.allocation == pytest.approx(solve_in_full(tables, "core", "fixed", wanted)[1], abs=1e-5)


def test_a_tolerance_out_of_reach_is_said_to_be():
    found = pacore.certify(pacore.SampledGame.shared([[0, 0, 0, 1, 0, 1, 1, 1]] * 200), tolerance=0.1)
    assert found.tolerance == pytest.approx(1 / 3)
    assert "out of reach" in str(found)


def test_zeta_reports_each_agents_slacks():
    tables = random_tables(11, samples=[3, 9, 20, 6])
    for table in tables:
        table[:, -1] *= 0.7
    found = pacore.certify(game_of(tables), "zeta")
    slacks = np.maximum(np.array(exact_excesses(tables, found), dtype=float), 0)
    for name, own in zip(found.agents, np.split(slacks, [3, 12, 32]), strict=True):
        assert found.zeta.slacks[name] == pytest.approx(own, abs=1e-11)
        assert found.zeta.largest[name] == pytest.approx(own.max(), abs=1e-11)
        assert found.zeta.share[name] == pytest.approx(own.sum() / slacks.sum(), abs=1e-11)
    assert found.zeta.total == pytest.approx(solve_in_full(tables, "zeta", "fixed")[0])


@pytest.mark.parametrize("seed", range(6))
def test_the_nucleolus_method_gives_the_prenucleolus_of_b_from_its_list_alone(seed):
    tables = varied(seed, "fixed")
    found = pacore.certify(game_of(tables), "nucleolus")
    for rows in (tables, only(tables, found.support)):
        _, members, values, grands = written_out(rows)
        b = [values[(members == row).all(axis=1)].max() for row in membership(members.shape[1])]
        assert found.allocation == pytest.approx(pacore.prenucleolus([0, *b, grands[0]]), abs=1e-9)
    assert found.levels[0] == pytest.approx(solve_in_full(tables, "least-core", "fixed")[0], abs=1e-9)
    assert max(exact_excesses(tables, found)) <= found.tolerance


ROOMY = np.array([[0, 1, 1, 3, 1, 3, 3, 9], [0, 2, 0, 4, 1, 2, 5, 9.0]])


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        (lambda x, scale: x[0], [2, 3.5, 3.5]),  # a tie along x_2 + x_3 = 7, broken towards the equal split
        (lambda x, scale: cp.sum_squares(x / scale - np.array([9, 0, 0])), [4, 2.5, 2.5]),
        (lambda x, scale: -cp.sum(cp.multiply([1, 4, 4], cp.log(x / scale))), [2, 3.5, 3.5]),
    ],
)
def test_a_users_objective_is_minimised(objective, expected, scale):
    found = pacore.certify(game_of([ROOMY * scale]), objective=lambda x: objective(x, scale))
    assert found.allocation / scale == pytest.approx(expected, abs=1e-4)
    assert found.support == ("2",)
    assert found.tolerance == 0


@pytest.mark.parametrize("seed", range(6))
def test_an_objective_with_ties_is_minimised_within_a_tolerance(seed):
    tables = random_tables(seed, 3 + seed % 3, private=seed % 2)
    _, members, values, grands = written_out(tables)
    game, first = game_of(tables), np.eye(members.shape[1])[0]
    for objective in (lambda x: -x[0], lambda x: cp.exp(-x[0])):
        found = pacore.certify(game, tolerance=0.3, objective=objective)
        most = -linprog(
            -first, -members, found.tolerance - values, [1 + 0 * first], grands[:1], (None, None)
        ).fun
        assert found.allocation[0] == pytest.approx(most, abs=1e-5)


@pytest.mark.parametrize("seed", [72, 112, 153, 217, 229, 272, 337, 356])
def test_an_affine_least_core_over_six_orders_of_magnitude(seed):
    rng = np.random.default_rng(seed)
    agents = int(rng.integers(2, 7))
    counts = list(rng.integers(1, 60, agents if seed % 2 else 1))
    tables = random_tables(seed, agents, private=seed % 2, varying=True, samples=counts)
    tables = [table * 10.0 ** rng.uniform(-3, 3, (len(table), 1)) for table in tables]
    found = pacore.certify(game_of(tables), "least-core", "affine")
    _, members, values, grands = written_out(tables)
    matrix = np.column_stack([members, members * grands[:, None], np.ones(len(values))])
    totals = np.column_stack([np.kron(np.eye(2), np.ones(agents)), np.zeros(2)])
    box = [(None, None)] * agents + [(0, None)] * (agents + 1)
    least = linprog(np.eye(2 * agents + 1)[-1], -matrix, -values, totals, [0, 1], box).fun
    assert found.tolerance == pytest.approx(least, abs=1e-6)
    assert max(exact_excesses(tables, found)) <= found.tolerance


def test_a_reference_is_by_name_and_a_concave_objective_is_refused():
    game = game_of([ROOMY], agents="ABC")
    assert pacore.certify(game, reference={"C": 0, "A": 9, "B": 0}).allocation == pytest.approx([4, 2.5, 2.5])
    with pytest.raises(pacore.InputError, match="convex"):
        pacore.certify(game, objective=lambda x: -cp.sum_squares(x))


def test_a_badly_scaled_objective_is_minimised_or_refused():
    found = pacore.certify(game_of([ROOMY]), objective=lambda x: 1e4 * x[0] + x[1])
    assert found.allocation == pytest.approx([2, 2, 5], abs=1e-3)
    shifted = game_of([ROOMY + 1e7 * np.bitwise_count(np.arange(8))])
    with pytest.raises(pacore.SolverError, match="nearby point"):
        pacore.certify(shifted, objective=lambda x: cp.sum_squares(cp.multiply([3, 2, 1], x)))


def test_zeta_text_counts_gains_beyond_the_users_tolerance():
    found = pacore.certify(pacore.SampledGame.shared([[0, 0, 0, 1, 0, 1, 1, 1]] * 9), "zeta", tolerance=0.5)
    assert "gains more than 0.5 in 0 of the samples" in str(found)


def test_samples_that_span_six_orders_of_magnitude():
    """Hot restarts wear the factors of such a basis, until only a cold start reaches rounding."""
    rng = np.random.default_rng(1193)
    agents = int(rng.integers(2, 8))
    counts = rng.integers(1, 60, (2, agents))[1]
    tables = random_tables(1193, agents, varying=True, samples=list(counts))
    tables = [table * 10.0 ** rng.uniform(-3, 3, (len(table), 1)) for table in tables]
    found = pacore.certify(game_of(tables), rule="shares")
    _, members, values, grands = written_out(tables)
    matrix = np.column_stack([members * grands[:, None], np.ones(len(values))])
    least = linprog(np.eye(agents + 1)[-1], -matrix, -values, [[1] * agents + [0]], [1]).fun
    assert found.tolerance == pytest.approx(least, abs=1e-6)
    assert max(exact_excesses(tables, found)) <= found.tolerance
