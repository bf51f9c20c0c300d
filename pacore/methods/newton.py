"""The same stages as `conic` states, for games whose blocks are sums of hinges, by the structured solver."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError
from pacore.games.base import Rows
from pacore.games.hinged import HingedGame
from pacore.methods.terms import Memberwise, Terms
from pacore_solvers.hinges import Hinges
from pacore_solvers.interior import minimise

MAX_COUPLINGS = 40_000_000  # between the listed samples' prices and the parameters

# No payoff that a solution gives is this many times the largest grand value. It keeps short lists bounded.
_FAR = 8.0


class NewtonStages:
    ROOM: ClassVar[float] = 2e-7
    BATCH: ClassVar[int] = 8

    @staticmethod
    def suits(terms: Terms) -> bool:
        if not (
            isinstance(terms.game, HingedGame) and terms.game.fractional and isinstance(terms, Memberwise)
        ):
            return False
        return terms.objective is None and not terms.constrained

    def __init__(self, terms: Terms, rows: Rows, unit: float, aim: float, own_slacks: bool) -> None:
        game, rows = terms.game, rows[np.argsort(rows.samples, kind="stable")]
        assert isinstance(game, HingedGame) and isinstance(terms, Memberwise)
        members, self._unit = len(game.agents), unit
        least, means = terms.domain.lower[::members], terms.target.reshape(-1, members).mean(axis=1)
        # Shares count in a unit of their own, however little the grand value varies.
        self._scales, far = np.where(least == 0, means, unit)[:, None], -_FAR * members
        self._even = np.repeat(means[:, None], members, axis=1) / self._scales
        self._held = self._even.copy()

        blocks = list(map(game.hinges, rows.samples.tolist(), rows.members))
        width = max(1, *(len(block.slopes) for block in blocks))
        if len(blocks) * (width + 8) * max(len(terms.target), width) > MAX_COUPLINGS:
            raise InputError(
                f"{len(blocks):,} samples of up to {width:,} intervals bind on {members:,} members at once, "
                "which is past the limit of the fractional bound. Use the core method, shorter periods or a "
                "rule with fewer parameters."
            )
        slopes = np.zeros((len(blocks), width, members))
        for padded, block in zip(slopes, blocks, strict=True):
            padded[: len(block.slopes)] = block.slopes * ~block.outside / unit
        self._problem = Hinges(
            net=slopes,
            margins=np.array([np.where(block.outside, far, block.margins / unit) for block in blocks]),
            least_hinges=far * np.array([block.inside for block in blocks]),
            factors=terms.factors(rows.samples) * self._scales.T / unit,
            least=np.maximum(least, far),
            level=aim / unit if own_slacks else 0.0,
            owners=np.unique(rows.samples * own_slacks, return_inverse=True)[1],
        )

    def least_slack(self) -> tuple[Floats, float]:
        problem, (blocks, _, members) = self._problem, self._problem.net.shape
        start, slacks = problem.inside(self._even), problem.sums[-1]
        barrier, gap = 0.4 * slacks.sum() / blocks, 1e-11 * members * slacks.sum()
        self._x = minimise(problem, start, slacks, np.zeros(len(start)), problem.sums[:-1], barrier, gap)
        return self._parameters(), float(slacks @ self._x) * self._unit

    def best(self, budget: float) -> Floats:
        raise AssertionError("the structured solver takes no objective")

    def nearest(self, part: slice, target: Floats, budget: float) -> Floats:
        """Parts are settled from the last block to the first."""
        problem, x, budget = self._problem, self._x, budget / self._unit
        free, slacks = len(problem.least), problem.sums[-1]
        centre, spare = problem.inside(self._even[:free]), budget - slacks @ x
        start = x + spare / max(slacks @ (centre - x), spare) * (centre - x)
        start += (budget - slacks @ start) / slacks.sum() * slacks
        cost, place = problem.blank()
        place.parameters[-1] = -target / self._scales[free - 1]
        self._x = minimise(problem, start, cost, problem.sums[-2], problem.sums, 0.01, 1e-9 * len(target))
        found = self._parameters()
        margins = problem.margins - problem.factors[:, -1:] * self._held[free - 1]
        self._problem = replace(
            problem, margins=margins, factors=problem.factors[:, :-1], least=problem.least[:-1]
        )
        self._x = np.delete(self._x, slice((free - 1) * len(target), free * len(target)))
        return found

    def _parameters(self) -> Floats:
        self._held[: len(self._problem.least)] = self._problem.parts(self._x).parameters
        return np.ravel(self._held * self._scales)
