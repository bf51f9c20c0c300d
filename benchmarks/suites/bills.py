"""The whole `pacore settle` command on a year of measured homes: bills, energy and a statement for each."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.homes import homes
from benchmarks.timing import Comparison, agree, command, timed
from pacore import energy

BUDGET = 30.0  # seconds, for 500 members
BUDGETED = 500


def run(quick: bool) -> Iterator[Comparison]:
    for members, minutes in [(17, 60)] if quick else [(17, 60), (BUDGETED, 60), (BUDGETED, 15)]:
        with tempfile.TemporaryDirectory() as folder:
            yield from _settling(members, minutes, Path(folder))


def _settling(members: int, minutes: int, folder: Path) -> Iterator[Comparison]:
    data, saved = homes(members, minutes=minutes, seed=2025), folder / "rule.json"
    files = data.write(folder)
    market = energy.community(*files.values(), data.sell, price=0.15, producer_price=0.14, fee=24)
    energy.certify(market.take(range(30))).save(saved)
    inputs = [word for role, path in files.items() for word in (f"--{role}", path)]
    outputs = (
        "--bills",
        folder / "bills.csv",
        "--energy",
        folder / "kwh.csv",
        "--statements",
        folder / "pages",
    )
    net = data.load - data.pv
    shared = np.minimum(net.clip(0).sum(axis=1), (-net).clip(0).sum(axis=1)).sum()

    for more in ((), ("--true-up",)):
        job = f"{' '.join(['pacore settle', *more])}, a year at {minutes} minutes, {members} statements"
        seconds, _ = timed(lambda more=more: command("settle", saved, *inputs, *outputs, *more), 1)
        bills = pl.read_csv(folder / "bills.csv")
        kept = round(100 * (bills["due"] - bills["fee"]).sum())
        agree(kept == round(shared), f"the bills and a margin of a cent on each shared kWh, {job}")
        agree(len(list((folder / "pages").iterdir())) == members, f"members and statements, {job}")
        budget = BUDGET if members == BUDGETED else None
        yield Comparison(job, "its budget" if budget else "", seconds, budget, 1.0)
