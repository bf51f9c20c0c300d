"""A caller's tables of samples. Where they have labels, coalitions and agents are matched by them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pacore.arrays import Floats, as_floats
from pacore.coalitions import Agents, agent_names, check_table_size, label, split_label
from pacore.errors import InputError, listing
from pacore.files.names import matching_key, name_key, name_order
from pacore.games.base import EVERYONE
from pacore.games.extremes import Table
from pacore.games.observations import players_and_names
from pacore.labels import column_labels, is_frame, row_labels

Columns = list[tuple[Any, Any]]  # each column's label and entries


def as_table(values: Any) -> Table:
    if np.ma.is_masked(values):
        values = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
    is_real = isinstance(values, np.ndarray) and values.dtype.kind in "fiu"
    table = np.asarray(values) if is_real else as_floats(values, "The samples")
    if table.shape == (0,):
        return table.reshape(0, 4)  # so that the message is about the missing rows
    if table.ndim != 2:
        raise InputError(f"The samples have shape {table.shape}; give one row of 2^N values per sample.")
    return table


def one_table(values: Any, agents: Agents | None, owner: str | None = None) -> tuple[Table, Agents | None]:
    """The samples of everyone or of `owner` in bitmask order, and the agents."""
    if (columns := _columns(values)) is None:
        return as_table(values), agents
    names = _names([columns], agents)
    if (observers := _observers(columns, names)) is None:
        return _in_bitmask_order(columns, names), names
    if owner is None:
        raise InputError(
            "The samples have an observer column, so they are private. Use SampledGame.private, or drop that "
            "column if every agent saw every row."
        )
    return _in_bitmask_order(columns, names)[observers == _place(owner, names)], names


def private_tables(values: Any, agents: Agents | None) -> tuple[list[Table], Agents | None]:
    """Each agent's samples in bitmask order, from a list, a mapping or one frame with an observer column."""
    if is_frame(values) and (columns := _columns(values)) is not None:
        names = _names([columns], agents)
        if (observers := _observers(columns, names)) is not None:
            table = _in_bitmask_order(columns, names)
            return [table[observers == i] for i in range(len(names))], names
    if is_frame(values) or not isinstance(values, Iterable):
        raise InputError(
            "Private samples are a list or a mapping with one table per agent, or one frame with an observer "
            "column. If every agent saw every row, use SampledGame.shared."
        )
    tables = list(values.values() if isinstance(values, Mapping) else values)
    labelled = [_columns(table) for table in tables]
    by_label = [columns for columns in labelled if columns is not None]
    if not isinstance(values, Mapping) and not by_label:
        return [as_table(table) for table in tables], agents
    if isinstance(values, Mapping) and not _are_named(agents):
        names = agent_names(values, len(values))
        agent_names(agents, len(names))
    else:
        names = _names(by_label, agents)
    # Something is still matched by position, and labels in an order of their own do not say by which.
    positional = len(by_label) < len(tables) or not isinstance(values, Mapping)
    if positional and not _are_named(agents) and list(names) != name_order(names):
        raise InputError(
            f"The agents' order could be {listing(names)} or {listing(name_order(names))}. Give agents=."
        )
    owners = [_place(key, names) for key in values] if isinstance(values, Mapping) else range(len(tables))
    if sorted(owners) != list(range(len(names))):
        raise InputError(f"There are {len(tables)} tables; give one for each of {listing(names)}.")
    ordered = {}
    for owner, table, own in zip(owners, tables, labelled, strict=True):
        ordered[owner] = as_table(table) if own is None else _in_bitmask_order(own, names)
        if own is not None and (seen_by := _observers(own, names)) is not None and (seen_by != owner).any():
            raise InputError(f"The table of {names[owner]} holds another observer's rows; give her own only.")
    return [ordered[i] for i in range(len(names))], names


def coalition_columns(tables: Mapping[int, Table], agents: Sequence[str]) -> dict[str, Any]:
    """The reverse: a column for each coalition, after one for the observer if the samples are private."""
    values, columns = np.concatenate(list(tables.values())), {}
    if EVERYONE not in tables:
        columns["observer"] = np.repeat(agents, [len(table) for table in tables.values()])
    masks = sorted(range(1, values.shape[1]), key=int.bit_count)
    return columns | {label(mask, agents): values[:, mask] for mask in masks}


def _columns(values: Any) -> Columns | None:
    """The labelled columns of a frame, a mapping or a list of labelled rows; None if there are no labels."""
    if isinstance(values, Mapping):
        return [(title, np.atleast_1d(column)) for title, column in values.items()]
    if isinstance(values, list | tuple) and values:
        first = values[0]
        if not isinstance(first, Mapping) and row_labels(first) is None:
            return None
        if any(not hasattr(row, "keys") or set(row.keys()) != set(first.keys()) for row in values):
            raise InputError(
                "The samples' labels differ from row to row; give every row the same coalitions."
            )
        return [(title, np.array([row[title] for row in values])) for title in first.keys()]  # noqa: SIM118
    if not is_frame(values) or column_labels(values) in (None, list(map(str, range(values.shape[1])))):
        return None
    if hasattr(values, "iloc"):
        named = [name for name in values.index.names if name is not None and _kind(name) == "observer"]
        values = values.reset_index(named) if named else values
        return [(title, column.to_numpy()) for title, column in values.items()]
    return [(column.name, column.to_numpy()) for column in values.get_columns()]


def _members(title: object, agents: Sequence[str] = ()) -> list[str]:
    if isinstance(title, Iterable) and not isinstance(title, str):
        # pandas pads the shorter tuples among a frame's labels with NaN.
        return [str(name) for name in title if name == name and name not in (None, "")]
    return [str(title)] if str(title) in agents else split_label(str(title))


def _kind(title: object) -> str:
    """What a column holds, if its label is no agent's name."""
    from pacore.files.games.forms import OBSERVER, SAMPLE

    key = name_key(str(title))
    return "observer" if key in OBSERVER else "id" if key in (*SAMPLE, "index", "unnamed: 0") else "values"


def _are_named(agents: Agents | None) -> bool:
    return agents is not None and not isinstance(agents, Integral)


def _names(tables: Sequence[Columns], agents: Agents | None) -> tuple[str, ...]:
    """The caller's names, or those in the labels, in the order of the single agents' columns."""
    if agents is not None and _are_named(agents):
        return players_and_names(agents)[1]
    groups = [_members(title) for columns in tables for title, _ in columns]
    joined = [name for group in groups if len(group) > 1 for name in group]
    inside = set(map(name_key, joined))
    singles = [group[0] for group in groups if len(group) == 1]
    singles = [name for name in singles if (name_key(name) in inside if joined else _kind(name) == "values")]
    if not joined and len(set(singles)) != 2:
        raise InputError(
            f"The columns {listing(singles)} name no coalition such as A+B. Name each column after its "
            "coalition, or give an array in bitmask order, such as frame.to_numpy()."
        )
    spelt: dict[str, str] = {}
    for name in singles + joined:
        spelt.setdefault(name_key(name), name)
    agent_names(agents, len(spelt))
    return tuple(spelt.values())


def _place(name: object, agents: Sequence[str]) -> int:
    key = matching_key(agents)
    keys = list(map(key, agents))
    if key(str(name)) not in keys:
        raise InputError(f"The samples name {name!r}, who is not among the agents {listing(agents)}.")
    return keys.index(key(str(name)))


def _observers(columns: Columns, agents: Sequence[str]) -> Any:
    """Each row's observer, or None if no column names them."""
    for title, entries in columns:
        if _kind(title) == "observer" and str(title) not in agents:
            names, codes = np.unique(entries.astype(str), return_inverse=True)
            return np.array([_place(name, agents) for name in names.tolist()], dtype=np.int64)[codes]
    return None


def _in_bitmask_order(columns: Columns, agents: Sequence[str]) -> Floats:
    """A coalition with no column is NaN, which the game refuses wherever it needs the value."""
    check_table_size(len(agents))
    key = matching_key(agents)
    bits, by_mask = {key(name): 1 << i for i, name in enumerate(agents)}, {}
    for title, entries in columns:
        group = [key(name) for name in _members(title, agents)]
        if unknown := [name for name in group if name not in bits]:
            if len(group) == 1 and _kind(title) != "values":
                continue
            raise InputError(
                f"The column {title!r} names {listing(unknown)}, and the agents are {listing(agents)}. Name "
                "each column after its coalition, like A+B, and drop any other."
            )
        if (mask := sum({bits[name] for name in group})) in by_mask or mask.bit_count() < len(group):
            raise InputError(
                f"The column {title!r} repeats a name or another column; give each coalition once."
            )
        by_mask[mask] = as_floats(entries, f"The column {title!r}")
    shapes = {entries.shape for entries in by_mask.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        raise InputError("Give a column for each coalition, all of one length, with one number per sample.")
    table = np.full((shape[0], 1 << len(agents)), np.nan)
    for mask, entries in by_mask.items():
        table[:, mask] = entries
    return table
