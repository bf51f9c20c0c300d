"""The markets behind the certificates in format-1/, which release 0.1.0 saved."""

import numpy as np

from pacore import energy
from tests.energy.plain import span


def _market(times, members, period="day", blank=None, growth=1):
    load, pv = np.random.RandomState(0).gamma(2, 0.5, (2, len(times), members)).round(3) * growth
    if blank is not None:
        load[blank, 0] = np.nan
    return energy.community(load, pv, 0.3, 0.1, times=times, period=period)


def gaps():
    """Two winters and one summer, with every ninth day blank. Shares, with the user's own beside them."""
    times = span("2022-10-01", "2024-03-31")
    return _market(times, 4, blank=np.arange(len(times)) % 9 == 4)


def hours():
    """The second half has no nights, so the scope is smaller than the data. Zeta, on private samples."""
    times = span("2023-03-01", "2023-03-24", "h")
    number = np.arange(len(times))
    return _market(times, 3, "hour", (number % 24 < 3) & (number >= 24 * 12))


def growth():
    """The second year breaks the backtest. Affine, under the fractional search."""
    times = span("2022-01-01", "2023-06-30")
    return _market(times, 3, growth=np.where(np.arange(len(times)) < 365, 1, 10)[:, None])
