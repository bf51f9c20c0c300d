"""A bound on the true Nash gap of a partition, from data alone."""

from dataclasses import asdict, dataclass
from typing import Any

from pacore.arrays import Floats, Ints
from pacore.display import Result
from pacore.hedonic.games.strategies import RESULT, members_by_label
from pacore.wording import at_most

# A bound within this share of the one that needs no data has learnt next to nothing.
_NEARLY = 0.95


@dataclass(frozen=True)
class Doubt:
    """The move that sets a bound: `agent` joins `joins`, or is alone if there are none.

    It rests on her values of `partners`, the least known first. After `meetings` meetings with each, the
    bound on it would be about `margin` above her true gain, for the noisiest values.
    """

    agent: str
    joins: tuple[str, ...]
    partners: tuple[str, ...]
    meetings: int | None  # None: no number of meetings reaches so small a margin
    margin: float


@dataclass(frozen=True, eq=False, repr=False)
class GapCertificate(Result):
    """With probability 1 - `delta`, no agent's mean utility rises by more than `gap_bound` if she moves.

    `labels` is the partition, and `gain_bounds` each agent's own bound; `to_frame()` lists both. With the
    same confidence someone gains at least `gap_floor`. `trivial_bound` is what the range of the values
    gives with no data, and `doubt` says which data would lower the bound.
    """

    agents: tuple[str, ...]
    labels: Ints
    gain_bounds: Floats
    gap_floor: float
    trivial_bound: float
    doubt: Doubt | None
    delta: float
    epsilon: float | None
    feedback: str
    rounds: int
    assumptions: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def gap_bound(self) -> float:
        return float(self.gain_bounds.max())

    @property
    def least_certain(self) -> str:
        """The agent whose bound is the largest."""
        return self.agents[int(self.gain_bounds.argmax())]

    @property
    def certified(self) -> bool:
        """Whether a target ε was given, and the bound meets it."""
        return self.epsilon is not None and self.gap_bound <= self.epsilon

    @property
    def informative(self) -> bool:
        """Whether the data bring the bound at least 5% below the trivial one."""
        return self.gap_bound <= _NEARLY * self.trivial_bound

    def to_dict(self) -> dict[str, Any]:
        return {
            **RESULT,
            "agents": list(self.agents),
            "partition": members_by_label(self.labels, self.agents),
            "gap_bound": self.gap_bound,
            "gap_floor": self.gap_floor,
            "trivial_bound": self.trivial_bound,
            "informative": self.informative,
            "delta": self.delta,
            "epsilon": self.epsilon,
            "certified": None if self.epsilon is None else self.certified,
            "feedback": self.feedback,
            "rounds": self.rounds,
            "least_certain": self.least_certain,
            "doubt": self.doubt and asdict(self.doubt),
            "assumptions": list(self.assumptions),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        bound = f"gap_bound={at_most(self.gap_bound)}, delta={self.delta:g}"
        return f"GapCertificate({len(self.agents)} agents, {self.rounds} rounds, {bound})"

    def _columns(self) -> dict[str, Any]:
        return {"agent": self.agents, "coalition": self.labels, "gain_bound": self.gain_bounds}
