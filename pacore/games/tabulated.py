"""Games that know b(S), each coalition's largest value. With fixed payoffs, nothing else matters."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacore.arrays import Floats, Ints
from pacore.coalitions import indicators
from pacore.errors import InputError
from pacore.games.base import EVERYONE, NO_SAMPLE, Game, Rows
from pacore.scan import worst_coalitions


class TabulatedGame(Game):
    """Arrays over coalitions hold -inf where a coalition is unseen or not allowed."""

    has_table = has_quick_values = True
    certain: Ints = np.empty(0, dtype=np.int64)  # masks that the user declared
    forbidden: Ints = np.empty(0, dtype=np.int64)
    given_grand_value: float | None = None  # what the user put in place of the samples' own

    @abstractmethod
    def maxima(self, observer: int) -> Floats:
        """b_i: the largest profit of each proper coalition in this observer's samples."""

    @abstractmethod
    def best_samples(self, observer: int, masks: Ints) -> tuple[Ints, Floats]:
        """Her first sample that attains b_i(S), and b_i(S), for coalitions that she sees."""

    @abstractmethod
    def profits(self, sample: int) -> Floats:
        """The profit of each proper coalition in one sample."""

    @property
    def holders(self) -> Sequence[int]:
        """The observers, one for each entry of `counts`."""
        return range(len(self.agents)) if self.is_private else (EVERYONE,)

    @cached_property
    def envelope(self) -> Floats:
        """b: the largest profit of each proper coalition in anyone's samples."""
        largest = self.maxima(self.holders[0])
        for observer in self.holders[1:]:
            np.maximum(largest, self.maxima(observer), out=largest)
        return largest

    def sources(self, masks: Ints) -> Ints:
        """For each coalition the first sample that attains b(S), or NO_SAMPLE if it is certain."""
        found = np.full(len(masks), NO_SAMPLE)
        waiting = ~np.isin(masks, self.certain) if len(self.certain) else np.ones(len(masks), dtype=np.bool_)
        for observer in self.holders:
            asked = np.flatnonzero(waiting & sees(observer, masks))
            if len(asked):
                samples, values = self.best_samples(observer, masks[asked])
                attained = values == self.envelope[masks[asked]]
                found[asked[attained]], waiting[asked[attained]] = samples[attained], False
        if waiting.any():
            raise InputError("The values changed after the game was made. Make the game again.")
        return found

    def gains_anywhere(self, payoffs: Floats, above: float, count: int) -> Rows:
        masks, _ = worst_coalitions(self.envelope, payoffs, above, count)
        return Rows(self.sources(masks), indicators(masks, len(self.agents)), self.envelope[masks])

    @cached_property
    def uncertain(self) -> Ints:
        """The proper coalitions that may form and whose value is not declared certain."""
        proper = np.arange(1, len(self.envelope) - 1)
        return proper[~np.isin(proper, np.concatenate([self.certain, self.forbidden]))]


def sees(observer: int, masks: Ints) -> NDArray[np.bool_]:
    return np.ones(len(masks), dtype=np.bool_) if observer == EVERYONE else masks >> observer & 1 == 1


def masks_of(members: Floats) -> Ints:
    return members.astype(np.int64) @ (1 << np.arange(members.shape[1]))


def subset_sums(payoffs: NDArray[Any]) -> Floats:
    """x(S) for every coalition, in bitmask order, along the last axis."""
    sums = np.zeros((*payoffs.shape[:-1], 1 << payoffs.shape[-1]))
    for i in range(payoffs.shape[-1]):
        np.add(sums[..., : 1 << i], payoffs[..., i, None], out=sums[..., 1 << i : 2 << i])
    return sums


def hide_unseen(values: NDArray[Any], observer: int) -> None:
    """Overwrite with -inf the entries that are not proper coalitions of this observer."""
    values[..., [0, -1]] = -np.inf
    if observer != EVERYONE:
        values.reshape(-1, 2, 1 << observer)[:, 0] = -np.inf


def reordered(values: NDArray[Any], order: Sequence[int]) -> NDArray[Any]:
    """The same array over coalitions, after agent order[j] has become agent j."""
    axes = [len(order) - 1 - i for i in reversed(order)]  # the last axis is bit 0
    return values.reshape((2,) * len(order)).transpose(axes).reshape(-1)


def tabulated(game: Game, job: str) -> TabulatedGame:
    if not isinstance(game, Game):
        raise InputError(
            f"{job} needs a game, not a {type(game).__name__}; make one with SampledGame or read_game."
        )
    if not isinstance(game, TabulatedGame):
        raise InputError(f"{job} needs a table of coalition values: make the game with SampledGame.")
    return game
