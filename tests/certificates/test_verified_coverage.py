"""The bounds for other people's payoffs, for a chosen risk and for whole cores, on worlds of known risk."""

import numpy as np
import pytest

import pacore
from tests.certificates.test_coverage import BETA, within_beta
from tests.games.examples import game_of, membership

WORLDS = pytest.mark.parametrize(("private", "shift"), [(False, 1e7), (True, 0)])


class World:
    """A sample is one of 2,000 equally likely rows. Each agent's values are raised by `shift`."""

    def __init__(self, private, shift, agents=3, varying=False, room=1.0):
        self.rng, self.members, self.shift = np.random.default_rng(0), membership(agents), shift
        self.holders = agents if private else 1
        strengths = self.rng.uniform(0.8, 1.4, agents)
        self.rows = np.zeros((2000, 2**agents))
        self.rows[:, 1:-1] = self.rng.random((2000, len(self.members))) * (self.members @ strengths)
        self.rows[:, -1] = room * strengths.sum() + varying * self.rng.standard_normal(2000) / 4
        self.rows += shift * np.bitwise_count(np.arange(2**agents))

    def draw(self, count, run=1):
        """With `run`, each draw is repeated so many times, and so tells no more than one."""
        picks = self.rng.integers(0, 2000, (self.holders, count // run)).repeat(run, axis=1)
        return game_of(list(self.rows[picks]))

    def risk(self, found):
        allocation, shares = (
            np.array([*part.values()]) if isinstance(part, dict) else part
            for part in (found.allocation, found.shares)
        )
        paid = (allocation + self.rows[:, -1:] * shares) @ self.members.T
        return np.mean((self.rows[:, 1:-1] - paid).max(axis=1) > found.tolerance)

    def risk_of_ranges(self, ranges, tolerance):
        """With three agents, a pair's least payoff is the grand value less the third agent's greatest."""
        (low, high), grand = np.array([*ranges.values()]).T, self.rows[0, -1]
        least = [low[0], low[1], grand - high[2], low[2], grand - high[1], grand - high[0]]
        return np.mean((self.rows[:, 1:-1] - least).max(axis=1) > tolerance + 1e-7)

    def covers(self, results, risks=None, useful=0.9):
        risks = np.array(risks or [self.risk(each) for each in results])
        stated = np.array([each.risk for each in results])
        return within_beta(risks > stated) and risks.max() > 0 and np.median(stated) < useful


@WORLDS
@pytest.mark.parametrize("varying", [False, True])
def test_the_growth_bound_covers_payoffs_fitted_to_the_same_samples(private, shift, varying):
    world = World(private, shift, agents=3 if varying else 7, varying=varying, room=0.9)
    games = [world.draw(250) for _ in range(6)]
    found = [pacore.verify(game, pacore.certify(game), beta=BETA) for game in games]
    assert all("growth" in each.theorem for each in found)
    assert world.covers(found)


@WORLDS
@pytest.mark.parametrize("varying", [False, True])
def test_a_noisy_solution_inherits_its_programmes_risk(private, shift, varying):
    world, found = World(private, shift, varying=varying, room=0.9), []
    for game in (world.draw(60) for _ in range(8)):
        made, (noise, more) = pacore.certify(game, beta=BETA), world.rng.normal(0, 0.01, (2, 3))
        noise, more = noise - noise.mean(), varying * (more - more.mean())
        allocation = made.allocation + noise - more * made.mean_grand_value
        found.append(pacore.verify(game, allocation, made.shares + more, method="core", beta=BETA))
        assert found[-1].risk > made.risk if varying else found[-1].risk == made.risk
        assert world.risk(found[-1]) <= world.risk(made) + varying * 0.2
    assert world.covers(found)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("options", [{"fresh": True}, {}, {"method": "core"}], ids=str)
def test_every_bound_of_verify_pays_for_dependence(private, options):
    world = World(private, 0, room=1.0 if options.get("fresh") else 0.9)
    games = [world.draw(1200, run=60) for _ in range(20)]
    offers = [pacore.certify(game) if "method" in options else [game.grand[0] / 3] * 3 for game in games]
    honest, naive = (
        [
            pacore.verify(*pair, beta=0.01, independent=flag, **options)
            for pair in zip(games, offers, strict=True)
        ]
        for flag in (False, True)
    )
    assert within_beta([world.risk(each) > each.risk for each in honest], 0.01)
    assert not within_beta([world.risk(each) > each.risk for each in naive], 0.01)


@WORLDS
def test_the_instability_of_a_core_is_estimated_and_bounded(private, shift):
    world = World(private, shift, room=1.05)
    core = pacore.ScenarioCore(world.draw(8), zeta=0.02)
    risk = world.risk_of_ranges(core.payoff_ranges(), 0.02)
    found = [pacore.core_instability(core, world.draw(300), beta=BETA) for _ in range(20)]
    assert world.covers(found, [risk] * 20)
    rate = np.mean([each.rate for each in found])
    assert risk - 0.02 < rate < (1.5 * risk if private else risk + 0.02)


def test_a_cores_instability_follows_the_agents_names_and_needs_fresh_samples():
    world = World(False, 0, room=1.05)
    seen, later = world.draw(20), world.draw(200)
    reordered = pacore.SampledGame.shared(later.to_frame(), agents="312")
    assert pacore.core_instability(seen, reordered).rate == pacore.core_instability(seen, later).rate > 0
    for wrong, message in ((seen, "give fresh ones"), (game_of([world.rows], grand_value=9), "grand_value=")):
        with pytest.raises(pacore.InputError, match=message):
            pacore.core_instability(seen, wrong)


@WORLDS
def test_a_chosen_risk_is_kept_and_used(private, shift):
    world = World(private, shift, room=0.8)
    found = [pacore.certify(world.draw(150), risk=0.25, beta=BETA) for _ in range(15)]
    assert world.covers(found) and max(each.risk for each in found) <= 0.25
    assert min(each.zeta.violations for each in found) > 10


@WORLDS
def test_a_whole_zeta_core_is_covered_even_if_zeta_comes_from_the_samples(private, shift):
    world, found = World(private, shift, room=0.85), []
    for game in (world.draw(60) for _ in range(10)):
        found.append(pacore.certify_core(game, BETA, zeta=pacore.certify(game).tolerance + 0.01))
    assert world.covers(found, [world.risk_of_ranges(each.payoff_ranges, each.tolerance) for each in found])


@WORLDS
def test_the_part_of_a_core_within_side_constraints_is_covered(private, shift):
    world = World(private, shift, room=1.02)
    floors = world.rows[:, [1, 2, 4]].max(axis=0) - [0, 1, 1]
    options = {"constraints": lambda x: [x >= floors], "compression": "feasibility"}
    found = [pacore.certify_core(world.draw(40), BETA, **options) for _ in range(4)]
    assert all(each.payoff_ranges["1"][0] == pytest.approx(floors[0], abs=1e-7) for each in found)
    assert world.covers(found, [world.risk_of_ranges(each.payoff_ranges, each.tolerance) for each in found])
