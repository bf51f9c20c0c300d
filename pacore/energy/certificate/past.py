"""What the readings prove about the horizon, in words for a board."""

from dataclasses import dataclass
from typing import Self

from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.market.terms import STATIC
from pacore.energy.tariffs import Adjusted, Adjustment, BestPrice, Horizon, MarginalPrice, Tariff
from pacore.energy.wording import counted, money, money_at_most, named, price, spoken
from pacore.errors import argument
from pacore.wording import percent_at_most

# A gain may pass what is allowed by this part of the saving, which is rounding.
_ROUNDING = 1e-9

_CENT = 0.005


@dataclass(frozen=True)
class Past:
    """The verdict is on the rule `judged`: the one in use, unless the user chose another to certify."""

    certificate: EnergyCertificate
    horizon: Horizon
    adjusted: Adjustment
    judged: str

    @classmethod
    def of(cls, c: EnergyCertificate) -> Self | None:
        if c.horizon is None or c.adjusted is None:
            return None
        return cls(c, c.horizon, c.adjusted, c.adjusted.prefer if c.rule == Adjusted.name else c.rule)

    @property
    def members(self) -> list[str]:
        return list(self.horizon.rules[self.judged].earnings)

    @property
    def dates(self) -> str:
        first, last = self.horizon.parts[0].first, self.horizon.parts[-1].last
        return (
            "over all the data"
            if first is None or last is None
            else f"from {spoken(first)} to {spoken(last)}"
        )

    @property
    def is_community(self) -> bool:
        return self.certificate.market.kind == "community"

    def holds(self, rule: str) -> bool:
        """Whether it is proven that no group gains more than is allowed, in any part of the horizon."""
        pairs = zip(self.horizon.rules[rule].gains, self.horizon.parts, strict=True)
        return all(gain <= (self.adjusted.max_gain + _ROUNDING) * max(part.saving, 0) for gain, part in pairs)

    def title(self, rule: str) -> str:
        return self.certificate.rule_named(rule).title

    def money(self, amount: float) -> str:
        return money(amount, self.certificate.market.terms.currency)

    def price(self, per_kwh: float) -> str:
        return price(per_kwh, self.certificate.market.terms.currency)

    def verdict(self, *, options: bool = True) -> str:
        c, found = self.certificate, self.horizon.rules[self.judged]
        if not self.horizon.shared_kwh:
            lacking = options and self.is_community and not {"pv", "plant"} & c.market.data.keys()
            hint = f" Is {argument('pv')} missing?" if lacking else ""
            return f"There is nothing to share: these members never have energy for each other.{hint}"
        subject, gain, limit = self._subject(), self._gain(self.judged), self._limit(self.judged)
        if self.holds(self.judged):
            return f"{subject} holds: {self.dates}, no group could have gained {limit} by leaving."
        saving = next(part.saving for part in self.horizon.parts if part.label == found.part)
        if self.horizon.exact or found.gain_found > self.adjusted.max_gain * saving:
            return f"{subject} does not hold: {self.dates}, a group could have gained {gain} by leaving."
        return (
            f"{subject} may not hold: {self.dates}, the best group found could have gained {gain} by "
            f"leaving, and no group {limit}."
        )

    def findings(self) -> list[str]:
        """The saving, who would gain, and what to do instead."""
        if not self.horizon.shared_kwh:
            return []
        said = [self._saving(), self._group(), self._instead(), self._flat_price()]
        return [line for line in said if line]

    def _subject(self) -> str:
        rule = self.certificate.rule_named(self.judged)
        if isinstance(rule, Tariff):
            title = f"The {rule.title.lower()}" if isinstance(rule, BestPrice) else rule.title
            return f"{title} of {self.price(rule.price)}"
        title = rule.title
        return f"Sharing by {title if title.startswith('Shapley') else title.lower()}"

    def _gain(self, rule: str) -> str:
        """What the worst group found gains, such as "333.65 EUR (9.3% of the saving)"."""
        found = self.horizon.rules[rule]
        part = next(each for each in self.horizon.parts if each.label == found.part)
        several = len(self.horizon.parts) > 1
        amount = (
            f"{self.money(found.gain_found)} in {part.label}" if several else self.money(found.gain_found)
        )
        if part.saving <= 0:
            return amount
        whose = f"that {self.horizon.span}'s" if several else "the"
        return f"{amount} ({found.gain_found / part.saving:.1%} of {whose} saving)"

    def _limit(self, rule: str) -> str:
        """What no group exceeds: "anything", or such as "more than 33.22 EUR (0.93% of the saving)"."""
        found, several = self.horizon.rules[rule], len(self.horizon.parts) > 1
        if not found.gain:
            return "anything"
        amount = f"more than {money_at_most(found.gain, self.certificate.market.terms.currency)}"
        amount += f" in any {self.horizon.span}" if several else ""
        if found.relative_gain is None:
            return amount
        return f"{amount} ({percent_at_most(found.relative_gain, 2)} of {'its' if several else 'the'} saving)"

    def _saving(self) -> str:
        h, kept = self.horizon, self.horizon.rules[self.judged].kept
        shared = f"shared {h.shared_kwh:,.0f} kWh" if self.is_community else "netted their forecast errors"
        outcome = f"saved {self.money(h.saving)}" if h.saving >= 0 else f"lost {self.money(-h.saving)}"
        said = f"The {counted(len(self.members), 'member')} {shared}, and {outcome} in that time."
        return f"{said} Of that, {self.money(kept)} went to the community for its plant." if kept else said

    def _group(self) -> str:
        found = self.horizon.rules[self.judged]
        if not found.group or found.gain_found < _CENT:
            return ""
        said = f"Who would gain{' most' if self.horizon.exact else ''}: {named(found.group, self.members)}."
        if not self.horizon.exact and not self.holds(self.judged):
            said += f" That is the best group found. None gains {self._limit(self.judged)}."
        return said

    def _instead(self) -> str:
        a = self.adjusted
        if a.weight == 1 and a.within and a.prefer == self.judged:
            return f"Nothing needs to change: that is within the {100 * a.max_gain:g}% that is allowed."
        if self.holds(self.judged):
            return ""
        then = f"No group could then have gained {self._limit(Adjusted.name)}."
        if a.within:
            return f"{self._remedy()} {then}"
        allowed = f"No adjusted price is proven to keep gains within {100 * a.max_gain:g}% of the saving"
        if self.certificate.market.terms.allocation == STATIC:
            return (
                f"{allowed}, because static keys leave energy unshared. Allocating pro rata would share it. "
                f"With these keys and the best adjusted price, no group gains {self._limit(Adjusted.name)}."
            )
        return f"{allowed}. {self._remedy()} {then}"

    def _remedy(self) -> str:
        a, margin = self.adjusted, self.certificate.market.terms.margin
        prices = [
            f"{self.price(each)} when {when}"
            for each, when in ((a.surplus_price, "energy is in surplus"), (a.shortage_price, "it is short"))
            if each is not None
        ]
        sellers = f" Sellers get {self.price(margin)} less." if margin else ""
        if self.is_community and a.two_prices and len(prices) == 2:
            return f"What to charge instead: {prices[0]}, and {prices[1]}.{sellers}"
        if a.weight == 1:
            return f"What to do instead: share by {self.title(a.prefer).lower()}."
        mixture = (
            f"{100 * a.weight:g}% {self.title(a.prefer).lower()} plus {100 - 100 * a.weight:g}% "
            f"{MarginalPrice.title.lower()}"
        )
        if not self.is_community:
            return f"What to do instead: {mixture}, which gives an interval's saving to the smaller side."
        means = f" That averages {prices[0]}, and {prices[1]}." if len(prices) == 2 else ""
        return (
            f"What to charge instead: {mixture}, which is the sell price in a surplus and the buy price in a "
            f"shortage.{means}{sellers}"
        )

    def _flat_price(self) -> str:
        best = self.horizon.best_price
        if best is None or not self.is_community or self.judged == BestPrice.name or self.holds(self.judged):
            return ""
        flat = f"The best flat price, {self.price(best)},"
        if self.holds(BestPrice.name):
            return f"{flat} holds too: no group gains {self._limit(BestPrice.name)}."
        return f"{flat} would have left a gain of {self._gain(BestPrice.name)}."
