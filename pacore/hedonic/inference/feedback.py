"""Checks that feedback could have come from pair values in their range."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pacore.arrays import Bools, Floats, Ints, as_floats
from pacore.errors import InputError, argument, check_choice, listing
from pacore.hedonic.checks import first_of
from pacore.hedonic.games.labelled import pair_table
from pacore.hedonic.inference.confidence import SLACK
from pacore.labels import labelled, places_of

FEEDBACKS = ("semi-bandit", "bandit")
# The members of a pair report one value that they share, or each her own.
REPORTS = ("shared", "separate")


def check_reports(reports: str, feedback: str) -> None:
    check_choice("reports", reports, REPORTS)
    if reports == "separate" and feedback == "bandit":
        raise InputError(f"{argument('reports', reports)} needs a value for each partner, not only totals.")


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


def totals_fault(members: Sequence[str], totals: Floats, limit: float) -> str:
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


def checked_values(observed: Any, labels: Ints, agents: Sequence[str], scale: float, reports: str) -> Floats:
    """What each agent reports of each of her mates, as an (n, n) table that is 0 elsewhere."""
    shared, n = reports == "shared", len(agents)
    table = _unmasked(pair_table(observed, agents, "The feedback", mirrored=shared))
    if table.shape != (n, n):
        raise InputError(f"Semi-bandit feedback has shape {table.shape}; give a {n} by {n} table of values.")
    table = np.where(labels[:, None] == labels, table, 0)
    np.fill_diagonal(table, 0)
    values = as_floats(table, "The feedback")
    if (cell := first_of(out_of_range(values / scale))) is not None:
        i, j = divmod(cell, n)
        hint = "" if np.isnan(values[i, j]) else ", or set `scale` to the largest size that a value can have"
        raise InputError(
            f"Agent {agents[i]!r} values {agents[j]!r} at {values[i, j]}; give a number from {-scale:g} to "
            f"{scale:g}{hint}."
        )
    if shared and (cell := first_of(np.abs(values - values.T) > SLACK * scale)) is not None:
        i, j = divmod(cell, n)
        raise InputError(
            f"Agent {agents[i]!r} values {agents[j]!r} at {values[i, j]}, and gets {values[j, i]} back. Give "
            'symmetric values, or set reports="separate" if each member rates the meeting for herself.'
        )
    return values


def checked_totals(observed: Any, labels: Ints, agents: Sequence[str], scale: float) -> Floats:
    if (named := labelled(observed, "The feedback", agents)) is not None:
        entries = list(named.values())
        observed = [entries[place] for place in places_of(agents, list(named), "The feedback")]
    totals = as_floats(_unmasked(observed), "The feedback")
    if totals.shape != labels.shape:
        raise InputError(f"Bandit feedback has shape {totals.shape}; give {len(agents)} agents' totals.")
    order = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)[labels[order]]
    for k in set(sizes.tolist()):
        groups = order[sizes == k].reshape(-1, k)
        if (c := first_of(impossible_totals(totals[groups] / scale))) is not None:
            raise InputError(totals_fault([agents[i] for i in groups[c]], totals[groups[c]], scale))
    return totals
