"""Labelled values go in, and results come out as tables and HTML."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pacore import InputError, SampledGame, least_core, nucleolus, prenucleolus, shapley

# In size order, which read by position would be another game.
GAME = {"A": 0, "B": 0, "C": 0, "A+B": 6, "A+C": 8, "B+C": 10, "A+B+C": 15}
PAYOFFS = {nucleolus: [3, 5, 7], prenucleolus: [3, 5, 7], shapley: [4, 5, 6]}

FORMS = {
    "dict": dict,
    "series": lambda game: pd.Series({"": 0, **game}),
    "tuples": lambda game: {tuple(key.split("+")): value for key, value in game.items()},
    "sets": lambda game: {frozenset(key.split("+")): value for key, value in game.items()},
    "braces": lambda game: {"{" + key.replace("+", ", ") + "}": value for key, value in game.items()},
    "polars row": lambda game: pl.DataFrame([game]),
    "pandas columns": lambda game: pd.DataFrame({"value": game.values(), "coalition": game.keys()}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("game", [GAME, dict(reversed(GAME.items()))])
def test_values_are_matched_by_label_and_payoffs_come_by_name(form, game):
    values = FORMS[form](game)
    for concept, payoffs in PAYOFFS.items():
        found = concept(values)
        assert type(found) is (pd.Series if form == "series" else dict)
        assert list(found.keys()) == ["A", "B", "C"]
        assert [found[name] for name in "ABC"] == pytest.approx(payoffs)
    result = least_core(values, agents=["C", "A", "B"])
    assert (result.agents, result.value) == (("C", "A", "B"), pytest.approx(-2))
    assert result.allocation == pytest.approx([7, 3, 5])


def test_whole_numbers_as_labels_are_bitmasks():
    values = pd.Series([0, 0, 0, 6, 0, 8, 10, 15])
    for form in (values, values.sort_values(ascending=False), values[1:].to_dict()):
        assert type(nucleolus(form)) is np.ndarray
        assert nucleolus(form) == pytest.approx([3, 5, 7])


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: nucleolus({"A": 1, "A+B": 3}), "no value for B"),
        (lambda: nucleolus({"A": 1, "B": 1}), r"no value for A\+B"),
        (lambda: nucleolus({**GAME, "B+A": 6}), "the same coalition"),
        (lambda: nucleolus({**GAME, "A+A": 6}), "repeats or omits"),
        (lambda: nucleolus({**GAME, "B+C": None}), r"coalition B\+C\) is nan"),
        (lambda: nucleolus({**GAME, "": 1}), "empty coalition"),
        (lambda: nucleolus({key: [1, 2] for key in GAME}), "use `certify`"),
        (lambda: nucleolus({1: 0, 2: 0, 9: 1}), "no coalition's bitmask"),
        (lambda: nucleolus({}), "no agents"),
        (lambda: nucleolus(GAME, ["A", "B", "C"]), "cost is"),
        (lambda: nucleolus(SampledGame.shared(np.ones((2, 4)).cumsum(axis=1) - 1)), "Use `certify`"),
        (lambda: shapley(len), "real numbers"),
        (lambda: least_core(GAME, agents=["A", "B", "D"]), "differ in C, D"),
        (lambda: least_core([0, 1, 1, 3], agents=3), "3"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()


def test_a_result_is_a_table_a_short_line_and_safe_html():
    result = least_core([0, 0, 0, 8, 0, 8, 8, 9], agents=["<b>", "B", "C"])
    assert result.to_frame().rows() == [(name, pytest.approx(3)) for name in ("<b>", "B", "C")]
    assert result.witness.to_frame("pandas")["weight"].tolist() == pytest.approx([0.5] * 3)
    assert repr(result.witness) == "<Witness of 3 coalitions: 12 against 9>"
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert least_core([0, 1, 1, 3], agents=2).agents == ("1", "2")
