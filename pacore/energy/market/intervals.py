"""Every interval of a market's data, with who takes part in it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pacore.arrays import Bools, Floats, Ints

Times = NDArray[np.datetime64]


@dataclass(frozen=True, eq=False, repr=False)
class Intervals:
    """T intervals, oldest first, and N members. Each table is (T, N), or broadcasts to that.

    An aggregation buys at its shortfall penalty, and sells at minus its surplus penalty.
    """

    positions: Floats  # q = demand - supply, always (T, N); 0 where she takes no part
    enrolled: Bools  # she has joined and has not left
    missing: Bools  # she is enrolled, and lacks a reading or a price
    buy: Floats  # b
    sell: Floats  # s
    bonus: Floats  # γ, as (T,)
    plant: Floats | None  # what the community's plant supplies, as (T,); 0 where that is unknown
    plant_sell: Floats  # what the community would get outside, as (T,)
    plant_missing: Bools  # (T,)
    priced: Bools  # (T,): no enrolled member lacks a price
    periods: Ints  # (T,): each one's place in the market's calendar
    clock: Times | None  # each one's start on the local wall clock; None if the data have no dates
    starts: Times | None  # the same as instants, which tell the hours apart that autumn repeats
    absolute: bool = False  # whether those instants are in UTC

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def taking_part(self) -> Bools:
        """(T, N): she is enrolled and has her reading."""
        return np.broadcast_to(self.enrolled & ~self.missing, self.positions.shape)

    def take(self, rows: Bools | slice) -> Self:
        """These intervals alone. A run of them is not copied."""
        if isinstance(rows, np.ndarray) and (chosen := np.flatnonzero(rows)).size:
            first, last = int(chosen[0]), int(chosen[-1])
            rows = slice(first, last + 1) if len(chosen) == last + 1 - first else rows
        along = {name: each for name, each in vars(self).items() if np.shape(each)[:1] == (len(self),)}
        return replace(self, **{name: each[rows] for name, each in along.items()})

    def of_members(self, columns: list[int]) -> Self:
        width = self.positions.shape[1]
        if columns == list(range(width)):
            return self
        tables: dict[str, Any] = {
            name: each[:, columns] for name, each in vars(self).items() if np.shape(each)[1:] == (width,)
        }
        return replace(self, **tables)

    def __repr__(self) -> str:
        return f"<{len(self):,} intervals of {self.positions.shape[1]} members>"
