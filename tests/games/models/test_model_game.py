"""ModelGame against tables of the same games, whose values come from SciPy or a formula."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from itertools import combinations
from multiprocessing import get_context

import cvxpy as cp
import numpy as np
import pytest
from scipy.stats import binom

import pacore
from pacore.coalitions import indicators
from pacore.games.models import game as models
from tests.games.models.zoo import KINDS, NEEDS, PRICES, batteries, production

AGENTS = 4


@cache
def pair(name, private=False, savings=False):
    kind = KINDS[name]
    samples = kind.samples(7, AGENTS, 4 if private else 5)
    if private:
        samples = {i: [sample] for i, sample in enumerate(samples)}
    return pacore.ModelGame(kind.model, samples, AGENTS, savings=savings), kind.table(
        samples, AGENTS, savings
    )


def assert_same(ours, table):
    room = 1e-4 + 2 * ours.rounding
    assert ours.rounding < 5e-4
    assert table.tolerance - table.rounding <= ours.tolerance <= table.tolerance + 2 * ours.rounding
    assert ours.allocation == pytest.approx(table.allocation, abs=10 * room)
    assert ours.shares == pytest.approx(table.shares, abs=room)
    assert (ours.cost, ours.samples) == (table.cost, table.samples)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize(
    ("method", "rule", "private", "savings"),
    [("core", "affine", False, False), ("least-core", "shares", True, True), ("zeta", "affine", True, True)],
)
def test_the_certificate_is_the_table_s(name, method, rule, private, savings):
    game, table = pair(name, private, savings)
    assert_same(pacore.certify(game, method, rule), pacore.certify(table, method, rule))


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("private", [False, True])
def test_each_search_ranks_the_coalitions_as_the_table_does(name, private):
    game, table = pair(name, private, private)
    branching = game.shard(game.every_sample)
    branching._listing = None
    every = game.every_sample
    payoffs = game.grand[:, None] * np.random.default_rng(1).dirichlet(np.full(AGENTS, 5), len(every))
    for above in (np.full(len(every), -np.inf), np.full(len(every), 0.05)):
        expected = table.gains(every, payoffs, above, 3)
        for searched in (game, branching):
            found = searched.gains(every, payoffs, above, 3)
            assert found.members.tolist() == expected.members.tolist()
            assert found.values == pytest.approx(expected.values, abs=game.accuracy)


@pytest.mark.parametrize("name", ["production", "reserves"])
def test_a_fixed_grand_value(name):
    kind = KINDS[name]
    samples = kind.samples(3, AGENTS, 6)
    game = pacore.ModelGame(kind.model, samples, AGENTS, grand_value=3.5)
    ours = pacore.certify(game)
    assert_same(ours, pacore.certify(kind.table(samples, AGENTS, grand_value=3.5)))
    assert ours.rule == "fixed" and any("worth 3.5" in each for each in ours.assumptions)


@pytest.mark.parametrize("name", ["batteries", "generators"])
@pytest.mark.parametrize("unit", [1e-7, 1e9])
def test_units_do_not_matter(name, unit):
    def in_units(joined, sample):
        bought, sold = cp.Variable(len(sample), nonneg=True), cp.Variable(len(sample), nonneg=True)
        cost = cp.sum(3 * bought - sold) + (cp.sum_squares(bought) / unit if name == "generators" else 0)
        return cp.Problem(cp.Minimize(cost), [bought - sold == unit * sample @ joined])

    def value(group, sample):
        net = sample[:, list(group)].sum(axis=1)
        return np.maximum(3 * net + (name == "generators") * net.clip(0) ** 2, net).sum()

    days = KINDS["batteries"].samples(2, AGENTS, 4)
    ours = pacore.certify(pacore.ModelGame(in_units, days, AGENTS), rule="shares")
    table = pacore.certify(pacore.SampledGame.from_function(value, days, AGENTS, cost=True), rule="shares")
    assert ours.tolerance / unit == pytest.approx(table.tolerance, rel=1e-5)


@pytest.mark.parametrize("name", ["production", "trucks"])
def test_allowed_coalitions(name):
    kind, pairs = KINDS[name], list(combinations(range(AGENTS), 2))
    samples = kind.samples(5, AGENTS, 3)
    table = pacore.certify(
        kind.table(samples, AGENTS, forbidden=combinations(range(AGENTS), 3)), "least-core"
    )
    for allowed in (pairs, lambda group: len(group) == 2):
        ours = pacore.certify(pacore.ModelGame(kind.model, samples, AGENTS, allowed=allowed), "least-core")
        assert_same(ours, table)
        assert any("only 10 groups" in each for each in ours.assumptions)


def test_the_search_follows_from_the_agents_and_the_options():
    def search(agents, **options):
        return pacore.ModelGame(production, [np.ones((3, agents))], agents, **options).search

    most = models.MOST_EXACT
    assert [search(most), search(most + 1)] == ["exact", "fractional"]
    assert search(most + 1, allowed=[(0, 1)]) == search(most + 1, search="exact") == "exact"


def test_owen_s_payoffs_are_stable_in_every_sample():
    for name in ("production", "batteries"):
        for savings in (False, True):
            game, table = pair(name, False, savings)
            profits = game.sign * game.owen()
            assert profits.sum(axis=1) == pytest.approx(table.grand)
            for sample, paid in enumerate(profits):
                assert (table.profits(sample) - indicators(range(2**AGENTS), AGENTS) @ paid).max() < 1e-9


def test_values_and_solutions_by_name():
    stocks = np.array([[4.0, 0, 1], [0, 6, 2], [3, 3, 3]])
    game = pacore.ModelGame(production, [2 * stocks, stocks], ["A", "B", "C"])
    assert game.value("A+C", 1) == pytest.approx(KINDS["production"].value([0, 2], stocks))
    made = game.solution(("A", "C"), 1)["made"]
    assert (
        PRICES @ made == pytest.approx(game.value("A+C", 1))
        and (NEEDS @ made <= np.array([5, 2, 6]) + 1e-9).all()
    )
    assert PRICES @ game.solution()["made"] == pytest.approx(game.value("A+B+C"))


def test_check_and_verify():
    days = KINDS["batteries"].samples(4, AGENTS, 6)
    game = pacore.ModelGame(batteries, days, AGENTS, savings=True)
    certificate = pacore.certify(game)
    assert any("Every real group" in each for each in certificate.assumptions)
    assert pacore.check(certificate, game).passed
    assert pacore.check(certificate, pacore.ModelGame(batteries, days[::-1], AGENTS, savings=True)).passed
    changed = pacore.ModelGame(batteries, [days[0] + 1e-9, *days[1:]], AGENTS, savings=True)
    assert "fingerprint" in str(pacore.check(certificate, changed))

    table = KINDS["batteries"].table(days, AGENTS, savings=True)
    ours, theirs = (pacore.verify(each, None, [0.25] * 4, 0.1, fresh=True) for each in (game, table))
    assert (ours.violations, ours.worst_coalition) == (theirs.violations, theirs.worst_coalition)
    assert (ours.worst_sample, ours.risk) == (theirs.worst_sample, theirs.risk)


def covering(joined, supply):
    """Each member needs one unit, which only the members can supply."""
    made = cp.Variable(nonneg=True)
    return cp.Problem(cp.Minimize(cp.maximum(made, 1.5)), [made >= cp.sum(joined), made <= supply @ joined])


def test_a_group_without_a_solution_cannot_leave():
    game = pacore.ModelGame(covering, [np.array([0.0, 1.0, 3.0])], 3)
    rows = game.gains(game.every_sample, np.zeros((1, 3)), np.array([-np.inf]), 8)
    assert sorted(rows.members.tolist()) == [[0, 0, 1], [0, 1, 0], [0, 1, 1], [1, 0, 1]]
    with pytest.raises(pacore.InputError, match="sample 1 is infeasible for 1 alone"):
        pacore.certify(game)


def fixed_charge(joined, big):
    running, made = cp.Variable(boolean=True), cp.Variable(nonneg=True)
    return cp.Problem(cp.Minimize(5 * running + made), [made >= 0.2 * cp.sum(joined), made <= big * running])


def switch_alone(joined, big):
    running = cp.Variable(boolean=True)
    return cp.Problem(cp.Minimize(5 * running), [0.2 * cp.sum(joined) <= big * running])


def overtime(joined, big):
    """Without the cheap permit for overtime, whole shifts must cover the work."""
    permit, shifts, extra = cp.Variable(boolean=True), cp.Variable(integer=True), cp.Variable(nonneg=True)
    limits = [shifts + extra >= 0.4 * cp.sum(joined), shifts >= 0, extra <= big * permit]
    return cp.Problem(cp.Minimize(shifts + 2 * extra + 0.01 * permit), limits)


@pytest.mark.parametrize(("model", "value"), [(fixed_charge, 5.6), (switch_alone, 5)])
def test_a_big_m_gives_the_right_value_or_is_named(model, value):
    assert pacore.ModelGame(model, [1e6], 3).value(range(3)) == pytest.approx(value)
    with pytest.raises(pacore.SolverError, match=r"sample 2.*constant is 1e\+09"):
        pacore.ModelGame(model, [10, 1e9], 3)


def test_a_big_m_hides_no_small_price():
    assert pacore.ModelGame(overtime, [1e9], 3).value(range(3)) == pytest.approx(1.41)


def test_a_huge_penalty_hides_no_small_price():
    def model(joined, penalty):
        vans, shed = cp.Variable(2, integer=True), cp.Variable(nonneg=True)
        limits = [vans >= 0, vans[0] + 2 * vans[1] + shed >= 2.3 * cp.sum(joined)]
        return cp.Problem(cp.Minimize(vans[0] + 1.7 * vans[1] + penalty * shed), limits)

    game = pacore.ModelGame(model, [1e10], 3)
    assert [game.value(range(size)) for size in (1, 2, 3)] == pytest.approx([2.7, 4.4, 6.1])


def trading(joined, sell):
    bought, sold = cp.Variable(nonneg=True), cp.Variable(nonneg=True)
    return cp.Problem(cp.Minimize(bought - sell * sold), [bought - sold == cp.sum(joined)])


def with_objective(objective):
    return lambda joined, _: cp.Problem(cp.Minimize(objective(joined)))


@pytest.mark.parametrize(
    ("model", "samples", "options", "message"),
    [
        (covering, [np.ones(3), np.zeros(3)], {}, "sample 2 is infeasible for all agents together"),
        (covering, [np.array([3, 0, 1])], {"savings": True}, "sample 1 is infeasible for B alone"),
        (trading, {"A": [0.5], "B": [0.5, 2.0], "C": [0.5]}, {}, "sample B:2 is unbounded"),
        (trading, [2.0], {"grand_value": 1}, "sample 1 is unbounded"),
        (trading, [0.5, np.nan], {}, "sample 2"),
        (with_objective(lambda joined: joined @ cp.Variable(3)), [0], {}, "not convex.*objective.*joined @"),
        (with_objective(lambda joined: cp.sqrt(cp.sum(joined))), [0], {}, "not convex"),
        (with_objective(lambda j: cp.sum_squares(j - cp.Variable(3, integer=True))), [0], {}, "not linear"),
        (with_objective(lambda joined: cp.abs(cp.Variable())), [0], {}, "does not use `joined`"),
        (with_objective(lambda joined: cp.Parameter(3) @ joined), [0], {}, "sample 1 cannot be solved"),
        (lambda joined, sample: 3.0, [0], {}, "returns a float"),
        (lambda joined, sample: sample["load"], [{}], {}, "failed in sample 1 .KeyError"),
        (
            lambda joined, sense: cp.Problem(sense(cp.sum(joined))),
            [cp.Minimize, cp.Maximize],
            {},
            "one sense",
        ),
        (trading, [], {}, "no sample"),
        (trading, [0.5], {"search": "quick"}, "exact, fractional"),
        (trading, [0.5], {"search": "fractional", "allowed": ["A+B"]}, "needs the exact search"),
        (trading, [0.5], {"allowed": ["A+D"]}, "names D"),
    ],
)
def test_refusals_name_their_cause(model, samples, options, message):
    with pytest.raises(pacore.InputError, match=message):
        pacore.ModelGame(model, samples, ["A", "B", "C"], **options)


@pytest.mark.parametrize("name", ["production", "newsvendor", "batteries", "trucks", "generators"])
def test_coverage(name):
    """Samples are drawn from a population of 24, whose table gives the true risk of any certificate."""
    kind, rng, beta, trials = KINDS[name], np.random.default_rng(9), 0.1, 2 if name == "trucks" else 15
    population = kind.samples(9, 3, 24)
    game, table = pacore.ModelGame(kind.model, population, 3), kind.table(population, 3)
    true, stated = np.empty((2, trials))
    for trial in range(trials):
        found = pacore.certify(
            game.shard(rng.integers(0, 24, 14)), rule="shares", beta=beta, independent=True
        )
        true[trial] = pacore.verify(table, None, found.shares, found.tolerance).violations / 24
        stated[trial] = found.risk
    assert np.count_nonzero(true > stated) <= binom.ppf(0.99, trials, beta)
    assert true.max() > 0 and stated.mean() < 0.7


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_workers_change_nothing(pool):
    days = KINDS["batteries"].samples(1, AGENTS, 6)
    alone = pacore.certify(pacore.ModelGame(batteries, days, AGENTS, grand_value=1))
    with pool(2) if pool is ThreadPoolExecutor else pool(1, get_context("spawn")) as executor:
        game = pacore.ModelGame(batteries, days, AGENTS, grand_value=1, executor=executor)
        together = pacore.certify(game, executor=executor)
        unpicklable = pacore.ModelGame(lambda *given: batteries(*given), days, AGENTS, grand_value=1)
        assert pacore.certify(unpicklable, executor=executor).support == alone.support
        with pytest.raises(pacore.InputError, match="sample 2 is unbounded"):
            pacore.ModelGame(trading, [0.5, 2.0], 3, executor=executor)
    assert (together.fingerprint, together.support) == (alone.fingerprint, alone.support)
    assert together.allocation == pytest.approx(alone.allocation, abs=1e-12)


def test_solvers_that_give_up_their_memory_give_the_same_answers(monkeypatch):
    monkeypatch.setattr(models, "_SOLVER_MEMORY", 0)
    game, table = pair("batteries")
    assert_same(pacore.certify(game), pacore.certify(table))


@pytest.mark.parametrize(("name", "empty"), [("production", False), ("generators", True)])
def test_the_least_core_of_one_game(name, empty):
    kind, agents = KINDS[name], 5
    sample = np.abs(kind.samples(3, agents, 1)[0])
    groups = [np.flatnonzero(row).tolist() for row in indicators(range(1, 2**agents), agents)]
    values = np.array([0, *(kind.value(group, sample) for group in groups)])
    ours, expected = (
        pacore.least_core(pacore.ModelGame(kind.model, [sample], agents)),
        pacore.least_core(values, kind.cost),
    )
    assert (ours.value, ours.core_empty, ours.cost) == (
        pytest.approx(expected.value, abs=1e-7),
        empty,
        kind.cost,
    )
    excess = (-1 if kind.cost else 1) * (values - indicators(range(2**agents), agents) @ ours.allocation)
    assert excess[1:-1].max() == pytest.approx(ours.value, abs=1e-7)
    if empty:
        assert ours.witness.weights @ indicators(ours.witness.masks, agents) == pytest.approx(np.ones(agents))
        assert ours.witness.values == pytest.approx(values[ours.witness.masks])
        assert ours.witness.total < values[-1]
    with pytest.raises(pacore.InputError, match="2 samples"):
        pacore.least_core(pacore.ModelGame(kind.model, [sample, sample], agents))


def test_a_model_whose_slope_is_infinite_for_some_groups():
    rng = np.random.default_rng(0)
    stocks = rng.gamma(1, 1, (4, 2, 5)) * (rng.random((4, 2, 5)) < 0.6)
    game = pacore.ModelGame(
        lambda joined, held: cp.Problem(cp.Maximize(cp.geo_mean(held @ joined))), stocks, 5
    )
    table = pacore.SampledGame.from_function(
        lambda group, held: held[:, list(group)].sum(1).prod() ** 0.5, stocks, 5
    )
    assert_same(pacore.certify(game, rule="shares"), pacore.certify(table, rule="shares"))
