"""Which bound a decision gets, from its support counts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from pacore import bounds
from pacore.arrays import PerAgent, by_name, per_agent
from pacore.certificates.blocks import Risk
from pacore.errors import InputError, check_probability
from pacore.games.base import Game
from pacore.named import Named


@dataclass(frozen=True)
class Theorem:
    """`risk(supports, counts)` bounds the risk, from each observer's support samples and all her samples."""

    name: str
    risk: Risk

    def samples_needed(self, support: int, rates: Sequence[float], target: float) -> int | None:
        """The samples per observer that would meet the target, if her violation rate stays as it is.

        The rest of the support is taken to be `support` samples, spread evenly.
        """
        if sum(rates) > 0.9 * target:
            return None
        parts = [(support + i) // len(rates) for i in range(len(rates))]

        def risk_of(count: int) -> float:
            supports = [part + round(rate * count) for part, rate in zip(parts, rates, strict=True)]
            return self.risk(supports, [count] * len(rates))

        return bounds.samples_needed(risk_of, target)


class Bound(Named, ABC):
    """A family of bounds on the risk. `certify` and `check` know any subclass that has a `name`."""

    splits_beta = False  # between the agents, by the user's weights

    @abstractmethod
    def theorem(self, game: Game, method: str, dimension: int, confidence: "Confidence") -> Theorem:
        """The theorem for this method, chosen without the samples. `dimension` is the rule's."""


class Pooled(Bound):
    """Wait-and-judge, which private samples pay once for a whole group of agents."""

    name = "pooled"

    def theorem(self, game: Game, method: str, dimension: int, confidence: "Confidence") -> Theorem:
        if game.is_private:
            return Theorem("the pooled wait-and-judge bound", partial(bounds.pooled, beta=confidence.beta))
        return Theorem("the wait-and-judge bound", confidence.added_up(bounds.wait_and_judge))


class Paper(Bound):
    """The theorems of Pantazis et al. (2024), corrected."""

    name, splits_beta = "paper", True

    def theorem(self, game: Game, method: str, dimension: int, confidence: "Confidence") -> Theorem:
        single_allocation = partial(bounds.single_allocation, agents=max(len(game.agents), dimension))
        printed: dict[str, tuple[int, bounds.Bound]] = {
            "core": (4, single_allocation),
            "zeta": (5, bounds.relaxed_upper),
            "whole-core": (1, bounds.compression),
        }
        if method not in printed:
            name = (
                "per-agent wait-and-judge bounds, as no theorem of Pantazis et al. (2024) covers this method"
            )
            return Theorem(name, confidence.added_up(bounds.wait_and_judge))
        number, each = printed[method]
        return Theorem(f"Theorem {number} of Pantazis et al. (2024), corrected", confidence.added_up(each))


@dataclass(frozen=True)
class Confidence:
    """The user's choice of β and of bound, checked before any work is done."""

    beta: float
    bound: Bound
    split: dict[str, float] | None  # each agent's weight in β, in the game's order
    independent: bool = False  # the user's word that the samples' order means nothing

    @classmethod
    def of(
        cls,
        game: Game,
        beta: float,
        bound: Bound | str = Pooled.name,
        split: PerAgent | None = None,
        independent: bool = False,
    ) -> Self:
        check_game(game)
        check_probability("beta", beta)
        bound = Bound.of(bound)
        if split is None:
            return cls(float(beta), bound, None, bool(independent))
        if not bound.splits_beta or not game.is_private:
            raise InputError(
                "Only the paper's bounds for private samples split β between agents. Choose the bound "
                "'paper', or leave the split out."
            )
        weights = per_agent(split, game.agents, "The split of β")
        if weights.min() <= 0:
            raise InputError("The split of β gives an agent no part; give each a positive weight.")
        return cls(float(beta), bound, by_name(game.agents, weights), bool(independent))

    @property
    def weights(self) -> list[float] | None:
        return None if self.split is None else list(self.split.values())

    def added_up(self, each: bounds.Bound) -> Risk:
        """The sum of one bound per observer, with β split between them."""
        return lambda supports, counts: bounds.per_agent(
            each, supports, counts, bounds.split_beta(self.beta, len(counts), self.weights)
        )


def theorem_for(game: Game, method: str, dimension: int, confidence: Confidence) -> Theorem:
    return confidence.bound.theorem(game, method, dimension, confidence)


def check_game(game: object) -> None:
    if not isinstance(game, Game):
        raise InputError(
            f"The game is a {type(game).__name__}; make one with pacore.SampledGame.shared(values), "
            "pacore.SampledGame.private([...]) or pacore.read_game(path)."
        )
