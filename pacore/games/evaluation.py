"""Filling a table of samples by calling a user's value function."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pacore.arrays import Floats
from pacore.coalitions import label
from pacore.errors import InputError
from pacore.games.base import EVERYONE
from pacore.games.checkpoint import opened
from pacore.games.fingerprint import digest
from pacore.games.observations import failure, sample_digest
from pacore.games.threads import holds_a_model
from pacore.progress import track
from pacore.saving import FilePath
from pacore.workers import in_order

ValueFunction = Callable[[tuple[Any, ...], Any], float]

MAX_EVALUATIONS = 1 << 30  # a table of 8 GiB

# Enough tasks to keep many workers busy, and few enough that their overhead does not count.
_TASKS = 256

# One value in twenty is computed again where it is in doubt, within these limits.
_FEWEST_CHECKS, _MOST_CHECKS = 20, 300

# A solver that starts from its last answer repeats a value only to this part of the values' range.
_REPEATABLE = 1e-3

_THREADS = (
    "Threads must not share what the function changes. Build it inside the function, keep one per thread "
    "in a threading.local(), or use a ProcessPoolExecutor."
)

# The threads of one process take turns with a function that keeps a model.
_TURNS = threading.Lock()


class _Sample(NamedTuple):
    observer: int
    number: int  # among her samples, from 1
    data: Any


@dataclass(frozen=True)
class Evaluator:
    """`value` gets tuples of `players`. The coalitions in `skipped` stay NaN."""

    value: ValueFunction
    players: tuple[Any, ...]
    names: tuple[str, ...]
    skipped: frozenset[int]

    def tables(
        self, held: Mapping[int, list[Any]], executor: Executor | None, checkpoint: FilePath | None
    ) -> list[Floats]:
        """One table per observer."""
        samples = [_Sample(who, k + 1, each) for who, own in held.items() for k, each in enumerate(own)]
        if len(samples) << len(self.names) > MAX_EVALUATIONS:
            raise InputError(
                f"{len(samples):,} samples of 2^{len(self.names)} coalitions pass the limit of "
                f"{MAX_EVALUATIONS:,} values from a function. Use fewer samples or agents."
            )
        table, waiting = np.empty((len(samples), 1 << len(self.names))), list(range(len(samples)))
        with opened(checkpoint) as saved:
            if saved is not None:
                keys = self._keys(samples)
                found = {k: row for k, key in enumerate(keys) if (row := saved.get(key)) is not None}
                for k, row in found.items():
                    table[k] = row
                if fault := self._unrepeatable(table, samples, list(found)):
                    raise InputError(
                        f"The checkpoint {checkpoint} is not of this function: {fault}. Name a new file."
                    )
                waiting = [k for k in waiting if k not in found]
            size = math.ceil(len(waiting) / _TASKS) or 1
            batches = [waiting[first : first + size] for first in range(0, len(waiting), size)]
            threaded = isinstance(executor, ThreadPoolExecutor)
            if threaded and waiting:  # a function may build its model at the first call
                alone = 1 << max(samples[waiting[0]].observer, 0)
                self._value(alone, self._coalition(alone), samples[waiting[0]])
            in_turns = executor is not None and holds_a_model(self.value)
            tasks = [([samples[k] for k in batch], threaded, in_turns) for batch in batches]
            with (
                track("Evaluating coalitions", len(waiting)) as advance,
                closing(in_order(executor, self._rows, tasks)) as blocks,
            ):
                for batch, block in zip(batches, blocks, strict=True):
                    table[batch] = block
                    if saved is not None:
                        saved.put([keys[k] for k in batch], block)
                    advance(len(batch))
            if threaded and (fault := self._unrepeatable(table, samples, waiting)):
                if saved is not None:
                    saved.discard([keys[k] for k in waiting])
                raise InputError(f"The value function is not safe on several threads: {fault}. {_THREADS}")
        return np.split(table, np.cumsum([len(own) for own in held.values()])[:-1])

    def _rows(self, samples: Sequence[_Sample], threaded: bool, in_turns: bool) -> Floats:
        block = np.full((len(samples), 1 << len(self.names)), np.nan)
        with _TURNS if in_turns else nullcontext():
            for mask in (mask for mask in range(1, block.shape[1]) if mask not in self.skipped):
                coalition = self._coalition(mask)
                for row, sample in enumerate(samples):
                    if sample.observer == EVERYONE or mask >> sample.observer & 1:
                        block[row, mask] = self._value(mask, coalition, sample, threaded)
        return block

    def _value(self, mask: int, coalition: tuple[Any, ...], sample: _Sample, threaded: bool = False) -> float:
        try:
            value = float(self.value(coalition, sample.data))
            if not math.isfinite(value):
                raise ValueError(f"it returned {value}")
        except Exception as error:
            advice = f"It must return a number. {_THREADS if threaded else ''}"
            raise failure(
                f"The value function failed for {self._place(mask, sample)}", error, advice
            ) from error
        return value

    def _unrepeatable(self, table: Floats, samples: Sequence[_Sample], rows: list[int]) -> str | None:
        """Compute some values of these rows again, one at a time, and describe the first that differs."""
        if not rows:
            return None
        rng = np.random.default_rng(0)
        some = rng.permutation(rows)[:_MOST_CHECKS]
        block = table[some]
        cells = np.argwhere(~np.isnan(block))
        count = min(max(len(cells) * len(rows) // len(some) // 20, _FEWEST_CHECKS), _MOST_CHECKS, len(cells))
        # A constant added to a coalition's values must not hide a fault.
        spread = np.fmax.reduce(np.fmax.reduce(block) - np.fmin.reduce(block)) or np.nanmax(np.abs(block))
        for row, mask in rng.choice(cells, count, replace=False).tolist():
            question = mask, self._coalition(mask), samples[some[row]]
            again, before = self._value(*question), block[row, mask]
            if abs(again - before) > _REPEATABLE * spread + 1e-9 * abs(again):
                if any(abs(self._value(*question) - again) > abs(again - before) / 10 for _ in range(8)):
                    return None  # the function draws random numbers, so its values cannot be compared
                return (
                    f"{self._place(mask, question[2])} was worth {before:.8g}, and is now worth {again:.8g}"
                )
        return None

    def _keys(self, samples: Sequence[_Sample]) -> list[bytes]:
        game = digest(repr(self.names), np.array(sorted(self.skipped), dtype=np.float64))
        return [sample_digest((game, sample.observer, sample_digest(sample.data))) for sample in samples]

    def _coalition(self, mask: int) -> tuple[Any, ...]:
        return tuple(player for i, player in enumerate(self.players) if mask >> i & 1)

    def _place(self, mask: int, sample: _Sample) -> str:
        whose = "" if sample.observer == EVERYONE else f" of agent {self.names[sample.observer]}"
        return f"coalition {label(mask, self.names)} in sample {sample.number}{whose}"
