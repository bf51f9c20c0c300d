"""The user's options, checked before any work is done."""

import math
from dataclasses import dataclass

from pacore.arrays import PerAgent, by_name, per_agent
from pacore.certificates.risk import Bound, Pooled
from pacore.cores.leeway import checked_tolerance
from pacore.energy.certificate.rules import EVERY_RULE, FITTED, STATED, Blended, stated_rule
from pacore.energy.evidence import GAPS
from pacore.energy.market import Market
from pacore.energy.tariffs import Adjusted, FittedShares, GivenShares, MarginalPrice, Rule, own_rule
from pacore.errors import InputError, argument, check_choice, check_probability, listing
from pacore_solvers.program import EPSILON

CORE, *_ = METHODS = ("core", "least-core", "zeta")
SHARED, PRIVATE = SAMPLINGS = ("shared", "private")

# Saved files call the user's shares "keys", as the first release did.
_SPELLINGS = {"given-shares": GivenShares.name}

# Shares are often typed to a few digits, so their total may miss 1 or 100 by this part.
_TYPED = 0.005


@dataclass(frozen=True)
class Choices:
    """`seed` is None for shared samples. `prefer` is the rule that a blend or an adjusted price leans to."""

    rule: str
    prefer: Rule
    method: str
    bound: Bound
    beta: float
    tolerance: float
    seed: int | None
    search: str | None
    shares: dict[str, float] | None
    fresh: bool
    independent: bool
    gaps: str
    gain_risk: float

    def __post_init__(self) -> None:
        check_choice("The method", self.method, METHODS)
        check_probability("beta", self.beta)
        check_probability("The gain risk", self.gain_risk)
        check_choice("gaps", self.gaps, GAPS)
        checked_tolerance(self.tolerance)
        if not self.fitted and (self.method, self.bound.name, self.seed) != (CORE, Pooled.name, None):
            raise InputError(
                f"A method, bound or sampling is for the rules {listing(FITTED)}, which are fitted to single "
                f"periods. Leave it out for {self.rule}, or choose one of those."
            )
        if self.fresh and self.shares is None:
            raise InputError(
                f"{argument('fresh', True)} speaks of your own shares; give them with {argument('shares')}, "
                "or leave it out."
            )
        if isinstance(self.prefer, GivenShares) and not self.fresh:
            raise InputError(
                "The bound holds only for shares that were chosen without these data. If yours were, give "
                f"{argument('fresh', True)}; otherwise prefer another rule."
            )

    @property
    def fitted(self) -> bool:
        return self.rule in FITTED


def chosen_rule(rule: str | None, *fitting_options: object) -> str:
    """Whoever names a method, bound or sampling is asking for fitted shares."""
    if rule is None:
        return Adjusted.name if all(each is None for each in fitting_options) else FittedShares.name
    check_choice("The rule", _SPELLINGS.get(rule, rule), EVERY_RULE)
    return _SPELLINGS.get(rule, rule)


def preferred_rule(rule: str, prefer: str | None, market: Market, shares: dict[str, float] | None) -> Rule:
    if prefer is None:
        return own_rule(market)
    if rule not in (Adjusted.name, Blended.name):
        raise InputError(
            f"{argument('prefer')} names the rule to lean towards; choose {argument('rule', Adjusted.name)} "
            f"or {argument('rule', Blended.name)}."
        )
    name = (_SPELLINGS | {FittedShares.name: GivenShares.name}).get(prefer, prefer)
    check_choice("The preferred rule", name, [each for each in STATED if each != MarginalPrice.name])
    return stated_rule(name, market.terms, shares)


def checked_shares(given: PerAgent | None, members: tuple[str, ...]) -> dict[str, float] | None:
    if given is None:
        return None
    shares = per_agent(given, members, "The shares")
    if negative := [name for name, share in zip(members, shares, strict=True) if share < 0]:
        raise InputError(f"The shares of {listing(negative)} are negative; give each member 0 or more.")
    total = math.fsum(shares)
    if min(abs(total - 1), abs(total / 100 - 1)) > _TYPED:
        raise InputError(f"The shares add up to {total:g}; make them add up to 1, or to 100%.")
    return by_name(members, shares if abs(total - 1) <= 2 * EPSILON else shares / total)
