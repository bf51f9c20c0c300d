"""Rules: the forms that payoffs may take. pacore fits a rule's parameters θ to the samples.

Under the rules here every θ is an amount of money, so that one solver tolerance suits them all. The units
that achieve this come from the data, but cancel from every optimum: no weight derived from the samples
shapes a decision.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, Ints
from pacore.games.base import Game
from pacore.methods.decision import Payout
from pacore.methods.terms import Memberwise, Terms
from pacore.named import Named


class Rule(Named, ABC):
    """A form of payoffs. Subclass it and give it a `name`; `certify` and `check` then know it.

    A dataclass is saved with its fields. docs/extending.md has an example.
    """

    constant = False  # the payoffs are the same in every sample, so each coalition's largest value will do
    pays_shares = False  # references, objectives and constraints speak of shares of the grand value
    any_order = False  # it keeps no data by sample, so pacore may sort the samples to settle ties

    @abstractmethod
    def terms(self, game: Game) -> Terms:
        """The payoffs in each sample of this game, as an affine function of the parameters."""

    @abstractmethod
    def dimension(self, agents: int) -> int:
        """The most support samples that it can have: its free parameters, and one for the tolerance."""

    @abstractmethod
    def sentence(self, parameters: Floats) -> str:
        """The fitted rule in words."""


class Fixed(Rule):
    """Each agent gets a fixed amount. The grand value must be constant."""

    name, constant, any_order = "fixed", True, True

    def terms(self, game: Game) -> Terms:
        return _Amounts(game)

    def dimension(self, agents: int) -> int:
        return agents

    def sentence(self, parameters: Floats) -> str:
        return "Each agent has a fixed amount."


class Shares(Rule):
    """Each agent gets a fixed share of each sample's grand value."""

    name, pays_shares, any_order = "shares", True, True

    def terms(self, game: Game) -> Terms:
        return _Shares(game)

    def dimension(self, agents: int) -> int:
        return agents

    def sentence(self, parameters: Floats) -> str:
        return "Each agent has a fixed share of the value of all together."


class Affine(Rule):
    """Fixed shares of the grand value, plus fixed transfers that add up to 0."""

    name, pays_shares, any_order = "affine", True, True

    def terms(self, game: Game) -> Terms:
        return _SharesAndTransfers(game)

    def dimension(self, agents: int) -> int:
        return 2 * agents - 1

    def sentence(self, parameters: Floats) -> str:
        return "Each agent has a fixed share of the value of all together, plus a fixed transfer."


def rule_for(game: Game, rule: Rule | str | None) -> Rule:
    """None is fixed for a constant grand value, and affine otherwise."""
    if rule is None:
        return Affine() if game.constant_grand is None else Fixed()
    chosen = Rule.of(rule)
    if chosen.constant:
        game.fixed_grand(f"the {chosen.name} rule")
    return chosen


class _Amounts(Memberwise):
    """x = θ."""

    def __init__(self, game: Game) -> None:
        self._grand, self.factor = float(game.grand.min()), game.sign
        super().__init__(game, [self._grand], [-np.inf])

    def factors(self, samples: Ints) -> Floats:
        return np.ones((len(samples), 1))

    def payout(self, parameters: Floats) -> Payout:
        return Payout(self.game, _adding_up_to(self._grand, parameters), np.zeros(len(parameters)))


class _Shares(Memberwise):
    """x = shares u_N. θ is the shares times the largest |u_N|."""

    def __init__(self, game: Game) -> None:
        self._unit = float(np.abs(game.grand).max()) or 1.0
        self.factor = 1 / self._unit
        super().__init__(game, [self._unit], [0.0])

    def factors(self, samples: Ints) -> Floats:
        return self.game.grand[samples, None] / self._unit

    def payout(self, parameters: Floats) -> Payout:
        return Payout(self.game, np.zeros(len(parameters)), _as_shares(parameters))


class _SharesAndTransfers(Memberwise):
    """x = allocation + shares u_N. The shares come nearest to their target, then the allocation nearest to 0.

    θ is the payoffs at the middle of u_N's range, then the shares times half of that range. Measured from 0
    instead, the two halves would be almost parallel wherever u_N varies little.
    """

    def __init__(self, game: Game) -> None:
        agents, low, high = len(game.agents), float(game.grand.min()), float(game.grand.max())
        self._middle = (low + high) / 2
        self._unit = (high - low) / 2 if game.constant_grand is None else abs(low) or 1.0
        self.parts, self.factor = (slice(agents, None), slice(agents)), 1 / self._unit
        super().__init__(game, [self._middle, self._unit], [-np.inf, 0.0])

    def factors(self, samples: Ints) -> Floats:
        return np.column_stack(
            [np.ones(len(samples)), (self.game.grand[samples] - self._middle) / self._unit]
        )

    def payout(self, parameters: Floats) -> Payout:
        at_middle, scaled_shares = np.split(parameters, 2)
        shares = _as_shares(scaled_shares)
        return Payout(self.game, _adding_up_to(0.0, at_middle - self._middle * shares), shares)

    def preferred(self, parameters: Floats) -> Floats:
        shares = self.parts[0]
        return np.concatenate([self._middle * _as_shares(parameters[shares]), self.target[shares]])

    def arguments(self, parameters: cp.Expression) -> Sequence[cp.Expression]:
        (shares,) = super().arguments(parameters)
        return [shares, self.game.sign * (parameters[self.parts[1]] - self._middle * shares)]


def _as_shares(amounts: Floats) -> Floats:
    positive = np.maximum(amounts, 0.0)
    return positive / positive.sum() if positive.any() else np.full(len(amounts), 1 / len(amounts))


def _adding_up_to(total: float, amounts: Floats) -> Floats:
    """Spread what rounding has left over."""
    return np.asarray(amounts + (total - amounts.sum()) / len(amounts))
