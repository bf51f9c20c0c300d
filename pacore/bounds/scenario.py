"""The risk of a decision that s of K samples support, with confidence 1 - β.

Equations are numbered as in Pantazis et al. (2024). Every upper bound is 1 when s >= K.
"""

import sys
from functools import lru_cache, partial

from pacore.bounds import checks
from pacore.bounds.arithmetic import PRECISE, Arithmetic, Number, float_above, mp
from pacore.bounds.broadcasting import elementwise
from pacore.bounds.roots import is_safe, safe_root

remembered = lru_cache(maxsize=1 << 16)


@elementwise
def compression(s: int, K: int, beta: float) -> float:
    """Equation (3): ε = 1 - (β / (K C(K, s)))^(1 / (K - s)), for a compression of any size.

    >>> round(compression(10, 1000, beta=1e-6), 4)
    0.0726
    """
    s, K, beta = _checked(s, K, beta)
    return float_above(compression_risk(s, K, beta, sizes=K))


@elementwise
def single_allocation(s: int, K: int, beta: float, agents: int) -> float:
    """Equation (8): as (3), with β shared among the sizes 0 to `agents` only, and 1 for a larger s.

    Where a rule can have d > N support samples, pass max(N, d) as `agents`.

    >>> round(single_allocation(3, 1000, beta=1e-6, agents=10), 4)
    0.0346
    """
    s, K, beta = _checked(s, K, beta)
    agents = checks.count("agents", agents, least=1)
    return 1.0 if s > agents else float_above(compression_risk(s, K, beta, sizes=agents + 1))


@remembered
def compression_risk(s: int, K: int, beta: float, sizes: int) -> Number:
    """Equations (3) and (8) before rounding: β is shared evenly among `sizes` values of s."""
    if s >= K:
        return mp.one
    return -mp.expm1((mp.log(mp.mpf(beta) / sizes) - PRECISE.log_choose(K, s)) / (K - s))


@elementwise
def wait_and_judge(s: int, K: int, beta: float) -> float:
    """The root ε of β P[Bin(K, ε) > s] = K ε P[Bin(K, ε) = s] (Garatti and Campi).

    It holds for any consistent decision, degenerate or not, and it rises with s.

    >>> round(wait_and_judge(10, 1000, beta=1e-6), 4)
    0.0384
    """
    return _wait_and_judge(*_checked(s, K, beta))


@remembered
def _wait_and_judge(s: int, K: int, beta: float) -> float:
    def margin(a: Arithmetic, risk: float) -> Number:
        _, above = a.log_tails(K, s, risk)
        return a.log(beta) + above - a.log(K * a.number(risk)) - a.log_mass(K, s, risk)

    return 1.0 if s >= K else safe_root(margin, unsafe=s / K, safe=1.0)


@elementwise
def relaxed(s: int, K: int, beta: float) -> tuple[float, float]:
    """Equation (14): the risk lies in (low, high) when s samples are violated or active.

    With t = 1 - ε, the ends solve (Campi and Garatti 2021)

        C(K,s) t^(K-s) = β/(2K) Σ_{j=s}^{K-1} C(j,s) t^(j-s) + β/(6K) Σ_{j=K+1}^{4K} C(j,s) t^(j-s).

    >>> [round(end, 4) for end in relaxed(50, 1000, beta=1e-6)]
    [0.0203, 0.0992]
    """
    s, K, beta = _checked(s, K, beta)
    return _relaxed_low(s, K, beta), _relaxed_high(s, K, beta)


@elementwise
def relaxed_upper(s: int, K: int, beta: float) -> float:
    """The upper end of `relaxed` alone, as Theorem 5 adds it up.

    >>> round(relaxed_upper(50, 1000, beta=1e-6), 4)
    0.0992
    """
    return _relaxed_high(*_checked(s, K, beta))


# At ε = s/K the right side of (14) is at most β times the left, so s/K lies between the two roots.
@remembered
def _relaxed_high(s: int, K: int, beta: float) -> float:
    return 1.0 if s >= K else safe_root(partial(_relaxed_margin, s, K, beta), unsafe=s / K, safe=1.0)


@remembered
def _relaxed_low(s: int, K: int, beta: float) -> float:
    margin = partial(_relaxed_margin, s, K, beta)
    if not 0 < s <= K or not is_safe(margin, sys.float_info.min):
        return 0.0
    return safe_root(margin, unsafe=s / K, safe=sys.float_info.min)


def _relaxed_margin(s: int, K: int, beta: float, a: Arithmetic, risk: float) -> Number:
    """log (right side / left side) of (14), by Σ_{j=s}^{n-1} C(j,s) t^(j-s) = P[Bin(n, ε) > s] / ε^(s+1)."""
    below, skipped, whole = (a.log_tails(n, s, risk)[1] for n in (K, K + 1, 4 * K + 1))
    sums = whole + a.log1p(3 * a.exp(below - whole) - a.exp(skipped - whole))
    return a.log(beta) + sums - a.log(6 * K * a.number(risk)) - a.log_mass(K, s, risk)


def _checked(s: int, K: int, beta: float) -> tuple[int, int, float]:
    return checks.count("The support count", s), checks.sample_count(K), checks.probability("beta", beta)
