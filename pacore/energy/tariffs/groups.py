"""The group that gains most over a run of intervals, among few members: list them all."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats
from pacore.coalitions import indicators
from pacore.energy.tariffs.values import subset_sums

ROUNDING = 1e-11  # of the money at stake: far above the error of any sum here, and far below a cent


@dataclass(frozen=True, eq=False)
class Found:
    """No group gains more than `upper`. `group`, as 0s and 1s, is worth `value` and gains `lower`."""

    upper: float
    lower: float
    group: Floats
    value: float


class Search(ABC):
    """It may be asked about many payoffs, and keeps what it learns about the groups' values."""

    exact: bool

    def largest(self, payoffs: Floats, limit: float | None = None, rough: bool = False) -> Found:
        """The empty group gains 0, and all members together count as a group.

        With a `limit`, the search may stop once it knows on which side the gain lies. A `rough` one needs a
        good group only.
        """
        found = self._largest(payoffs, limit, rough)
        noise = ROUNDING * float(np.abs(payoffs).sum() + abs(found.value))
        if found.lower <= noise:
            found = Found(found.upper, 0.0, np.zeros(len(payoffs)), 0.0)
        upper = max(found.upper, found.lower) if found.upper > noise else found.lower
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
