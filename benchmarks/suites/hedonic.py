"""Hedonic games: simulation beside plain NumPy, partitions beside leidenalg, and the commands."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.timing import Comparison, agree, command, timed
from pacore import hedonic
from pacore.arrays import Floats, Ints
from pacore.hedonic.studies.environments import Environment


def run(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _simulation(10_000 if quick else 100_000)
        yield from _many_agents(200, 100 if quick else 300)
        for n, planted in [(1_000, False)] if quick else [(1_000, False), (100_000, False), (100_000, True)]:
            yield from _partitions(n, planted, folder)
        yield from _small_games()
        for rounds in (100,) if quick else (100, 10_000):
            yield from _logs(rounds, folder)


def plain_ucb_ns(means: Floats, rounds: int, first: Ints, environment: Environment) -> float:
    """The regret of semi-bandit UCB-NS after its first round, in NumPy."""
    n, labels, regret = len(means), first, 0.0
    everyone, identity, pairs = np.arange(n), np.eye(n), np.triu_indices(n, 1)
    counts, sums, values = np.zeros((3, n, n))
    scale, others = 2 * n * np.log(4 * (n**2 + 1) * rounds / 0.05), 1 - identity
    for t, drawn in enumerate(environment.draw(rounds)):
        worth = means @ identity[labels]
        regret += (worth.max(axis=1) - worth[everyone, labels]).max() if t else 0.0
        values[pairs] = drawn
        together = labels[:, None] == labels
        counts += together
        sums += together * (values + values.T)
        seen = np.maximum(counts, 1)
        optimism = (sums / seen + np.sqrt(scale / seen)) * others
        labels = everyone.copy()
        while True:
            worth = optimism @ identity[labels]
            gains = worth - worth[everyone, labels][:, None]
            mover, room = divmod(gains.argmax(), n)
            if gains[mover, room] <= 1 / rounds:
                break
            labels[mover] = room
    return regret


def _simulation(rounds: int) -> Iterator[Comparison]:
    means, first = hedonic.random_means(10), hedonic.Learner(10, method="ucb-ns").propose()
    theirs, expected = timed(lambda: plain_ucb_ns(means, rounds, first, Environment(means, "narrow", 0)), 1)
    ours, result = timed(lambda: hedonic.simulate(means, rounds, method="ucb-ns", noise="narrow"))
    agree(np.isclose(result.regret, expected, rtol=1e-6), "the regret of UCB-NS")
    job = f"semi-bandit UCB-NS, n=10, T={rounds:,}"
    yield Comparison(f"`hedonic.simulate`, {job}", "Plain NumPy", ours, theirs, 20)
    options = "--method", "ucb-ns", "--noise", "narrow", "--rounds", rounds, "--json"
    ours, output = timed(lambda: command("hedonic", "simulate", *options), 2)
    agree(json.loads(output)["runs"][0]["regret"] == result.regret, "the command's regret")
    yield Comparison(f"`pacore hedonic simulate`, {job}", "Plain NumPy, without start-up", ours, theirs)


def _many_agents(n: int, rounds: int) -> Iterator[Comparison]:
    """Early rounds cost most, since every pair's interval is then refreshed in each."""
    means = hedonic.random_means(n, seed=100)

    def per_round(method: str) -> float:
        seconds, result = timed(lambda: hedonic.simulate(means, rounds, method=method), 2)
        agree(hedonic.nash_gap(means, result.certificate.labels) <= result.certificate.gap_bound, "the bound")
        return seconds / result.rounds

    theirs = per_round("ucb-ns")
    for method in ("default", "explore"):
        job = f"A round of the `{method}` learner, semi-bandit, n={n}, over the first {rounds}"
        yield Comparison(job, "UCB-NS", per_round(method), theirs, 0.5)


def _signed_graph(n: int, planted: bool) -> tuple[Ints, Ints, Floats]:
    """Ten distinct edges per agent: at random, or mostly friendly within groups of 50 and hostile between."""
    generator = np.random.default_rng(n + planted)
    first, second = generator.integers(0, n, (2, 14 * n))
    if planted:
        second = np.where(generator.random(len(first)) < 0.6, first // 50 * 50 + second % 50, second)
    keys = np.unique((np.minimum(first, second) * n + np.maximum(first, second))[first != second])
    first, second = np.divmod(generator.permutation(keys)[: 10 * n], n)
    values = generator.uniform(-1, 1, len(first))
    if not planted:
        return first, second, values
    shuffle = generator.permutation(n)
    return shuffle[first], shuffle[second], (values + np.where(first // 50 == second // 50, 0.6, -0.6)) / 2


def _partitions(n: int, planted: bool, folder: Path) -> Iterator[Comparison]:
    import igraph
    import leidenalg

    first, second, values = _signed_graph(n, planted)
    upper = sparse.csr_array((values, (first, second)), shape=(n, n))
    matrix, graph = upper + upper.T, igraph.Graph(n, np.column_stack([first, second]).tolist())
    optimiser = leidenalg.Optimiser()
    optimiser.set_rng_seed(0)
    # At resolution 0 the constant Potts model is the potential. Only the moves are timed.
    fresh = [leidenalg.CPMVertexPartition(graph, weights=values, resolution_parameter=0) for _ in range(2)]
    peer, unused = fresh[0], iter(fresh)
    theirs, _ = timed(lambda: optimiser.move_nodes(next(unused)), len(fresh))
    ours, labels = timed(lambda: hedonic.stable_partition(matrix), 5)
    seconds, verdict = timed(lambda: hedonic.verify(matrix, labels))
    other = hedonic.verify(matrix, peer.membership)
    agree(verdict.stable and verdict.welfare > 0.98 * other.welfare, "the partitions' welfare")
    size = f"{n:,} agents, {len(values):,} {'planted' if planted else 'random'} edges"
    welfare = verdict.welfare / other.welfare
    note = f"Input checks included. Nash gap 0 against {other.gap:.2g}; {welfare:.1%} of its welfare"
    target = 10 if n >= 100_000 else None
    yield Comparison(f"`stable_partition`, {size}", "leidenalg `move_nodes`", ours, theirs, target, note=note)
    if planted:
        return
    yield Comparison(f"`hedonic.verify`, {size}", "", seconds, None)
    edges, saved = folder / "edges.csv", folder / "partition.json"
    pl.DataFrame({"agent": first, "partner": second, "value": values}).write_csv(edges)
    seconds, _ = timed(lambda: command("hedonic", "solve", edges, "--out", saved), 2)
    agree(np.isclose(json.loads(saved.read_text())["welfare"], verdict.welfare), "the command's welfare")
    yield Comparison(f"`pacore hedonic solve`, {size}", "", seconds, None, note="Reads, solves and verifies")
    seconds, _ = timed(lambda: command("hedonic", "verify", edges, "--partition", saved), 2)
    yield Comparison(f"`pacore hedonic verify`, {size}", "", seconds, None)


def _small_games() -> Iterator[Comparison]:
    means = hedonic.random_means(15)
    seconds, labels = timed(lambda: hedonic.best_partition(means), 2)
    local = hedonic.potential(means, hedonic.stable_partition(means))
    agree(hedonic.potential(means, labels) >= local - 1e-9, "the highest welfare")
    yield Comparison("`best_partition`, n=15", "", seconds, None)

    learner = hedonic.Learner(15)

    def thousand_rounds() -> None:
        for _ in range(1000):
            learner.observe(learner.propose(), means)

    yield Comparison("1,000 rounds of `propose` and `observe`, n=15", "", timed(thousand_rounds)[0], None)


def _logs(rounds: int, folder: Path) -> Iterator[Comparison]:
    n, log = 15, folder / "log.csv"
    means, (first, second) = hedonic.random_means(n, "planted"), np.triu_indices(n, 1)
    values = Environment(means, "sign", 0).draw(rounds)
    columns = {
        "round": np.repeat(np.arange(rounds), len(first)),
        "agent": np.tile(first, rounds),
        "coalition": 0,
        "partner": np.tile(second, rounds),
        "value": values.ravel(),
    }
    pl.DataFrame(columns).write_csv(log)
    size = f"{n} agents, {values.size:,} rows"
    seconds, result = timed(lambda: hedonic.certify(log))
    agree(hedonic.nash_gap(means, result.labels) <= result.gap_bound, "the certified gap")
    yield Comparison(f"`hedonic.certify`, {size}", "", seconds, None)
    seconds, output = timed(lambda: command("hedonic", "certify", log, "--json"), 2)
    agree(json.loads(output)["gap_bound"] == result.gap_bound, "the command's bound")
    yield Comparison(f"`pacore hedonic certify`, {size}", "", seconds, None)
