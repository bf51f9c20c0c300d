import json
import math

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import beta

import pacore
from pacore import bounds
from tests.games.examples import game_of, membership, random_tables, write_csv, written_out

ROWS = np.array([[0, 1, 1, 3, 1, 3, 3, 9.0]] * 100)
ROWS[:10, 3] = 6.5
ROWS[7, 3] = 7


def test_the_worst_group_is_named_and_the_bound_is_for_its_own_gain():
    found = pacore.verify(game_of([ROWS], agents="ABC"), {"C": 3, "A": 3, "B": 3}, independent=True)
    assert (found.passed, found.efficient, found.violations) == (False, True, 10)
    assert (found.worst_coalition, found.worst_gain, found.worst_sample) == (("A", "B"), 1, "8")
    assert 1 <= found.tolerance < 1 + 1e-12
    assert found.risk == bounds.wait_and_judge(2, 100, 1e-6)  # row 8 for A+B, and one row for the others
    assert pacore.verify(game_of([ROWS]), [3, 3, 3], tolerance=1).passed


def test_fresh_shared_samples_get_clopper_pearson():
    found = pacore.verify(game_of([ROWS]), [3, 3, 3], tolerance=0.75, fresh=True, beta=0.01, independent=True)
    assert found.risk == pytest.approx(beta.ppf(0.99, 2, 99))
    assert found.tolerance == pytest.approx(0.75)


def test_fresh_private_samples_are_scored_by_the_smallest_violated_group():
    alone = ROWS[:50].copy()
    alone[:4, 2] = 3.5  # agent 2 scores 1 in these, and 1/2 in six more
    found = pacore.verify(game_of([ROWS, alone, ROWS]), [3, 3, 3], fresh=True, beta=0.01, independent=True)
    mean = (10 / 2 * 50 / 100 + 4 + 6 / 2) / 250
    q = brentq(lambda q: rel_entr(mean, q) + rel_entr(1 - mean, 1 - q) - math.log(100) / 250, mean, 0.99)
    assert found.risk == pytest.approx(250 * q / 50)


def test_an_inefficient_allocation_fails_and_gets_no_bound():
    found = pacore.verify(game_of([ROWS]), [4, 4, 1.031])  # the scale is 9 - 3
    assert (found.passed, found.efficient, found.violations, found.risk) == (False, False, 0, None)
    assert found.imbalance == pytest.approx(0.031)


@pytest.mark.parametrize("shift", [0, 1e6])
@pytest.mark.parametrize(
    ("allocation", "passes"),
    [
        ([4, 4, 1.029], True),
        ([4.33, 3.33, 1.33], True),
        (np.float32([13, 10, 4]) / 3, True),
        ([4, 3 - 5e-6, 2 + 5e-6], True),
        ([4, 3 - 7e-6, 2 + 7e-6], False),
        ([4, 3, 2.02], False),  # the money that keeps A+B in is not there
        ([4, 4, 1.031], False),
    ],
)
def test_verify_and_contains_forgive_the_same_rounding(allocation, passes, shift):
    game = game_of([ROWS + shift * np.bitwise_count(np.arange(8))])
    given = np.asarray(allocation, dtype=np.float64) + shift
    found = pacore.verify(game, given)
    assert found.passed == (given in pacore.ScenarioCore(game)) == passes
    if found.efficient:
        paid = np.array(list(found.allocation.values())) - shift
        assert paid == pytest.approx(given - shift - found.imbalance / 3, abs=1e-8)
        assert found.tolerance == pytest.approx(
            max((ROWS[:, 1:-1] - membership(3) @ paid).max(), 0), abs=1e-7
        )
        assert ("spread evenly" in str(found)) == (abs(np.sum(given) - 9 - 3 * shift) > 1e-8)


def test_a_hopeless_coalition_buys_no_leeway():
    rows = ROWS.copy()
    rows[:, 6] = -1e9
    assert not any(pacore.verify(game_of([rows]), x).passed for x in ([4, 2.99, 2.01], [4, 4, 2]))


@pytest.mark.parametrize("kind", ["shared", "private", "summaries", "oracle"])
@pytest.mark.parametrize("coalition", [1, 3])
def test_an_outlier_buys_no_leeway(kind, coalition):
    tables = np.zeros((3, 200, 8))
    tables[..., [1, 2, 4]], tables[..., 7] = np.random.default_rng(0).uniform(0, 3, (3, 200, 3)), 10
    tables[0, 0, coalition] = 1e5
    game = game_of(list(tables) if kind == "private" else [tables[0]])
    if kind == "summaries":
        game = pacore.SummaryGame([pacore.summarize(own, i + 1) for i, own in enumerate(tables)])
    if kind == "oracle":
        game = pacore.OracleGame(
            lambda group, row: row[sum(1 << i for i in group)],
            lambda paid, row: np.flatnonzero(
                membership(3)[np.argmax(row[1:-1] - membership(3) @ paid)]
            ).tolist(),
            tables[0, :5],
            3,
        )
    assert not any(pacore.verify(game, x).efficient for x in ([100, 100, 100], [4, 3, 3.1]))
    assert pacore.verify(game, [3.33] * 3).efficient
    if kind == "shared":
        assert not pacore.verify(game, [60, -25, -25], method="zeta").optimal
        assert pacore.verify(game, pacore.certify(game, "zeta").allocation.round(4), method="zeta").optimal
        assert not pacore.ScenarioCore(game).contains([100, 100, 100], 1e6)


def test_outlying_grand_values_forgive_rounded_shares_only():
    rows = ROWS.copy()
    rows[:2, 7] = -1e5, 1e5
    assert pacore.verify(game_of([rows]), None, [0.333] * 3).efficient
    assert not pacore.verify(game_of([rows]), [100, 0, 0], [1 / 3] * 3).efficient


def test_rounded_shares_are_made_to_add_up():
    found = pacore.verify(game_of(random_tables(1, agents=3, varying=True)), None, [0.3333] * 3)
    assert found.efficient and not any(found.allocation.values())
    assert list(found.shares.values()) == pytest.approx([1 / 3] * 3, abs=1e-15)


def test_a_forgiven_gain_still_counts_against_a_fresh_bound():
    found = pacore.verify(game_of([ROWS[10:]]), [1 - 1e-7, 4, 4 + 1e-7], fresh=True)
    assert (found.passed, found.risk) == (True, 1)
    assert "give a tolerance=" in str(found)


@pytest.mark.parametrize(("agents", "risk"), [(8, 0.145), (10, 0.187), (12, 0.235)])
def test_the_growth_bound_is_the_least_risk_that_its_formula_allows(agents, risk):
    found, rows = bounds.growth(agents + 1, 2**agents - 2, 1000, 1e-6), 21_000 * (2**agents - 2)
    patterns, hidden = sum(math.comb(rows, j) for j in range(agents + 2)), math.floor(found * 20_000 + 1e-9)
    assert 2 * patterns * (20 / 21) ** hidden <= 1e-6 < 2 * patterns * (20 / 21) ** (hidden - 1)
    assert found == pytest.approx(risk, abs=5e-4)


def test_the_counts_alone_choose_the_bound():
    game = game_of(random_tables(1, agents=8, private=False, samples=[1000]))
    equal = np.full(8, game.grand[0] / 8)
    assert pacore.verify(game, equal).risk == bounds.growth(9, 254, 1000, 1e-6)
    varying = game_of(random_tables(1, private=False, varying=True, samples=[200]))
    assert pacore.verify(varying, None, [0.25] * 4).risk == bounds.growth(5, 14, 200, 1e-6)
    assert pacore.verify(varying, [1, -1, 0, 0], [0.25] * 4).risk == bounds.growth(9, 14, 200, 1e-6)


@pytest.mark.parametrize("private", [False, True])
def test_each_samples_gain_and_the_groups_that_gain_most_often(private):
    tables = random_tables(2, private=private, varying=True, samples=[40] * (4 if private else 1))
    samples, members, values, grands = written_out(tables)
    names = ["+".join(np.array([*"ABCD"])[row > 0]) for row in members]
    rows = pd.DataFrame({"k": samples, "group": names, "gain": values - grands * members.mean(axis=1)})
    found = pacore.verify(game_of(tables, agents="ABCD"), None, [0.25] * 4)
    worst = rows.loc[rows.groupby("k").gain.idxmax()]
    assert found.gains == pytest.approx(worst.gain.to_numpy())
    assert found.to_frame()["group"].to_list() == worst.group.to_list()
    rates = rows.assign(gains=rows.gain > 0).groupby("group").gains.mean()
    table = found.groups_frame("pandas").set_index("group")
    assert (table.times / table.seen).to_dict() == pytest.approx(rates[rates > 0].to_dict())
    assert (table.times / table.seen).is_monotonic_decreasing
    assert json.loads(json.dumps(found.to_dict()))["groups"][0]["times"] == table.times.iloc[0]


@pytest.fixture(scope="module")
def twelve():
    rng, members = np.random.default_rng(0), membership(12)
    values = np.zeros((1000, 4096))
    values[:, 1:-1] = members @ rng.uniform(0.5, 1.5, 12) * rng.uniform(0.3, 0.9, (1000, 4094))
    values[:, -1] = values[0, 1:-1].max() * 1.3
    game = game_of([values])
    return game, members, values[:, 1:-1].max(axis=0), pacore.certify(game)


@pytest.mark.parametrize("solver", [cp.SCS, cp.CLARABEL, cp.HIGHS, "float32"])
def test_a_solvers_output_verifies_with_the_risk_of_certify(solver, twelve):
    (game, members, floors, made), x = twelve, cp.Variable(12)
    kind = np.float32 if solver == "float32" else np.float64
    stable = [members @ x >= floors.astype(kind), cp.sum(x) == kind(game.grand[0])]
    cp.Problem(cp.Minimize(cp.sum_squares(x)), stable).solve(cp.CLARABEL if solver == "float32" else solver)
    found = pacore.verify(game, x.value.astype(kind), method="core")
    assert (found.passed, found.optimal, found.risk) == (True, True, made.risk)
    assert made.support_size > 2 and made.risk < 0.06 and found.tolerance < 1e-3
    assert found.distance == pytest.approx(np.abs(x.value - made.allocation).max(), abs=1e-5)


def test_a_stable_point_need_not_solve_the_programme_and_a_solution_need_not_be_stable():
    game = game_of([ROWS])  # the solution is (3.5, 3.5, 2)
    other = pacore.verify(game, [5, 3, 1], method="core")
    assert (other.passed, other.optimal) == (True, False)
    assert (other.distance, other.tolerance) == pytest.approx((1.5, 1.5))
    assert pacore.verify(game, [5, 3, 1], method="core", reference=[5, 3, 1]).optimal
    assert pacore.verify(game, [5, 3, 1], method="core", constraints=lambda x: [x[0] >= 5, x[1] >= 3]).optimal
    assert pacore.verify(game, [5, 2.5, 1.5], method="least-core").optimal  # another of its optima
    assert not pacore.verify(game, [5, 2.5, 1.5], method="nucleolus").optimal
    assert pacore.verify(game, [5, 3, 1], method="least-core").gap == pytest.approx(0.5)
    poor = game_of([ROWS], grand_value=7)
    solved = pacore.verify(poor, [3.25, 3.25, 0.5], method="core")
    assert (solved.passed, solved.optimal, solved.violations) == (True, True, 100)
    assert not pacore.verify(poor, [3, 3, 1], method="core").passed
    assert pacore.verify(poor, [4, 2, 1], method="zeta").optimal
    assert pacore.verify(poor, [3.25, 3.25, 0.5], method="zeta").gap == pytest.approx(50 - 5.5)


def test_compare_ranks_and_splits_beta(cli, tmp_path):
    game = game_of([np.random.default_rng(0).permutation(ROWS)], agents="ABC")
    offers = {
        "short": [1, 1, 1],
        "equal": {"shares": [1 / 3] * 3},
        "made": pacore.certify(game, "least-core"),
    }
    found = pacore.compare(game, offers, fresh=True, beta=0.03)
    assert (list(found), found.best, found.passed) == (["made", "equal", "short"], "made", False)
    assert found["equal"].risk == pytest.approx(beta.ppf(0.99, 11, 90))
    assert found.to_frame()["violations"].to_list() == [0, 10, 100]
    assert "made ranks first" in found._repr_html_()
    with pytest.raises(pacore.InputError, match="wrong: The allocation has shape"):
        pacore.compare(game, {"wrong": [1, 2]})

    for name, amounts in (("fair", "4,4,1"), ("equal", "3,3,3")):
        (tmp_path / f"{name}.csv").write_text(f"A,B,C\n{amounts}\n")
    files = "--allocation", tmp_path / "equal.csv", "--allocation", tmp_path / "fair.csv"
    run = cli("verify", write_csv(tmp_path / "game.csv", [ROWS]), *files, "--json")
    assert (run.status, run.json["ranking"]) == (1, ["fair", "equal"])
    assert run.json["results"]["fair"]["beta"] == 5e-7


@pytest.mark.parametrize("private", [False, True])
def test_a_game_with_no_table_gets_bounds_no_tighter_than_its_table(private):
    tables = random_tables(4, agents=3, private=private, samples=[150] * (3 if private else 1))
    masks = {tuple(np.flatnonzero(row)): mask for mask, row in enumerate(membership(3), 1)}

    def value(group, row):
        return row[masks.get(group, 7)]

    def worst(payoffs, row, member=None):
        groups = [group for group in masks if member is None or member in group]
        return max(groups, key=lambda group: value(group, row) - sum(payoffs[i] for i in group))

    oracle = pacore.OracleGame(value, worst, dict(enumerate(tables)) if private else tables[0], agents=3)
    table = game_of(tables)
    for options in ({}, {"fresh": True, "tolerance": 0.3}, {"method": "core"}):
        ours, theirs = (pacore.verify(game, [table.grand[0] / 3] * 3, **options) for game in (oracle, table))
        assert ours.gains == pytest.approx(theirs.gains)
        assert theirs.risk <= ours.risk < 1


@pytest.mark.parametrize("rule", ["fixed", "shares", "affine"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_certificates_payoffs_pass_at_its_tolerance_and_no_lower(rule, sign):
    tables = random_tables(3, varying=rule != "fixed")
    for table in tables:
        table[:, -1] *= 0.6
    game = game_of([sign * table for table in tables], cost=sign < 0)
    made = pacore.certify(game, rule=rule)
    found = pacore.verify(game, made.allocation, made.shares, made.tolerance)
    _, members, values, grands = written_out(tables)
    paid = sign * members @ made.allocation + grands * (members @ made.shares)
    assert found.passed
    assert found.worst_gain == pytest.approx((values - paid).max())
    assert not pacore.verify(
        game, made.allocation, made.shares, made.tolerance * (1 - 1e-9), accuracy=0
    ).passed


@pytest.mark.parametrize("allocation", [[3, 3], [3, 3, np.nan], {"1": 3, "2": 3, "4": 3}, None])
def test_a_bad_allocation_is_refused(allocation):
    with pytest.raises(pacore.InputError, match="give"):
        pacore.verify(game_of([ROWS]), allocation)


def test_money_that_is_not_there_hides_no_gain():
    majority = np.array([[0, 0, 0, 2, 0, 2, 2, 2.0]] * 50)
    cancelling = pacore.verify(game_of([majority]), [1 - 2e11] * 3, [1e11] * 3, fresh=True)
    assert not cancelling.efficient
    shifted = pacore.verify(game_of([majority + 1e12 * np.bitwise_count(np.arange(8))]), [1e12 + 1] * 3)
    assert not shifted.passed
    assert shifted.tolerance >= 2 / 3  # the least-core value


def test_numpy_numbers_are_numbers():
    found = pacore.verify(game_of([ROWS]), [3, 3, 3], tolerance=np.float32(0.75), fresh=np.True_)
    assert json.loads(json.dumps(found.to_dict()))["tolerance"] > 0.75
    certificate = pacore.certify(game_of([ROWS]), "nucleolus", tolerance=np.int64(1), beta=np.float32(0.5))
    assert json.loads(json.dumps(certificate.to_dict()))["tolerance"] == 1


def test_a_name_in_the_assumptions_carries_no_control_characters():
    game = game_of([ROWS], agents=["A", "B", "C\x1b[2J"], certain=[["B", "C\x1b[2J"]])
    for found in (pacore.verify(game, [3, 3, 3]), pacore.certify(game)):
        assert "these groups never vary: B+C [2J." in str(found)
        assert "\x1b" not in str(found)
