"""How often a promise is false on samples that resemble their neighbours, where the true risk is known."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter
from scipy.stats import norm

import pacore
from benchmarks.timing import Comparison
from pacore.games.record import Record


def drifting(rng: np.random.Generator, memory: float, count: int, dated: bool) -> pacore.SampledGame:
    """Three agents alone earn standard normal AR(1) series, and share a total of 0."""
    noise, table = rng.standard_normal((count, 3)), np.full((count, 8), -100.0)
    noise[1:] *= np.sqrt(1 - memory**2)
    table[:, [1, 2, 4]], table[:, -1] = lfilter([1], [1, -memory], noise, axis=0), 0.0
    game = pacore.SampledGame.shared(table)
    if dated:
        game.record = Record(np.ones(count, dtype=np.bool_), np.arange(count, dtype=np.float64))
    return game


def is_false(certificate: pacore.Certificate) -> bool:
    return bool(1 - norm.cdf(certificate.allocation + certificate.tolerance).prod() > certificate.risk)


def run(quick: bool) -> Iterator[Comparison]:
    rng, runs = np.random.default_rng(2027), 20 if quick else 200
    cases = [(memory, 500, False) for memory in (0, 0.8, 0.95, 0.99)]
    for memory, count, dated in [*cases, (0.95, 365, True), (0.99, 365, True)]:
        games = [drifting(rng, memory, count, dated) for _ in range(runs)]
        paid = [pacore.certify(game) for game in games]
        ignored = sum(is_false(pacore.certify(game, independent=True)) for game in games)
        job = f"False promises in {runs} runs, φ = {memory}, {count} {'dated days' if dated else 'samples'}"
        length = np.median([each.block_length for each in paid])
        note = f"median block {length:g}; {ignored} false without blocks"
        yield Comparison(job, "", sum(map(is_false, paid)), None, unit="runs", note=note)
