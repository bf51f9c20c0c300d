"""A rule, a game and a bound from outside the package, on public names alone."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.optimize import linprog

import pacore

OUTPUTS = np.random.default_rng(0).uniform(0.5, [3, 2, 1], (120, 3))
GROUPS = np.array([[mask >> i & 1 for i in range(3)] for mask in range(1, 7)], dtype=float)


class Farms(pacore.Game):
    """Each seller pays one connection fee of 0.5."""

    def __init__(self, outputs):
        self.outputs, self.agents, self.cost = outputs, ("north", "east", "south"), False
        self.observers, self.grand = np.full(len(outputs), -1), outputs.sum(axis=1) - 0.5

    def worth(self, samples, members):
        return (self.outputs[samples] * members).sum(axis=1) - 0.5

    def gains(self, samples, payoffs, above, count):
        excess = (self.outputs[samples] - payoffs) @ GROUPS.T - 0.5
        found, members = excess.max(axis=1) > above, GROUPS[excess.argmax(axis=1)]
        return pacore.Rows(samples, members, self.worth(samples, members))[found]

    @property
    def fingerprint(self):
        return pacore.Fingerprint.of(self.agents, [row.tobytes() for row in self.outputs])


@dataclass
class PartlyByOutput(pacore.Rule):
    """A given part is paid by output, and fitted shares split the rest."""

    name = "own-output-first"
    part: float

    def terms(self, game):
        own = self.part * game.outputs
        rest = (game.grand - own.sum(axis=1))[:, None, None] * np.eye(3)
        return pacore.LinearTerms(
            game, rest, own, lambda shares: [sum(shares) == 1, shares >= 0], [1 / 3] * 3
        )

    def dimension(self, agents):
        return agents

    def sentence(self, parameters):
        return f"Each farm keeps {self.part:.0%} of her output."


class Compression(pacore.Bound):
    name = "equation-3"

    def theorem(self, game, method, dimension, confidence):
        return pacore.Theorem("equation (3)", confidence.added_up(pacore.bounds.compression))


def test_they_are_certified_saved_and_checked(tmp_path):
    game = Farms(OUTPUTS)
    pacore.certify(game, rule=PartlyByOutput(0.25), bound=Compression()).save(tmp_path / "saved.json")
    saved = pacore.Certificate.load(tmp_path / "saved.json")

    rest = game.grand - 0.25 * OUTPUTS.sum(axis=1)
    matrix = np.column_stack([np.kron(rest[:, None], GROUPS), np.ones(6 * 120)])
    least = linprog([0, 0, 0, 1], -matrix, 0.5 - 0.75 * (OUTPUTS @ GROUPS.T).ravel(), [[1, 1, 1, 0]], [1])
    assert 0 < saved.tolerance == pytest.approx(least.fun)
    assert saved.risk == pytest.approx(pacore.bounds.compression(saved.support_size, 120, 1e-6))
    assert saved.average.sum() == pytest.approx(game.grand.mean())
    assert "keeps 25% of her output" in str(saved)

    assert pacore.check(saved, game).differences == ()
    assert pacore.check(saved, Farms(OUTPUTS[::-1])).differences == ()
    assert not pacore.check(replace(saved, rule_settings={"part": 0.3}), game).passed
    assert not pacore.check(replace(saved, parameters=(0.6, 0.3, 0.1)), game).passed


def test_names_and_objects_are_the_same_choice():
    by_name, by_object = (pacore.certify(Farms(OUTPUTS), rule=each) for each in ("shares", pacore.Shares()))
    assert by_name.to_dict() == by_object.to_dict()
    for rule in (pacore.Fixed(), pacore.Shares(), pacore.Affine()):
        assert pacore.plan(5, risk=0.1, rule=rule) == pacore.plan(5, risk=0.1, rule=rule.name)
        assert rule.dimension(5) == pacore.bounds.support_dimension(5, rule.name)
    assert pacore.plan(5, risk=0.1, rule=PartlyByOutput(0.5)).support_size == 5


def test_terms_that_do_not_share_out_the_grand_value_get_no_certificate():
    class Generous(PartlyByOutput):
        def terms(self, game):
            return pacore.LinearTerms(game, np.eye(3), game.outputs, lambda x: [x >= 0, x <= 1], [0] * 3)

    with pytest.raises(pacore.InputError, match="do not add up"):
        pacore.certify(Farms(OUTPUTS), rule=Generous(1))


def test_a_rule_meets_the_samples_of_a_table_in_the_order_given():
    table = pacore.SampledGame.shared(
        np.column_stack([0 * OUTPUTS[:, 0], OUTPUTS @ GROUPS.T, OUTPUTS.sum(axis=1)]) - 0.5
    )

    class FromOutside(PartlyByOutput):
        def terms(self, game):
            game.outputs = OUTPUTS
            return super().terms(game)

    found, expected = (pacore.certify(game, rule=FromOutside(0.25)) for game in (table, Farms(OUTPUTS)))
    assert found.tolerance == pytest.approx(expected.tolerance)
    assert found.support == expected.support
