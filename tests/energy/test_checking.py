"""`check` of energy certificates, in today's format and in the first."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pacore
from pacore import InputError, energy
from tests.energy import plain, released

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture(scope="module")
def spring():
    return plain.daily(plain.span("2023-03-01", "2023-04-30"))


@pytest.mark.parametrize("rule", ["adjusted", "blend", "shares"])
def test_loading_and_checking_follow_the_kind(spring, tmp_path, rule):
    energy.certify(spring, rule=rule, tolerance=0.01).save(tmp_path / "rule.json")
    saved = pacore.Certificate.load(tmp_path / "rule.json")
    assert "between 1 March and 30 April" in str(saved)
    for data in (spring, spring.game()):
        assert pacore.check(saved, data).passed
        assert pacore.check(replace(saved, scope="all year"), data).differences[0].startswith("scope")
    with pytest.raises(InputError, match="Give the market"):
        pacore.check(saved, pacore.SampledGame.shared(np.ones((5, 8))))


@pytest.mark.parametrize("rule", ["equal", "shares"])
def test_a_refuted_promise_is_withdrawn_and_check_repeats_that(rule):
    market = released.growth()
    c = energy.certify(market, rule=rule, independent=True)
    assert (c.risk, c.refuted_by.name) == (1, "year over year")
    assert "The promise is withdrawn" in str(c) and "confidence" not in str(c)
    checked = energy.check(c, market)
    assert checked.passed and "The promise is withdrawn" in str(checked)
    restored = replace(c, risk=0.1, backtests=tuple(replace(each, broken=False) for each in c.backtests))
    assert not energy.check(restored, market).passed


def holds(document, part):
    if isinstance(part, dict):
        return all(holds(document[key], each) for key, each in part.items())
    if isinstance(part, list):
        return len(document) == len(part) and all(map(holds, document, part))
    return document == part


@pytest.mark.parametrize("name", ["gaps", "hours", "growth"])
def test_the_first_format_opens_whole_and_passes_as_the_claim_that_it_was(name):
    path, market = FORMAT_1 / f"{name}.json", getattr(released, name)()
    saved = pacore.Certificate.load(path)
    assert holds(saved.to_dict(), json.loads(path.read_text()) | {"format": 2})
    assert "averaged over the year" not in energy.in_detail(saved)
    for each in (saved, energy.EnergyCertificate.from_dict(saved.to_dict())):
        checked = pacore.check(each, market)
        assert checked.differences == ()
        assert "Today's rules" in str(checked)
    assert not pacore.check(replace(saved, risk=saved.risk / 2), market).passed
    assert energy.settle(saved, market).payments.sum() == pytest.approx(market.sharing.saving.sum())


def test_todays_format_cannot_pass_as_the_first():
    market = released.gaps()
    c = energy.certify(market)
    assert not energy.check(replace(c, market=replace(c.market, weighed=False)), market).passed


def test_a_weight_that_is_zero_but_for_rounding_passes_and_reads_as_zero(spring):
    c = energy.certify(spring, rule="blend")
    rounded, edited = (replace(c, blend=replace(c.blend, weight=weight)) for weight in (4e-16, 1e-3))
    assert energy.check(rounded, spring).passed and not energy.check(edited, spring).passed
    assert "e-1" not in str(energy.settle(rounded, spring, true_up=True))
