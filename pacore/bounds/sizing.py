"""How many samples a bound needs."""

from bisect import bisect_left
from collections.abc import Callable

from pacore.bounds import checks
from pacore.errors import check_choice

RULES = ("fixed", "shares", "affine")


def support_dimension(agents: int, rule: str) -> int:
    """d, the most support samples a fitted rule can have: its free parameters, and one for the tolerance.

    >>> support_dimension(10, "affine")
    19
    """
    agents = checks.count("agents", agents, least=1)
    check_choice("rule", rule, RULES)
    return 2 * agents - 1 if rule == "affine" else agents


def samples_needed(risk_of: Callable[[int], float], target: float) -> int | None:
    """The least K with risk_of(K) <= target, for a bound that falls as K grows.

    None if not even `MAX_SAMPLES` are enough.

    >>> from pacore.bounds import wait_and_judge
    >>> samples_needed(lambda K: wait_and_judge(10, K, beta=1e-6), target=0.05)
    766
    """
    checks.function("risk_of", risk_of)
    target = checks.probability("The target risk", target)
    too_few, enough = 0, 1
    while not risk_of(enough) <= target:
        if enough == checks.MAX_SAMPLES:
            return None
        too_few, enough = enough, min(16 * enough, checks.MAX_SAMPLES)
    return bisect_left(range(enough), True, lo=too_few + 1, key=lambda K: risk_of(K) <= target)
