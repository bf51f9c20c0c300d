"""The group that gains most among many members: a proof, beside a real group.

For any λ in [0, 1], min(0, net) <= λ net. So each choice of one λ per layer gives *claims* m, one per member,
with u_S <= m(S) for every group S, and no group gains more than Σ_i (m_i - x_i)⁺. The best λ are the duals of
the problem in which members may join in part. That problem is smoothed and climbed; its answer proves
nothing, but the claims that it suggests do. docs/tariff-method.md has the argument.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import Bounds, minimize

from pacore.arrays import Floats
from pacore.energy.tariffs.groups import ROUNDING, Found, Search
from pacore.energy.tariffs.values import Layers, ProRata

_NARROW = 2e-4  # of all members' value: a bracket this narrow is not worth more work
_WIDTHS = (2.0, 0.5, 0.12, 0.03)  # of the smoothing, in units of a layer's Euclidean norm
_STEPS = 40  # of the climb at each width
_WORK = 6_000_000  # a search may solve as many branches as have this many cells together
_CANDIDATES = 24  # members whose joining or leaving is tried at once


@dataclass(order=True)
class _Branch:
    """The groups between `low` and `high`. `parts` is the best fractional one that is known."""

    priority: float
    low: Floats = field(compare=False)
    high: Floats = field(compare=False)
    parts: Floats = field(compare=False)

    @property
    def bound(self) -> float:
        return -self.priority


class Bracketing(Search):
    exact = False

    def __init__(
        self, layers: Layers, values: Layers | ProRata, worth: Callable[[Floats], float], claims: Floats
    ) -> None:
        """`layers` bound the groups' values, `values` guide the search, and `worth` is the true value."""
        self._layers, self._values, self._worth = layers, values, worth
        self._claims = claims[None]
        self._groups, self._worths = np.zeros((1, len(claims))), np.zeros(1)
        self._keep(np.ones(len(claims)))
        self._narrow = _NARROW * abs(layers.worth(self._groups[-1]))
        self._net = layers.net.astype(np.float32)
        norms = np.sqrt(np.einsum("ri,ri->r", layers.net, layers.net))
        self._norms = np.where(norms > 0, norms, 1.0)
        # Each member is measured by the curvature that she meets, so that large ones do not slow the climb.
        sizes = np.sqrt(np.einsum("ri,ri,r->i", layers.net, layers.net, 1 / self._norms))
        self._sizes = np.maximum(sizes, 1e-3 * sizes.max() or 1.0)

    def _largest(self, payoffs: Floats, limit: float | None, rough: bool) -> Found:
        count, noise = len(payoffs), ROUNDING * np.abs(payoffs).sum()

        def settled(bound: float) -> bool:
            found = self._best(payoffs)[0]
            if limit is not None:
                return bound <= limit + noise or found > limit + noise
            # If no group is known to gain, it is worth proving that none does.
            return bound <= found + (self._narrow if found > noise else noise)

        low, high = np.zeros(count), np.ones(count)
        branches = [_Branch(-self._bound(payoffs, low, high), low, high, np.full(count, 0.5))]
        if not settled(branches[0].bound):
            branches = [self._solved(payoffs, branches[0], _WIDTHS[:2] if rough else _WIDTHS, settled)]
            self._improve(payoffs, branches[0].parts)
        for _ in range(0 if rough else max(_WORK // max(self._net.size, 100_000), 2) // 2):
            worst = branches[0]
            if settled(worst.bound) or (member := self._too_large(worst)) is None:
                break
            heapq.heappop(branches)
            for side in (0.0, 1.0):
                low, high = worst.low.copy(), worst.high.copy()
                low[member] = high[member] = side
                branch = _Branch(worst.priority, low, high, worst.parts.clip(low, high))
                widths = _WIDTHS if self._dominates(member) else _WIDTHS[2:]
                heapq.heappush(branches, branch := self._solved(payoffs, branch, widths, settled))
                if not settled(branch.bound):
                    self._improve(payoffs, branch.parts)
        upper = max(min(each.bound, self._bound(payoffs, each.low, each.high)) for each in branches)
        lower, place = self._best(payoffs)
        return Found(upper, lower, self._groups[place], float(self._worths[place]))

    def _dominates(self, member: int) -> bool:
        return bool(self._sizes[member] ** 2 > 0.1 * (self._sizes**2).sum())

    def _best(self, payoffs: Floats) -> tuple[float, int]:
        gains = self._worths - self._groups @ payoffs
        return float(gains.max()), int(gains.argmax())

    def _bound(self, payoffs: Floats, low: Floats, high: Floats) -> float:
        """The least that any claims so far prove about the groups between `low` and `high`."""
        margins = self._claims - payoffs
        return float((np.minimum(margins, 0.0) @ low + np.maximum(margins, 0.0) @ high).min())

    def _claim(self, weights: Floats) -> Floats:
        """Keep the claims of these λ."""
        claims = self._layers.additive + weights @ self._layers.net
        self._claims = np.vstack([self._claims, claims])
        return np.asarray(claims)

    def _keep(self, group: Floats) -> None:
        if not (self._groups == group).all(axis=1).any():
            self._groups, self._worths = (
                np.vstack([self._groups, group]),
                np.append(self._worths, self._worth(group)),
            )

    def _too_large(self, branch: _Branch) -> int | None:
        """The member whose splitting overstates the gain most."""
        harm = branch.parts * (1 - branch.parts) * self._sizes**2
        return int(harm.argmax()) if harm.max() > 0 else None

    def _solved(
        self, payoffs: Floats, branch: _Branch, widths: tuple[float, ...], settled: Callable[[float], bool]
    ) -> _Branch:
        parts, bound = branch.parts, branch.bound
        for width in widths:
            if settled(bound := min(bound, self._bound(payoffs, branch.low, branch.high))):
                break
            parts = self._climb(payoffs, branch, parts, width * self._norms)
            self._claim(_weights(self._layers.net @ parts, width * self._norms))
            self._claim((self._layers.net @ np.rint(parts) < 0).astype(np.float64))
            if self._values is self._layers and self._layers.exact:
                self._keep(np.rint(parts))
        return _Branch(
            -min(bound, self._bound(payoffs, branch.low, branch.high)), branch.low, branch.high, parts
        )

    def _climb(self, payoffs: Floats, branch: _Branch, start: Floats, widths: Floats) -> Floats:
        """The best fractional group when each min(0, net) is rounded off over its width."""
        net, sizes = self._net, self._sizes
        base, linear = self._layers.net @ start, self._layers.additive - payoffs

        def loss(scaled: Floats) -> tuple[float, Floats]:
            step = scaled / sizes - start  # single precision is enough for steps, but not for whole sums
            level = base + net @ step.astype(np.float32)
            weights = _weights(level, widths)
            gain = linear @ step + weights @ (level + widths * (weights - 1))
            return -gain, -(linear + weights.astype(np.float32) @ net) / sizes

        return _descend(loss, start * sizes, branch.low * sizes, branch.high * sizes) / sizes

    def _improve(self, payoffs: Floats, parts: Floats) -> None:
        """Round a fractional group, and let members join or leave while that helps."""
        values = self._values
        if isinstance(values, ProRata):

            def loss(parts: Floats) -> tuple[float, Floats]:
                value, slopes = values.slopes(parts)
                return payoffs @ parts - value, payoffs - slopes

            parts = _descend(loss, parts, np.zeros(len(parts)), np.ones(len(parts)))
        group, noise = np.rint(parts), ROUNDING * np.abs(payoffs).sum()
        for _ in range(_STEPS):
            if isinstance(values, ProRata):
                slopes = values.slopes(group)[1]
            else:
                slopes = values.additive + (values.net @ group < 0) @ values.net
            among = np.argsort((2 * group - 1) * (slopes - payoffs))[:_CANDIDATES]
            change = values.flips(group, among) - (1 - 2 * group[among]) * payoffs[among]
            if change.max() <= noise:
                break
            group[among[change.argmax()]] = 1 - group[among[change.argmax()]]
        self._keep(group)


def _weights(level: Floats, widths: Floats) -> Floats:
    """The λ that minimise λ level + width λ (λ - 1)."""
    return np.clip(0.5 - level / (2 * widths), 0.0, 1.0)


def _descend(
    loss: Callable[[Floats], tuple[float, Floats]], start: Floats, low: Floats, high: Floats
) -> Floats:
    options = {"maxiter": _STEPS, "maxfun": 2 * _STEPS, "ftol": 1e-9, "gtol": 0.0}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(low, high), options=options)
    return np.clip(found.x, low, high)
