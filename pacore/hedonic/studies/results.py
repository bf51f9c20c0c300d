"""Simulated runs, judged by the true means."""

import statistics
from dataclasses import dataclass
from typing import Any

from pacore.arrays import Floats, Ints
from pacore.display import Result
from pacore.hedonic.games.results import Verification
from pacore.hedonic.inference.certificate import GapCertificate
from pacore.hedonic.learning.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Result):
    """One run. `regret` is equation (1): the sum of the true Nash gaps of the strategies played.

    `curve[k]` is the regret after `checkpoints[k]` rounds. `output` and `final` verify, against the true
    means, the learner's answer and its last partition: the certified one, if the run stopped for that.
    `to_frame()` holds the curve.
    """

    method: str  # or the name of the caller's own learner
    settings: Settings
    noise: str
    checkpoints: Ints
    curve: Floats
    output: Verification
    final: Verification
    certificate: GapCertificate
    cycles: int
    cut_short: int

    @property
    def rounds(self) -> int:
        return int(self.checkpoints[-1])

    @property
    def regret(self) -> float:
        return float(self.curve[-1])

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "feedback": self.settings.feedback,
            "seed": self.settings.seed,
            "noise": self.noise,
            "rounds": self.rounds,
            "regret": self.regret,
            "cycles": self.cycles,
            "cut_short": self.cut_short,
            "output": self.output.to_dict(),
            "final": self.final.to_dict(),
            "certificate": self.certificate.to_dict(),
            "curve": {"rounds": self.checkpoints.tolist(), "regret": self.curve.tolist()},
        }

    def __repr__(self) -> str:
        return f"Simulation({self.method}, {self.rounds} rounds, regret={self.regret:.1f})"

    def _columns(self) -> dict[str, Any]:
        return {"round": self.checkpoints, "regret": self.curve}


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """Runs of several learners and seeds on one game. `to_frame()` has one row per run."""

    runs: tuple[Simulation, ...]

    def by_method(self) -> dict[str, list[Simulation]]:
        groups: dict[str, list[Simulation]] = {}
        for run in self.runs:
            groups.setdefault(run.method, []).append(run)
        return groups

    def median_regrets(self) -> dict[str, float]:
        return {
            name: statistics.median(run.regret for run in runs) for name, runs in self.by_method().items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {"median_regret": self.median_regrets(), "runs": [run.to_dict() for run in self.runs]}

    def __repr__(self) -> str:
        return f"Study({len(self.runs)} runs of {', '.join(self.by_method())})"

    def _columns(self) -> dict[str, Any]:
        return {
            "method": [run.method for run in self.runs],
            "seed": [run.settings.seed for run in self.runs],
            "rounds": [run.rounds for run in self.runs],
            "regret": [run.regret for run in self.runs],
            "output_gap": [run.output.gap for run in self.runs],
            "final_gap": [run.final.gap for run in self.runs],
            "gap_bound": [run.certificate.gap_bound for run in self.runs],
        }
