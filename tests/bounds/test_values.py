"""Each bound for one set of samples is the first float on the safe side of its defining equation."""

import json
import math
import subprocess
import sys
from fractions import Fraction
from functools import partial
from itertools import pairwise

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pacore import InputError, bounds
from tests.bounds import literal
from tests.bounds.literal import mp

ALMOST_ONE = math.nextafter(1, 0)
BETAS = [1e-100, 1e-6, 0.05, 0.7, ALMOST_ONE]
SMALL = [(0, 1), (0, 2), (1, 2), (0, 37), (1, 37), (5, 37), (18, 37), (35, 37), (36, 37), (60, 300)]
UPPER_BOUNDS = [
    bounds.compression,
    partial(bounds.single_allocation, agents=12),
    bounds.wait_and_judge,
    bounds.relaxed_upper,
    bounds.clopper_pearson,
]


def assert_just_safe(slack, risk, towards=0):
    """`risk` is safe, and two floats further on is not: one, but for a root that is itself a float."""
    assert risk in (0, 1) or slack(risk) > 0
    assert slack(math.nextafter(math.nextafter(risk, towards), towards)) < 0


def test_known_values(shared):
    cases = json.loads((shared / "reference" / "bounds.json").read_text())["cases"]
    assert cases
    for case in cases:
        arguments = case["s"], case["K"], case["beta"]
        low, high = bounds.relaxed(*arguments)
        pairs = [
            (bounds.compression(*arguments), case["compression"]),
            (bounds.single_allocation(*arguments, 10), case["single_allocation_10_agents"]),
            (bounds.wait_and_judge(*arguments), case["wait_and_judge"]),
            (bounds.a_priori(*arguments), case.get("a_priori_rank_s", "0")),
            (high, case["relaxed"][1]),
            (-low, "-" + case["relaxed"][0]),
        ]
        for ours, known in pairs:
            assert 0 <= Fraction(ours) - Fraction(known) <= 1e-15 * abs(ours)


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize(("s", "K"), SMALL)
def test_roots_against_the_literal_sums(s, K, beta):
    assert_just_safe(partial(literal.wait_and_judge_slack, s, K, beta), bounds.wait_and_judge(s, K, beta))
    tail_slack = partial(literal.clopper_pearson_slack, s, K, beta)
    assert_just_safe(tail_slack, bounds.clopper_pearson(s, K, beta))
    assert_just_safe(tail_slack, bounds.a_priori(s + 1, K, beta))


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize(("s", "K"), [*SMALL, (1, 1), (37, 37)])
def test_both_ends_of_equation_14(s, K, beta):
    slack = partial(literal.relaxed_slack, s, K, beta)
    low, high = bounds.relaxed(s, K, beta)
    assert low <= s / K <= high == bounds.relaxed_upper(s, K, beta)
    assert_just_safe(slack, low, towards=1)
    if s < K:
        assert_just_safe(slack, high)


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize(("s", "K"), [*SMALL, (0, 10**9), (7, 10**9), (10**9 - 3, 10**9)])
def test_closed_forms(s, K, beta):
    for ours, sizes in (
        (bounds.compression(s, K, beta), K),
        (bounds.single_allocation(s, K, beta, s + 1), s + 2),
    ):
        exact = literal.compression(s, K, beta, sizes)
        assert exact <= ours <= exact * (1 + 1e-15)


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("K", [10**9, bounds.MAX_SAMPLES])
@pytest.mark.parametrize("s", [0, 1, 25])
def test_few_of_very_many_samples(s, K, beta):
    """Here the long sums are out of reach, but the binomial tails that equal them have s + 1 terms."""

    def above(n, risk):
        return 1 - literal.binomial_sum(0, s, n, risk)

    def left(risk):
        return K * mp.mpf(risk) * literal.binomial_sum(s, s, K, risk)

    def relaxed_slack(risk):
        return beta * (above(K, risk) / 2 + (above(4 * K + 1, risk) - above(K + 1, risk)) / 6) - left(risk)

    with mp.workdps(120):
        assert_just_safe(lambda risk: beta * above(K, risk) - left(risk), bounds.wait_and_judge(s, K, beta))
        assert_just_safe(relaxed_slack, bounds.relaxed_upper(s, K, beta))
        assert_just_safe(
            partial(literal.clopper_pearson_slack, s, K, beta), bounds.clopper_pearson(s, K, beta)
        )


def test_half_of_a_billion_samples():
    s, K, beta = 5 * 10**8, 10**9, 1e-100

    def above(n, risk):
        return stats.binom.sf(s, n, risk)

    def left(risk):
        return K * risk * stats.binom.pmf(s, K, risk)

    def relaxed_slack(risk):
        return beta * (above(K, risk) / 2 + (above(4 * K + 1, risk) - above(K + 1, risk)) / 6) - left(risk)

    low, high = bounds.relaxed(s, K, beta)
    for slack, root in [
        (lambda risk: beta * above(K, risk) - left(risk), bounds.wait_and_judge(s, K, beta)),
        (lambda risk: beta - stats.binom.cdf(s, K, risk), bounds.clopper_pearson(s, K, beta)),
        (relaxed_slack, high),
        (lambda risk: -relaxed_slack(risk), low),
    ]:
        assert slack(root * (1 - 1e-12)) < 0 < slack(root * (1 + 1e-12))


@pytest.mark.parametrize("beta", [5e-324, *BETAS])
@pytest.mark.parametrize("K", [1, 3, 10**9])
def test_all_but_one_sample(K, beta):
    exact = 1 - Fraction(beta) / K**2
    assert exact <= bounds.wait_and_judge(K - 1, K, beta) <= exact * (1 + 1e-15)


@pytest.mark.parametrize("bound", UPPER_BOUNDS)
@pytest.mark.parametrize("K", [1, 5, 10**9])
def test_nothing_is_claimed_when_every_sample_counts(bound, K):
    assert bound(K, K, 0.5) == bound(K + 1, K, 0.5) == 1


def test_nothing_is_claimed_beyond_the_dimension():
    assert bounds.single_allocation(4, 1000, 0.1, agents=3) == 1
    assert bounds.a_priori(6, 5, 0.1) == bounds.a_priori_beta(6, 5, 0.1) == 1


def test_rank_zero_has_no_risk():
    assert bounds.a_priori(0, 5, 0.1) == bounds.a_priori_beta(0, 5, 0.1) == 0


@pytest.mark.parametrize("bound", [*UPPER_BOUNDS, bounds.a_priori])
def test_monotone_in_every_argument(bound):
    for rising in (
        [bound(s, 25, 0.01) for s in range(27)],
        [bound(3, K, 0.01) for K in (10**9 + 1, 10**9, 1000, *range(25, 0, -1))],
        [bound(3, 25, beta) for beta in (*BETAS[::-1], math.nextafter(1e-100, 0), 1e-300)],
    ):
        assert all(a <= b for a, b in pairwise(rising))
        assert rising[0] < rising[-1]


@given(st.integers(1, 30), st.integers(0, 200), st.floats(1e-9, 0.999))
def test_a_priori_beta_is_the_sum_rounded_up(rank, spare, risk):
    K, p = rank + spare, Fraction(risk)
    exact = sum(math.comb(K, j) * p**j * (1 - p) ** (K - j) for j in range(rank))
    assert exact <= bounds.a_priori_beta(rank, K, risk) <= exact * (1 + 1e-15) + 1e-323


def test_a_beta_too_small_for_a_float_is_not_zero():
    assert bounds.a_priori_beta(3, 10**9, 0.5) == 5e-324


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("n", [1, 40, 10**9])
@pytest.mark.parametrize("mean", [0, Fraction(1, 3), 0.02, 1e-30, Fraction(999, 1000)])
def test_kl_upper(mean, n, beta):
    def slack(q):
        top, bottom = mean.as_integer_ratio()
        m = mp.mpf(top) / bottom
        return beta - ((q / m) ** (m * n) if m else 1) * ((1 - mp.mpf(q)) / (1 - m)) ** ((1 - m) * n)

    q = bounds.kl_upper(mean, n, beta)
    assert q > mean
    assert_just_safe(slack, q)


def test_kl_upper_of_a_mean_of_one():
    assert bounds.kl_upper(1, 10, 0.1) == bounds.kl_upper(1 - Fraction(1, 10**30), 10, 0.1) == 1


@given(st.integers(1, 400), st.floats(0.001, 0.999), st.sampled_from(BETAS[:4]))
def test_order_statistic_is_the_last_count_that_passes(K, risk, beta):
    r = bounds.order_statistic(K, risk, beta)
    assert r is None or bounds.clopper_pearson(r, K, beta) <= risk
    assert bounds.clopper_pearson(0 if r is None else r + 1, K, beta) > risk


def test_order_statistic_gives_the_59_samples_of_wilks():
    assert [bounds.order_statistic(K, 0.05, 0.05) for K in (58, 59, 92, 93)] == [None, 0, 0, 1]


@pytest.mark.parametrize("bound", [*UPPER_BOUNDS, bounds.a_priori, bounds.a_priori_beta])
def test_numpy_numbers_give_plain_floats(bound):
    risk = bound(np.uint8(3), np.int32(2 * 10**9), np.float32(0.25))
    assert type(risk) is float
    assert risk == bound(3, 2e9, 0.25)


@pytest.mark.parametrize("bound", [*UPPER_BOUNDS, bounds.relaxed, bounds.a_priori, bounds.a_priori_beta])
def test_bad_arguments_are_refused(bound):
    bound(1, 10, 0.1)  # so that a remembered result cannot let True pass for 1
    not_counts = [-1, 1.5, math.nan, math.inf, True, "1", None, [-1], [True], [1, [2]], {1}, {1: 1}]
    for arguments in (
        *((s, 10, 0.1) for s in not_counts),
        *((1, K, 0.1) for K in (0, bounds.MAX_SAMPLES + 1, *not_counts)),
        *((1, 10, beta) for beta in (0, 1, -0.1, 95, 10**400, math.nan, "0.1", None, 0.1j)),
    ):
        with pytest.raises(InputError):
            bound(*arguments)


@pytest.mark.parametrize("mean", [-0.1, 1.1, math.nan, "0.5", 1 + Fraction(1, 10**30)])
def test_a_mean_outside_the_unit_interval_is_refused(mean):
    with pytest.raises(InputError, match="mean"):
        bounds.kl_upper(mean, 10, 0.1)


def test_the_callers_mpmath_precision_plays_no_part():
    with mpmath.workdps(5):
        risk = bounds.wait_and_judge(4, 123, 0.0123)
        assert mpmath.mp.dps == 5
    assert_just_safe(partial(literal.wait_and_judge_slack, 4, 123, 0.0123), risk)


def test_planning_imports_no_solver_or_compiler():
    script = "import sys, pacore.planning; print(*{'cvxpy', 'highspy', 'numba', 'scipy'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split() == []
    )
