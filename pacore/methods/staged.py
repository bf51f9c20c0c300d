"""The programmes for what rows cannot state: samples' dual blocks, and curved side constraints.

An interior-point method solves them in stages: the least slack, then the tie-breaks. An optimal face has no
interior, so each stage leaves the next a little room, which is a fixed part of the largest grand value. The
level pays for that room, and the sample with that grand value joins the support list.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.games.base import NO_SAMPLE, Rows
from pacore.methods.conic import ACCURACIES, ConicStages, Stages
from pacore.methods.cutting import Cuts, CutStages
from pacore.methods.decision import Decision
from pacore.methods.newton import NewtonStages
from pacore.methods.programme import Programme
from pacore.methods.terms import Terms

# The room may be this part of what is at stake, and no more.
_MOST_ROOM = 1e-3


class StagedProgramme(Programme):
    """Each row stands for the block that holds it, if there are blocks. With `zeta`, samples have slacks."""

    def __init__(self, terms: Terms, floor: float, zeta: bool, rows: Rows) -> None:
        super().__init__(terms, floor, rows)
        self._zeta, self._game = zeta, terms.game
        self._solver: type[Stages] = NewtonStages if NewtonStages.suits(terms) else ConicStages
        self._start: Callable[[Terms, Rows, float, float, bool], Stages] = self._solver
        if self._game.has_large_blocks:
            self._start = partial(CutStages, Cuts(Rows.none(len(self._game.agents))))
        self._largest = np.argmax(np.abs(self._game.grand), keepdims=True)
        self._size = float(np.abs(self._game.grand).max()) or float(np.abs(rows.values).max(initial=0))
        self._room = max(self._solver.ROOM * self._size, ACCURACIES * self._game.accuracy)
        self._inset = self._room / 20 + ACCURACIES * self._game.accuracy
        # Aiming just under the floor lets the user's tolerance come back exactly. But where members may join
        # in part, every stable sample has a gain of 0, and at that level they would all bind.
        self._aim = floor - self._inset
        if self._game.fractional and floor > -np.inf:
            self._aim = max(self._aim, self._room if zeta else self._inset)
        _check_room(terms, self._room)
        self._last: tuple[bytes, Decision] | None = None

    @property
    def batch(self) -> int:
        if self._zeta or self._game.has_large_blocks:
            return len(self._game.every_sample)
        return self._solver.BATCH if self._game.fractional else super().batch

    def stages(self, samples: Ints | None = None) -> Iterator[Decision]:
        kept = self._kept(samples)
        if self._last is None or self._last[0] != kept.tobytes():
            self.binding = np.empty(0, dtype=np.int64)
            for decision in self._solved(self.rows[kept]):
                yield decision
            self._last = kept.tobytes(), decision
        else:
            yield self._last[1]

    def _key(self, sample: int, members: Floats) -> bytes:
        return self.terms.game.branch(sample, members) if self.terms.game.fractional else members.tobytes()

    def _solved(self, rows: Rows) -> Iterator[Decision]:
        terms, room, aim, self._last = self.terms, self._room, self._aim, None
        if not len(rows) and not terms.curved:
            yield self._decision(terms.ideal, rows, aim, None)
            return
        unit, own_slacks = self._size / len(self._game.agents) or 1.0, self._zeta
        solver: Stages = self._start(terms, rows, unit, aim, own_slacks)
        parameters, least = solver.least_slack()
        if own_slacks and least <= room / 10:  # no sample needs a slack
            solver, own_slacks = self._start(terms, rows, unit, aim, False), False
            parameters, least = solver.least_slack()
        if own_slacks:
            step, reached = room + self._solver.ROOM * least, False
            budget = least + step
        else:
            step, reached = room, least + room / 2 <= aim
            budget = aim if reached else least + room
        # With room to spare, or at the fractional gain of 0, the least level owes nothing to any sample.
        decisive = own_slacks or not (reached or (self._game.fractional and aim > 0 and least <= room / 10))
        level = aim if own_slacks else max(least + room / 10, aim - room / 2)
        yield self._decision(parameters, rows, level, room / 2 if decisive else None, last=False)

        if not reached or len(terms.parts) > 1:
            self._bind(self._largest)
        wishes = [None] * (terms.objective is not None) + list(terms.parts)
        for later, part in zip(range(len(wishes) - 1, -1, -1), wishes, strict=True):
            allowed = budget - later * step / (2 * len(wishes))
            if part is None:
                parameters = solver.best(allowed)
            else:
                parameters = solver.nearest(part, terms.preferred(parameters)[part], allowed)
            yield self._decision(parameters, rows, aim if own_slacks else allowed, room / 10, last=not later)

    def _decision(
        self, parameters: Floats, rows: Rows, level: float, near: float | None, last: bool = True
    ) -> Decision:
        """Gains come from the game's own search at the floats returned, whatever the solver believes.

        The samples that come within `near` of the level, or exceed it, may have shaped the parameters.
        """
        payout = self.terms.payout(parameters)
        worst = payout.worst_rows(np.setdiff1d(rows.samples, [NO_SAMPLE]))
        if near is not None:
            self._bind(worst.samples[payout.excess(worst) >= level - near])
        # A gain in a block that is still missing is for the support loop to find.
        held = Rows.joined([rows, worst[~self._is_new(worst)]])
        excess = payout.excess(held)
        # Another machine may find slightly worse prices.
        margin = self._inset / 4 + payout.rounding(held.samples, np.maximum(excess, level))
        if not self._zeta:
            level = float(excess.max(initial=level)) + margin
            return Decision(parameters, payout, max(level, self.floor) if last else level, 2 * self._room)
        level, slack = max(self.floor, self._aim + self._inset), np.zeros(len(self._game.every_sample))
        np.maximum.at(slack, held.samples, np.where(excess + margin > level, excess + margin - level, 0.0))
        if last:
            self._bind(np.flatnonzero(slack))
        return Decision(parameters, payout, level, 2 * self._room, slack)

    def _bind(self, samples: Ints) -> None:
        self.binding = np.union1d(samples, samples if self.binding is None else self.binding)


def _check_room(terms: Terms, room: float) -> None:
    """A constant in every agent's value adds to the room, and nothing to what the agents gain together."""
    game = terms.game
    stake = float(np.abs(game.grand - game.singletons().values.sum()).max())
    if room > _MOST_ROOM * stake:
        payout = terms.payout(terms.target)
        stake = max(stake, float(np.ptp(payout.excess(payout.worst_rows(game.every_sample[:20])))))
    if room > _MOST_ROOM * stake > 1e-9 * room:
        raise InputError(
            f"The values are too large beside what is at stake, about {stake:.3g}, for a solver that is "
            f"right to {room:.2g}. Subtract a constant amount for each agent from the values, or use "
            "linear constraints and an exact search."
        )
