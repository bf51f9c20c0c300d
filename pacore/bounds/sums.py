"""The paper's way with private samples: each agent has her own bound and part of β, and they add up."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from pacore.bounds import checks
from pacore.bounds.arithmetic import float_below, sum_above
from pacore.bounds.binomial import a_priori, a_priori_beta
from pacore.bounds.broadcasting import elementwise
from pacore.errors import InputError

Bound = Callable[[int, int, float], float]  # (s, K, β) -> risk


def split_beta(beta: float, agents: int, weights: Iterable[float] | None = None) -> tuple[float, ...]:
    """Each agent's part of β: equal, or in proportion to `weights`. Their exact sum is never above β.

    >>> split_beta(0.25, 2, weights=[1, 3])
    (0.0625, 0.1875)
    """
    whole = Fraction(checks.probability("beta", beta))
    agents = checks.count("agents", agents, least=1)
    if weights is None:
        parts = (float_below(whole / agents),) * agents
    else:
        shares = [_weight(weight) for weight in checks.one_each("weights", weights, agents)]
        per_share = whole / sum(shares)
        parts = tuple(float_below(per_share * share) for share in shares)
    if min(parts) == 0:
        raise InputError(f"beta is {beta}, and one agent's part of it rounds to 0; give her a larger part.")
    return parts


def _weight(value: float) -> Fraction:
    weight = checks.number("A weight of beta", value)
    if not 0 < weight < math.inf:
        raise InputError(f"A weight of beta is {weight}; give every agent a positive, finite weight.")
    return Fraction(weight)


@elementwise
def per_agent(bound: Bound, supports: Iterable[int], samples: Iterable[int], betas: Iterable[float]) -> float:
    """Σ bound(s_i, K_i, β_i), capped at 1, with confidence 1 - Σ β_i.

    `compression` gives Theorem 1, `single_allocation` (with its `agents` bound) Theorem 4, and
    `relaxed_upper` Theorem 5.

    >>> from pacore.bounds import compression
    >>> round(per_agent(compression, [1, 2], samples=[1000, 1000], betas=[0.005, 0.005]), 4)
    0.044
    """
    checks.function("bound", bound)
    counts = checks.sample_counts(samples)
    sizes = [checks.count("A support count", s) for s in checks.one_each("supports", supports, len(counts))]
    agents = list(zip(sizes, counts, checked_betas(betas, len(counts)), strict=True))
    risks = {agent: bound(*agent) for agent in set(agents)}
    return sum_above(risks[agent] for agent in agents)


def checked_betas(betas: Iterable[float], agents: int) -> tuple[float, ...]:
    return tuple(checks.probability("beta", beta) for beta in checks.one_each("betas", betas, agents))


@elementwise
def per_agent_a_priori(
    ranks: Iterable[int], samples: Iterable[int], beta: float, weights: Iterable[float] | None = None
) -> float:
    """Theorem 3: the risk, from each agent's support rank. An agent of rank 0 adds nothing.

    >>> round(per_agent_a_priori([2, 2, 2], samples=[1000, 1000, 1000], beta=0.01), 4)
    0.0236
    """
    counts = checks.sample_counts(samples)
    ranks = checks.one_each("ranks", ranks, len(counts))
    return float(per_agent(a_priori, ranks, counts, split_beta(beta, len(counts), weights)))


@elementwise
def per_agent_a_priori_beta(ranks: Iterable[int], samples: Iterable[int], risks: Iterable[float]) -> float:
    """Theorem 3: the β with which the risk is at most the sum of the agents' `risks`, capped at 1.

    >>> round(per_agent_a_priori_beta([1, 1], samples=[100, 100], risks=[0.05, 0.05]), 5)
    0.01184
    """
    counts = checks.sample_counts(samples)
    ranks, risks = checks.one_each("ranks", ranks, len(counts)), checks.one_each("risks", risks, len(counts))
    return sum_above(map(a_priori_beta, ranks, counts, risks))
