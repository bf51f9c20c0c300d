"""Fitting shares to a year of hourly readings, on homes grown from measured ones."""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks.homes import homes
from benchmarks.timing import Comparison, agree, timed
from pacore.arrays import Floats, Ints
from pacore.coalitions import indicators
from pacore.energy.netting import NettingGame, shapley_payoffs
from pacore.energy.synthetic import SyntheticCommunity
from pacore.games.base import Rows
from pacore.methods.decision import Supported
from pacore.methods.newton import NewtonStages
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


def game_of(made: SyntheticCommunity, hours: int = 24, kind: type[NettingGame] = NettingGame) -> NettingGame:
    offsets = np.append(np.arange(0, len(made.load), hours), len(made.load))
    return kind(made.load - made.pv, made.buy - made.sell, offsets, made.members)


def fitted(game: NettingGame) -> Supported:
    return solve(Shares().terms(game), "core", 0.0)


def run(quick: bool) -> Iterator[Comparison]:
    for members in (8, 30):  # compile
        fitted(game_of(homes(members)).shard(np.arange(10)))

    made = homes(16 if quick else 20, seed=SEED)
    game, plain, size = game_of(made), game_of(made, kind=NumPyGame), f"{len(made.members)} homes, 365 days"
    (ours, found), (theirs, expected) = timed(lambda: fitted(game)), timed(lambda: fitted(plain), 1)
    agree(np.isclose(found.decision.level, expected.decision.level, rtol=1e-9), "the shares' tolerance")
    agree(np.array_equal(found.support, expected.support), "the shares' support")
    yield Comparison(f"Fit shares, {size}", "The same loop with NumPy subset sums", ours, theirs, 10)
    seconds, values = timed(lambda: shapley_payoffs(game))
    agree(np.allclose(values.sum(axis=1), game.grand), "the Shapley values' total")
    yield Comparison(f"Each day's Shapley value, {size}", "", seconds, None)

    for members in (100,) if quick else (100, 500):
        yield _against_clarabel(game_of(homes(members, seed=SEED)))


def _against_clarabel(game: NettingGame) -> Comparison:
    ours, found = timed(lambda: fitted(game), 2)
    with patch.object(NewtonStages, "suits", return_value=False):
        theirs, model = timed(lambda: fitted(game), 1)
    agree(abs(found.decision.level - model.decision.level) <= model.decision.rounding, "the tolerance")
    job = f"Fit shares on dual blocks, {len(game.agents)} homes, 365 days"
    return Comparison(job, "The same loop with CVXPY and Clarabel", ours, theirs, 3)
