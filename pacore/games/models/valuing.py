"""One sample's solver, and what its duals have shown so far."""

from collections import deque

import numpy as np

from pacore.arrays import Floats
from pacore.games.base import EVERYONE
from pacore.games.models.compiling import Compiled, no_optimum
from pacore_solvers.program import Status
from pacore_solvers.switching import Box, Optimum, solve_binary, switching

_CEILINGS_KEPT = 32


class Valuer:
    """The profits u(S) of one sample. A coalition whose model is infeasible is worth -inf: it cannot leave.

    Every solve leaves a ceiling (c, p) with u(S) <= c + p(S) for all S, which screens later searches.
    """

    def __init__(self, model: Compiled, observer: int, allowance: float) -> None:
        self.model, self.allowance = model, allowance
        self.is_convex = not model.family.integer.any()
        lower = np.zeros(len(model.alone))
        if observer != EVERYONE:
            lower[observer] = 1.0
        self.seen = Box(lower, np.ones(len(lower)))  # the coalitions that this sample speaks of
        self.ceilings: deque[tuple[float, Floats]] = deque(maxlen=_CEILINGS_KEPT)
        self.solver = switching(model.family)
        self._values: dict[bytes, float] = {}
        if model.together.doubt <= allowance:
            self._remember(model.together)

    def value(self, members: Floats) -> float:
        if (key := members.tobytes()) not in self._values:
            self._values[key] = self.solved(members)
        return self._values[key]

    def solved(self, members: Floats) -> float:
        """The value of one coalition. Unless it is infeasible, the last ceiling is then from this solve."""
        found = self.relaxed(Box.at(members), 0 * members)
        if found is not None and not self.is_convex:
            found = self.binary(Box.at(members), 0 * members, np.empty((0, len(members))))
        return -np.inf if found is None else found[1]

    def ceiling(self, box: Box, payoffs: Floats) -> float:
        """A bound on the gains in a box that needs no solve."""
        if not self.ceilings:
            return np.inf
        constants, prices = zip(*self.ceilings, strict=True)
        return float((constants - box.least(payoffs - np.array(prices))).min())

    def relaxed(self, box: Box, payoffs: Floats) -> tuple[Floats, float] | None:
        """The fractional coalition of a box that gains most, and a bound on its gain, if any can leave."""
        found = self.solver.solve(box, payoffs + self.model.alone, self.allowance)
        if found is Status.INFEASIBLE:
            return None
        if isinstance(found, Status):
            raise no_optimum(self.model.label, "some group", found)
        self._remember(found)
        return found.switches, -found.bound

    def binary(self, box: Box, payoffs: Floats, excluded: Floats) -> tuple[Floats, float] | None:
        """The same among real coalitions other than `excluded`, for a model with integer variables."""
        found = solve_binary(self.model.family, box, payoffs + self.model.alone, excluded, self.allowance)
        return None if found is None else (found.switches, -found.bound)

    def _remember(self, optimum: Optimum) -> None:
        self.ceilings.append((-optimum.intercept, -optimum.slope - self.model.alone))
