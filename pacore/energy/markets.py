"""The two markets. Each is one netting game: what differs is the net position q and the weight w."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import Floats
from pacore.coalitions import agent_names
from pacore.energy.inputs import Meters, Price, Reader, array_hash, content_hash, numbers
from pacore.energy.market import METERS, PERIODS, PRICES, Market, Origin
from pacore.errors import InputError, check_choice, listing
from pacore.files import Readings, ReadOptions, common_step, join_periods
from pacore.files.names import name_key
from pacore.files.options import DEFAULTS
from pacore_solvers.program import EPSILON


def community(
    load: Meters,
    pv: Meters | None,
    buy: Price,
    sell: Price,
    *,
    period: str = "day",
    partial_pv: bool = False,
    times: ArrayLike | None = None,
    members: Iterable[str] | None = None,
    options: ReadOptions = DEFAULTS,
) -> Market:
    """Members who net each other's load and generation, saving `buy` - `sell` on each kWh.

    Meters are files, or arrays of (intervals, members) with `times`, or undated arrays of (periods,
    intervals, members). A price is a number, a file, or an array with one entry per interval.
    `partial_pv` says that members who are absent from the PV file generate nothing.
    """
    inputs = {"load": load, "pv": pv, "buy": buy, "sell": sell}
    reader = Reader(options, times, None if members is None else tuple(members))
    return market_of("community", inputs, reader, period, partial_pv)


def aggregation(
    actual: Meters,
    forecast: Meters,
    shortfall: Price,
    surplus: Price,
    *,
    period: str = "day",
    times: ArrayLike | None = None,
    members: Iterable[str] | None = None,
    options: ReadOptions = DEFAULTS,
) -> Market:
    """Producers who net each other's forecast errors, saving both penalties. Inputs are as in `community`."""
    inputs = {"actual": actual, "forecast": forecast, "shortfall": shortfall, "surplus": surplus}
    return market_of(
        "aggregation", inputs, Reader(options, times, None if members is None else tuple(members)), period
    )


def market_of(
    kind: str,
    inputs: Mapping[str, Meters | Price | None],
    reader: Reader,
    period: str,
    partial_pv: bool = False,
) -> Market:
    """`inputs` are named as the command's options."""
    check_choice("The period", period, PERIODS)
    given = {role: each for role, each in inputs.items() if each is not None}
    if absent := [role for role in (*METERS[kind], *PRICES[kind]) if role not in given and role != "pv"]:
        raise InputError(f"The {kind} needs {listing([f'--{role}' for role in absent])}; give each.")
    origin = Origin(kind, period, {}, {}, bool(partial_pv) and "pv" in given, reading=reader.options)
    labelled = any(isinstance(given.get(role), str | os.PathLike | Readings) for role in METERS[kind])
    market = (_dated if labelled or reader.times is not None else _undated)(origin, given, reader)
    if len(market.members) < 2:
        raise InputError(
            f"The data have one member ({market.members[0]}), who has nobody to net with. Give a column per "
            "member, or a folder with one export per member."
        )
    return market


def _dated(origin: Origin, given: Mapping[str, Meters | Price], reader: Reader) -> Market:
    meters = {role: reader.meters(given[role], role) for role in METERS[origin.kind] if role in given}
    prices = {role: reader.price(given[role], role) for role in PRICES[origin.kind]}
    data = {
        role: content_hash(each, named=role in meters)
        for role, each in (meters | prices).items()
        if isinstance(each, Readings)
    }
    if "pv" in meters:
        meters["pv"] = _for_everyone(meters["pv"], meters["load"], origin.partial_pv)
    joined = join_periods(meters, prices, origin.period)
    constants = {role: each for role, each in prices.items() if isinstance(each, float)}
    return Market(
        replace(origin, data=data, prices=constants, interval_seconds=common_step(list(meters.values()))),
        joined.members,
        _positions(joined.series),
        _weights(joined.prices, lambda t: str(joined.clock[t].astype("datetime64[m]")).replace("T", " ")),
        joined.offsets,
        joined.first,
        joined.last,
        joined.left_out,
    )


def _undated(origin: Origin, given: Mapping[str, Meters | Price], reader: Reader) -> Market:
    arrays = {role: numbers(each, role) for role, each in given.items()}
    meters = {role: arrays[role] for role in METERS[origin.kind] if role in arrays}
    shape = next(iter(meters.values())).shape
    if len(shape) != 3 or 0 in shape or any(each.shape != shape for each in meters.values()):
        shapes = " and ".join(f"{role} has shape {each.shape}" for role, each in meters.items())
        raise InputError(f"{shapes}; give each as (periods, intervals, members), or give times=.")
    for role, values in arrays.items():
        if role not in meters and values.shape not in ((), shape[1:2], shape[:2]):
            raise InputError(f"{role} has shape {values.shape}; give one price, {shape[1:2]} or {shape[:2]}.")
        if np.isnan(values).any():
            raise InputError(f"{role} has NaN; leave those periods out, or give times= to have that done.")
    (periods, intervals, count), members = shape, agent_names(reader.members, shape[2])
    prices = {role: np.broadcast_to(arrays[role], shape[:2]).ravel() for role in PRICES[origin.kind]}
    data = {role: array_hash(list(members), each) for role, each in meters.items()}
    data |= {role: array_hash([""], each[:, None]) for role, each in prices.items() if arrays[role].ndim}
    return Market(
        replace(origin, data=data, prices={role: float(arrays[role]) for role in prices if role not in data}),
        members,
        _positions(meters).reshape(-1, count),
        _weights(prices, lambda t: f"interval {t % intervals + 1} of {origin.period} {t // intervals + 1}"),
        intervals * np.arange(periods + 1),
        None,
        None,
    )


def _for_everyone(pv: Readings, load: Readings, partial: bool) -> Readings:
    """Zeros for members without panels. A name that only the PV file has is left for the join to refuse."""
    owners = set(map(name_key, pv.members))
    others = [name for name in load.members if name_key(name) not in owners]
    if not others or (not partial and not owners <= set(map(name_key, load.members))):
        return pv
    if not partial:
        raise InputError(
            f"The members differ between files: only {load.source} has {listing(others)}. If they generate "
            f"nothing, say so with --partial-pv; otherwise add them to {pv.source}."
        )
    values = np.hstack([pv.values, np.zeros((len(pv.values), len(others)))])
    return replace(pv, members=(*pv.members, *others), values=values)


def _positions(series: Mapping[str, Floats]) -> Floats:
    if "forecast" in series:
        return series["forecast"] - series["actual"]
    return series["load"] - series.get("pv", 0.0)


def _weights(prices: Mapping[str, Floats], name_of: Callable[[int], str]) -> Floats:
    """What netting one kWh saves. Below 0, a group's value would not be concave, and no bound would hold."""
    one, other = prices.values()
    weights = one - other if "buy" in prices else one + other
    # 5.1 cents and 0.051 are the same price, though not the same float.
    if (negative := weights < -4 * EPSILON * np.abs(one)).any():
        t = int(negative.argmax())
        fault = (
            f"the sell price {other[t]:g} is above the buy price {one[t]:g}"
            if "buy" in prices
            else f"the penalties for shortfall ({one[t]:g}) and surplus ({other[t]:g}) add up to less than 0"
        )
        raise InputError(
            f"At {name_of(t)} {fault}, so netting would lose money; that is so in {negative.sum():,} of "
            f"{len(weights):,} intervals. Check the prices' order, signs and units."
        )
    return np.maximum(weights, 0.0)
