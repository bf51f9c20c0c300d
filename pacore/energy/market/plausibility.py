"""Prices that are plainly swapped, or in different units."""

import numpy as np

from pacore.energy.market.model import Market, spread
from pacore.errors import InputError

_MOSTLY = 0.75  # spot prices put sell above buy now and then, but never this often
_OTHER_UNIT = 20.0  # cents are 100 times euros, and no real price is this many times another


def check_prices(market: Market) -> None:
    every = market.intervals
    if not every.priced.any():
        return
    buy, sell = (
        np.broadcast_to(np.median(each, axis=1), len(every))[every.priced] for each in (every.buy, every.sell)
    )
    bonus = every.bonus[every.priced]
    if (losing := spread(buy + bonus, sell) < 0).mean() > _MOSTLY:
        t = int(losing.argmax())
        fault = (
            f"the sell price {sell[t]:g} is above the buy price {buy[t]:g}"
            if market.origin.kind == "community"
            else f"the penalties for shortfall ({buy[t]:g}) and surplus ({-sell[t]:g}) add up to less than 0"
        )
        raise InputError(
            f"At {_place(market, int(np.flatnonzero(every.priced)[t]))} {fault}, so sharing would lose "
            f"money; that is so in {losing.sum():,} of {len(losing):,} intervals. Check the prices' "
            "order, signs and units."
        )

    usual = float(np.abs(buy).mean())
    amounts = {"--price": market.terms.price, "--bonus": float(np.abs(bonus).mean())}
    for name, member in zip(market.members, market.roster, strict=True):
        amounts |= {f"The buy price of {name}": member.buy, f"The sell price of {name}": member.sell}
    for name, amount in amounts.items():
        if amount is not None and abs(amount) > _OTHER_UNIT * usual > 0:
            raise InputError(
                f"{name} is {amount:g}, where members buy at about {usual:.3g} per kWh. Give all prices in "
                "one unit, such as 0.15 for 15 cents."
            )
    price, floor = market.terms.price, float(np.median(sell))
    if price is not None and 0 < _OTHER_UNIT * price < floor:
        raise InputError(
            f"--price is {price:g}, where members sell at about {floor:.3g} per kWh. Give all prices in one "
            "unit, such as 0.15 for 15 cents."
        )


def _place(market: Market, interval: int) -> str:
    every = market.intervals
    if every.clock is not None:
        return str(every.clock[interval].astype("datetime64[m]")).replace("T", " ")
    period = every.periods[interval]
    return f"interval {interval - np.searchsorted(every.periods, period) + 1} of {market.period} {period + 1}"
