"""Which rule a name stands for."""

from dataclasses import dataclass

import numpy as np

from pacore.arrays import Floats, by_name
from pacore.certificates.certificate import Certificate
from pacore.energy.market import Terms
from pacore.energy.tariffs import (
    RULES,
    Adjusted,
    Equal,
    FittedAffine,
    FittedShares,
    GivenShares,
    MarginalPrice,
    MidMarket,
    Rule,
    Shapley,
    Tariff,
)
from pacore.errors import InputError, argument, check_choice

# Saved shares and transfers may miss their total by this part of their size.
_EFFICIENCY = 1e-9


@dataclass(frozen=True)
class Blended(Adjusted):
    """The same mixture, with the largest weight that keeps each single period within a tolerance."""

    name, title = "blend", "Blend"


@dataclass(frozen=True)
class Mixture:
    """A fitted blend, as it is saved: `weight` on the rule `prefer`, and the rest on marginal prices."""

    prefer: str
    weight: float


EVERY_RULE: dict[str, type[Rule]] = {**RULES, Blended.name: Blended}

# By a programme over the single periods.
FITTED = (FittedShares.name, FittedAffine.name, Blended.name)

# These owe nothing to the data. The last two need the user's price or shares.
_PLAIN = (Equal(), MidMarket(), MarginalPrice(), Shapley())
STATED = (*(rule.name for rule in _PLAIN), Tariff.name, GivenShares.name)


def stated_rules(terms: Terms, shares: dict[str, float] | None) -> dict[str, Rule]:
    """Those of them that these terms and shares define."""
    rules: list[Rule] = list(_PLAIN)
    if terms.price is not None:
        rules.append(Tariff(terms.price))
    if shares is not None:
        rules.append(GivenShares(shares))
    return {rule.name: rule for rule in rules}


def stated_rule(name: str, terms: Terms, shares: dict[str, float] | None) -> Rule:
    check_choice("The rule", name, STATED)
    if name not in (rules := stated_rules(terms, shares)):
        needed = "price" if name == Tariff.name else "shares"
        raise InputError(f"That rule is your own {needed}; give {argument(needed)} too, or choose another.")
    return rules[name]


def fixed_shares(certificate: Certificate) -> Rule:
    """The rule that a certificate's shares and transfers state."""
    c = certificate
    size = np.abs(c.allocation).sum() + abs(c.mean_grand_value)
    if c.shares.min() < 0 or _misses(c.shares, 1, 1) or _misses(c.allocation, 0, size):
        raise InputError("its shares and transfers do not pay out exactly the saving")
    if c.rule == FittedShares.name and not c.allocation.any():
        return FittedShares(by_name(c.agents, c.shares))
    return FittedAffine(by_name(c.agents, c.shares), by_name(c.agents, c.allocation))


def _misses(amounts: Floats, total: float, size: float) -> bool:
    return bool(abs(amounts.sum() - total) > _EFFICIENCY * size)
