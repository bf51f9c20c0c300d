"""The group that gains most among many members: a proof, beside a real group.

For any λ in [0, 1], min(0, net) <= λ net. So each choice of one λ per layer gives *claims* m, one per member,
with u_S <= m(S) for every group S, and no group gains more than Σ_i (m_i - x_i)⁺. The best λ are the duals of
the problem in which members may join in part. That problem is smoothed and climbed; its answer proves
nothing, but the claims that it suggests do. docs/tariff-method.md has the argument.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import Bounds, minimize

from pacore.arrays import Floats
from pacore.energy.tariffs.allocation import merit, scarcity_of
from pacore.energy.tariffs.groups import ROUNDING, Found, Known, Search
from pacore.energy.tariffs.pool import Pool
from pacore.energy.tariffs.values import Layers, ProRata

_NARROW = 2e-4  # of all members' value: a bracket this narrow is not worth more work
_WIDTHS = (2.0, 0.5, 0.12, 0.03)  # of the smoothing, in units of a layer's Euclidean norm
_STEPS = 40  # of the climb at each width
_WORK = 6_000_000  # a search may solve as many branches as have this many cells together
_SAMPLED = 1500  # layers, in the first climb
_NEAR, _ROUNDS = 4.0, 3  # layers within so many widths of their kink are followed, in so many tries
_LARGE = 0.1  # a member with this part of all curvature is too large to split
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

    def __init__(self, pool: Pool, layers: Layers, values: Layers | ProRata) -> None:
        """`layers` bound the groups' values. `values` are the same layers, or the values pro rata."""
        self._pool, self._layers, self._values, count = pool, layers, values, pool.members
        self._claims = _clearing_claims(pool)[None]
        self._real = Known(count, self._worth)
        # What the layers say a group is worth. No claims can prove less, so it tells when to stop trying.
        self._layered = self._real if values is layers and layers.exact else Known(count, layers.worth)
        self._keep(np.ones(count))
        self._narrow = _NARROW * abs(layers.worth(np.ones(count)))
        norms = np.sqrt(np.einsum("ri,ri->r", layers.net, layers.net))
        self._norms = np.where(norms > 0, norms, 1.0)
        # Each member is measured by the curvature that she meets, so that large ones do not slow the climb.
        sizes = np.sqrt(np.einsum("ri,ri,r->i", layers.net, layers.net, 1 / self._norms))
        self._sizes = np.maximum(sizes, 1e-3 * sizes.max() or 1.0)
        self._large = self._sizes**2 > _LARGE * (self._sizes**2).sum()

    def _largest(self, payoffs: Floats, limit: float | None, rough: bool) -> Found:
        count, noise = len(payoffs), ROUNDING * np.abs(payoffs).sum()

        def settled(bound: float) -> bool:
            reached = self._layered.best(payoffs).lower
            if limit is not None and (
                bound <= limit + noise or self._real.best(payoffs).lower > limit + noise
            ):
                return True
            if limit is not None and reached <= limit + noise:
                return False
            # If no group is known to gain, it is worth proving that none does.
            return bound <= reached + (self._narrow if reached > noise else noise)

        low, high = np.zeros(count), np.ones(count)
        root = _Branch(-self._bound(payoffs, low, high), low, high, np.full(count, 0.5))
        if root.bound <= max(noise, limit or 0.0):
            return replace(self._real.best(payoffs), upper=root.bound)
        if rough:  # a good group mostly holds the large members
            guess = _Branch(root.priority, 1.0 * self._large, high, np.maximum(root.parts, self._large))
            if not isinstance(self._values, ProRata):
                guess = self._solved(payoffs, guess, _WIDTHS[:2], settled)
            self._improve(payoffs, guess.parts)
            return replace(self._real.best(payoffs), upper=self._bound(payoffs, low, high))
        branches = [self._solved(payoffs, root, _WIDTHS, settled)]
        self._improve(payoffs, branches[0].parts)
        for _ in range(max(_WORK // max(self._layers.net.size, 100_000) // 2, 3)):
            worst = branches[0]
            harm = worst.parts * (1 - worst.parts) * self._sizes**2  # of letting each member be split
            member = int(harm.argmax())
            dominates = self._large[member]
            if (
                settled(worst.bound)
                or not harm[member]
                or (2 * self._layers.net.size > _WORK and not dominates)
            ):
                break
            heapq.heappop(branches)
            for side in (0.0, 1.0):
                low, high = worst.low.copy(), worst.high.copy()
                low[member] = high[member] = side
                branch = _Branch(worst.priority, low, high, worst.parts.clip(low, high))
                branch = self._solved(payoffs, branch, _WIDTHS if dominates else _WIDTHS[2:], settled)
                heapq.heappush(branches, branch)
                if not settled(branch.bound) and (dominates or self._layered is self._real):
                    self._improve(payoffs, branch.parts)
        upper = max(min(each.bound, self._bound(payoffs, each.low, each.high)) for each in branches)
        return replace(self._real.best(payoffs), upper=upper)

    def _worth(self, group: Floats) -> float:
        if self._values is self._layers and not self._layers.exact:
            return float(merit(self._pool.of_group(group)).saving.sum())
        return self._values.worth(group)

    def _keep(self, group: Floats) -> None:
        self._real.add(group)
        self._layered.add(group)

    def _bound(self, payoffs: Floats, low: Floats, high: Floats) -> float:
        """The least that any claims so far prove about the groups between `low` and `high`."""
        margins = self._claims - payoffs
        return float((np.minimum(margins, 0.0) @ low + np.maximum(margins, 0.0) @ high).min())

    def _solved(
        self, payoffs: Floats, branch: _Branch, widths: tuple[float, ...], settled: Callable[[float], bool]
    ) -> _Branch:
        layers, parts, low, high = self._layers, branch.parts, branch.low, branch.high
        for width in widths:
            if width != _WIDTHS[0] and settled(min(branch.bound, self._bound(payoffs, low, high))):
                break
            parts, level = self._climb(payoffs, replace(branch, parts=parts), width)
            weights = np.stack([_weights(level, width * self._norms), layers.net @ np.rint(parts) < 0])
            self._claims = np.vstack([self._claims, layers.additive + weights @ layers.net])
            self._layered.add(np.rint(parts))
        return _Branch(-min(branch.bound, self._bound(payoffs, low, high)), low, high, parts)

    def _climb(self, payoffs: Floats, branch: _Branch, width: float) -> tuple[Floats, Floats]:
        """The best fractional group when each min(0, net) is rounded off, and its net in each layer.

        Only layers near their kink are followed. If the climb crosses that of another, it is done again.
        """
        net, widths, parts = self._layers.net, width * self._norms, branch.parts
        linear = self._layers.additive - payoffs
        if width == _WIDTHS[0]:  # a first rough climb needs only a sample of the layers
            stride = (len(net) // _SAMPLED) | 1
            sample = net[::stride] * (len(net) / max(len(net[::stride]), 1))
            parts = self._climb_on(sample, stride * widths[::stride], linear, branch, parts)
            return parts, net @ parts
        level, near = net @ parts, np.zeros(len(net), dtype=bool)
        for _ in range(_ROUNDS):
            near |= np.abs(level) < _NEAR * widths
            short = ~near & (level < 0)
            parts = self._climb_on(net[near], widths[near], linear + short @ net, branch, parts)
            level = net @ parts
            if not (crossed := ~near & (_weights(level, widths) != short)).any():
                break
            near |= crossed
        return parts, level

    def _climb_on(
        self, net: Floats, widths: Floats, linear: Floats, branch: _Branch, start: Floats
    ) -> Floats:
        base, single, sizes = net @ start, net.astype(np.float32), self._sizes

        def loss(scaled: Floats) -> tuple[float, Floats]:
            step = scaled / sizes - start  # single precision is enough for steps, but not for whole sums
            level = base + single @ step.astype(np.float32)
            weights = _weights(level, widths)
            gain = linear @ step + weights @ (level + widths * (weights - 1))
            return -gain, -(linear + weights.astype(np.float32) @ single) / sizes

        return np.asarray(_descend(loss, start * sizes, branch.low * sizes, branch.high * sizes) / sizes)

    def _improve(self, payoffs: Floats, parts: Floats) -> None:
        """Round a fractional group, and let members join or leave while that helps."""
        values = self._values
        if isinstance(values, ProRata):

            def loss(parts: Floats) -> tuple[float, Floats]:
                value, slopes = values.slopes(parts)
                return float(payoffs @ parts) - value, payoffs - slopes

            parts = _descend(loss, parts, np.zeros(len(parts)), np.ones(len(parts)))
        group, noise = np.rint(parts), ROUNDING * np.abs(payoffs).sum()
        for _ in range(_STEPS):
            among = np.argsort((2 * group - 1) * (values.slopes(group)[1] - payoffs))[:_CANDIDATES]
            change = values.flips(group, among) - (1 - 2 * group[among]) * payoffs[among]
            if change.max() <= noise:
                break
            group[among[change.argmax()]] = 1 - group[among[change.argmax()]]
            if change.max() < self._narrow / _STEPS:
                break
        self._keep(group)


def _clearing_claims(pool: Pool) -> Floats:
    """What each member would earn at the clearing prices. No group is worth more than its members' claims."""
    claims = np.zeros(pool.positions.shape[1])
    for chunk in pool.chunks():
        if pool.equal_prices:
            price = chunk.cost + scarcity_of(chunk)[:, None] * (chunk.worth - chunk.cost)
        else:
            price = merit(chunk).marginal[:, None]
        claims += np.einsum("tm,tm->m", np.maximum(chunk.worth - price, 0.0), chunk.demand)
        claims += np.einsum("tm,tm->m", np.maximum(price - chunk.cost, 0.0), chunk.supply)
    return pool.by_member(claims)


def _weights(level: Floats, widths: Floats) -> Floats:
    """The λ that minimise λ level + width λ (λ - 1)."""
    return np.clip(0.5 - level / (2 * widths), 0.0, 1.0)


def _descend(
    loss: Callable[[Floats], tuple[float, Floats]], start: Floats, low: Floats, high: Floats
) -> Floats:
    options = {"maxiter": _STEPS, "maxfun": 2 * _STEPS, "maxcor": 5, "ftol": 1e-9, "gtol": 0.0}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(low, high), options=options)
    return np.asarray(np.clip(found.x, low, high))
