"""Choosing one number on which payoffs depend linearly: a weight, or a flat price.

Each group's gain is then a line, so the largest gain is convex. Every search adds a line, and only numbers
that no line rules out are searched.
"""

from collections.abc import Sequence

import numpy as np

from pacore.arrays import Floats
from pacore.energy.tariffs.groups import Search


class Dial:
    """In part p of the horizon, members get base[p] + number * slope[p], and may gain allowed[p]."""

    def __init__(
        self, searches: Sequence[Search], base: Floats, slope: Floats, numbers: Floats, allowed: Floats
    ) -> None:
        self._parts = list(zip(searches, base, slope, allowed, strict=True))
        self.numbers = numbers
        self.floor = np.full(len(numbers), -allowed.min())  # by how much known groups exceed what is allowed
        size = np.abs(base).sum() + np.abs(slope).sum() * np.abs(numbers).max()
        self._noise = searches[0].rounding * float(size)

    def search(self, place: int, *, rough: bool = False, decide: bool = False) -> Floats:
        """Add the worst groups at one number. Returns a guess of the provable excess at each number."""
        guess = np.full(len(self.numbers), -np.inf)
        for search, base, slope, allowed in self._parts:
            found = search.largest(base + self.numbers[place] * slope, allowed if decide else None, rough)
            line = found.value - found.group @ base - self.numbers * (found.group @ slope) - allowed
            self.floor = np.maximum(self.floor, line)
            if found.lower <= allowed < found.upper:
                guess = np.maximum(guess, line + found.upper - found.lower)
        return guess

    def largest_proven(self) -> int | None:
        """The place of the largest number whose gain is proven to be allowed."""
        open_ = np.ones(len(self.numbers), dtype=bool)
        while (candidates := np.flatnonzero(open_ & (self.floor <= self._noise))).size:
            place = int(candidates[-1])
            guess = self.search(place, decide=True)
            if self.floor[place] <= self._noise and np.isneginf(guess[place]):
                return place
            # The first number is tried in any case, as it often has a proof of its own.
            open_[1:] &= guess[1:] <= 0
            open_[place] = False
        return None

    def least(self, nearest: float, close: float = 0.0, enough: float = -np.inf) -> int:
        """The place with the least excess that real groups show, to within `close`.

        An excess below `enough` counts as that. Ties go to the number nearest to `nearest`.
        """
        searches = np.zeros(len(self.numbers), dtype=np.int64)  # a number gets a rough one, then a full one
        while True:
            excess = np.maximum(self.floor, enough)
            tied = np.flatnonzero(excess <= excess.min() + self._noise)
            if close and (good := np.flatnonzero((searches > 0) & (excess <= excess.min() + close))).size:
                tied = good[searches[good] == searches[good].max()]
            place = int(tied[np.abs(self.numbers[tied] - nearest).argmin()])
            if searches[place] == 2:
                return place
            self.search(place, rough=not searches[place])
            searches[place] += 1
