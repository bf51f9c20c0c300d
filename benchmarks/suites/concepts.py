"""The solution concepts of one game, beside coopgame-py (Rust).

The peer's `Game` is built before its clock starts, while pacore's time includes checking its input. Both
get the same number of runs. Tuning used the first four families with seeds below 10; the seeds here
and the other families were kept aside.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import coopgame
import numpy as np
from numpy.random import Generator

from benchmarks.timing import Comparison, agree, command, peak_megabytes, python, timed
from pacore.arrays import Floats
from pacore.concepts import least_core, nucleolus, prenucleolus, shapley

SEEDS = (7001, 7002, 7003)
PEER = "coopgame-py"


def over_subsets(weights: Floats, combine: np.ufunc = np.add) -> Floats:
    """Each coalition's sum (or maximum) of its members' weights, built in place."""
    values = np.zeros(1 << len(weights))
    for i, weight in enumerate(weights):
        combine(values[: 1 << i], weight, out=values[1 << i : 2 << i])
    return values


def random(agents: int, rng: Generator) -> Floats:
    values = rng.random(1 << agents) * over_subsets(np.ones(agents))
    values[1 << np.arange(agents)], values[-1] = 0, agents
    return values


def netting(agents: int, rng: Generator) -> Floats:
    """A day of hourly net loads, bought at 0.30 and sold at 0.05."""
    hours = map(over_subsets, rng.normal(0.2, 1, (24, agents)))
    return -sum(np.maximum(0.3 * load, 0.05 * load) for load in hours)


def bankruptcy(agents: int, rng: Generator) -> Floats:
    claims = over_subsets(rng.uniform(1, 100, agents))
    return np.maximum(0, rng.uniform(0.3, 0.7) * claims[-1] - claims[::-1])


def voting(agents: int, rng: Generator) -> Floats:
    votes = over_subsets(rng.integers(1, 20, agents))
    return (votes > votes[-1] / 2).astype(float)


def airport(agents: int, rng: Generator) -> Floats:
    """The savings from sharing the longest runway that any member needs."""
    runways = rng.uniform(1, 100, agents)
    return over_subsets(runways) - over_subsets(runways, np.maximum)


def market(agents: int, rng: Generator) -> Floats:
    """Three goods that are worth something only in complete sets."""
    return np.min([over_subsets(stock) for stock in rng.integers(0, 10, (3, agents))], axis=0)


def convex(agents: int, rng: Generator) -> Floats:
    return over_subsets(rng.uniform(0.1, 1, agents)) ** 2


Family = Callable[[int, Generator], Floats]
FAMILIES: dict[str, tuple[Family, ...]] = {
    "4 families": (random, netting, bankruptcy, voting),
    "3 families kept aside": (airport, market, convex),
}


@dataclass(frozen=True)
class Job:
    name: str
    ours: Callable[[Floats], object]
    theirs: Callable[[coopgame.Game], object]
    targets: dict[int, float | None]  # by the number of agents


NUCLEOLUS_TARGETS = {8: 2, 12: 1, 16: 4, 20: 20}
JOBS = (
    Job("Nucleolus", nucleolus, lambda g: coopgame.nucleolus(g)["allocation"], NUCLEOLUS_TARGETS),
    Job("Prenucleolus", prenucleolus, lambda g: coopgame.prenucleolus(g)["allocation"], NUCLEOLUS_TARGETS),
    Job(
        "Least core",
        lambda v: least_core(v).value,
        lambda g: coopgame.least_core(g, domain="preimputation")["epsilon"],
        {20: 5},
    ),
    Job("Shapley value", shapley, coopgame.shapley, {20: 5}),
)


def worst_family(job: Job, agents: int, group: str) -> Comparison:
    """The mean times on the family where pacore leads least. A game that the peer fails on is left out."""
    repeats = 1 if agents == 20 and job.targets is NUCLEOLUS_TARGETS else 3
    means, ratios, failures = {}, [], 0
    for family in FAMILIES[group]:
        times = []
        for seed in SEEDS:
            values = family(agents, np.random.default_rng(seed))
            ours, answer = timed(partial(job.ours, values), repeats)
            try:
                theirs, expected = timed(partial(job.theirs, coopgame.Game(values[1:].tolist())), repeats)
            except RuntimeError:
                failures += 1
                continue
            close = np.allclose(answer, expected, rtol=0, atol=1e-7 * np.abs(values).max())
            agree(close, f"{job.name} of the {family.__name__} game with n={agents} and seed {seed}")
            times.append((ours, theirs))
            ratios.append(theirs / ours)
        if times:
            means[family.__name__] = np.mean(times, axis=0)
    name = min(means, key=lambda name: means[name][1] / means[name][0])
    note = f"{name}; worst single game {min(ratios):.3g}x"
    if failures:
        note += f"; the peer failed on {failures}"
    title = f"{job.name}, n={agents}, worst of {group}"
    return Comparison(title, f"{PEER}, game already built", *means[name], job.targets[agents], note=note)


_PEER_SCRIPT = """
import coopgame, numpy, sys
print(coopgame.nucleolus(coopgame.Game(numpy.load(sys.argv[1])[1:].tolist()))["allocation"])
"""


def whole_process(agents: int) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "game.npy"
        np.save(path, netting(agents, np.random.default_rng(SEEDS[0])))
        ours, answer = timed(lambda: command("solve", path, "--concept", "nucleolus", "--json"), 2)
        theirs, expected = timed(lambda: python("-c", _PEER_SCRIPT, path), 2)
    payoffs = list(json.loads(answer)["allocation"].values())
    agree(np.allclose(payoffs, json.loads(expected), atol=1e-6), f"pacore solve with n={agents}")
    job = f"`pacore solve`, nucleolus of a netting game, n={agents}"
    return Comparison(job, f"A script on {PEER}", ours, theirs, note="whole processes, from a .npy file")


# Runway costs 1, 2, ..., N give N - 1 levels, the most there can be, and a nucleolus in closed form.
_LARGE_SCRIPT = """
import numpy, sys
from pacore.concepts import nucleolus
agents = int(sys.argv[1])
costs = numpy.zeros(1 << agents)
for i in range(agents):
    costs[1 << i : 2 << i] = i + 1
shares = nucleolus(costs, cost=True)
assert abs(shares[:-1] - (1 - 0.5 ** numpy.arange(1, agents))).max() < 1e-11
"""


def large_game(agents: int) -> Iterator[Comparison]:
    seconds, peak = timed(lambda: peak_megabytes("-c", _LARGE_SCRIPT, agents), 1)
    job = f"Nucleolus of a cost game, n={agents}"
    yield Comparison(f"{job}: peak memory", "Its value array", peak, 8 * 2**agents / 2**20, 0.5, "MB")
    yield Comparison(f"{job}: whole process", "", seconds, None, note=f"{agents - 1} levels")


def run(quick: bool) -> Iterator[Comparison]:
    for job in JOBS:
        job.ours(convex(4, np.random.default_rng(0)))  # imports and compiles
        for agents in job.targets:
            if agents <= 16 or not quick:
                yield from (worst_family(job, agents, group) for group in FAMILIES)
    yield from map(whole_process, [12] if quick else [4, 12, 20, 22])
    if not quick:
        yield from large_game(28)
