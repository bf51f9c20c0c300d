"""Sums of hinges that share parameters θ, written out as linear inequalities. Each k is called a sample.

    y_ki >= margins_ki + Σ_t λ_kt net_kti - x_ki,    y_ki >= 0,    0 <= λ_kt <= 1,
    Σ_i y_ki <= level + the slack of k's owner

Here x_ki = Σ_b factors_kb θ_bi, and each block θ_b has a given sum. Samples meet only in θ and in shared
slacks, so a Newton system falls apart into one small dense block per sample and one for those.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pacore_solvers.arrow import Arrow
from pacore_solvers.program import Floats, Indices


@dataclass(frozen=True)
class Point:
    """Views of the parts of one vector. `common` is θ and shared slacks; `own` is λ and an own slack."""

    common: Floats
    own: Floats
    hinges: Floats
    parameters: Floats
    prices: Floats
    slack: Floats


@dataclass(frozen=True)
class Hinges:
    """The polyhedron `apply(x) + offsets >= 0`, on which `sums @ x` keeps its value at the start."""

    net: Floats  # (samples, intervals, members), padded with zeros
    margins: Floats  # (samples, members), at λ = 0 and θ = 0
    least_hinges: Floats  # (samples, members): 0, or far below for a member who cannot stay out
    factors: Floats  # (samples, blocks)
    least: Floats  # per block, the lower bound on θ
    level: float
    owners: Indices  # per sample, the number of its slack

    @cached_property
    def own_slacks(self) -> bool:
        return bool(np.array_equal(self.owners, np.arange(len(self.owners))))

    @cached_property
    def _shared_slacks(self) -> int:
        return 0 if self.own_slacks else int(self.owners.max()) + 1

    def parts(self, vector: Floats) -> Point:
        samples, intervals, members = self.net.shape
        count = len(self.least) * members
        first = count + self._shared_slacks
        second = first + samples * (intervals + self.own_slacks)
        own, hinges = vector[first:second].reshape(samples, -1), vector[second:].reshape(samples, members)
        slack = own[:, -1] if self.own_slacks else vector[count:first]
        return Point(
            vector[:first], own, hinges, vector[:count].reshape(-1, members), own[:, :intervals], slack
        )

    def blank(self) -> tuple[Floats, Point]:
        vector = np.zeros(self._size)
        return vector, self.parts(vector)

    def inside(self, parameters: Floats) -> Floats:
        """A point with these parameters, well inside the other inequalities."""
        vector, x = self.blank()
        scarce, both = np.maximum(-self.net, 0).sum(axis=2), np.abs(self.net).sum(axis=2)
        x.parameters[:], x.prices[:] = (
            parameters,
            np.divide(scarce, both, np.full(both.shape, 0.5), where=both > 0),
        )
        margins = self.margins + self._moved(x)
        x.hinges[:] = np.maximum(margins, self.least_hinges) + 0.5
        needed = x.hinges.sum(axis=1) + 0.5 - self.level
        x.slack[:] = 0.5
        np.maximum.at(x.slack, self.owners, needed)
        x.hinges[:] += (x.slack[self.owners] - needed)[:, None] / margins.shape[1]
        return vector

    @cached_property
    def offsets(self) -> Floats:
        lowest, x = self.blank()
        x.parameters[:], x.hinges[:] = self.least[:, None], self.least_hinges
        rest = np.ones(x.prices.size), -self.margins.ravel(), np.full(len(self.net), self.level)
        return np.concatenate([-lowest, *rest])

    @cached_property
    def sums(self) -> Floats:
        """One row for each block of θ, then one for the slacks."""
        rows = np.zeros((len(self.least) + 1, self._size))
        for block, row in enumerate(rows[:-1]):
            self.parts(row).parameters[block] = 1.0
        self.parts(rows[-1]).slack[:] = 1.0
        return rows

    def apply(self, vector: Floats) -> Floats:
        x = self.parts(vector)
        rest = (
            -x.prices.ravel(),
            (x.hinges - self._moved(x)).ravel(),
            x.slack[self.owners] - x.hinges.sum(axis=1),
        )
        return np.concatenate([vector, *rest])

    def transposed(self, duals: Floats) -> Floats:
        lower, top, hinge, total = self.rows(duals)
        vector = lower.copy()
        x = self.parts(vector)
        x.prices[:] -= top
        x.hinges[:] += hinge - total[:, None]
        self._add_forces(x, -hinge, total)
        return vector

    def rows(self, vector: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """One number per inequality, by kind: lower bounds, λ <= 1, y >= margin, and each sample's total."""
        samples, intervals, members = self.net.shape
        first, second = self._size, self._size + samples * intervals
        top, hinge = vector[first:second].reshape(samples, -1), vector[second:-samples].reshape(-1, members)
        return vector[:first], top, hinge, vector[-samples:]

    def newton(self, weights: Floats, curvature: Floats, careful: bool) -> Callable[[Floats], Floats]:
        """Factor diag(curvature) + Gᵀ diag(weights) G, for the matrix G of `apply`, and return its solver."""
        lower, top, hinge, total = self.rows(weights)
        diagonal = self.parts(lower + curvature)
        diagonal.prices[:] += top
        # Without y, a sample adds Σ_i stiffness_i margin_i² + rigidity (Σ_i part_i margin_i - slack)².
        give = 1 / (diagonal.hinges + hinge)
        part = hinge * give
        stiffness, rigidity = diagonal.hinges * part, 1 / (1 / total + give.sum(axis=1))
        reduced = Arrow(
            self.net, self.factors, self.owners, diagonal.own, diagonal.common, stiffness, rigidity, part
        ).factored(careful)

        def solve(sides: Floats) -> Floats:
            vector = sides.copy()
            x = self.parts(vector)
            stretch = (give * x.hinges).sum(axis=1)
            self._add_forces(x, part * (x.hinges - (rigidity * stretch)[:, None]), rigidity * stretch)
            x.own[:], x.common[:] = reduced(x.own, x.common)
            moved = part * self._moved(x)
            pull = rigidity * (stretch + moved.sum(axis=1) - x.slack[self.owners])
            x.hinges[:] = give * (x.hinges - pull[:, None]) + moved
            return vector

        return solve

    @cached_property
    def _size(self) -> int:
        samples, intervals, members = map(int, self.net.shape)
        return len(self.least) * members + samples * (intervals + members) + (self._shared_slacks or samples)

    def _moved(self, x: Point) -> Floats:
        """What λ and θ add to the margins."""
        return np.asarray((x.prices[:, None] @ self.net)[:, 0] - self.factors @ x.parameters)

    def _add_forces(self, x: Point, on_margins: Floats, on_slacks: Floats) -> None:
        x.prices[:] += (self.net @ on_margins[:, :, None])[:, :, 0]
        x.parameters[:] -= self.factors.T @ on_margins
        x.slack[:] += np.bincount(self.owners, on_slacks)
