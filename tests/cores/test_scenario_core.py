"""The core as a set, against SciPy on the fully written-out constraints."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog

import pacore
from pacore_solvers.models import solve_model
from pacore_solvers.program import Status
from tests.games.examples import game_of, membership, random_tables, written_out


def least(direction, members, values, grand=None):
    total = ([np.ones(members.shape[1])], [grand]) if grand is not None else (None, None)
    found = linprog(direction, -members, -values, *total, bounds=(None, None))
    return found.fun if found.status == 0 else -np.inf


@pytest.mark.parametrize("scale", [1e-9, 1.0, -1.0, 1e12])  # a negative scale states costs
@pytest.mark.parametrize("zeta", [0.0, [0.1, 0.3, 0.0, 0.2]])
@pytest.mark.parametrize("seed", range(6))
def test_emptiness_ranges_and_membership(seed, zeta, scale):
    tables = random_tables(seed)
    samples, members, values, grands = written_out(tables)
    observers = np.repeat(range(4), list(map(len, tables)))[samples]
    values = values - np.broadcast_to(zeta, 4)[observers]
    game = game_of([table * scale for table in tables], cost=scale < 0)
    core = pacore.ScenarioCore(game, np.multiply(zeta, abs(scale)))

    shortfall = least(np.ones(4), members, values) - grands[0]
    assert core.empty == (shortfall > 0)
    assert core.cost_of_stability / abs(scale) == pytest.approx(max(shortfall, 0), abs=1e-9)
    if core.empty:
        witness = core.witness
        assert witness.weights @ membership(4)[witness.masks - 1] == pytest.approx(np.ones(4))
        assert witness.total / scale == pytest.approx(grands[0] + shortfall)
        assert np.full(4, grands[0] * scale / 4) not in core
        return
    for axis, ends in zip(np.eye(4), core.payoff_ranges().values(), strict=True):
        expected = least(axis, members, values, grands[0]), -least(-axis, members, values, grands[0])
        assert sorted(np.divide(ends, scale)) == pytest.approx(expected)
    x = cp.Variable(4)
    solve_model(cp.Problem(cp.Maximize(x[0]), core.constraints(x)))
    assert x.value[0] == pytest.approx(core.payoff_ranges()["1"][1], rel=1e-9, abs=0)
    assert x.value in core
    assert x.value + abs(scale) * np.array([1e-5, -1e-5, 0, 0]) not in core
    assert not core.contains(x.value + abs(scale) * np.array([1e-9, -1e-9, 0, 0]), accuracy=1e-11)
    assert x.value + abs(scale) * 1e-4 in core
    assert x.value + abs(scale) * 1e-2 not in core


def test_an_empty_core_comes_with_its_reason():
    certificate = pacore.certify(pacore.SampledGame.shared([[0, 0, 0, 1, 0, 1, 1, 1]], agents="ABC"))
    assert certificate.core_empty
    assert certificate.tolerance == pytest.approx(1 / 3)
    assert certificate.cost_of_stability == pytest.approx(0.5)
    assert {claim.members: claim.weight for claim in certificate.witness} == dict.fromkeys(
        [("A", "B"), ("A", "C"), ("B", "C")], 0.5
    )


def test_a_core_of_one_point_is_not_empty():
    additive = [0, *(membership(3) @ [0.1, 0.2, 0.7]), 1.0]
    certificate = pacore.certify_core(pacore.SampledGame.shared([additive] * 300))
    assert certificate.core_empty is False
    assert certificate.tolerance < 1e-12
    assert certificate.support_size == 1


def roomy(seed, ties):
    tables = random_tables(seed, ties=ties)
    _, members, values, _ = written_out(tables)
    # With ties the core is flat: it has no room at all.
    return tables, least(np.ones(4), members, values) + (0 if ties else 0.4)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_compressions_give_the_same_core_and_the_coordinated_one_is_irreducible(seed, ties):
    tables, grand = roomy(seed, ties)
    game, (samples, members, values, _) = game_of(tables, grand_value=grand), written_out(tables)

    def same_core(listed):
        kept = np.isin(samples, listed)
        needs = ((row, values[(members == row).all(axis=1)].max()) for row in membership(4))
        return all(least(row, members[kept], values[kept], grand) >= need - 1e-9 for row, need in needs)

    methods = ("coordinated", "argmax", "nonnegative", "distributed")
    found = {method: pacore.compress(game, method).samples for method in methods}
    assert all(map(same_core, found.values()))
    assert set(found["coordinated"]) <= set(found["argmax"]) <= set(found["distributed"])
    assert not any(same_core(np.setdiff1d(found["coordinated"], [each])) for each in found["coordinated"])


@pytest.mark.parametrize("method", ["distributed", "nonnegative"])
@pytest.mark.parametrize("seed", range(3))
def test_the_closed_form_is_algorithm_1(seed, method):
    tables = random_tables(seed, samples=[30] * 4)
    game, expected = game_of(tables), set()
    for observer, table in enumerate(tables):
        for mask in (mask for mask in range(1, 15) if mask >> observer & 1):
            problem = pacore.feasibility_problem(game, str(observer + 1), mask, method == "nonnegative")
            if solve_model(problem).status is Status.OPTIMAL:
                expected.add(30 * observer + table[:, mask].argmax())
    assert set(pacore.compress(game, method).samples) == expected
    side = (lambda x: [x >= 0]) if method == "nonnegative" else None
    assert set(pacore.compress(game, "feasibility", constraints=side).samples) == expected


@pytest.mark.parametrize(("sign", "shift"), [(1, 0), (-1, 0), (1, 1e7)])
@pytest.mark.parametrize("private", [False, True])
def test_side_constraints_keep_the_samples_that_can_be_tight_within_them(private, sign, shift):
    tables = random_tables(5, private=private, samples=[30] * (4 if private else 1))
    floors, expected = np.array([1.2, 0.2, 1.4, 0.9]), set()
    for observer, table in enumerate(tables):
        seen = (membership(4)[:, observer] == 1) | (not private)
        rows, values = membership(4)[seen], table[:, 1:-1][:, seen]
        for row, column in zip(rows, values.T, strict=True):
            lowest = linprog(row, -rows, -values.max(axis=0), bounds=[(floor, None) for floor in floors]).fun
            expected |= {30 * observer + column.argmax()} if lowest <= column.max() + 1e-9 else set()
    sizes = np.bitwise_count(np.arange(16))
    game = game_of([sign * (table + shift * sizes) for table in tables], cost=sign < 0)
    found = pacore.compress(game, constraints=lambda x: [sign * x >= floors + shift])
    assert set(found.samples) == expected < set(pacore.compress(game, "distributed").samples)


def test_side_constraints_may_be_conic_but_must_leave_a_convex_set_with_a_point():
    game = game_of([[[0, 1, 0, 9], [0, 0, 3, 9]]])
    assert pacore.compress(game, constraints=lambda x: cp.norm(x - 4) <= 2).labels == ("2",)
    for side, message in (
        (lambda x: [x <= 2], "No allocation meets"),
        (lambda x: [cp.norm(x) >= 2], "convex"),
        (lambda x: [x == cp.Variable(2, integer=True)], "integer"),
        ([cp.Variable(2) >= 0], "as a function"),
    ):
        with pytest.raises(pacore.InputError, match=message):
            pacore.compress(game, constraints=side)


def test_declared_coalitions_set_the_ranks_and_are_never_inferred():
    tables = [np.tile([0, 0, 0, 1, 0, 1, 9, 3.0], (50, 1)) for _ in range(3)]
    tables[0][:, 1] = np.linspace(1.5, 2, 50)
    assert pacore.a_priori(game_of(tables)).ranks == {"1": 3, "2": 3, "3": 3}
    assert pacore.a_priori(game_of(tables), never_empty=True).ranks == {"1": 2, "2": 2, "3": 2}
    game = game_of(tables, agents="ABC", certain=["B", "C", "A+B", ("C", "A")], forbidden=["C+B"])
    prior = pacore.a_priori(game)
    assert prior.ranks == {"A": 1, "B": 0, "C": 0}
    assert prior.theorem_3 == pytest.approx(1 - (1e-6 / 3) ** (1 / 50))
    for certificate in (pacore.certify(game), pacore.certify_core(game), pacore.certify(game, "zeta")):
        assert certificate.allocation == pytest.approx([2, 0.5, 0.5])
        assert certificate.support == ("A:50",)
    with pytest.raises(pacore.InputError, match="declared certain, but its value varies"):
        game_of(tables, certain=["1"])


def test_an_empty_core_allows_negative_payoffs_so_it_is_not_compressed_as_if_it_did_not():
    table = np.tile([0, 0, 0, -2, 0, -2, -2, -6.0], (50, 1))
    table[[7, 8, 9], [3, 5, 6]] += 0.1
    found = pacore.certify_core(game_of([table]), compression="nonnegative")
    assert found.core_empty
    assert {"8", "9", "10"} <= set(found.support)
