"""The questions that every game answers. Inside a game all values are profits: a cost is a negative one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from blake3 import blake3

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError, argument
from pacore.games.dependence import block_length
from pacore.games.fingerprint import Fingerprint
from pacore.games.record import Record
from pacore_solvers.program import EPSILON

if TYPE_CHECKING:
    import cvxpy as cp

EVERYONE = -1  # the observer of a shared sample
NO_SAMPLE = -1  # the source of a value that the user declared certain

_Each = TypeVar("_Each")


@dataclass(frozen=True)
class Rows:
    """Constraints x(S) >= u_S: per row a sample, the members of S as 0s and 1s, and u_S in that sample."""

    samples: Ints
    members: Floats
    values: Floats

    @classmethod
    def none(cls, agents: int) -> Self:
        return cls(np.empty(0, dtype=np.int64), np.empty((0, agents)), np.empty(0))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        return cls(
            np.concatenate([part.samples for part in parts]),
            np.concatenate([part.members for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, chosen: Ints | Bools) -> "Rows":
        return Rows(self.samples[chosen], self.members[chosen], self.values[chosen])


class Game(ABC):
    """Samples of a coalitional game. They are numbered from 0, across all observers.

    A game of your own sets the first four attributes, and gives `worth`, `gains` and `fingerprint`.
    """

    agents: tuple[str, ...]
    cost: bool
    observers: Ints  # per sample: an agent, who sees her own coalitions only, or EVERYONE
    grand: Floats  # per sample: the grand coalition's profit

    record: Record | None = None  # where the samples are periods with dates
    has_table = False
    has_quick_values = False  # `worth` is arithmetic, and solves nothing
    # Agents may join a coalition in part. `gains` then gives one row per sample, whose excess is a bound on
    # every coalition's gain, and `block` states that bound.
    fractional = False
    counts_nobody = False  # the empty coalition is among the fractional ones, so no gain is below 0
    # Whether its blocks are too large to solve together, so that rows stand in for them.
    has_large_blocks = False

    # How many rounded operations stand behind one value, each on numbers no larger than the grand value.
    roundings = 0
    # By how much a solver may be off in a value or in a sample's largest gain, in money.
    accuracy = 0.0

    @abstractmethod
    def worth(self, samples: Ints, members: Floats) -> Floats:
        """The profit of coalition members[r] in samples[r], whose observer must be one of its members."""

    @abstractmethod
    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        """For each k, up to `count` proper coalitions that gain more than above[k] against payoffs[k].

        Rows come in the order of `samples`, and a sample's first row is its worst coalition. A private
        sample offers only coalitions that contain its observer. The answer for a sample depends on no other.
        """

    def block(
        self, sample: int, members: Floats, payoffs: "cp.Expression"
    ) -> "tuple[cp.Expression, list[cp.Constraint]]":
        """A fractional game's largest gain in this sample: an expression, to minimise under constraints.

        A game that branches has a block for each branch, and gives the one that holds `members`.
        """
        raise NotImplementedError

    def branch(self, sample: int, members: Floats) -> bytes:
        """Which of the sample's blocks holds these members."""
        return b""

    def shard(self, samples: Ints) -> "Game":
        """A picklable game that holds these samples only, renumbered from 0."""
        raise InputError(f"A {type(self).__name__} cannot be split between workers; leave out the executor.")

    @property
    @abstractmethod
    def fingerprint(self) -> Fingerprint: ...

    @property
    def effort(self) -> float:
        """About how many values a search of one sample reads."""
        return 2.0 ** min(len(self.agents), 64)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What a certificate must say of how this game was posed."""
        return ()

    def gains_anywhere(self, payoffs: Floats, above: float, count: int) -> Rows:
        """Coalitions that gain more than `above` against one payoff vector, the worst of all among them."""
        samples = self.every_sample
        return self.gains(samples, np.tile(payoffs, (len(samples), 1)), np.full(len(samples), above), 1)

    def singletons(self) -> Rows:
        """For each agent, what she earns alone in some sample. These rows keep every programme bounded."""
        first = [np.argmax(np.isin(self.observers, (i, EVERYONE))) for i in range(len(self.agents))]
        samples, members = np.array(first, dtype=np.int64), np.eye(len(self.agents))
        return Rows(samples, members, self.worth(samples, members))

    def label(self, sample: int) -> str:
        """How output names a sample: its position, counted from 1 among those of its observer."""
        observer, position = self.observers[sample], self._positions[sample] + 1
        return str(position) if observer == EVERYONE else f"{self.agents[observer]}:{position}"

    def hashes(self, samples: Ints) -> tuple[str, ...]:
        """A short hash of each sample, which finds it in any order. Empty if the game has only parts."""
        digests = self.fingerprint.samples
        if len(digests) != sum(self.counts):
            return ()
        return tuple(blake3(digests[place]).hexdigest(8) for place in self.given_places[samples].tolist())

    def positions_of(self, samples: Ints) -> list[Ints]:
        """For each entry of `counts`, where these samples stood among that observer's, counted from 0."""
        observers = np.maximum(self.observers[samples], 0)
        return [np.sort(self._positions[samples[observers == each]]) for each in range(len(self.counts))]

    @cached_property
    def _positions(self) -> Ints:
        order = np.lexsort((self.given_places, self.observers))
        positions, observers = np.empty_like(order), self.observers[order]
        positions[order] = self.every_sample - np.searchsorted(observers, observers)
        return positions

    def by_observer(self, values: Sequence[_Each]) -> _Each | dict[str, _Each]:
        """One value per entry of `counts`, as results state it: by name, or alone for shared samples."""
        return dict(zip(self.agents, values, strict=True)) if self.is_private else values[0]

    def dependence(self, gains: Floats) -> tuple[int, ...]:
        """The block lengths that these gains show, as in `block_length`, in the samples' given order."""
        if (record := self.record) is not None:  # periods resemble their neighbours, whoever holds them
            return (block_length(gains, record.days, record.least_block),) * len(self.counts)
        order = np.lexsort((self.given_places, self.observers))
        return tuple(map(block_length, np.split(gains[..., order], np.cumsum(self.counts)[:-1], axis=-1)))

    def canonical(self) -> "Game":
        """The same game with its samples in an order of their own, so that a file's order settles no tie."""
        return self

    @cached_property
    def given_places(self) -> Ints:
        """Where each sample stood in the game as it was given."""
        return self.every_sample

    @property
    def sign(self) -> float:
        """The factor between profits and the user's values."""
        return -1.0 if self.cost else 1.0

    @property
    def is_private(self) -> bool:
        return bool(self.observers[0] != EVERYONE)

    @property
    def sampling(self) -> str:
        return "private" if self.is_private else "shared"

    @cached_property
    def every_sample(self) -> Ints:
        return np.arange(len(self.observers))

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """Each agent's K_i, or the one K of shared samples."""
        return self.held(self.every_sample)

    def held(self, samples: Ints) -> tuple[int, ...]:
        """How many of these samples belong to each entry of `counts`."""
        if not self.is_private:
            return (len(samples),)
        return tuple(np.bincount(self.observers[samples], minlength=len(self.agents)).tolist())

    @cached_property
    def constant_grand(self) -> float | None:
        """The grand profit, if it is the same in all samples up to the rounding of a sum."""
        low, high = float(self.grand.min()), float(self.grand.max())
        return low if high - low <= 4 * EPSILON * abs(high) else None

    @property
    def grand_ends(self) -> Ints:
        """The samples with the least and the largest grand profit."""
        return np.array([self.grand.argmin(), self.grand.argmax()])

    def fixed_grand(self, job: str) -> float:
        if self.constant_grand is None:
            raise InputError(
                f"The grand coalition's value varies between samples, and {job} needs a fixed one. Give it "
                f"with {argument('grand_value')}, or certify with the affine or shares rule."
            )
        return self.constant_grand

    def __repr__(self) -> str:
        kind = "costs" if self.cost else "profits"
        size = f"{len(self.agents)} agents, {sum(self.counts)} {self.sampling} samples of {kind}"
        return f"<{type(self).__name__}: {size}>"
