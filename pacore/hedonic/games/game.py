"""Symmetric additively separable hedonic games: an agent's utility is the sum of her values of her mates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from pacore.arrays import Floats, Ints, as_floats
from pacore.coalitions import Agents, agent_names
from pacore.display import Result
from pacore.errors import InputError
from pacore.hedonic.checks import MAX_AGENTS, check_size, first_of, names_of
from pacore.hedonic.games.labelled import edges_in, is_blank, named_matrix
from pacore.labels import is_frame, places_of

# One n by n table of this many agents takes 200 MB.
MAX_DENSE_AGENTS = 5_000

# Two sides of a pair that differ by less than this fraction are one value, computed in two ways.
_ROUNDING = 1e-12
# Sums of such values stay finite.
_LARGEST_VALUE = 1e150


@dataclass(frozen=True, eq=False, repr=False)
class Game(Result):
    """The value of each pair to both of its members. Build one with `Game.of` or `Game.from_edges`.

    >>> game = Game.from_edges([("Ana", "Bo", 0.9), ("Bo", "Cy", -0.6)])
    >>> game
    Game(3 agents, 2 valued pairs)
    >>> game.to_frame().rows()
    [('Ana', 'Bo', 0.9), ('Bo', 'Cy', -0.6)]
    """

    values: sparse.csr_array
    names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, values: Any, agents: Agents | None = None) -> "Game":
        """From a symmetric matrix (dense, scipy.sparse or a frame), or from any form of `from_edges`.

        Names in `values` are kept, and `agents` then sets their order. Otherwise `agents` names the rows.
        The diagonal affects no choice, and is ignored.

        >>> Game.of({"Ana": {"Bo": 0.9}, "Cy": {"Bo": -0.6}}).agents
        ('Ana', 'Cy', 'Bo')
        """
        if isinstance(values, Game):
            return values if agents is None else values._named(names_of(agents, values.size))
        if isinstance(values, str | PathLike):
            raise InputError(f"The values are the text {str(values)!r}; open a file with `read_game`.")
        if (edges := edges_in(values)) is not None:
            return cls.from_edges(edges, agents)
        wanted = names_of(agents) if isinstance(agents, Iterable) else ()
        labels, cells = named_matrix(values, "The matrix of values", wanted)
        table: Any = cells if sparse.issparse(cells) else as_floats(cells, "The values")
        if table.ndim != 2 or table.shape[0] != table.shape[1] or table.shape[0] == 0:
            raise InputError(f"The values have shape {table.shape}; give one row and one column per agent.")
        n = table.shape[0]
        check_size(n, MAX_AGENTS, "a hedonic game")
        if agents is not None:
            names = names_of(wanted or agents, n)
        if labels is not None and wanted:
            order = places_of(wanted, labels, "The matrix of values")
            table = table[np.ix_(order, order)]
        elif labels is not None:
            names = names_of(labels, n)
        unnamed = agents is None and labels is None  # millions of default names are made only on demand
        return cls(_without_diagonal(sparse.csr_array(table)), None if unnamed else names)._symmetric()

    @classmethod
    def from_edges(cls, edges: Any, agents: Agents | None = None) -> "Game":
        """From (agent, partner, value) triples. A pair may be listed from either side or from both.

        A frame with those three columns serves too, and so do {(agent, partner): value} and
        {agent: {partner: value}}. A pair that is not listed is worth 0. `agents` fixes the order, and may add
        agents with no edge.
        """
        if (listed := edges_in(edges)) is None and (is_frame(edges) or isinstance(edges, Mapping)):
            raise InputError("Give edges as the columns agent, partner and value, or a matrix to `Game.of`.")
        try:
            triples = [(agent, partner, value) for agent, partner, value in listed or edges]
        except (TypeError, ValueError):
            raise InputError("Give each edge as (agent, partner, value).") from None
        if any(is_blank(agent) or is_blank(partner) for agent, partner, _ in triples):
            raise InputError("An edge lacks its agent or its partner; list those with no edge in `agents`.")
        rows = [(str(agent), str(partner), value) for agent, partner, value in triples]
        mentioned = dict.fromkeys(name for row in rows for name in row[:2])
        names = names_of(mentioned if agents is None else agents)
        position = {name: i for i, name in enumerate(names)}
        for name in mentioned:
            if name not in position:
                raise InputError(f"An edge names the unknown agent {name!r}; add her to the agents.")
        ends = [(position[agent], position[partner]) for agent, partner, _ in rows]
        first, second = np.array(ends, dtype=np.int64).reshape(-1, 2).T
        return cls.from_pairs(first, second, as_floats([row[2] for row in rows], "The values"), names)

    @classmethod
    def from_pairs(cls, first: Ints, second: Ints, values: Floats, agents: tuple[str, ...]) -> "Game":
        """`from_edges` for arrays of positions in `agents`."""
        n = len(agents)
        keys = np.minimum(first, second) * n + np.maximum(first, second)
        order = np.argsort(keys)
        order = order[(first != second)[order]]
        keys, values = keys[order], values[order]
        new = np.diff(keys, prepend=-1) != 0
        if (k := first_of(~new & _differ(values, np.roll(values, 1)))) is not None:
            i, j = divmod(int(keys[k]), n)
            raise InputError(
                f"The pair {agents[i]!r}, {agents[j]!r} has two values, {values[k - 1]} and {values[k]}. "
                "The game must be symmetric: give each pair one value."
            )
        upper = sparse.csr_array((values[new], np.divmod(keys[new], max(n, 1))), shape=(n, n))
        return cls.of(upper + upper.T, agents)

    @property
    def size(self) -> int:
        return int(self.values.shape[0])

    @cached_property
    def agents(self) -> tuple[str, ...]:
        return self.names or agent_names(None, self.size)

    def dense(self) -> Floats:
        """The values as an n by n array, in the order of `agents`."""
        check_size(self.size, MAX_DENSE_AGENTS, "a dense table", "Use `stable_partition`, which needs none.")
        return np.ascontiguousarray(self.values.toarray())

    def __repr__(self) -> str:
        return f"Game({self.size} agents, {self.values.nnz // 2} valued pairs)"

    def _columns(self) -> dict[str, Any]:
        pairs, names = sparse.triu(self.values, format="coo"), np.array(self.agents)
        return {"agent": names[pairs.row], "partner": names[pairs.col], "value": pairs.data}

    def _named(self, names: tuple[str, ...]) -> "Game":
        """In another order, if these are the game's own names; otherwise renamed."""
        if self.names is None or set(names) != set(self.names):
            return Game(self.values, names)
        order = places_of(names, self.names, "agents")
        return Game(self.values[order][:, order].sorted_indices(), names)

    def _symmetric(self) -> "Game":
        values = self.values
        if not np.abs(values.data).max(initial=0.0) <= _LARGEST_VALUE:
            entries = values.tocoo()
            k = np.argmin(np.abs(entries.data) <= _LARGEST_VALUE)
            raise InputError(
                f"The pair {self.agents[entries.row[k]]!r}, {self.agents[entries.col[k]]!r} has the value "
                f"{entries.data[k]}; give a finite number below {_LARGEST_VALUE:g} in size."
            )
        mirror = values.T.tocsr()
        if np.array_equal(values.indices, mirror.indices) and np.array_equal(values.data, mirror.data):
            return self
        rows, columns = (values - mirror).nonzero()
        there, back = values[rows, columns], mirror[rows, columns]
        if _differ(there, back).any():
            k = np.argmax(_differ(there, back))
            agent, partner = self.agents[rows[k]], self.agents[columns[k]]
            raise InputError(
                f"Agent {agent!r} values {partner!r} at {there[k]}, and {partner!r} values {agent!r} at "
                f"{back[k]}. The game must be symmetric: give each pair one value."
            )
        return Game((values + mirror) / 2, self.names)


def _differ(one: Floats, other: Floats) -> Any:
    return ~np.isclose(one, other, rtol=_ROUNDING, atol=0.0)


def _without_diagonal(matrix: sparse.csr_array) -> sparse.csr_array:
    """A copy in canonical form."""
    entries = as_floats(matrix.data, "The values")
    values = sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)
    values.sum_duplicates()
    if values.diagonal().any():
        values.data[values.indices == values.tocoo(copy=False).row] = 0
    if not values.data.all():
        values.eliminate_zeros()
    return values
