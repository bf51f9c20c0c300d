"""One round of every learner: record the feedback, then choose the next partition.

`Learner.observe` calls `record` and `choose` once, and `play` calls them in a loop, on the same state.
"""

import math
from typing import NamedTuple

from pacore.arrays import Floats, Ints
from pacore.hedonic.games.dynamics import best_move, plain_kernel, renumber, settle, value_rooms
from pacore.hedonic.inference.confidence import upper_limit
from pacore.hedonic.inference.evidence import Evidence, record_totals, record_value
from pacore.hedonic.learning.coalition_ucb import CUT_SHORT, CYCLED, CoalitionTable, record_coalitions, wander

# The policies. COMMON_BONUS plans between rounds, in NumPy, and EXPLORE checks its certificate there.
OPTIMISM, COMMON_BONUS, PROBE_AND_PLAY, PAIR_UCB, COALITION_UCB, EXPLORE = range(6)

# The counters, by name and by position.
COUNTERS = ("rounds", "review_at", "probes", "probing", "committed", "cycles", "cut_short", "drew_initial")
ROUNDS, REVIEW_AT, PROBES, PROBING, COMMITTED, CYCLES, CUTS, DREW_INITIAL = range(len(COUNTERS))

_REFRESH_GROWTH = 1.01


class Scratch(NamedTuple):
    """Working space, which holds nothing between calls."""

    means: Floats
    worth: Floats
    members: Ints
    totals: Floats
    starts: Ints
    trail: Ints


class State(NamedTuple):
    policy: int
    bandit: bool
    tolerance: float  # of the dynamics
    width: float  # UCB-NS: the bonus of one observation. OPTIMISM: the intervals' level
    counters: Ints
    plan: Ints  # the next partition
    played: Ints  # the last partition
    anchor: Ints  # the last stable partition of the empirical means
    drawn: Ints  # the partition of a uniformly drawn round
    optimism: Floats  # U
    refreshed: Floats  # each pair's count when U was last computed
    evidence: Evidence
    table: CoalitionTable
    scratch: Scratch


@plain_kernel()
def record(state: State, labels: Ints, feedback: Floats, draws: Floats) -> None:
    """Take in one value per pair, or one total per agent, from the canonical partition `labels`."""
    n, counters, scratch = len(labels), state.counters, state.scratch
    counters[ROUNDS] += 1
    followed, coalitions = True, 0
    for i in range(n):
        followed &= labels[i] == state.plan[i]
        coalitions += labels[i] == coalitions
        state.played[i] = labels[i]
    if followed:
        counters[PROBES] += counters[PROBING]
    elif state.policy == COMMON_BONUS:
        counters[REVIEW_AT] = counters[ROUNDS]
    if draws[n] * counters[ROUNDS] < 1:  # reservoir sampling
        counters[DREW_INITIAL] = followed and counters[ROUNDS] == 1
        for i in range(n):
            state.drawn[i] = labels[i]

    if not state.bandit:
        pair = 0
        for i in range(n):
            for j in range(i + 1, n):
                if labels[i] == labels[j]:
                    record_value(state.evidence, pair, feedback[pair])
                pair += 1
        return
    place = scratch.starts[0] = 0
    for c in range(coalitions):
        for i in range(n):
            if labels[i] == c:
                scratch.members[place], scratch.totals[place] = i, feedback[i]
                place += 1
        scratch.starts[c + 1] = place
    record_totals(state.evidence, scratch.members, scratch.totals, scratch.starts, coalitions)
    if state.policy == COALITION_UCB:
        record_coalitions(state.table, scratch.members, scratch.totals, scratch.starts, coalitions)


@plain_kernel()
def _estimate(state: State) -> None:
    """Bring the empirical means and the optimistic values up to date."""
    n, evidence, pair = len(state.plan), state.evidence, 0
    for i in range(n):
        for j in range(i + 1, n):
            count, total = evidence.counts[pair], evidence.sums[pair]
            mean = 2 * total / count - 1 if count else 0.0
            state.scratch.means[i, j] = state.scratch.means[j, i] = mean
            if state.policy == PAIR_UCB:
                bonus = state.width / math.sqrt(count) if count else state.width
                state.optimism[i, j] = state.optimism[j, i] = mean + bonus
            elif state.policy == OPTIMISM and count >= _REFRESH_GROWTH * state.refreshed[pair]:
                limit = upper_limit(count, total, evidence.surprises[pair], state.width)
                state.optimism[i, j] = state.optimism[j, i] = limit
                state.refreshed[pair] = count
            pair += 1


@plain_kernel()
def choose(state: State, draws: Floats) -> None:
    """Set the plan for the next round. `draws` holds n + 1 uniform numbers."""
    policy, plan, counters, scratch = state.policy, state.plan, state.counters, state.scratch
    n = len(plan)
    if policy == COMMON_BONUS or counters[COMMITTED]:
        return
    few_probes = counters[PROBES] < 2 * (counters[ROUNDS] + 1.0) ** (2 / 3)
    counters[PROBING] = policy == EXPLORE or (policy == PROBE_AND_PLAY and few_probes)
    if counters[PROBING]:  # random triples, or everyone together: either reveals each value exactly
        for i in range(n):
            other = int(draws[i] * (i + 1))
            plan[i] = plan[other]
            plan[other] = i // 3 if state.bandit else 0
    elif policy == COALITION_UCB:
        for i in range(n):
            plan[i] = state.played[i]
        end = wander(
            state.table, plan, state.width, state.tolerance, scratch.worth, scratch.members, scratch.trail
        )
        counters[CYCLES] += end == CYCLED
        counters[CUTS] += end == CUT_SHORT
    else:
        _estimate(state)
        if policy != PAIR_UCB:
            settle(scratch.means, state.anchor, state.tolerance, scratch.worth)
            renumber(state.anchor, scratch.members)
        for i in range(n):
            plan[i] = i if policy == PAIR_UCB else state.anchor[i]
        if policy != PROBE_AND_PLAY:
            settle(state.optimism, plan, state.tolerance, scratch.worth)
    renumber(plan, scratch.members)


@plain_kernel()
def play(state: State, means: Floats, values: Floats, draws: Floats, totals: Floats, gaps: Floats) -> None:
    """Follow the plan for one round per row of pair `values`, and set `gaps` to its true Nash gaps."""
    n, plan = len(totals), state.plan
    for t in range(len(gaps)):
        changed, pair = t == 0, 0
        for i in range(n):
            changed |= plan[i] != state.played[i]
            totals[i] = 0.0
        if changed:
            value_rooms(means, plan, state.scratch.worth)
        gaps[t] = best_move(state.scratch.worth, plan)[0] if changed else gaps[t - 1]
        for i in range(n if state.bandit else 0):
            for j in range(i + 1, n):
                if plan[i] == plan[j]:
                    totals[i] += values[t, pair]
                    totals[j] += values[t, pair]
                pair += 1
        record(state, plan, totals if state.bandit else values[t], draws[t])
        choose(state, draws[t])
