"""Certificates of sampled games, beside the programmes written out and a bare pass over the data."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy import sparse

import pacore
from benchmarks.timing import Comparison, agree, command, python, timed
from pacore.arrays import Floats
from pacore.coalitions import indicators

SEED = 2027  # tuning used seeds below 20, and never the "stepped" family


def samples_of(family: str, agents: int, count: int, seed: int) -> Floats:
    """Games with a fixed grand value, in which some samples leave the core empty."""
    rng = np.random.default_rng(seed)
    members = indicators(np.arange(2**agents), agents)
    strength = members @ np.linspace(0.5, 1.5, agents)
    table = np.empty((count, 2**agents))
    for row in table:
        if family == "noisy":
            row[:] = strength * (strength / agents) ** 0.2 * (0.6 + 0.45 * rng.random(2**agents) ** 8)
        elif family == "stepped":  # few distinct values, so that samples tie, and most are violated
            row[:] = np.round(4 * strength * rng.uniform(0.5, 1.06, 2**agents)) / 4
        else:  # "factor": each agent's output varies, and a group is worth a convex function of its total
            output = members @ (np.linspace(0.5, 1.5, agents) * rng.uniform(0.6, 1.2, agents))
            row[:] = output * (output / agents) ** 0.1
    table[:, -1] = agents
    return table


def private(family: str, agents: int, count: int) -> list[Floats]:
    return [samples_of(family, agents, count, SEED + i) for i in range(agents)]


def certified(tables: list[Floats], method: str) -> "pacore.Certificate":
    return pacore.certify(pacore.SampledGame.private(tables), method)


def written_out_zeta(tables: list[Floats]) -> float:
    agents = len(tables)
    members = indicators(np.arange(1, 2**agents - 1), agents)
    x, constraints, slacks = cp.Variable(agents), [], []
    for i, table in enumerate(tables):
        own, zeta = members[:, i] == 1, cp.Variable(len(table), nonneg=True)
        rows = sparse.kron(np.ones((len(table), 1)), sparse.csr_array(members[own]))
        spread = sparse.kron(sparse.eye_array(len(table)), np.ones((own.sum(), 1)))
        constraints.append(rows @ x + spread @ zeta >= table[:, 1:-1][:, own].ravel())
        slacks.append(cp.sum(zeta))
    problem = cp.Problem(cp.Minimize(sum(slacks)), [*constraints, cp.sum(x) == tables[0][0, -1]])
    return float(problem.solve(cp.HIGHS))


def zeta(quick: bool) -> Iterator[Comparison]:
    agents = 7 if quick else 10
    for family in ("noisy", "factor", "stepped"):
        tables = private(family, agents, 100)
        ours, found = timed(partial(certified, tables, "zeta"))
        theirs, optimum = timed(partial(written_out_zeta, tables), 1)
        agree(abs(found.zeta.total - optimum) <= 1e-6 * max(optimum, 1), "the ζ optimum")
        job = f"ζ programme and certificate, N={agents}, K_i=100, {family}"
        note = f"{found.zeta.violations} samples violated"
        yield Comparison(
            job, "(13) written out, CVXPY and HiGHS", ours, theirs, None if quick else 100, note=note
        )
    if not quick:
        seconds, found = timed(partial(certified, private("factor", 16, 500), "zeta"), 1)
        job = "ζ programme and certificate, N=16, K_i=500, factor"
        yield Comparison(job, "one minute", seconds, 60, 1, note=f"{found.zeta.violations} samples violated")


def algorithm_1(quick: bool) -> Iterator[Comparison]:
    agents = 6 if quick else 10
    tables = private("noisy", agents, 100)
    game = pacore.SampledGame.private(tables)

    def by_problems() -> set[int]:
        kept = set()
        for i, (name, table) in enumerate(zip(game.agents, tables, strict=True)):
            for mask in (mask for mask in range(1, 2**agents - 1) if mask >> i & 1):
                problem = pacore.feasibility_problem(game, name, mask, nonnegative=True)
                problem.solve(cp.HIGHS)
                if problem.status == cp.OPTIMAL:
                    kept.add(100 * i + int(table[:, mask].argmax()))
        return kept

    ours, found = timed(lambda: pacore.compress(game, "nonnegative"))
    theirs, expected = timed(by_problems, 1)
    agree(set(found.samples.tolist()) == expected, "Algorithm 1's samples")
    yield Comparison(
        f"Algorithm 1, N={agents}", "one CVXPY problem per coalition", ours, theirs, None if quick else 1000
    )


_PRIVATE_MEMORY = """
import sys, tracemalloc, pacore
tracemalloc.start()
pacore.certify(pacore.read_game(sys.argv[1]))
resident = next(line for line in open("/proc/self/status") if line.startswith("RssAnon"))
now, peak = tracemalloc.get_traced_memory()
print(int(resident.split()[1]) / 1024 + (peak - now) / 2**20)
"""


def files(quick: bool) -> Iterator[Comparison]:
    agents, count = (14, 140) if quick else (20, 500)
    for sampling in ("shared", "private"):
        with tempfile.TemporaryDirectory() as folder:
            holders = 1 if sampling == "shared" else agents
            paths = [Path(folder, f"{i + 1:02}.npy") for i in range(holders)]
            for i, path in enumerate(paths):
                np.save(path, samples_of("factor", agents, count // holders, SEED + i))
            yield from _against_one_pass(paths, f"N={agents}, {count} {sampling} samples in .npy", quick)


def _against_one_pass(paths: list[Path], size: str, quick: bool) -> Iterator[Comparison]:
    source = paths[0] if len(paths) == 1 else paths[0].parent
    theirs, maxima = timed(lambda: [np.load(path, mmap_mode="r").max(axis=0) for path in paths])
    game = pacore.read_game(source)
    hashing, fingerprint = timed(lambda: game.fingerprint, 1)

    def without_hashing() -> "pacore.Certificate":
        fresh = pacore.read_game(source)
        fresh.fingerprint = fingerprint
        return pacore.certify(fresh)

    ours, found = timed(without_hashing)
    members = indicators(np.arange(len(maxima[0])), len(game.agents))
    seen = (np.where(members[:, i] if len(paths) > 1 else True, b, -np.inf) for i, b in enumerate(maxima))
    excess = max((b - members @ found.allocation)[1:-1].max() for b in seen)
    agree(abs(max(excess, 0) - found.tolerance) < 1e-9, "the tolerance")
    note = f"the fingerprint takes {hashing:.2g} s more"
    yield Comparison(
        f"`core` certificate, {size}", "one NumPy max pass", ours, theirs, None if quick else 0.5, note=note
    )
    seconds, output = timed(lambda: command("certify", source, "--json"), 2)
    agree(json.loads(output)["risk"] == found.risk, "the command's risk")
    yield Comparison("The same by `pacore certify`, with fingerprint", "", seconds, None)
    megabytes = float(python("-c", _PRIVATE_MEMORY, source))
    yield Comparison("The same, memory beyond the page cache", "500 MB", megabytes, 500, 1, "MB")


_GROWTH = """
import sys, tracemalloc, pacore
from benchmarks.suites.certificates import private, certified
from benchmarks.timing import timed
tables = private("factor", 8, int(sys.argv[2]))
seconds, _ = timed(lambda: certified(tables, sys.argv[1]), 2)
tracemalloc.start()
certified(tables, sys.argv[1])
print(seconds, tracemalloc.get_traced_memory()[1] / 2**20)
"""


def growth(quick: bool) -> Iterator[Comparison]:
    usual = 100 if quick else 1000
    for method in ("core", "zeta"):
        small, large = (python("-c", _GROWTH, method, count).split() for count in (usual, 10 * usual))
        for unit, before, after in zip(("s", "MB"), small, large, strict=True):
            job = f"`{method}` certificate, N=8, K_i={10 * usual:,}"
            yield Comparison(job, f"ten times K_i={usual:,}", float(after), 10 * float(before), unit=unit)


def small_jobs(quick: bool) -> Iterator[Comparison]:
    tables = private("factor", 8, 200)
    game = pacore.SampledGame.private(tables, grand_value=10)
    made = pacore.certify(game)
    jobs = {
        "`certify`": lambda: pacore.certify(game),
        "`certify`, nucleolus": lambda: pacore.certify(game, "nucleolus"),
        "`certify`, affine rule": lambda: pacore.certify(game, rule="affine"),
        "`certify_core`": lambda: pacore.certify_core(game),
        "`verify`": lambda: pacore.verify(game, made.allocation),
        "`verify`, against its programme": lambda: pacore.verify(game, made.allocation, method="core"),
        "`certify`, at a risk of 30%": lambda: pacore.certify(game, risk=0.3),
        "`frontier`": lambda: pacore.frontier(game),
        "`compress`, feasibility": lambda: pacore.compress(game, constraints=lambda x: [x >= 0]),
        "`check`": lambda: pacore.check(made, game),
    }
    for name, job in jobs.items():
        yield Comparison(f"{name}, N=8, K_i=200", "", timed(job)[0], None)
    with tempfile.TemporaryDirectory() as folder:
        data, saved = Path(folder, "game.npy"), Path(folder, "saved.json")
        np.save(data, tables[0])
        commands = {
            "certify": (data, "--grand-value", 10, "--out", saved),
            "verify": (data, "--grand-value", 10, "--allocation", saved),
            "check": (saved, data),
            "summarize": (data, "--agent", 1, "--json"),
        }
        for name, arguments in commands.items():
            yield Comparison(
                f"`pacore {name}`, N=8, K=200", "", timed(partial(command, name, *arguments))[0], None
            )
    ours, theirs = timed(lambda: command("--help"), 5)[0], timed(lambda: python("-c", "import cvxpy"), 5)[0]
    yield Comparison("`pacore --help`", '`python -c "import cvxpy"`', ours, theirs, 1)


def run(quick: bool) -> Iterator[Comparison]:
    for part in (small_jobs, zeta, algorithm_1, files, growth):
        yield from part(quick)
