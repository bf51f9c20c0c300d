"""Fitting keys to a year of hourly readings, and finding the groups that gain most."""

from collections.abc import Iterator

import cvxpy as cp
import numpy as np

from benchmarks.timing import Comparison, agree, timed
from pacore.arrays import Floats, Ints
from pacore.coalitions import indicators
from pacore.energy.netting import NettingGame, largest_gains, shapley_payoffs
from pacore.energy.synthetic import synthetic_community
from pacore.games.base import Rows
from pacore.methods.decision import Supported
from pacore.methods.rules import Shares
from pacore.methods.solving import solve

SEED = 2027  # nothing was tuned on this community


class NumPyGame(NettingGame):
    """The same game, searched by adding two halves' subset sums in NumPy."""

    @property
    def effort(self) -> float:
        """So that constraint generation spares this game's slow searches where it can."""
        return 2.0 ** len(self.agents)

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        agents, found = len(self.agents), [Rows.none(len(self.agents))]
        half = agents // 2
        low, high = (indicators(np.arange(1 << size), size).T for size in (half, agents - half))
        excess, buffer = np.empty((2, high.shape[1], low.shape[1]))
        for sample, paid, least in zip(samples, payoffs, above, strict=True):
            net = self.trades[sample]
            alone = np.maximum(-net, 0).sum(axis=0) - paid
            np.add.outer(alone[half:] @ high, alone[:half] @ low, out=excess)
            for upper, lower in zip(net[:, half:] @ high, net[:, :half] @ low, strict=True):
                excess += np.minimum(np.add.outer(upper, lower, out=buffer), 0, out=buffer)
            flat, masks = excess.ravel(), []
            flat[[0, -1]] = -np.inf
            while len(masks) < count and flat[best := flat.argmax()] > least:
                masks.append(best)
                flat[best] = -np.inf
            sources, members = np.full(len(masks), sample), indicators(masks, agents)
            found.append(Rows(sources, members, self.worth(sources, members)))
        return Rows.joined(found)


def community(
    members: int, days: int = 365, hours: int = 24, kind: type[NettingGame] = NettingGame
) -> NettingGame:
    made = synthetic_community(members, days, SEED)
    offsets = np.append(np.arange(0, 24 * days, hours), 24 * days)
    return kind(made.load - made.pv, made.buy - made.sell, offsets, made.members)


def keys(game: NettingGame) -> Supported:
    return solve(Shares().terms(game), "core", 0.0)


def least_level_by_cvxpy(game: NettingGame) -> float:
    """The fractional bound written out on the days that break it. It finds the level, and no more."""
    shares, level = cp.Variable(len(game.agents), nonneg=True), cp.Variable(nonneg=True)
    constraints, current, reached = (
        [cp.sum(shares) == 1],
        np.full(len(game.agents), 1 / len(game.agents)),
        0.0,
    )
    while (gains := largest_gains(game, game.grand[:, None] * current).upper).max() > reached * (1 + 1e-6):
        for day in np.argsort(gains)[-8:]:
            if gains[day] > reached * (1 + 1e-6):
                net = game.trades[day]
                earned = np.maximum(-net, 0).sum(axis=0) + cp.Variable(len(net), bounds=[0, 1]) @ net
                constraints.append(cp.sum(cp.pos(earned - game.grand[day] * shares)) <= level)
        reached = cp.Problem(cp.Minimize(level), constraints).solve(solver=cp.CLARABEL)
        current = shares.value
    return reached


def run(quick: bool) -> Iterator[Comparison]:
    for members in (8, 30):  # compile
        keys(community(members, 10))

    members = 16 if quick else 20
    game, plain = community(members), community(members, kind=NumPyGame)
    (ours, fitted), (theirs, expected) = timed(lambda: keys(game)), timed(lambda: keys(plain), 1)
    agree(np.isclose(fitted.decision.level, expected.decision.level, rtol=1e-9), "the keys' tolerance")
    agree(np.array_equal(fitted.support, expected.support), "the keys' support")
    job = f"Fit keys, {members} members, 365 days"
    yield Comparison(job, "The same constraint generation with NumPy subset sums", ours, theirs, 10)

    for period, hours in (("8,760 hours", 1), ("12 months", 730)):
        other = community(members, hours=hours)
        yield Comparison(
            f"Fit keys, {members} members, {period}", "", timed(lambda g=other: keys(g))[0], None
        )
    seconds, values = timed(lambda: shapley_payoffs(game))
    agree(np.allclose(values.sum(axis=1), game.grand), "the Shapley values' total")
    yield Comparison(f"Shapley value of each of 365 days, {members} members", "", seconds, None)

    for members in (100,) if quick else (100, 500):
        yield from _large(community(members))


def _large(game: NettingGame) -> Iterator[Comparison]:
    size = f"{len(game.agents)} members, 365 days"
    (ours, fitted), (theirs, level) = (
        timed(lambda: keys(game), 2),
        timed(lambda: least_level_by_cvxpy(game), 1),
    )
    agree(np.isclose(fitted.decision.level, level, rtol=1e-5), "the fractional bound's tolerance")
    note = "the baseline breaks no ties and finds no support list"
    yield Comparison(
        f"Fit keys by the fractional bound, {size}", "CVXPY with Clarabel", ours, theirs, note=note
    )
    payoffs = fitted.decision.payout.payoffs(game.every_sample)
    seconds, gains = timed(lambda: largest_gains(game, payoffs))
    agree(gains.upper.max() <= fitted.decision.level, "the audit's bound and the tolerance")
    yield Comparison(f"Bound each day's largest gain, {size}", "", seconds, None)
