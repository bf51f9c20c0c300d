"""The community runs all batteries at least cost. What the meters then show is shared and priced as usual."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.market import Market
from pacore.energy.market.terms import MERIT, STATIC
from pacore.energy.tariffs.batteries.cutting import Cutting
from pacore.energy.tariffs.batteries.dispatch import Dispatch
from pacore.energy.tariffs.batteries.model import periods_of
from pacore.energy.tariffs.groups import Search
from pacore.energy.tariffs.pool import NOBODY, Pool, ownership, sums_between
from pacore.energy.tariffs.sharing import Sharing
from pacore.progress import track

_STILL = 1e-11  # of a battery's step: a meter that shows less than this stands still


class BatterySharing(Sharing):
    """An owner's saving is her saving on the shared energy, less her *sacrifice*.

    That is how much more her meter would cost outside than if her battery had run for her alone. Under static
    keys nobody can direct energy to a battery, so each runs for its own meter.
    """

    def __init__(self, market: Market) -> None:
        every, count = market.intervals, len(market.members)
        cuts = np.searchsorted(every.periods, np.arange(len(market.complete) + 1))
        periods, together = periods_of(market, cuts), market.terms.allocation != STATIC
        self.dispatches: dict[int, Dispatch] = {}
        positions, prices = np.zeros((len(every), count + 1)), np.zeros(len(every))
        sacrifices = np.zeros(positions.shape)
        with track("Running the batteries", len(periods)) as advance:
            for k, period in periods.items():
                self.dispatches[k] = dispatch = Dispatch(period, together=together)
                run, net = slice(*cuts[k : k + 2]), period.positions[:, period.holders] + dispatch.charging
                positions[run], prices[run] = period.positions, dispatch.prices
                positions[run, period.holders] = np.where(np.abs(net) > _STILL * period.step, net, 0.0)
                sacrifices[run, period.holders] = dispatch.sacrifices / len(net)
                advance(1)

        owners, parts = ownership(market)
        self._owns = np.zeros((len(every), count))  # each member's part of the community's meter
        self._owns[:, owners[owners != NOBODY]] = parts[:, owners != NOBODY]
        self._sacrifices = sacrifices[:, :count] + sacrifices[:, count:] * self._owns
        self._all_sacrifices = sacrifices.sum(axis=1)
        shares_assets = every.plant is not None or market.terms.battery is not None
        super().__init__(
            market, Pool.of(market, positions[:, :count], positions[:, count] if shares_assets else None)
        )
        if together and (market.terms.allocation == MERIT or self.pool.equal_prices):
            # A battery often balances an interval exactly. Its price then comes from another interval.
            self.flows = replace(self.flows, marginal=prices[self.pool.rows])

    @cached_property
    def saving(self) -> Floats:
        return np.asarray(self._on_all(self.flows.saving) - self._all_sacrifices)

    def at(self, prices: Floats, cuts: Ints) -> Floats:
        return super().at(prices, cuts) - sums_between(self._sacrifices, cuts)

    def aligned(self, cuts: Ints) -> Ints:
        return self.by_period[np.searchsorted(self.by_period, cuts)]

    @property
    def has_batteries(self) -> bool:
        return True

    def owns(self, period: int) -> Floats:
        """Each member's part of the community's plant and battery."""
        return np.asarray(self._owns[self.by_period[period]])

    def saving_of(self, group: Floats) -> Floats:
        """A period's saving is spread evenly over its intervals."""
        savings = np.zeros(len(self.by_period) - 1)
        for k, dispatch in self.dispatches.items():
            savings[k] = dispatch.value(np.append(group, self.owns(k) @ group))
        return np.asarray((savings / np.maximum(np.diff(self.by_period), 1))[self.intervals.periods])

    def marginal_worth(self) -> Floats:
        worth, alone = np.zeros(len(self.members)), np.eye(len(self.members))
        with track("Valuing each member", len(self.dispatches)) as advance:
            for k, dispatch in self.dispatches.items():
                without = 1 - np.column_stack([alone, self.owns(k)])
                worth += dispatch.claims.sum() - np.array([dispatch.value(weights) for weights in without])
                advance(1)
        return worth

    def search(self, start: int, stop: int) -> Search:
        periods = [k for k in self.dispatches if start <= self.by_period[k] < stop]
        owns = np.reshape([self.owns(k) for k in periods], (-1, len(self.members)))
        return Cutting([self.dispatches[k] for k in periods], owns)
