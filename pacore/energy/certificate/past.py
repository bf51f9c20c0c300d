"""What the readings prove about the horizon, in words for a board."""

from dataclasses import dataclass
from typing import Self

from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.market.terms import STATIC
from pacore.energy.tariffs import (
    Adjusted,
    Adjustment,
    BestPrice,
    Horizon,
    MidMarket,
    Part,
    PriceRule,
    RuleOverHorizon,
    Shapley,
    Tariff,
)
from pacore.energy.wording import counted, money, money_at_most, named, price, spoken
from pacore.errors import argument, listing
from pacore.wording import percent_at_most, printable

# A gain may pass what is allowed by this part of the saving, which is rounding.
_ROUNDING = 1e-9

_CENT = 0.005

# Fewer incomplete periods for each complete one hardly change a year's figures.
_NOTABLY_UNREAD = 0.05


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
            said = f"{subject} holds: {self.dates}, no group could have gained {limit} by leaving."
            if c.fees and (
                losing := self._losing(self.judged)
            ):  # a group pays the fee too, but not one alone
                said += f" But after the fee, {counted(len(losing), 'member')} would have done better alone."
            return said
        when = f"{self.dates}, " if len(self.horizon.parts) == 1 else ""
        if self.horizon.exact or self._is_too_much(found):
            return f"{subject} does not hold: {when}a group could have gained {gain} by leaving."
        return (
            f"{subject} may not hold: {when}the best group found could have gained {gain} by leaving, and no "
            f"group {limit}."
        )

    def findings(self) -> list[str]:
        """The saving, who would gain, and what to do instead."""
        if not self.horizon.shared_kwh:
            return []
        said = [self._saving()]
        if (
            self.is_community
            and self.judged == MidMarket.name
            and self.certificate.market.terms.price is None
        ):
            said[0] += " No price was given, so this takes the one halfway between buy and sell."
        if self.holds(self.judged):
            allowed = f"{100 * self.adjusted.max_gain:g}%"
            said.append(f"The rule can stay: no gain is above the {allowed} of the saving that is allowed.")
        else:
            said += [self._group(), *self._instead(), self._flat_price()]
        said += [self._losers(), self._unread(), self._unused_keys(), self._foresight()]
        return [line for line in said if line]

    def admission(self) -> list[str]:
        """What admitting the applicant does to the saving, to each member and to stability."""
        if (found := self.certificate.admission) is None:
            return []
        name, changes, added = (
            printable(found.applicant),
            found.changes,
            found.saving_after - found.saving_before,
        )
        losing = sorted((each for each in changes if changes[each] <= -_CENT), key=changes.__getitem__)
        gaining = sum(change >= _CENT for change in changes.values())
        effect = f"{gaining:,} of the other {len(changes):,} members save more, and {len(losing):,} less."
        if losing:
            effect += f" {printable(losing[0])} loses most: {self.money(-changes[losing[0]])}."
        hers = found.after.earnings[found.applicant]
        before, after = self._largest(found.before), self._largest(found.after)
        return [
            f"The saving {'rises' if added >= 0 else 'falls'} by {self.money(abs(added))}, from "
            f"{self.money(found.saving_before)}. {name} would get {self.money(hers)}.",
            effect,
            f"The most that a group could gain by leaving goes from {before} to {after}.",
        ]

    def _is_too_much(self, found: RuleOverHorizon) -> bool:
        saving = next(part.saving for part in self.horizon.parts if part.label == found.part)
        return found.gain_found > self.adjusted.max_gain * saving

    def _subject(self) -> str:
        rule = self.certificate.rule_named(self.judged)
        if isinstance(rule, Tariff):
            title = f"The {rule.title.lower()}" if isinstance(rule, BestPrice) else rule.title
            return f"{title} of {self.price(rule.price)}"
        if isinstance(rule, PriceRule | Adjusted):
            return f"The {rule.title.lower()}"
        return f"Sharing by {rule.title if isinstance(rule, Shapley) else rule.title.lower()}"

    def _gain(self, rule: str) -> str:
        """What the worst group found gains, such as "333.65 EUR (9.3% of the saving)"."""
        found = self.horizon.rules[rule]
        part = next(each for each in self.horizon.parts if each.label == found.part)
        several = len(self.horizon.parts) > 1
        amount = (
            f"{self.money(found.gain_found)} in {self._name(part)}"
            if several
            else self.money(found.gain_found)
        )
        if part.saving <= 0:
            return amount
        whose = f"that {self.horizon.span}'s" if several else "the"
        return f"{amount} ({found.gain_found / part.saving:.1%} of {whose} saving)"

    def _name(self, part: Part) -> str:
        if self.horizon.span != "month":
            return part.label
        return spoken(f"{part.label}-01").removeprefix("1 ")

    def _limit(self, rule: str) -> str:
        """What no group exceeds: "anything", or such as "more than 33.22 EUR (0.93% of the saving)"."""
        found = self.horizon.rules[rule]
        return f"more than {self._at_most(found)}" if found.gain else "anything"

    def _largest(self, found: RuleOverHorizon) -> str:
        """An exact gain is rounded as in the verdict, so that one figure does not read as two."""
        if found.gain != found.gain_found or len(found.gains) > 1 or not found.relative_gain:
            return self._at_most(found)
        return f"{self.money(found.gain)} ({found.relative_gain:.1%} of the saving)"

    def _at_most(self, found: RuleOverHorizon) -> str:
        amount, several = (
            money_at_most(found.gain, self.certificate.market.terms.currency),
            len(found.gains) > 1,
        )
        amount += f" in one {self.horizon.span}" if several else ""
        if not found.relative_gain:
            return amount
        whose = f"a {self.horizon.span}'s" if several else "the"
        return f"{amount} ({percent_at_most(found.relative_gain, 2)} of {whose} saving)"

    def _saving(self) -> str:
        h, kept = self.horizon, self.horizon.rules[self.judged].kept
        shared = f"shared {h.shared_kwh:,.0f} kWh" if self.is_community else "netted their forecast errors"
        outcome = f"saved {self.money(h.saving)}" if h.saving >= 0 else f"lost {self.money(-h.saving)}"
        when = "in that time" if len(h.parts) == 1 else self.dates
        said = f"The {counted(len(self.members), 'member')} {shared}, and {outcome} {when}."
        return f"{said} Of that, {self.money(kept)} went to the community for its plant." if kept else said

    def _group(self) -> str:
        if not (found := self.horizon.rules[self.judged]).group:
            return ""
        said = f"Who would gain most: {named(found.group, self.members)}."
        if self.horizon.exact and self._is_too_much(found):
            return said
        if self.horizon.exact:
            return (
                f"{said} Another {self.horizon.span} has a smaller gain, but one that is more than allowed."
            )
        return f"{said} That is the best group found, and none gains {self._limit(self.judged)}."

    def _instead(self) -> list[str]:
        a, then = self.adjusted, f"no group could have gained {self._limit(Adjusted.name)}."
        if a.within:
            return [self._remedy(), f"At that adjusted price, {then}"]
        beyond = f"No adjusted price is proven to keep gains within {100 * a.max_gain:g}% of the saving."
        if self.certificate.market.terms.allocation == STATIC:
            return [
                f"{beyond} At the best one, {then}",
                "Static keys leave energy unshared, which a group that leaves would share. Consider "
                "allocating it pro rata.",
            ]
        return [self._remedy(), f"{beyond} At that one, {then}"]

    def _remedy(self) -> str:
        a, market = self.adjusted, self.certificate.market
        preferred = self.title(a.prefer).lower()
        preferred = preferred if preferred.startswith("your") else f"the {preferred}"
        mixture = f"{100 * a.weight:g}% of {preferred} plus {100 - 100 * a.weight:g}% of the marginal price"
        if a.weight in (0, 1):
            mixture = preferred if a.weight else "the marginal price"
        if a.weight < 1:
            mixture += ", which gives an interval's whole saving to the side that is scarce"
        known = [self.price(each) for each in (a.surplus_price, a.shortage_price) if each is not None]
        if not self.is_community or not known:
            return f"What to use instead: {mixture}."
        prices = known[0]
        if len(set(known)) == 2:
            prices += f" when the community has energy to spare, and {known[1]} when it is short"
        sellers = f" Sellers get {self.price(market.terms.margin)} less." if market.terms.margin else ""
        if a.two_prices:
            return f"What to charge instead: {prices}.{sellers}"
        return f"What to charge instead: on average {prices}. That is {mixture}.{sellers}"

    def _losing(self, rule: str) -> list[str]:
        earnings, fees = self.horizon.rules[rule].earnings, self.certificate.fees or {}
        return [name for name in earnings if earnings[name] - fees.get(name, 0) <= -_CENT]

    def _losers(self) -> str:
        fees = self.certificate.fees

        def under(rule: str) -> str:
            return printable(listing(self._losing(rule), 12))

        now = under(self.judged)
        adjusted = now if self.holds(self.judged) else under(Adjusted.name)
        if not now and not adjusted:
            return "Every member saves at least her fee." if fees else ""
        said = f"Who would have done better alone{', after the fee' if fees else ''}: {now or 'nobody'}."
        return said if adjusted == now else f"{said} At the adjusted price: {adjusted or 'nobody'}."

    def _unread(self) -> str:
        c = self.certificate
        if not self.is_community or c.left_out <= max(_NOTABLY_UNREAD * c.sample_count, 2):
            return ""
        return (
            f"A reading or price is missing in {counted(c.left_out, c.market.period)}. A member shares "
            "nothing while hers is missing, so these figures are not those of complete data."
        )

    def _unused_keys(self) -> str:
        terms = self.certificate.market.terms
        if terms.allocation == STATIC or not any(member.key for member in terms.members.values()):
            return ""
        return (
            f"The member table's keys are not used, since the allocation is {terms.allocation}, not static."
        )

    def _foresight(self) -> str:
        terms = self.certificate.market.terms
        if terms.battery is None and not any(member.battery for member in terms.members.values()):
            return ""
        return "These figures assume that batteries are run with perfect foresight. Real ones save less."

    def _flat_price(self) -> str:
        best = self.horizon.best_price
        if best is None or not self.is_community or self.judged == BestPrice.name:
            return ""
        flat = f"The best flat price, {self.price(best)},"
        if self.holds(BestPrice.name):
            return f"{flat} holds too: no group gains {self._limit(BestPrice.name)}."
        return f"{flat} would have left a gain of {self._gain(BestPrice.name)}."
