"""The whole `pacore community` command with a fitted rule, on homes grown from measured ones."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.homes import homes, one_producer
from benchmarks.timing import Comparison, command, timed
from pacore.energy import SyntheticCommunity

SEED = 2027


def run(quick: bool) -> Iterator[Comparison]:
    for members in (8, 30):  # so that nothing below pays for compiling
        _fitted(homes(members), "", None, "--rule", "shares")
    yield _fitted(one_producer(22, seed=SEED), "22 members with one producer", 10.0, "--rule", "affine")
    if quick:
        return
    yield _fitted(homes(500, seed=SEED), "500 homes", None, "--rule", "shares")
    yield _fitted(homes(2000, seed=SEED), "2,000 homes", 60.0, "--rule", "shares")
    for choice in (("--rule", "affine"), ("--method", "zeta")):
        yield _fitted(homes(1000, seed=SEED), "1,000 homes", 60.0, *choice)


def _fitted(data: SyntheticCommunity, size: str, budget: float | None, *choice: str) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        inputs = [word for role, path in data.write(Path(folder)).items() for word in (f"--{role}", path)]
        seconds, printed = timed(
            lambda: command("community", *inputs, "--sell", data.sell, *choice, "--json"), 1
        )
    job, found = f"pacore community {' '.join(choice)}, {size}, a year", json.loads(printed)
    note = f"risk {found['risk']:.1%}, on blocks of {found['block_length']}"
    return Comparison(job, "its budget" if budget else "", seconds, budget, 1.0, note=note)
