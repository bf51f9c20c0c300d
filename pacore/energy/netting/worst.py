"""The groups that gain most against given payoffs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import MAX_VALUE, Bools, Floats, as_floats
from pacore.compiled import kernel, on_all_cores
from pacore.energy.netting.game import NettingGame
from pacore.energy.netting.prices import best_prices, bound, fractional_gains, margins
from pacore.energy.netting.trades import capped
from pacore.errors import InputError
from pacore_solvers.integer import search_milp
from pacore_solvers.program import EPSILON, Program, Solution

# The MILP's budget: this many nodes, or fewer where nodes times coefficients would pass the second figure.
MOST_NODES, _MOST_WORK = 4000, 2_000_000

_MOST_MOVES = 64


@dataclass(frozen=True)
class Gains:
    """Per sample, up to rounding: no proper coalition gains more than `upper`, and `members` gain `lower`.

    `exact` says that the search was exhaustive, so that the two are equal.
    """

    upper: Floats
    lower: Floats
    members: Floats
    exact: bool


@dataclass(frozen=True)
class WorstCoalition:
    """`members`, as 0s and 1s, gain `gain`. No proper coalition gains more than `bound`."""

    members: Floats
    gain: float
    bound: float
    proven: bool  # that no coalition is worse


def largest_gains(game: NettingGame, payoffs: ArrayLike) -> Gains:
    """Each sample's largest gain against its row of `payoffs`."""
    samples = game.every_sample
    paid = _checked(payoffs, (len(samples), len(game.agents)))
    unlimited = np.full(len(samples), -np.inf)
    if game.search == "enumeration":
        rows = game.gains(samples, paid, unlimited, 1)
        gains = rows.values - np.einsum("ki,ki->k", rows.members, paid)
        return Gains(gains, gains, rows.members, exact=True)
    found = fractional_gains(game.trades, samples, game.observers, paid, unlimited, game.branches)
    members = np.round(found.parts)

    def part(start: int, stop: int) -> None:
        for k in range(start, stop):
            _climb(game.trades[k], paid[k], int(game.observers[k]), members[k])

    on_all_cores(part, len(samples), game.trades.net.size / 8)
    lower = game.worth(samples, members) - np.einsum("ki,ki->k", members, paid)
    return Gains(np.maximum(found.bounds, lower), lower, members, exact=False)


def worst_coalition(
    game: NettingGame, sample: int, payoffs: ArrayLike, nodes: int | None = None
) -> WorstCoalition:
    """The proper coalition that gains most in one sample, against that sample's N payoffs.

    The proof is exact up to the MILP solver's tolerance, about 1e-8 of the grand value. `nodes` limits its
    search tree; the default allows about a second.
    """
    net, observer = capped(game.trades[sample]), int(game.observers[sample])
    paid, parts = _checked(payoffs, (len(game.agents),)), np.empty(len(game.agents))

    def gain_of(members: Floats) -> float:
        return float(game.worth(np.array([sample]), members[None])[0] - members @ paid)

    margin = margins(net, best_prices(net, paid, observer, -np.inf, parts), paid)
    members = np.round(parts)
    _climb(net, paid, observer, members)
    gain, ceiling = gain_of(members), bound(margin, observer)
    rounding = game.roundings * EPSILON * (np.abs(paid).sum() + game.grand[sample])
    # To go against her margin costs a member's coalition that much of the bound. Most members cannot.
    undecided = (np.abs(margin) <= ceiling - gain + rounding) & (np.arange(len(paid)) != observer)
    if ceiling <= gain + rounding or not undecided.any():
        return WorstCoalition(members, gain, gain, proven=True)

    program, start = _milp(net, paid, members, undecided)
    affordable = min(MOST_NODES, 1 + _MOST_WORK // program.matrix.entries.size)
    found = search_milp(program, nodes or affordable, start)
    if isinstance(found, Solution):
        found = found.optimal()
    if found.x is not None:
        other = members.copy()
        other[undecided] = found.x[: undecided.sum()]
        members = max(members, other, key=gain_of)
    gain = gain_of(members)
    return WorstCoalition(members, gain, max(gain, min(ceiling, -found.bound)), isinstance(found, Solution))


def _milp(net: Floats, payoffs: Floats, members: Floats, undecided: Bools) -> tuple[Program, Floats]:
    """Maximise Σ_{i in S} (G_i - x_i) - Σ_t unmet_t, where unmet_t >= max(0, -net_St). Also a start."""
    alone, settled = np.maximum(-net, 0).sum(axis=0) - payoffs, members * ~undecided
    free, base = net[:, undecided], net @ settled
    # In most intervals the undecided members cannot change which side is scarce.
    short = base + np.maximum(free, 0).sum(axis=1) <= 0
    open_ = ~short & (base + np.minimum(free, 0).sum(axis=1) < 0)
    alone += net[short].sum(axis=0)
    count, intervals = int(undecided.sum()), int(open_.sum())
    program = Program.of(
        np.append(-alone[undecided], np.ones(intervals)),
        np.block([[free[open_], np.eye(intervals)], [np.ones(count), np.zeros(intervals)]]),
        np.append(-base[open_], 1 - settled.sum()),
        np.append(np.full(intervals, np.inf), len(members) - 1 - settled.sum()),
        lower=0.0,
        upper=np.append(np.ones(count), np.full(intervals, np.inf)),
        integer=np.arange(count + intervals) < count,
        offset=-float(alone @ settled),
    )
    return program, np.append(members[undecided], np.maximum(-net[open_] @ members, 0))


@kernel(fastmath={"nsz", "nnan"})
def _climb(net: Floats, payoffs: Floats, observer: int, members: Floats) -> None:
    """Make `members` a proper coalition, then let members join or leave one by one while that pays."""
    intervals, agents = net.shape
    alone, change = margins(net, np.zeros(intervals), payoffs), np.empty(agents)
    noise = size = 0.0
    for i in range(agents):
        noise, size = noise + EPSILON * abs(payoffs[i]), size + members[i]
    for _ in range(_MOST_MOVES):
        for i in range(agents):
            change[i] = (1 - 2 * members[i]) * alone[i]
        for t in range(intervals):
            position = 0.0
            for i in range(agents):
                position += members[i] * net[t, i]
            for i in range(agents):
                change[i] += min(position + (1 - 2 * members[i]) * net[t, i], 0.0) - min(position, 0.0)
        best = -1
        for i in range(agents):
            if (
                i != observer
                and 0 < size + 1 - 2 * members[i] < agents
                and (best < 0 or change[i] > change[best])
            ):
                best = i
        if best < 0 or (0 < size < agents and change[best] <= noise):
            return
        size, members[best] = size + 1 - 2 * members[best], 1 - members[best]


def _checked(payoffs: ArrayLike, shape: tuple[int, ...]) -> Floats:
    paid = np.array(as_floats(payoffs, "The payoffs"), order="C")
    if paid.shape != shape or not (np.abs(paid) <= MAX_VALUE).all():
        raise InputError(f"The payoffs have shape {paid.shape}; give finite numbers in the shape {shape}.")
    return paid
