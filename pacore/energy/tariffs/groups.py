"""The group that gains most over a run of intervals, among few members: list them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats
from pacore.coalitions import indicators
from pacore.energy.tariffs.values import subset_sums
from pacore_solvers.deadline import seconds_left

ROUNDING = 1e-11  # of the money at stake: far above the error of any sum here, and far below a cent


@dataclass(frozen=True, eq=False)
class Found:
    """No group gains more than `upper`. `group`, as 0s and 1s, is worth `value` and gains `lower`."""

    upper: float
    lower: float
    group: Floats
    value: float


class Known:
    """Groups that have been valued, the empty one first."""

    def __init__(self, members: int, worth: Callable[[Floats], float]) -> None:
        self._groups, self._values, self._worth = np.zeros((1, members)), np.zeros(1), worth

    def add(self, group: Floats) -> float:
        if not (self._groups == group).all(axis=1).any():
            self._groups, self._values = (
                np.vstack([self._groups, group]),
                np.append(self._values, self._worth(group)),
            )
        return float(self._values[(self._groups == group).all(axis=1).argmax()])

    def best(self, payoffs: Floats) -> Found:
        gains = self._values - self._groups @ payoffs
        place = int(gains.argmax())
        return Found(np.inf, float(gains[place]), self._groups[place], float(self._values[place]))


class Search(ABC):
    """It may be asked about many payoffs, and keeps what it learns about the groups' values."""

    exact: bool  # whether every search ends with the largest gain itself
    rounding = ROUNDING

    def largest(self, payoffs: Floats, limit: float | None = None, rough: bool = False) -> Found:
        """The empty group gains 0, and all members together count as a group.

        With a `limit`, the search may stop once it knows on which side the gain lies. A `rough` one needs a
        good group only.
        """
        seconds_left()  # which gives up at the time limit
        found = self._largest(payoffs, limit, rough)
        noise = self.rounding * float(np.abs(payoffs).sum() + abs(found.value))
        if found.lower <= noise:
            found = Found(found.upper, 0.0, np.zeros(len(payoffs)), 0.0)
        upper = found.upper if found.upper > found.lower + noise else found.lower
        return Found(upper, found.lower, found.group, found.value)

    @abstractmethod
    def _largest(self, payoffs: Floats, limit: float | None, rough: bool) -> Found: ...


class Listing(Search):
    exact = True

    def __init__(self, values: Floats) -> None:
        self._values = values

    def _largest(self, payoffs: Floats, limit: float | None, rough: bool) -> Found:
        gains = subset_sums(-payoffs)
        gains += self._values
        mask = int(gains.argmax())
        gain = float(gains[mask])
        return Found(gain, gain, indicators(mask, len(payoffs)), float(self._values[mask]))
