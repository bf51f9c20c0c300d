"""How many successive samples resemble each other. This is an estimate, and proves nothing."""

import numpy as np

from pacore.arrays import Floats, Ints

# In standard errors: independent samples pass the first figure once in a thousand times.
_DEPENDENT, _NEGLIGIBLE = 3.09, 2.0

_DAYS_IN_A_YEAR = 365.25

# One coalition that never varies, or a noisy one, can gain most in every sample while another drifts. So up
# to this many coalitions are followed too. One counts if its blocks are over this many times as long: the
# bounds have room for less, and independent samples never show as much.
MOST_FOLLOWED, _HIDDEN = 32, 4


def block_length(gains: Floats, days: Floats | None = None, least: int = 1) -> int:
    """1 + 2 (r_1 + r_2 + ...), for the autocorrelations r_j of the gains' ranks; 1 if r_1 may be chance.

    `gains` is each sample's largest gain, or that and a further row for each coalition that is followed.
    `days` takes out the seasons. Blocks hold `least` samples or more.
    """
    series = np.atleast_2d(gains)
    lengths = _correlation_times(series, days)
    if least > 1:  # a daily cycle ends the sum within hours, and would hide that one day resembles the next
        starts = np.arange(0, series.shape[1], least)
        daily = np.maximum.reduceat(series, starts, axis=1)
        lengths = np.maximum(
            lengths, least * _correlation_times(daily, None if days is None else days[starts])
        )
    return int(lengths.max() if lengths.max() > _HIDDEN * lengths[0] else lengths[0])


def _correlation_times(series: Floats, days: Floats | None) -> Ints:
    count, ranks = series.shape[1], _ranks(series)
    lengths, varies = np.ones(len(series), dtype=np.int64), ranks.any(axis=1)
    if (
        days is not None
    ):  # the seasons leave the ranks, not the gains: that would turn ties into a smooth curve
        ranks = ranks - _seasons(ranks, days)
    neighbours, squares = (
        np.einsum("sk,sk->s", ranks[:, 1:], ranks[:, :-1]),
        np.einsum("sk,sk->s", ranks, ranks),
    )
    for row in np.flatnonzero(varies & (neighbours > squares * _DEPENDENT / np.sqrt(count))):
        correlations = np.fft.irfft(np.abs(np.fft.rfft(ranks[row], 2 * count)) ** 2)[1:count] / squares[row]
        negligible = np.append(correlations < _NEGLIGIBLE / np.sqrt(count), True)
        lengths[row] = round(1 + 2 * float(correlations[: np.argmax(negligible)].sum()))
    return lengths


def _ranks(series: Floats) -> Floats:
    """Within each row, about a mean of 0. Ties get the mean of their places."""
    order, places = np.argsort(series, axis=1), np.arange(series.shape[1])
    rising, starts = np.take_along_axis(series, order, axis=1), np.ones(series.shape, dtype=np.bool_)
    starts[:, 1:] = rising[:, 1:] != rising[:, :-1]
    below = np.maximum.accumulate(starts * places, axis=1)
    above = np.maximum.accumulate(np.roll(starts, -1, axis=1)[:, ::-1] * places, axis=1)[:, ::-1]
    ranks = np.empty(series.shape)
    np.put_along_axis(ranks, order, (below - above) / 2, axis=1)
    return ranks


def _seasons(series: Floats, days: Floats) -> Floats:
    """Each row's least-squares fit of a constant and two yearly harmonics."""
    angles = 2 * np.pi * np.outer(days, [1, 2]) / _DAYS_IN_A_YEAR
    basis = np.column_stack([np.ones(len(days)), np.cos(angles), np.sin(angles)])
    return np.asarray(basis @ np.linalg.lstsq(basis, series.T)[0]).T
