"""Better-response dynamics: Algorithm 2 of Cohen and Agmon (2025), and a form for large games."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pacore.arrays import Bools, Floats, Ints, frozen
from pacore.compiled import kernel
from pacore.errors import InputError
from pacore.hedonic.checks import checked_epsilon
from pacore.hedonic.games.game import Game
from pacore.hedonic.games.results import Dynamics
from pacore.hedonic.games.strategies import as_labels, canonical
from pacore_solvers.program import EPSILON

# These kernels allocate nothing. Without reference counts they compile and run several times as fast.
plain_kernel = partial(kernel, _nrt=False)

# A gain below this, among values of about unit size, may be rounding, and following it might never end.
LEAST_GAIN = 1e-9

_VISITS_BETWEEN_INTERRUPTS = 1 << 20


@plain_kernel()
def renumber(labels: Ints, spare: Ints) -> int:
    """Make `labels` canonical in place, and return the number of coalitions."""
    for room in range(len(labels)):
        spare[room] = -1
    count = 0
    for i in range(len(labels)):
        if spare[labels[i]] < 0:
            spare[labels[i]] = count
            count += 1
        labels[i] = spare[labels[i]]
    return count


@plain_kernel()
def value_rooms(values: Floats, labels: Ints, worth: Floats) -> None:
    """Set worth[l, i] to agent i's value of room l."""
    n = len(labels)
    for room in range(n):
        for i in range(n):
            worth[room, i] = 0.0
    for j in range(n):
        room = labels[j]
        for i in range(n):
            worth[room, i] += values[j, i]


@plain_kernel()
def best_move(worth: Floats, labels: Ints) -> tuple[float, int, int]:
    """The Nash gap, the first agent who has it, and her room of choice."""
    n = len(labels)
    rooms = 0
    for i in range(n):
        if labels[i] + 2 > rooms:
            rooms = labels[i] + 2  # the rooms past the last in use are all alike
    gap, mover, target = 0.0, 0, 0
    for i in range(n):
        own = worth[labels[i], i]
        for room in range(rooms if rooms < n else n):
            if worth[room, i] - own > gap:
                gap, mover, target = worth[room, i] - own, i, room
    return gap, mover, target


@plain_kernel()
def settle(values: Floats, labels: Ints, epsilon: float, worth: Floats) -> int:
    """Algorithm 2 in place: while some move gains more than ε, make the best. Returns the moves made."""
    value_rooms(values, labels, worth)
    steps = 0
    while True:
        gain, mover, target = best_move(worth, labels)
        if gain <= epsilon:
            return steps
        source = labels[mover]
        for i in range(len(labels)):
            worth[source, i] -= values[mover, i]
            worth[target, i] += values[mover, i]
        labels[mover] = target
        steps += 1


def settled(values: Floats, start: Ints) -> Ints:
    """The stable partition that Algorithm 2 reaches from `start`, for values of about unit size."""
    labels = np.array(start)
    settle(values, labels, LEAST_GAIN, np.empty_like(values))
    renumber(labels, np.empty_like(labels))
    return labels


def better_response_dynamics(values: Any, epsilon: float, start: Any = None) -> Dynamics:
    """Algorithm 2 of Cohen and Agmon (2025): while someone gains more than `epsilon`, who gains most moves.

    It starts from the partition `start`, or from everyone alone. It ends within ⌈nW/ε⌉ steps, where W is
    the largest size of any agent's utility. `values` is anything that `Game.of` takes.

    >>> values = [[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]]
    >>> better_response_dynamics(values, 0.1)
    Dynamics(3 agents, 2 coalitions, steps=1)
    """
    epsilon = checked_epsilon(epsilon)
    game = Game.of(values)
    table, labels = game.dense(), _start(game, start)
    largest = max(np.maximum(table, 0).sum(axis=1).max(), np.maximum(-table, 0).sum(axis=1).max())
    if epsilon <= LEAST_GAIN * 1e-2 * largest:
        raise InputError(
            f"epsilon is {epsilon}, which rounding hides among utilities as large as {largest:g}. "
            "Give a larger one, or use `stable_partition`, which takes 0."
        )
    steps = settle(table, labels, epsilon, np.empty_like(table))
    return Dynamics(frozen(canonical(labels)), steps, math.ceil(game.size * largest / epsilon), game.agents)


def _start(game: Game, start: Any) -> Ints:
    return np.arange(game.size) if start is None else as_labels(start, game.agents)


class _Crowd(NamedTuple):
    labels: Any
    sizes: Ints
    empty_rooms: Ints  # a stack
    queue: Any  # a ring of the agents who may want to move
    queued: Bools
    worth: Floats  # per room, to the agent in hand: the sum of her values, and the sum of their sizes


@plain_kernel()
def _visit(
    starts: Any,
    mates: Any,
    values: Floats,
    crowd: _Crowd,
    epsilon: float,
    head: int,
    waiting: int,
    empty: int,
) -> tuple[int, int, int]:
    """Let queued agents respond in turn. A move counts only if it gains more than ε despite rounding."""
    labels, sizes, empty_rooms, queue, queued, worth = crowd
    n = len(labels)
    for _ in range(_VISITS_BETWEEN_INTERRUPTS):
        if waiting == 0:
            break
        i = queue[head]
        head, waiting, queued[i] = head + 1 if head + 1 < n else 0, waiting - 1, False
        first, last, source = starts[i], starts[i + 1], labels[i]
        for k in range(first, last):
            worth[labels[mates[k]], 0] += values[k]
            worth[labels[mates[k]], 1] += abs(values[k])
        rounding = EPSILON * (last - first)
        own = worth[source, 0] + rounding * worth[source, 1]
        best, target = 0.0, -1
        for k in range(first, last):
            room = labels[mates[k]]
            offer = worth[room, 0] - rounding * worth[room, 1]
            worth[room, 0] = worth[room, 1] = 0.0
            if offer > best:
                best, target = offer, room
        if best - own <= epsilon:
            continue
        if target < 0:
            empty -= 1
            target = empty_rooms[empty]
        labels[i] = target
        sizes[target] += 1
        sizes[source] -= 1
        if sizes[source] == 0:
            empty_rooms[empty] = source
            empty += 1
        for k in range(first, last):
            j = mates[k]
            # A friend's arrival, or an enemy's departure, tempts nobody to leave.
            if not queued[j] and labels[j] != (target if values[k] > 0 else source):
                queue[head + waiting if head + waiting < n else head + waiting - n] = j
                waiting, queued[j] = waiting + 1, True
    return head, waiting, empty


def stable_partition(values: Any, epsilon: float = 0.0, start: Any = None) -> Ints:
    """A partition from which nobody gains more than `epsilon` by moving, as one label per agent.

    `values` is anything that `Game.of` takes, and the labels come in its agents' order. The search starts
    from the partition `start`, or from everyone alone. After a move only the mover's neighbours look again,
    so the work grows with the number of valued pairs.

    >>> values = [[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]]
    >>> stable_partition(values).tolist()
    [0, 0, 1]
    """
    epsilon = checked_epsilon(epsilon)
    game = Game.of(values)
    n, table = game.size, game.values
    labels = _start(game, start).astype(np.int32)
    sizes = np.bincount(labels, minlength=n)
    everyone = np.arange(n, dtype=np.int32)
    crowd = _Crowd(
        labels, sizes, np.arange(n)[::-1].copy(), everyone, np.ones(n, dtype=bool), np.zeros((n, 2))
    )
    graph = table.indptr.astype(np.int64), table.indices.astype(np.int32, copy=False), table.data
    head, waiting, empty = 0, n, int((sizes == 0).sum())
    while waiting:
        head, waiting, empty = _visit(*graph, crowd, epsilon, head, waiting, empty)
    partition = labels.astype(np.int64)
    renumber(partition, sizes)
    return partition
