"""Games given by a model, beside tabulating them.

The battery game is the case study's, with each battery modelled by itself, on a synthetic community. pacore's
time includes building the game.
"""

import time
from collections.abc import Iterator

import coopgame
import cvxpy as cp
import numpy as np

import pacore
from benchmarks.suites.concepts import over_subsets
from benchmarks.timing import Comparison, agree, peak_megabytes, timed
from casestudies.batteries.dispatch import Day, dispatch
from casestudies.batteries.prosumers import batteries
from pacore.arrays import Floats

SEED = 4242
BUDGETS = {30: 30.0, 100: 180.0}  # prosumers -> seconds, for 200 days
MEGABYTES = 2048.0


def days(prosumers: int, count: int) -> list[Day]:
    data = pacore.energy.synthetic_community(prosumers, seed=SEED)
    net, buy = (data.load - data.pv).reshape(-1, 24, prosumers), data.buy.reshape(-1, 24)
    drawn = np.random.default_rng(SEED).permutation(len(net))[:count]
    return [Day(net[day], buy[day], data.sell, batteries(prosumers)) for day in drawn]


def certified(prosumers: int, count: int) -> pacore.Certificate:
    return pacore.certify(pacore.ModelGame(dispatch, days(prosumers, count), prosumers, savings=True))


def run(quick: bool) -> Iterator[Comparison]:
    certified(3, 2)  # so that nothing below pays for imports
    yield _against_a_table()
    yield from _least_cores()
    for prosumers, budget in BUDGETS.items():
        if prosumers < 100 or not quick:
            yield from _within_budget(prosumers, budget)


def _against_a_table() -> Comparison:
    """The value function is as quick as CVXPY allows: it is compiled once, with `joined` as a parameter."""
    joined, (day,) = cp.Parameter(10), days(10, 1)
    problem = dispatch(joined, day)

    def bill(coalition: tuple[int, ...], _: Day) -> float:
        joined.value = np.isin(range(10), coalition) * 1.0
        return float(problem.solve(solver=cp.HIGHS))

    one_day, table = timed(lambda: pacore.SampledGame.from_function(bill, [day], 10, cost=True), 1)
    levels = [
        pacore.certify(game, "least-core").tolerance
        for game in (table, pacore.ModelGame(dispatch, [day], 10))
    ]
    agree(abs(levels[0] - levels[1]) < 1e-5, "the least core of one day of batteries")
    seconds, _ = timed(lambda: certified(10, 50), 2)
    note = "from_function was timed on one day, and scaled to 50"
    return Comparison(
        "Certify 10 prosumers with batteries, 50 days", "from_function", seconds, 50 * one_day, 50, note=note
    )


def _within_budget(prosumers: int, budget: float) -> Iterator[Comparison]:
    job, start = f"Certify {prosumers} prosumers with batteries, 200 days", time.perf_counter()
    megabytes = peak_megabytes(
        "-c", f"from benchmarks.suites.models import certified; certified({prosumers}, 200)"
    )
    yield Comparison(
        job, "its budget", time.perf_counter() - start, budget, 1.0, note="affine rule, fractional"
    )
    yield Comparison(f"{job}, memory", "its budget", megabytes, MEGABYTES, 1.0, "MB")


def _least_cores() -> Iterator[Comparison]:
    for resources, products in ((3, 4), (8, 12)):
        rng = np.random.default_rng(SEED + resources)
        yield _least_core(
            rng.uniform(0.5, 4, (resources, products)),
            rng.uniform(4, 9, products),
            rng.gamma(1.5, 3, (20, resources)),
        )


def _least_core(needs: Floats, prices: Floats, stocks: Floats) -> Comparison:
    def production(joined: cp.Variable, held: Floats) -> cp.Problem:
        made = cp.Variable(len(prices), nonneg=True)
        return cp.Problem(cp.Maximize(prices @ made), [needs @ made <= held.T @ joined])

    def peer() -> float:
        technology, listed = needs.tolist(), prices.tolist()
        pooled = np.column_stack([over_subsets(each) for each in stocks.T])[1:].tolist()
        game = coopgame.Game(
            [coopgame.linear_production(technology, listed, [held])["value"] for held in pooled]
        )
        return float(coopgame.least_core(game, "preimputation")["epsilon"])

    ours, found = timed(lambda: pacore.least_core(pacore.ModelGame(production, [stocks], len(stocks))))
    theirs, value = timed(peer, 1)
    agree(abs(found.value - value) < 1e-5, "the least core of a linear production game")
    job = f"Least core of linear production, 20 agents, {len(needs)} resources"
    return Comparison(
        job, "coopgame-py", ours, theirs, 10, note="the peer's time includes its own solver on each coalition"
    )
