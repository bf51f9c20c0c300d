"""The pooled bound for private samples, which pays for confidence once per group and not once per agent.

In a group G whose smallest count is K0, the tuples of the members' k-th samples, k <= K0, are i.i.d. If ε
bounds the chance that a fresh tuple is violated, the members' risks sum to at most |G| (1 - (1 - ε)^(1/|G|)).
The groups share β equally, and their risks add up.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, pairwise

from pacore.bounds import checks
from pacore.bounds.arithmetic import FLOATS, float_above, mp, sum_above
from pacore.bounds.binomial import a_priori
from pacore.bounds.broadcasting import elementwise
from pacore.bounds.budgets import largest_sum
from pacore.bounds.scenario import remembered, wait_and_judge
from pacore.bounds.sums import Bound, split_beta

# With more distinct counts than this, groups start only at counts spread evenly on a log scale.
_CANDIDATE_CUTS = 64


@dataclass(frozen=True)
class _Group:
    members: tuple[int, ...]
    tuples: int
    beta: float

    def risk(self, bound: Bound, s: int) -> float:
        return members_risk(bound(s, self.tuples, self.beta), len(self.members))


@remembered
def members_risk(tuple_risk: float, members: int) -> float:
    if members == 1 or tuple_risk in (0, 1):
        return tuple_risk
    return float_above(-members * mp.expm1(mp.log1p(-tuple_risk) / members))


@elementwise
def pooled(supports: Iterable[int], samples: Iterable[int], beta: float) -> float:
    """The risk, from the number of support samples and of all samples that each agent holds.

    A group's support is the sum of its members': no pairing of the samples has more support tuples.

    >>> round(pooled([1, 0, 2], samples=[1000, 1000, 1000], beta=1e-6), 4)
    0.0248
    """
    counts = checks.sample_counts(samples)
    held = [checks.count("A support count", s) for s in checks.one_each("supports", supports, len(counts))]
    groups = _groups(counts, checks.probability("beta", beta))
    return sum_above(group.risk(wait_and_judge, sum(held[i] for i in group.members)) for group in groups)


@elementwise
def pooled_worst_case(d: int, samples: Iterable[int], beta: float) -> float:
    """The largest value of `pooled` over the ways that d support samples can fall on the agents.

    >>> round(pooled_worst_case(3, samples=[1000, 1000, 1000], beta=1e-6), 4)
    0.0248
    """
    d = checks.count("d", d)
    groups = _groups(checks.sample_counts(samples), checks.probability("beta", beta))
    all_on_the_poorest = groups[0].risk(wait_and_judge, d)
    if len(groups) == 1 or all_on_the_poorest == 1:
        return all_on_the_poorest
    return largest_sum([[group.risk(wait_and_judge, s) for s in range(d + 1)] for group in groups], d)


@elementwise
def pooled_a_priori(d: int, samples: Iterable[int], beta: float) -> float:
    """The risk of a convex programme with at most d support samples, before any is drawn.

    Each group pays for all of d here, so one group may beat `pooling_groups`. The better of the two is
    taken, which is sound because neither looks at a sample.

    >>> round(pooled_a_priori(3, samples=[1000, 1000, 1000], beta=1e-6), 4)
    0.0191
    """
    counts, beta = checks.sample_counts(samples), checks.probability("beta", beta)
    everyone = _Group(tuple(range(len(counts))), min(counts), beta)
    apart = sum_above(group.risk(a_priori, d) for group in _groups(counts, beta))
    return min(everyone.risk(a_priori, d), apart)


def pooling_groups(samples: Iterable[int], beta: float) -> tuple[tuple[int, ...], ...]:
    """The groups of agents that `pooled` uses, from the one with the fewest samples up.

    They minimise the bound at a nominal support of N samples, held in proportion to the sample counts.
    They never depend on the real support or on the agents' order, and agents with equal counts stay together.

    >>> pooling_groups([5000, 200, 5000, 5000], beta=1e-6)
    ((1,), (0, 2, 3))
    """
    groups = _groups(checks.sample_counts(samples), checks.probability("beta", beta))
    return tuple(group.members for group in groups)


@lru_cache(maxsize=256)
def _groups(counts: tuple[int, ...], beta: float) -> tuple[_Group, ...]:
    floors = _best_floors(sorted(counts), beta)
    return tuple(
        _Group(tuple(i for i, K in enumerate(counts) if floor <= K < ceiling), floor, part)
        for (floor, ceiling), part in zip(
            pairwise([*floors, max(counts) + 1]), split_beta(beta, len(floors)), strict=True
        )
    )


def _best_floors(ordered: Sequence[int], beta: float) -> list[int]:
    """Each group's smallest count. Groups are added for as long as one more lowers the nominal bound."""
    cuts = _candidate_cuts(ordered)
    best, least = [0], math.inf
    for groups in range(1, len(cuts) + 1):
        risk, starts = _best_starts(ordered, cuts, groups, math.log(beta) - math.log(groups))
        if risk >= least:
            break
        best, least = starts, risk
    return [ordered[start] for start in best]


def _candidate_cuts(ordered: Sequence[int]) -> list[int]:
    floors: set[float] = set(ordered)
    if len(floors) > _CANDIDATE_CUTS:
        spread = ordered[-1] / ordered[0]
        floors = {ordered[0] * spread ** (step / _CANDIDATE_CUTS) for step in range(_CANDIDATE_CUTS)}
    return sorted({bisect_left(ordered, floor) for floor in floors})


def _best_starts(
    ordered: Sequence[int], cuts: Sequence[int], groups: int, log_beta: float
) -> tuple[float, list[int]]:
    """The least nominal bound of exactly `groups` runs of the sorted counts, and where each run starts."""
    agents = len(ordered)
    held = [0, *accumulate(ordered)]

    @cache
    def nominal(start: int, stop: int) -> float:
        support = agents * (held[stop] - held[start]) / held[-1]
        return _rough_risk(support, ordered[start], log_beta, stop - start)

    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}  # by the number of agents grouped so far
    for remaining in reversed(range(groups)):
        best = {
            stop: min(
                (risk + nominal(start, stop), [*starts, start])
                for start, (risk, starts) in best.items()
                if start < stop
            )
            for stop in (cuts if remaining else [agents])
            if stop > min(best)
        }
    return best[agents]


def _rough_risk(s: float, K: int, log_beta: float, members: int) -> float:
    """A group's bound, taking P[Bin(K, ε) > s] as 1. Only the choice of groups rests on it."""
    if s > K - 0.5:
        return members
    # Newton's method for the rate -log(1 - ε), down from (3). A root is sure to exist for β <= 1/e².
    target = math.log(K) + FLOATS.log_choose(K, s) - min(log_beta, -2.0)
    rate = target / (K - s)
    for _ in range(6):
        risk = -math.expm1(-rate)
        rate -= ((K - s) * rate - (s + 1) * math.log(risk) - target) / (K + 1 - (s + 1) / risk)
    return -members * math.expm1(-rate / members)
