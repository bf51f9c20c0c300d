"""How many successive samples resemble each other. This is an estimate, and proves nothing."""

from collections.abc import Iterable

import numpy as np

from pacore.arrays import Floats

# In standard errors: independent samples pass the first figure once in a thousand times.
_DEPENDENT, _NEGLIGIBLE = 3.09, 2.0

_DAYS_IN_A_YEAR = 365.25

# One coalition that never varies, or a noisy one, can gain most in every sample while another drifts. So up
# to this many coalitions are followed too. One counts if its blocks are over this many times as long: the
# bounds have room for less, and independent samples never show as much.
MOST_FOLLOWED, _HIDDEN = 32, 4


def unmasked(length: int, of_coalitions: Iterable[int]) -> int:
    """The block length of the largest gains, unless they hide a coalition with far longer blocks."""
    longest = max(of_coalitions, default=1)
    return longest if longest > _HIDDEN * length else length


def block_length(gains: Floats, days: Floats | None = None, least: int = 1) -> int:
    """1 + 2 (r_1 + r_2 + ...), for the autocorrelations r_j of the gains' ranks; 1 if r_1 may be chance.

    `days` takes out the seasons. Blocks hold `least` samples or more.
    """
    length = _correlation_time(gains, days)
    if least == 1:
        return length
    # A daily cycle ends the sum within hours, and would hide that one day resembles the next.
    starts = np.arange(0, len(gains), least)
    daily = np.maximum.reduceat(gains, starts)
    return max(length, least * _correlation_time(daily, None if days is None else days[starts]))


def _correlation_time(gains: Floats, days: Floats | None) -> int:
    count = len(gains)
    _, inverse, ties = np.unique(gains, return_inverse=True, return_counts=True)
    if len(ties) < 2:
        return 1
    ranks = (np.cumsum(ties) - ties / 2)[inverse]
    # The seasons leave the ranks, not the gains: that would turn tied gains into a smooth curve.
    ranks = ranks - (ranks.mean() if days is None else _seasons(ranks, days))
    products = np.fft.irfft(np.abs(np.fft.rfft(ranks, 2 * count)) ** 2)[:count]
    if products[1] <= products[0] * _DEPENDENT / np.sqrt(count):
        return 1
    correlations = products[1:] / products[0]
    negligible = np.append(correlations < _NEGLIGIBLE / np.sqrt(count), True)
    return round(1 + 2 * float(correlations[: np.argmax(negligible)].sum()))


def _seasons(values: Floats, days: Floats) -> Floats:
    """The least-squares fit of a constant and two yearly harmonics."""
    angles = 2 * np.pi * np.outer(days, [1, 2]) / _DAYS_IN_A_YEAR
    basis = np.column_stack([np.ones(len(days)), np.cos(angles), np.sin(angles)])
    return np.asarray(basis @ np.linalg.lstsq(basis, values)[0])
