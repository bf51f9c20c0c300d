"""A game given as tables of samples."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import MAX_VALUE, Floats, Ints
from pacore.coalitions import Agents, agent_count, agent_names, check_table_size, indicators, label, members
from pacore.compiled import on_all_cores
from pacore.display import frame
from pacore.errors import InputError, argument
from pacore.games.archive import Terms, save_archive
from pacore.games.base import EVERYONE, Rows
from pacore.games.copies import MOST_COMPARED, refuse_copies, row_codes
from pacore.games.declarations import Allowed, Coalitions, check_several, checked_grand, declared_masks
from pacore.games.evaluation import Evaluator, ValueFunction
from pacore.games.extremes import Table, is_native, raise_to_maxima, row_chunks
from pacore.games.fingerprint import Fingerprint, name_order, row_digests
from pacore.games.frames import as_table, coalition_columns, one_table, private_tables
from pacore.games.observations import Samples, by_observer, players_and_names
from pacore.games.tabulated import TabulatedGame, hide_unseen, masks_of, reordered, sees
from pacore.saving import FilePath
from pacore.scan import worst_per_sample

MAX_SAMPLES = 10**8

# Smaller tables are copied, so that a caller may reuse the arrays. Larger ones must stay as they are.
_COPIED_ENTRIES = 1 << 24

# Two agents' samples are compared on this many of the coalitions that both see.
_COMPARED_COALITIONS = 16


class SampledGame(TabulatedGame):
    """Samples of every coalition's value. Make one with `shared`, `private` or `from_function`.

    An array's row has 2^N entries in bitmask order: bit i of the index is agent i, and entry 0 is ignored.
    A pandas or polars frame names each column's coalition, as in "A+B". All three take these keywords:

    - `agents`: the names, or their number. By default a frame's own, or "1" to "N".
    - `grand_value`: a fixed value for all agents together, in place of each sample's own.
    - `cost`: the values are costs, so that an allocation says what each agent pays.
    - `certain`, `forbidden`: coalitions such as "A+B" whose value never varies, or that cannot form.
    - `allowed`: the only coalitions that can form besides single agents, as a list or a predicate.

    >>> SampledGame.shared({"A": [1.0, 1.4], "B": [2.0, 1.7], "A+B": [5, 5]})
    <SampledGame: 2 agents, 2 shared samples of profits>
    """

    def __init__(
        self,
        tables: Sequence[ArrayLike],
        private: bool,
        *,
        agents: Agents | None = None,
        grand_value: float | None = None,
        cost: bool = False,
        certain: Coalitions = (),
        forbidden: Coalitions = (),
        allowed: Allowed = None,
    ) -> None:
        arrays = [as_table(table) for table in tables]
        self._is_small = sum(array.size for array in arrays) <= _COPIED_ENTRIES
        if self._is_small:
            arrays = [np.array(array, dtype=np.float64, order="C") for array in arrays]
        if not arrays or (private and len(arrays) < 2):
            raise InputError("Private samples need one array per agent, and at least two agents.")
        count = len(arrays) if private else agent_count(arrays[0].shape[1])
        check_several(count)
        self.agents, self.cost = agent_names(agents, count), bool(cost)
        self._tables = dict(zip(range(count) if private else [EVERYONE], arrays, strict=True))
        self.certain, self.forbidden = declared_masks(certain, forbidden, allowed, self.agents)
        for observer in self._tables:
            self._check_shape(observer)
        self._number_samples()
        self.grand = self.sign * self._grand_values(grand_value)
        self.given_grand_value = None if grand_value is None else float(grand_value)
        self.envelope  # noqa: B018  # the pass that finds it also refuses bad values
        self._check_certain()
        if private:
            refuse_copies(self.agents, self._seen_by_both)

    @classmethod
    def shared(
        cls,
        values: Any,
        *,
        agents: Agents | None = None,
        grand_value: float | None = None,
        cost: bool = False,
        certain: Coalitions = (),
        forbidden: Coalitions = (),
        allowed: Allowed = None,
    ) -> Self:
        """Every agent saw every row of `values`: a (K, 2^N) array, or columns named by coalition."""
        table, agents = one_table(values, agents)
        return cls(
            [table],
            False,
            agents=agents,
            grand_value=grand_value,
            cost=cost,
            certain=certain,
            forbidden=forbidden,
            allowed=allowed,
        )

    @classmethod
    def private(
        cls,
        values: Any,
        *,
        agents: Agents | None = None,
        grand_value: float | None = None,
        cost: bool = False,
        certain: Coalitions = (),
        forbidden: Coalitions = (),
        allowed: Allowed = None,
    ) -> Self:
        """Each agent drew her own samples, independently of the others. Coalitions without her are ignored.

        `values` holds one table per agent, in a list or by name, or is one frame with an observer column.
        """
        tables, agents = private_tables(values, agents)
        return cls(
            tables,
            True,
            agents=agents,
            grand_value=grand_value,
            cost=cost,
            certain=certain,
            forbidden=forbidden,
            allowed=allowed,
        )

    @classmethod
    def from_function(
        cls,
        value: ValueFunction,
        samples: Samples,
        agents: Agents,
        *,
        grand_value: float | None = None,
        cost: bool = False,
        certain: Coalitions = (),
        forbidden: Coalitions = (),
        allowed: Allowed = None,
        executor: Executor | None = None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Tabulate `value(coalition, sample)`, where `coalition` is a tuple of entries of `agents`.

        `samples` is one collection that all share, or a mapping from each agent to her own. A frame's samples
        are its rows. With `agents=N` the function gets positions from 0, and results name them "1" to "N".

        With an `executor`, its workers make the calls. With a `checkpoint` file, finished samples are kept
        there, and the same call goes on from them after a failure.

        >>> SampledGame.from_function(lambda group, wind: max(len(group) * wind - 1, 0), [0.8, 1.5], agents=3)
        <SampledGame: 3 agents, 2 shared samples of profits>
        """
        if not callable(value):
            raise InputError(f"value is a {type(value).__name__}; give a function value(coalition, sample).")
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(f"executor is {executor!r}; give a concurrent.futures.Executor.")
        players, names = players_and_names(agents)
        check_table_size(len(names))
        known, banned = (
            each.tolist() for each in declared_masks(certain, forbidden, allowed, names, players)
        )
        skipped = frozenset(banned if checked_grand(grand_value) is None else [*banned, 2 ** len(names) - 1])
        held = by_observer(samples, players, names)
        return cls(
            Evaluator(value, players, names, skipped).tables(held, executor, checkpoint),
            isinstance(samples, Mapping),
            agents=names,
            grand_value=grand_value,
            cost=cost,
            certain=[members(mask, names) for mask in known],
            forbidden=[members(mask, names) for mask in banned],
        )

    def save(self, path: FilePath) -> None:
        """Write the whole game to a .npz file, which `pacore.read_game` and the commands open."""
        certain, forbidden = (
            tuple(members(mask, self.agents) for mask in masks) for masks in (self.certain, self.forbidden)
        )
        terms = Terms(self.agents, self.is_private, self.cost, self.given_grand_value, certain, forbidden)
        save_archive(path, list(self._tables.values()), terms)

    def to_frame(self, library: str = "polars") -> Any:
        """A "polars" or "pandas" frame with a row for each sample and a column for each coalition."""
        columns = coalition_columns(self._tables, self.agents)
        return frame(columns | {"+".join(self.agents): self.sign * self.grand}, library)

    def worth(self, samples: Ints, members: Floats) -> Floats:
        masks, values = masks_of(members), np.empty(len(samples))
        for observer, places, rows in self._by_observer(samples):
            values[places] = self._tables[observer][rows, masks[places]]
        return self.sign * values

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        count = min(count, 2 ** len(self.agents) - 2)
        masks, excesses = np.empty((len(samples), count), dtype=np.int64), np.empty((len(samples), count))
        for observer, places, rows in self._by_observer(samples):
            table = self._tables[observer]
            in_place = is_native(table) and not len(self.forbidden)
            for part in [slice(None)] if in_place else row_chunks(len(rows), table.shape[1]):
                at, chunk = places[part], rows[part]
                values = table if in_place else self._cleaned(table[chunk])
                chunk = chunk if in_place else np.arange(len(chunk))
                masks[at], excesses[at] = worst_per_sample(
                    values, chunk, payoffs[at], above[at].min(), count, sign=self.sign, member=observer
                )
        found = excesses > above[:, None]
        sources, members = samples[np.nonzero(found)[0]], indicators(masks[found], len(self.agents))
        return Rows(sources, members, self.worth(sources, members))

    def maxima(self, observer: int) -> Floats:
        return self._largest([observer])

    @cached_property
    def envelope(self) -> Floats:
        return self._largest(self.holders)

    def best_samples(self, observer: int, masks: Ints) -> tuple[Ints, Floats]:
        table, best = self._tables[observer], np.empty(len(masks), dtype=np.int64)
        for part in row_chunks(len(masks), len(table)):
            columns = np.take(table, masks[part], axis=1)
            best[part] = columns.argmin(axis=0) if self.cost else columns.argmax(axis=0)
        return self._first[observer] + best, self.sign * table[best, masks].astype(np.float64)

    def profits(self, sample: int) -> Floats:
        observer = int(self.observers[sample])
        row = self._tables[observer][sample - self._first[observer]]
        return self._proper(self.sign * row.astype(np.float64), observer)

    def profit_rows(self, samples: Ints) -> Floats:
        """`profits` of several samples."""
        profits = np.empty((len(samples), 2 ** len(self.agents)))
        for observer, places, rows in self._by_observer(samples):
            own = np.multiply(self._tables[observer][rows], self.sign, dtype=np.float64, order="C")
            profits[places] = self._proper(own, observer)
        return profits

    def shard(self, samples: Ints) -> "SampledGame":
        shard = copy.copy(self)
        kept = ("agents", "cost", "certain", "forbidden", "given_grand_value", "_is_small")
        shard.__dict__ = {name: getattr(self, name) for name in kept} | {"grand": self.grand[samples]}
        shard._tables = {who: self._tables[who][rows] for who, _, rows in self._by_observer(samples)}
        shard._number_samples()
        return shard

    @cached_property
    def fingerprint(self) -> Fingerprint:
        digests = (self._digests(who, columns) for who, columns in self._columns_that_count())
        return Fingerprint.of(self.agents, [each for own in digests for each in own])

    def canonical(self) -> "SampledGame":
        return self._sorted if self._is_small and self.record is None else self

    @cached_property
    def _sorted(self) -> "SampledGame":
        """Rows sorted by a generic weighted sum, which renumbering, rescaling and negated costs all keep."""
        orders = []
        for who, columns in self._columns_that_count():
            weights = self.sign * (1 + np.sin(np.arange(len(columns)) ** 2.0) / 2)
            key = np.einsum("kj,j->k", np.take(self._tables[who], columns, axis=1), weights)
            orders.append(self._first[who] + np.lexsort((self.grand[self.observers == who], key)))
        game = self.shard(np.concatenate(orders))
        game.given_places, game._is_small = np.concatenate(orders), False
        game.envelope, game.fingerprint = self.envelope, self.fingerprint
        return game

    def _columns_that_count(self) -> Iterator[tuple[int, Ints]]:
        """Each observer and her allowed proper coalitions, whatever the order of the agents."""
        columns = reordered(np.arange(2 ** len(self.agents)), name_order(self.agents))[1:-1]
        columns = columns[~np.isin(columns, self.forbidden)]
        return ((who, columns[sees(who, columns)]) for who in self._tables)

    def _digests(self, observer: int, columns: Ints) -> list[bytes]:
        """One per sample, of the entries in `columns` and the grand value. What is ignored does not count."""
        table, tag = self._tables[observer], "" if observer == EVERYONE else self.agents[observer]
        grand = self.sign * self.grand[self.observers == observer, None] + 0.0
        as_stored = len(columns) == table.shape[1] - 2 and (np.diff(columns) == 1).all()

        def part(start: int, stop: int) -> list[bytes]:
            found = []
            for chunk in row_chunks(stop - start, 4 * table.shape[1]):
                rows = table[start:stop][chunk]
                seen = rows[:, 1:-1] if as_stored else np.take(rows, columns, axis=1)
                found += row_digests(tag, seen, grand[start:stop][chunk])
            return found

        work = table.size if len(columns) > 4096 else 0  # short rows would queue for the interpreter
        return [each for own in on_all_cores(part, len(table), work) for each in own]

    def _largest(self, observers: Sequence[int]) -> Floats:
        largest = np.full(2 ** len(self.agents), -np.inf)
        for who in observers:
            raise_to_maxima(largest, self._tables[who], self.sign, 0 if who == EVERYONE else 1 << who)
        if self._proper(largest, EVERYONE).max() == np.inf:
            mask = int(largest.argmax())
            for who in observers:
                if who == EVERYONE or mask >> who & 1:
                    self._check_column(who, mask)
        return largest

    def _number_samples(self) -> None:
        sizes = [len(table) for table in self._tables.values()]
        self.observers = np.repeat(list(self._tables), sizes)
        self._first = dict(zip(self._tables, np.cumsum([0, *sizes[:-1]]).tolist(), strict=True))

    def _by_observer(self, samples: Ints) -> list[tuple[int, Ints, Ints]]:
        """Each observer of these samples, their places in `samples`, and their rows in her table."""
        observers = self.observers[samples]
        groups = ((observer, np.flatnonzero(observers == observer)) for observer in self._tables)
        return [(who, places, samples[places] - self._first[who]) for who, places in groups if len(places)]

    def _cleaned(self, rows: Table) -> Floats:
        """A float copy in which no forbidden coalition can gain."""
        values = np.array(rows, dtype=np.float64, order="C")
        values[..., self.forbidden] = -self.sign * np.inf
        return values

    def _proper(self, profits: Floats, observer: int) -> Floats:
        hide_unseen(profits, observer)
        profits[..., self.forbidden] = -np.inf
        return profits

    def _whose(self, observer: int) -> str:
        return "the shared samples" if observer == EVERYONE else f"agent {self.agents[observer]}'s samples"

    def _check_shape(self, observer: int) -> None:
        rows, columns = self._tables[observer].shape
        if rows == 0:
            raise InputError(f"There is no row in {self._whose(observer)}; give at least one sample.")
        if rows > MAX_SAMPLES:
            raise InputError(
                f"There are {rows:,} rows in {self._whose(observer)}; the limit is {MAX_SAMPLES:,}."
            )
        if agent_count(columns) != len(self.agents):
            raise InputError(
                f"There are {columns} entries per row in {self._whose(observer)}; {len(self.agents)} agents "
                f"need 2^{len(self.agents)}. Give one array per agent, each in bitmask order."
            )

    def _grand_values(self, grand_value: float | None) -> Floats:
        if grand_value is not None:
            return np.full(len(self.observers), checked_grand(grand_value))
        for observer in self._tables:
            self._check_column(observer, 2 ** len(self.agents) - 1)
        return np.concatenate([table[:, -1] for table in self._tables.values()], dtype=np.float64)

    def _check_column(self, observer: int, mask: int) -> None:
        column = self._tables[observer][:, mask].astype(np.float64)
        row = int(np.argmin(np.abs(column) <= MAX_VALUE))
        if abs(column[row]) <= MAX_VALUE:
            return
        remedy = "Give a finite value there, or leave that sample out"
        if math.isfinite(column[row]):
            remedy = f"Values may reach {MAX_VALUE:g}; use a larger unit"
        elif mask == 2 ** len(self.agents) - 1:
            remedy += f", or give one value for all samples with {argument('grand_value')}"
        elif np.isnan(column).all():
            remedy = f"No sample has a value for it; give them, or declare it with {argument('forbidden')}"
        place = f"Coalition {label(mask, self.agents)} is {column[row]} in sample {row + 1}"
        raise InputError(f"{place} of {self._whose(observer)}. {remedy}.")

    def _check_certain(self) -> None:
        for mask in self.certain.tolist():
            seen = [
                table[:, mask] for who, table in self._tables.items() if who == EVERYONE or mask >> who & 1
            ]
            if np.ptp(np.concatenate(seen)) > 0:
                raise InputError(
                    f"Coalition {label(mask, self.agents)} is declared certain, but its value varies between "
                    f"samples. Leave it out of {argument('certain')}."
                )

    def _seen_by_both(self, i: int, j: int) -> tuple[Ints, Ints]:
        """A hash of what each sample of two agents says about some coalitions that hold both."""
        size, tables = 2 ** len(self.agents), (self._tables[i], self._tables[j])
        if size == 4 and all(np.isfinite(table[:MOST_COMPARED, 1:3]).all() for table in tables):
            masks = np.array([1, 2])  # two agents have no such coalition, but copies agree on the others too
        else:
            masks = np.linspace(0, size - 1, _COMPARED_COALITIONS).astype(np.int64) | 1 << i | 1 << j
            masks = masks[~np.isin(masks, self.forbidden)]
            masks = masks if self.given_grand_value is None else masks[masks != size - 1]
        hers, theirs = (np.take(table[:MOST_COMPARED], np.unique(masks), axis=1) for table in tables)
        return row_codes(hers.astype(np.float64)), row_codes(theirs.astype(np.float64))
