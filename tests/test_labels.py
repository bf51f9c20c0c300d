"""Vectors that carry labels are matched by them."""

import pandas as pd
import polars as pl
import pytest

from pacore import InputError
from pacore.arrays import per_agent

PAID = {"C": 5.0, "B": 3.0, "A": 2.0}


@pytest.mark.parametrize(
    "given",
    [
        PAID,
        pd.Series(PAID),
        pd.DataFrame([PAID]),
        pd.Series(PAID).to_frame("paid"),
        pd.DataFrame({"paid": PAID.values(), "agent": PAID.keys()}),
        pl.DataFrame([PAID]),
        pl.DataFrame({"agent": list(PAID), "paid": list(PAID.values())}),
        pd.Series([2, 3, 5]),
        pl.Series([2, 3, 5]),
    ],
)
def test_each_agent_gets_her_own_number(given):
    assert per_agent(given, "ABC", "The allocation").tolist() == [2, 3, 5]


def test_numbers_as_labels_are_names():
    assert per_agent(pd.Series({3: 5, 1: 2, 2: 3}), "123", "x").tolist() == [2, 3, 5]
    assert per_agent(pd.Series([5, 3, 2]), "210", "x").tolist() == [2, 3, 5]


@pytest.mark.parametrize(
    "given",
    [
        pd.Series([5, 3, 2]).sort_values(),
        pd.Series([1, 2, 3], ["A", "A", "B"]),
        pl.DataFrame({"x": [1, 2, 3]}),
    ],
)
def test_labels_that_are_not_the_agents_are_refused(given):
    with pytest.raises(InputError):
        per_agent(given, "ABC", "The allocation")
