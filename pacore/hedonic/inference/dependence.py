"""How many of a pair's successive values count as one, where each resembles the one before."""

from statistics import NormalDist

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.hedonic.inference.evidence import Evidence, in_any_order, in_blocks, per_pair, scatter_of

# About the chance that some pair of an independent log is taken for dependent.
_FALSE_ALARM = 1e-3
# Less scatter than this, in values from -1 to 1, is the rounding of a constant or of a fit.
_LEAST_VARIANCE = 1e-8


def block_lengths(agents: int, cells: Ints, rounds: Ints, values: Floats) -> Floats:
    """Per pair, 1 + 2 (r_1 + r_2 + ...) over its values' autocorrelations; 1 if r_1 may be chance.

    The pair i < j is the cell i * agents + j.
    """
    order = np.argsort(cells * (rounds.max(initial=0) + 1) + rounds)
    cells, values, size = cells[order], values[order], agents**2
    counts = np.bincount(cells, minlength=size)
    residuals = values - np.bincount(cells, values, size)[cells] / counts[cells]
    scatter = np.bincount(cells, residuals**2, size).astype(np.float64)
    products = residuals[1:] * residuals[:-1] * (cells[1:] == cells[:-1])
    largest = np.zeros(size)
    np.maximum.at(largest, cells[1:], products)
    lagged = np.bincount(cells[1:], products, size) - largest
    lengths, ends = np.ones(size), counts.cumsum()
    for cell in np.flatnonzero(_dependent(lagged, scatter, counts)):
        lengths[cell] = _block_length(residuals[ends[cell] - counts[cell] : ends[cell]])
    return per_pair(lengths.reshape(agents, agents))


def discounted(evidence: Evidence) -> tuple[Evidence, int]:
    """A learner's evidence in blocks, and the longest block.

    A learner keeps no history, so it knows only r_1, from von Neumann's ratio, and takes r_j to be r_1^j.
    """
    scatter = scatter_of(evidence)
    lagged = scatter - evidence.steps / 2
    dependent = _dependent(lagged - np.minimum(1, scatter / 2), scatter, evidence.counts)
    if not dependent.any():
        return evidence, 1
    lengths, r = np.ones(len(scatter)), lagged[dependent] / scatter[dependent]
    lengths[dependent] = np.minimum(np.rint((1 + r) / (1 - r)), evidence.counts[dependent])
    blocks = in_any_order(in_blocks(evidence, lengths), 0.0)
    surprises = np.where(lengths > 1, blocks.surprises, evidence.surprises)
    return blocks._replace(surprises=surprises), int(lengths.max())


def _dependent(lagged: Floats, scatter: Floats, counts: Floats | Ints) -> Bools:
    """Whether r_1 = lagged / scatter is too large for chance.

    `lagged` lacks its largest term, since two rare values may well fall side by side once.
    """
    varied = scatter > _LEAST_VARIANCE * counts
    threshold = -NormalDist().inv_cdf(_FALSE_ALARM / max(int(varied.sum()), 1))
    return varied & (lagged * np.sqrt(counts) > threshold * scatter)


def _block_length(residuals: Floats) -> int:
    count = len(residuals)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(residuals, 2 * count)) ** 2)[:count]
    correlations = covariances[1:] / covariances[0]
    clear = np.logical_and.accumulate(correlations >= 2 / np.sqrt(count))
    return round(1 + 2 * float(correlations[clear].sum()))
