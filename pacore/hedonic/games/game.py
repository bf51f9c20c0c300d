"""Symmetric additively separable hedonic games: an agent's utility is the sum of her values of her mates."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pacore.arrays import Floats, Ints, as_floats
from pacore.coalitions import agent_names
from pacore.errors import InputError

MAX_AGENTS = 20_000_000
# One n by n table of this many agents takes 200 MB.
MAX_DENSE_AGENTS = 5_000

# Two sides of a pair that differ by less than this fraction are one value, computed in two ways.
_ROUNDING = 1e-12
# Sums of such values stay finite.
_LARGEST_VALUE = 1e150


def check_size(agents: int, limit: int, job: str, remedy: str = "Use fewer agents.") -> None:
    if agents > limit:
        raise InputError(f"There are {agents:,} agents, and {job} takes at most {limit:,}. {remedy}")


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """The value of each pair to both of its members. Build one with `Game.of` or `Game.from_edges`."""

    values: sparse.csr_array
    names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, values: Any, agents: Iterable[object] | None = None) -> "Game":
        """From a symmetric matrix, dense or scipy.sparse. The diagonal affects no choice, and is ignored."""
        if isinstance(values, Game):
            return values if agents is None else cls(values.values, agent_names(agents, values.size))
        table: Any = values if sparse.issparse(values) else as_floats(values, "The values")
        if table.ndim != 2 or table.shape[0] != table.shape[1] or table.shape[0] == 0:
            raise InputError(f"The values have shape {table.shape}; give one row and one column per agent.")
        check_size(table.shape[0], MAX_AGENTS, "a hedonic game")
        names = None if agents is None else agent_names(agents, table.shape[0])
        return cls(_without_diagonal(sparse.csr_array(table)), names)._symmetric()

    @classmethod
    def from_edges(
        cls, edges: Iterable[tuple[object, object, float]], agents: Iterable[object] | None = None
    ) -> "Game":
        """From (agent, partner, value) triples. A pair may be listed from either side or from both.

        A pair that is not listed is worth 0. `agents` fixes the order, and may add agents with no edge.
        """
        try:
            rows = [(str(agent), str(partner), value) for agent, partner, value in edges]
        except (TypeError, ValueError):
            raise InputError("Give each edge as (agent, partner, value).") from None
        mentioned = dict.fromkeys(name for row in rows for name in row[:2])
        listed = list(mentioned if agents is None else agents)
        names = agent_names(listed, len(listed))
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
        for k in np.flatnonzero(~new & _differ(values, np.roll(values, 1)))[:1]:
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
        check_size(self.size, MAX_DENSE_AGENTS, "a dense table", "Use `stable_partition`, which needs none.")
        return np.ascontiguousarray(self.values.toarray())

    def __repr__(self) -> str:
        return f"Game({self.size} agents, {self.values.nnz // 2} valued pairs)"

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
        for k in np.flatnonzero(_differ(there, back))[:1]:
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
