import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import beta, norm

import pacore
from pacore import InputError
from pacore.audit import audit, backtest


def pair(alone, cost=False):
    """A is worth `alone` by herself, B nothing, and both together 1."""
    values = np.column_stack([0 * alone, alone, 0 * alone, np.ones(len(alone))])
    return pacore.SampledGame.shared(-values if cost else values, agents="AB", cost=cost)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_audit_of_profits_or_costs(sign):
    alone = np.random.default_rng(0).random(300)
    rules = {
        "fixed": {"B": sign * 0.3, "A": sign * 0.7},
        "by sample": sign * np.column_stack([alone, 1 - alone]),
    }
    found = audit(pair(alone, cost=sign < 0), rules, 0.1, 0.02, fresh=["fixed"])
    fixed, count = found.rules["fixed"], np.count_nonzero(alone > 0.8)
    assert (fixed.unstable.exceeded, fixed.group.members, fixed.group.period) == (
        count,
        ("A",),
        str(alone.argmax() + 1),
    )
    assert fixed.risk == pytest.approx(beta.isf(0.01, count + 1, 300 - count))
    assert fixed.earnings["A"] == pytest.approx(sign * 210)
    assert (found.rules["by sample"].largest_gain, found.rules["by sample"].risk) == (0, None)
    assert found.to_frame()["rule"].to_list() == list(rules) and "by sample" in str(found)


def test_the_bounds_pay_for_dependence():
    rng, false = np.random.default_rng(0), np.zeros(2)
    for _ in range(30):
        game = pair(norm.cdf(lfilter([np.sqrt(1 - 0.98**2)], [1, -0.98], rng.standard_normal(2300))[300:]))
        for independent in (0, 1):
            found = audit(game, {"x": [0.8, 0.2]}, beta=0.02, fresh=True, independent=independent).rules["x"]
            false[independent] += found.risk < 0.2 or (
                found.gain_bound is not None and found.gain_bound < 0.1
            )
    assert false[0] <= 2 and false[1] >= 8


def test_a_backtest_refutes_a_drift_and_nothing_else():
    alone = np.random.default_rng(0).random(600) / 2
    steady, drifting = backtest(pair(alone)), backtest(pair(alone * np.repeat([1, 2], 300)))
    assert (steady.fitted, steady.broken, drifting.broken) == (300, False, True)
    assert drifting.tested.exceeded == np.count_nonzero(alone[300:] > 0.25)
    assert not backtest(pair(alone * np.repeat([1, 2], 300)), np.arange(600) % 2 == 0).broken


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: audit(game, {"x": [0.9, 0.9]}), "more than there is"),
        (lambda game: audit(game, {"x": np.zeros((3, 2))}), "shape"),
        (lambda game: audit(game, {"x": [0.5, 0.5]}, fresh=["y"]), "fresh names y"),
        (lambda game: backtest(game, range(10)), "some to test on"),
        (lambda game: backtest(game, [10]), "below 10"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(pair(np.linspace(0, 1, 10)))
