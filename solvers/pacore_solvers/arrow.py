"""The Newton system of `hinges` once y is eliminated. It is the matrix of the quadratic form

    diagonal·(λ², θ², slack²) + Σ_ki stiffness_ki m_ki² + Σ_k rigidity_k (Σ_i part_ki m_ki - slack_k)²,

where m_ki = Σ_t λ_kt net_kti - Σ_b factors_kb θ_bi. Each λ_k meets only θ, and but for the rigid terms each
member's θ meets only λ. So either side can be eliminated cheaply, which leaves the other dense.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, blas, block_diag, cho_factor, cho_solve, lapack, qr, solve_triangular

from pacore_solvers.errors import SolverError
from pacore_solvers.program import Floats, Indices

# Rounding can leave the system indefinite. Its diagonal grows by the first of these that is enough.
_STIFFENINGS = 1e-15 * 30.0 ** np.arange(7)

# With fewer parameters than this, their dense block costs next to nothing.
_MANY_PARAMETERS = 400

Solver = Callable[[Floats, Floats], tuple[Floats, Floats]]  # from the sides to the unknowns: own, then common


@dataclass(frozen=True)
class Arrow:
    """A sample's `own` unknowns are λ_k, and its slack if it shares none. The `common` ones are the rest."""

    net: Floats
    factors: Floats
    owners: Indices
    own_diagonal: Floats
    common_diagonal: Floats
    stiffness: Floats
    rigidity: Floats
    part: Floats

    def factored(self, careful: bool) -> Solver:
        """Eliminating θ first can be far quicker, but fails in the last steps. `careful` rules it out."""
        parameters = self.factors.shape[1] * self.net.shape[2]
        few_prices = not careful and max(1.5 * self.own_diagonal.size, _MANY_PARAMETERS) < parameters
        for stiffening in _STIFFENINGS:
            try:
                return (self._parameters_first if few_prices else self._samples_first)(stiffening)
            except LinAlgError:
                continue
        raise SolverError("A Newton system is singular, so nothing is proven.")

    def _samples_first(self, stiffening: float) -> Solver:
        """Cholesky's method by blocks, in place. LAPACK sees each array transposed."""
        _, intervals, members = self.net.shape
        (by_own, by_common), (weighted, own) = self._rigid(), self._own()
        own += by_own[:, :, None] * by_own[:, None]
        cross = by_own[:, :, None] * by_common[:, None]
        common, each = blas.dsyrk(1.0, by_common.T, lower=True).T, np.arange(members)
        for b, factor in enumerate(self.factors.T):
            cross[:, :intervals, b * members : (b + 1) * members] -= weighted * factor[:, None, None]
            for c, other in enumerate(self.factors.T):
                common[b * members + each, c * members + each] += (factor * other) @ self.stiffness
        _diagonal(common)[:] += self.common_diagonal
        for block in (own, common):
            _diagonal(block)[:] *= 1 + stiffening
        # With own = L Lᵀ, `own` becomes L⁻¹ and `cross` becomes L⁻¹ cross.
        for block, coupling in zip(own, cross, strict=True):
            if lapack.dpotrf(block.T, overwrite_a=True)[1]:
                raise LinAlgError
            lapack.dtrtri(block.T, overwrite_c=True)
            blas.dtrmm(1.0, block.T, coupling.T, side=1, overwrite_b=True)
        flat = cross.reshape(-1, len(common))
        blas.dsyrk(-1.0, flat.T, 1.0, common.T, lower=True, overwrite_c=True)
        if lapack.dpotrf(common.T, lower=True, clean=False, overwrite_a=True)[1]:
            raise LinAlgError

        def solve(own_sides: Floats, common_sides: Floats) -> tuple[Floats, Floats]:
            reduced = (own @ own_sides[:, :, None]).ravel()
            half = blas.dtrsv(common.T, common_sides - reduced @ flat, lower=True)
            found = blas.dtrsv(common.T, half, lower=True, trans=True)
            return ((reduced - flat @ found).reshape(len(own), 1, -1) @ own)[:, 0], found

        return solve

    def _parameters_first(self, stiffening: float) -> Solver:
        """The rigid terms stay in square-root form, since their squares would swamp the others."""
        (samples, intervals, members), blocks = self.net.shape, self.factors.shape[1]
        (by_own, by_common), (weighted, own), count = self._rigid(), self._own(), blocks * members
        per_member = np.einsum("kb,kc,ki->ibc", self.factors, self.factors, self.stiffness, optimize=True)
        _diagonal(per_member)[:] += self.common_diagonal[:count].reshape(blocks, -1).T
        rigid_diagonal = np.square(by_common[:, :count]).sum(axis=0).reshape(blocks, -1).T
        _diagonal(per_member)[:] += stiffening * (_diagonal(per_member) + 100 * rigid_diagonal)
        # With per_member = L Lᵀ, the unknown is Lᵀ θ, whose own matrix is the identity.
        whitening = np.linalg.inv(np.linalg.cholesky(per_member)).transpose(1, 2, 0).copy()
        factors = np.einsum("cbi,kb->kci", whitening, self.factors)
        cross = np.zeros((own.shape[0] * own.shape[1] + len(by_common.T) - count, count))
        by_sample = cross[: by_own.size].reshape(samples, -1, blocks, members)
        np.multiply(weighted[:, :, None], -factors[:, None], out=by_sample[:, :intervals])
        rigid = (-(np.sqrt(self.rigidity)[:, None] * self.part)[:, None] * factors).reshape(samples, count)

        basis, root = qr(np.vstack([rigid.T, np.eye(samples)]), mode="economic", check_finite=False)
        gradients = np.hstack([block_diag(*by_own), by_common[:, count:]]) - rigid @ cross.T
        basis, gradients = basis[:count], solve_triangular(root, gradients, trans="T", check_finite=False)
        rest = block_diag(*own, np.diag(self.common_diagonal[count:])) + gradients.T @ gradients
        _diagonal(rest)[:] *= 1 + stiffening
        factor = cho_factor(rest - cross @ cross.T, overwrite_a=True, check_finite=False)

        def solve(own_sides: Floats, common_sides: Floats) -> tuple[Floats, Floats]:
            whitened = np.einsum("cbi,bi->ci", whitening, common_sides[:count].reshape(blocks, -1)).ravel()
            along = whitened @ basis
            sides = np.concatenate([own_sides.ravel(), common_sides[count:]])
            found = cho_solve(factor, sides - cross @ whitened - along @ gradients, check_finite=False)
            whitened -= found @ cross + basis @ (gradients @ found + along)
            parameters = np.einsum("cbi,ci->bi", whitening, whitened.reshape(blocks, -1)).ravel()
            return found[: own_sides.size].reshape(samples, -1), np.append(
                parameters, found[own_sides.size :]
            )

        return solve

    def _rigid(self) -> tuple[Floats, Floats]:
        """The gradient of each rigid term's root, in the sample's own unknowns and in the common ones."""
        (samples, intervals, members), root = self.net.shape, np.sqrt(self.rigidity)[:, None]
        count = self.factors.shape[1] * members
        by_own, by_common = -np.ones(self.own_diagonal.shape), np.zeros((samples, len(self.common_diagonal)))
        by_own[:, :intervals] = (self.net @ self.part[:, :, None])[:, :, 0]
        by_common[:, :count] = -(self.factors[:, :, None] * self.part[:, None]).reshape(samples, count)
        if len(self.common_diagonal) > count:
            by_common[np.arange(samples), count + self.owners] = -1.0
        return root * by_own, root * by_common

    def _own(self) -> tuple[Floats, Floats]:
        """net times stiffness, and each sample's own block without its rigid term."""
        weighted, intervals = self.net * self.stiffness[:, None], self.net.shape[1]
        own = np.zeros((*self.own_diagonal.shape, self.own_diagonal.shape[1]))
        own[:, :intervals, :intervals] = weighted @ self.net.mT
        _diagonal(own)[:] += self.own_diagonal
        return weighted, own


def _diagonal(matrices: Floats) -> Floats:
    """A view that can be written to."""
    view: Floats = np.einsum("...ii->...i", matrices)
    return view
