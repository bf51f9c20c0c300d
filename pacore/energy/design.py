"""Fitting a rule to a market's periods: once for the certificate, and again for each backtest."""

from collections.abc import Mapping
from dataclasses import dataclass

from pacore.arrays import Floats
from pacore.certificates.allocation import certify
from pacore.certificates.certificate import Certificate
from pacore.certificates.risk import Bound
from pacore.cores.leeway import checked_tolerance
from pacore.energy.market import Market
from pacore.energy.rules import STABLE, Blend, Mixture, blended
from pacore.errors import check_choice, check_probability
from pacore.games.sharded import Workers

RULES = ("shares", "affine", "blend")
METHODS = ("core", "least-core", "zeta")
SAMPLINGS = ("shared", "private")

Payoffs = Mapping[str, Floats]  # by unfitted rule: (periods, members)


@dataclass(frozen=True, eq=False)
class Fitted:
    certificate: Certificate
    blend: Mixture | None


@dataclass(frozen=True)
class Design:
    """The user's choices, checked before any work is done. `seed` is None for shared samples."""

    rule: str
    method: str
    tolerance: float
    beta: float
    bound: str
    prefer: str | None
    seed: int | None

    def __post_init__(self) -> None:
        check_choice("The rule", self.rule, RULES)
        check_choice("The method", self.method, METHODS)
        Bound.of(self.bound)
        check_probability("beta", self.beta)
        checked_tolerance(self.tolerance)

    def fit(self, market: Market, unfitted: Payoffs, search: str, executor: Workers | None) -> Fitted:
        game = market.game(self.seed, search)
        rule = self.rule if self.prefer is None else Blend(unfitted[self.prefer], unfitted[STABLE])
        found = certify(
            game,
            self.method,
            rule,
            self.beta,
            self.bound,
            self.tolerance,
            independent=True,
            executor=executor,
        )
        if self.prefer is None or found.parameters is None:
            return Fitted(found, None)
        return Fitted(found, Mixture(self.prefer, Blend.weight(found.parameters[0])))


def forgiven(certificate: Certificate) -> float:
    """By how much the fit's rounding alone takes its tolerance above the requested one."""
    return certificate.tolerance - certificate.requested_tolerance if certificate.tolerance_reached else 0.0


def fitted_payoffs(
    certificate: Certificate, blend: Mixture | None, savings: Floats, unfitted: Payoffs
) -> Floats:
    """What a fitted rule pays in periods with these savings."""
    if blend is None:
        return certificate.allocation + savings[:, None] * certificate.shares
    return blended(blend.weight, unfitted[blend.prefer], unfitted[STABLE])
