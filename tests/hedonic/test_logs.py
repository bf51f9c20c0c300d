from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pacore import InputError, hedonic
from tests.hedonic import plain

NAMES = ["Ana", "Bo", "Cy", "Di", "Ed"]
VALUES, TOTALS = "round,agent,coalition,partner,value", "round,agent,coalition,total"
MEANS = hedonic.random_means(5, "planted", seed=2)


def history(seed=0, rounds=120):
    generator = np.random.default_rng(seed)
    return [(generator.integers(0, 2, 5), plain.signs(generator, MEANS)) for _ in range(rounds)]


def value_rows(played, names=NAMES, sides=permutations):
    return [
        (t, names[i], f"g{labels[i]}", names[j], values[i, j])
        for t, (labels, values) in enumerate(played)
        for i, j in sides(range(len(names)), 2)
        if labels[i] == labels[j]
    ]


def total_rows(played, names=NAMES):
    return [
        (t, names[i], f"g{labels[i]}", total)
        for t, (labels, values) in enumerate(played)
        for i, total in enumerate(plain.feedback_of("bandit", values, labels))
    ]


@pytest.fixture
def certify(tmp_path):
    return lambda header, rows, **options: hedonic.certify(
        plain.write(tmp_path / "log.csv", header, rows), **options
    )


@pytest.mark.parametrize(
    ("feedback", "header", "rows"), [("semi-bandit", VALUES, value_rows), ("bandit", TOTALS, total_rows)]
)
def test_a_log_gives_the_learners_bound_and_the_true_partition(feedback, header, rows, certify):
    played, learner = history(rounds=600), hedonic.Learner(5, feedback, "ucb-ns")
    for labels, values in played:
        learner.observe(labels, plain.feedback_of(feedback, values, labels))
    result = certify(header, rows(played))
    assert (result.feedback, result.rounds, result.agents) == (feedback, 600, tuple(NAMES))
    assert plain.gap(MEANS, result.labels) == 0
    for labels in plain.partitions(5)[::13]:
        live = learner.certified_gap(labels)
        assert live - 1e-9 <= certify(header, rows(played), partition=labels).gap_bound <= live + 0.02


def test_a_pairs_value_counts_once_however_it_is_reported(certify):
    played, alone = history(), np.arange(5)
    both, one = value_rows(played), value_rows(played, sides=combinations)
    forms = [
        one,
        both + both,
        both[::-1],
        [*both, ("Total", None, None, None, 12)],
        sorted(both, key=lambda row: row[4]),
        [(*row[:4], row[4] if row[1] < row[3] else None) for row in both],
        [(f"{t}.0" if a < b else f"0{t}", a, g, b, v) for t, a, g, b, v in both],
        [(f"week {t}" if a < b else f"Week{t:03}", a, g, b, v) for t, a, g, b, v in both],
        [(t, a.upper(), g, b, v) for t, a, g, b, v in both],
        both + [(t, a, g, a, 1) for t, a, g, _, _ in both],
    ]
    expected = certify(VALUES, both, partition=alone).gap_bound
    for rows in forms:
        assert certify(VALUES, rows, partition=alone).gap_bound == pytest.approx(expected)
    bare = [(t, a, b, v) for t, a, _, b, v in both]
    assert certify("round,agent,partner,value", bare, partition=alone).gap_bound == pytest.approx(expected)


def test_totals_may_repeat_list_their_members_or_leave_out_what_is_implied(certify):
    played = history()
    rows = total_rows(played)
    members = {(t, g): [a for u, a, h, _ in rows if (u, h) == (t, g)] for t, _, g, _ in rows}
    listed = [(t, a, "+".join(sorted(members[t, g], key=a.__ne__)), y) for t, a, g, y in rows]
    forms = [
        rows + rows[::-1],
        listed,
        [row for row in listed if "+" in row[2]],
        [(t, a, g, y) if len(members[t, g]) > 1 else (t, a, None, None) for t, a, g, y in rows],
        [(t, a, g, None if members[t, g][1:] == [a] else y) for t, a, g, y in rows],
    ]
    expected = certify(TOTALS, rows)
    assert expected.gap_bound > 0
    for form in forms:
        assert certify(TOTALS, form).gap_bound == pytest.approx(expected.gap_bound)


def test_people_who_keep_bad_meetings_to_themselves_cannot_fool_the_bound(certify):
    """The pair's mean is -0.4, so together it has a gap of 0.4. Only its good meetings are rated."""
    good = np.random.default_rng(0).random(500) < 0.3
    blank = [(t, "A", "g", "B", 1 if fine else None) for t, fine in enumerate(good)]
    silent = [(t, "A", "A+B", "B" if fine else None, 1 if fine else None) for t, fine in enumerate(good)]
    for rows in (blank, silent):
        result = certify(VALUES, rows, partition=[0, 0])
        assert 0.4 <= result.gap_bound < 0.7
        assert f"counted at its worst: {(~good).sum()}" in str(result)
    trusting = certify(VALUES, blank, partition=[0, 0], missing_at_random=True)
    assert trusting.gap_bound == 0
    assert "missing has nothing to do" in str(trusting)


def test_a_pair_that_never_met_may_be_worth_anything(certify):
    rows = [row for t in range(200) for row in ((t, "A", "g", "B", 0.5), (t, "C", None, None, None))]
    result = certify(VALUES, rows)
    assert (result.labels.tolist(), result.gap_bound, result.least_certain) == ([0, 0, 1], 2.0, "C")
    assert "anything: 2 of 3" in str(result)


def test_the_bound_of_a_log_that_stops_when_it_looks_best_covers_the_truth(certify):
    failures = 0
    for seed in range(60):
        values = np.where(np.random.default_rng(seed).random(300) < 0.45, 1, -1)  # the gap together is 0.1
        stop = 1 + np.argmax((values.cumsum() + 0.1 * np.arange(1, 301)) / np.sqrt(np.arange(1, 301)))
        rows = [(t, a, "g", b, values[t]) for t in range(stop) for a, b in ("AB", "BA")] * 3
        failures += certify(VALUES, rows, delta=0.05, partition=[0, 0]).gap_bound < 0.1
    assert failures <= stats.binom.ppf(0.99, 60, 0.05)


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), totals=st.booleans(), scale=st.sampled_from([1e-9, 5.0, 1e12]))
def test_renaming_reordering_and_rescaling_change_the_certificate_as_they_should(
    seed, totals, scale, certify
):
    generator = np.random.default_rng(seed)
    played = [(generator.integers(0, 2, 5), (MEANS + plain.symmetric(generator, 5)) / 2) for _ in range(60)]
    header, make = (TOTALS, total_rows) if totals else (VALUES, value_rows)
    renamed = [f"n{k}" for k in generator.permutation(5)]
    rows = [(*row[:-1], row[-1] * scale) for row in make(played, renamed)]
    before = certify(header, make(played))
    after = certify(header, [rows[k] for k in generator.permutation(len(rows))], scale=scale)
    assert after.gap_bound / scale == pytest.approx(before.gap_bound)
    assert plain.groups(after.labels, after.agents) == plain.groups(before.labels, renamed)


@pytest.mark.parametrize(
    ("header", "text", "message"),
    [
        (VALUES, "1,A,g,B,0.5 1,B,g,A,0.4", "lines 2 and 3 give .* symmetric"),
        (VALUES, "1,A,g,B,0.5 1,A,g,B,0.4", "lines 2 and 3"),
        (VALUES, "1,A,g,B,1 2,A.,g,B,1", "line 3.*nearly"),
        (VALUES, "1,A,g,B,4 2,A,g,B,1", "line 2.*scale="),
        (VALUES, "1,A,g,B,1 1,B,h,C,1", "'B' is in two coalitions"),
        (VALUES, "1,A,g,B,1 2,A,g,,0.5", "line 3.*name the partner"),
        (VALUES, "1,A,g,B,1 2,A,,B,1", "line 3.*name the coalition"),
        (VALUES, "1,A,g,B,1 2,,g,B,1", "line 3.*name the agent"),
        (VALUES, "1,A,g,B,1 ,A,g,B,1", "line 3"),
        (VALUES, "1,A,A+B,B,1 1,B,A+B,C,1", "line 3.*list every member"),
        (VALUES, "2024-01-05,A,g,B,1 05/01/2024,B,g,A,1", "line 3.*one way"),
        (VALUES, "10:01,A,g,B,1 10:03,B,g,A,1 11:02,A,g,B,0 11:07,B,g,A,0", "count twice"),
        (TOTALS, "1,A,g,1 1,B,g,0.5", "coalition of A, B"),
        (TOTALS, "1,A,g,1 1,B,g,1 1,A,g,0", "two totals"),
        (TOTALS, "1,A,g,1 1,B,h,0", "'A' is alone"),
        (TOTALS, "1,A,g,2 1,B,g,2 1,C,g,-1", "No symmetric pair values"),
        (TOTALS, "1,A,g,1 1,B,g,1 1,C,g,", "lacks the total of C"),
        (TOTALS, "1,A,A+B+C,1 1,B,A+B+C,1", "lacks the total of C"),
        (TOTALS, "1,A,g,0 1,B,g,0 1,C,g,0 2,A,g,1 2,B,g,1", "round '2' has no row for C"),
        ("round,agent,total", "1,A,1 1,B,1", "column named coalition"),
        ("round,agent,coalition,value", "1,A,g,1 1,B,g,1", "partner and value, or the column total"),
        ("agent,partner,value", "A,B,1 B,A,1", "column named round"),
        (VALUES, "", "log.csv"),
    ],
)
def test_a_doubtful_log_is_refused(header, text, message, certify):
    with pytest.raises(InputError, match=message):
        certify(header, [line.split(",") for line in text.split()])


def test_partial_rounds_and_missing_totals_are_taken_only_as_stated_assumptions(certify):
    rows = total_rows(history())
    absent = [*rows, (999, "Ana", "g", 1), (999, "Bo", "g", 1)]
    assert "no row in a round" in str(certify(TOTALS, absent, partial_rounds=True))
    holed = rows + [(999, name, "g", None if name == "Cy" else 0) for name in NAMES]
    result = certify(TOTALS, holed, missing_at_random=True)
    assert result.gap_bound == certify(TOTALS, rows).gap_bound
    assert "missing has nothing to do" in str(result)


@pytest.mark.parametrize("word", ["alone", "Solo", "none", "NA", "nan", "-", "[]"])
def test_a_word_for_no_coalition_does_not_put_loners_together(word, certify):
    """A and B never met, so each may be worth 1 to the other."""
    rows = [(t, name, word, 0) for t in range(300) for name in "AB"]
    assert certify(TOTALS, rows, partition=[0, 1]).gap_bound == 1


@pytest.mark.parametrize("label", [0, -1, "allein"])
def test_a_label_that_may_mean_no_coalition_is_refused(label, certify):
    rows = [(t, name, *((label, 0) if name < "C" else (7, 0.5))) for t in range(30) for name in "ABCD"]
    with pytest.raises(InputError, match=r"line 2.*may mean no coalition"):
        certify(TOTALS, rows)
    spelt = [(t, name, "A+B" if name < "C" else "C+D", total) for t, name, _, total in rows]
    assert certify(TOTALS, spelt).rounds == 30


@pytest.mark.parametrize("members", ["A B C", "A & B & C", "A/B/C", "A-B-C", "\"['A', 'B', 'C']\""])
def test_a_listed_member_who_never_reports_is_noticed(members, certify):
    with pytest.raises(InputError, match="lacks the total of C"):
        certify(TOTALS, [(t, name, members, 0.5) for t in range(20) for name in "AB"])


def test_labels_that_only_look_like_lists_are_labels(certify):
    played, numbers = history(), [*"01234"]
    rows = total_rows(played, numbers)
    for spelling in ("team {}", "1-{}"):
        relabelled = [(t, a, spelling.format(g[1:]), y) for t, a, g, y in rows]
        assert certify(TOTALS, relabelled).gap_bound == certify(TOTALS, rows).gap_bound


def test_classes_that_each_have_a_group_1_are_not_merged(certify):
    rows = [(t, c + a, "g1", 0.5, c) for t in range(20) for c in "xy" for a in "AB"]
    with pytest.raises(InputError, match=r"class.*several with one label"):
        certify(f"{TOTALS},class", rows)
    mixed = [(*row, row[1] < "C") for row in total_rows(history())]
    assert certify(f"{TOTALS},class", mixed).gap_bound == certify(TOTALS, total_rows(history())).gap_bound


@pytest.mark.parametrize("spread", [0.0, 0.5])
def test_echoed_reports_are_noticed_though_some_are_lost_or_share_a_round(spread, certify):
    generator, names = np.random.default_rng(0), [*"ABCDEFGH"]
    meetings = [
        (t, a, b, generator.choice([-1, 1]) * (1 - spread * generator.random()))
        for t in range(100)
        for a, b in combinations(names, 2)
    ]
    echoed = [(2 * t, a, b, v) for t, a, b, v in meetings]
    echoed += [(2 * t + (t % 10 > 0), b, a, v) for t, a, b, v in meetings if generator.random() > 0.02]
    with pytest.raises(InputError, match="count twice"):
        certify("round,agent,partner,value", echoed)
    expected = certify("round,agent,partner,value", meetings).gap_bound
    for swapped in (lambda t: t % 2, lambda t: generator.random() < 0.5):
        either = [(t, b, a, v) if swapped(t) else (t, a, b, v) for t, a, b, v in meetings]
        assert certify("round,agent,partner,value", either).gap_bound == expected


@pytest.mark.parametrize(("spelling", "nobody"), [("{}.0", None), ("{}", "NA"), ("{}", "-")])
def test_partners_as_pandas_and_r_write_them(spelling, nobody, certify):
    rows = value_rows(history(), range(5))
    written = [(t, a, g, spelling.format(b), v) for t, a, g, b, v in rows] + [(999, 0, "g", nobody, nobody)]
    result = certify(VALUES, written)
    assert (result.agents, result.gap_bound) == (tuple("01234"), certify(VALUES, rows).gap_bound)


def test_a_partner_who_is_really_called_nan_stays(certify):
    assert certify(VALUES, [(t, "Al", "g", "Nan", 0.5) for t in range(3)]).agents == ("Al", "Nan")


@pytest.mark.parametrize(("names", "filler"), [(NAMES, None), (NAMES, 0), ([*"01234"], "NA")])
def test_one_column_per_partner_gives_the_same_certificate(names, filler, certify):
    played, header = history(), ",".join(["round,agent,coalition", *names[::-1]])
    rows = [
        (t, names[i], f"g{own}", *(values[i, j] if labels[j] == own else filler for j in range(4, -1, -1)))
        for t, (labels, values) in enumerate(played)
        for i, own in enumerate(labels)
    ]
    assert certify(header, rows).to_dict() == certify(VALUES, value_rows(played, names)).to_dict()
    with pytest.raises(InputError, match="no row in this round"):
        certify(header, [*rows, (999, names[0], "g", 0, 0, 0, 0, 0)])


def test_a_log_of_too_many_agents_is_refused(certify):
    with pytest.raises(InputError, match="at most 1,000"):
        certify(VALUES, [(1, f"a{i}", i, f"b{i}", 1) for i in range(600)])
