"""The rules that owe nothing to the data, and the blend of one of them with marginal prices."""

from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats
from pacore.energy.market import Market
from pacore.energy.netting import NettingGame, shapley_payoffs
from pacore.games.base import Game
from pacore.methods.decision import Payout
from pacore.methods.rules import Rule
from pacore.methods.terms import LinearTerms, Terms
from pacore_solvers.program import EPSILON

STABLE = "marginal-price"  # in every period (Owen 1975)
NAMED = ("equal", "mid-market", STABLE, "shapley")
KEYS = "keys"


def unfitted_payoffs(rule: str, market: Market, game: NettingGame, keys: Floats | None = None) -> Floats:
    """Each member's part of each period's saving, under a named rule or the user's keys."""
    count = len(market.members)
    if rule == "shapley":
        return shapley_payoffs(game)
    if rule in ("equal", KEYS):
        shares = np.full(count, 1 / count) if rule == "equal" or keys is None else keys
        return game.grand[:, None] * shares
    bought, sold = np.maximum(market.positions, 0.0), np.maximum(-market.positions, 0.0)
    demand, supply = bought.sum(axis=1), sold.sum(axis=1)
    saving = market.weights * np.minimum(demand, supply)
    to_buyers = np.full(len(saving), 0.5)
    if rule == STABLE:  # where neither side is scarce, any split is stable
        unbalanced = np.abs(demand - supply) > 2 * EPSILON * (demand + supply)
        to_buyers[unbalanced] = (demand < supply)[unbalanced]
    for side, total, part in ((bought, demand, to_buyers), (sold, supply, 1 - to_buyers)):
        side *= np.divide(part * saving, total, out=np.zeros(len(total)), where=total > 0)[:, None]
    return np.add.reduceat(bought + sold, market.offsets[:-1])


def payout_of(game: Game, payoffs: Floats) -> Payout:
    nothing = np.zeros(len(game.agents))
    return Payout(game, nothing, nothing, payoffs)


@dataclass(frozen=True)
class Mixture:
    """A fitted blend: `weight` of the saving is shared by the rule `prefer`, the rest at marginal prices."""

    prefer: str
    weight: float


def blended(weight: float, preferred: Floats, stable: Floats) -> Floats:
    return weight * preferred + (1 - weight) * stable


class Blend(Rule):
    """x = α preferred + (1 - α) stable, with α as near to 1 as the tolerance allows.

    θ is 1 + α. At α = 0 many groups are paid exactly their value, and if θ were 0 there too, the solver
    would have no scale by which to judge its residuals.
    """

    name = "blend"

    def __init__(self, preferred: Floats, stable: Floats) -> None:
        self._slope, self._stable = preferred - stable, stable

    def terms(self, game: Game) -> Terms:
        offsets = self._stable - self._slope
        return LinearTerms(game, self._slope[:, :, None], offsets, lambda θ: [θ >= 1, θ <= 2], target=2)

    def dimension(self, agents: int) -> int:
        return 2

    def sentence(self, parameters: Floats) -> str:
        return f"The preferred rule has a weight of {self.weight(parameters[0]):.6f}."

    @staticmethod
    def weight(parameter: float) -> float:
        return min(1.0, max(0.0, float(parameter) - 1))
