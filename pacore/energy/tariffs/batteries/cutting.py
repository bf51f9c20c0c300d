"""The group that gains most over many periods, when each value takes a dispatch in each of them.

Valuing a group also gives claims for each period, whose sum over any group is at least its value there. Any
choice of one set of claims per period bounds all groups, so most groups never need to be valued. The group
with the highest bound is valued next (Kelley 1960).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pacore.arrays import Floats
from pacore.coalitions import indicators
from pacore.energy.tariffs.batteries.dispatch import Dispatch
from pacore.energy.tariffs.groups import Found, Known, Search
from pacore.energy.tariffs.values import MOST_LISTED, subset_sums
from pacore.progress import track
from pacore_solvers.linear import HotLP
from pacore_solvers.program import Program

_ALWAYS_CLOSED = 8  # among so few members, a search may value every group
_VALUATIONS = 12  # that one search may make among more
_RECOMBINED = 150  # choices of known claims that are tried before the next valuation
_ROUGH = 2e-3  # of all members' value


class Cutting(Search):
    rounding = 1e-8  # the solver's duals are no better

    def __init__(self, dispatches: Sequence[Dispatch], owns: Floats) -> None:
        """`owns` is each member's part of the community's meter, by period."""
        self._dispatches, self._owns, count = dispatches, owns, owns.shape[1]
        self._claims = self._by_member([each.claims for each in dispatches])[
            :, None
        ]  # (periods, sets, members)
        self._known = Known(count, self._value)
        self._cuts = [self._claims.sum(axis=(0, 1))]
        self._size = float(np.abs(self._cuts[0]).sum())
        self._ceilings = subset_sums(self._cuts[0]) if count <= MOST_LISTED else None
        self.exact = count <= _ALWAYS_CLOSED

    def _largest(self, payoffs: Floats, limit: float | None, rough: bool) -> Found:
        slack = self._size * (_ROUGH if rough and not self.exact else self.rounding / 2)

        def enough() -> float:
            """The bound at which the search is over."""
            found = self._known.best(payoffs).lower
            if limit is None:
                return found + slack
            return np.inf if found > limit + slack else max(limit, found + slack)

        steps = (
            self._among_many(payoffs, enough) if self._ceilings is None else self._among_few(payoffs, enough)
        )
        with track("Running the batteries of groups"):
            for valued, _ in enumerate(steps, 1):
                if valued >= _VALUATIONS and not self.exact:
                    break
        if self._ceilings is None:
            upper = float(np.maximum(np.array(self._cuts) - payoffs, 0.0).sum(axis=1).min())
        else:
            upper = float((self._ceilings - subset_sums(payoffs)).max())
        return replace(self._known.best(payoffs), upper=upper)

    def _among_few(self, payoffs: Floats, enough: Callable[[], float]) -> Iterator[None]:
        """Keep a ceiling for every group. Yields before each valuation but the first."""
        assert self._ceilings is not None
        ceilings, paid, half = self._ceilings, subset_sums(payoffs), len(payoffs) // 2
        live, recombined, first = np.arange(len(paid)), 0, True
        while (live := live[ceilings[live] - paid[live] > enough()]).size:
            mask = live[(ceilings[live] - paid[live]).argmax()]
            group = indicators(mask, len(payoffs))
            cut, recombined = self._tightest(group), recombined + 1 + len(live) // 30_000
            if recombined > _RECOMBINED or cut @ group > ceilings[mask] - self.rounding * self._size:
                if not first:
                    yield
                ceilings[mask], recombined, first = min(ceilings[mask], self._known.add(group)), 0, False
                self._learn(group)
                cut = self._tightest(group)
            bounds = subset_sums(cut[:half])[live & (1 << half) - 1] + subset_sums(cut[half:])[live >> half]
            ceilings[live] = np.minimum(ceilings[live], bounds)

    def _among_many(self, payoffs: Floats, enough: Callable[[], float]) -> Iterator[None]:
        """Let members join in part: maximise u - x·z, with u at most each cut's sum. Yields likewise."""
        count, cuts, centre = len(payoffs), list(self._cuts), np.full(len(payoffs), 0.5)
        rows = np.column_stack([cuts, -np.ones(len(cuts))])
        lower, upper = np.append(np.zeros(count), -np.inf), np.append(np.ones(count), np.inf)
        master = HotLP(Program.of(np.append(payoffs, -1.0), rows, 0.0, lower=lower, upper=upper))
        for turn in range(_VALUATIONS):
            for _ in range(_RECOMBINED):
                solution = master.solve().optimal()
                parts, weights = solution.x[:count], np.maximum(solution.duals, 0.0)
                mixed = weights @ np.array(cuts) / weights.sum()  # a mixture of cuts is a cut
                if (cut := self._tightest(parts)) @ parts > solution.x[-1] - _ROUGH / 10 * self._size:
                    break
                master.add_rows(np.append(cut, -1.0)[None], 0.0)
                cuts.append(cut)
            self._cuts.append(mixed)
            if np.maximum(mixed - payoffs, 0.0).sum() <= enough():
                return
            if turn:
                yield
            centre = (centre + parts) / 2  # the master's answers jump about, and their mean does not
            self._learn(centre)
            self._known.add(np.rint(parts))

    def _tightest(self, parts: Floats) -> Floats:
        """The sum of each period's least claims for this group."""
        chosen = (self._claims @ parts).argmin(axis=1)
        return np.asarray(self._claims[np.arange(len(chosen)), chosen].sum(axis=0))

    def _value(self, group: Floats) -> float:
        return float(sum(each.value(weights) for each, weights in self._weighted(group)))

    def _learn(self, parts: Floats) -> None:
        claims = self._by_member([each.claims_at(weights) for each, weights in self._weighted(parts)])
        self._claims = np.concatenate([self._claims, claims[:, None]], axis=1)

    def _weighted(self, parts: Floats) -> Iterator[tuple[Dispatch, Floats]]:
        return (
            (each, np.append(parts, owns @ parts))
            for each, owns in zip(self._dispatches, self._owns, strict=True)
        )

    def _by_member(self, claims: list[Floats]) -> Floats:
        table = np.reshape(claims, (len(self._owns), self._owns.shape[1] + 1))
        return table[:, :-1] + table[:, -1:] * self._owns
