"""Learning a stable partition from repeated feedback."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import Floats, Ints, as_floats, frozen
from pacore.coalitions import agent_names
from pacore.errors import InputError
from pacore.hedonic.games.strategies import as_labels, as_strategy, canonical
from pacore.hedonic.inference.certificate import GapBounds, GapCertificate
from pacore.hedonic.inference.confidence import SLACK, Ellipsoid
from pacore.hedonic.inference.feedback import checked_totals, checked_values
from pacore.hedonic.learning import rounds as engine
from pacore.hedonic.learning.coalition_ucb import with_room
from pacore.hedonic.learning.common_bonus import optimistic_partition
from pacore.hedonic.learning.saved import load_learner, save_learner
from pacore.hedonic.learning.settings import Settings, check_learner_size, whole_number
from pacore.saving import FilePath

EXPLORE_EPSILON = 0.1


def next_check(rounds: int, agents: int) -> int:
    """Certificates are checked each time the rounds have grown by 1%, and among many agents less often.

    A check of n agents costs about as much as n/20 rounds.
    """
    return rounds + max(1, rounds // 100, agents // 20)


class Learner:
    """Proposes a partition each round, and learns from the feedback on whichever partition was played.

    `method` is "default" (least regret), "explore" (soonest certificate) or "ucb-ns" (Algorithm 1 of Cohen
    and Agmon 2025). `epsilon` is the gap to certify, 0.1 by default for "explore". Only UCB-NS uses
    `horizon` and its first strategy `initial`, which is uniform by default. Its dynamics stop at `epsilon`,
    or else at 1/horizon.
    """

    def __init__(
        self,
        n: int,
        feedback: str = "semi-bandit",
        method: str = "default",
        horizon: int = 100_000,
        delta: float = 0.05,
        epsilon: float | None = None,
        seed: int = 0,
        *,
        agents: Iterable[object] | None = None,
        initial: Any = None,
    ) -> None:
        n = whole_number("n", n, 1)
        check_learner_size(n)
        if epsilon is None and method == "explore":
            epsilon = EXPLORE_EPSILON
        self.settings = Settings(
            agent_names(agents, n),
            feedback,
            method,
            whole_number("horizon", horizon, 1),
            float(delta),
            None if epsilon is None else float(epsilon),
            whole_number("seed", seed, 0),
        )
        self._state = self.settings.blank_state()
        self.initial: Floats | None = None
        draws = self._draws(0, 1)[0]
        if method == "ucb-ns":
            first: Any = np.full((n, n), 1 / n) if initial is None else as_strategy(initial, self.agents)
            self.initial = frozen(first if first.ndim == 2 else np.eye(n)[first])
            passed = self.initial.cumsum(axis=1)
            self._state.plan[:] = canonical((passed <= draws[:n, None] * passed[:, -1:]).sum(axis=1))
        elif initial is not None:
            raise InputError('Only method="ucb-ns" starts from an initial strategy; leave it out.')
        else:
            engine.choose(self._state, draws)

    def propose(self) -> Ints:
        """The labels of the partition to play next. Asking again gives the same answer."""
        self._review()
        return self._state.plan.copy()

    def observe(self, labels: Any, observed: ArrayLike) -> None:
        """Learn from one round: an (n, n) table, read within coalitions only, or (n,) totals under bandit.

        Any partition may have been played, if it was chosen before the round's values were known.
        """
        played = as_labels(labels, self.agents)
        feedback = (checked_totals if self._state.bandit else checked_values)(observed, played, self.agents)
        draws = self._prepare(1)[0]
        engine.record(self._state, played, feedback, draws)
        engine.choose(self._state, draws)

    def play(self, means: Floats, values: Floats) -> Floats:
        """Follow the proposals for one round per row of pair `values`; return their gaps under `means`.

        This is the fast path of `simulate`. A row lists the pairs i < j in the order of `np.triu_indices`.
        """
        n = len(self.agents)
        means, values = (np.ascontiguousarray(as_floats(each, "The table")) for each in (means, values))
        if means.shape != (n, n) or values.shape[1:] != (n * (n - 1) // 2,):
            raise InputError(f"Give {n} by {n} means, and one value per pair in each round.")
        if not -1 - SLACK <= values.min(initial=0.0) <= values.max(initial=0.0) <= 1 + SLACK:
            raise InputError("A pair's value is out of range; give numbers from -1 to 1.")
        draws, gaps = self._prepare(len(values)), np.empty(len(values))
        totals, start = np.empty(n), 0
        while start < len(values):
            self._review()
            due = self._count(engine.REVIEW_AT) - self.rounds
            span = slice(start, start + due if due > 0 else len(values))
            engine.play(self._state, means, values[span], draws[span], totals, gaps[span])
            start = span.stop
        return gaps

    def certified_gap(self, labels: Any) -> float:
        """With probability 1 - δ, a bound on the true Nash gap of every partition at every round.

        Under bandit feedback it may assume that pairs' noises are independent; `certificate` says when.
        """
        return self._bounds().gap(as_labels(labels, self.agents))

    def certificate(self, labels: Any = None) -> GapCertificate:
        """The certificate of `labels`, or of the stable partition of the estimates that has the best one."""
        bounds, settings = self._bounds(), self.settings
        chosen = (
            bounds.best_labels([self._state.played]) if labels is None else as_labels(labels, self.agents)
        )
        return bounds.certificate(chosen, self.agents, settings.feedback, self.rounds, settings.epsilon)

    def output(self) -> Ints | Floats:
        """The learner's answer: the partition of `certificate()`.

        UCB-NS answers with the strategy of a uniformly drawn round, which is mixed if that is the first.
        """
        if self.initial is None:
            return self.certificate().labels.copy()
        first = self.rounds == 0 or self._count(engine.DREW_INITIAL)
        return self.initial.copy() if first else self._state.drawn.copy()

    @property
    def certified(self) -> bool:
        """Whether `certificate()` meets `epsilon`, so that play can stop."""
        return self.certificate().certified

    @property
    def agents(self) -> tuple[str, ...]:
        return self.settings.agents

    @property
    def rounds(self) -> int:
        return self._count(engine.ROUNDS)

    @property
    def last_played(self) -> Ints:
        return self._state.played.copy()

    @property
    def estimates(self) -> Floats:
        """The estimated mean of each pair."""
        return self._bounds().estimates

    @property
    def cycles(self) -> int:
        """The rounds after which bandit UCB-NS's dynamics returned to a partition that they had left."""
        return self._count(engine.CYCLES)

    @property
    def cut_short(self) -> int:
        """The rounds after which those dynamics reached their step limit, with no end and no cycle."""
        return self._count(engine.CUTS)

    def save(self, path: FilePath) -> None:
        """Write the whole state as JSON. `Learner.load` continues exactly where this one stands."""
        save_learner(path, self.settings, self.initial, self._state)

    @classmethod
    def load(cls, path: FilePath) -> "Learner":
        learner = cls.__new__(cls)
        learner.settings, learner.initial, learner._state = load_learner(path)
        return learner

    def __repr__(self) -> str:
        kind = f"{self.settings.feedback}, {self.settings.method}"
        return f"Learner({len(self.agents)} agents, {kind}, {self.rounds} rounds)"

    def _count(self, counter: int) -> int:
        return int(self._state.counters[counter])

    def _bounds(self) -> GapBounds:
        return GapBounds(self._state.evidence, self.settings.delta)

    def _draws(self, first_round: int, count: int) -> Floats:
        """Each round has its own stretch of one stream, so the seed and the round fix all randomness."""
        width = len(self.agents) + 1
        stream = np.random.PCG64(self.settings.seed).advance(first_round * width)
        return np.random.Generator(stream).random((count, width))

    def _prepare(self, count: int) -> Floats:
        """Get ready for `count` more rounds, and return their draws."""
        self._review()
        if self._state.policy == engine.COALITION_UCB:
            self._state = self._state._replace(table=with_room(self._state.table, count))
        return self._draws(self.rounds + 1, count)

    def _review(self) -> None:
        """The planning that is done only now and then, when it is due."""
        state, now = self._state, self.rounds
        if now < state.counters[engine.REVIEW_AT]:
            return
        if state.policy == engine.COMMON_BONUS:
            ellipsoid = Ellipsoid.of(state.evidence, self.settings.delta)
            state.plan[:], keep = optimistic_partition(ellipsoid, state.played, now)
            state.counters[engine.REVIEW_AT] = now + keep
        elif state.policy == engine.EXPLORE:
            certificate = self.certificate()
            state.counters[engine.COMMITTED] = certificate.certified
            state.plan[:] = certificate.labels
            engine.choose(state, self._draws(now, 1)[0])
            state.counters[engine.REVIEW_AT] = next_check(now, len(self.agents))
