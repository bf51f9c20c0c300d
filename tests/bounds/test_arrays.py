"""Bounds take arrays, and each entry is exactly the bound at those numbers."""

import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pacore import InputError, bounds


@pytest.mark.parametrize(
    "bound",
    [
        bounds.wait_and_judge,
        bounds.compression,
        partial(bounds.single_allocation, agents=5),
        bounds.relaxed_upper,
        bounds.a_priori,
        bounds.a_priori_beta,
        bounds.clopper_pearson,
    ],
)
def test_a_column_and_a_row_give_a_table(bound):
    table = bound(np.array([[0], [3]]), range(100, 400, 100), 0.01)
    assert table.tolist() == [[bound(s, K, 0.01) for K in (100, 200, 300)] for s in (0, 3)]
    assert type(bound(np.int64(3), 100, np.float64(0.01))) is float


def test_two_ends_give_two_arrays():
    low, high = bounds.relaxed(s=pl.Series([5, 40]), K=200, beta=0.01)
    assert list(zip(low, high, strict=True)) == [bounds.relaxed(5, 200, 0.01), bounds.relaxed(40, 200, 0.01)]
    assert [end.shape for end in bounds.relaxed([], 200, 0.01)] == [(0,), (0,)]


def test_fractions_stay_exact_and_no_answer_stays_none():
    third = Fraction(1, 3)
    assert bounds.kl_upper([third, 0], 50, 0.1).tolist() == [bounds.kl_upper(m, 50, 0.1) for m in (third, 0)]
    # 0.9^22 is just below 0.1, and 0.9^21 above.
    assert bounds.order_statistic([21, 22], 0.1, 0.1).tolist() == [None, 0]


def test_lists_with_one_entry_per_agent_stay_whole():
    risks = bounds.pooled_worst_case([1, 2, 3], iter([300, 900]), 0.01)
    assert risks.tolist() == [bounds.pooled_worst_case(d, [300, 900], 0.01) for d in (1, 2, 3)]


def test_series_are_matched_by_their_labels():
    supports, samples = pd.Series({"A": 9, "B": 0}), pd.Series({"B": 50_000, "A": 100})
    assert bounds.pooled(supports, samples, 0.01) == bounds.pooled([9, 0], [100, 50_000], 0.01)
    assert bounds.compression(supports, samples, 0.01)[0] == bounds.compression(9, 100, 0.01)
    with pytest.raises(InputError, match="different labels"):
        bounds.pooled(supports, samples.rename({"A": "C"}), 0.01)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: bounds.wait_and_judge([1, 2], [10, 20, 30], 0.1), "s and K do not broadcast"),
        (lambda: bounds.wait_and_judge([1, 2], 10, [0.1, np.nan]), "beta is nan"),
        (lambda: bounds.per_agent("compression", [1], [10], [0.1]), "give a function"),
        (lambda: bounds.worst_case(0.1, 1, [10], [0.1]), "give a function"),
        (lambda: bounds.samples_needed(0.2, 0.1), "give a function"),
        (lambda: bounds.pooled(1, 100, 0.1), "one number per agent"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()


def test_a_bound_can_be_sent_to_a_worker():
    assert pickle.loads(pickle.dumps(bounds.wait_and_judge)) is bounds.wait_and_judge
