"""Filling tables of samples by calling a user's value function."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

import numpy as np

from pacore.arrays import Floats
from pacore.coalitions import check_table_size
from pacore.errors import InputError, listing
from pacore.games.base import EVERYONE
from pacore.progress import track
from pacore.workers import in_order

ValueFunction = Callable[[tuple[Any, ...], Any], float]

MAX_EVALUATIONS = 1 << 30  # a table of 8 GiB

# Enough tasks to keep many workers busy, and few enough that their overhead does not count.
_TASKS = 256

_Batch = tuple[int, int, Sequence[Any]]  # the observer, the first sample's row, and the samples


def evaluate(
    value: ValueFunction,
    samples: Iterable[Any] | Mapping[Any, Iterable[Any]],
    agents: tuple[Any, ...],
    skipped: Set[int],
    executor: Executor | None,
) -> list[Floats]:
    """One table if the samples are shared, else one per agent. The coalitions in `skipped` stay NaN."""
    check_table_size(len(agents))
    held = by_observer(samples, agents)
    total = sum(map(len, held.values()))
    if total << len(agents) > MAX_EVALUATIONS:
        raise InputError(
            f"{total:,} samples of 2^{len(agents)} coalitions pass the limit of {MAX_EVALUATIONS:,} values "
            "from a function. Use fewer samples or agents."
        )
    tables = {observer: np.empty((len(own), 1 << len(agents))) for observer, own in held.items()}
    batches = list(_batches(held, math.ceil(total / _TASKS) or 1))
    tasks = [(value, agents, skipped, batch) for batch in batches]
    with (
        track("Evaluating coalitions", total) as advance,
        closing(in_order(executor, _fill, tasks)) as blocks,
    ):
        for (observer, first, _), block in zip(batches, blocks, strict=True):
            tables[observer][first : first + len(block)] = block
            advance(len(block))
    return list(tables.values())


def by_observer(
    samples: Iterable[Any] | Mapping[Any, Iterable[Any]], agents: tuple[Any, ...]
) -> dict[int, list[Any]]:
    if not isinstance(samples, Mapping):
        return {EVERYONE: list(samples)}
    if odd := [name for name in (*agents, *samples) if name not in agents or name not in samples]:
        raise InputError(f"`samples` and `agents` differ in {listing(odd)}; give each agent her samples.")
    return {i: list(samples[name]) for i, name in enumerate(agents)}


def _batches(held: Mapping[int, list[Any]], size: int) -> Iterator[_Batch]:
    for observer, own in held.items():
        for first in range(0, len(own), size):
            yield observer, first, own[first : first + size]


def _fill(value: ValueFunction, agents: tuple[Any, ...], skipped: Set[int], batch: _Batch) -> Floats:
    observer, first, samples = batch
    block = np.full((len(samples), 1 << len(agents)), np.nan)
    for mask in range(1, 1 << len(agents)):
        if mask in skipped or (observer != EVERYONE and not mask >> observer & 1):
            continue
        coalition = tuple(agent for i, agent in enumerate(agents) if mask >> i & 1)
        for row, sample in enumerate(samples):
            try:
                block[row, mask] = float(value(coalition, sample))
            except MemoryError:
                raise
            except Exception as error:
                whose = "" if observer == EVERYONE else f" of agent {agents[observer]}"
                raise InputError(
                    f"The value function failed for coalition {'+'.join(map(str, coalition))} in sample "
                    f"{first + row + 1}{whose} ({type(error).__name__}: {error}). It must return a number."
                ) from error
    return block
