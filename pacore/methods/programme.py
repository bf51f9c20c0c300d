"""What the support loop asks of a programme, and what the linear ones share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.games.base import NO_SAMPLE, Rows
from pacore.methods.decision import Decision
from pacore.methods.terms import Terms
from pacore_solvers.linear import HotLP
from pacore_solvers.program import Matrix


class Programme(ABC):
    """A scenario programme, restricted to the rows that it has been given.

    No decision's level is below `floor`. Where there is room, the programme aims just under the floor, so
    that rounding cannot lift the level above the figure that the user asked for.
    """

    # The samples that shaped the last decision, where each solve is too dear to prune a list by.
    binding: Ints | None = None

    def __init__(self, terms: Terms, floor: float, rows: Rows) -> None:
        self.terms, self.floor = terms, floor
        self._known: set[tuple[int, bytes]] = set()
        self.rows = self._unknown(rows)

    @abstractmethod
    def stages(self, samples: Ints | None = None) -> Iterator[Decision]:
        """Solve on the rows of these samples alone, or on all rows. The last stage is the decision.

        There is none if the level has no minimum.
        """

    def decide(self, samples: Ints | None = None) -> Decision | None:
        return next(reversed(list(self.stages(samples))), None)

    @property
    def batch(self) -> int:
        """How many violated rows to take per round."""
        return 3 * len(self.terms.target) + 8

    def add(self, rows: Rows) -> bool:
        """Take in these rows, and say whether any was new."""
        new = self._unknown(rows)
        self.rows = Rows.joined([self.rows, new])
        return bool(len(new))

    def _kept(self, samples: Ints | None) -> Bools:
        if samples is None:
            return np.ones(len(self.rows), dtype=np.bool_)
        return np.asarray(np.isin(self.rows.samples, samples) | (self.rows.samples == NO_SAMPLE))

    def _key(self, sample: int, members: Floats) -> bytes:
        return members.tobytes()

    def _is_new(self, rows: Rows) -> Bools:
        pairs = zip(rows.samples.tolist(), rows.members, strict=True)
        return np.array(
            [(k, self._key(k, members)) not in self._known for k, members in pairs], dtype=np.bool_
        )

    def _unknown(self, rows: Rows) -> Rows:
        new = np.zeros(len(rows), dtype=np.bool_)
        for place, (sample, members) in enumerate(zip(rows.samples.tolist(), rows.members, strict=True)):
            key = sample, self._key(sample, members)
            new[place] = key not in self._known
            self._known.add(key)
        return rows[new]


class LinearProgramme(Programme):
    """A programme that is solved to rounding, by an LP that keeps its basis between rounds."""

    _lp: HotLP
    _positions: Ints  # of the rows in the LP

    def __init__(self, terms: Terms, floor: float, rows: Rows) -> None:
        super().__init__(terms, floor, rows)
        self._matrix, self._sides = terms.rows(self.rows)
        self._state_model()

    @abstractmethod
    def _state_model(self) -> None:
        """Build the LP on the first rows."""

    @abstractmethod
    def _append(self, samples: Ints, matrix: Floats, sides: Floats) -> Ints:
        """Add further rows of the same form to the LP, and return their positions."""

    @abstractmethod
    def _solve(self, kept: Bools, aim: float) -> tuple[Decision, bool] | None:
        """The decision on the kept rows, and whether its level is at the aim but for rounding."""

    def add(self, rows: Rows) -> bool:
        if not super().add(rows):
            return False
        new = self.rows[np.arange(len(self._sides), len(self.rows))]
        matrix, sides = self.terms.rows(new)
        self._positions = np.concatenate([self._positions, self._append(new.samples, matrix, sides)])
        self._matrix, self._sides = np.vstack([self._matrix, matrix]), np.concatenate([self._sides, sides])
        return True

    def stages(self, samples: Ints | None = None) -> Iterator[Decision]:
        if (decision := self._decided(self._kept(samples))) is not None:
            yield decision

    def _decided(self, kept: Bools) -> Decision | None:
        if self.floor == -np.inf:
            solved = self._solve(kept, self.floor)
            return None if solved is None else solved[0]
        inset = 2 * self.terms.payout(self.terms.target).rounding(self.rows.samples[kept], self.floor)
        for _ in range(2):  # the rounding depends on the answer, so the first guess may be too small
            solved = self._solve(kept, self.floor - inset)
            if solved is None:
                return None
            decision, at_aim = solved
            if decision.level <= self.floor or not at_aim:
                break
            inset = 2 * (inset + decision.level - self.floor)
        return decision


def with_slack(matrix: Floats, columns: Ints, slack_columns: Ints, width: int) -> Matrix:
    """The rows `matrix θ + slack` of the LP, where θ is in `columns` and each row names its slack."""
    rows, places = np.nonzero(np.column_stack([matrix, np.ones(len(matrix))]))
    is_slack = places == len(columns)
    inside = np.minimum(places, len(columns) - 1)
    return Matrix(
        rows,
        np.where(is_slack, slack_columns[rows], columns[inside]),
        np.where(is_slack, 1.0, matrix[rows, inside]),
        (len(matrix), width),
    )
