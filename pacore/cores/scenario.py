"""The scenario core and the ζ-core: Definitions 1 and 5 of Pantazis et al. (2024)."""

from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, PerAgent, frozen, per_agent
from pacore.coalitions import members
from pacore.concepts.results import Witness
from pacore.cores.leeway import ACCURACY, Leeway, checked_tolerance
from pacore.cores.polytope import Polytope, rationality
from pacore.display import Result
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.tabulated import hide_unseen, tabulated
from pacore.methods.decision import Payout
from pacore.scan import worst_coalitions
from pacore.wording import at_most, table

# A model with one row per coalition: 2^20 rows of 20 agents take 160 MB.
MAX_CONSTRAINT_AGENTS = 20


class ScenarioCore(Result):
    """The efficient allocations that no coalition beats in any sample that one of its members holds.

    With `zeta`, one number or one per agent, it is the ζ-core: agent i forgives a shortfall of ζ_i in her
    own samples. For a game of costs, allocations are cost shares.

    >>> from pacore import SampledGame
    >>> core = ScenarioCore(SampledGame.shared({"A": [1, 2], "B": [3, 1], "A+B": [9, 9]}))
    >>> [4, 5] in core, core.payoff_ranges()
    (True, {'A': (2.0, 6.0), 'B': (3.0, 7.0)})
    """

    def __init__(self, game: Game, zeta: float | PerAgent = 0.0) -> None:
        self.game = tabulated(game, "The scenario core")
        self._grand = self.game.fixed_grand("the scenario core")
        given = np.full(len(game.agents), zeta) if np.isscalar(zeta) else zeta
        self.zeta = frozen(per_agent(given, game.agents, "zeta"))
        if self.zeta.min() < 0:
            raise InputError(f"zeta is {self.zeta.min()} for an agent; give numbers that are not negative.")

    @cached_property
    def polytope(self) -> Polytope:
        return Polytope(self.floors, self._grand)

    def contains(self, allocation: PerAgent, tolerance: float = 0.0, *, accuracy: float = ACCURACY) -> bool:
        """Whether the allocation is efficient and no coalition gains above `tolerance`.

        Rounded numbers are forgiven exactly as by `pacore.verify`.
        """
        game, leeway = self.game, Leeway.of(self.game, accuracy)
        given = game.sign * per_agent(allocation, game.agents, "The allocation")
        x, _, efficient = leeway.balanced(Payout(game, given, np.zeros_like(given)))
        passing = leeway.passing(x, game.every_sample[:1], checked_tolerance(tolerance))
        return efficient and not len(worst_coalitions(self.floors, x.allocation, passing[0], 1)[0])

    def __contains__(self, allocation: PerAgent) -> bool:
        return self.contains(allocation)

    @property
    def empty(self) -> bool:
        return self.polytope.empty

    @property
    def cost_of_stability(self) -> float:
        """The least subsidy to the grand coalition that makes the set non-empty."""
        return self.polytope.least_total - self._grand if self.empty else 0.0

    @property
    def witness(self) -> Witness | None:
        """If the set is empty: balanced weights on coalitions that together claim more than there is."""
        if not self.empty:
            return None
        masks, sign = self.polytope.balanced_masks, self.game.sign
        coalitions = tuple(members(mask, self.game.agents) for mask in masks)
        weights, values = frozen(self.polytope.balanced_weights), frozen(sign * self.floors[masks])
        return Witness(coalitions, frozen(masks), weights, values, sign * self._grand)

    def payoff_ranges(self) -> dict[str, tuple[float, float]]:
        """For each agent, her least and greatest amount in the set."""
        if self.empty:
            raise InputError("The core is empty, so no agent has a payoff range. `witness` says why.")
        ends = np.sort(self.game.sign * np.array(self.polytope.ranges), axis=0) + 0.0
        return {
            name: (low, high) for name, (low, high) in zip(self.game.agents, ends.T.tolist(), strict=True)
        }

    def constraints(self, x: cp.Expression) -> list[cp.Constraint]:
        """CVXPY constraints that keep x, one entry per agent, in this set."""
        agents = len(self.game.agents)
        if agents > MAX_CONSTRAINT_AGENTS:
            raise InputError(
                f"Constraints are written out for up to {MAX_CONSTRAINT_AGENTS} agents, not {agents}."
            )
        if not isinstance(x, cp.Expression) or x.shape != (agents,):
            raise InputError(
                f"x must be a CVXPY vector with an entry per agent; give cvxpy.Variable({agents})."
            )
        profits = self.game.sign * x
        masks = np.flatnonzero(self.floors > -np.inf)
        return [cp.sum(profits) == self._grand, rationality(profits, masks, self.floors)]

    def _columns(self) -> dict[str, Any]:
        low, high = np.array(list(self.payoff_ranges().values())).T
        return {"agent": self.game.agents, "least": low, "most": high}

    def __str__(self) -> str:
        if self.empty:
            return (
                f"The core is empty, by a shortfall of {at_most(self.cost_of_stability)}.\n\n{self.witness}"
            )
        rows = [[name, f"{low:.6g}", f"{high:.6g}"] for name, (low, high) in self.payoff_ranges().items()]
        return table(["Agent", "Least in core", "Most in core"], rows)

    def __repr__(self) -> str:
        name = "ζ-core" if self.zeta.any() else "scenario core"
        return f"<{name} of {len(self.game.agents)} agents: {'empty' if self.empty else 'not empty'}>"

    @cached_property
    def floors(self) -> Floats:
        """max over i in S of b_i(S) - ζ_i"""
        if not self.zeta.any():
            return self.game.envelope
        floors = np.full(len(self.game.envelope), -np.inf)
        for i, forgiven in enumerate(self.zeta):
            own = (self.game.maxima(i) if self.game.is_private else self.game.envelope) - forgiven
            hide_unseen(own, i)
            np.maximum(floors, own, out=floors)
        return floors
