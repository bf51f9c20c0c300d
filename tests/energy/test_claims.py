"""What a certificate says, held against what is true."""

from dataclasses import replace

import numpy as np
import pytest

from pacore import energy
from pacore.certificates import allocation
from tests.energy import plain


@pytest.fixture(scope="module")
def pair():
    """Neither of two members saves anything alone, so any keys are stable."""
    return energy.community(*plain.random_arrays(2, 30, 0), 0.1)


@pytest.mark.parametrize("tolerance", [0.0, 0.001])
def test_the_fractional_bound_does_not_say_that_no_rule_will_do(pair, tolerance):
    assert plain.fit(pair).tolerance == 0
    bounded = plain.fit(pair, tolerance=tolerance, search="fractional")
    text = str(bounded)
    assert not bounded.tolerance_reached
    assert "may be lower" in text and "of the mean saving" in text
    assert "Under any shares rule" not in text and "does better than" not in text


def test_the_fractional_bound_does_not_say_that_a_group_gains(pair):
    text = str(plain.fit(pair, "zeta", search="fractional"))
    assert "Some group may gain" in text
    assert "Some group gains" not in text and "least possible" not in text


def test_numpy_scalars_are_plain_numbers(pair):
    options = {"beta": 0.125, "tolerance": 0.25, "gain_risk": 0.375}
    narrow = plain.fit(pair, **{name: np.float32(each) for name, each in options.items()})
    assert narrow.to_dict() == plain.fit(pair, **options).to_dict()
    assert 8 * narrow.audit.beta_each <= narrow.audit.beta


def test_check_names_the_assumptions_that_the_data_give():
    market = plain.daily(plain.span("2023-03-01", "2023-03-31"))
    honest = plain.fit(market, shares=[0.2, 0.3, 0.5], fresh=True)
    checked = energy.check(replace(honest, assumptions=()), market)
    assert checked.assumptions == honest.assumptions
    assert "It assumes: Your shares were chosen without these data." in str(checked)


def test_check_allows_for_another_machine(monkeypatch):
    """There the interior-point method ends at keys that differ in their ninth digit."""
    market, fit = plain.daily(plain.span("2023-03-01", "2023-03-31"), members=4), allocation.solve

    def elsewhere(*arguments):
        found = fit(*arguments)
        payout = found.decision.payout
        moved = replace(payout, shares=payout.shares + 5e-10 * np.array([1, -1, 1, -1]))
        level = found.decision.level + found.decision.rounding / 100
        return replace(found, decision=replace(found.decision, payout=moved, level=level))

    with monkeypatch.context() as patch:
        patch.setattr(allocation, "solve", elsewhere)
        saved = plain.fit(market, search="fractional")
    assert energy.check(saved, market).differences == ()
