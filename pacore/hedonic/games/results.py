"""What verification and the dynamics find."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.display import Result
from pacore.hedonic.games.strategies import RESULT, members_by_label


@dataclass(frozen=True)
class Deviation:
    """The agent at position `agent` gains `gain` by moving to `room`, where she may meet `joins`."""

    agent: int
    room: int
    joins: tuple[int, ...]
    gain: float


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    """Whether no agent gains more than `epsilon` by moving. A gain within rounding counts as a tie.

    `best_responses` is the witness of stability: no room is worth more to an agent than her entry.
    `deviation` is the witness of instability, and None where nobody gains at all.
    `to_frame()` has one row per agent.
    """

    agents: tuple[str, ...]
    strategy: Ints | Floats
    epsilon: float
    gap: float
    stable: bool
    deviation: Deviation | None
    utilities: Floats
    best_responses: Floats

    @property
    def welfare(self) -> float:
        return float(self.utilities.sum())

    def to_dict(self) -> dict[str, Any]:
        move, names = self.deviation, self.agents
        pure = self.strategy.ndim == 1
        return {
            **RESULT,
            "stable": self.stable,
            "gap": self.gap,
            "epsilon": self.epsilon,
            "welfare": self.welfare,
            "deviation": move
            and {"agent": names[move.agent], "joins": [names[j] for j in move.joins], "gain": move.gain},
            "partition": members_by_label(self.strategy.astype(np.int64), names) if pure else None,
            "mixed_strategy": None if pure else dict(zip(names, self.strategy.tolist(), strict=True)),
            "utilities": dict(zip(names, self.utilities.tolist(), strict=True)),
        }

    def __repr__(self) -> str:
        verdict = "stable" if self.stable else "not stable"
        return f"Verification({len(self.agents)} agents, {verdict}, gap={self.gap:.3g})"

    def _columns(self) -> dict[str, Any]:
        place = {"coalition": self.strategy} if self.strategy.ndim == 1 else {}
        return {
            "agent": self.agents,
            **place,
            "utility": self.utilities,
            "best_response": self.best_responses,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Dynamics(Result):
    """Where better-response dynamics ended, after `steps` moves. Theorem 1 allows `step_bound`."""

    labels: Ints
    steps: int
    step_bound: int
    agents: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Dynamics({len(self.agents)} agents, {self.labels.max() + 1} coalitions, steps={self.steps})"

    def _columns(self) -> dict[str, Any]:
        return {"agent": self.agents, "coalition": self.labels}
