"""A market's inputs on one time axis, with members matched by name."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.energy.market.frames import has_times
from pacore.energy.market.inputs import Reader, array_hash, by_member, content_hash, numbers
from pacore.energy.market.intervals import Intervals, Times
from pacore.energy.market.model import METERS, PRICES, Origin
from pacore.energy.market.terms import Member, enrolled_on
from pacore.errors import InputError, listing
from pacore.files import Calendar, Readings, account, common_step, join_intervals, member_columns, name_key


@dataclass(frozen=True)
class Inputs:
    """As they were read: NaN marks what is missing."""

    origin: Origin
    members: tuple[str, ...]
    positions: Floats  # (intervals, members)
    prices: dict[str, Floats]  # by role, each (intervals, 1), (1, members) or (intervals, members)
    plant: Floats | None
    periods: Ints
    calendar: Calendar
    clock: Times | None = None
    starts: Times | None = None
    absolute: bool = False
    extents: str = ""
    read: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_inputs(origin: Origin, given: Mapping[str, Any], reader: Reader, *, only_listed: bool) -> Inputs:
    meters = [given[role] for role in METERS[origin.kind] if role in given]
    if reader.times is None and not any(
        isinstance(each, str | os.PathLike | Readings) or has_times(each) for each in meters
    ):
        return _undated(origin, given, reader)
    return _dated(origin, given, reader, only_listed)


def intervals_of(read: Inputs, roster: Sequence[Member]) -> Intervals:
    """The inputs with each member's own prices and dates. Their positions are changed in place."""
    count = len(read.positions)
    buy, common_sell = (read.prices[role] for role in PRICES[read.origin.kind])
    if read.origin.kind == "aggregation":
        common_sell = -common_sell
    buy = _with_own(buy, [member.buy for member in roster])
    sell = _with_own(common_sell, [member.sell for member in roster])
    bonus = read.prices.get("bonus", np.zeros((count, 1)))
    plant_sell = np.broadcast_to(common_sell.mean(axis=1), count)

    enrolled = _enrolled(read.clock, roster)
    unpriced = enrolled & (np.isnan(buy) | np.isnan(sell) | np.isnan(bonus))
    missing = (enrolled & np.isnan(read.positions)) | unpriced
    np.copyto(read.positions, 0.0, where=missing | ~enrolled)
    plant_missing = np.zeros(count, bool) if read.plant is None else np.isnan(read.plant + plant_sell)
    return Intervals(
        positions=read.positions,
        enrolled=enrolled,
        missing=missing,
        buy=np.nan_to_num(buy),
        sell=np.nan_to_num(sell),
        bonus=np.nan_to_num(bonus[:, 0]),
        # What an inverter draws at night is no demand of a member's.
        plant=None if read.plant is None else np.where(plant_missing, 0.0, np.maximum(read.plant, 0.0)),
        plant_sell=np.nan_to_num(plant_sell),
        plant_missing=plant_missing,
        priced=unpriced.sum(axis=1) == 0,
        periods=read.periods,
        clock=read.clock,
        starts=read.starts,
        absolute=read.absolute,
    )


def _with_own(common: Floats, own: Sequence[float | None]) -> Floats:
    """The prices with each member's own in place of the common one, in the smallest shape that holds them."""
    if any(price is not None for price in own):
        flat = np.array(own, dtype=np.float64)[None]
        common = np.where(np.isnan(flat), common[:1] if (common == common[:1]).all() else common, flat)
    return common[:, :1] if (common == common[:, :1]).all() else common


def _enrolled(clock: Times | None, roster: Sequence[Member]) -> Bools:
    if clock is None or not any(member.joined or member.left for member in roster):
        return np.ones((1, 1), dtype=bool)
    return enrolled_on(clock, roster)


def _dated(origin: Origin, given: Mapping[str, Any], reader: Reader, only_listed: bool) -> Inputs:
    first, second = METERS[origin.kind]
    meters = {first: _meters(reader, given[first], first, only_listed)}
    members = meters[first].members
    if second in given:
        meters[second] = _meters(reader, given[second], second, only_listed, origin.partial_pv)
        columns = _places(meters[second], meters[first], second, origin.partial_pv)
    data = {role: content_hash(each, named=True) for role, each in meters.items()}
    files: dict[str, Readings | float] = dict(meters)
    if "plant" in given:
        files["plant"] = plants = reader.meters(given["plant"], "plant")
        meters["plant"] = replace(plants, members=("plant",), values=plants.values.sum(axis=1, keepdims=True))
        data["plant"] = content_hash(meters["plant"], named=False)

    flat = _flat_prices(origin, given, members)
    prices = {
        role: reader.price(given[role], role, None if role == "bonus" else members)
        for role in (*PRICES[origin.kind], "bonus")
        if role in given and role not in flat
    }
    data |= {
        role: content_hash(each, named=False) for role, each in prices.items() if isinstance(each, Readings)
    }
    data |= {role: array_hash(list(map(name_key, members)), each) for role, each in flat.items()}
    files |= prices
    constants = {role: each for role, each in prices.items() if isinstance(each, float)}

    joined = join_intervals(meters, prices, origin.period)
    positions = np.array(joined.series[first], order="C")
    if second in given:
        in_order = columns == list(range(len(members)))
        positions[:, slice(None) if in_order else columns] -= joined.series[second]
    if origin.kind == "aggregation":
        positions = 0.0 - positions
    return Inputs(
        replace(origin, data=data, prices=constants, interval_seconds=common_step(list(meters.values()))),
        members,
        positions,
        {role: each.reshape(len(positions), -1) for role, each in joined.prices.items()} | flat,
        joined.series["plant"][:, 0] if "plant" in given else None,
        joined.periods,
        joined.calendar,
        joined.clock,
        joined.starts,
        meters[first].absolute,
        joined.extents,
        {
            role: account(each)
            for role, each in files.items()
            if isinstance(each, Readings) and each.provenance
        },
    )


def _meters(reader: Reader, given: Any, role: str, only_listed: bool, partial: bool = False) -> Readings:
    """If the file is `partial`, an empty column means no panels, unless she is known to have some."""
    if only_listed and reader.members is not None:
        return reader.meters(given, role, reader.members)
    try:
        found = reader.meters(given, role)
    except InputError as error:
        if reader.members is None or "--members" not in str(error):
            raise
        return reader.meters(given, role, reader.members)  # the table settles which columns are members
    left_out = {
        name_key(title): why for file in found.provenance for title, why in file.layout.left_out.items()
    }
    listed = [
        name for name in reader.members or () if not (partial and left_out.get(name_key(name)) == "empty")
    ]
    if wanted := [name for name in (*listed, *reader.known.get(role, ())) if name_key(name) in left_out]:
        return reader.meters(given, role, (*found.members, *wanted))
    return found


def _places(second: Readings, first: Readings, role: str, partial: bool) -> list[int]:
    """Where each member of the second file stands in the first. Members without panels may be absent."""
    place = {name_key(name): i for i, name in enumerate(first.members)}
    owners = list(map(name_key, second.members))
    if role != "pv" or not set(owners) < set(place):
        return member_columns(first, second)
    if not partial:
        others = [first.members[place[key]] for key in place if key not in set(owners)]
        raise InputError(
            f"The members differ between files: only {first.source} has {listing(others)}. If they generate "
            f"nothing, say so with --partial-pv; otherwise add them to {second.source}."
        )
    return [place[key] for key in owners]


def _flat_prices(origin: Origin, given: Mapping[str, Any], members: Sequence[str]) -> dict[str, Floats]:
    found = {role: by_member(given[role], role, members) for role in PRICES[origin.kind]}
    return {role: each[None] for role, each in found.items() if each is not None}


def _undated(origin: Origin, given: Mapping[str, Any], reader: Reader) -> Inputs:
    meters = {role: numbers(given[role], role) for role in METERS[origin.kind] if role in given}
    shape = next(iter(meters.values())).shape
    if len(shape) != 3 or 0 in shape or any(each.shape != shape for each in meters.values()):
        shapes = " and ".join(f"{role} has shape {each.shape}" for role, each in meters.items())
        raise InputError(f"{shapes}; give each as (periods, intervals, members), or give times=.")
    (periods, length, count), members = shape, reader.names(shape[2], METERS[origin.kind][0])
    flat = _flat_prices(origin, given, members)
    arrays = {role: numbers(each, role) for role, each in given.items() if role not in meters | flat}
    for role, values in (meters | arrays).items():
        allowed = [(), shape[1:2], shape[:2]] + ([shape] if role in PRICES[origin.kind] else [])
        if role in arrays and values.shape not in allowed:
            raise InputError(
                f"{role} has shape {values.shape}; give one number, {shape[1:2]} or {shape[:2]}."
            )
        if np.isnan(values).any():
            raise InputError(f"{role} has NaN; leave those periods out, or give times= to have that done.")
    series = {
        role: (each if each.ndim == 3 else np.broadcast_to(each, shape[:2])).reshape(periods * length, -1)
        for role, each in arrays.items()
    }
    data = {role: array_hash(list(members), each) for role, each in (meters | flat).items()}
    data |= {
        role: array_hash(list(members) if arrays[role].ndim == 3 else [""], each)
        for role, each in series.items()
        if arrays[role].ndim
    }
    if "forecast" in meters:
        positions = meters["forecast"] - meters["actual"]
    else:
        positions = meters["load"] - meters.get("pv", 0.0)
    never = np.full(periods, np.datetime64("NaT", "s"))
    return Inputs(
        replace(origin, data=data, prices={role: float(arrays[role]) for role in series if role not in data}),
        members,
        positions.reshape(-1, count),
        {role: each for role, each in series.items() if role != "plant"} | flat,
        series["plant"][:, 0] if "plant" in series else None,
        np.repeat(np.arange(periods), length),
        Calendar(never, never, np.ones(periods, dtype=bool)),
    )
