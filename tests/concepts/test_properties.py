import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pacore.concepts import least_core, nucleolus, prenucleolus, shapley
from pacore.concepts.sequential import lexicographic_minimum
from pacore.concepts.span import Span
from tests.concepts.oracles import (
    degenerate_game,
    least_core_value,
    membership,
    satisfies_kohlberg,
    shapley_by_orders,
)

POINTS = [nucleolus, prenucleolus, shapley]
seeds = st.integers(0, 2**32)


def drawn(seed, most=8):
    rng = np.random.default_rng(seed)
    agents = int(rng.integers(2, most + 1))
    return rng, agents, degenerate_game(rng, agents)


@pytest.mark.parametrize("concept", [nucleolus, prenucleolus])
def test_kohlberg_criterion_on_degenerate_games(concept):
    for seed in range(200):
        _, _, values = drawn(seed, most=9)
        assert satisfies_kohlberg(values, concept(values), individually_rational=concept is nucleolus), seed


def test_the_criterion_rejects_other_points():
    estate = np.array([0, 0, 0, 0, 0, 0, 100, 200.0])
    assert not satisfies_kohlberg(estate, np.array([50, 50, 100.0]), individually_rational=True)
    one_pair = np.array([0, 0, 0, 10, 0, 0, 0, 2.0])
    assert satisfies_kohlberg(one_pair, np.array([1, 1, 0.0]), individually_rational=True)
    assert not satisfies_kohlberg(one_pair, np.array([1, 1, 0.0]), individually_rational=False)


def test_the_least_core_agrees_with_the_whole_programme():
    empty = 0
    for seed in range(100):
        _, agents, profits = drawn(seed)
        sign, rows = (-1) ** seed, membership(agents)
        result, right = least_core(sign * profits, cost=sign < 0), least_core_value(profits)
        excesses = profits - sign * rows @ result.allocation
        assert_allclose([result.value, excesses[1:-1].max(), excesses[-1]], [right, right, 0], atol=1e-9)
        assert result.core_empty == (right > 1e-9) == (result.witness is not None)
        if witness := result.witness:
            empty += 1
            assert witness.weights.min() > 0
            assert_allclose(witness.weights @ rows[witness.masks], 1)
            assert sign * witness.total == pytest.approx(witness.weights @ profits[witness.masks])
            assert sign * witness.total > profits[-1] + 1e-9
    assert 20 < empty < 80


@pytest.mark.parametrize("agents", range(1, 9))
def test_the_shapley_value_averages_over_all_orders(agents):
    values = np.append(0, np.random.default_rng(agents).normal(size=2**agents - 1))
    assert_allclose(shapley(values), shapley_by_orders(values), atol=1e-11)


@pytest.mark.parametrize("concept", POINTS)
@given(seeds)
def test_reordering_the_agents_reorders_the_payoffs(concept, seed):
    rng, agents, values = drawn(seed)
    order = rng.permutation(agents)
    reordered = values[membership(agents).astype(int) @ (1 << order)]
    assert_allclose(concept(reordered), concept(values)[order], atol=1e-11)


@pytest.mark.parametrize("concept", POINTS)
@given(seeds, st.sampled_from([1e-200, 1e-9, 1e-6, 0.3, 1e6, 1e12, 1e200]))
def test_rescaling_the_values_rescales_the_payoffs(concept, seed, factor):
    _, _, values = drawn(seed)
    assert_allclose(concept(factor * values) / factor, concept(values), atol=1e-11)


@given(seeds, st.sampled_from([1e-9, 1e-6, 1e6, 1e12]))
def test_rescaling_keeps_the_verdict_on_the_core(seed, factor):
    _, _, values = drawn(seed)
    plain, scaled = least_core(values), least_core(factor * values)
    assert scaled.value / factor == pytest.approx(plain.value)
    assert scaled.core_empty == plain.core_empty


@pytest.mark.parametrize("concept", POINTS)
@given(seeds)
def test_cost_shares_are_own_costs_less_the_shares_of_the_savings(concept, seed):
    rng, agents, savings = drawn(seed)
    own = rng.integers(10, 100, agents)
    costs = membership(agents) @ own - savings
    assert_allclose(concept(costs, cost=True), own - concept(savings), atol=1e-10)


@pytest.mark.parametrize("ties", [False, True])
@given(seeds)
def test_a_large_additive_part_only_shifts_the_payoffs(ties, seed):
    rng, agents, values = drawn(seed)
    if not ties:
        values[1:] = rng.random(len(values) - 1)
        values[-1] += agents
    own = 1e7 * (1 + rng.random(agents))
    shifted = values + membership(agents) @ own
    for concept in POINTS:
        assert_allclose(concept(shifted) - own, concept(values), rtol=0, atol=3e-6)
    assert least_core(shifted).value == pytest.approx(least_core(values).value, abs=1e-6)
    assert least_core(shifted).core_empty == least_core(values).core_empty


@pytest.mark.parametrize("noise", [1e-15, 1e-14, 1e-13, 1e-10])
def test_near_ties_move_the_nucleolus_only_a_little(noise):
    for seed in range(60):
        rng, agents, values = drawn(seed, most=10)
        moved = values + noise * np.concatenate([[0], rng.random(len(values) - 2), [agents]])
        assert_allclose(nucleolus(moved), nucleolus(values), rtol=0, atol=1e-11 + 20 * noise)


@pytest.mark.parametrize("drop", [0.5, 1e15])
def test_the_proving_coalitions_alone_give_the_same_levels(drop):
    for seed in range(80):
        rng, agents, values = drawn(seed)
        whole = lexicographic_minimum(values)
        excesses = values - membership(agents) @ whole.allocation
        assert (np.diff(whole.levels) < -1e-6).all()
        for level, masks in zip(whole.levels, whole.masks, strict=True):
            assert_allclose(excesses[masks], level, atol=1e-11)
        kept = np.concatenate([[0, -1], *whole.masks])
        lowered = values - drop * rng.random(len(values))
        lowered[kept] = values[kept]

        again = lexicographic_minimum(lowered)

        assert_allclose(again.allocation, whole.allocation, atol=1e-11)
        assert_allclose(again.levels, whole.levels, atol=1e-11)


def test_a_coalition_of_unknown_value_is_left_out():
    found = lexicographic_minimum(np.array([0, -np.inf, -np.inf, 1, 0, 1, 1, 1]))
    assert_allclose([*found.allocation, *found.levels], 1 / 3)


@given(seeds)
def test_the_keys_vanish_exactly_on_the_span(seed):
    rng, rows, span, added = np.random.default_rng(seed), membership(7), Span(7), [127]
    while span.missing:
        residuals = rows - rows @ np.linalg.pinv(rows[added]) @ rows[added]
        inside = np.abs(residuals).max(axis=1) < 1e-9
        assert ((rows.astype(np.int64) @ span.keys() == 0) == inside).all()
        added.append(int(rng.integers(128)))
        assert span.add(added[-1]) != inside[added[-1]]
    assert np.linalg.matrix_rank(rows[added]) == 7


@pytest.mark.parametrize("concept", [*POINTS, least_core])
def test_a_large_cost_game_is_neither_copied_nor_changed(concept):
    # Runway costs 1, 2, ..., 21: a coalition pays for the longest runway that it needs.
    costs = np.frexp(np.arange(1 << 21))[1].astype(float)
    costs.setflags(write=False)
    concept([0, 1, 1, 1], cost=True)  # imports and compiles
    tracemalloc.start()
    try:
        found = concept(costs, cost=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < costs.nbytes / 2
    # Littlechild and Owen (1973), and Littlechild (1974), give closed forms.
    if concept is shapley:
        assert_allclose(found, np.cumsum(1 / np.arange(21, 0, -1)))
    elif concept is least_core:
        assert found.value == pytest.approx(-0.5)
    else:
        assert_allclose(found[:-1], 1 - 0.5 ** np.arange(1, 21), rtol=1e-12)
