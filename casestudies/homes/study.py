"""Judge the usual rules over the year, set the year beside its worst day, and promise on the wrong season."""

from dataclasses import dataclass

import numpy as np

from casestudies.homes.wheel import Homes
from casestudies.output import percent_up, table
from pacore import energy

SELL = 0.05  # USD per kWh; the source has no price for exports
PRICE = 0.13  # halfway between that and the lowest buy price
SPLITS = 10


@dataclass(frozen=True)
class Study:
    """Each settlement pays all days by shares that were fitted on two thirds of them, as if independent."""

    year: energy.EnergyCertificate
    shares: energy.EnergyCertificate
    static: energy.EnergyCertificate  # with equal static keys
    seasonal: energy.Settlement
    seasonal_risk: float  # of the same shares, by default
    shuffled: tuple[energy.Settlement, ...]

    def __str__(self) -> str:
        assert self.static.horizon is not None
        keys = f"With equal static keys, the homes would have saved {self.static.horizon.saving:,.2f} USD."
        return "\n\n".join([str(self.year), self._rules(), keys, self._seasons()])

    def _rules(self) -> str:
        rows = []
        for certificate, names in ((self.year, None), (self.shares, [self.shares.rule])):
            assert certificate.horizon is not None
            for name in names or certificate.horizon.rules:
                gain, daily = certificate.horizon.rules[name].gain, certificate.audit.rules.get(name)
                rows.append(
                    [
                        certificate.rule_named(name).title,
                        f"{gain:.2f}",
                        f"{gain / certificate.horizon.saving:.1%}",
                        "-" if daily is None else f"{daily.largest_gain:.2f}",
                    ]
                )
        return table(["Rule", "Largest gain over the year", "Of the saving", "On the worst day"], rows)

    def _seasons(self) -> str:
        seasonal, risks = self.seasonal.certificate, [each.certificate.risk for each in self.shuffled]
        by_season, rate = f"the first {seasonal.samples} days", f"{unseen_rate(self.seasonal):.1%}"
        rows = [
            [f"{by_season}, taken as independent", percent_up(seasonal.risk), rate],
            [f"{by_season}, by default", percent_up(self.seasonal_risk), rate],
            [
                f"{seasonal.samples} days at random, {len(self.shuffled)} times",
                f"{percent_up(min(risks))} to {percent_up(max(risks))}",
                "{:.1%} to {:.1%}".format(*np.quantile(list(map(unseen_rate, self.shuffled)), [0, 1])),
            ],
        ]
        return table(["Shares fitted on", "Risk, at most", "Rate on the other days"], rows)


def run(homes: Homes, splits: int = SPLITS) -> Study:
    def market_under(allocation: str) -> energy.Market:
        return energy.community(
            homes.load,
            homes.pv,
            homes.buy,
            SELL,
            price=PRICE,
            allocation=allocation,
            currency="USD",
            times=homes.times,
            members=homes.names,
        )

    market = market_under("pro-rata")
    days, random = np.arange(len(market)), np.random.default_rng(0)
    orders = [days, *(random.permutation(days) for _ in range(splits))]
    parts = [market.take(order[: 2 * len(days) // 3]) for order in orders]
    fitted = (energy.certify(part, rule="shares", independent=True) for part in parts)
    seasonal, *shuffled = (energy.settle(shares, market) for shares in fitted)
    return Study(
        year=energy.certify(market),
        shares=energy.certify(market, rule="shares"),
        static=energy.certify(market_under("static")),
        seasonal=seasonal,
        seasonal_risk=energy.certify(parts[0], rule="shares").risk,
        shuffled=tuple(shuffled),
    )


def unseen_rate(settlement: energy.Settlement) -> float:
    """How often the tolerance was exceeded on the days that the fit never saw, in its scope or not."""
    inside, outside = settlement.inside.new, settlement.outside.new
    return (inside.exceeded + outside.exceeded) / (inside.periods + outside.periods)
