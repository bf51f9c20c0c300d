"""The default `pacore community` on measured-like homes, and the year's largest gain beside CVXPY."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cvxpy as cp
import numpy as np

from benchmarks.homes import DATA, homes, one_producer
from benchmarks.timing import Comparison, agree, command, peak_megabytes, timed
from pacore import energy
from pacore.energy import SyntheticCommunity
from pacore.energy.tariffs import Appraisal, Tariff

SEED = 2027  # no code was tuned on it
PRICE = 0.13


def run(quick: bool) -> Iterator[Comparison]:
    command("demo")  # with the next line, so that nothing below pays for compiling
    list(_default("", homes(30), None))
    folder = DATA / "citylearn2022"
    inputs = [
        "--load",
        folder / "load.csv.gz",
        "--pv",
        folder / "pv.csv.gz",
        "--buy",
        folder / "prices.csv.gz",
    ]
    seconds = timed(lambda: command("community", *inputs, "--sell", 0.05))[0]
    yield Comparison("pacore community, 17 measured homes, a year", "its budget", seconds, 3.0, 1.0)
    yield from _beside_cvxpy(100 if quick else 500)
    if quick:
        return
    yield from _default("500 homes", homes(500, seed=SEED), 10.0)
    yield from _default("500 members with one producer", one_producer(500, "sundance2015", seed=SEED), 10.0)
    yield from _default("500 homes at 15 minutes", homes(500, "sundance2015", minutes=15, seed=SEED), 25.0)
    yield from _default("2,000 homes", homes(2000, seed=SEED), 45.0, megabytes=2048.0)
    data = homes(500, seed=SEED)
    prices = [f"{name},{0.22 + 0.03 * (i % 4):.2f}" for i, name in enumerate(data.members)]
    yield from _default("500 homes with four suppliers", data, None, table=["member,buy", *prices])
    data = homes(20, seed=SEED)
    batteries = [f"{name},6.4,5" for name in data.members[:8]]
    yield from _default(
        "20 homes with 8 batteries", data, 180.0, table=["member,battery_kwh,battery_kw", *batteries]
    )


def _default(
    size: str,
    data: SyntheticCommunity,
    budget: float | None,
    megabytes: float | None = None,
    table: list[str] | None = None,
) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = [word for role, path in data.write(folder).items() for word in (f"--{role}", path)]
        options += ["--sell", data.sell, "--price", PRICE, "--out", folder / "saved.json"]
        if table is not None:
            (folder / "members.csv").write_text("\n".join(table))
            options += ["--members", folder / "members.csv"]
        seconds, peak = timed(lambda: peak_megabytes("-m", "pacore", "community", *options), 1)
        horizon = json.loads((folder / "saved.json").read_text())["horizon"]
    width = max(rule["gain"] - rule["gain_found"] for rule in horizon["rules"].values()) / horizon["saving"]
    note = f"{peak:,.0f} MB; each proof is within {width:.2%} of the saving of a real group"
    job = f"pacore community, {size}, a year"
    yield Comparison(job, "its budget" if budget else "", seconds, budget, 1.0, note=note)
    if megabytes is not None:
        yield Comparison(f"{job}, memory", "its budget", peak, megabytes, 1.0, "MB")


def _beside_cvxpy(members: int) -> Iterator[Comparison]:
    data = homes(members, seed=SEED)

    def new_market() -> energy.Market:
        return energy.community(data.load, data.pv, data.buy, data.sell, times=data.times)

    markets = [new_market() for _ in range(3)]  # each keeps what it has worked out
    ours, found = timed(lambda: Appraisal(markets.pop()).judge(Tariff(PRICE)))
    market, paid = new_market(), np.array(list(found.earnings.values()))
    trading = (market.positions > 0).any(axis=1) & (market.positions < 0).any(axis=1)
    net = market.positions[trading] * market.weights[trading, None]

    def bound(solver: str) -> float:
        joined = cp.Variable(members, bounds=[0, 1])
        gain = (np.maximum(-net, 0).sum(axis=0) - paid) @ joined - cp.sum(cp.neg(net @ joined))
        return float(cp.Problem(cp.Maximize(gain)).solve(solver=solver))  # type: ignore[no-untyped-call]

    (theirs, value), solver = min((timed(lambda s=s: bound(s), 1), s) for s in (cp.HIGHS, cp.CLARABEL))  # type: ignore[misc]
    saving = market.sharing.saving.sum()
    agree(
        found.gain_found <= value + 1e-6 * saving and abs(found.gain - value) <= 1e-3 * saving,
        "the year's bound",
    )
    note = f"the bounds differ by {abs(found.gain - value) / saving:.3%} of the saving"
    yield Comparison(
        f"The year's largest gain, {members} homes", f"CVXPY with {solver}", ours, theirs, 20.0, note=note
    )
