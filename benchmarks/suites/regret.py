"""Regret beside UCB-NS's, and rounds to a certificate, on seeds that no learner was tuned on."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.timing import Comparison, agree
from pacore import hedonic
from pacore.arrays import Floats
from pacore.hedonic.games.dynamics import settled
from pacore.hedonic.inference.evidence import as_matrix
from pacore.hedonic.learning.learner import next_check
from pacore.hedonic.studies.environments import FAMILIES, Environment

DELTA = 0.05


def run(quick: bool) -> Iterator[Comparison]:
    seeds = range(100, 102 if quick else 108)
    sizes = [(8, 600), (8, 20_000), *((n, 100_000) for n in ((5,) if quick else (5, 10, 20)))]
    for feedback, (n, rounds) in product(("semi-bandit", "bandit"), sizes):
        yield _regret(n, rounds, feedback, seeds)
    for family in FAMILIES:  # apart, since planted groups are far easier to certify
        yield _rounds_to_certify(10, 0.1, family, seeds)


def _regret(n: int, rounds: int, feedback: str, seeds: range) -> Comparison:
    runs: list[hedonic.Simulation] = []
    for family, seed in product(FAMILIES, seeds):
        means = hedonic.random_means(n, family, seed)
        for run in hedonic.compare(means, rounds, seeds=[seed], feedback=feedback).runs:
            claim = run.certificate
            agree(hedonic.verify(means, claim.labels, claim.gap_bound).stable, "a certified gap is too low")
            runs.append(run)
    regrets = np.reshape([run.regret for run in runs], (len(FAMILIES), len(seeds), 2))
    by_family = ", ".join(
        f"{family} {theirs / ours:.3g}x"
        for family, (ours, theirs) in zip(FAMILIES, np.median(regrets, axis=1), strict=True)
    )
    note = f"{len(seeds)} seeds a family, ±1 noise; {by_family}"
    if cycles := sum(run.cycles for run in runs):
        note += f"; UCB-NS cycled in {cycles / (rounds * len(FAMILIES) * len(seeds)):.0%} of rounds"
    ours, theirs = np.median(regrets, axis=(0, 1))
    target = 10 if rounds >= 100_000 else None  # in a short run every learner is still exploring
    return Comparison(
        f"Median regret, {feedback}, n={n}, T={rounds:,}", "UCB-NS", ours, theirs, target, "regret", note
    )


def _rounds_to_certify(n: int, epsilon: float, family: str, seeds: range) -> Comparison:
    ours, theirs = [], []
    for seed in seeds:
        means = hedonic.random_means(n, family, seed)
        run = hedonic.simulate(means, 10**7, method="explore", epsilon=epsilon, delta=DELTA, seed=seed)
        agree(run.certificate.certified and run.final.stable, "explore's partition is not stable")
        ours.append(run.rounds)
        theirs.append(_rounds_with_bonus_5(means, epsilon, seed))
    return Comparison(
        f"Median rounds for `explore` to certify ε={epsilon}, n={n}, {family} means",
        "The same play and noise, with bonus (5)",
        float(np.median(ours)),
        float(np.median(theirs)),
        10,
        "rounds",
        f"{len(seeds)} seeds, ±1 noise; from {min(ours):,} to {max(ours):,} rounds, as near ties take longer",
    )


def _rounds_with_bonus_5(means: Floats, epsilon: float, seed: int) -> int:
    """It gets the same candidate partitions, and the kindest horizon: the round at which it stops."""
    n, environment = len(means), Environment(means, "sign", seed)
    rounds, sums = 0, np.zeros(n * (n - 1) // 2)
    while True:
        step = next_check(rounds, n) - rounds
        rounds, sums = rounds + step, sums + environment.draw(step).sum(axis=0)
        estimates = as_matrix(sums / rounds, n)
        bonus = np.sqrt(2 * n * np.log(4 * (n**2 + 1) * rounds / DELTA) / rounds) * (1 - np.eye(n))
        for start in (np.arange(n), np.zeros(n, dtype=np.int64)):
            labels = settled(estimates, start)
            rooms = np.eye(n)[labels]
            own = ((estimates - bonus) @ rooms)[np.arange(n), labels]
            if (((estimates + bonus) @ rooms - own[:, None]) * (1 - rooms)).max() <= epsilon:
                return rounds
