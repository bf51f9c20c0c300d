"""Any game, searched by workers. Each keeps its shard of the samples between rounds and returns only rows."""

import os
import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from copy import copy
from itertools import cycle
from typing import TypeVar

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.games.base import Game, Rows
from pacore.workers import worker_failures

Workers = Executor | Sequence[Executor]

_AnyGame = TypeVar("_AnyGame", bound=Game)
_Key = tuple[str, int]  # a run's token and a shard's number

# The shards that this process holds as a worker.
_held: dict[_Key, Game] = {}
_MOST_RUNS_HELD = 2


@contextmanager
def searched_by(workers: Workers | None, game: _AnyGame) -> Iterator[_AnyGame]:
    """A view of `game` whose `gains` runs on the workers, with the same answers.

    One executor may send a task to any of its workers, so each may come to hold several shards. Given a
    sequence of executors, each gets one shard.
    """
    if workers is None:
        yield game
        return
    if not isinstance(workers, Executor | Sequence):
        raise InputError(f"executor is {workers!r}; give a concurrent.futures.Executor, or a list of them.")
    search = _Search([workers] * (os.cpu_count() or 1) if isinstance(workers, Executor) else workers, game)
    view = copy(game)
    view.gains = search.gains  # type: ignore[method-assign]
    try:
        yield view
    finally:
        search.release()


class _Search:
    def __init__(self, executors: Sequence[Executor], game: Game) -> None:
        self._game, self._token = game, secrets.token_hex(8)
        parts = np.array_split(game.every_sample, min(len(executors), len(game.every_sample)))
        self._shards = list(zip(cycle(executors), parts, strict=False))

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        def ask(number: int, places: Ints, shard: Game | None) -> Future[Rows | None]:
            executor, own = self._shards[number]
            question = samples[places] - own[0], payoffs[places], above[places], count
            return executor.submit(_answer, (self._token, number), shard, *question)

        places = [np.flatnonzero((own[0] <= samples) & (samples <= own[-1])) for _, own in self._shards]
        parts = [Rows.none(len(self._game.agents))]
        with worker_failures():
            asked = {number: ask(number, at, None) for number, at in enumerate(places) if len(at)}
            for number, future in asked.items():
                if future.result() is None:
                    asked[number] = ask(number, places[number], self._game.shard(self._shards[number][1]))
            for number, future in asked.items():
                rows = future.result()
                assert rows is not None
                parts.append(Rows(rows.samples + self._shards[number][1][0], rows.members, rows.values))
        found = Rows.joined(parts)
        place = np.empty(len(self._game.every_sample), dtype=np.int64)
        place[samples] = np.arange(len(samples))
        return found[np.argsort(place[found.samples], kind="stable")]

    def release(self) -> None:
        for executor, _ in self._shards:
            with suppress(Exception):  # a broken executor holds nothing any more
                executor.submit(_forget, self._token).result()


def _answer(
    key: _Key, shard: Game | None, samples: Ints, payoffs: Floats, above: Floats, count: int
) -> Rows | None:
    """Runs on a worker. None says that it does not hold this shard yet."""
    if shard is None:
        shard = _held.get(key)
    else:
        _held[key] = shard
        for token in list(dict.fromkeys(token for token, _ in list(_held)))[:-_MOST_RUNS_HELD]:
            _forget(token)
    return None if shard is None else shard.gains(samples, payoffs, above, count)


def _forget(token: str) -> None:
    for key in list(_held):
        if key[0] == token:
            _held.pop(key, None)
