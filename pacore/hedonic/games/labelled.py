"""Values of pairs as callers label them: in mappings, series and frames, which are matched by name."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacore.errors import InputError, listing
from pacore.labels import column_labels, is_frame, labelled, places_of, row_labels

# What a table may call its columns.
AGENT = ("agent", "member", "name", "player", "student", "source", "from", "agent1")
PARTNER = ("partner", "other", "with", "target", "to", "agent2")
VALUE = ("value", "weight", "mean", "rating", "score")
COALITION = ("coalition", "group", "team", "cluster", "room", "label")

Edge = tuple[Any, Any, Any]


def column_called(frame: Any, titles: Sequence[str]) -> Any:
    """The frame's column with the first of these titles that it has, in any letter case; or None."""
    columns = {str(column).strip().lower(): column for column in frame.columns}
    return next((columns[title] for title in titles if title in columns), None)


def is_blank(cell: object) -> bool:
    """Whether this is an empty text, or how Python, NumPy or pandas spell a missing cell."""
    return cell == "" if isinstance(cell, str) else str(cell) in ("None", "nan", "<NA>", "NaT")


def _text_columns(frame: Any) -> list[Any]:
    """A column of names holds text throughout, and a column of numbers at most a filler such as "-"."""
    if len(set(frame.columns)) < len(frame.columns):
        raise InputError("The frame has two columns of one name; keep one.")
    return [column for column in frame.columns if all(isinstance(cell, str) for cell in frame[column])]


def named_rows(frame: Any, wanted: Collection[str] = ()) -> tuple[list[str] | None, Any]:
    """The names of a frame's rows, from a column or else from its index, and the frame without them."""
    column = next(iter(_text_columns(frame)), None)
    if column is None and str(column := column_called(frame, AGENT)) in wanted:
        column = None
    if column is None:
        return row_labels(frame, wanted or column_labels(frame) or ()), frame
    return [str(name) for name in frame[column]], frame[[each for each in frame.columns if each != column]]


def edges_in(values: Any) -> list[Edge] | None:
    """(agent, partner, value) triples, if the values are listed by pair rather than laid out as a matrix."""
    if is_frame(values):
        if getattr(getattr(values, "index", None), "nlevels", 1) == 2:
            values = values.reset_index(allow_duplicates=True)
        columns = [column_called(values, titles) for titles in (AGENT, PARTNER, VALUE)]
        if None in columns and len(values.columns) == 3 and len(texts := _text_columns(values)) == 2:
            columns = [*texts, *(column for column in values.columns if column not in texts)]
        if None in columns:
            return None
        return list(zip(*(values[column].to_list() for column in columns), strict=True))
    if not hasattr(values, "items") or hasattr(values, "nnz"):  # a sparse matrix may be a mapping too
        return None
    entries = list(values.items())
    if all(isinstance(key, tuple) and len(key) == 2 for key, _ in entries):
        return [(agent, partner, value) for (agent, partner), value in entries]
    rows = [(agent, labelled(row, f"The row of {agent!r}")) for agent, row in entries]
    if any(row is None for _, row in rows):
        return None
    introductions = [(agent, agent, 0.0) for agent, _ in rows]  # an agent may have an empty row
    return introductions + [(agent, *entry) for agent, row in rows for entry in (row or {}).items()]


def named_matrix(values: Any, name: str, wanted: Collection[str] = ()) -> tuple[list[str] | None, Any]:
    """A matrix's names, if it has any, and its cells with the columns in the order of the rows.

    Names on one side serve for both.
    """
    if isinstance(values, Mapping) and not hasattr(values, "nnz"):
        return [str(agent) for agent in values], list(values.values())
    if not is_frame(values):
        return None, values
    rows, numbers = named_rows(values, wanted)
    columns, cells = column_labels(numbers, rows or wanted), numbers.to_numpy()
    if rows is None or columns is None:
        return rows or columns, cells
    if odd := sorted(set(rows) ^ set(columns)):
        raise InputError(
            f"{name} has rows and columns that differ in {listing(odd)}. Give both the agents' names, or "
            "give the columns agent, partner and value."
        )
    return rows, cells[:, places_of(rows, columns, name)]


def pair_table(values: Any, agents: Sequence[str], name: str, *, mirrored: bool) -> Any:
    """Labelled values as a table in the order of `agents`, with NaN for a pair that is not listed.

    If `mirrored`, a pair that is listed from one side has that value from both.
    """
    if (edges := edges_in(values)) is None:
        names, cells = named_matrix(values, name, agents)
        if names is None:
            return cells
        order, cells = places_of(agents, names, name), np.asarray(cells, dtype=object)
        return cells[np.ix_(order, order)] if cells.shape == (len(order),) * 2 else cells
    position = {agent: i for i, agent in enumerate(agents)}
    if unknown := sorted({str(end) for edge in edges for end in edge[:2]} - position.keys()):
        raise InputError(f"{name} names unknown agents: {listing(unknown)}. Check their spelling.")
    table: NDArray[Any] = np.full((len(agents),) * 2, np.nan, dtype=object)
    listed = np.zeros(table.shape, dtype=bool)
    for agent, partner, value in edges:
        i, j = position[str(agent)], position[str(partner)]
        if i == j or is_blank(value):
            continue
        if listed[i, j] and table[i, j] != value:
            raise InputError(f"{name} gives {agents[i]!r} two values of {agents[j]!r}; keep one.")
        table[i, j], listed[i, j] = value, True
    return np.where(listed, table, table.T) if mirrored else table
