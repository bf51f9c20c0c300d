"""Each period's dispatch as a `ModelGame`."""

from functools import cached_property
from typing import Self

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.market import Market
from pacore.energy.netting import Gains
from pacore.energy.tariffs.batteries.model import Model, Period
from pacore.energy.tariffs.batteries.sharing import BatterySharing
from pacore.energy.tariffs.game import MarketGame
from pacore.errors import InputError, check_choice
from pacore.games.base import Rows
from pacore.games.fingerprint import Fingerprint, digest, name_order
from pacore.games.models.game import ModelGame

_MOST_ENUMERATED = 8  # by default
_SEARCHES = {"enumeration": "exact", "fractional": "fractional", "branching": "fractional"}


class BatteryGame(MarketGame):
    """A group that leaves runs its batteries together, and shares in merit order."""

    _all_may_leave = True

    def __init__(self, market: Market, observers: Ints | None, search: str | None) -> None:
        if observers is not None:
            raise InputError(
                "A market with batteries takes shared samples only; leave out --sampling private."
            )
        super().__init__(market)
        search = search or ("enumeration" if len(self.agents) <= _MOST_ENUMERATED else "fractional")
        check_choice("search", search, _SEARCHES)
        sharing = market.sharing
        assert isinstance(sharing, BatterySharing)
        self._samples = [
            (sharing.dispatches[k].period, sharing.dispatches[k].alone, sharing.owns(k))
            for k in np.flatnonzero(market.complete).tolist()
        ]
        self._model = ModelGame(_saving, self._samples, self.agents, search=_SEARCHES[search])
        self.observers, self.fractional = self._model.observers, self._model.fractional
        self.search, self.exact = "fractional" if self.fractional else search, not self.fractional
        self.accuracy = self._model.accuracy

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (
            "Batteries run with perfect foresight, and end each period at the charge that they began with. A "
            "group that leaves runs its own together, and shares in merit order.",
            "Where members' prices differ, a bonus exceeds the margin or selling pays more than buying "
            "costs, no battery reverses the flow at its meter.",
        )

    def worth(self, samples: Ints, members: Floats) -> Floats:
        values, proper = self._model.grand[samples], ~(members == 1).all(axis=1)
        values[proper] = self._model.worth(samples[proper], members[proper])
        return values

    def largest_gains(self, payoffs: Floats) -> Gains:
        samples = self.every_sample
        rows = self.gains(samples, payoffs, np.full(len(samples), -np.inf), 1)
        upper = rows.values - np.einsum("ki,ki->k", rows.members, payoffs)
        if self.exact:
            return Gains(upper, upper, rows.members, exact=True)
        groups = np.rint(rows.members)
        lower = self.worth(samples, groups) - np.einsum("ki,ki->k", groups, payoffs)
        return Gains(np.maximum(upper, lower), lower, groups, exact=False)

    def block(
        self, sample: int, members: Floats, payoffs: cp.Expression
    ) -> tuple[cp.Expression, list[cp.Constraint]]:
        gain, constraints = self._model.block(sample, members, payoffs)
        return cp.maximum(gain, self._model.grand[sample] - cp.sum(payoffs)), constraints

    def shard(self, samples: Ints) -> Self:
        shard = self._part(samples)
        shard._model, shard._samples = self._model.shard(samples), [self._samples[k] for k in samples]
        return shard

    def shared(self) -> Self:
        return self._part(self.every_sample)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        order, digests = [*name_order(self.agents), len(self.agents)], []
        for label, (period, _, owns) in zip(self.labels, self._samples, strict=True):
            by_meter = (each[:, order] + 0.0 for each in (period.positions, period.buy, period.sell))
            places = np.argsort(order)[period.holders].astype(np.float64)
            batteries = places, period.capacity, period.step, period.one_way
            digests.append(digest(label, *by_meter, period.bonus + 0.0, owns[order[:-1]], *batteries))
        return Fingerprint.of(self.agents, digests)

    @property
    def effort(self) -> float:
        return self._model.effort

    def _proper_gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        return self._model.gains(samples, payoffs, above, count)


def _saving(joined: cp.Variable, sample: tuple[Period, Floats, Floats]) -> cp.Problem:
    period, alone, owns = sample
    weights = np.vstack([np.eye(len(owns)), owns]) @ joined
    model = Model(weights, period)
    return cp.Problem(cp.Maximize(alone @ weights - model.cost), model.constraints)
