"""One meter or price input, from a file, a frame, an array or a number."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import MAX_VALUE, Floats, as_floats, per_agent
from pacore.coalitions import agent_names
from pacore.energy.market.frames import Unpacked, has_times
from pacore.energy.market.intervals import Times
from pacore.errors import InputError
from pacore.files import (
    Readings,
    ReadOptions,
    as_seconds,
    name_key,
    read_allocation,
    read_meters,
    read_prices,
)
from pacore.games.fingerprint import digest
from pacore.labels import is_frame, labelled
from pacore.saving import FilePath

Meters = FilePath | Readings | ArrayLike  # or a frame
Price = float | FilePath | Readings | ArrayLike | Mapping[str, float]


@dataclass(frozen=True)
class Reader:
    """`times` and `members` label the rows and columns of arrays. Files and frames label their own."""

    options: ReadOptions
    times: ArrayLike | None = None
    members: tuple[str, ...] | None = None
    known: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by role: members even if left blank

    def meters(self, given: Meters, role: str, only: Sequence[str] | None = None) -> Readings:
        """`only` names the members to read, whatever else a file holds."""
        if isinstance(given, Readings):
            return given
        if isinstance(given, str | os.PathLike):
            meaning = "pv" if role == "plant" else role
            return read_meters(given, self.options.for_role(role), meaning, members=only)
        frame = Unpacked.of(given, role)
        values = numbers(frame.values, role)
        if role == "plant" and values.ndim == 1:
            values = values[:, None]
        if values.ndim != 2:
            raise InputError(f"{role} has shape {values.shape}; with times=, give (intervals, members).")
        labeller = replace(self, members=frame.columns) if frame.columns or role == "plant" else self
        readings = self._dated(frame, values, labeller.names(values.shape[1], role), role)
        if only is None or frame.columns is None:
            return readings
        wanted = set(map(name_key, only))
        kept = [j for j, name in enumerate(readings.members) if name_key(name) in wanted]
        return replace(readings, members=tuple(readings.members[j] for j in kept), values=values[:, kept])

    def price(self, given: Price, role: str, members: Sequence[str] | None = None) -> float | Readings:
        """One price or one series. Given `members`, there may be a series for each of them."""
        if isinstance(given, Readings):
            return given
        if isinstance(given, str | os.PathLike):
            return read_prices(given, self.options, role, members=members)
        frame = Unpacked.of(given, role)
        values = numbers(frame.values, role)
        if not values.ndim:
            return read_prices(float(values), role=role)
        if values.ndim == 1 or values.shape[1:] == (1,):
            return self._dated(frame, values.reshape(-1, 1), (role,), role)
        if members is None or values.ndim > 2 or (frame.columns is None and values.shape[1] != len(members)):
            each = "" if members is None else ", or (intervals, members)"
            raise InputError(f"{role} has shape {values.shape}; give one price, one per interval{each}.")
        return replace(self._dated(frame, values, frame.columns or tuple(members), role), per_member=True)

    def names(self, columns: int, role: str) -> tuple[str, ...]:
        if self.members is not None and len(self.members) != columns:
            raise InputError(
                f"{role} has {columns} columns without names, and members= gives {len(self.members)} names. "
                "Name every member in the columns' order, or give a frame."
            )
        return agent_names(self.members, columns)

    def _dated(self, frame: Unpacked, values: Floats, members: tuple[str, ...], role: str) -> Readings:
        starts = _times(self.times if frame.starts is None else frame.starts, role)
        if len(values) != len(starts):
            raise InputError(f"{role} has {len(values)} rows for {len(starts)} times; give one row per time.")
        clock = starts if frame.clock is None else frame.clock
        absolute = frame.clock is not None
        return Readings(members, starts, clock, np.diff(starts).min(), values, absolute, source=role)


def by_member(given: object, role: str, members: Sequence[str]) -> Floats | None:
    """One flat price per member, if `given` is a mapping or a series labelled by their names."""
    if not isinstance(given, Mapping) and (is_frame(given) or not hasattr(given, "iloc") or has_times(given)):
        return None
    return None if labelled(given, role, members) is None else per_agent(given, members, role)  # type: ignore[arg-type]


def read_keys(path: FilePath, members: tuple[str, ...], options: ReadOptions) -> Floats:
    """The shares in a table or JSON file. Of the meters' options, only those about any table apply."""
    named = (each if each and "=" in each else None for each in (options.column, options.sheet))
    plain = ReadOptions(options.decimal, column=next(named), sheet=next(named)).for_role("keys")
    given = read_allocation(path, members, plain, keys=True)
    if given.shares is None or (given.allocation is not None and given.allocation.any()):
        raise InputError(f"{path} gives fixed amounts; give each member's share of the saving alone.")
    return given.shares


def numbers(given: object, role: str) -> Floats:
    """A caller's array. NaN is a missing reading."""
    values = as_floats(given, role)  # type: ignore[arg-type]
    if (huge := (values > MAX_VALUE) | (values < -MAX_VALUE)).any():
        place = [int(i) for i in np.argwhere(huge)[0]]
        raise InputError(f"{role}{place} is {values[tuple(place)]}; give a finite number, or NaN if missing.")
    return values


def _times(given: ArrayLike | None, role: str) -> Times:
    if given is None:
        raise InputError(f"{role} is an array beside dated inputs; give the start of each row as times=.")
    try:
        if np.asarray(given).dtype.kind not in "MUO":
            raise TypeError("they are plain numbers")
        times: Times = np.asarray(given).astype("datetime64[s]")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"times must be dates with times of day, such as 2024-03-01T12:00 ({error})."
        ) from None
    steps = np.diff(as_seconds(times.ravel()))
    if times.ndim != 1 or len(times) < 2 or np.isnat(times).any() or steps.min() <= 0:
        raise InputError("times must be two or more interval starts that rise; sort them, and repeat none.")
    if (steps % steps.min()).any() or 86400 % steps.min():
        raise InputError("times must have one step that divides a day, such as an hour; gaps are allowed.")
    return times


def content_hash(readings: Readings, *, named: bool) -> str:
    """Equal for the same readings however they were saved, and with the members in any order."""
    keys = [name_key(name) for name in readings.members] if named or readings.per_member else [""]
    rows = ~np.isnan(readings.values).all(axis=1)
    times = np.stack([as_seconds(readings.starts), as_seconds(readings.clock)])[:, rows]
    return array_hash(
        keys, readings.values if rows.all() else readings.values[rows], times.astype(np.float64)
    )


def array_hash(members: list[str], values: Floats, *more: Floats) -> str:
    """`values` has one entry per member along its last axis."""
    canonical = np.take(values, np.argsort(members), axis=-1)
    canonical += 0.0  # which turns -0.0 into 0.0
    canonical[np.isnan(canonical)] = np.inf
    return f"blake3:{digest(json.dumps([sorted(members), values.shape]), canonical, *more).hex()}"
