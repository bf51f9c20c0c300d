from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cvxpy as cp
import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

import pacore
from pacore import bounds
from pacore.energy.certificate.fitting import Blend
from pacore.energy.netting import NettingGame, largest_gains
from pacore.errors import InputError
from pacore.games.sharded import searched_by
from pacore.methods import conic, newton
from pacore.methods.core import CoreProgramme
from pacore.methods.rules import Affine, Shares
from pacore.methods.solving import solve
from pacore.methods.support import solve_with_support
from pacore.methods.zeta import solve_zeta
from pacore_solvers import arrow
from tests.energy.netting.communities import (
    KINDS,
    community,
    excesses,
    marginal_price_payoffs,
    random_payoffs,
    tabulated,
)


def fitted(game, rule=Shares, method="core", tolerance=0.0):
    return solve(rule().terms(game), method, tolerance)


def payoffs_of(supported):
    payout = supported.decision.payout
    return payout.payoffs(payout.game.every_sample)


def written_out(game, rule, zeta_at=None):
    """The least level, or the least total slack, with one explicit λ per sample."""
    members, samples = len(game.agents), len(game.grand)
    shares, fixed, slack = cp.Variable(members, nonneg=True), cp.Variable(members), cp.Variable(samples)
    constraints = [cp.sum(shares) == 1, cp.sum(fixed) == 0 if rule is Affine else fixed == 0]
    for k in range(samples):
        own = slice(*game.offsets[k : k + 2])
        money = game.weights[own, None] * game.positions[own]
        prices = cp.Variable(len(money), bounds=[0, 1])
        margins = prices @ np.maximum(money, 0) + (1 - prices) @ np.maximum(-money, 0)
        margins -= fixed + shares * game.grand[k]
        must_join = 1.0 * (np.arange(members) == game.observers[k])
        constraints.append(must_join @ margins + (1 - must_join) @ cp.pos(margins) <= slack[k])
    objective = cp.max(slack) if zeta_at is None else cp.sum(cp.pos(slack - zeta_at))
    return cp.Problem(cp.Minimize(objective), constraints).solve(solver="HIGHS")


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("rule", [Shares, Affine])
@pytest.mark.parametrize("method", ["core", "least-core", "zeta"])
def test_enumeration_decides_as_a_plain_table_does(method, rule, private):
    game = community("solar", 5, 20, private=private)
    ours, plain = (
        fitted(game, rule, method).decision,
        fitted(tabulated(game), rule, method).decision,
    )
    assert ours.level == pytest.approx(plain.level, abs=1e-9)
    assert ours.payout.shares == pytest.approx(plain.payout.shares, abs=1e-7)
    assert ours.payout.allocation == pytest.approx(plain.payout.allocation, abs=1e-7)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("rule", [Shares, Affine])
@pytest.mark.parametrize("kind", KINDS)
def test_the_fractional_level_is_the_optimum_and_covers_every_coalition(kind, rule, private):
    game = community(kind, 6, 12, private=private, search="fractional")
    supported = fitted(game, rule)
    level = supported.decision.level
    assert level == pytest.approx(written_out(game, rule), abs=supported.decision.rounding)
    assert excesses(game, payoffs_of(supported)).max() <= level
    assert payoffs_of(supported).sum(axis=1) == pytest.approx(game.grand, abs=1e-13)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("rule", [Shares, Affine])
@pytest.mark.parametrize("tolerance", [0.0, 0.3])
def test_the_fractional_zeta_programme_reaches_the_optimum_and_counts_each_violation(
    tolerance, rule, private
):
    game = community("solar", 6, 18, private=private, search="fractional")
    supported = fitted(game, rule, "zeta", tolerance)
    decision = supported.decision
    assert decision.slack.sum() == pytest.approx(written_out(game, rule, tolerance), rel=1e-4)
    assert decision.level == tolerance or 0 == tolerance < decision.level <= decision.rounding
    assert (excesses(game, payoffs_of(supported)).max(axis=1) <= decision.level + decision.slack).all()
    assert set(np.flatnonzero(decision.slack)) <= set(supported.support)


@pytest.mark.parametrize(("method", "tolerance"), [("core", 0.0), ("core", 0.9), ("zeta", 0.3)])
@pytest.mark.parametrize("rule", [Shares, Affine])
def test_ties_break_as_under_cutting_planes(rule, method, tolerance):
    game, reference = community("solar", 5, 15, 1, search="fractional"), np.array([0.4, 0.3, 0.1, 0.1, 0.1])
    terms = rule().terms(game).steered(reference, None, None)
    ours = solve(terms, method, tolerance).decision
    if method == "zeta":
        cuts = solve_zeta(terms, tolerance).decision
    else:
        cuts = solve_with_support(game, partial(CoreProgramme, terms, tolerance)).decision
    assert ours.payout.shares == pytest.approx(cuts.payout.shares, abs=2e-4)
    assert ours.payout.allocation == pytest.approx(cuts.payout.allocation, abs=1e-3)


@pytest.mark.parametrize("rule", [Shares, Affine])
def test_the_support_list_alone_gives_the_decision(rule):
    game = community("solar", 40, 150)
    whole = fitted(game, rule)
    alone = fitted(game.shard(whole.support), rule)
    assert len(whole.support) < 60 and len(alone.support) == len(whole.support)
    assert alone.decision.level == pytest.approx(whole.decision.level, rel=1e-9)
    assert alone.decision.payout.shares == pytest.approx(whole.decision.payout.shares, abs=1e-7)


@pytest.mark.parametrize("method", ["core", "least-core", "zeta"])
@pytest.mark.parametrize("rule", [Shares, Affine])
def test_a_tolerance_within_reach_comes_back_exactly(rule, method):
    game = community("solar", 30, 20)
    least = fitted(game, rule).decision.level
    for tolerance in (least, 1.1 * least, 1e50):
        supported = fitted(game, rule, method, tolerance)
        assert supported.decision.level == tolerance
        assert largest_gains(game, payoffs_of(supported)).upper.max() <= tolerance
    assert not len(supported.support)
    assert method == "zeta" or fitted(game, rule, method, least / 2).decision.level == least


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
@pytest.mark.parametrize("rule", [Shares, Affine])
@pytest.mark.parametrize("scale", [1e-9, 3e-4, 1e12])
def test_scale_changes_only_the_unit(scale, rule, search):
    one, other = (fitted(community("solar", 7, 25, scale=s, search=search), rule) for s in (1.0, scale))
    assert other.decision.level / scale == pytest.approx(one.decision.level, rel=1e-9)
    assert other.decision.payout.shares == pytest.approx(one.decision.payout.shares, abs=1e-6)
    assert other.support.tolist() == one.support.tolist()


def test_neither_order_nor_workers_change_the_decision():
    game, rng = community("solar", 50, 60), np.random.default_rng(0)
    plain, members, samples = fitted(game), rng.permutation(50), rng.permutation(60)
    shuffled = NettingGame(game.positions[:, members], game.weights, game.offsets, None).shard(samples)
    other = fitted(shuffled)
    assert sorted(samples[other.support]) == plain.support.tolist()
    assert other.decision.payout.shares == pytest.approx(plain.decision.payout.shares[members], abs=1e-7)
    with ThreadPoolExecutor(2) as pool, searched_by([pool] * 3, game) as searched:
        sharded = fitted(searched)
    assert sharded.decision.level == plain.decision.level
    assert (sharded.decision.parameters == plain.decision.parameters).all()


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
@pytest.mark.parametrize("method", ["core", "zeta"])
def test_a_blend_goes_as_far_as_the_tolerance_allows(method, search):
    game = community("solar", 9, 30, search=search)
    preferred, stable = random_payoffs(game), marginal_price_payoffs(game)
    rule = Blend(preferred, stable)
    supported = solve(rule.terms(game), method, 0.25)
    further = rule.weight(supported.decision.parameters[0]) + 1e-6
    assert supported.decision.level == 0.25
    assert largest_gains(game, payoffs_of(supported)).upper.max() <= 0.25
    assert largest_gains(game, further * preferred + (1 - further) * stable).upper.max() > 0.25


@pytest.mark.parametrize("rule", [Shares, Affine])
@pytest.mark.parametrize("method", ["core", "zeta"])
def test_a_community_that_never_trades(method, rule):
    supported = fitted(NettingGame(np.ones((4, 30)), np.ones(4), [0, 2, 4], None), rule, method)
    assert supported.decision.level <= 1e-12 and not len(supported.support)


def test_stable_keys_need_few_samples():
    game = community("one-producer", 30, 200)
    for method in ("core", "zeta"):
        supported = fitted(game, method=method)
        assert supported.decision.payout.shares[0] == pytest.approx(1, abs=1e-5)
        assert supported.decision.level <= supported.decision.rounding and len(supported.support) <= 3


def test_what_does_not_apply_is_refused(monkeypatch):
    game = community("solar", 30, 10)
    with pytest.raises(InputError, match="nucleolus"):
        pacore.certify(game, "nucleolus")
    monkeypatch.setattr(newton, "MAX_COUPLINGS", 100)
    with pytest.raises(InputError, match="past the limit"):
        fitted(game)


@pytest.mark.parametrize(("spread", "method"), [(1.0, "core"), (1e-7, "core"), (1.0, "zeta")])
def test_the_fractional_certificate_covers_the_true_risk(spread, method):
    """Days are drawn from a known list, so the risk is a fraction of that list. With a small spread, they
    all but tie. The risk is that of the fractional bound, which is at least that of real coalitions."""
    rng, trials, draws, beta = np.random.default_rng(0), 30, 30, 0.05
    days = np.array([[1.0, -2, 0.5, 1], [-1, 2, -1, 0.5]]) + spread * rng.normal(size=(400, 2, 4))
    population = NettingGame(days.reshape(-1, 4), np.ones(800), 2 * np.arange(401), None, search="fractional")
    failures = without_support = 0
    for _ in range(trials):
        supported = fitted(
            population.shard(rng.integers(400, size=draws)), Shares, method, 0.8 * (method == "zeta")
        )
        decision = supported.decision
        gains = largest_gains(population, population.grand[:, None] * decision.payout.shares).upper
        risk = np.mean(gains > decision.level)
        failures += risk > bounds.wait_and_judge(len(supported.support), draws, beta)
        without_support += risk > bounds.wait_and_judge(0, draws, beta)
    assert failures <= binom.ppf(0.99, trials, beta)
    assert spread < 1 or without_support > binom.ppf(0.99, trials, beta)


def test_the_measured_homes(shared):
    folder = shared / "data" / "citylearn2022"
    load, pv, buy = (
        pl.read_csv(folder / f"{name}.csv.gz")[:, 1:].to_numpy() for name in ("load", "pv", "prices")
    )
    exact, relaxed = (
        fitted(NettingGame(load - pv, buy[:, 0] - 0.05, 24 * np.arange(366), None, search=search))
        for search in (None, "fractional")
    )
    assert exact.decision.level == pytest.approx(4.867023, abs=1e-6) and len(exact.support) == 8
    assert relaxed.decision.level == pytest.approx(4.973, abs=5e-4)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize(("method", "rule"), [("core", Shares), ("core", Affine), ("zeta", Shares)])
@pytest.mark.parametrize("search", ["fractional", "branching"])
def test_the_structured_solver_agrees_with_the_cvxpy_model(search, method, rule, private, monkeypatch):
    game = community("solar", 7, 14, 2, private=private, search=search)
    fast = fitted(game, rule, method, 0.1).decision
    monkeypatch.setattr(newton.NewtonStages, "suits", lambda terms: False)
    monkeypatch.setattr(conic.ConicStages, "ROOM", newton.NewtonStages.ROOM)
    model = fitted(game, rule, method, 0.1).decision
    assert fast.level == pytest.approx(model.level, abs=model.rounding)
    assert fast.payout.shares == pytest.approx(model.payout.shares, abs=1e-3)
    assert fast.payout.allocation == pytest.approx(model.payout.allocation, abs=3e-3)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_branching_lies_between_enumeration_and_the_plain_relaxation(kind, private):
    exact, branching, plain = (
        community(kind, 7, 21, private=private, search=each)
        for each in ("enumeration", "branching", "fractional")
    )
    paid = random_payoffs(exact)
    upper, rounding = largest_gains(branching, paid).upper, 1e-12 * exact.grand.max()
    assert (excesses(exact, paid).max(axis=1) <= upper + rounding).all()
    assert (upper <= largest_gains(plain, paid).upper + rounding).all()
    least = [fitted(game).decision for game in (exact, branching, plain)]
    assert least[0].level <= least[1].level <= least[2].level + least[2].rounding


@pytest.mark.parametrize("members", [23, 100])
def test_one_ample_producer_meets_no_cliff_beyond_enumeration(members):
    """No group earns anything without her, so some shares leave no group anything to gain."""
    rng = np.random.default_rng(members)
    positions = rng.uniform(0.2, 1, (240, members))
    positions[:, 0] = -members * rng.uniform(0, 1.5, 240)
    branching, plain = (
        NettingGame(positions, np.ones(240), 8 * np.arange(31), None, search=each)
        for each in (None, "fractional")
    )
    assert fitted(branching).decision.level < 1e-6 * branching.grand.mean()
    assert fitted(plain).decision.level > 0.05 * plain.grand.mean()


@pytest.mark.parametrize(("method", "rule"), [("core", Shares), ("core", Affine), ("zeta", Affine)])
def test_either_order_of_elimination_gives_the_same_decision(method, rule, monkeypatch):
    game = community("solar", 120, 6, intervals=2)
    plain = fitted(game, rule, method).decision
    monkeypatch.setattr(arrow, "_MANY_PARAMETERS", 0)
    other = fitted(game, rule, method).decision
    assert other.level == pytest.approx(plain.level, abs=plain.rounding / 100)
    assert other.payout.shares == pytest.approx(plain.payout.shares, abs=1e-6)
