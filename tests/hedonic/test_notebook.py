"""The module as a researcher uses it: her own learners and units, results on screen, and slips."""

import inspect

import numpy as np
import pytest
from matplotlib.figure import Figure

from pacore import InputError, hedonic
from pacore.reports import render_report
from tests.hedonic import plain
from tests.hedonic.test_learners import KINDS, LEMMA_2


class Stubborn:
    def __init__(self, labels):
        self.labels, self.seen = labels, []

    def propose(self):
        return self.labels

    def observe(self, labels, observed):
        self.seen.append(observed)


@pytest.mark.parametrize("feedback", ["semi-bandit", "bandit"])
def test_an_own_learner_sees_an_own_environment_within_its_coalitions_only(feedback):
    learner = Stubborn({"1": "x", "2": "y", "3": "x"})
    run = hedonic.simulate(
        LEMMA_2, 50, feedback=feedback, learner=learner, environment=lambda t, _: LEMMA_2 * t / 50
    )
    assert (run.method, run.regret, run.certificate.rounds) == ("Stubborn", 50 * 0.75, 50)
    for t, observed in enumerate(learner.seen, 1):
        assert observed == pytest.approx(plain.feedback_of(feedback, LEMMA_2 * t / 50, [0, 1, 0]))


def test_own_learners_meet_the_same_noise_as_the_built_in_ones():
    learners = {"twin": lambda seed: hedonic.Learner(5, seed=seed), "<b>$": lambda _: Stubborn([0] * 5)}
    study = hedonic.compare(hedonic.random_means(5), 200, methods="default", learners=learners, seeds=2)
    regrets = study.to_frame()["regret"].to_list()
    assert regrets[2:4] == pytest.approx(regrets[:2])
    assert regrets[0] != regrets[1]
    left, right = Figure().subplots(1, 2)
    assert hedonic.regret_figure(study, ax=right) is right.figure
    assert (len(left.lines), len(right.lines)) == (0, 3 * (2 + 1) + 1)
    assert "<b>$" not in render_report(study)


@pytest.mark.parametrize(("n", "feedback", "method"), KINDS)
def test_scale_changes_only_the_units(n, feedback, method):
    means = hedonic.random_means(n, "planted")
    unit, larger = (
        hedonic.simulate(scale * means, 400, feedback=feedback, method=method, scale=scale)
        for scale in (1, 8)
    )
    assert larger.curve == pytest.approx(8 * unit.curve)
    assert larger.certificate.gain_bounds == pytest.approx(8 * unit.certificate.gain_bounds)


def test_separate_noisy_reports_on_a_scale_lead_to_a_certified_partition():
    means = 5 * hedonic.random_means(4, "planted")
    run = hedonic.simulate(means, 10**4, method="explore", scale=5, reports="separate")
    assert plain.gap(means, run.final.strategy) <= run.certificate.gap_bound <= 0.5


def test_a_bound_that_needs_no_data_says_so_and_asks_for_enough():
    learner = hedonic.Learner(["Ana", "Bo", "Cy"], scale=5)
    for _ in range(100):
        learner.observe([0, 0, 1], np.zeros((3, 3)))
    result = learner.certificate([0, 0, 1])
    assert (result.gap_bound, result.trivial_bound, result.informative) == (10, 10, False)
    assert "no better than the trivial bound of 10" in str(result)
    assert "more meetings of Cy with Ana, Bo" in str(result)
    bounds = []
    for t in range(result.doubt.meetings):  # the noisiest values, around means of 0
        learner.observe([0, 0, 0], np.full((3, 3), 5 * (-1) ** t))
        if t + 1 in (result.doubt.meetings // 2, result.doubt.meetings):
            bounds.append(learner.certified_gap([0, 0, 1]))
    assert bounds[1] <= result.doubt.margin < bounds[0]


def test_a_partition_that_is_known_to_be_unstable_asks_for_no_more_data():
    learner = hedonic.Learner(2)
    for _ in range(50):
        learner.observe([0, 0], np.ones((2, 2)))
    text = str(learner.certificate([0, 1]))
    assert "Try another partition" in text
    assert "more meetings" not in text


def test_results_show_briefly_and_keep_names_as_text():
    game = hedonic.Game.of(LEMMA_2, ["<img src=x>", "B", "C"])
    study = hedonic.compare(game, 20)
    run = study.runs[0]
    dynamics = hedonic.better_response_dynamics(game, 0.1)
    for result in (game, study, run, run.final, run.certificate, dynamics):
        assert len(repr(result)) < 80
        assert "<img" not in result._repr_html_()
        assert result.to_frame().shape == result.to_frame("pandas").shape
    assert "&lt;img src=x&gt;" in run.certificate._repr_html_()
    assert hedonic.verify(game, [0, 0, 1]).to_frame().row(2) == ("C", 1, 0, 0)


def test_a_number_of_agents_gives_the_default_names():
    names = ("1", "2", "3")
    assert hedonic.Learner(agents=3).agents == hedonic.Learner(3, agents=3).agents == names
    assert hedonic.Game.of(hedonic.random_means(agents=3), agents=3).agents == names
    assert hedonic.Game.from_edges([(1, 2, 0.5)], agents=3).agents == names
    assert hedonic.coalitions_of(hedonic.labels_of({"x": [1, 3], "y": [2]}, 3)) == [["1", "3"], ["2"]]


def test_each_public_function_has_an_example():
    public = [getattr(hedonic, name) for name in hedonic.__all__]
    assert [each for each in filter(inspect.isfunction, public) if ">>> " not in each.__doc__] == []


@pytest.mark.parametrize(
    "slip",
    [
        lambda: hedonic.Learner(),
        lambda: hedonic.Learner(3, agents=4),
        lambda: hedonic.Learner(3, delta=None),
        lambda: hedonic.Learner(3, epsilon="small"),
        lambda: hedonic.Learner(3, scale=(1, 5)),
        lambda: hedonic.Learner(3, "bandit", reports="separate"),
        lambda: hedonic.Learner(3, method=["explore"]),
        lambda: hedonic.Learner(3).observe(None, None),
        lambda: hedonic.Learner(3).observe([0, 0, 0], None),
        lambda: hedonic.Learner(3).save(None),
        lambda: hedonic.Learner.load(3),
        lambda: hedonic.verify("friends.csv", [0, 0, 0]),
        lambda: hedonic.verify(None, [0, 0, 0]),
        lambda: hedonic.verify(LEMMA_2, [[1, 2], [3]]),
        lambda: hedonic.verify(LEMMA_2, [{1, 2}, {3}]),
        lambda: hedonic.verify(LEMMA_2, [{1}, {2}, {3}], "a little"),
        lambda: hedonic.Game.from_edges(3),
        lambda: hedonic.labels_of([0, 0, 1], 3),
        lambda: hedonic.coalitions_of([[0, 1], [2]]),
        lambda: hedonic.read_game(LEMMA_2),
        lambda: hedonic.certify(LEMMA_2),
        lambda: hedonic.certify({"round": [1, 2], "agent": ["A"]}),
        lambda: hedonic.random_means(),
        lambda: hedonic.regret_figure(LEMMA_2),
        lambda: hedonic.simulate(LEMMA_2, method=Stubborn([0, 0, 0])),
        lambda: hedonic.simulate(LEMMA_2, learner=Stubborn),
        lambda: hedonic.simulate(LEMMA_2, environment=LEMMA_2),
        lambda: hedonic.simulate(LEMMA_2, environment=lambda t: LEMMA_2),
        lambda: hedonic.simulate(hedonic.Game.of(LEMMA_2, "ABC"), learner=hedonic.Learner([*"CAB"])),
        lambda: hedonic.compare(LEMMA_2, methods=[Stubborn]),
        lambda: hedonic.compare(LEMMA_2, methods=Stubborn),
        lambda: hedonic.compare(LEMMA_2, learners={"mine": Stubborn([0, 0, 0])}),
        lambda: hedonic.compare(LEMMA_2, learners={"mine": lambda: Stubborn([0, 0, 0])}),
    ],
)
def test_an_ordinary_slip_gets_a_message(slip):
    with pytest.raises(InputError):
        slip()
