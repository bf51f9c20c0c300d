"""What each member owes the community, in whole cents.

She pays for the kWh that she received and is paid for those that she delivered, at the rule's prices.
Whatever else changes her saving is her adjustment: a rule that pays shares, or the true-up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.market import Market
from pacore.energy.settlement.cents import apportioned, rounded
from pacore.energy.settlement.span import Span
from pacore.energy.tariffs import Adjusted, Rule, fees, own_rule
from pacore.files import name_order

KWH_DIGITS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Bills:
    """By member. Money is in cents and energy in Wh, and what she pays is positive."""

    span: Span
    rule: Rule  # as it was saved
    trued_up: Adjusted | None
    priced_by: Rule  # the saved rule, unless that sets no prices
    received: Ints
    delivered: Ints
    energy: Ints
    adjustment: Ints
    change: Ints  # the true-up's part of the adjustment
    fee: Ints
    saving: Ints  # against staying outside, after the fee

    @classmethod
    def of(cls, span: Span, rule: Rule, trued_up: Adjusted | None = None) -> Self:
        market, sharing = span.market, span.market.sharing
        priced_by = own_rule(market) if rule.prices(sharing) is None else rule
        prices, received, delivered = priced_by.prices(sharing), sharing.received, sharing.delivered
        assert prices is not None
        energy = (prices + market.terms.margin) @ received - prices @ delivered
        at_prices, by_rule, saved = (
            each.payoffs(sharing, sharing.whole)[0] for each in (priced_by, rule, trued_up or rule)
        )
        # Equal claims to a cent go by name, so that the order of a file's columns moves no money.
        rank = {name: place for place, name in enumerate(name_order(market.members))}
        ties = np.array([rank[name] for name in market.members])

        def whole(amounts: Floats, digits: int = 2) -> Ints:
            return apportioned(amounts, digits=digits, ties=ties)

        at_first, before, after = (whole(energy + (at_prices - each)) for each in (at_prices, by_rule, saved))
        fee = rounded(fees(market, span.days))  # each on its own: equal days cost the same
        return cls(
            span,
            rule,
            trued_up,
            priced_by,
            received=whole(received.sum(axis=0), KWH_DIGITS),
            delivered=whole(delivered.sum(axis=0), KWH_DIGITS),
            energy=at_first,
            adjustment=after - at_first,
            change=after - before,
            fee=fee,
            saving=whole(saved) - fee,
        )

    @property
    def market(self) -> Market:
        return self.span.market

    @cached_property
    def due(self) -> Ints:
        return self.energy + self.adjustment + self.fee

    @cached_property
    def kept(self) -> dict[str, int]:
        """What the community keeps, by its source. It is all that the members pay, less all that they get."""
        margin = int(rounded(self.market.terms.margin * self.market.sharing.shared.sum()))
        traded = int(self.energy.sum() + self.adjustment.sum())
        if self.market.intervals.plant is None and self.market.terms.battery is None:
            margin = traded
        return {"margin": margin, "assets": traded - margin, "fees": int(self.fee.sum())}

    def columns(self) -> dict[str, Any]:
        """The bookkeeper's table, in kWh and units of money."""
        kwh = {f"{name}_kwh": getattr(self, name) / 10**KWH_DIGITS for name in ("received", "delivered")}
        money = {name: getattr(self, name) / 100 for name in ("energy", "adjustment", "fee", "due", "saving")}
        return {"member": list(self.market.members), **kwh, **money}

    def __repr__(self) -> str:
        return f"<Bills of {len(self.market.members)} members>"
