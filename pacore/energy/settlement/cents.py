"""Whole cents that add up."""

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.energy.wording import money
from pacore.errors import InputError

_MOST_UNITS = 2.0**53  # beyond this, floats skip whole numbers


def rounded(amounts: Floats, digits: int = 2) -> Ints:
    """Each to the nearest cent, or other last digit, with halves away from zero as a bookkeeper has them."""
    units = np.abs(amounts) * 10**digits
    if not units.sum() < _MOST_UNITS:
        raise InputError(
            f"The bills reach {np.abs(amounts).max():.3g}, which is too much to count to the cent. Check the "
            "units of the readings and prices."
        )
    # 1.005 is a half, although its float is a little less.
    return np.asarray(np.sign(amounts) * np.floor(units.round(7) + 0.5)).astype(np.int64)


def apportioned(amounts: Floats, total: int | None = None, digits: int = 2, ties: Ints | None = None) -> Ints:
    """Whole cents that add up to `total`, which is by default the amounts' own, rounded.

    All are rounded to the nearest. What is then over or short is taken from, or given to, those that were
    nearest to going the other way, first by the rank in `ties`. Without a `total`, none moves a whole cent.
    """
    whole = rounded(amounts, digits)
    short = (int(rounded(amounts.sum(), digits)) if total is None else total) - int(whole.sum())
    step = int(np.sign(short))
    claims = (step * (amounts * 10**digits - whole)).round(7)
    order = np.lexsort((np.arange(len(whole)) if ties is None else ties, -claims))
    order = order[amounts[order] != 0] if amounts.any() else order  # who owes nothing is never charged
    np.add.at(whole, np.resize(order, abs(short)), step)
    return whole


def in_words(cents: int, currency: str | None = None) -> str:
    """Such as -1,234.50 EUR."""
    return money(cents / 100, currency)
