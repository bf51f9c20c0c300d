"""The rules by which a community shares its saving. Each knows its name, its meaning and how it is saved."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.concepts.marginal import shapley
from pacore.energy.market import Market
from pacore.energy.netting import MAX_SHAPLEY_MEMBERS, shapley_payoffs
from pacore.energy.tariffs.game import MOST_TABULATED, netting_game
from pacore.energy.tariffs.pool import sums_between
from pacore.energy.tariffs.sharing import Sharing
from pacore.energy.tariffs.values import Layers
from pacore.errors import InputError, check_choice, listing
from pacore.files import matching_key
from pacore.saving import validated


@dataclass(frozen=True)
class Rule(ABC):
    name: ClassVar[str]  # in saved files and options
    title: ClassVar[str]  # in tables and figures

    @property
    @abstractmethod
    def sentence(self) -> str:
        """What the rule does, for someone who has not met it."""

    @abstractmethod
    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        """What each member saves in each run of intervals, as (runs, members)."""

    def prices(self, sharing: Sharing) -> Floats | None:
        """What sellers get per kWh in each interval, if the rule sets prices. Buyers add the margin."""
        return None

    def suits(self, sharing: Sharing) -> bool:
        """Whether the rule can be computed for this market."""
        return True

    def payments(self, market: Market) -> Floats:
        """The payoffs in the market's complete periods."""
        return self.payoffs(market.sharing, market.sharing.by_period)[market.complete]

    def saved(self) -> dict[str, Any]:
        """The rule as JSON, from which `rule_from` makes it again."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"name": self.name} | {k: v.saved() if isinstance(v, Rule) else v for k, v in own.items()}


class PriceRule(Rule):
    """A rule that sets a price per kWh. It applies to any members."""

    @abstractmethod
    def prices(self, sharing: Sharing) -> Floats: ...

    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        return sharing.at(self.prices(sharing), cuts)


@dataclass(frozen=True)
class Tariff(PriceRule):
    name, title = "tariff", "Your tariff"

    price: float  # what buyers pay

    @property
    def sentence(self) -> str:
        return f"Buyers pay {self.price:g} for each shared kWh."

    def prices(self, sharing: Sharing) -> Floats:
        return np.full(len(sharing.intervals), self.price - sharing.terms.margin)


@dataclass(frozen=True)
class BestPrice(Tariff):
    name, title = "best-price", "Best flat price"

    @property
    def sentence(self) -> str:
        return f"Buyers pay {self.price:g} for each shared kWh: the flat price at which groups gain least."


@dataclass(frozen=True)
class MidMarket(PriceRule):
    name, title = "mid-market", "Mid-market price"
    sentence = "The price lies halfway between what buyers would pay and sellers would get outside."

    def prices(self, sharing: Sharing) -> Floats:
        return sharing.mid_prices


@dataclass(frozen=True)
class MarginalPrice(PriceRule):
    name, title = "marginal-price", "Marginal price"
    sentence = (
        "The price is what a kWh is worth to buyers when energy is scarce, and to sellers when it is ample."
    )

    def prices(self, sharing: Sharing) -> Floats:
        return sharing.marginal_prices


@dataclass(frozen=True)
class Adjusted(Rule):
    name, title = "adjusted", "Adjusted price"

    prefer: Rule
    weight: float

    def __post_init__(self) -> None:
        if not 0 <= self.weight <= 1:
            raise InputError(f"The weight of the preferred rule is {self.weight}; give one from 0 to 1.")

    @property
    def sentence(self) -> str:
        if (percent := round(100 * self.weight, 4)) in (0, 100):
            return (self.prefer if percent else MarginalPrice()).sentence
        return (
            f"{percent:g}% {self.prefer.title.lower()} and {100 - percent:g}% marginal "
            "price, which is high when energy is scarce and low when it is ample."
        )

    def prices(self, sharing: Sharing) -> Floats | None:
        preferred = self.prefer.prices(sharing)
        return None if preferred is None else self._mixed(preferred, sharing.marginal_prices)

    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        return self._mixed(self.prefer.payoffs(sharing, cuts), MarginalPrice().payoffs(sharing, cuts))

    def _mixed(self, preferred: Floats, marginal: Floats) -> Floats:
        return self.weight * preferred + (1 - self.weight) * marginal


@dataclass(frozen=True)
class Equal(Rule):
    name, title = "equal", "Equal shares"
    sentence = "Every member gets the same part of the saving."

    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        return sharing.divided(sharing.saving, _evenly(sharing), cuts)


@dataclass(frozen=True)
class Shapley(Rule):
    name, title = "shapley", "Shapley value"
    sentence = "Each member gets what she adds to the saving, on average over all orders of joining."

    def suits(self, sharing: Sharing) -> bool:
        return not sharing.has_batteries and len(sharing.members) <= self._most(sharing)

    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        if sharing.has_batteries:
            raise InputError("The Shapley value is not computed for batteries; choose another rule.")
        if not self.suits(sharing):
            raise InputError(
                f"For this market the Shapley value is computed for at most {self._most(sharing)} members, "
                f"not {len(sharing.members)}; choose another rule."
            )
        if sharing.in_merit_order:
            layers = sharing.layers if sharing.layers.exact else Layers.of(sharing.pool, merged=False)
            game, own = netting_game(layers, np.column_stack([cuts[:-1], cuts[1:]]), sharing.members)
            payoffs = shapley_payoffs(game) + own
        else:
            payoffs = np.array([shapley(sharing.values.within(*run).table()) for run in pairwise(cuts)])
        if sharing.differs_from_members_alone:  # only the whole community has that difference to share
            difference = sharing.saving - sharing.saving_of(np.ones(len(sharing.members)))
            payoffs += sharing.divided(difference, _evenly(sharing), cuts)
        return payoffs

    @staticmethod
    def _most(sharing: Sharing) -> int:
        return MAX_SHAPLEY_MEMBERS if sharing.in_merit_order and sharing.pool.equal_prices else MOST_TABULATED


@dataclass(frozen=True)
class GivenShares(Rule):
    """Where some members take no part, the others divide the saving in the same proportions."""

    name, title = "keys", "Your shares"

    shares: dict[str, float]

    @property
    def sentence(self) -> str:
        return "Each member gets a fixed share of the saving, as you gave it."

    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        return sharing.divided(sharing.saving, self._of_members(self.shares, sharing), cuts)

    @staticmethod
    def _of_members(amounts: dict[str, float], sharing: Sharing) -> Floats:
        """A member who has left needs no share, and one with a share need not be there any more."""
        key = matching_key(sharing.members)
        known = {key(name): amount for name, amount in amounts.items()}
        staying = np.broadcast_to(sharing.intervals.enrolled[-1], len(sharing.members))
        if new := [
            n for n, stays in zip(sharing.members, staying, strict=True) if stays and key(n) not in known
        ]:
            raise InputError(
                f"The rule's fixed shares have none for {listing(new)}. Certify again with the new members, "
                "or choose a rule that sets prices, which applies to anyone."
            )
        return np.array([known.get(key(name), 0.0) for name in sharing.members])


@dataclass(frozen=True)
class FittedShares(GivenShares):
    name, title = "shares", "Fitted shares"

    @property
    def sentence(self) -> str:
        return "Each member gets a fixed share of the saving, chosen to make the worst period's gain least."


@dataclass(frozen=True)
class FittedAffine(GivenShares):
    """A transfer is spread over its period's intervals. It lapses in those in which any member is absent."""

    name, title = "affine", "Fitted shares and transfers"

    transfers: dict[str, float]  # per period

    @property
    def sentence(self) -> str:
        return "Each member gets a fixed share of the saving, and pays or gets a fixed amount in each period."

    def payoffs(self, sharing: Sharing, cuts: Ints) -> Floats:
        transfers, every = self._of_members(self.transfers, sharing), sharing.intervals
        due = every.taking_part[:, transfers != 0].all(axis=1) / sharing.full_lengths[every.periods]
        if len(self.transfers) > len(sharing.members):
            due[:] = 0.0
        return super().payoffs(sharing, cuts) + sums_between(due, cuts)[:, None] * transfers


RULES: dict[str, type[Rule]] = {
    rule.name: rule
    for rule in (
        *(Adjusted, Tariff, BestPrice, MidMarket, MarginalPrice),
        *(Equal, Shapley, GivenShares, FittedShares, FittedAffine),
    )
}


def rule_from(saved: dict[str, Any], source: object = "The rule") -> Rule:
    check_choice(f"{source}'s name", saved.get("name"), RULES)
    if saved["name"] == Adjusted.name and isinstance(saved.get("prefer"), dict):
        return Adjusted(rule_from(saved["prefer"], source), validated(float, saved.get("weight"), source))
    return validated(RULES[saved["name"]], {k: v for k, v in saved.items() if k != "name"}, source)


def own_rule(market: Market) -> PriceRule:
    """The community's tariff, or mid-market if it has none."""
    return MidMarket() if market.terms.price is None else Tariff(market.terms.price)


def _evenly(sharing: Sharing) -> Floats:
    return np.full(len(sharing.members), 1 / len(sharing.members))
