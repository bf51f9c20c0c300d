"""Learning a stable partition from repeated feedback."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints, as_floats, frozen
from pacore.coalitions import Agents
from pacore.errors import InputError
from pacore.hedonic.checks import (
    check_learner_size,
    check_path,
    checked_delta,
    checked_epsilon,
    checked_scale,
    names_of,
    whole_number,
)
from pacore.hedonic.games.labelled import pair_table
from pacore.hedonic.games.strategies import as_labels, as_strategy, canonical
from pacore.hedonic.inference.bounds import GapBounds
from pacore.hedonic.inference.certificate import GapCertificate
from pacore.hedonic.inference.confidence import SLACK, Ellipsoid
from pacore.hedonic.inference.dependence import discounted
from pacore.hedonic.inference.evidence import per_pair, record_values
from pacore.hedonic.inference.feedback import checked_totals, checked_values
from pacore.hedonic.learning import rounds as engine
from pacore.hedonic.learning.coalition_ucb import with_room
from pacore.hedonic.learning.common_bonus import optimistic_partition
from pacore.hedonic.learning.saved import load_learner, save_learner
from pacore.hedonic.learning.settings import Settings
from pacore.saving import FilePath

EXPLORE_EPSILON = 0.1


def next_check(rounds: int, agents: int) -> int:
    """Certificates are checked each time the rounds have grown by 1%, and among many agents less often.

    A check of n agents costs about as much as n/20 rounds.
    """
    return rounds + max(1, rounds // 100, agents // 20)


def _names(n: Agents | None, agents: Agents | None) -> tuple[str, ...]:
    count = None
    if isinstance(n, Iterable) and not isinstance(n, str) and agents is None:
        agents = n
    elif n is not None:
        check_learner_size(count := whole_number("n", n, 1))
    names = names_of(agents, count)
    check_learner_size(whole_number("The number of agents", len(names), 1))
    return names


class Learner:
    """Proposes a partition each round, and learns from the feedback on whichever partition was played.

    Args:
        n: The number of agents, or their names. `agents` may give either instead.
        feedback: "semi-bandit" for each pair's value, or "bandit" for only each agent's total.
        method: "default" for the least regret, "explore" for the soonest certificate, or "ucb-ns" for
            Algorithm 1 of Cohen and Agmon (2025).
        horizon: The number of rounds that UCB-NS plans for.
        delta: The chance that any certificate of this learner is ever wrong.
        epsilon: The gap to certify, which is a tenth of `scale` by default for "explore". UCB-NS's dynamics
            stop at it, or else at scale / horizon.
        seed: Fixes the learner's random choices.
        initial: UCB-NS's first strategy, which is uniform by default.
        scale: Pair values lie from -scale to scale. Gaps and estimates come in the same units.
        reports: "shared" if both members of a pair report one value, or "separate" if each reports her own.
            The certificate then judges each agent by her own reports, and assumes no symmetry.
        independent: Count every meeting in full, even where successive values resemble each other.

    >>> learner = Learner(["Ana", "Bo", "Cy"], method="explore", scale=5)
    >>> while not learner.certified:
    ...     ratings = {("Ana", "Bo"): 4, ("Ana", "Cy"): -3, ("Bo", "Cy"): -2}
    ...     learner.observe(learner.propose(), ratings)
    >>> learner.certificate().labels.tolist()
    [0, 0, 1]
    """

    _latest: GapCertificate | None = None

    def __init__(
        self,
        n: Agents | None = None,
        feedback: str = "semi-bandit",
        method: str = "default",
        horizon: int = 100_000,
        delta: float = 0.05,
        epsilon: float | None = None,
        seed: int = 0,
        *,
        agents: Agents | None = None,
        initial: Any = None,
        scale: float = 1.0,
        reports: str = "shared",
        independent: bool = False,
    ) -> None:
        names, scale = _names(n, agents), checked_scale(scale)
        n = len(names)
        if epsilon is None and method == "explore":
            epsilon = EXPLORE_EPSILON * scale
        self.settings = Settings(
            names,
            feedback,
            method,
            whole_number("horizon", horizon, 1),
            checked_delta(delta),
            None if epsilon is None else checked_epsilon(epsilon),
            whole_number("seed", seed, 0),
            scale,
            reports,
            bool(independent),
        )
        self._state, self._sides = self.settings.blank_state(), self.settings.blank_sides()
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

    def observe(self, labels: Any, observed: Any) -> None:
        """Learn from one round in which the partition `labels` was played.

        `observed` is an (n, n) table whose row i holds agent i's values of the others, and is read within
        coalitions only. Under bandit feedback it is each agent's total. Mappings, series and frames are
        matched by name. Any partition may have been played, if it was chosen before the round's values were
        known. Feedback that is refused changes nothing.
        """
        played, scale = as_labels(labels, self.agents), self.settings.scale
        if self._state.bandit:
            feedback = checked_totals(observed, played, self.agents, scale) / scale
        else:
            table = checked_values(observed, played, self.agents, scale, self.settings.reports) / scale
            feedback = per_pair(table + table.T) / 2
        draws = self._prepare(1)[0]
        if self._sides:
            met = np.flatnonzero(per_pair(played[:, None] == played))
            for side, values in zip(self._sides, (table, table.T), strict=True):
                record_values(side, met, per_pair(values)[met])
        engine.record(self._state, played, feedback, draws)
        engine.choose(self._state, draws)

    def play(self, means: Floats, values: Floats) -> Floats:
        """Follow the proposals for one round per row of pair `values`; return their gaps under `means`.

        This is the fast path of `simulate`. A row lists the pairs i < j in the order of `np.triu_indices`.
        """
        if self._sides:
            raise InputError('`play` takes one value per pair; with reports="separate" use `observe`.')
        n, scale = len(self.agents), self.settings.scale
        means = pair_table(means, self.agents, "means", mirrored=True)
        means, values = (np.ascontiguousarray(as_floats(each, "The table")) for each in (means, values))
        if means.shape != (n, n) or values.shape[1:] != (n * (n - 1) // 2,):
            raise InputError(f"Give {n} by {n} means, and one value per pair in each round.")
        if not np.isfinite(per_pair(means)).all():
            raise InputError("Give a finite mean for every pair.")
        means = np.where(np.eye(n, dtype=bool), 0.0, means)
        values = values if scale == 1 else values / scale
        if not -1 - SLACK <= values.min(initial=0.0) <= values.max(initial=0.0) <= 1 + SLACK:
            raise InputError(f"A pair's value is out of range; give numbers from {-scale:g} to {scale:g}.")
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
        return self.settings.scale * self._bounds().gap(as_labels(labels, self.agents))

    def certificate(self, labels: Any = None) -> GapCertificate:
        """The certificate of `labels`, or of the stable partition of the estimates that has the best one."""
        if labels is None and self._latest is not None and self._latest.rounds == self.rounds:
            return self._latest
        bounds, settings = self._bounds(), self.settings
        certificate = bounds.certificate(
            bounds.best_labels([self._state.played]) if labels is None else as_labels(labels, self.agents),
            self.agents,
            feedback=settings.feedback,
            rounds=self.rounds,
            epsilon=settings.epsilon,
            scale=settings.scale,
        )
        if labels is None:
            self._latest = certificate
        return certificate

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
        """The estimated mean of each pair, over both members' reports."""
        return self.settings.scale * self._bounds().estimates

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
        check_path(path, "path")
        save_learner(path, self.settings, self.initial, self._state, self._sides)

    @classmethod
    def load(cls, path: FilePath) -> "Learner":
        """The learner that `save` wrote, in this release or an earlier one."""
        check_path(path, "path")
        learner = cls.__new__(cls)
        learner.settings, learner.initial, learner._state, learner._sides = load_learner(path)
        return learner

    def __repr__(self) -> str:
        kind = f"{self.settings.feedback}, {self.settings.method}"
        return f"Learner({len(self.agents)} agents, {kind}, {self.rounds} rounds)"

    def _count(self, counter: int) -> int:
        return int(self._state.counters[counter])

    def _bounds(self) -> GapBounds:
        evidence = self._sides or (self._state.evidence,)
        counted = [(each, 1) if self.settings.independent else discounted(each) for each in evidence]
        evidence, blocks = zip(*counted, strict=True)
        delta = self.settings.delta
        bounds = GapBounds.of_sides(evidence, delta) if self._sides else GapBounds.of(evidence[0], delta)
        return replace(bounds, block=max(blocks))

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
