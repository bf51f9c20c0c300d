"""Audit the usual rules, fit better ones, and fit on the wrong season."""

from dataclasses import dataclass

import numpy as np

from casestudies.homes.wheel import Homes
from casestudies.output import percent_up, table, up
from pacore import energy

SELL = 0.05  # USD per kWh; the source has no price for exports
BLEND_TOLERANCES = (0.5, 2.0)
SPLITS = 10


@dataclass(frozen=True)
class Study:
    """Each settlement pays every day by keys that were fitted on two thirds of the days."""

    fits: dict[str, energy.EnergyCertificate]
    seasonal: energy.Settlement
    shuffled: tuple[energy.Settlement, ...]

    @property
    def keys(self) -> energy.EnergyCertificate:
        return self.fits["shares"]

    def __str__(self) -> str:
        keys = self.keys
        headline = str(keys).splitlines()[0]
        saving = f"{len(keys.agents)} homes save {keys.mean_saving:.2f} USD a day, over {keys.samples} days."
        return "\n\n".join([f"{saving}\n{headline}", self._audit(), self._designs(), self._seasons()])

    def _audit(self) -> str:
        rows = (
            [
                rule,
                found.unstable,
                f"{found.mean_gain:.2f}",
                f"{found.largest_gain:.2f}",
                "-" if found.risk is None else percent_up(found.risk),
            ]
            for rule, found in self.keys.audit.rules.items()
        )
        return table(["Rule", "Unstable days", "Mean gain", "Largest gain", "Future rate, at most"], rows)

    def _designs(self) -> str:
        rows = (
            [
                name,
                up(fit.tolerance, 4),
                "-" if fit.blend is None else f"{fit.blend.weight:.1%}",
                fit.support_size,
                percent_up(fit.risk),
            ]
            for name, fit in self.fits.items()
        )
        return table(["Fitted rule", "Tolerance", "On mid-market", "Support days", "Risk, at most"], rows)

    def _seasons(self) -> str:
        seasonal, risks = self.seasonal.certificate, [each.certificate.risk for each in self.shuffled]
        by_season = f"the first {seasonal.samples} days"
        at_random = f"{seasonal.samples} days at random, {len(self.shuffled)} times"
        rows = [
            [by_season, percent_up(seasonal.risk), f"{unseen_rate(self.seasonal):.1%}"],
            [
                at_random,
                f"{percent_up(min(risks))} to {percent_up(max(risks))}",
                "{:.1%} to {:.1%}".format(*np.quantile(list(map(unseen_rate, self.shuffled)), [0, 1])),
            ],
        ]
        header = ["Keys fitted on", "Risk, at most", "Rate on the other days"]
        return f"{table(header, rows)}\n\n{str(seasonal).splitlines()[0]}"


def run(homes: Homes, splits: int = SPLITS) -> Study:
    market = energy.community(homes.load, homes.pv, homes.buy, SELL, times=homes.times, members=homes.names)
    fits = {rule: energy.certify(market, rule=rule) for rule in ("shares", "affine")}
    for tolerance in BLEND_TOLERANCES:
        fits[f"blend within {tolerance:g}"] = energy.certify(market, rule="blend", tolerance=tolerance)

    days, random = np.arange(len(market)), np.random.default_rng(0)
    orders = [days, *(random.permutation(days) for _ in range(splits))]
    fitted = (energy.certify(market.take(order[: 2 * len(days) // 3]), rule="shares") for order in orders)
    seasonal, *shuffled = (energy.settle(keys, market) for keys in fitted)
    return Study(fits, seasonal, tuple(shuffled))


def unseen_rate(settlement: energy.Settlement) -> float:
    """How often the tolerance was exceeded on the days that the fit never saw, in its scope or not."""
    inside, outside = settlement.inside.new, settlement.outside.new
    return (inside.exceeded + outside.exceeded) / (inside.periods + outside.periods)
