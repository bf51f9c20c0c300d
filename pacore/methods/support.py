"""Constraint generation, and the support list that a bound is paid on.

No step compares two solutions, since near-equal ones can differ in every sample that binds. A sample leaves
the list only if it satisfies the decision made without it. The decision returned is the one made on the final
list alone, and every sample has been searched against it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pacore.arrays import Ints
from pacore.errors import SolverError, UnboundedList
from pacore.games.base import NO_SAMPLE, Game, Rows
from pacore.methods.decision import Decision, Supported
from pacore.methods.programme import Programme
from pacore.progress import track

# Rows within this many roundings of their allowance may bind. One that is missed is added back later.
_NEAR = 1e3
# In a badly conditioned game, those rows may not even bound the least core. Then more are taken.
_WIDENINGS = 1e3 ** np.arange(6)

# A list from elsewhere was made with other rounding, which may have settled a tie the other way.
_TIE = 2.0

# Above this many values per full search, the samples that were tightest are searched first.
_WORTH_A_SHORTLIST = 1 << 22


def solve_with_support(
    game: Game, start: Callable[[Rows], Programme], first: Rows | None = None, listed: Ints | None = None
) -> Supported:
    """Solve on all samples, prune to an irreducible list, and decide on that list alone.

    A list that is given takes the place of the pruned one, and is verified like it.
    """
    whole = start(game.singletons() if first is None else first)
    decision = _bounded(generated(whole, game, None))
    if listed is not None:
        whole.add(decision.payout.worst_rows(listed))
        whole.add(decision.search(listed, 4 * len(game.agents), within=_NEAR * decision.rounding))
        return _verified(whole, listed, _TIE)
    if whole.binding is not None:
        return _verified(whole, whole.binding)
    # By convexity only rows that bind can hold the optimum, so a small programme does the rest.
    for near in _NEAR * decision.rounding * _WIDENINGS:
        binding, complete = _binding_rows(whole, decision, near)
        small = start(binding if len(binding) else whole.rows)
        if whole.floor > -np.inf or _attempt(small, _samples_of(binding)) is not None:
            break
    listed = _prune(small, game, decision, _samples_of(binding), complete)
    return _verified(small, listed)


def generated(programme: Programme, game: Game, samples: Ints | None) -> Decision | None:
    """The decision on these samples, or on all: add the worst violated rows until there is none."""
    with track("Searching for groups that gain") as advance:
        while True:
            decision = None
            for decision in programme.stages(samples):
                if len(rows := _violated(programme, game, decision, samples)):
                    _add_worst(programme, decision, rows)
                    advance(1)
                    break
            else:
                return decision


def _verified(programme: Programme, listed: Ints, tie: float = 0.0) -> Supported:
    """Decide on the list alone, and add back any sample that breaks the decision.

    If none does so by more than `tie` roundings, the level rises instead.
    """
    while True:
        decision = _bounded(programme.decide(listed))
        rows = decision.search(None, programme.batch)
        if not len(rows):
            return Supported(decision, listed)
        own = np.isin(rows.samples, [NO_SAMPLE, *listed])
        if own.any():
            _add_worst(programme, decision, rows[own])
        elif (overshoot := float(decision.overshoot(rows).max())) <= tie * decision.rounding:
            return Supported(replace(decision, level=decision.level + 2 * overshoot), listed)
        else:
            worst = rows.samples[np.argmax(decision.overshoot(rows))]
            listed = np.union1d(listed, worst)
            programme.add(rows[rows.samples == worst])


def _add_worst(programme: Programme, decision: Decision, rows: Rows) -> None:
    overshoot = decision.overshoot(rows)
    worst = np.argsort(-overshoot, kind="stable")
    if programme.binding is not None and decision.slack is None:  # of equal samples, one is enough
        worst = np.unique(overshoot, return_index=True)[1][::-1]
    if not programme.add(rows[worst[: programme.batch]]):
        raise SolverError("A solution breaks a constraint that it was given, so nothing is proven.")


def _violated(programme: Programme, game: Game, decision: Decision, samples: Ints | None) -> Rows:
    costly = game.effort * len(game.every_sample) > _WORTH_A_SHORTLIST
    if (
        samples is None
        and costly
        and programme.binding is None
        and not decision.payout.is_fixed
        and decision.slack is None
    ):
        tightest = np.argsort(-decision.overshoot(programme.rows), kind="stable")[: programme.batch]
        if len(rows := decision.search(_samples_of(programme.rows[tightest]), 4)):
            return rows
    return decision.search(samples, programme.batch if samples is None else 4)


def _binding_rows(programme: Programme, decision: Decision, near: float) -> tuple[Rows, bool]:
    """The rows that may bind, and whether they are all such rows of their samples."""
    held = programme.rows[decision.overshoot(programme.rows) >= -near]
    most = 4 * held.members.shape[1]
    tied = decision.search(_samples_of(held), most, within=near)
    complete = not len(tied) or bool(np.bincount(tied.samples).max() < most)
    # Stable payoffs can tie by the million. A few thousand of those rows would only slow each solve.
    return Rows.joined([held, tied]) if complete else held, complete


def _prune(programme: Programme, game: Game, decision: Decision, listed: Ints, complete: bool) -> Ints:
    """Drop samples in turn, while the decision without them satisfies them. Violated ones always count."""

    def can_drop(dropped: Ints) -> bool:
        rest = np.setdiff1d(listed, dropped)
        rows = programme.rows[np.isin(programme.rows.samples, dropped)]
        trial = _attempt(programme, rest)
        if not complete and trial is not None and (trial.overshoot(rows) > 0).any():
            with suppress(SolverError):
                trial = generated(programme, game, rest)
        return trial is not None and not (trial.overshoot(rows) > 0).any()

    candidates = listed if decision.slack is None else listed[decision.slack[listed] == 0]
    if len(candidates) < len(listed) and len(candidates) <= len(decision.parameters):
        # So few active samples all bind, barring ties, and count for little beside the violated.
        return listed
    with track("Pruning the support list", len(candidates)) as advance:
        # Under ties most candidates go, so they first leave in blocks.
        size = len(candidates)
        while len(candidates):
            size = max(1, min(size // 2, len(candidates) // (2 * len(decision.parameters))))
            for block in np.array_split(candidates, len(candidates) // size):
                if dropped := can_drop(block):
                    listed = np.setdiff1d(listed, block)
                if dropped or size == 1:
                    candidates = np.setdiff1d(candidates, block)
                    advance(len(block))
    return listed


def _attempt(programme: Programme, samples: Ints) -> Decision | None:
    """A part of the samples can be worse conditioned than the whole. Keeping more of them is always safe."""
    with suppress(SolverError):
        return programme.decide(samples)
    return None


def _samples_of(rows: Rows) -> Ints:
    return np.setdiff1d(rows.samples, [NO_SAMPLE])


def _bounded(decision: Decision | None) -> Decision:
    if decision is None:
        raise UnboundedList(
            "The solver finds no least tolerance where there must be one, so nothing is proven."
        )
    return decision
