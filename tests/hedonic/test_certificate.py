import math
from itertools import combinations, permutations

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from pacore import hedonic
from pacore.hedonic.inference import bounds, confidence
from pacore.hedonic.inference.evidence import as_matrix, from_values, in_any_order
from pacore.hedonic.inference.feedback import impossible_totals
from tests.hedonic import plain


def surprise(ys):
    return sum((y - (np.mean(ys[:t]) if t else 0.5)) ** 2 for t, y in enumerate(ys))


def literal_interval(values, a):
    """The two intervals as they are defined, with the KL ends found in mpmath."""
    ys = (np.asarray(values) + 1) / 2
    count, s = len(ys), float(ys.sum())
    bets = [0.9, 0.7, *(2.0**-k for k in range(1, 11))]
    q = surprise(ys)
    radius = min((math.log(24 / a) + (-math.log(1 - bet) - bet) * q) / (bet * count) for bet in bets)

    def excess(m):
        ratio = mpmath.beta(s + 0.5, count - s + 0.5) / (
            mpmath.pi * mpmath.power(m, s) * mpmath.power(1 - m, count - s)
        )
        return float(mpmath.log(ratio * a))

    inner = min(max(s / count, 1e-15), 1 - 1e-15)
    low, high = (
        optimize.brentq(excess, inner, end) if excess(end) > 0 else end for end in (1e-15, 1 - 1e-15)
    )
    return 2 * max(low, s / count - radius) - 1, 2 * min(high, s / count + radius) - 1


@pytest.mark.parametrize("rounds", [1, 10, 300])
@pytest.mark.parametrize("noise", ["sign", "narrow"])
def test_the_bound_is_the_formula_on_the_literal_intervals(rounds, noise):
    generator, n = np.random.default_rng(rounds), 4
    means, learner = 0.9 * plain.symmetric(generator, n), hedonic.Learner(n, delta=0.1)
    draws = np.array(
        [
            plain.signs(generator, means) if noise == "sign" else means + 0.1 * plain.symmetric(generator, n)
            for _ in range(rounds)
        ]
    )
    for values in draws:
        learner.observe([0, 0, 0, 1], values)
    low, high = np.eye(n) - 1, 1 - np.eye(n)  # agent 3 has met nobody
    for i, j in combinations(range(3), 2):
        low[i, j], high[i, j] = low[j, i], high[j, i] = literal_interval(draws[:, i, j], 0.1 / 12)
    for labels in plain.partitions(n):
        expected = max(
            high[i, labels == room].sum() - low[i, labels == labels[i]].sum() if room != labels[i] else 0
            for i in range(n)
            for room in range(n)
        )
        assert expected - 1e-9 <= learner.certified_gap(labels) <= expected + 1e-5


def broken_promises(feedback, correlated, trials=60):
    """Runs in which some partition's bound falls below its gap at some time, under adaptive play.

    Means of 0 tie every move, so any interval that misses shows. The play chases its luck.
    """
    n, failures = 4, 0
    everything, pairs = plain.partitions(n), np.triu_indices(n, 1)
    for seed in range(trials):
        generator = np.random.default_rng(seed)
        means = plain.symmetric(generator, n) * (seed % 2)
        gaps = np.array([plain.gap(means, labels) for labels in everything])
        learner = hedonic.Learner(n, feedback, "default" if seed % 4 < 2 else "ucb-ns", delta=0.1, seed=seed)
        for rounds in (5, 25, 200, 2000):
            luck = generator.uniform(-1, 1, (rounds, 1 if correlated else 6))
            learner.play(means, np.where(luck < means[pairs], 1.0, -1.0))
            found = learner._bounds()
            ellipsoid = not correlated
            if (np.array([found.gains(labels, ellipsoid).max() for labels in everything]) < gaps).any():
                failures += 1
                break
    return failures


@pytest.mark.parametrize("feedback", ["semi-bandit", "bandit"])
@pytest.mark.parametrize("correlated", [False, True])
def test_the_bound_covers_every_partition_at_every_time(feedback, correlated):
    assert broken_promises(feedback, correlated) <= stats.binom.ppf(0.99, 60, 0.1)


def test_the_coverage_test_catches_intervals_that_are_too_narrow(monkeypatch):
    def narrowed(*arguments):
        low, high = confidence.pair_intervals(*arguments)
        return low + 0.45 * (high - low), high - 0.45 * (high - low)

    monkeypatch.setattr(bounds, "pair_intervals", narrowed)
    assert broken_promises("semi-bandit", False, trials=30) > stats.binom.ppf(0.99, 30, 0.1)


@pytest.mark.parametrize("mean", [0.5, 0.03])
@pytest.mark.parametrize("law", ["sign", "rare shock"])
def test_one_pairs_interval_holds_at_all_times_at_once(mean, law):
    generator, trials, rounds, level = np.random.default_rng(0), 300, 400, math.log(1 / 0.05)
    hits = generator.random((trials, rounds)) < mean
    ys = 1.0 * hits if law == "sign" else 0.5 + 0.5 * hits
    truth = 2 * (mean if law == "sign" else 0.5 + 0.5 * mean) - 1
    counts = np.tile(np.arange(1.0, rounds + 1), (trials, 1))
    sums = ys.cumsum(axis=1)
    surprises = ((ys - np.column_stack([np.full(trials, 0.5), (sums / counts)[:, :-1]])) ** 2).cumsum(axis=1)
    high, minus_low = np.empty((2, ys.size))
    confidence._upper_limits(counts.ravel(), sums.ravel(), surprises.ravel(), level, high)
    confidence._upper_limits(counts.ravel(), (counts - sums).ravel(), surprises.ravel(), level, minus_low)
    missed = ((high < truth) | (-minus_low > truth)).reshape(trials, rounds).any(axis=1)
    assert missed.sum() <= stats.binom.ppf(0.99, trials, 0.1)


def test_totals_of_large_coalitions_give_the_ellipsoids_bound_and_name_its_assumption():
    n, generator = 6, np.random.default_rng(0)
    means, pairs = plain.symmetric(generator, n), list(combinations(range(n), 2))
    learner, gram, moments = hedonic.Learner(n, "bandit", "ucb-ns"), np.eye(15), np.zeros(15)

    def marks(labels):
        return np.array([[i in (j, k) and labels[j] == labels[k] for j, k in pairs] for i in range(n)]) * 1.0

    for _ in range(600):
        labels = generator.permutation([0, 0, 0, 0, generator.choice([0, 2]), 1])
        totals = plain.feedback_of("bandit", plain.signs(generator, means), labels)
        learner.observe(labels, totals)
        gram += np.linalg.pinv(marks(labels)) @ marks(labels)
        moments += np.linalg.pinv(marks(labels)) @ totals
    radius = math.sqrt(np.linalg.slogdet(gram)[1] + 15 + 2 * math.log(2 / 0.05))
    labels = np.array([0, 0, 0, 1, 1, 1])
    moves = [
        (marks(np.where(np.arange(n) == i, room, labels)) - marks(labels))[i]
        for i in range(n)
        for room in range(3)
    ]
    expected = max(
        z @ np.linalg.solve(gram, moments) + radius * math.sqrt(z @ np.linalg.solve(gram, z)) for z in moves
    )
    result = learner.certificate(labels)
    assert plain.gap(means, labels) < result.gap_bound == pytest.approx(expected)
    assert "different pairs are independent" in str(result)


def test_triples_need_no_independence():
    means, learner = hedonic.random_means(3), hedonic.Learner(3, "bandit", "explore")
    for _ in range(100):
        learner.observe([0, 0, 0], means.sum(axis=1))
    assert "independent" not in str(learner.certificate([0, 1, 2]))


@given(st.lists(st.sampled_from([0.0, 0.1, 0.5, 0.55, 1.0]), min_size=1, max_size=5), st.integers(0, 2))
def test_the_order_free_surprise_covers_every_order_and_completion(ys, unknown):
    known = from_values(2, np.ones(len(ys), dtype=np.int64), 2 * np.array(ys) - 1)
    bound = in_any_order(known, float(unknown)).surprises[0]
    for rest in ([0.0] * unknown, [1.0] * unknown, [0.0, 1.0][:unknown]):
        assert max(map(surprise, set(permutations([*ys[:5], *rest])))) <= bound + 1e-12


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_totals_are_called_impossible_exactly_when_an_lp_finds_no_pair_values(seed, k):
    totals = np.random.default_rng(seed).integers(1 - k, k, k) * 0.75
    incidence = np.array([[i in pair for pair in [*combinations(range(k), 2), ()]] for i in range(k)]) * 1.0
    found = optimize.linprog(np.zeros(incidence.shape[1]), A_eq=incidence, b_eq=totals, bounds=(-1, 1))
    assert impossible_totals(totals[None])[0] == (not found.success)


@given(st.integers(0, 10**6), st.sampled_from(["semi-bandit", "bandit"]))
def test_reordering_agents_leaves_the_bound_alone(seed, feedback):
    generator, n = np.random.default_rng(seed), 5
    order, one, other = generator.permutation(n), hedonic.Learner(n, feedback), hedonic.Learner(n, feedback)
    for _ in range(25):
        labels = generator.integers(0, 2, n)
        values = as_matrix(generator.uniform(0.5, 1, 10), n)
        one.observe(labels, plain.feedback_of(feedback, values, labels))
        other.observe(labels[order], plain.feedback_of(feedback, values[order][:, order], labels[order]))
    assert other.certified_gap(labels[order]) == pytest.approx(one.certified_gap(labels))
