"""The growth-function bound, which holds for every allocation at once, and so however one was chosen.

n constraints that are affine in d numbers can be violated in at most Σ_{j<=d} C(n, j) patterns. Draw a ghost
sample of m beside the K real ones. A decision with a risk above ε violates ⌊εm⌋ ghosts or more at least half
of the time, and a random split hides all of those from the real samples with a chance of (m / (K + m))^⌊εm⌋
at most (Vapnik and Chervonenkis 1971; Shawe-Taylor, Anthony and Biggs 1993).
"""

from collections.abc import Iterable

from pacore.bounds import checks
from pacore.bounds.arithmetic import DOUBT, float_above, mp, sum_above
from pacore.bounds.broadcasting import elementwise
from pacore.bounds.pooling import members_risk, pooling_groups
from pacore.bounds.scenario import remembered
from pacore.bounds.sums import split_beta

_GHOSTS_PER_SAMPLE = 20


@elementwise
def growth(d: int, rows: int, K: int, beta: float, violations: int = 0) -> float:
    """The risk of any decision of d numbers that meets all `rows` affine constraints of each of K samples.

    It is the least ε with 2 Σ_{j<=d} C((K + m) rows, j) (m / (K + m))^⌊εm⌋ <= β, where m = 20 K.
    If the decision may break `violations` samples, that is paid on the rest, for each choice of them.

    >>> round(growth(d=9, rows=2**8 - 2, K=1000, beta=1e-6), 3)
    0.145
    """
    d, rows = checks.count("d", d, least=1), checks.count("rows", rows, least=1)
    K, violations = checks.sample_count(K), checks.count("violations", violations)
    return _growth(d, rows, K, checks.probability("beta", beta), violations)


@remembered
def _growth(d: int, rows: int, K: int, beta: float, violations: int) -> float:
    if violations >= K:
        return 1.0
    choices, K = mp.binomial(K, violations), K - violations
    ghosts = _GHOSTS_PER_SAMPLE * K
    constraints = (K + ghosts) * rows
    patterns = term = mp.mpf(1)
    for j in range(min(d, constraints)):
        term = term * (constraints - j) / (j + 1)
        patterns += term
    violated = mp.ceil(mp.log(2 * choices * patterns / beta) / mp.log1p(mp.mpf(K) / ghosts) * (1 + DOUBT))
    return float_above(violated / ghosts)


def pooled_growth(
    d: int, rows: Iterable[int], samples: Iterable[int], beta: float, violations: Iterable[int] | None = None
) -> float:
    """`growth` for private samples, where one sample of agent i has rows[i] constraints.

    It is paid on the tuples of `pooled`, each of which has the rows of all its members.

    >>> round(pooled_growth(d=4, rows=[3] * 3, samples=[1000] * 3, beta=1e-6), 3)
    0.063
    """
    counts = checks.sample_counts(samples)
    own, groups = checks.one_each("rows", rows, len(counts)), pooling_groups(counts, beta)
    broken = (
        [0] * len(counts) if violations is None else checks.one_each("violations", violations, len(counts))
    )
    risks = []
    for group, part in zip(groups, split_beta(beta, len(groups)), strict=True):
        tuples = min(counts[i] for i in group)
        risk = growth(d, sum(own[i] for i in group), tuples, part, sum(broken[i] for i in group))
        risks.append(members_risk(risk, len(group)))
    return sum_above(risks)
