import json
from pathlib import Path

import numpy as np
import pytest

from pacore import InputError, hedonic
from tests.hedonic import plain
from tests.hedonic.test_learners import KINDS, LEMMA_2

FIXTURE = Path(__file__).with_name("learner-format-1.json")


@pytest.mark.parametrize(("n", "feedback", "method"), KINDS)
def test_a_resumed_learner_continues_exactly(n, feedback, method, tmp_path):
    means, path = hedonic.random_means(n, "planted"), tmp_path / "state.json"
    steady, resumed = (hedonic.Learner(n, feedback, method, 500, epsilon=0.7, seed=7) for _ in range(2))
    expected = plain.run(steady, means, 260, np.random.default_rng(0))
    generator, played = np.random.default_rng(0), []
    for rounds in (0, 1, 2, 57, 130, 70):
        resumed.certificate()  # looking changes nothing
        resumed.save(path)
        resumed = hedonic.Learner.load(path)
        played.extend(plain.run(resumed, means, rounds, generator))
    assert (np.array(played) == expected).all()
    steady.save(tmp_path / "steady.json")
    resumed.save(path)
    assert path.read_text() == (tmp_path / "steady.json").read_text()


def test_the_state_saved_by_the_first_release_opens_and_continues():
    """It holds bandit UCB-NS after 40 noiseless rounds of the partitions below, in turn."""
    learner = hedonic.Learner.load(FIXTURE)
    assert (learner.agents, learner.rounds) == (("Ana", "Bo", "Cé"), 40)
    twin = hedonic.Learner(3, "bandit", "ucb-ns", horizon=1000, seed=5)
    for labels in plain.partitions(3) * 8:
        twin.observe(labels, plain.feedback_of("bandit", LEMMA_2, labels))
    assert learner.estimates == pytest.approx(
        LEMMA_2 * 16 / 17
    )  # 16 meetings a pair, and a prior weight of 1
    runs = [plain.run(each, LEMMA_2, 30, np.random.default_rng(0)) for each in (learner, twin)]
    assert (runs[0] == runs[1]).all()
    assert learner.certified_gap([0, 0, 1]) == pytest.approx(twin.certified_gap([0, 0, 1]))


def test_a_default_learner_of_the_first_release_continues_as_it_did_there():
    """It holds 60 rounds of the means below. The expected figures are that release's, 200 rounds on."""
    learner = hedonic.Learner.load(FIXTURE.with_name("default-learner-format-1.json"))
    played = plain.run(learner, 0.5 * LEMMA_2, 200, np.random.default_rng(1))
    assert (played[:, 2] == played[:, 0]).sum() == 200
    assert learner.certified_gap([0, 0, 1]) == pytest.approx(0.29733899, abs=1e-6)


def test_a_resumed_learner_keeps_its_scale_and_its_separate_reports(tmp_path):
    learner, generator = hedonic.Learner(3, scale=5, reports="separate"), np.random.default_rng(0)
    for _ in range(100):
        learner.observe([0, 0, 0], generator.uniform(0, 5, (3, 3)))
    learner.save(tmp_path / "state.json")
    resumed = hedonic.Learner.load(tmp_path / "state.json")
    for each in (learner, resumed):
        each.observe([0, 0, 0], np.triu(np.full((3, 3), 4)))
    assert resumed.certificate([0, 0, 1]).to_dict() == learner.certificate([0, 0, 1]).to_dict()


def test_a_state_that_was_only_reformatted_opens(tmp_path):
    (tmp_path / "state.json").write_text(
        json.dumps(json.loads(FIXTURE.read_text()), indent=4, sort_keys=True)
    )
    assert hedonic.Learner.load(tmp_path / "state.json").rounds == 40


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["format"], 3, "Upgrade pacore"),
        (["kind"], "certificate", "not a saved hedonic learner"),
        (["settings", "method"], "os.system", "method"),
        (["settings", "agents"], ["a", "a", "b"], "damaged"),
        (["settings", "agents"], list(map(str, range(5000))), "at most"),
        (["settings", "horizon"], 0, "damaged"),
        (["partitions", "plan"], [0, 99, 1], "damaged"),
        (["partitions", "played"], [0, 1], "damaged"),
        (["counters", "rounds"], 10**30, "damaged"),
        (["counters"], {}, "lacks 'rounds'"),
        (["statistics", "sums"], [99.0, 0, 0], "damaged"),
        (["statistics", "counts"], [float("nan")] * 3, "damaged"),
        (["statistics", "gram"], [-5.0] * 9, "damaged"),
        (["coalitions"], [1, 1, 2, 3, 4, 5, 6], "damaged"),
        (["initial"], None, "damaged"),
        (["initial"], [[1.0]], "damaged"),
        (["settings", "delta"], 0.5, "edited"),
        (["statistics", "sums"], [16.0, 16.0, 16.0], "edited"),
        (["statistics", "moments"], [1e15, -1e15, 1e15], "edited"),
        (["counters", "committed"], 1, "edited"),
        (["checksum"], None, "edited"),
    ],
)
def test_a_newer_or_damaged_state_is_refused(place, value, message, tmp_path):
    document = part = json.loads(FIXTURE.read_text())
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    (tmp_path / "state.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        hedonic.Learner.load(tmp_path / "state.json")
