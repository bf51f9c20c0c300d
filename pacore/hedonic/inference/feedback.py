"""Checks that feedback could have come from symmetric pair values in [-1, 1]."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from pacore.arrays import Bools, Floats, Ints, as_floats
from pacore.errors import InputError, listing
from pacore.hedonic.inference.confidence import SLACK
from pacore.hedonic.inference.evidence import per_pair

FEEDBACKS = ("semi-bandit", "bandit")


def out_of_range(values: Floats) -> Bools:
    return ~(np.abs(values) <= 1 + SLACK)


def impossible_totals(totals: Floats) -> Bools:
    """Per row of k members' totals, whether no pair values add up to them.

    Some do exactly when the s largest totals less the t smallest are at most (s + t)(k - 1) - 2st, for all
    s + t ≤ k. These are the Erdős-Gallai conditions, for weights. In a pair they say that both agree.
    """
    k = totals.shape[1]
    ordered = np.sort(totals, axis=1)
    smallest = np.zeros((len(totals), k + 1))
    impossible = ~(np.abs(ordered) <= k).all(axis=1)
    np.cumsum(np.where(impossible[:, None], 0.0, ordered), axis=1, out=smallest[:, 1:])
    for s in range(k + 1):
        t = np.arange(k - s + 1)
        spread = (smallest[:, k] - smallest[:, k - s])[:, None] - smallest[:, : k - s + 1]
        impossible |= (spread > (s + t) * (k - 1 + SLACK / 2) - 2 * s * t).any(axis=1)
    return np.asarray(impossible)


def totals_fault(members: Sequence[str], totals: Floats, limit: float = 1.0) -> str:
    if len(members) == 1:
        return f"Agent {members[0]!r} is alone and has the total {totals[0]:g}; being alone is worth 0."
    return (
        f"The coalition of {listing(members)} has the totals {listing([f'{y:g}' for y in totals])}. No "
        f"symmetric pair values from {-limit:g} to {limit:g} add up to those; check its members and totals."
    )


def _unmasked(observed: Any) -> NDArray[Any]:
    """As an array that may hold anything. What lies under a mask was not observed, and becomes NaN."""
    if sparse.issparse(observed):
        return np.asarray(observed.toarray())
    if not isinstance(observed, np.ndarray):
        try:
            return np.array(observed, dtype=object)
        except ValueError:
            raise InputError("The feedback must be a rectangular array of real numbers.") from None
    if np.ma.is_masked(observed):
        return np.where(np.ma.getmaskarray(observed), np.nan, np.asarray(observed, dtype=object))
    return np.asarray(observed)


def checked_values(observed: ArrayLike, labels: Ints, agents: Sequence[str]) -> Floats:
    """One value per pair, from an (n, n) table that is read within coalitions only."""
    table, n = _unmasked(observed), len(agents)
    if table.shape != (n, n):
        raise InputError(f"Semi-bandit feedback has shape {table.shape}; give a {n} by {n} table of values.")
    table = np.where(labels[:, None] == labels, table, 0)
    np.fill_diagonal(table, 0)
    table = as_floats(table, "The feedback")
    for i, j in np.argwhere(out_of_range(table))[:1]:
        raise InputError(
            f"Agent {agents[i]!r} values {agents[j]!r} at {table[i, j]}; give a number from -1 to 1."
        )
    for i, j in np.argwhere(np.abs(table - table.T) > SLACK)[:1]:
        raise InputError(
            f"Agent {agents[i]!r} values {agents[j]!r} at {table[i, j]}, and gets {table[j, i]} back. "
            "The values must be symmetric: give each pair one value."
        )
    return per_pair(table + table.T) / 2


def checked_totals(observed: ArrayLike, labels: Ints, agents: Sequence[str]) -> Floats:
    totals = np.array(as_floats(_unmasked(observed), "The feedback"))
    if totals.shape != labels.shape:
        raise InputError(f"Bandit feedback has shape {totals.shape}; give {len(agents)} agents' totals.")
    order = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)[labels[order]]
    for k in set(sizes.tolist()):
        groups = order[sizes == k].reshape(-1, k)
        for members in groups[impossible_totals(totals[groups])][:1]:
            raise InputError(totals_fault([agents[i] for i in members], totals[members]))
    return totals
