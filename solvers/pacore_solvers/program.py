"""Problems in matrix form, and their solutions."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pacore_solvers.errors import SolverError

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Matrix:
    """The nonzeros of a matrix, in row order. On small problems scipy.sparse costs more than the solve."""

    rows: Indices
    columns: Indices
    entries: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix: Any) -> "Matrix":
        """From a dense array or a scipy.sparse matrix."""
        if isinstance(matrix, Matrix):
            return matrix
        if hasattr(matrix, "tocsr"):
            sparse = matrix.tocsr()
            rows = np.repeat(np.arange(sparse.shape[0]), np.diff(sparse.indptr))
            return cls(rows, sparse.indices.astype(np.int64), sparse.data.astype(np.float64), sparse.shape)
        dense = np.atleast_2d(np.asarray(matrix, dtype=np.float64))
        rows, columns = np.nonzero(dense)
        return cls(rows, columns, dense[rows, columns], (dense.shape[0], dense.shape[1]))

    def above(self, other: "Matrix") -> "Matrix":
        return Matrix(
            np.concatenate([self.rows, other.rows + self.shape[0]]),
            np.concatenate([self.columns, other.columns]),
            np.concatenate([self.entries, other.entries]),
            (self.shape[0] + other.shape[0], max(self.shape[1], other.shape[1])),
        )

    def scaled(self, row_factors: Floats, column_factors: Floats) -> "Matrix":
        entries = self.entries * row_factors[self.rows] * column_factors[self.columns]
        return Matrix(self.rows, self.columns, entries, self.shape)

    def row_sums(self, terms: Floats) -> Floats:
        """Add up one term per nonzero, row by row."""
        return np.bincount(self.rows, terms, self.shape[0]).astype(np.float64, copy=False)

    def row_normalisers(self) -> Floats:
        return normalisers(self.rows, self.entries, self.shape[0])

    def row_starts(self) -> NDArray[np.int32]:
        return np.searchsorted(self.rows, np.arange(self.shape[0])).astype(np.int32)

    def dense(self) -> Floats:
        dense = np.zeros(self.shape)
        dense[self.rows, self.columns] = self.entries
        return dense


def power_of_two(size: ArrayLike) -> Floats:
    """The largest power of two not above `size`, and 1 for 0. Scaling by it is exact."""
    fraction, exponent = np.frexp(size)
    return np.asarray(np.ldexp(1.0, exponent - (fraction != 0)))


def normalisers(groups: Indices, entries: Floats, count: int) -> Floats:
    """Per group, the factor that brings its largest entry into [1, 2)."""
    largest = np.zeros(count)
    np.maximum.at(largest, groups, np.abs(entries))
    return 1 / power_of_two(largest)


def largest_finite(*arrays: Floats) -> float:
    sizes = np.abs(np.concatenate(arrays))
    return float(sizes.max(where=np.isfinite(sizes), initial=0.0))


def spread(values: ArrayLike, count: int) -> Floats:
    """A fresh vector of `count` numbers, from one number or a vector."""
    vector = np.empty(count)
    vector[:] = values
    if np.isnan(vector).any():
        raise SolverError("A problem holds NaN, so no solver can prove anything about it.")
    return vector


@dataclass(frozen=True)
class Program:
    """Minimise cost·x + offset subject to row_lower <= matrix x <= row_upper and lower <= x <= upper."""

    cost: Floats
    matrix: Matrix
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    integer: NDArray[np.bool_]
    offset: float

    @classmethod
    def of(
        cls,
        cost: ArrayLike,
        matrix: Any,
        row_lower: ArrayLike = -np.inf,
        row_upper: ArrayLike = np.inf,
        *,
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = np.inf,
        integer: ArrayLike = False,
        offset: float = 0.0,
    ) -> Self:
        """One number stands for a vector of equal entries. Variables are free unless bounded."""
        nonzeros = Matrix.of(matrix)
        rows, columns = nonzeros.shape
        costs = spread(cost, columns)
        if not (np.isfinite(nonzeros.entries).all() and np.isfinite(costs).all()):
            raise SolverError("A problem has a coefficient that is NaN or infinite.")
        sides = spread(row_lower, rows), spread(row_upper, rows)
        box = spread(lower, columns), spread(upper, columns)
        return cls(costs, nonzeros, *sides, *box, spread(integer, columns) != 0, offset)

    def cut(self, matrix: Any, lower: Floats, upper: Floats) -> Self:
        """The same programme, where also lower <= matrix x <= upper."""
        return replace(
            self,
            matrix=self.matrix.above(Matrix.of(matrix)),
            row_lower=np.concatenate([self.row_lower, lower]),
            row_upper=np.concatenate([self.row_upper, upper]),
        )

    def violations(self, x: Floats) -> tuple[Floats, Floats]:
        """By how much x breaks each row and each variable's bounds; negative where it has room."""
        activity = self.matrix.row_sums(self.matrix.entries * x[self.matrix.columns])
        return (
            np.maximum(self.row_lower - activity, activity - self.row_upper),
            np.maximum(self.lower - x, x - self.upper),
        )


class Status(Enum):
    """The proven outcomes. A limit or a numerical failure is not among them: it raises."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"


@dataclass(frozen=True)
class Solution:
    """An outcome in the caller's units. Unless it is optimal, `x` and `duals` are empty.

    A row's dual is the rate at which the minimum rises with its binding side: not negative at
    `row_lower`, not positive at `row_upper`. `bound` is the proven lower bound on the minimum.
    """

    status: Status
    x: Floats
    objective: float
    bound: float
    duals: Floats

    @classmethod
    def without_point(cls, status: Status) -> Self:
        minimum = np.inf if status is Status.INFEASIBLE else -np.inf
        return cls(status, np.empty(0), minimum, minimum, np.empty(0))

    def optimal(self) -> Self:
        """This solution, for a caller whose problem always has an optimum."""
        if self.status is not Status.OPTIMAL:
            raise SolverError(f"The solver calls a problem {self.status.value} that should have an optimum.")
        return self
