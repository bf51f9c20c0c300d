"""Floors, caps and other CVXPY constraints on the payoffs."""

import cvxpy as cp
import numpy as np
import pytest

import pacore
from tests.energy.netting.communities import community
from tests.games.examples import game_of, random_tables, written_out

WISHES = {
    "floors and caps": lambda x: [x[0] >= 0.35, x[1] <= 0.1],
    "a distance": lambda x: [cp.norm(x - np.array([0.4, 0.2, 0.2, 0.2])) <= 0.1],
    "a spread": lambda x: [cp.max(x) - cp.min(x) <= 0.02],
}


def in_full(tables, method, rule, wish):
    samples, members, values, grands = written_out(tables)
    x, slack = cp.Variable(4, nonneg=rule == "shares"), cp.Variable(samples.max() + 1, nonneg=True)
    stable = cp.multiply(members @ x, grands) + slack[samples] >= values
    loss = cp.sum(slack) if method == "zeta" else cp.max(slack)
    return cp.Problem(cp.Minimize(loss), [stable, cp.sum(x) == 1, *wish(x)]).solve(cp.CLARABEL)


@pytest.mark.parametrize("wish", WISHES)
@pytest.mark.parametrize("method", ["core", "zeta"])
@pytest.mark.parametrize(("rule", "private"), [("fixed", True), ("shares", False)])
def test_the_optimum_is_that_of_the_programme_written_out(rule, private, method, wish):
    tables = random_tables(2, private=private, varying=rule == "shares")
    tables = [table / tables[0][0, -1] for table in tables]
    game = game_of(tables)
    found = pacore.certify(game, method, rule, constraints=WISHES[wish])
    reached = found.zeta.total if method == "zeta" else found.tolerance
    assert 0.01 < reached == pytest.approx(in_full(tables, method, rule, WISHES[wish]), abs=2e-5)
    chosen = cp.Constant(found.allocation if rule == "fixed" else found.shares)
    assert all(each.violation() < 1e-7 for each in WISHES[wish](chosen))
    assert pacore.check(found, game, constraints=WISHES[wish]).differences == ()
    with pytest.raises(pacore.InputError, match="constraints="):
        pacore.check(found, game)


def test_a_cap_in_a_cost_game_limits_what_an_agent_pays():
    game = pacore.SampledGame.shared([[0, 5, 5, 6]] * 50, cost=True)
    found = pacore.certify(game, constraints=lambda x: x[0] <= 2)
    assert (found.allocation, found.tolerance) == (pytest.approx([2, 4]), 0)
    tight = pacore.certify(game, constraints=lambda x: x[0] <= 0.5)
    assert (tight.tolerance, tight.core_empty) == (pytest.approx(0.5), False)
    assert "within your constraints" in str(tight)


def test_a_curved_constraint_with_room_keeps_the_tolerance_and_an_objective():
    game = pacore.SampledGame.shared([[0, 1, 1, 6]] * 50)
    found = pacore.certify(game, objective=lambda x: -x[0], constraints=lambda x: [cp.sum_squares(x) <= 20])
    assert (found.allocation, found.tolerance) == (pytest.approx([4, 2], abs=1e-4), 0)


def test_the_affine_rule_offers_its_fixed_parts_too():
    game = game_of(random_tables(3, private=False, varying=True))
    found = pacore.certify(game, constraints=lambda shares, fixed: [shares >= 0.2, fixed == 0])
    plain = pacore.certify(game, rule="shares", constraints=lambda shares: [shares >= 0.2])
    assert found.shares == pytest.approx(plain.shares, abs=1e-8)
    assert found.allocation == pytest.approx(0, abs=1e-8)


def test_floors_hold_on_dual_blocks():
    game = community("solar", 25, 20)
    free, floored = (
        pacore.certify(game, rule="shares", constraints=each) for each in (None, lambda x: [x >= 0.035])
    )
    assert free.shares.min() < 0.03 < 0.035 - 1e-7 < floored.shares.min()
    assert floored.tolerance > free.tolerance


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (lambda x: [x >= 2], "speak of shares"),
        (lambda x: [x[0] <= 5], "not of money"),
        (lambda x: [cp.sum_squares(x) >= 0.3], "convex"),
        (lambda x: [x[9] >= 0], "failed"),
        ([cp.Variable(4) >= 0], "function"),
    ],
)
def test_constraints_that_cannot_be_meant_are_refused(constraints, message):
    with pytest.raises(pacore.InputError, match=message):
        pacore.certify(game_of(random_tables(3, varying=True)), constraints=constraints)


def test_a_curved_constraint_is_refused_where_constants_would_swamp_the_answer():
    (table,) = random_tables(2, private=False, samples=[40])
    shifted = game_of([table + 1e6 * np.bitwise_count(np.arange(16))])
    with pytest.raises(pacore.InputError, match="Subtract a constant"):
        pacore.certify(shifted, constraints=lambda x: [cp.norm(x - 1e6) <= 100])


def test_a_fractional_model_has_a_least_core_with_room():
    """Each agent alone earns her own amount, so the most room is a third of what is left over."""
    earnings = np.random.default_rng(0).uniform(0, [1, 2, 3], (6, 3))
    game = pacore.ModelGame(
        lambda joined, own: cp.Problem(cp.Maximize(own @ joined)),
        earnings,
        3,
        grand_value=12,
        search="fractional",
    )
    room = pacore.certify(game, "least-core").allocation - earnings.max(axis=0)
    assert room == pytest.approx(np.full(3, 4 - earnings.max(axis=0).mean()), abs=1e-3)
