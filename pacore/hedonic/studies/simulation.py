"""Learners against a simulated environment, judged by the true means."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints, frozen
from pacore.errors import InputError
from pacore.hedonic.games.game import Game
from pacore.hedonic.games.verification import Verification, nash_gap, verify
from pacore.hedonic.inference.certificate import GapCertificate
from pacore.hedonic.learning.learner import Learner, next_check
from pacore.hedonic.learning.settings import Settings, check_learner_size, whole_number
from pacore.hedonic.studies.environments import Environment
from pacore.progress import track
from pacore.wording import at_most, percent_complement, table

MAX_ROUNDS = 1_000_000_000

_CURVE_POINTS = 200
_VALUES_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Simulation:
    """One run. `regret` is equation (1): the sum of the true Nash gaps of the strategies played.

    `curve[k]` is the regret after `checkpoints[k]` rounds. `output` and `final` verify, against the true
    means, the learner's answer and its last partition: the certified one, if the run stopped for that.
    """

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
            "method": self.settings.method,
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

    def __str__(self) -> str:
        return str(Study((self,)))


def simulate(
    means: Any,
    rounds: int = 10_000,
    *,
    feedback: str = "semi-bandit",
    method: str = "default",
    noise: str = "sign",
    delta: float = 0.05,
    epsilon: float | None = None,
    stop: bool | None = None,
    seed: int = 0,
    initial: Any = None,
) -> Simulation:
    """Run a `Learner` for `rounds` rounds on pair values drawn around `means`.

    With `stop`, the default for "explore", the run ends once a partition is certified `epsilon`-stable.
    """
    game, rounds = Game.of(means), whole_number("rounds", rounds, 1)
    check_learner_size(game.size)
    if rounds > MAX_ROUNDS:
        raise InputError(f"rounds is {rounds:,}; a simulation takes at most {MAX_ROUNDS:,}.")
    truth = game.dense()
    for i, j in np.argwhere(np.abs(truth) > 1)[:1]:
        raise InputError(
            f"The pair {game.agents[i]!r}, {game.agents[j]!r} has the mean {truth[i, j]}; means lie from -1 "
            f"to 1. Divide them all by {np.abs(truth).max():g}."
        )
    learner = Learner(
        game.size, feedback, method, rounds, delta, epsilon, seed, agents=game.agents, initial=initial
    )
    target = learner.settings.epsilon
    stop = method == "explore" if stop is None else stop
    if stop and target is None:
        raise InputError("To stop once certified, give the gap to certify as epsilon.")

    environment = Environment(truth, noise, learner.settings.seed)
    checkpoints, curve = _run(learner, truth, environment, stop)
    certificate = learner.certificate()
    last = certificate.labels if stop and certificate.certified else learner.last_played
    return Simulation(
        learner.settings,
        noise,
        frozen(checkpoints),
        frozen(curve),
        verify(game, learner.output(), target or 0.0),
        verify(game, last, target or 0.0),
        certificate,
        learner.cycles,
        learner.cut_short,
    )


def _run(learner: Learner, means: Floats, environment: Environment, stop: bool) -> tuple[Ints, Floats]:
    horizon, block = learner.settings.horizon, max(1, 2 * _VALUES_PER_BLOCK // means.size)
    marks = np.unique(np.geomspace(1, horizon, _CURVE_POINTS).round().astype(np.int64))
    curve, regret, check_at = np.zeros(len(marks)), 0.0, 1 if stop else horizon
    with track(f"Simulating {learner.settings.method}", horizon) as advance:
        while (done := learner.rounds) < horizon:
            if done == check_at:
                if learner.certified:
                    break
                check_at = next_check(done, len(means))
            gaps = learner.play(means, environment.draw(min(block, check_at - done, horizon - done)))
            if done == 0 and learner.initial is not None:  # regret judges the mixed strategy, not its draw
                gaps[0] = nash_gap(means, learner.initial)
            running = regret + gaps.cumsum()
            within = (marks > done) & (marks <= learner.rounds)
            curve[within], regret = running[marks[within] - done - 1], running[-1]
            advance(len(gaps))
    earlier = marks < learner.rounds
    return np.append(marks[earlier], learner.rounds), np.append(curve[earlier], regret)


@dataclass(frozen=True, eq=False)
class Study:
    """Runs of several learners and seeds on one game."""

    runs: tuple[Simulation, ...]

    def by_method(self) -> dict[str, list[Simulation]]:
        groups: dict[str, list[Simulation]] = {}
        for run in self.runs:
            groups.setdefault(run.settings.method, []).append(run)
        return groups

    def median_regrets(self) -> dict[str, float]:
        return {
            name: statistics.median(run.regret for run in runs) for name, runs in self.by_method().items()
        }

    def headline(self) -> str:
        first = self.runs[0].settings
        regrets = ", ".join(f"{regret:,.1f} for {name}" for name, regret in self.median_regrets().items())
        kind = "Nash regret" if len(self.runs) == len(self.by_method()) else "median Nash regret"
        setting = f"{len(first.agents)} agents and {first.feedback} feedback"
        return f"In simulation, with {setting}, the {kind} was {regrets}."

    def summary(self) -> tuple[list[str], list[list[str]]]:
        """A header, and one row per run."""
        header = ["Learner", "Seed", "Rounds", "Regret", "Output's gap", "Final gap", "Certified gap"]
        return header, [
            [
                run.settings.method,
                str(run.settings.seed),
                f"{run.rounds:,}",
                f"{run.regret:,.1f}",
                *(at_most(gap) for gap in (run.output.gap, run.final.gap, run.certificate.gap_bound)),
            ]
            for run in self.runs
        ]

    def notes(self) -> list[str]:
        confidence = percent_complement(self.runs[0].settings.delta)
        notes = [
            "The output's and the final gap are verified against the true means. The certified gap is the "
            f"bound, at {confidence} confidence, that the data alone give for the best partition found."
        ]
        for name, runs in self.by_method().items():
            rounds = sum(run.rounds for run in runs)
            if cycles := sum(run.cycles for run in runs):
                notes.append(f"The dynamics of {name} cycled in {cycles:,} of {rounds:,} rounds.")
            if cuts := sum(run.cut_short for run in runs):
                notes.append(f"The dynamics of {name} hit their step limit in {cuts:,} of {rounds:,} rounds.")
            if (target := runs[0].settings.epsilon) is not None:
                met = sum(run.certificate.certified for run in runs)
                notes.append(f"{name} certified a gap of at most {target:g} in {met} of {len(runs)} runs.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        return {"median_regret": self.median_regrets(), "runs": [run.to_dict() for run in self.runs]}

    def __str__(self) -> str:
        return "\n".join([self.headline(), "", table(*self.summary()), "", *self.notes()])


def compare(
    means: Any,
    rounds: int = 10_000,
    *,
    methods: Iterable[str] = ("default", "ucb-ns"),
    seeds: Iterable[int] = (0,),
    **options: Any,
) -> Study:
    """`simulate`, with its `options`, for each method and seed. Runs of one seed meet the same noise."""
    game, all_seeds = Game.of(means), list(seeds)
    plans = [(method, seed) for method in dict.fromkeys(methods) for seed in all_seeds]
    if not plans:
        raise InputError("There is nothing to compare; give at least one method and one seed.")
    return Study(tuple(simulate(game, rounds, method=method, seed=seed, **options) for method, seed in plans))
