"""Small markets, and the plain table of all coalitions to hold results against."""

from itertools import permutations

import numpy as np

from pacore import energy


def fit(market, method=None, rule="shares", *more, **options):
    """Certify a rule that is fitted to single periods."""
    return energy.certify(market, method, rule, *more, **options)


def random_arrays(members, periods, seed, intervals=4):
    rng = np.random.default_rng(seed)
    shape = periods, intervals, members
    return rng.gamma(2, 0.5, shape), rng.gamma(1, 1, shape), rng.uniform(0.2, 0.4, shape[:2])


def daily(days, members=3, seed=0, period="day", missing=()):
    """A market with one reading per day on these dates, or per hour at these times."""
    times = np.asarray(days).astype("datetime64[s]")
    load, pv = np.random.default_rng(seed).gamma(2, 0.5, (2, len(times), members))
    load[np.isin(times, np.asarray(missing, dtype="datetime64[s]")), 0] = np.nan
    return energy.community(load, pv, 0.3, 0.1, times=times, period=period)


def span(first, last, unit="D"):
    """From the start of one date to the end of another."""
    return np.arange(
        np.datetime64(first),
        np.datetime64(last) + np.timedelta64(1, np.datetime_data(np.datetime64(last))[0]),
        dtype=f"datetime64[{unit}]",
    )


def coalitions(members):
    return np.array([[mask >> i & 1 for i in range(members)] for mask in range(2**members)])


def values(positions, weights):
    """(periods, 2^N): the members' bills alone, less the bill of their summed position."""
    inside = coalitions(positions.shape[2])
    alone = np.maximum(positions, 0) @ inside.T
    return np.einsum("kt,kts->ks", weights, alone - np.maximum(positions @ inside.T, 0))


def excesses(table, payoffs):
    return (table - payoffs @ coalitions(payoffs.shape[1]).T)[:, 1:-1]


def at_local_price(positions, weights, rule):
    """Each member trades her part of the matched energy at a price between the grid's two."""
    paid = np.zeros((len(positions), positions.shape[2]))
    for k, t in np.ndindex(weights.shape):
        q = positions[k, t]
        demand, supply = q[q > 0].sum(), -q[q < 0].sum()
        discount = 0.5 if rule == "mid-market" else float(demand < supply)
        for i in np.flatnonzero(q):
            side, margin = (demand, discount) if q[i] > 0 else (supply, 1 - discount)
            paid[k, i] += weights[k, t] * margin * abs(q[i]) * min(demand, supply) / side
    return paid


def shapley(table, members):
    paid, orders = np.zeros((len(table), members)), list(permutations(range(members)))
    for order in orders:
        mask = 0
        for i in order:
            paid[:, i] += table[:, mask | 1 << i] - table[:, mask]
            mask |= 1 << i
    return paid / len(orders)
