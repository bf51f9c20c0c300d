"""The most that an agent can gain by a move, for any pair means that the data allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats, Ints, frozen
from pacore.errors import argument
from pacore.hedonic.checks import first_of
from pacore.hedonic.games.dynamics import settled
from pacore.hedonic.inference.certificate import Doubt, GapCertificate
from pacore.hedonic.inference.confidence import Ellipsoid, pair_intervals, pair_level, upper_limit
from pacore.hedonic.inference.evidence import Evidence, pair_means
from pacore.wording import printable

_SYMMETRY = "Both members of a pair get the same value from it."
_SUMS = "An agent's utility is the sum of her values of the others in her coalition."
_FRESH = "Each pair's value is drawn afresh in each round, around a mean that stays fixed."
_BLOCKS = (
    "Each pair's mean stays fixed, and its values are independent between blocks of successive meetings. "
    "The blocks, of up to {:,}, are estimated from the data."
)
_INDEPENDENT_PAIRS = "Within a round, the values of different pairs are independent."
_FAIR = "Coalitions were formed before their values were known, and no meeting is left out for how it went."

_ROUND_NUMBERS = [digit * 10**power for power in range(1, 10) for digit in (1, 2, 3, 5, 7)]


@dataclass(frozen=True, eq=False)
class GapBounds:
    """G(x) for every partition x at once, so that a partition may be chosen by its bound.

    Agent i's mean value of j lies from low[i, j] to high[i, j], in units of the largest possible value.
    """

    low: Floats
    high: Floats
    estimates: Floats  # symmetric
    delta: float
    ellipsoid: Ellipsoid | None = None
    symmetric: bool = True
    block: int = 1  # the most meetings that counted as one

    @classmethod
    def of(cls, evidence: Evidence, delta: float, unknown: Floats | float = 0.0) -> "GapBounds":
        """Where totals were regressed, the intervals and the ellipsoid take δ/2 each."""
        if len(evidence.moments) == 0:
            return cls(*pair_intervals(evidence, delta, unknown), pair_means(evidence), delta)
        ellipsoid = Ellipsoid.of(evidence, delta / 2)
        return cls(*pair_intervals(evidence, delta / 2, unknown), ellipsoid.centre, delta, ellipsoid)

    @classmethod
    def of_sides(
        cls, sides: Sequence[Evidence], delta: float, unknown: Sequence[Floats | float] = (0.0, 0.0)
    ) -> "GapBounds":
        """From what i reports of j, for i < j, and what j reports of i. This needs no symmetry."""
        there, back = sides
        upper, lower = (
            pair_intervals(there, delta / 2, unknown[0]),
            pair_intervals(back, delta / 2, unknown[1]),
        )
        low, high = np.triu(upper) + np.tril(lower)
        both = there._replace(counts=there.counts + back.counts, sums=there.sums + back.sums)
        return cls(low, high, pair_means(both), delta, symmetric=False)

    def gains(self, labels: Ints, use_ellipsoid: bool = True) -> Floats:
        """The most that each agent can gain by joining each coalition, or the empty one after them."""
        gains = move_gains(self.high, self.low, labels)
        if self.ellipsoid is None or not use_ellipsoid:
            return gains
        moves = _rooms(labels) - _rooms(labels)[labels][:, None, :]
        estimates = (moves * self.ellipsoid.centre[:, None, :]).sum(axis=2)
        return np.asarray(np.minimum(gains, estimates + self.ellipsoid.radius * self.ellipsoid.norms(moves)))

    def gap(self, labels: Ints) -> float:
        return float(self.gains(labels).max())

    def best_labels(self, starts: Sequence[Ints] = ()) -> Ints:
        """Among a few stable partitions of the estimated means, the one with the lowest bound."""
        n = len(self.low)
        origins = [np.arange(n), np.zeros(n, dtype=np.int64), *starts]
        found = (settled(self.estimates, origin) for origin in origins)
        return min({labels.tobytes(): labels for labels in found}.values(), key=self.gap)

    def certificate(
        self,
        labels: Ints,
        agents: tuple[str, ...],
        *,
        feedback: str,
        rounds: int,
        epsilon: float | None,
        scale: float,
    ) -> GapCertificate:
        """In the units of the values, which lie from -scale to scale."""
        gains, anything = self.gains(labels), 1 - np.eye(len(labels))
        trivial = scale * float(move_gains(anything, -anything, labels).max())
        assumptions = [_SYMMETRY] if self.symmetric else []
        assumptions += [_SUMS, _FRESH if self.block == 1 else _BLOCKS.format(self.block)]
        if gains.max() < self.gains(labels, use_ellipsoid=False).max():
            assumptions.append(_INDEPENDENT_PAIRS)
        assumptions += [f"No pair's value can lie outside {-scale:g} to {scale:g}.", _FAIR]
        margin = epsilon or trivial / 10
        return GapCertificate(
            agents=agents,
            labels=frozen(labels),
            gain_bounds=frozen(scale * gains.max(axis=1)),
            gap_floor=scale * float(move_gains(self.low, self.high, labels).max()),
            trivial_bound=trivial,
            doubt=self._doubt(gains, labels, agents, margin, scale) if gains.max() > 0 else None,
            delta=self.delta,
            epsilon=epsilon,
            feedback=feedback,
            rounds=rounds,
            assumptions=tuple(assumptions),
            notes=(*self._disagreement(agents), *self._dependence()),
        )

    def _doubt(
        self, gains: Floats, labels: Ints, agents: tuple[str, ...], margin: float, scale: float
    ) -> Doubt:
        agent, room = divmod(int(gains.argmax()), gains.shape[1])
        partners = np.flatnonzero(np.isin(labels, [room, labels[agent]]) & (np.arange(len(labels)) != agent))
        partners = partners[np.argsort((self.low - self.high)[agent, partners], kind="stable")]
        level = pair_level(
            len(labels), self.delta if self.symmetric and not self.ellipsoid else self.delta / 2
        )
        enough = (  # the widest intervals are those of a fair coin
            self.block * count
            for count in _ROUND_NUMBERS
            if scale * len(partners) * upper_limit(float(count), count / 2, count / 4, level) <= margin
        )
        joins = tuple(agents[j] for j in np.flatnonzero(labels == room))
        return Doubt(agents[agent], joins, tuple(agents[j] for j in partners), next(enough, None), margin)

    def _dependence(self) -> tuple[str, ...]:
        if self.block == 1:
            return ()
        return (
            f"Successive values of some pairs resemble each other, so up to {self.block:,} meetings count as "
            f"one. If that is only because they were sorted, use {argument('independent', True)}.",
        )

    def _disagreement(self, agents: tuple[str, ...]) -> tuple[str, ...]:
        if self.symmetric or (cell := first_of(self.low > self.high.T)) is None:
            return ()
        keener, cooler = (printable(agents[i]) for i in divmod(cell, len(agents)))
        return (
            f"{keener} values {cooler} more than {cooler} values {keener}. The bound holds all the same, but "
            "such a game may have no stable partition.",
        )


def _rooms(labels: Ints) -> Floats:
    """One row per coalition that marks its members, and a last row for the empty one."""
    return np.asarray(labels == np.arange(labels.max() + 2)[:, None], dtype=np.float64)


def move_gains(new_mates: Floats, old_mates: Floats, labels: Ints) -> Floats:
    """Each agent's gain from each room, where she values those whom she joins and leaves by these tables."""
    rooms = _rooms(labels)
    gains: Floats = new_mates @ rooms.T - (old_mates * rooms[labels]).sum(axis=1, keepdims=True)
    gains[np.arange(len(labels)), labels] = 0.0
    return gains
