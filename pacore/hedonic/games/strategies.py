"""Partitions and mixed strategies, as callers give them and as results show them.

A partition is one label per agent. A mixed strategy has one row per agent: her distribution over n rooms.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints, as_floats
from pacore.errors import InputError, listing
from pacore.wording import printable

# What marks a saved result, whose partition can be read back.
RESULT: dict[str, Any] = {"kind": "hedonic result", "format": 1}

_ROW_SUM_ERROR = 1e-6
_MOST_COALITIONS_SHOWN = 30
_MOST_MEMBERS_SHOWN = 40


def canonical(labels: Any) -> Ints:
    """The same partition, with its coalitions numbered in the order of their first members."""
    _, first, which = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int64)[which]


def as_labels(partition: Any, agents: Sequence[str]) -> Ints:
    """Canonical labels, from one label per agent or from a mapping of names to labels."""
    if isinstance(partition, Mapping):
        partition = _in_order(partition.items(), agents)
    try:
        labels = np.asarray(partition)
    except ValueError:
        raise InputError("Give one label per agent; `labels_of` converts a list of coalitions.") from None
    if labels.shape != (len(agents),):
        raise InputError(
            f"The partition has shape {labels.shape}; give one label for each of the {len(agents)} agents."
        )
    if labels.dtype.kind in "biuf":
        unplaced = ~(np.isfinite(labels) & (labels >= 0) & (labels == np.floor(labels)))
    else:
        unplaced = np.array([label is None or label != label or label == "" for label in partition])
        labels = labels.astype(str)
    if unplaced.any():
        raise InputError(
            f"The partition misses {listing([agents[i] for i in np.flatnonzero(unplaced).tolist()])}; "
            "give each agent a label: a name, or a whole number from 0."
        )
    return canonical(labels)


def labels_of(coalitions: Iterable[Iterable[object]], agents: Iterable[object]) -> Ints:
    """The labels of a partition that is given as lists of names."""
    places = ((name, label) for label, members in enumerate(coalitions) for name in members)
    return canonical(_in_order(places, tuple(map(str, agents))))


def _in_order(places: Iterable[tuple[object, object]], agents: Sequence[str]) -> list[object]:
    place: dict[str, object] = {}
    for name, label in places:
        if place.setdefault(str(name), label) is not label and place[str(name)] != label:
            raise InputError(f"The partition puts {str(name)!r} in two coalitions; keep one.")
    if unknown := sorted(place.keys() - set(agents)):
        raise InputError(f"The partition names unknown agents: {listing(unknown)}. Check their spelling.")
    if missing := [name for name in agents if name not in place]:
        raise InputError(f"The partition misses {listing(missing)}; give each agent a coalition.")
    return [place[name] for name in agents]


def as_strategy(strategy: Any, agents: Sequence[str]) -> Ints | Floats:
    """Canonical labels (n,), or a mixed strategy (n, n)."""
    n = len(agents)
    if isinstance(strategy, Mapping) or np.asarray(strategy, dtype=object).ndim != 2:
        return as_labels(strategy, agents)
    chances = as_floats(strategy, "A mixed strategy")
    if chances.shape != (n, n):
        raise InputError(
            f"The mixed strategy has shape {chances.shape}; give {n} agents' chances of {n} rooms. "
            "For a list of coalitions use `labels_of`."
        )
    sums = chances.sum(axis=1)
    for i in np.flatnonzero(~((chances >= 0).all(axis=1) & (np.abs(sums - 1) <= _ROW_SUM_ERROR)))[:1]:
        raise InputError(f"The chances of agent {agents[i]!r} must not be negative, and must add up to 1.")
    return np.asarray(chances / sums[:, None])


def coalitions_of(labels: Ints, agents: Sequence[str]) -> list[list[str]]:
    groups: dict[int, list[str]] = {}
    for name, label in zip(agents, labels.tolist(), strict=True):
        groups.setdefault(label, []).append(name)
    return list(groups.values())


def members_text(members: Sequence[str]) -> str:
    return printable(listing(members, _MOST_MEMBERS_SHOWN))


def partition_text(labels: Ints, agents: Sequence[str]) -> str:
    groups = coalitions_of(labels, agents)
    lines = [f"  {k}: {members_text(group)}" for k, group in enumerate(groups[:_MOST_COALITIONS_SHOWN], 1)]
    if len(groups) > len(lines):
        lines.append(f"  and {len(groups) - len(lines):,} more; the JSON form lists them all")
    return "\n".join(["Coalitions:", *lines])
