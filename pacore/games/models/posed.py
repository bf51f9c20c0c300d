"""What games without a table share: agents, samples of any kind, and coalitions given by name."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.games.base import EVERYONE, Game, Rows
from pacore.games.declarations import check_several, checked_grand, positions_in
from pacore.games.fingerprint import Fingerprint
from pacore.games.models.hashing import data_digest
from pacore.games.observations import Samples, by_observer, failure, players_and_names

Agents = Iterable[Any] | int | np.integer[Any]
Coalition = str | Iterable[Any]  # "A+B" or ("A", "B")
Allowed = Iterable[Coalition] | Callable[[tuple[Any, ...]], object]


class PosedGame(Game):
    """`players` are the agents as the user gave them, and `agents` are their names."""

    def _pose(self, samples: Samples, agents: Agents, grand_value: float | None, savings: bool) -> list[Any]:
        """Take the arguments that mean the same in each game, and return the samples in their order."""
        self.players, self.agents = players_and_names(agents)
        check_several(len(self.agents))
        self.given_grand_value = checked_grand(grand_value)
        self.savings = bool(savings)
        held = by_observer(samples, self.players, self.agents)
        self.observers = np.repeat(list(held), [len(own) for own in held.values()])
        self._labels = [Game.label(self, sample) for sample in range(len(self.observers))]
        given = [sample for own in held.values() for sample in own]
        self._digests = [data_digest(sample) for sample in given]  # before a user's function can change any
        return given

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """Of the samples and the options. The user's functions show only in a certificate's figures."""
        options = data_digest([self.cost, self.savings, self.given_grand_value, self._options])
        holders = ("" if each == EVERYONE else self.agents[each] for each in self.observers)
        digests = [data_digest([options, *each]) for each in zip(holders, self._digests, strict=True)]
        return Fingerprint.of(self.agents, digests)

    def canonical(self) -> Game:
        """A sorted copy that remembers no answers, so that none depends on what was asked before."""
        order = np.array(sorted(self.every_sample, key=lambda k: (self.observers[k], self._digests[k])))
        game = self.shard(order)
        vars(game).update(given_places=self.given_places[order], fingerprint=self.fingerprint)
        return game

    def label(self, sample: int) -> str:
        return self._labels[sample]

    def members_of(self, coalition: Coalition) -> Floats:
        """1 for each member of a coalition, and 0 for the others."""
        inside = positions_in(coalition, self.agents, self.players)
        return np.isin(range(len(self.agents)), inside).astype(np.float64)

    def coalition_of(self, members: Floats) -> tuple[Any, ...]:
        return tuple(self.players[i] for i in np.flatnonzero(members))

    def gains_anywhere(self, payoffs: Floats, above: float, count: int) -> Rows:
        samples = self.every_sample
        each = max(1, count // len(samples))
        return self.gains(samples, np.tile(payoffs, (len(samples), 1)), np.full(len(samples), above), each)

    def _listed(self, allowed: Iterable[Coalition]) -> Floats:
        """The proper coalitions of a list, with each agent alone, who can always leave."""
        count = len(self.agents)
        given = [self.members_of(each) for each in ([allowed] if isinstance(allowed, str) else allowed)]
        return np.unique([*np.eye(count), *(each for each in given if 0 < each.sum() < count)], axis=0)

    def _permits(self, predicate: Callable[[tuple[Any, ...]], object], coalition: tuple[Any, ...]) -> bool:
        try:
            return len(coalition) == 1 or bool(predicate(coalition))
        except Exception as error:
            raise failure(f"`allowed` failed for {'+'.join(map(str, coalition))}", error) from error

    def _set_grand(self, profits: Floats) -> None:
        """Values that differ by no more than their accuracy are one value."""
        if self.given_grand_value is not None:
            profits = np.full(len(self.observers), self.sign * self.given_grand_value)
        self.grand = profits if np.ptp(profits) > self.accuracy else np.full(len(profits), profits.min())

    def _part(self, samples: Ints) -> Self:
        """A copy with these samples' observers, labels and grand values, and none of what was derived."""
        part = copy.copy(self)
        part.__dict__ = {name: value for name, value in vars(self).items() if not self._is_derived(name)}
        part.observers, part.grand = self.observers[samples], self.grand[samples]
        part._labels = [self._labels[sample] for sample in samples]
        part._digests = [self._digests[sample] for sample in samples]
        return part

    @classmethod
    def _is_derived(cls, name: str) -> bool:
        return name == "gains" or isinstance(getattr(cls, name, None), cached_property)

    def _declared(self) -> tuple[str, ...]:
        said = ["A group's value is what it saves against its members acting alone."] if self.savings else []
        if self.given_grand_value is not None:
            said.append(
                f"All agents together are worth {self.given_grand_value:.15g}, by the user's word alone."
            )
        return tuple(said)

    @property
    def _options(self) -> object:
        """What else sets this kind of game apart, as plain data."""
        return ()


def rows_of(samples: Ints, found: Iterable[list[tuple[Floats, float]]], agents: int) -> Rows:
    """From each sample's coalitions with their profits."""
    flat = [(sample, *row) for sample, own in zip(samples, found, strict=True) for row in own]
    if not flat:
        return Rows.none(agents)
    sources, members, values = zip(*flat, strict=True)
    return Rows(np.array(sources, dtype=np.int64), np.array(members), np.array(values))
