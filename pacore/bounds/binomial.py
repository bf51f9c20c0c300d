"""Bounds that invert a binomial tail: on fresh samples, and Theorem 3 before any are drawn."""

from bisect import bisect_left
from fractions import Fraction
from functools import partial

from pacore.bounds import checks
from pacore.bounds.arithmetic import PRECISE, Arithmetic, Number, float_above, mp
from pacore.bounds.broadcasting import elementwise
from pacore.bounds.roots import is_safe, safe_root
from pacore.bounds.scenario import remembered
from pacore.errors import InputError


@elementwise
def clopper_pearson(violations: int, K: int, beta: float) -> float:
    """The upper bound ε on a rate seen in K fresh samples: P[Bin(K, ε) <= violations] = β.

    >>> round(clopper_pearson(3, 1000, beta=0.05), 5)
    0.00774
    """
    violations, K = checks.count("violations", violations), checks.sample_count(K)
    return _clopper_pearson(violations, K, checks.probability("beta", beta))


@remembered
def _clopper_pearson(violations: int, K: int, beta: float) -> float:
    if violations >= K:
        return 1.0
    return safe_root(partial(_tail_margin, violations, K, beta), unsafe=0.0, safe=1.0)


def _tail_margin(violations: int, K: int, beta: float, a: Arithmetic, risk: float) -> Number:
    return a.log(beta) - a.log_tails(K, violations, risk)[0]


@elementwise
def order_statistic(K: int, risk: float, beta: float) -> int | None:
    """The largest r with clopper_pearson(r, K, beta) <= risk, or None if even r = 0 fails.

    A new sample exceeds the (r + 1)-th largest of K with probability at most `risk`.

    >>> order_statistic(1000, risk=0.05, beta=0.01)
    34
    """
    K = checks.sample_count(K)
    return _order_statistic(K, checks.probability("risk", risk), checks.probability("beta", beta))


@remembered
def _order_statistic(K: int, risk: float, beta: float) -> int | None:
    too_many = bisect_left(range(K), True, key=lambda r: not is_safe(partial(_tail_margin, r, K, beta), risk))
    return too_many - 1 if too_many else None


@elementwise
def a_priori(rank: int, K: int, beta: float) -> float:
    """Theorem 3, solved for the risk: β = Σ_{j=0}^{rank-1} C(K, j) ε^j (1 - ε)^(K-j).

    At rank 0 no constraint is uncertain, and the risk is 0.

    >>> round(a_priori(10, 1000, beta=1e-6), 4)
    0.0323
    """
    rank, K, beta = checks.count("rank", rank), checks.sample_count(K), checks.probability("beta", beta)
    return _clopper_pearson(rank - 1, K, beta) if rank else 0.0


@elementwise
def a_priori_beta(rank: int, K: int, risk: float) -> float:
    """Theorem 3: the β at which K samples give this risk.

    >>> round(a_priori_beta(1, 100, risk=0.05), 5), round(0.95**100, 5)
    (0.00592, 0.00592)
    """
    rank, K, risk = checks.count("rank", rank), checks.sample_count(K), checks.probability("risk", risk)
    return _a_priori_beta(rank, K, risk) if rank else 0.0


@remembered
def _a_priori_beta(rank: int, K: int, risk: float) -> float:
    return float_above(mp.exp(PRECISE.log_tails(K, rank - 1, risk)[0]))


@elementwise
def kl_upper(mean: float | Fraction, n: int, beta: float) -> float:
    """The upper root q of kl(mean, q) = ln(1/β) / n (Hoeffding 1963).

    It bounds the expected average of n independent scores in [0, 1] whose observed average is `mean`.
    A Fraction is taken exactly.

    >>> round(kl_upper(0.1, 1000, beta=0.01), 4)
    0.1312
    """
    rounded = checks.number("mean", mean)
    if not 0 <= mean <= 1:
        raise InputError(f"mean is {mean}; give a number from 0 to 1.")
    exact = mean if isinstance(mean, Fraction) else Fraction(rounded)
    ratio = int(exact.numerator), int(exact.denominator)
    return _kl_upper(*ratio, checks.sample_count(n), checks.probability("beta", beta))


@remembered
def _kl_upper(numerator: int, denominator: int, n: int, beta: float) -> float:
    precise_mean = mp.mpf(numerator) / denominator

    def margin(a: Arithmetic, q: float) -> Number:
        mean = a.number(precise_mean)
        successes = mean * (a.log(mean) - a.log(q)) if mean else 0
        return n * (successes + (1 - mean) * (a.log1p(-mean) - a.log1p(-q))) + a.log(beta)

    return safe_root(margin, unsafe=numerator / denominator, safe=1.0)
