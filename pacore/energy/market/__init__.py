"""A market: who has how much energy in each interval, at which outside prices, and on what terms.

- `inputs`, `frames`: one meter or price, from a file, a frame, an array or a number
- `terms`: the tariff in use, and what is known of each member
- `members`: the table that says so
- `intervals`: all readings and prices on one time axis
- `model`: `Market`, which cuts them into periods
- `joining`, `plausibility`: from the inputs to the intervals, and what is refused on the way
- `building`: `community` and `aggregation`
"""

from pacore.energy.market.building import aggregation, community, market_of
from pacore.energy.market.inputs import Reader, content_hash, read_keys
from pacore.energy.market.intervals import Intervals, Times
from pacore.energy.market.model import EXTRAS, METERS, PERIODS, PRICES, Market, Origin
from pacore.energy.market.terms import ALLOCATIONS, Battery, Member, Terms

__all__ = [
    "ALLOCATIONS",
    "EXTRAS",
    "METERS",
    "PERIODS",
    "PRICES",
    "Battery",
    "Intervals",
    "Market",
    "Member",
    "Origin",
    "Reader",
    "Terms",
    "Times",
    "aggregation",
    "community",
    "content_hash",
    "market_of",
    "read_keys",
]
