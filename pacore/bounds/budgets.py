"""A priori bounds as worst cases: the largest sum of bounds over the ways that support can fall on agents."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from operator import add

from pacore.bounds import checks
from pacore.bounds.arithmetic import Number, float_below
from pacore.bounds.broadcasting import elementwise
from pacore.bounds.scenario import compression, compression_risk, single_allocation
from pacore.bounds.sums import Bound, checked_betas, per_agent, split_beta
from pacore.errors import InputError

MAX_TABLE_STEPS = 2 * 10**8


@elementwise
def worst_case(bound: Bound, budget: int, samples: Iterable[int], betas: Iterable[float]) -> float:
    """max {Σ bound(s_i, K_i, β_i) : Σ s_i <= budget, s_i <= K_i}, capped at 1. `bound` may have any shape.

    >>> round(worst_case(compression, 3, samples=[500, 1000], betas=[0.005, 0.005]), 4)
    0.0676
    """
    checks.function("bound", bound)
    budget, counts = checks.count("budget", budget), checks.sample_counts(samples)
    parts = checked_betas(betas, len(counts))
    if bound is compression:
        return _worst_compression(bound, counts, budget, counts, parts)
    return _worst_by_table(bound, budget, counts, parts)


@elementwise
def whole_core_a_priori(
    samples: Iterable[int], beta: float, weights: Iterable[float] | None = None, coalitions: int | None = None
) -> float:
    """Theorem 2: the risk of the whole scenario core, before any sample is drawn.

    `coalitions` is the number of uncertain coalitions: all 2^N - 2 unless given.

    >>> round(whole_core_a_priori([2000, 2000, 2000], beta=0.01), 4)
    0.0415
    """
    counts = checks.sample_counts(samples)
    budget = 2 ** len(counts) - 2
    if coalitions is not None:
        budget = min(budget, checks.count("coalitions", coalitions))
    return float(worst_case(compression, budget, counts, split_beta(beta, len(counts), weights)))


@elementwise
def single_allocation_a_priori(
    d: int, samples: Iterable[int], beta: float, weights: Iterable[float] | None = None
) -> float:
    """Corollary 1: the risk of one allocation with at most d support samples, before any is drawn.

    >>> round(single_allocation_a_priori(3, [2000, 2000, 2000], beta=0.01), 4)
    0.022
    """
    d, counts = checks.count("d", d), checks.sample_counts(samples)
    largest = max(len(counts), d)
    bound = partial(single_allocation, agents=largest)
    parts = split_beta(beta, len(counts), weights)
    return _worst_compression(bound, [largest + 1] * len(counts), d, counts, parts)


def _worst_compression(
    bound: Bound, sizes: Sequence[int], budget: int, counts: Sequence[int], betas: Sequence[float]
) -> float:
    """The worst case of (3) or (8), whose budget of up to 2^N is too large for a table.

    Both rise with s, and are concave while u = K - s has u² >= 2K + 4. For let δ be the step in -log(1 - ε):
    the next step is δ + (2δ - c) / (u - 2), with c >= 1/(s + 2) + 1/u >= 1/(u - 2). That is at most δ + δ²,
    and e^δ + e^(-δ - δ²) >= 2.
    """
    fewest = min(counts)
    if budget >= fewest:
        return 1.0
    if (fewest - budget) ** 2 < 2 * fewest + 4:
        if _table_steps(budget, counts) > MAX_TABLE_STEPS:
            return 1.0  # one agent alone is within 1/√K of this
        return _worst_by_table(bound, budget, counts, betas)
    agents = list(zip(counts, betas, sizes, strict=True))
    if len(set(agents)) == 1:
        supports = _even_split(budget, len(agents))
    else:
        supports = _concave_split(lambda i, s: compression_risk(s, *agents[i]), budget, len(agents))
    return per_agent(bound, supports, counts, betas)


def _even_split(budget: int, agents: int) -> list[int]:
    return [(budget + i) // agents for i in range(agents)]


def _concave_split(risk: Callable[[int, int], Number], budget: int, agents: int) -> list[int]:
    """The best split for rising, concave risks: greedy, in steps that halve (Hochbaum 1994)."""
    supports = [0] * agents

    def priority(i: int) -> tuple[Number, int]:
        return risk(i, supports[i]) - risk(i, supports[i] + 1), i

    for step in (1 << power for power in reversed(range((budget // agents).bit_length() + 1))):
        # Some optimum gives each agent at least what she had before her last, coarser step.
        supports = [max(0, s - 2 * step) for s in supports]
        queue = sorted(map(priority, range(agents)))
        for _ in range((budget - sum(supports)) // step):
            i = queue[0][1]
            supports[i] += step
            heapq.heapreplace(queue, priority(i))
    return supports


def _table_steps(budget: int, counts: Sequence[int]) -> int:
    """About the work of `_worst_by_table`, in additions; one bound costs as much as 2,000."""
    return sum(min(budget, K) * (min(budget, sum(counts)) + 2000) for K in counts)


def _worst_by_table(bound: Bound, budget: int, counts: Sequence[int], betas: Sequence[float]) -> float:
    agents = range(len(counts))
    poorest = counts.index(min(counts))
    lopsided = [budget if i == poorest else 0 for i in agents]
    for supports in (lopsided, _even_split(budget, len(counts))):
        if per_agent(bound, map(min, supports, counts), counts, betas) == 1:
            return 1.0
    if _table_steps(budget, counts) > MAX_TABLE_STEPS:
        raise InputError(f"A budget of {budget:,} support samples is too large to search; use a smaller one.")
    tables = [[bound(s, counts[i], betas[i]) for s in range(min(budget, counts[i]) + 1)] for i in agents]
    return largest_sum(tables, budget)


def largest_sum(tables: Sequence[Sequence[float]], budget: int) -> float:
    """max {Σ tables[i][s_i] : Σ s_i <= budget}, rounded up and capped at 1, by dynamic programming."""
    budget = min(budget, sum(len(table) - 1 for table in tables))
    # In whole multiples of the finest float's last bit, every sum is exact.
    unit = max(risk.as_integer_ratio()[1] for table in tables for risk in table)
    best = [0] * (budget + 1)  # best[b]: the largest sum so far that spends at most b
    for table in tables:
        gains = [top * unit // bottom for top, bottom in (risk.as_integer_ratio() for risk in table)]
        best = [max(map(add, gains, best[b::-1])) for b in range(budget + 1)]
    return min(1.0, -float_below(Fraction(-best[budget], unit)))
