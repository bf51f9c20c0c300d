"""Logs that break the certificate's assumptions, and honest logs that must not be taken for them."""

import numpy as np
import polars as pl
import pytest
from scipy import signal, stats

from pacore import InputError, hedonic
from tests.hedonic import plain


def couple(values, by_a, rounds=None):
    """A log of A and B, in which A reports where `by_a` and B elsewhere."""
    agents, partners = np.where(by_a, "A", "B"), np.where(by_a, "B", "A")
    rounds = np.arange(len(values)) if rounds is None else rounds
    return pl.DataFrame({"round": rounds, "agent": agents, "partner": partners, "value": values})


def totals_log(played):
    """From (labels, table) rounds, in which row i of the table holds agent i's values."""
    rows = [
        (t, f"a{i}", f"g{labels[i]}", total)
        for t, (labels, table) in enumerate(played)
        for i, total in enumerate(plain.feedback_of("bandit", table, labels))
    ]
    return pl.DataFrame(rows, schema=["round", "agent", "coalition", "total"], orient="row")


def refused(log, **options):
    try:
        hedonic.certify(log, **options)
    except InputError as error:
        assert "not symmetric" in str(error)
        return True
    return False


def drifting(generator, rounds, phi):
    """A stationary series with a mean of 0 and a standard deviation of 1."""
    shocks = generator.normal(size=rounds) * np.append(1, np.full(rounds - 1, np.sqrt(1 - phi**2)))
    return signal.lfilter([1], [1, -phi], shocks)


@pytest.mark.parametrize("by_a", [np.arange(400) % 2 == 0, np.arange(400) < 200, np.arange(400) % 100 > 0])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_directions_that_differ_across_rounds_are_refused(by_a, noise):
    values = np.where(by_a, 0.8, -0.4) + noise * np.random.default_rng(0).uniform(-1, 1, 400)
    with pytest.raises(InputError, match=r"'A' values 'B' at 0\.[78].*'B' values 'A' at -0\..*reports='sep"):
        hedonic.certify(couple(values, by_a))


def test_the_command_line_names_its_own_remedy_which_finds_the_gain(cli, tmp_path):
    by_a = np.arange(400) % 2 == 0
    couple(np.where(by_a, 0.8, -0.4), by_a).write_csv(tmp_path / "log.csv")
    run = cli("hedonic", "certify", tmp_path / "log.csv")
    assert run.status == 2
    assert "--reports separate" in run.err
    run = cli(
        "hedonic", "certify", tmp_path / "log.csv", "--reports", "separate", "--missing-at-random", "--json"
    )
    assert run.json["partition"] == [["A", "B"]]
    assert 0.2 < run.json["gap_floor"] <= 0.4 <= run.json["gap_bound"] < 0.6  # B gains 0.4 alone
    assert "A values B more than B values A" in run.json["notes"][0]


def test_totals_of_a_pair_that_differ_across_rounds_are_refused():
    rows = [(t, "AB"[t % 2], "A+B", (0.8, -0.4)[t % 2]) for t in range(200)]
    assert refused(pl.DataFrame(rows, schema=["round", "agent", "coalition", "total"], orient="row"))


@pytest.mark.parametrize("labels", [[0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 1, 2]])
def test_totals_that_fit_each_round_but_no_symmetric_means_are_refused(labels):
    generator, means = np.random.default_rng(0), np.full((6, 6), 0.1) - 0.1 * np.eye(6)
    means[0, 1], means[1, 0] = 0.6, -0.4
    played = [(generator.permutation(labels), means) for _ in range(600)]
    assert refused(totals_log(played))


@pytest.mark.parametrize("law", ["sign", "rare shock", "uniform"])
def test_honest_reports_are_refused_at_most_at_rate_delta(law):
    refusals, trials, delta = 0, 80, 0.1
    for seed in range(trials):
        generator = np.random.default_rng(seed)
        luck, by_a = generator.random(150), generator.random(150) < (0.5, 0.05)[seed % 2]
        values = {"sign": np.sign(luck - 0.5), "rare shock": np.where(luck < 0.05, -1, 0.9), "uniform": luck}
        # Two members may also give the same tallies by chance, which looks like one meeting counted twice.
        refusals += refused(couple(values[law] * generator.uniform(0.99, 1, 150), by_a), delta=delta)
    assert refusals <= trials * delta


def test_honest_totals_are_refused_at_most_at_rate_delta():
    refusals, trials, delta = 0, 30, 0.1
    for seed in range(trials):
        generator = np.random.default_rng(seed)
        means, played = plain.symmetric(generator, 6), []
        for _ in range(200):  # in odd trials all pairs share one mood a round
            shared = np.sign(means - generator.uniform(-1, 1)) * (1 - np.eye(6))
            played.append(
                (generator.integers(0, 2, 6), shared if seed % 2 else plain.signs(generator, means))
            )
        refusals += refused(totals_log(played), delta=delta)
    assert refusals <= trials * delta


def test_a_member_who_skips_the_bad_meetings_is_no_asymmetry():
    values = np.sign(np.random.default_rng(0).random(300) - 0.3)
    complete = couple(values, np.zeros(300, dtype=bool))
    both = pl.concat([complete, couple(values, np.ones(300, dtype=bool)).filter(pl.col("value") > 0)])
    assert (
        hedonic.certify(both, partition=[0, 1]).gap_bound
        == hedonic.certify(complete, partition=[0, 1]).gap_bound
    )


@pytest.mark.parametrize("form", ["values", "totals"])
def test_the_bound_covers_values_that_resemble_the_last(form):
    """The mean is 0, so any gain that the certificate rules in or out, either way, is false."""
    false, trials = {True: 0, False: 0}, 40
    for seed in range(trials):
        values = np.tanh(drifting(np.random.default_rng(seed), 500, 0.98))
        log = couple(values, np.ones(500, dtype=bool))
        if form == "totals":
            log = log.select("round", "agent", coalition=pl.lit("A+B"), total="value")
        for independent in false:
            result = hedonic.certify(log, partition=[0, 0], independent=independent)
            false[independent] += result.gap_bound == 0 or result.gap_floor > 0
    assert false[False] <= stats.binom.ppf(0.99, trials, 0.05) < false[True]


@pytest.mark.parametrize("feedback", ["semi-bandit", "bandit"])
def test_a_learners_bound_covers_values_that_resemble_the_last(feedback):
    false, trials = {True: 0, False: 0}, 40
    for seed in range(trials):
        values = np.tanh(drifting(np.random.default_rng(seed), 500, 0.98))
        for independent in false:
            learner = hedonic.Learner(2, feedback, "ucb-ns", independent=independent)
            learner.play(np.zeros((2, 2)), values[:, None])
            result = learner.certificate([0, 0])
            false[independent] += result.gap_bound == 0 or result.gap_floor > 0
    assert false[False] <= stats.binom.ppf(0.99, trials, 0.05) < false[True]


@pytest.mark.parametrize("spelling", ["{}", "week {}", "date"])
def test_a_friendship_that_sours_is_not_certified_by_its_average(spelling):
    days = np.datetime64("2024-01-01") + np.arange(400)
    rounds = [
        day.strftime("%d/%m/%Y") if spelling == "date" else spelling.format(t)
        for t, day in enumerate(days.tolist())
    ]
    log = couple(np.where(np.arange(400) < 200, 0.8, -0.4), np.ones(400, dtype=bool), rounds)
    result = hedonic.certify(log.sample(fraction=1, shuffle=True, seed=0), partition=[0, 0])
    assert result.gap_bound >= 0.4
    assert "up to 132 meetings count as one" in str(result)  # r_j = 1 - 3j/400, summed down to 0.1
    assert "drawn afresh" not in str(result)


def test_independent_logs_pay_nothing():
    for seed in range(10):
        generator = np.random.default_rng(seed)
        means = 0.8 * plain.symmetric(generator, 5)
        log = totals_log([(generator.integers(0, 2, 5), plain.signs(generator, means)) for _ in range(200)])
        assert hedonic.certify(log).to_dict() == hedonic.certify(log, independent=True).to_dict()


def test_separate_reports_cover_an_asymmetric_game_at_every_time():
    failures, trials, everything = 0, 30, plain.partitions(3)
    for seed in range(trials):
        generator = np.random.default_rng(seed)
        means, learner = generator.uniform(-1, 1, (3, 3)), hedonic.Learner(3, delta=0.1, reports="separate")
        wrong = False
        for t in range(120):
            learner.observe([0, 0, 0], np.sign(means - generator.uniform(-1, 1, (3, 3))))
            if t in (5, 30, 119):
                wrong |= any(learner.certified_gap(x) < plain.gap(means, x) for x in everything)
        failures += wrong
        assert all(learner.certified_gap(x) < plain.gap(means, x) + 1.5 for x in everything)
    assert failures <= stats.binom.ppf(0.99, trials, 0.1)
    assert "same value" not in str(learner.certificate())


def test_a_log_of_separate_reports_gives_the_learners_bounds():
    generator, learner, rows = np.random.default_rng(0), hedonic.Learner(3, reports="separate"), []
    means = 0.7 * generator.uniform(-1, 1, (3, 3))
    for t in range(300):
        table = np.sign(means - generator.uniform(-1, 1, (3, 3)))
        learner.observe([0, 0, 0], table)
        rows += [
            {"round": t, "agent": i + 1, "partner": j + 1, "value": v} for (i, j), v in np.ndenumerate(table)
        ]
    for labels in plain.partitions(3):
        logged = hedonic.certify(rows, partition=labels, reports="separate")
        assert logged.gain_bounds == pytest.approx(learner.certificate(labels).gain_bounds, abs=0.01)


def test_a_learner_states_that_no_round_may_be_skipped_for_how_it_went():
    assert "no meeting is left out for how it went" in str(hedonic.Learner(2).certificate())
