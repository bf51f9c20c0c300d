"""What the feedback so far says of each pair. Pairs i < j are numbered row by row."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacore.arrays import Floats, Ints
from pacore.hedonic.games.dynamics import plain_kernel


class Evidence(NamedTuple):
    """Per pair, statistics of y = (v + 1) / 2; and the whitened regression of totals on pair means."""

    agents: int
    counts: Floats  # N
    sums: Floats  # s
    squares: Floats
    surprises: Floats  # Q: the squared errors of predicting each y by the mean before it
    lasts: Floats
    steps: Floats  # the squared differences of successive values
    gram: Floats  # V - I, or empty where no regression is kept
    moments: Floats  # b


def no_evidence(agents: int, regression: bool) -> Evidence:
    pairs = agents * (agents - 1) // 2
    kept = pairs if regression else 0
    counts, sums, squares, surprises, lasts, steps = np.zeros((6, pairs))
    gram, moments = np.zeros((kept, kept)), np.zeros(kept)
    return Evidence(agents, counts, sums, squares, surprises, lasts, steps, gram, moments)


def as_matrix(per_pair: Floats, agents: int) -> Floats:
    """The symmetric table of one number per pair, with a zero diagonal."""
    table = np.zeros((agents, agents))
    table[~np.tri(agents, dtype=bool)] = per_pair
    return table + table.T


def per_pair(table: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(table[~np.tri(len(table), dtype=bool)])


def pair_means(evidence: Evidence) -> Floats:
    """The empirical means, and 0 for a pair that was never seen."""
    means = (2 * evidence.sums - evidence.counts) / np.where(evidence.counts, evidence.counts, 1)
    return as_matrix(means, evidence.agents)


def scatter_of(evidence: Evidence) -> Floats:
    """S: the squared deviations of each pair's values from their mean."""
    return np.maximum(evidence.squares - evidence.sums**2 / np.where(evidence.counts, evidence.counts, 1), 0)


def from_values(agents: int, cells: Ints, values: Floats) -> Evidence:
    """From values in no known order, so without Q. The pair i < j is the cell i * agents + j."""
    y = np.clip((values + 1) / 2, 0, 1)
    counts, sums, squares = (
        per_pair(np.bincount(cells, y**power, agents**2).reshape(agents, agents).astype(np.float64))
        for power in range(3)
    )
    return no_evidence(agents, regression=False)._replace(counts=counts, sums=sums, squares=squares)


def in_blocks(evidence: Evidence, lengths: Floats) -> Evidence:
    """With each block of a pair's successive values as one: their mean, which scatters no more."""
    longest = lengths.max(initial=1.0)
    return evidence._replace(
        counts=evidence.counts / lengths,
        sums=evidence.sums / lengths,
        squares=evidence.squares / lengths,
        gram=evidence.gram / longest,
        moments=evidence.moments / longest,
    )


def in_any_order(evidence: Evidence, unknown: Floats | float) -> Evidence:
    """With each Q set to a bound that holds in any order of the values, whatever the `unknown` ones were.

    The t-th squared error is (1 + 1/(t - 1)) times its share of S, the squared deviations from the final
    mean. The extra is at most S, and at most ln m + S/m for any m, since no error exceeds 1.
    """
    scatter = scatter_of(evidence) + unknown
    return evidence._replace(surprises=0.25 + scatter + np.minimum(scatter, 1 + np.log1p(scatter)))


@plain_kernel()
def pair_number(i: int, j: int, agents: int) -> int:
    return i * (2 * agents - i - 3) // 2 + j - 1


@plain_kernel()
def record_value(evidence: Evidence, pair: int, value: float) -> None:
    y = 0.0 if value < -1 else 1.0 if value > 1 else (value + 1) / 2
    count = evidence.counts[pair]
    error = y - (evidence.sums[pair] / count if count else 0.5)
    evidence.surprises[pair] += error * error
    evidence.steps[pair] += (y - evidence.lasts[pair]) ** 2 if count else 0.0
    evidence.lasts[pair] = y
    evidence.counts[pair] += 1
    evidence.sums[pair] += y
    evidence.squares[pair] += y * y


@plain_kernel()
def record_values(evidence: Evidence, pairs: Ints, values: Floats) -> None:
    for k in range(len(pairs)):
        record_value(evidence, pairs[k], values[k])


@plain_kernel()
def record_totals(evidence: Evidence, members: Ints, totals: Floats, starts: Ints, coalitions: int) -> None:
    """Coalition c has members[starts[c]:starts[c + 1]], in rising order, and they report those `totals`.

    Members' totals share noise. Whitening them projects the pair values on what the totals reveal, which
    in a pair or a triple is each value exactly.
    """
    n = evidence.agents
    for c in range(coalitions):
        first, last = starts[c], starts[c + 1]
        k = last - first
        if k < 2 or (k > 3 and len(evidence.moments) == 0):
            continue
        shared = 0.0
        for a in range(first, last):
            shared += totals[a] / (k - 1)
        weight, offset = (1 / (k - 2), 2 / (k - 1)) if k > 2 else (0.5, 0.0)
        for a in range(first, last):
            for b in range(a + 1, last):
                pair = pair_number(members[a], members[b], n)
                projection = weight * (totals[a] + totals[b] - (shared if k > 2 else 0.0))
                if k <= 3:
                    record_value(evidence, pair, projection)
                if len(evidence.moments) == 0:
                    continue
                evidence.moments[pair] += projection
                for p in range(first, last):
                    for q in range(p + 1, last):
                        overlap = (a == p) + (a == q) + (b == p) + (b == q)
                        other = pair_number(members[p], members[q], n)
                        evidence.gram[pair, other] += weight * (overlap - offset)
