"""Members' net positions over time, as a game with one sample per period."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import MAX_VALUE, Bools, Floats, Ints, as_floats, frozen
from pacore.coalitions import agent_names, indicators
from pacore.energy.netting.enumeration import TIE, worst_masks
from pacore.energy.netting.prices import fractional_gains
from pacore.energy.netting.trades import Trades, rows_of
from pacore.errors import InputError, check_choice, listing
from pacore.games.base import EVERYONE, Rows
from pacore.games.fingerprint import Fingerprint, digest, name_order
from pacore.games.hinged import HingeBlock, HingedGame

SEARCHES = ("enumeration", "branching", "fractional")

MOST_ENUMERATED = 22  # by default
MAX_ENUMERATED = 30  # on request
MAX_MEMBERS = 2000
MAX_READINGS = 200_000_000


class NettingGame(HingedGame):
    """A coalition saves u_S = Σ_t w_t min(D_St, G_St) by netting its members' positions.

    - `positions`: q, of shape (intervals, N). D adds up its positive parts and G its negative ones.
    - `weights`: w, the saving per unit netted in each interval.
    - `offsets`: sample k is the intervals offsets[k]:offsets[k + 1].
    - `observers`: for private sampling, the position of the member who holds each sample.
    - `labels`: the samples' names.
    - `search`: "enumeration" is exact. Under "fractional", members may join a coalition in part, which
      bounds every gain from above and is never below 0. "branching" is the same, but a sample's large
      members are wholly in or out. The default is "enumeration" up to 22 members, and "branching" beyond.
    """

    cost, has_quick_values = False, True

    def __init__(
        self,
        positions: ArrayLike,
        weights: ArrayLike,
        offsets: ArrayLike,
        agents: Iterable[object] | None,
        *,
        observers: ArrayLike | None = None,
        labels: Iterable[object] | None = None,
        search: str | None = None,
    ) -> None:
        q, w = as_floats(positions, "The positions"), as_floats(weights, "The weights")
        _check_shapes(q, w)
        self.agents, self.search = agent_names(agents, q.shape[1]), _search_for(q.shape[1], search)
        self.offsets = _offsets(offsets, len(q))
        self.labels = None if labels is None else tuple(map(str, labels))
        self.observers = _observers(observers, len(self.offsets) - 1, self.agents)
        if self.labels is not None and len(self.labels) != len(self.observers):
            raise InputError(
                f"There are {len(self.labels)} labels for {len(self.observers)} samples; give one each."
            )
        self._check_values(q, w)
        self._hold(frozen(q), frozen(w))

    def worth(self, samples: Ints, members: Floats) -> Floats:
        return self.trades.worth(samples, members)

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        """Under the fractional search a sample has one row, whose excess is the bound that prices prove."""
        observers = self.observers[samples]
        if self.fractional:
            found = fractional_gains(self.trades, samples, observers, payoffs, above, self.branches)
            values = found.bounds + np.einsum("ki,ki->k", found.parts, payoffs)
            return Rows(samples, found.parts, values)[found.bounds > above]
        masks = worst_masks(self.trades, samples, observers, payoffs, above, count)
        sources, members = samples[np.nonzero(masks)[0]], indicators(masks[masks > 0], len(self.agents))
        return Rows(sources, members, self.worth(sources, members))

    @property
    def fractional(self) -> bool:  # type: ignore[override]
        return self.search != "enumeration"

    @property
    def branches(self) -> bool:
        return self.search == "branching"

    def hinges(self, sample: int, members: Floats) -> HingeBlock:
        net, large = self.trades[sample], self._large(sample)
        inside = large & (members > 0.5) | (np.arange(len(members)) == self.observers[sample])
        return HingeBlock(net, np.maximum(-net, 0).sum(axis=0), inside, large & ~inside)

    def branch(self, sample: int, members: Floats) -> bytes:
        return (members[self._large(sample)] > 0.5).tobytes()

    def _large(self, sample: int) -> Bools:
        return self.trades.large[sample] if self.branches else np.zeros(len(self.agents), dtype=np.bool_)

    def shard(self, samples: Ints) -> "NettingGame":
        intervals, offsets = rows_of(self.offsets, samples)
        shard = object.__new__(NettingGame)
        shard.agents, shard.search, shard.offsets = self.agents, self.search, offsets
        shard.observers = self.observers[samples]
        shard.labels = self.labels and tuple(self.labels[sample] for sample in samples)
        shard._hold(self.positions[intervals], self.weights[intervals])
        return shard

    def shared(self) -> "NettingGame":
        """The same samples, seen by everyone."""
        view = object.__new__(NettingGame)
        kept = "agents", "search", "offsets", "labels", "positions", "weights", "trades", "grand", "roundings"
        view.__dict__ = {name: getattr(self, name) for name in kept}
        view.observers = np.full(len(self.observers), EVERYONE)
        return view

    def label(self, sample: int) -> str:
        return super().label(sample) if self.labels is None else self.labels[sample]

    @cached_property
    def fingerprint(self) -> Fingerprint:
        order = name_order(self.agents)

        def sample_digest(sample: int) -> bytes:
            own, observer = slice(*self.offsets[sample : sample + 2]), self.observers[sample]
            label = "" if self.labels is None else self.labels[sample]
            tag = f"{len(label)}:{label}{'' if observer == EVERYONE else f'@{self.agents[observer]}'}"
            return digest(tag, self.positions[own][:, order] + 0.0, self.weights[own] + 0.0)

        return Fingerprint.of(self.agents, [sample_digest(sample) for sample in range(len(self.observers))])

    @property
    def effort(self) -> float:
        intervals = len(self.trades.net) / len(self.observers) + 1
        return intervals * len(self.agents) * (min(intervals, len(self.agents)) + 4)

    def _hold(self, positions: Floats, weights: Floats) -> None:
        self.positions, self.weights = positions, weights
        self.trades = Trades.of(positions, weights, self.offsets)
        self.grand = self.worth(self.every_sample, np.ones((len(self.observers), len(self.agents))))
        # An excess or a bound is two nested sums, over members and intervals, and each is used twice.
        self.roundings = 2 * (len(self.agents) + int(self.trades.lengths.max(initial=0))) + TIE + 8

    def _check_values(self, positions: Floats, weights: Floats) -> None:
        def place(interval: int) -> str:
            sample = int(np.searchsorted(self.offsets, interval, side="right")) - 1
            return f"interval {interval - self.offsets[sample] + 1} of sample {self.label(sample)}"

        sizes = np.maximum(positions.max(axis=1), -positions.min(axis=1))
        for t in np.flatnonzero(~(sizes <= MAX_VALUE))[:1]:
            i = np.argmin(np.abs(positions[t]) <= MAX_VALUE)
            raise InputError(
                f"The position of {self.agents[i]} is {positions[t, i]} in {place(t)}; give a finite number "
                f"up to {MAX_VALUE:g}, or leave that sample out."
            )
        for t in np.flatnonzero(~((weights >= 0) & (weights <= MAX_VALUE / np.maximum(sizes, 1))))[:1]:
            raise InputError(
                f"The saving per unit netted is {weights[t]} in {place(t)}. Check the prices: it must not be "
                f"negative, and it must keep every amount of money finite and under {MAX_VALUE:g}."
            )


def _check_shapes(positions: Floats, weights: Floats) -> None:
    if positions.ndim != 2 or not len(positions) or weights.shape != positions.shape[:1]:
        raise InputError(
            f"The positions have shape {positions.shape} and the weights {weights.shape}; give one row of "
            "positions and one weight for each interval."
        )
    if positions.shape[1] < 2:
        raise InputError("One member has nobody to net her position with; give two members or more.")
    if positions.shape[1] > MAX_MEMBERS:
        raise InputError(
            f"There are {positions.shape[1]:,} members; the limit is {MAX_MEMBERS:,}. Merge small members."
        )
    if positions.size > MAX_READINGS:
        raise InputError(
            f"There are {positions.size:,} readings; the limit is {MAX_READINGS:,}. Use longer intervals or "
            "fewer years."
        )


def _search_for(members: int, search: str | None) -> str:
    if search is None:
        return "enumeration" if members <= MOST_ENUMERATED else "branching"
    check_choice("search", search, SEARCHES)
    if search == "enumeration" and members > MAX_ENUMERATED:
        raise InputError(
            f"Enumeration takes at most {MAX_ENUMERATED} members, not {members}; use the branching search."
        )
    return search


def _offsets(offsets: ArrayLike, intervals: int) -> Ints:
    given = np.asarray(offsets)
    whole = given.ndim == 1 and len(given) > 1 and given.dtype.kind in "iu"
    if not (whole and given[0] == 0 and given[-1] == intervals and (given[1:] > given[:-1]).all()):
        raise InputError(f"The offsets must be whole numbers that rise from 0 to {intervals}, the intervals.")
    return frozen(given.astype(np.int64))


def _observers(observers: ArrayLike | None, samples: int, agents: tuple[str, ...]) -> Ints:
    if observers is None:
        return np.full(samples, EVERYONE)
    given = np.asarray(observers)
    if (
        given.shape != (samples,)
        or given.dtype.kind not in "iu"
        or not np.isin(given, range(len(agents))).all()
    ):
        raise InputError(f"Give each of the {samples} samples an observer from 0 to {len(agents) - 1}.")
    if idle := [agents[i] for i in np.setdiff1d(range(len(agents)), given)]:
        raise InputError(
            f"No sample is held by {listing(idle)}. Private sampling needs some for every member: give more "
            "periods, or share them."
        )
    return given.astype(np.int64)
