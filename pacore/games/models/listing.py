"""A search among few enough coalitions to keep a bound for each.

Only the coalition with the highest bound is valued, and the duals of that solve lower all the other bounds.
So most coalitions are never valued, and none twice.
"""

from dataclasses import dataclass

import numpy as np
from blake3 import blake3

from pacore.arrays import Bools, Floats
from pacore.coalitions import indicators
from pacore.games.models.searching import Found
from pacore.games.models.valuing import Valuer


@dataclass(frozen=True)
class Candidates:
    """The unions of one row of `first` and one of `second`, as far as `counted` says."""

    first: Floats
    second: Floats
    counted: Bools

    @classmethod
    def listed(cls, members: Floats) -> "Candidates":
        return cls(members, np.zeros((1, members.shape[1])), np.ones(len(members), dtype=np.bool_))

    @classmethod
    def every(cls, agents: int) -> "Candidates":
        """All proper coalitions, in bitmask order."""
        half, counted = agents // 2, np.ones(1 << agents, dtype=np.bool_)
        counted[[0, -1]] = False
        high, low = np.arange(1 << agents - half) << half, np.arange(1 << half)
        return cls(indicators(high, agents), indicators(low, agents), counted)

    def sums(self, amounts: Floats, constant: float = 0.0) -> Floats:
        """constant + amounts(S) for each coalition."""
        return np.add.outer(self.first @ amounts + constant, self.second @ amounts).ravel()

    def members(self, place: int) -> Floats:
        high, low = divmod(place, len(self.second))
        return np.asarray(self.first[high] + self.second[low])

    def digest(self, order: list[int]) -> bytes:
        """A hash of the counted coalitions with the agents in this order, however they are kept."""
        first, second = (np.packbits(half[:, order] > 0, axis=1) for half in (self.first, self.second))
        high, low = np.divmod(np.flatnonzero(self.counted), len(second))
        packed = first[high] | second[low]
        return blake3(packed[np.lexsort(packed.T)].tobytes()).digest()


class Bounds:
    """For one sample, an upper bound on each candidate's profit, which is exact where it has been valued."""

    def __init__(self, candidates: Candidates, valuer: Valuer) -> None:
        self._candidates, self._valuer = candidates, valuer
        observer = valuer.seen.lower
        counted = (
            candidates.counted & (candidates.sums(observer) > 0) if observer.any() else candidates.counted
        )
        self._bounds, self._open = np.where(counted, np.inf, -np.inf), counted.copy()
        for ceiling in valuer.ceilings:
            self._lower(*ceiling)

    def search(self, payoffs: Floats, above: float, count: int) -> Found:
        paid = self._candidates.sums(payoffs)
        excess = self._bounds - paid
        live = np.flatnonzero(excess > above)
        excess, paid = excess[live], paid[live]
        while len(live):
            top = np.argmax(excess, keepdims=True) if count == 1 else _largest(excess, count)
            if all(self._holds(place) for place in live[top].tolist()):
                return [(self._candidates.members(place), self._bounds[place]) for place in live[top]]
            excess = self._bounds[live] - paid
            still = excess > above
            live, excess, paid = live[still], excess[still], paid[still]
        return []

    def _holds(self, place: int) -> bool:
        """Whether a coalition is worth its bound. If not, the bounds are lowered."""
        if not self._open[place]:
            return True
        value = self._valuer.solved(self._candidates.members(place))
        self._open[place] = False
        if value >= self._bounds[place] - self._valuer.allowance:
            return True
        self._bounds[place] = value
        if value > -np.inf:
            self._lower(*self._valuer.ceilings[-1])
        return False

    def _lower(self, constant: float, prices: Floats) -> None:
        np.minimum(self._bounds, self._candidates.sums(prices, constant), out=self._bounds, where=self._open)


def _largest(values: Floats, count: int) -> np.typing.NDArray[np.intp]:
    """The places of the `count` largest values, in falling order."""
    # The maxima of blocks give a floor for them in one pass, which is quicker than partitioning all.
    floor = -np.inf
    if len(values) >= 64 * count:
        floor = np.sort(np.maximum.reduceat(values, np.arange(0, len(values), 64)))[-count]
    over = np.flatnonzero(values > floor)
    places = np.concatenate([over, np.flatnonzero(values == floor)[:count]])
    return places[np.argsort(-values[places], kind="stable")[:count]]
