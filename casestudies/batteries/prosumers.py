"""Prosumers made from measured homes, and their made-up batteries."""

import numpy as np

from casestudies.batteries.dispatch import Battery, Day
from casestudies.homes.wheel import Homes

SELL = 0.05  # per kWh; the data have no feed-in price
HOURS = 24


def batteries(prosumers: int) -> tuple[Battery, ...]:
    """Two of every five have one, of 4 to 10 kWh, 2 to 4 kW, and 90% to 95% efficiency each way."""
    return tuple(
        Battery(i, 4 + i % 7, 2 + i % 3, 0.9 + 0.01 * (i % 6)) for i in range(prosumers) if i % 5 < 2
    )


def community(homes: Homes, prosumers: int) -> tuple[list[str], list[Day]]:
    """The names, and the days in their order.

    The homes come first as they were measured. Each then appears again without panels, and with the load that
    it had a week earlier; for the first week, with that of the last.
    """
    repeats, own = np.divmod(np.arange(prosumers), len(homes.names))
    loads = [
        np.roll(homes.load[:, home], 7 * HOURS * repeat) for repeat, home in zip(repeats, own, strict=True)
    ]
    net = np.column_stack(loads) - homes.pv[:, own] * (repeats == 0)
    names = [homes.names[home] + "'" * repeat for repeat, home in zip(repeats.tolist(), own, strict=True)]
    days = zip(net.reshape(-1, HOURS, prosumers), homes.buy.reshape(-1, HOURS), strict=True)
    return names, [Day(hours, buy, SELL, batteries(prosumers)) for hours, buy in days]
