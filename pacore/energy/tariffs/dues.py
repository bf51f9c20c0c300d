"""The yearly fee, charged by the day."""

import numpy as np

from pacore.arrays import Floats
from pacore.energy.market import Market, Times
from pacore.energy.market.terms import enrolled_on

_YEARS = {"hour": 1 / (365 * 24), "day": 1 / 365, "week": 7 / 365, "month": 1 / 12}


def fees(market: Market, days: Times | None = None) -> Floats:
    """What each member owes for these days, or for the market's. A calendar year costs exactly the fee."""
    if market.intervals.clock is None:
        return np.full(len(market.members), market.terms.fee * len(market) * _YEARS[market.period])
    days = market.days if days is None else days
    years = days.astype("datetime64[Y]")
    lengths = (years + np.timedelta64(1, "Y")).astype("datetime64[D]") - years
    return np.asarray(
        market.terms.fee * (np.timedelta64(1, "D") / lengths) @ enrolled_on(days, market.roster)
    )
