"""Partitions and mixed strategies, as callers give them and as results show them.

A partition is one label per agent. A mixed strategy has one row per agent: her distribution over n rooms.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints, as_floats
from pacore.coalitions import Agents
from pacore.errors import InputError, listing
from pacore.hedonic.checks import first_of, names_of
from pacore.hedonic.games.labelled import AGENT, COALITION, column_called, is_blank, named_rows
from pacore.labels import is_frame, labelled, row_labels

# What marks a saved result, whose partition can be read back.
RESULT: dict[str, Any] = {"kind": "hedonic result", "format": 1}

_ROW_SUM_ERROR = 1e-6


def canonical(labels: Any) -> Ints:
    """The same partition, with its coalitions numbered in the order of their first members."""
    _, first, which = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int64)[which]


def _unlabelled(strategy: Any, agents: Sequence[str]) -> Any:
    """A partition's labels, or a mixed strategy's rows, in the agents' order."""
    if not is_frame(strategy):
        if isinstance(strategy, Mapping) or row_labels(strategy, agents) is not None:
            return _in_order(strategy.items(), agents)
        return strategy
    agent, coalition = column_called(strategy, AGENT), column_called(strategy, COALITION)
    if (
        coalition is not None
        and (names := strategy[agent] if agent else row_labels(strategy, agents)) is not None
    ):
        return _in_order(zip(names, strategy[coalition].to_list(), strict=True), agents)
    if len(strategy) == 1 < len(agents):
        return _unlabelled(labelled(strategy, "The partition", agents), agents)
    if len(strategy.columns) == 1:
        return _unlabelled(strategy[strategy.columns[0]], agents)
    names, rest = named_rows(strategy, agents)
    if names is None and {*map(str, rest.columns)} == {*agents}:
        raise InputError("The frame has a column per agent, and no names on its rows; give each agent a row.")
    cells = rest.to_numpy()
    rows = (cells[:, 0] if cells.shape[1] == 1 else cells).tolist()
    return rows if names is None else _in_order(zip(names, rows, strict=True), agents)


def as_labels(partition: Any, agents: Sequence[str]) -> Ints:
    """Canonical labels, from one label per agent: in the agents' order, or under their names."""
    partition = _unlabelled(partition, agents)
    try:
        labels = np.asarray(partition)
    except ValueError:
        raise InputError("Give one label per agent; `labels_of` converts a list of coalitions.") from None
    if labels.shape != (len(agents),):
        raise InputError(
            f"The partition has shape {labels.shape}; give one label for each of the {len(agents)} agents. "
            "`labels_of` converts a list of coalitions."
        )
    if labels.dtype.kind in "biuf":
        unplaced = ~(np.isfinite(labels) & (labels >= 0) & (labels == np.floor(labels)))
    else:
        unplaced = np.array([is_blank(label) for label in partition])
        labels = labels.astype(str)
    if unplaced.any():
        raise InputError(
            f"The partition misses {listing([agents[i] for i in np.flatnonzero(unplaced).tolist()])}; "
            "give each agent a label: a name, or a whole number from 0."
        )
    return canonical(labels)


def labels_of(coalitions: Any, agents: Agents) -> Ints:
    """The labels of a partition that is given as lists of names, or as a mapping to such lists.

    >>> labels_of([["Ana", "Cy"], ["Bo"]], ["Ana", "Bo", "Cy"]).tolist()
    [0, 1, 0]
    """
    groups = coalitions.values() if isinstance(coalitions, Mapping) else coalitions
    try:
        places = [(name, label) for label, members in enumerate(groups) for name in members]
    except TypeError:
        raise InputError("Give the coalitions as lists of names, such as [['Ana', 'Cy'], ['Bo']].") from None
    return canonical(_in_order(places, names_of(agents)))


def _in_order(places: Iterable[tuple[object, object]], agents: Sequence[str]) -> list[object]:
    place: dict[str, object] = {}
    for name, label in places:
        if place.setdefault(str(name), label) is not label and str(place[str(name)]) != str(label):
            raise InputError(f"The partition puts {str(name)!r} in two coalitions; keep one.")
    if unknown := sorted(place.keys() - set(agents)):
        raise InputError(f"The partition names unknown agents: {listing(unknown)}. Check their spelling.")
    if missing := [name for name in agents if name not in place]:
        raise InputError(f"The partition misses {listing(missing)}; give each agent a coalition.")
    return [place[name] for name in agents]


def as_strategy(strategy: Any, agents: Sequence[str]) -> Ints | Floats:
    """Canonical labels (n,), or a mixed strategy (n, n)."""
    n = len(agents)
    strategy = _unlabelled(strategy, agents)
    if isinstance(strategy, list) and any(hasattr(row, "items") for row in strategy):
        by_room = [
            labelled(row, "A row of chances") or {str(k): p for k, p in enumerate(row)} for row in strategy
        ]
        rooms = dict.fromkeys(room for row in by_room for room in row)
        strategy = [[row.get(room, 0.0) for room in rooms] + [0.0] * (n - len(rooms)) for row in by_room]
    if np.asarray(strategy, dtype=object).ndim != 2:
        return as_labels(strategy, agents)
    chances = as_floats(strategy, "A mixed strategy")
    if chances.shape != (n, n):
        raise InputError(
            f"The mixed strategy has shape {chances.shape}; give {n} agents' chances of {n} rooms. "
            "For a list of coalitions use `labels_of`."
        )
    sums = chances.sum(axis=1)
    if (i := first_of(~((chances >= 0).all(axis=1) & (np.abs(sums - 1) <= _ROW_SUM_ERROR)))) is not None:
        raise InputError(f"The chances of agent {agents[i]!r} must not be negative, and must add up to 1.")
    return np.asarray(chances / sums[:, None])


def coalitions_of(labels: Any, agents: Agents | None = None) -> list[list[str]]:
    """A partition as lists of names. Without `agents`, they are the labels' own names, or "1" to "n".

    >>> coalitions_of([0, 1, 0], ["Ana", "Bo", "Cy"])
    [['Ana', 'Cy'], ['Bo']]
    """
    if agents is None:
        agents = named_rows(labels)[0] if is_frame(labels) else labelled(labels, "The partition")
    names = names_of(np.asarray(labels, dtype=object).size if agents is None else agents)
    return members_by_label(as_labels(labels, names), names)


def members_by_label(labels: Ints, agents: Sequence[str]) -> list[list[str]]:
    groups: dict[int, list[str]] = {}
    for name, label in zip(agents, labels.tolist(), strict=True):
        groups.setdefault(label, []).append(name)
    return list(groups.values())
