"""Random games, and their programmes written out in full for SciPy and Clarabel as independent methods."""

import cvxpy as cp
import numpy as np
from scipy.optimize import linprog

import pacore


def membership(agents):
    """One row per proper coalition, in bitmask order."""
    return np.array([[mask >> i & 1 for i in range(agents)] for mask in range(1, 2**agents - 1)], dtype=float)


def random_tables(seed, agents=4, private=True, varying=False, ties=False, samples=None):
    """Arrays of samples whose core is empty for some seeds and not for others."""
    rng = np.random.default_rng(seed)
    strength = np.concatenate([[0], membership(agents) @ rng.uniform(0.5, 1.5, agents), [0]])
    grand = (strength[1] + strength[-2]) * rng.uniform(0.8, 1.1)
    tables = []
    for count in samples or rng.integers(3, 12, agents if private else 1):
        table = rng.random((count, 2**agents)) * strength
        table[:, -1] = grand + varying * rng.random(count)
        tables.append(np.round(table * 2) / 2 if ties else table)
    return tables


def game_of(tables, **keywords):
    if len(tables) == 1:
        return pacore.SampledGame.shared(tables[0], **keywords)
    return pacore.SampledGame.private(tables, **keywords)


def written_out(tables):
    """Every constraint: its sample, members, value and that sample's grand value."""
    members = membership(tables[0].shape[1].bit_length() - 1)
    rows, sample = [], 0
    for observer, table in enumerate(tables):
        seen = members[:, observer] == 1 if len(tables) > 1 else np.full(len(members), True)
        for values in table:
            rows += [
                (sample, *pair, values[-1]) for pair in zip(members[seen], values[1:-1][seen], strict=True)
            ]
            sample += 1
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def solve_in_full(tables, method, rule, floor=0.0, grand=None):
    """The optimum (t, or the sum of slacks), then the allocation and the shares."""
    samples, members, values, grands = written_out(tables)
    agents, fixed_total = members.shape[1], (grands[0] if grand is None else grand) * (rule == "fixed")
    slack = np.eye(samples.max() + 1)[samples] if method == "zeta" else np.ones((len(values), 1))
    sides = values - (floor if method == "zeta" else 0)
    least = {"core": floor, "least-core": None, "zeta": 0}[method]
    matrix = np.hstack([members, members * grands[:, None], slack])
    totals = np.hstack([np.kron(np.eye(2), np.ones(agents)), np.zeros((2, slack.shape[1]))])
    box = [(0, 0) if rule == "shares" else (None, None)] * agents + [(0, None)] * agents
    box += [(least, None)] * slack.shape[1]
    cost = np.concatenate([np.zeros(2 * agents), np.ones(slack.shape[1])])
    optimum = linprog(cost, -matrix, -sides, totals, [fixed_total, rule != "fixed"], box).fun

    z = cp.Variable(len(cost))
    allocation, shares = z[:agents], z[agents : 2 * agents]
    face = [matrix @ z >= sides, totals @ z == [fixed_total, float(rule != "fixed")], shares >= 0]
    face += [cost @ z <= optimum + 1e-9] + ([] if least is None else [z[2 * agents :] >= least])
    face += [allocation == 0] if rule == "shares" else []
    if rule != "fixed":
        cp.Problem(cp.Minimize(cp.sum_squares(shares)), face).solve(cp.CLARABEL, **_TIGHT)
        face.append(cp.abs(shares - shares.value) <= 1e-7)
    cp.Problem(cp.Minimize(cp.sum_squares(allocation)), face).solve(cp.CLARABEL, **_TIGHT)
    return optimum, allocation.value, shares.value


_TIGHT = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10}


def write_csv(path, tables, agents="ABCDEF", separator=","):
    """A wide game file; with an observer column if there is one table per agent."""
    count = tables[0].shape[1].bit_length() - 1
    masks = range(1, 2**count)
    lines = [
        ["observer"] * (len(tables) > 1)
        + ["+".join(agents[i] for i in range(count) if m >> i & 1) for m in masks]
    ]
    for observer, table in enumerate(tables):
        for row in table.tolist():
            cells = [repr(row[m]) if len(tables) == 1 or m >> observer & 1 else "" for m in masks]
            lines.append([agents[observer]] * (len(tables) > 1) + cells)
    path.write_text("".join(separator.join(line) + "\n" for line in lines), encoding="utf-8")
    return path


def permuted(tables, order):
    """The same samples, after agent order[j] has become agent j."""
    masks = [sum(1 << i for j, i in enumerate(order) if m >> j & 1) for m in range(2 ** len(order))]
    moved = [table[:, masks] for table in tables]
    return [moved[i] for i in order] if len(moved) > 1 else moved
