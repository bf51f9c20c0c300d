import math
from collections import Counter, defaultdict
from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse, stats

from pacore import InputError, hedonic
from pacore.hedonic.inference.evidence import as_matrix
from pacore.hedonic.studies.environments import Environment
from tests.hedonic import plain

KINDS = [
    *product([5], ["semi-bandit", "bandit"], ["default", "ucb-ns", "explore"]),
    (12, "bandit", "default"),
]
LEMMA_2 = np.array([[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]])


def test_semi_bandit_ucb_ns_is_algorithm_1_with_bonus_5():
    n, horizon, delta, generator = 4, 10, 0.9, np.random.default_rng(0)
    means = -np.abs(plain.symmetric(generator, n)) * 0.8
    learner = hedonic.Learner(n, method="ucb-ns", horizon=horizon, delta=delta, epsilon=1e-6)
    counts, sums, seen = np.zeros((n, n)), np.zeros((n, n)), set()
    for _ in range(600):
        labels, values = learner.propose(), means + 0.2 * plain.symmetric(generator, n)
        learner.observe(labels, values)
        counts += labels[:, None] == labels
        sums += plain.feedback_of("semi-bandit", values, labels)
        floor = np.maximum(counts, 1)
        optimism = sums / floor + np.sqrt(2 * n * math.log(4 * (n**2 + 1) * horizon / delta) / floor)
        expected, _, _ = plain.dynamics(plain.additive(optimism), range(n), 1e-6)
        assert plain.groups(learner.propose()) == plain.groups(expected)
        seen.add(tuple(labels))
    assert len(seen) > 4


def test_bandit_ucb_ns_is_algorithm_1_with_bonus_3_and_counts_its_cycles():
    n, horizon, generator = 4, 300, np.random.default_rng(1)
    means = 0.8 * plain.symmetric(generator, n)
    learner = hedonic.Learner(n, "bandit", "ucb-ns", horizon)
    plays, sums, cycles = Counter(), defaultdict(float), 0

    def optimism(i, members):
        count = max(plays[members], 1)
        return sums[i, members] / count + math.sqrt(n**3 * math.log(4 * (n**2 + 1) * horizon / 0.05) / count)

    for _ in range(horizon):
        labels = learner.propose()
        totals = plain.feedback_of("bandit", means + 0.2 * plain.symmetric(generator, n), labels)
        learner.observe(labels, totals)
        for members in plain.groups(labels):
            plays[members] += 1
            for i in members:
                sums[i, members] += totals[i]
        expected, _, cycled = plain.dynamics(optimism, labels, 1 / horizon)
        cycles += cycled
        assert plain.groups(learner.propose()) == plain.groups(expected)
    assert learner.cycles == cycles > 0


def test_the_bandit_ucb_game_of_lemma_2_has_no_stable_partition():
    learner = hedonic.Learner(3, "bandit", "ucb-ns", horizon=100)
    estimates = defaultdict(float)
    for labels in (np.array([0, 0, 0]), np.array([0, 1, 0])):
        totals = plain.feedback_of("bandit", LEMMA_2, labels)
        learner.observe(labels, totals)
        estimates |= {(i, members): totals[i] for members in plain.groups(labels) for i in members}
    # No coalition was played twice, so all have one bonus, which cancels.
    gaps = [plain.best_move(lambda i, members: estimates[i, members], x)[0] for x in plain.partitions(3)]
    assert min(gaps) == 0.25
    assert learner.cycles == 1


def test_bandit_ucb_ns_plays_every_coalition_of_enemies():
    learner, seen = hedonic.Learner(5, "bandit", "ucb-ns", horizon=1000), set()
    for labels in plain.run(learner, np.eye(5) - 1, 150, np.random.default_rng(0)):
        seen |= plain.groups(labels)
    assert len(seen) == 2**5 - 1


def test_bandit_ucb_ns_ends_its_longest_paths():
    run = hedonic.simulate(hedonic.random_means(22), 15_000, feedback="bandit", method="ucb-ns")
    assert run.rounds == 15_000
    assert run.cycles > 0
    assert "cycled in" in str(run)


def test_the_default_bandit_learner_plays_a_stable_partition_of_the_common_bonus_game():
    n, generator = 4, np.random.default_rng(2)
    means, pairs = plain.symmetric(generator, n), list(combinations(range(n), 2))
    learner, gram, moments = hedonic.Learner(n, "bandit"), np.eye(6), np.zeros(6)

    def marks(labels):
        return (
            np.array([[i in pair and labels[pair[0]] == labels[pair[1]] for pair in pairs] for i in range(n)])
            * 1.0
        )

    def utilities(labels):
        inverse, a = np.linalg.inv(gram), marks(labels)
        radius = math.sqrt(np.linalg.slogdet(gram)[1] + 6 + 2 * math.log(20))
        return a @ inverse @ moments + radius * np.sqrt(np.diag(a @ inverse @ a.T)).max()

    for t in range(300):
        proposal = learner.propose()
        for i, room in product(range(n), repeat=2) if t % 20 == 0 else ():
            assert utilities(np.where(np.arange(n) == i, room, proposal))[i] <= utilities(proposal)[i] + 1e-8
        # Playing another partition makes the learner plan afresh.
        labels = generator.integers(0, 2, n)
        while plain.groups(labels) == plain.groups(proposal):
            labels = generator.integers(0, 3, n)
        totals = plain.feedback_of("bandit", plain.signs(generator, means), labels)
        learner.observe(labels, totals)
        whitening = np.linalg.pinv(marks(labels))
        gram += whitening @ marks(labels)
        moments += whitening @ totals
    assert learner.estimates == pytest.approx(as_matrix(np.linalg.solve(gram, moments), n))


def test_triples_reveal_the_means_and_take_their_share_of_the_rounds():
    means = hedonic.random_means(26, "planted")
    learner, probes = hedonic.Learner(26, "bandit"), 0
    for _ in range(400):
        labels = learner.propose()
        probes += sorted(np.bincount(labels)) == [2] + [3] * 8
        learner.observe(labels, plain.feedback_of("bandit", means, labels))
    assert probes == math.ceil(2 * 400 ** (2 / 3))
    seen = learner.estimates != 0
    assert seen.mean() > 0.9
    assert learner.estimates[seen] == pytest.approx(means[seen])


@pytest.mark.parametrize(("n", "feedback", "method"), KINDS)
def test_simulate_is_the_public_interface_in_a_loop(n, feedback, method):
    means, rounds = hedonic.random_means(n, "planted", seed=3), 250
    result = hedonic.simulate(
        means, rounds, feedback=feedback, method=method, epsilon=0.6, stop=False, seed=3
    )
    learner = hedonic.Learner(n, feedback, method, rounds, epsilon=0.6, seed=3)
    gaps = []
    for values in Environment(means, "sign", 3).draw(rounds):
        labels = learner.propose()
        gaps.append(plain.gap(means, labels))
        learner.observe(labels, plain.feedback_of(feedback, as_matrix(values, n), labels))
    if method == "ucb-ns":
        gaps[0] = 0.0  # under the uniform first strategy all rooms are worth the same
    assert result.curve == pytest.approx(np.cumsum(gaps)[result.checkpoints - 1], abs=1e-9)
    assert result.final.strategy.tolist() == labels.tolist()
    assert result.output.strategy.tolist() == learner.output().tolist()
    assert result.certificate.gap_bound == learner.certificate().gap_bound


@pytest.mark.parametrize(("n", "feedback"), [(8, "semi-bandit"), (6, "bandit"), (12, "bandit")])
def test_the_default_learners_have_sublinear_regret_far_below_ucb_ns(n, feedback):
    study = hedonic.compare(hedonic.random_means(n, "planted"), 30_000, feedback=feedback)
    ours, printed = study.runs
    assert 10 * ours.regret < printed.regret
    assert ours.regret < 6 * np.interp(3_000, ours.checkpoints, ours.curve)
    assert ours.output.stable


@pytest.mark.parametrize(
    ("feedback", "method"), [("semi-bandit", "explore"), ("bandit", "explore"), ("semi-bandit", "default")]
)
def test_a_run_stops_once_it_is_certified(feedback, method):
    means = hedonic.random_means(6, seed=1)
    run = hedonic.simulate(means, 10**6, feedback=feedback, method=method, epsilon=0.2, stop=True)
    assert run.rounds < 10**5
    assert plain.gap(means, run.final.strategy) <= run.certificate.gap_bound <= 0.2


def test_explore_plays_everyone_together_until_it_can_propose_a_certified_partition():
    learner = hedonic.Learner(3, method="explore")
    while not learner.certified:
        assert learner.propose().tolist() == [0, 0, 0]
        learner.observe([0, 0, 0], LEMMA_2)
    learner.observe([0, 0, 0], LEMMA_2)
    assert learner.propose().tolist() == [0, 0, 1]
    assert learner.certified_gap([0, 0, 1]) <= 0.1


def test_ucb_ns_draws_its_first_partition_and_first_regret_from_the_mixed_strategy():
    initial = np.array([[0.5, 0.5, 0], [1, 0, 0], [0, 0, 1]])
    firsts = Counter(
        tuple(hedonic.Learner(3, method="ucb-ns", initial=initial, seed=seed).propose())
        for seed in range(200)
    )
    assert set(firsts) == {(0, 0, 1), (0, 1, 2)}
    assert stats.binomtest(firsts[0, 0, 1], 200).pvalue > 0.001
    run = hedonic.simulate(LEMMA_2, 1, method="ucb-ns", initial=initial)
    assert run.regret == run.output.gap == 0.5
    assert (run.output.strategy == initial).all()


def test_play_takes_whole_numbers():
    learner = hedonic.Learner(3, method="explore")
    learner.play(LEMMA_2, np.ones((4, 3), dtype=int))
    assert (learner.estimates == 1 - np.eye(3)).all()


def test_the_online_to_batch_output_is_a_uniformly_drawn_round():
    outputs = Counter()
    for seed in range(300):
        learner = hedonic.Learner(3, method="ucb-ns", seed=seed)
        for labels in (learner.propose(), [0, 1, 0], [0, 1, 1], [0, 1, 2]):
            learner.observe(labels, LEMMA_2)
        outputs[str(learner.output())] += 1
    assert len(outputs) == 4
    assert stats.chisquare(list(outputs.values())).pvalue > 0.001


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.parametrize(("feedback", "method"), [kind[1:] for kind in KINDS[:6]])
def test_the_smallest_games_are_learnt(n, feedback, method):
    run = hedonic.simulate(np.full((n, n), 0.5), 300, feedback=feedback, method=method)
    assert run.certificate.labels.tolist() == [0] * n
    assert run.certificate.gap_bound <= 0.1


@pytest.mark.parametrize(
    "observed",
    [
        [[np.nan, 0.5, 9], [0.5, np.nan, np.nan], [-7, 0, np.inf]],
        [["", 0.5, "n/a"], [0.5, None, "-"], [None, "", ""]],
        np.ma.masked_equal([[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]], 0),
        sparse.csr_array([[0, 0.5, 9], [0.5, 0, 0], [0, 0, 0]]),
    ],
)
def test_values_outside_the_coalitions_are_not_read(observed):
    learner = hedonic.Learner(3)
    learner.observe([0, 0, 1], observed)
    assert learner.estimates.tolist() == [[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("feedback", "labels", "observed", "message"),
    [
        ("semi-bandit", [0, 0, 0], np.triu(LEMMA_2), "symmetric"),
        ("semi-bandit", [0, 0, 0], 2 * LEMMA_2, "'A' values 'B' at 2.0"),
        ("semi-bandit", [0, 0, 0], np.where(LEMMA_2 < 0, np.nan, LEMMA_2), "'B' values 'C' at nan"),
        ("semi-bandit", [0, 0], LEMMA_2, "each of the 3 agents"),
        ("semi-bandit", {"A": 0, "B": 0}, LEMMA_2, "misses C"),
        ("semi-bandit", {"A": 0, "B": 0, "C": 0, "D": 0}, LEMMA_2, "unknown agents: D"),
        ("semi-bandit", [0, 0, 0], [0, 0, 0], "3 by 3"),
        ("semi-bandit", [0, 0, 0], np.ma.masked_less(LEMMA_2, 0), "'B' values 'C' at nan"),
        ("semi-bandit", [0, 0, 0], [[0, "x", 0], ["x", 0, 0], [0, 0, 0]], "real numbers"),
        ("semi-bandit", [0, 0, 0], [[0, 1j, 0], [1j, 0, 0], [0, 0, 0]], "real numbers"),
        ("bandit", [0, 0, 0], np.ma.masked_equal([0, 1, 1], 0), "No symmetric pair values"),
        ("bandit", [0, 0, 1], [0.5, 0.4, 0], "coalition of A, B"),
        ("bandit", [0, 0, 1], [0.5, 0.5, 0.1], "'C' is alone"),
        ("bandit", [0, 0, 0], [2, 2, -1], "No symmetric pair values"),
        ("bandit", [0, 0, 0], [0, np.inf, -np.inf], "No symmetric pair values"),
        ("bandit", [0, 0, 0], [0, np.nan, 0], "No symmetric pair values"),
        ("bandit", [0, 0, 0], LEMMA_2, "3 agents' totals"),
    ],
)
def test_bad_feedback_is_refused_and_leaves_the_state_unchanged(
    feedback, labels, observed, message, tmp_path
):
    for method in ("default", "ucb-ns", "explore"):
        learner = hedonic.Learner(3, feedback, method, agents="ABC")
        plain.run(learner, LEMMA_2, 3, np.random.default_rng(0))
        learner.save(tmp_path / "before")
        with pytest.raises(InputError, match=message):
            learner.observe(labels, observed)
        learner.save(tmp_path / "after")
        assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: hedonic.Learner(0), "at least 1"),
        (lambda: hedonic.Learner(10**9), "at most 1,000"),
        (lambda: hedonic.Learner(63, "bandit", "ucb-ns"), "at most 62"),
        (lambda: hedonic.Learner(3, "full"), "choose one of"),
        (lambda: hedonic.Learner(3, delta=0), "delta"),
        (lambda: hedonic.Learner(3, seed=-1), "seed"),
        (lambda: hedonic.verify(LEMMA_2, [0, 0, 0], None), "epsilon"),
        (lambda: hedonic.Learner(3, initial=np.eye(3)), "ucb-ns"),
        (lambda: hedonic.simulate(2 * LEMMA_2), "scale= a value of at least 2"),
        (lambda: hedonic.simulate(LEMMA_2, 10**12), "at most 1,000,000,000"),
        (lambda: hedonic.simulate(LEMMA_2, stop=True), "epsilon"),
    ],
)
def test_bad_settings_are_refused(job, message):
    with pytest.raises(InputError, match=message):
        job()
