"""A bound on the true Nash gap of a partition, from data alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints, frozen
from pacore.hedonic.games.dynamics import settled
from pacore.hedonic.games.strategies import RESULT, coalitions_of, partition_text
from pacore.hedonic.inference.confidence import Ellipsoid, pair_intervals
from pacore.hedonic.inference.evidence import Evidence, pair_means
from pacore.wording import at_most, percent_complement, printable

_MODEL = (
    "Both members of a pair get the same value from it, and an agent's utility is the sum of her values.",
    "Each pair's value is drawn afresh in each round, around a mean that stays fixed.",
)
_INDEPENDENT_PAIRS = "Within a round, the values of different pairs are independent."


@dataclass(frozen=True, eq=False)
class GapCertificate:
    """With probability 1 - `delta`, no agent's mean utility rises by more than `gap_bound` if she moves."""

    agents: tuple[str, ...]
    labels: Ints
    gap_bound: float
    delta: float
    epsilon: float | None
    feedback: str
    rounds: int
    least_certain: str
    assumptions: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def certified(self) -> bool:
        """Whether a target ε was given, and the bound meets it."""
        return self.epsilon is not None and self.gap_bound <= self.epsilon

    def to_dict(self) -> dict[str, Any]:
        return {
            **RESULT,
            "agents": list(self.agents),
            "partition": coalitions_of(self.labels, self.agents),
            "gap_bound": self.gap_bound,
            "delta": self.delta,
            "epsilon": self.epsilon,
            "certified": None if self.epsilon is None else self.certified,
            "feedback": self.feedback,
            "rounds": self.rounds,
            "least_certain": self.least_certain,
            "assumptions": list(self.assumptions),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        gain = f"more than {at_most(self.gap_bound)} a round" if self.gap_bound else "anything"
        lines = [
            f"With {percent_complement(self.delta)} confidence, no agent gains {gain}, in the long "
            "run, by moving on her own from these coalitions.",
        ]
        if self.epsilon is not None:
            verdict = "meets" if self.certified else "does not meet"
            lines.append(f"That {verdict} the target of {self.epsilon:g}.")
        lines += [partition_text(self.labels, self.agents), f"Data: {self.rounds:,} rounds, {self.feedback}."]
        if self.gap_bound:
            lines.append(f"The bound is set by agent {printable(self.least_certain)}.")
        return "\n".join([*lines, *self.notes, "Assumptions:", *(f"  {text}" for text in self.assumptions)])


class GapBounds:
    """G(x) for every partition x at once, so that a partition may be chosen by its bound.

    Where totals were regressed, the pair intervals and the ellipsoid take δ/2 each, and each deviation
    gets the lower of their two bounds.
    """

    def __init__(self, evidence: Evidence, delta: float, unknown: Floats | float = 0.0) -> None:
        self._delta = delta
        self._ellipsoid = Ellipsoid.of(evidence, delta / 2) if len(evidence.moments) else None
        self._low, self._high = pair_intervals(evidence, delta / 2 if self._ellipsoid else delta, unknown)
        self.estimates = self._ellipsoid.centre if self._ellipsoid else pair_means(evidence)

    def per_agent(self, labels: Ints, use_ellipsoid: bool = True) -> Floats:
        """The most that each agent can gain by joining another coalition, or an empty one."""
        everyone = np.arange(len(labels))
        rooms = (labels == np.arange(labels.max() + 2)[:, None]).astype(np.float64)
        gains = self._high @ rooms.T - (self._low * rooms[labels]).sum(axis=1, keepdims=True)
        if self._ellipsoid and use_ellipsoid:
            moves = rooms - rooms[labels][:, None, :]
            estimates = (moves * self._ellipsoid.centre[:, None, :]).sum(axis=2)
            gains = np.minimum(gains, estimates + self._ellipsoid.radius * self._ellipsoid.norms(moves))
        gains[everyone, labels] = 0.0
        return np.asarray(gains.max(axis=1))

    def gap(self, labels: Ints) -> float:
        return float(self.per_agent(labels).max())

    def best_labels(self, starts: Sequence[Ints] = ()) -> Ints:
        """Among a few stable partitions of the estimated means, the one with the lowest bound."""
        n = len(self._low)
        origins = [np.arange(n), np.zeros(n, dtype=np.int64), *starts]
        found = (settled(self.estimates, origin) for origin in origins)
        return min({labels.tobytes(): labels for labels in found}.values(), key=self.gap)

    def certificate(
        self, labels: Ints, agents: tuple[str, ...], feedback: str, rounds: int, epsilon: float | None
    ) -> GapCertificate:
        gains = self.per_agent(labels)
        leans_on_ellipsoid = gains.max() < self.per_agent(labels, use_ellipsoid=False).max()
        return GapCertificate(
            agents,
            frozen(labels),
            float(gains.max()),
            self._delta,
            epsilon,
            feedback,
            rounds,
            agents[int(gains.argmax())],
            (*_MODEL, _INDEPENDENT_PAIRS) if leans_on_ellipsoid else _MODEL,
        )
