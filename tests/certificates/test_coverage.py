"""Repeat experiments whose true risk is known exactly, and count the broken promises."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import pacore
from pacore import bounds
from pacore.certificates.risk import Confidence, theorem_for
from pacore_solvers.models import solve_model
from pacore_solvers.program import Status
from tests.games.examples import game_of, membership

BETA = 0.1


def within_beta(failures, beta=BETA):
    """A valid bound fails this once in a thousand seeds."""
    return sum(failures) <= binom.ppf(0.999, len(failures), beta)


@dataclass(frozen=True)
class Loners:
    """Five agents alone earn independent uniform amounts, and no group ever gains.

    Nearly every agent's best sample binds, so the bounds have little room to spare.
    """

    private: bool = False
    empty: bool = False
    levels: int = 2**40  # few levels make ties
    constant: float = 0.0
    sort: bool = False

    @property
    def floors(self):
        return self.constant + np.array([10, 10, 10, 10, 10 if self.empty else -50])

    def draw(self, rng, samples=40):
        tables = np.full((5 if self.private else 1, samples, 32), self.constant - 500)
        draws = rng.integers(1, self.levels + 1, (len(tables), samples, 5)) / self.levels
        tables[:, :, [1, 2, 4, 8, 16]] = self.floors + (np.sort(draws, axis=1) if self.sort else draws)
        tables[:, :, -1] = 5 * self.constant + 25
        return game_of(list(tables))

    def true_risk(self, certificate):
        stable = 1
        for payoff, floor in zip(certificate.allocation, self.floors, strict=True):
            covered = Fraction(payoff) + Fraction(certificate.tolerance) - Fraction(floor)
            stable *= min(1, max(0, Fraction(int(covered * self.levels), self.levels)))
        return 1 - stable


CASES = {
    "shared": Loners(),
    "private": Loners(private=True),
    "shared, empty core": Loners(empty=True),
    "private, empty core": Loners(private=True, empty=True),
    "shared, ties": Loners(levels=128, empty=True),
    "private, ties": Loners(private=True, levels=128),
    "private, sorted rows": Loners(private=True, sort=True, empty=True),
    "shared, large constant": Loners(constant=1e7, empty=True),
    "private, large constant": Loners(private=True, constant=1e7),
}


@pytest.mark.parametrize("case", CASES)
def test_the_default_certificate_fails_within_beta_and_a_support_count_of_zero_would_not(case):
    world, rng = CASES[case], np.random.default_rng(0)
    found = [pacore.certify(world.draw(rng), beta=BETA, independent=world.sort) for _ in range(100)]
    risks, counts = list(map(world.true_risk, found)), [40] * (5 if world.private else 1)
    assert within_beta([risk > each.risk for risk, each in zip(risks, found, strict=True)])
    without_support = bounds.pooled([0] * len(counts), counts, BETA)
    assert not within_beta([risk > without_support for risk in risks])


class Atoms:
    """Three agents, and a sample is one of 500 equally likely rows."""

    def __init__(self, varying=False, grand=3.7):
        rng = np.random.default_rng(1)
        self.rows = np.zeros((500, 8))
        self.rows[:, 1:-1] = rng.random((500, 6)) * (membership(3) @ [1.4, 1.0, 0.9])
        self.rows[:, -1] = grand + varying * rng.random(500)

    def draw(self, rng, counts):
        return game_of([self.rows[rng.integers(0, 500, count)] for count in counts])

    def true_risk(self, allocation, shares, tolerance):
        paid = (allocation + self.rows[:, -1:] * shares) @ membership(3).T
        return np.mean((self.rows[:, 1:-1] - paid).max(axis=1) > tolerance)


COUNTS = {"shared": [60], "private": [60, 70, 400]}


@pytest.mark.parametrize("sampling", COUNTS)
@pytest.mark.parametrize(
    ("method", "rule"),
    [
        ("core", "fixed"),
        ("core", "shares"),
        ("core", "affine"),
        ("least-core", "fixed"),
        ("least-core", "affine"),
        ("nucleolus", "fixed"),
        ("zeta", "fixed"),
        ("zeta", "shares"),
    ],
)
def test_every_method_rule_and_bound_fails_within_beta(method, rule, sampling):
    world, rng = (
        Atoms(varying=rule != "fixed", grand=3.25 if (method, rule) == ("zeta", "fixed") else 3.1),
        np.random.default_rng(2),
    )
    games = [world.draw(rng, COUNTS[sampling]) for _ in range(40)]
    found = [pacore.certify(game, method, rule, BETA) for game in games]
    risks = np.array([world.true_risk(each.allocation, each.shares, each.tolerance) for each in found])
    # The bound does not change the decision, so the paper's theorem is paid on the same support lists.
    dimension = 4 if method == "nucleolus" else bounds.support_dimension(3, rule)
    theorem = theorem_for(games[0], method, dimension, Confidence.of(games[0], BETA, "paper"))
    held = (
        each.support_indices.values() if sampling == "private" else [each.support_indices] for each in found
    )
    paper = [theorem.risk(list(map(len, each)), COUNTS[sampling]) for each in held]
    assert paper[0] == pacore.certify(games[0], method, rule, BETA, "paper", independent=True).risk
    for stated in ([each.risk for each in found], paper):
        assert within_beta(risks > stated)
        assert max(risks) > 0 and np.median(stated) < 0.8


@pytest.mark.parametrize("bound", ["pooled", "paper"])
@pytest.mark.parametrize("compression", ["coordinated", "argmax", "distributed", "nonnegative"])
def test_the_whole_core_bound_covers_every_allocation_at_once(compression, bound):
    world, rng, failures = Atoms(), np.random.default_rng(3), []
    for _ in range(30):
        game = world.draw(rng, [200, 200, 300])
        found = pacore.certify_core(game, BETA, bound, compression=compression)
        # With three agents, a pair's least payoff is the grand value less the third agent's greatest.
        low, high = np.array(list(found.payoff_ranges.values())).T
        least = [low[0], low[1], 3.7 - high[2], low[2], 3.7 - high[1], 3.7 - high[0]]
        risk = np.mean((world.rows[:, 1:-1] - least).max(axis=1) > found.tolerance + 1e-12)
        failures.append(risk > found.risk)
        assert found.risk < 0.5
    assert within_beta(failures)


@pytest.mark.parametrize("private", [False, True])
def test_the_a_priori_bounds_fail_within_beta(private):
    world, rng = Loners(private=private, empty=True), np.random.default_rng(4)
    risks = np.array(
        [
            float(world.true_risk(pacore.certify(world.draw(rng), independent=True)))
            for _ in range(150 if private else 600)
        ]
    )
    prior = pacore.a_priori(world.draw(rng), beta=BETA)
    for risk in (prior.pooled, prior.theorem_3, prior.corollary_1, prior.theorem_2):
        assert within_beta(risks > risk)
    if not private:  # this bound is attained, so a dimension fewer is false: the core can be empty
        asserted = pacore.a_priori(world.draw(rng), beta=BETA, never_empty=True)
        assert not within_beta(risks > asserted.pooled)


@pytest.mark.parametrize("private", [False, True])
def test_verify_covers_an_allocation_fitted_to_the_same_samples(private):
    def overfitted(game, beta):
        allocation = pacore.certify(game).allocation
        return pacore.verify(game, allocation, beta=beta), allocation

    world, rng, failures = Loners(private=private, empty=True), np.random.default_rng(5), []
    for _ in range(60):
        found, allocation = overfitted(world.draw(rng, 100), BETA)
        stated = type("Stated", (), {"allocation": allocation, "tolerance": found.tolerance})
        failures.append(world.true_risk(stated) > found.risk)
        assert found.risk < 0.5
    assert within_beta(failures)


@pytest.mark.parametrize("sampling", COUNTS)
def test_verify_on_fresh_samples_fails_within_beta(sampling):
    world, rng = Atoms(varying=True, grand=3.0), np.random.default_rng(6)
    allocation, shares = np.array([0.1, 0, -0.1]), np.array([0.35, 0.33, 0.32])
    risk = world.true_risk(allocation, shares, 0.0)
    found = [
        pacore.verify(world.draw(rng, COUNTS[sampling]), allocation, shares, fresh=True, beta=BETA).risk
        for _ in range(300)
    ]
    assert 0.05 < risk < np.median(found) < 0.6
    assert within_beta(np.array(found) < risk)


def test_zeta_counts_violated_samples_that_do_not_move_the_allocation():
    table = np.ones((400, 4))
    table[:, 1] = table[:, 2] = np.random.default_rng(7).random(400)
    found = pacore.certify(game_of([table]), "zeta")
    assert found.allocation == pytest.approx([0.5, 0.5])
    assert found.support_size == np.count_nonzero(table[:, 1] > 0.5)
    assert found.risk > 0.5


def test_theorem_5_must_count_active_samples_too():
    """One of {1}, {1,2} and {1,3} has a high value in each sample. No sample is violated, and three bind."""
    rng, beta, printed, ours = np.random.default_rng(8), 0.05, [], []
    masks, floors = np.array([1, 3, 5]), np.array([11.0, 10, 10])
    for _ in range(400):
        tables = [np.full((count, 16), -100.0) for count in (100, 1, 1, 1)]
        for table in tables:
            event = rng.integers(0, 3, len(table))
            table[np.arange(len(table)), masks[event]] = floors[event] + rng.random(len(table)) / 2
        found = pacore.certify(
            game_of(tables, grand_value=0), "zeta", beta=4 * beta, bound="paper", independent=True
        )
        x = found.allocation
        risk = np.mean(np.clip(1 - 2 * (np.array([x[0], x[0] + x[1], x[0] + x[2]]) - floors), 0, 1))
        held = sum(label.startswith("1:") for label in found.support)
        printed.append(risk > bounds.relaxed(found.zeta.violations, 100, beta)[1])
        ours.append(risk > bounds.relaxed(held, 100, beta)[1])
    assert not within_beta(printed, beta)
    assert within_beta(ours, beta)


def test_algorithm_1_must_not_assume_nonnegative_payoffs():
    rng, sizes = np.random.default_rng(9), np.bitwise_count(np.arange(512)).astype(float)
    tables = [np.tile(sizes**2 - 18 * sizes, (200, 1)) for _ in range(9)]
    for table in tables:
        table[np.arange(200), rng.integers(1, 511, 200)] += 0.1 * rng.random(200)
    game = game_of(tables)
    # The printed problems have no solution, which would leave the compression empty.
    for mask in (1, 3, 255):
        assert solve_model(pacore.feasibility_problem(game, "1", mask, True)).status is Status.INFEASIBLE
        assert solve_model(pacore.feasibility_problem(game, "1", mask)).status is Status.OPTIMAL
    with pytest.raises(pacore.InputError, match="negative"):
        pacore.compress(game, "nonnegative")
    # The game is convex, so every coalition is tight somewhere, and any new record cuts the core.
    true_risk = np.mean(1 - (game.envelope - sizes**2 + 18 * sizes)[1:-1] / 0.1)
    assert bounds.per_agent(bounds.compression, [0] * 9, [200] * 9, [0.05 / 9] * 9) < true_risk
    assert pacore.certify_core(game, 0.05, "paper", compression="distributed").risk >= true_risk


def test_the_pooled_bound_is_five_times_tighter_than_the_papers():
    rng = np.random.default_rng(10)
    strength = np.concatenate([[0], membership(10) @ rng.uniform(0.5, 1.5, 10), [0]])
    tables = [rng.random((1000, 1024)) * strength for _ in range(10)]
    game = game_of(tables, grand_value=strength[1] + strength[-2])
    pooled, paper = pacore.certify(game), pacore.certify(game, bound="paper")
    assert pooled.allocation.tolist() == paper.allocation.tolist()
    assert 5 * pooled.risk <= paper.risk


@pytest.mark.parametrize("rule", ["fixed", "shares", "affine"])
def test_a_study_of_the_planned_size_certifies_at_the_target(rule):
    planned = pacore.plan(3, risk=0.2, rule=rule).to_dict()["samples"]
    world, rng = Atoms(varying=rule != "fixed", grand=3.0), np.random.default_rng(11)
    assert all(pacore.certify(world.draw(rng, [planned] * 3), rule=rule).risk <= 0.2 for _ in range(20))
