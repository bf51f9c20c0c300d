"""A game from an edge list or a matrix."""

import numpy as np

from pacore.errors import InputError, listing
from pacore.files import Table, read_table
from pacore.files.names import name_key, name_order
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.hedonic.checks import check_path
from pacore.hedonic.games.game import Game
from pacore.hedonic.games.labelled import AGENT, PARTNER, VALUE
from pacore.hedonic.reading.columns import NO_PARTNER, located, pairs_in, refuse_rows, without_footer
from pacore.saving import FilePath

_NO_VALUE = "is no value; give one, or 0"


def read_game(path: FilePath, options: ReadOptions = DEFAULTS) -> Game:
    """A game from an edge list (agent, partner, value) or a matrix. Its agents come in name order.

    The file is CSV, TSV, xlsx or Parquet. `options` settles what it leaves open, such as its decimal mark.

    >>> from pathlib import Path
    >>> _ = Path("friends.csv").write_text("agent,partner,value\\nBo,Ana,0.9\\nBo,Cy,-0.6\\n")
    >>> read_game("friends.csv").agents
    ('Ana', 'Bo', 'Cy')
    """
    check_path(path, "The game")
    table = read_table(path, options, (*AGENT, *PARTNER, *VALUE))
    row_names = _row_names(table)
    columns = _edge_columns(table) if row_names is None else None
    try:
        return _from_matrix(table, row_names) if columns is None else _from_edges(table, *columns)
    except InputError as error:
        raise located(error, path) from None


def _row_names(table: Table) -> int | None:
    """The column of a matrix that repeats the names of its columns of numbers."""
    if not table.has_header or len(table) >= len(table.header):
        return None
    titles = [*map(name_key, table.header)]
    for j in range(len(titles)):
        if j == 0 or table.kind(j) == "text":
            rows = {*map(name_key, table.text(j, missing=True))}
            others = [k for k, title in enumerate(titles) if k != j and title not in rows]
            named = len(titles) - 1 - len(others) == len(table) and rows <= {*titles[:j], *titles[j + 1 :]}
            if named and all(table.kind(k) != "number" for k in others):
                return j
    return None


def _edge_columns(table: Table) -> tuple[int, int, int] | None:
    """The columns of agents, partners and values: by name, or else by what they hold."""
    agent, partner, value = table.find(*AGENT), table.find(*PARTNER), table.find(*VALUE)
    if agent is not None and partner is not None and value is not None:
        return agent, partner, value
    if len(table.header) != 3:
        return None
    texts = [j for j in range(3) if table.kind(j) == "text"]
    if len(texts) == 2:
        return texts[0], texts[1], 3 - sum(texts)
    # Up to four rows of three numbers may as well be a matrix, with or without numbers for names.
    if not texts and not table.has_header and len(table) > 4:
        ends = table.matrix([0, 1])
        return (0, 1, 2) if ((ends >= 0) & (ends == np.rint(ends))).all() else None
    return None


def _from_edges(table: Table, agent: int, partner: int, value: int) -> Game:
    table = without_footer(table, partner)
    names, first, second = pairs_in(table, agent, partner, value)
    values = table.numbers(value, missing=True)
    paired = second >= 0  # a row with no partner only introduces its agent
    refuse_rows(table, first < 0, agent, "is not allowed here; name the agent")
    refuse_rows(table, ~paired & (np.nan_to_num(values) != 0), value, NO_PARTNER)
    refuse_rows(table, paired & (first != second) & np.isnan(values), value, _NO_VALUE)
    return Game.from_pairs(first[paired], second[paired], values[paired], names)


def _from_matrix(table: Table, row_names: int | None) -> Game:
    width, n = len(table.header), len(table)
    titles = table.header if table.has_header else tuple(str(j + 1) for j in range(width))
    if row_names is not None:
        rows = [*map(name_key, table.text(row_names))]
    elif width == n and table.kind(0) != "text":
        rows = [*map(name_key, titles)]
    else:
        strangers = {*map(name_key, table.text(0, missing=True))} ^ {*map(name_key, titles[1:])}
        wide = table.has_header and width > 3
        hint = f" Rows and columns differ in {listing(sorted(strangers))}." if wide else ""
        raise InputError(
            f"{table.path} is neither an edge list with the columns agent, partner and value, nor a square "
            f"matrix with the same names on its rows and columns.{hint}"
        )
    row_of = {key: i for i, key in enumerate(rows)}
    column_of = {title: j for j, title in enumerate(titles) if j != row_names and name_key(title) in row_of}
    if len(row_of) < n or "" in row_of:
        raise InputError("Each agent needs a name of her own.")
    agents = name_order(column_of)
    order, columns = [row_of[name_key(name)] for name in agents], [column_of[name] for name in agents]
    values = table.matrix(columns, missing=True)[order]
    values = np.where(np.isnan(values), values.T, values)
    np.fill_diagonal(values, 0.0)
    for k in np.flatnonzero(np.isnan(values).any(axis=0)):
        unknown = np.isnan(values[np.argsort(order), k]) & ~table.blank(columns[k])
        refuse_rows(table, unknown, columns[k], _NO_VALUE)
    return Game.of(np.nan_to_num(values), agents)
