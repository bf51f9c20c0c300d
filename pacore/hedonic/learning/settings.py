"""A learner's settings, and the state that they start it in."""

import math
from dataclasses import dataclass

import numpy as np

from pacore.errors import check_choice
from pacore.hedonic.checks import check_size, checked_delta, checked_epsilon, checked_scale
from pacore.hedonic.games.dynamics import LEAST_GAIN
from pacore.hedonic.inference.confidence import pair_level
from pacore.hedonic.inference.evidence import Evidence, no_evidence
from pacore.hedonic.inference.feedback import FEEDBACKS, check_reports
from pacore.hedonic.learning import rounds
from pacore.hedonic.learning.coalition_ucb import MAX_UCB_AGENTS, MOST_STEPS, coalition_table

METHODS = ("default", "ucb-ns", "explore")

# Above this, probing with triples has less regret than the linear bandit.
_MOST_COMMON_BONUS_AGENTS = 10
# The regression costs k⁴ operations for each coalition of k in each round.
_MOST_REGRESSION_AGENTS = 24


@dataclass(frozen=True)
class Settings:
    agents: tuple[str, ...]
    feedback: str
    method: str
    horizon: int
    delta: float
    epsilon: float | None
    seed: int
    scale: float
    reports: str
    independent: bool

    def __post_init__(self) -> None:
        check_choice("feedback", self.feedback, FEEDBACKS)
        check_choice("method", self.method, METHODS)
        check_reports(self.reports, self.feedback)
        checked_delta(self.delta)
        checked_scale(self.scale)
        if self.epsilon is not None:
            checked_epsilon(self.epsilon)
        if self.policy == rounds.COALITION_UCB:
            check_size(len(self.agents), MAX_UCB_AGENTS, "bandit UCB-NS", "Use the default learner.")

    @property
    def policy(self) -> int:
        if self.method == "explore":
            return rounds.EXPLORE
        if self.feedback == "semi-bandit":
            return rounds.PAIR_UCB if self.method == "ucb-ns" else rounds.OPTIMISM
        if self.method == "ucb-ns":
            return rounds.COALITION_UCB
        return (
            rounds.COMMON_BONUS
            if 1 < len(self.agents) <= _MOST_COMMON_BONUS_AGENTS
            else rounds.PROBE_AND_PLAY
        )

    def blank_sides(self) -> tuple[Evidence, ...]:
        """For separate reports: what the first member of each pair reports, and what the second does."""
        sides = 2 if self.reports == "separate" else 0
        return tuple(no_evidence(len(self.agents), regression=False) for _ in range(sides))

    def blank_state(self) -> rounds.State:
        n, policy, bandit = len(self.agents), self.policy, self.feedback == "bandit"
        tolerance, width = LEAST_GAIN, pair_level(n, self.delta)
        if self.method == "ucb-ns":
            tolerance = max(
                1 / self.horizon if self.epsilon is None else self.epsilon / self.scale, LEAST_GAIN
            )
            logarithm = math.log(4 * (n**2 + 1) * self.horizon) - math.log(self.delta)
            width = math.sqrt((n**3 if bandit else 2 * n) * logarithm)  # bonuses (3) and (5)
        evidence = no_evidence(n, regression=bandit and n <= _MOST_REGRESSION_AGENTS)
        members, starts = np.zeros(n, dtype=np.int64), np.zeros(n + 1, dtype=np.int64)
        trail = np.zeros(MOST_STEPS, dtype=np.int64)
        return rounds.State(
            policy,
            bandit,
            tolerance,
            width,
            counters=np.zeros(len(rounds.COUNTERS), dtype=np.int64),
            plan=np.arange(n),
            played=np.arange(n),
            anchor=np.arange(n),
            drawn=np.arange(n),
            optimism=np.zeros((n, n)),
            refreshed=np.zeros(len(evidence.counts)),
            evidence=evidence,
            table=coalition_table(members[:0], np.zeros(0), np.zeros((0, n)), spare=0),
            scratch=rounds.Scratch(np.zeros((n, n)), np.zeros((n, n)), members, np.zeros(n), starts, trail),
        )
