"""Tariffs: who gets how much energy and money, and what a group would gain by leaving.

- `pool`, `allocation`, `sharing`: the meters that can trade, the energy that they do, and its money
- `values`: what a group would save on its own
- `rules`: the rules, each with its name, meaning and saved form
- `dues`: the yearly fee, by the day
- `game`: the largest gain in each period
- `groups`, `bracketing`: the largest gain over many periods, among few members and among many
- `choosing`: a weight or a flat price, by convexity
- `appraisal`, `results`: all rules over the horizon
- `decisions`: admitting an applicant
- `batteries`: all of this where values come from a dispatch

docs/tariff-method.md has the definitions and the proofs.
"""

from pacore.energy.tariffs.appraisal import SPANS, WEIGHTS, Appraisal
from pacore.energy.tariffs.decisions import admission
from pacore.energy.tariffs.dues import fees
from pacore.energy.tariffs.game import MarketGame, period_gains
from pacore.energy.tariffs.results import Adjustment, Admission, Horizon, Part, RuleOverHorizon
from pacore.energy.tariffs.rules import (
    RULES,
    Adjusted,
    BestPrice,
    Equal,
    FittedAffine,
    FittedShares,
    GivenShares,
    MarginalPrice,
    MidMarket,
    PriceRule,
    Rule,
    Shapley,
    Tariff,
    own_rule,
    rule_from,
)
from pacore.energy.tariffs.sharing import Sharing

__all__ = [
    "RULES",
    "SPANS",
    "WEIGHTS",
    "Adjusted",
    "Adjustment",
    "Admission",
    "Appraisal",
    "BestPrice",
    "Equal",
    "FittedAffine",
    "FittedShares",
    "GivenShares",
    "Horizon",
    "MarginalPrice",
    "MarketGame",
    "MidMarket",
    "Part",
    "PriceRule",
    "Rule",
    "RuleOverHorizon",
    "Shapley",
    "Sharing",
    "Tariff",
    "admission",
    "fees",
    "own_rule",
    "period_gains",
    "rule_from",
]
