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
from scipy.linalg import blas, lapack

from pacore_solvers.errors import SolverError
from pacore_solvers.program import Floats, Indices

# Rounding can leave a Newton system indefinite. Its diagonal grows by the first of these that is enough.
_STIFFENINGS = 1e-15 * 30.0 ** np.arange(7)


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

    def newton(self, weights: Floats, curvature: Floats) -> Callable[[Floats], Floats]:
        """Factor diag(curvature) + Gᵀ diag(weights) G, for the matrix G of `apply`, and return its solver."""
        lower, top, hinge, total = self.rows(weights)
        diagonal = self.parts(lower + curvature)
        diagonal.prices[:] += top
        # Without y, a sample adds Σ_i stiffness_i margin_i² + rigidity (Σ_i part_i margin_i - slack)².
        give = 1 / (diagonal.hinges + hinge)
        part = hinge * give
        stiffness, rigidity = diagonal.hinges * part, 1 / (1 / total + give.sum(axis=1))
        for stiffening in _STIFFENINGS:
            inverse, cross, root = self._blocks(diagonal, part, stiffness, rigidity)
            if _factor(inverse, cross, root, stiffening):
                break
        else:
            raise SolverError("A Newton system is singular, so nothing is proven.")
        cross = cross.reshape(-1, len(root))

        def solve(sides: Floats) -> Floats:
            vector = sides.copy()
            x = self.parts(vector)
            stretch = (give * x.hinges).sum(axis=1)
            self._add_forces(x, part * (x.hinges - (rigidity * stretch)[:, None]), rigidity * stretch)
            own = (inverse @ x.own[:, :, None]).ravel()
            half = blas.dtrsv(root.T, x.common - own @ cross, lower=True)
            x.common[:] = blas.dtrsv(root.T, half, lower=True, trans=True)
            x.own[:] = ((own - cross @ x.common).reshape(len(inverse), 1, -1) @ inverse)[:, 0]
            moved = part * self._moved(x)
            pull = rigidity * (stretch + moved.sum(axis=1) - x.slack[self.owners])
            x.hinges[:] = give * (x.hinges - pull[:, None]) + moved
            return vector

        return solve

    def _blocks(
        self, diagonal: Point, part: Floats, stiffness: Floats, rigidity: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The Newton matrix without y: each sample's own block, its coupling to θ, and the block of θ."""
        (samples, intervals, members), blocks = self.net.shape, len(self.least)
        count, root = blocks * members, np.sqrt(rigidity)[:, None]
        # The gradient of the rigid term, in a sample's own variables and in the common ones.
        by_own, by_common = -np.ones(diagonal.own.shape), np.zeros((samples, len(diagonal.common)))
        if not self.own_slacks:
            by_common[np.arange(samples), count + self.owners] = -1.0
        by_own[:, :intervals] = (self.net @ part[:, :, None])[:, :, 0]
        by_common[:, :count] = -(self.factors[:, :, None] * part[:, None]).reshape(samples, count)
        by_own, by_common = root * by_own, root * by_common

        weighted = self.net * stiffness[:, None]
        own = by_own[:, :, None] * by_own[:, None]
        own[:, :intervals, :intervals] += weighted @ self.net.mT
        cross = by_own[:, :, None] * by_common[:, None]
        common, each = blas.dsyrk(1.0, by_common.T, lower=True).T, np.arange(members)
        for b, factor in enumerate(self.factors.T):
            cross[:, :intervals, b * members : (b + 1) * members] -= weighted * factor[:, None, None]
            for c, other in enumerate(self.factors.T):
                common[b * members + each, c * members + each] += (factor * other) @ stiffness
        np.einsum("kii->ki", own)[:] += diagonal.own
        np.einsum("ii->i", common)[:] += diagonal.common
        return own, cross, common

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


def _factor(own: Floats, cross: Floats, common: Floats, stiffening: float) -> bool:
    """Cholesky's method by blocks, in place, and whether it succeeded. LAPACK sees each array transposed.

    With own = L Lᵀ, `own` becomes L⁻¹ and `cross` becomes L⁻¹ cross. `common` becomes the transposed factor
    of what remains.
    """
    for block in (own, common):
        np.einsum("...ii->...i", block)[:] *= 1 + stiffening
    for block, coupling in zip(own, cross, strict=True):
        if lapack.dpotrf(block.T, overwrite_a=True)[1]:
            return False
        lapack.dtrtri(block.T, overwrite_c=True)
        blas.dtrmm(1.0, block.T, coupling.T, side=1, overwrite_b=True)
    blas.dsyrk(-1.0, cross.reshape(-1, len(common)).T, 1.0, common.T, lower=True, overwrite_c=True)
    return not lapack.dpotrf(common.T, lower=True, clean=False, overwrite_a=True)[1]
