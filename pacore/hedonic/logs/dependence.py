"""How many of a pair's successive values count as one, where each resembles the one before."""

from statistics import NormalDist

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.hedonic.inference.evidence import per_pair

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
    scatter = np.bincount(cells, residuals**2, size)
    products = residuals[1:] * residuals[:-1] * (cells[1:] == cells[:-1])
    # Without its largest term, since two rare values may well fall side by side once.
    largest = np.zeros(size)
    np.maximum.at(largest, cells[1:], products)
    lagged = np.bincount(cells[1:], products, size) - largest
    varied = scatter > _LEAST_VARIANCE * counts
    threshold = -NormalDist().inv_cdf(_FALSE_ALARM / max(int(varied.sum()), 1))
    lengths, ends = np.ones(size), counts.cumsum()
    for cell in np.flatnonzero(varied & (lagged * np.sqrt(counts) > threshold * scatter)):
        lengths[cell] = _block_length(residuals[ends[cell] - counts[cell] : ends[cell]])
    return per_pair(lengths.reshape(agents, agents))


def _block_length(residuals: Floats) -> int:
    count = len(residuals)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(residuals, 2 * count)) ** 2)[:count]
    correlations = covariances[1:] / covariances[0]
    clear = np.logical_and.accumulate(correlations >= 2 / np.sqrt(count))
    return round(1 + 2 * float(correlations[clear].sum()))
