"""Learners against a simulated environment, judged by the true means."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from pacore.arrays import Floats, Ints, frozen
from pacore.errors import InputError, argument, check_choice
from pacore.hedonic.checks import check_learner_size, checked_scale, first_of, names_of, whole_number
from pacore.hedonic.games.game import Game
from pacore.hedonic.games.strategies import as_labels
from pacore.hedonic.games.verification import nash_gap, verify
from pacore.hedonic.inference.bounds import move_gains
from pacore.hedonic.inference.feedback import checked_values
from pacore.hedonic.learning.learner import Learner, next_check
from pacore.hedonic.learning.settings import METHODS
from pacore.hedonic.studies.environments import Environment, noise_generator
from pacore.hedonic.studies.results import Simulation, Study
from pacore.progress import track

MAX_ROUNDS = 1_000_000_000

_CURVE_POINTS = 200
_VALUES_PER_BLOCK = 1 << 16

# From the round, counted from 1, and a seeded generator, to that round's table of values.
OwnEnvironment = Callable[[int, np.random.Generator], Any]


class OwnLearner(Protocol):
    """What `simulate` asks of a caller's learner. It may also have `output()`, for its answer."""

    def propose(self) -> Any: ...

    def observe(self, labels: Any, observed: Floats, /) -> None: ...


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
    scale: float = 1.0,
    reports: str = "shared",
    environment: OwnEnvironment | None = None,
    learner: OwnLearner | None = None,
) -> Simulation:
    """Run a learner on noisy values, and judge each partition that it plays by the true means.

    Args:
        means: The true mean of each pair, as anything that `Game.of` takes.
        rounds: How many rounds to play.
        noise: Values are -scale or scale ("sign"), near the mean ("narrow"), or the mean ("none").
        stop: End once a partition is certified `epsilon`-stable. This is the default for "explore".
        environment: Your own values, in place of `noise`. `environment(round, generator)` returns the
            round's table, whose expectation should be `means`.
        learner: Your own learner, in place of `method`. It has `propose()`, which returns a partition, and
            `observe(labels, observed)`, whose table is 0 outside the coalitions. It may have `output()`.

    The other arguments are those of `Learner`.

    >>> simulate([[0, 0.5], [0.5, 0]], 1000, noise="none")
    Simulation(default, 1000 rounds, regret=0.0)
    """
    game, rounds, scale = Game.of(means), whole_number("rounds", rounds, 1), checked_scale(scale)
    if rounds > MAX_ROUNDS:
        raise InputError(f"rounds is {rounds:,}; a simulation takes at most {MAX_ROUNDS:,}.")
    truth = _true_means(game, scale)
    _check_own_parts(environment, learner, method, game.agents)
    # Beside a caller's learner, ours only listens, so that the run still gets a certificate.
    ours = Learner(
        game.agents,
        feedback,
        method,
        rounds,
        delta,
        epsilon,
        seed,
        initial=initial,
        scale=scale,
        reports=reports,
    )
    settings = ours.settings
    stop = method == "explore" if stop is None else stop
    if stop and settings.epsilon is None:
        raise InputError("To stop once certified, give the gap to certify as epsilon.")

    noisy, generator = Environment(truth, noise, settings.seed, scale), noise_generator(settings.seed)
    player = ours if learner is None else learner

    def next_table() -> Any:
        return noisy.table(reports) if environment is None else environment(ours.rounds + 1, generator)

    def play(count: int) -> Floats:
        if environment is None and learner is None and reports == "shared":
            return ours.play(truth, noisy.draw(count))
        return np.array([_one_round(player, ours, truth, next_table()) for _ in range(count)])

    name = method if learner is None else type(learner).__name__
    checkpoints, curve = _run(name, ours, truth, play, stop)
    certificate = ours.certificate()
    last = certificate.labels if stop and certificate.certified else ours.last_played
    return Simulation(
        name,
        settings,
        noise if environment is None else "own",
        frozen(checkpoints),
        frozen(curve),
        verify(game, getattr(player, "output", player.propose)(), settings.epsilon or 0.0),
        verify(game, last, settings.epsilon or 0.0),
        certificate,
        player.cycles if isinstance(player, Learner) else 0,
        player.cut_short if isinstance(player, Learner) else 0,
    )


def _true_means(game: Game, scale: float) -> Floats:
    check_learner_size(game.size)
    truth = game.dense()
    if (cell := first_of(np.abs(truth) > scale)) is not None:
        i, j = divmod(cell, game.size)
        raise InputError(
            f"The pair {game.agents[i]!r}, {game.agents[j]!r} has the mean {truth[i, j]}; means lie from "
            f"{-scale:g} to {scale:g}. Give {argument('scale')} a value of at least {np.abs(truth).max():g}."
        )
    return truth


def _takes(function: Any, count: int) -> bool:
    """Whether this can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True


def _check_own_parts(environment: object, learner: object, method: object, agents: tuple[str, ...]) -> None:
    if environment is not None and not _takes(environment, 2):
        raise InputError(
            "environment must be a function of the round and a generator, which returns a table."
        )
    if not isinstance(method, str):
        raise InputError(f"method is one of {', '.join(METHODS)}; give a learner of your own as `learner`.")
    if learner is None:
        return
    if isinstance(learner, type) or not (hasattr(learner, "propose") and hasattr(learner, "observe")):
        raise InputError(
            "learner must be an object with the methods propose() and observe(labels, observed)."
        )
    if isinstance(learner, Learner) and learner.agents not in (agents, names_of(len(agents))):
        raise InputError("The learner's agents are not the game's, in its order; make it with `game.agents`.")
    if method != "default":
        raise InputError("Give `method` or `learner`, not both.")


def _one_round(player: OwnLearner, ours: Learner, means: Floats, table: Any) -> float:
    """Play the proposal on this table of values, and return its true gap."""
    settings, proposal = ours.settings, player.propose()
    labels = as_labels(proposal, settings.agents)
    values = checked_values(table, labels, settings.agents, settings.scale, settings.reports)
    observed = values.sum(axis=1) if settings.feedback == "bandit" else values
    ours.observe(labels, observed)
    if player is not ours:
        player.observe(proposal, observed)
    return float(move_gains(means, means, labels).max())


def _run(
    name: str, ours: Learner, means: Floats, play: Callable[[int], Floats], stop: bool
) -> tuple[Ints, Floats]:
    horizon, block = ours.settings.horizon, max(1, 2 * _VALUES_PER_BLOCK // means.size)
    marks = np.unique(np.geomspace(1, horizon, _CURVE_POINTS).round().astype(np.int64))
    curve, regret, check_at = np.zeros(len(marks)), 0.0, 1 if stop else horizon
    with track(f"Simulating {name}", horizon) as advance:
        while (done := ours.rounds) < horizon:
            if done == check_at:
                if ours.certified:
                    break
                check_at = next_check(done, len(means))
            gaps = play(min(block, check_at - done, horizon - done))
            if done == 0 and ours.initial is not None:  # regret judges the mixed strategy, not its draw
                gaps[0] = nash_gap(means, ours.initial)
            running = regret + gaps.cumsum()
            within = (marks > done) & (marks <= ours.rounds)
            curve[within], regret = running[marks[within] - done - 1], running[-1]
            advance(len(gaps))
    earlier = marks < ours.rounds
    return np.append(marks[earlier], ours.rounds), np.append(curve[earlier], regret)


def compare(
    means: Any,
    rounds: int = 10_000,
    *,
    methods: Iterable[str] = ("default", "ucb-ns"),
    learners: Mapping[str, Callable[[int], OwnLearner]] | None = None,
    seeds: Iterable[int] | int = (0,),
    feedback: str = "semi-bandit",
    noise: str = "sign",
    delta: float = 0.05,
    epsilon: float | None = None,
    stop: bool | None = None,
    initial: Any = None,
    scale: float = 1.0,
    reports: str = "shared",
    environment: OwnEnvironment | None = None,
) -> Study:
    """`simulate` for each learner and seed. Runs of one seed meet the same noise.

    Args:
        methods: The built-in learners to run.
        learners: Your own, by name. Each is a function that makes a fresh learner from a seed.
        seeds: The seeds, or how many to take from 0.

    The other arguments are those of `simulate`.

    >>> compare([[0, 0.5], [0.5, 0]], 1000, seeds=3)
    Study(6 runs of default, ucb-ns)
    """
    names = list(
        dict.fromkeys(
            methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
        )
    )
    all_seeds = list(seeds if isinstance(seeds, Iterable) else range(whole_number("seeds", seeds, 1)))
    learners = {} if learners is None else learners
    if not isinstance(learners, Mapping) or not all(_takes(make, 1) for make in learners.values()):
        raise InputError("Give learners as {name: function}, where the function makes a learner from a seed.")
    for name in names:
        if not isinstance(name, str) or name in learners:
            raise InputError(
                "Give learners of your own as `learners`, under names that are not in `methods`."
            )
        check_choice("method", name, METHODS)
    if not all_seeds or not (names or learners):
        raise InputError("There is nothing to compare; give at least one method and one seed.")
    run = partial(
        simulate,
        Game.of(means),
        rounds,
        feedback=feedback,
        noise=noise,
        delta=delta,
        epsilon=epsilon,
        stop=stop,
        scale=scale,
        reports=reports,
        environment=environment,
    )
    built_in = [run(method=name, seed=seed, initial=initial) for name in names for seed in all_seeds]
    own = [
        replace(run(learner=make(seed), seed=seed), method=str(name))
        for name, make in learners.items()
        for seed in all_seeds
    ]
    return Study((*built_in, *own))
