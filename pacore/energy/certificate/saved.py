"""An energy certificate, as it is returned and saved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pacore.arrays import Floats
from pacore.audit import Audit, Backtest, Outcomes
from pacore.certificates.certificate import Certificate
from pacore.energy.certificate.rules import EVERY_RULE, FITTED, Blended, Mixture, fixed_shares, stated_rule
from pacore.energy.evidence import PAID, RANDOM
from pacore.energy.market import METERS, PERIODS, Origin, Times
from pacore.energy.scope import Ranges, Scope
from pacore.energy.tariffs import Adjusted, Adjustment, Admission, Appraisal, BestPrice, Horizon, Rule
from pacore.errors import InputError, check_choice


@dataclass(frozen=True, kw_only=True)
class Setting(Origin):
    """With the certificate's own fields, all that it takes to derive it again from the data."""

    search: str | None
    seed: int | None
    keys: dict[str, float] | None  # the user's own shares
    fresh: bool
    gaps: str = PAID
    weighed: bool = True  # False in format 1, which counted all periods as they came, in its scope or not

    def __post_init__(self) -> None:
        check_choice("The market", self.kind, METERS)
        check_choice("The period", self.period, PERIODS)


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """What a report plots: the periods behind the promise."""

    starts: Times | None
    labels: tuple[str, ...]
    savings: Floats
    rules: Mapping[str, Outcomes]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EnergyCertificate(Certificate):
    """`horizon` is what is proven about the past. `tolerance` and `risk` are the promise for one period.

    `sharing_rule` is the certified rule. docs/energy-certificate.md describes the saved fields.
    """

    market: Setting
    horizon: Horizon | None = None  # None in format 1
    adjusted: Adjustment | None = None
    admission: Admission | None = None
    fees: dict[str, float] | None = None  # what each member pays over the horizon, if there is a fee
    scope: Ranges | None
    scope_hours: tuple[int, ...] | None
    scope_weekdays: tuple[int, ...] | None = None
    fitted_on: tuple[tuple[str, str], ...] | None  # the first and last interval of each unbroken run
    left_out: int
    gaps: int = 0  # the periods left out inside the scope, which the risk counts as violations
    unevenness: float = 1.0  # the factor in the risk for seasons that the data hold unequally often
    withheld: str | None = None  # why there is no promise, if the data allow none
    mean_saving: float
    blend: Mixture | None
    audit: Audit
    backtests: tuple[Backtest, ...]
    read: dict[str, dict[str, Any]] | None = None  # what came from each file; a record, which is not checked
    # These two are not saved.
    history: History | None = None
    appraisal: Appraisal | None = None

    @property
    def season(self) -> Scope | None:
        """`scope`, `scope_hours` and `scope_weekdays` as one object."""
        return None if self.scope is None else Scope(self.scope, self.scope_hours, self.scope_weekdays)

    @property
    def refuted_by(self) -> Backtest | None:
        """The backtest that withdraws the promise, if any does."""
        return next((test for test in self.backtests if test.broken), None)

    @property
    def sharing_rule(self) -> Rule:
        """The rule that the promise is for, and that a settlement pays by."""
        try:
            return self.rule_named(self.rule)
        except InputError as error:
            raise InputError(
                f"The certificate is damaged: {str(error).rstrip('.')}. Use the file as pacore saved it, or "
                "certify again."
            ) from None

    def rule_named(self, name: str) -> Rule:
        """Any rule of the horizon or the audit, with the figures that were found for it."""
        check_choice("its rule", name, EVERY_RULE)
        if name in (Adjusted.name, Blended.name):
            kind, mixture = (Blended, self.blend) if name == Blended.name else (Adjusted, self.adjusted)
            if mixture is None:
                raise InputError(f"it has no weight for the {name} rule")
            return kind(stated_rule(mixture.prefer, self.market.terms, self.market.keys), mixture.weight)
        if name == BestPrice.name:
            if self.horizon is None or self.horizon.best_price is None:
                raise InputError("it has no best price")
            return BestPrice(self.horizon.best_price)
        return (
            fixed_shares(self) if name in FITTED else stated_rule(name, self.market.terms, self.market.keys)
        )

    def to_dict(self) -> dict[str, Any]:
        document = Certificate.to_dict(replace(self, history=None, appraisal=None))
        del document["history"], document["appraisal"]
        return document

    @classmethod
    def from_dict(cls, document: dict[str, Any], source: object = "The certificate") -> Self:
        if not isinstance(document.get("market"), dict):
            raise InputError(
                f"{source} is not about an energy market; save one with `pacore community --out FILE` or "
                "`pacore aggregation --out FILE`."
            )
        return super().from_dict(document | {"history": None, "appraisal": None}, source)

    @classmethod
    def _from_format_1(cls, document: dict[str, Any]) -> dict[str, Any]:
        """Format 1 also took gaps to be harmless, and says so among its assumptions."""
        market = document["market"] | {"gaps": RANDOM, "weighed": False}
        fractional = market.get("search") != "enumeration"
        return super()._from_format_1(document) | {"market": market, "fractional": fractional}

    def _columns(self) -> dict[str, Any]:
        """What each member earns under each rule."""
        rules = self.audit.rules if self.horizon is None else self.horizon.rules
        members = list(rules[self.rule].earnings)
        return {"member": members} | {
            name: [each.earnings[member] for member in members] for name, each in rules.items()
        }

    def __repr__(self) -> str:
        past = "" if self.horizon is None else f"gain={self.horizon.rules[self.rule].gain:.6g}, "
        promise = f"tolerance={self.tolerance:.6g} per {self.market.period}, risk={self.risk:.3g}"
        return f"<EnergyCertificate {self.rule}, {len(self.agents)} members: {past}{promise}>"
