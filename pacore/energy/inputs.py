"""One meter or price input, from a file, an array or a number."""

import json
import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import MAX_VALUE, Floats, as_floats
from pacore.coalitions import agent_names
from pacore.energy.market import Times
from pacore.errors import InputError
from pacore.files import Readings, ReadOptions, as_seconds, read_allocation, read_meters, read_prices
from pacore.files.names import name_key
from pacore.games.fingerprint import digest
from pacore.saving import FilePath

Meters = FilePath | Readings | ArrayLike
Price = float | FilePath | Readings | ArrayLike


@dataclass(frozen=True)
class Reader:
    """`times` and `members` label the rows and columns of arrays. Files label their own."""

    options: ReadOptions
    times: ArrayLike | None = None
    members: tuple[str, ...] | None = None

    def meters(self, given: Meters, role: str) -> Readings:
        if isinstance(given, Readings):
            return given
        if isinstance(given, str | os.PathLike):
            return read_meters(given, self.options, role)
        values = numbers(given, role)
        if values.ndim != 2:
            raise InputError(f"{role} has shape {values.shape}; with times=, give (intervals, members).")
        return self._dated(values, agent_names(self.members, values.shape[1]), role)

    def price(self, given: Price, role: str) -> float | Readings:
        if isinstance(given, Readings):
            return given
        if isinstance(given, str | os.PathLike):
            return read_prices(given, self.options, role)
        values = numbers(given, role)
        if values.ndim > 1:
            raise InputError(f"{role} has shape {values.shape}; give one price, or one per interval.")
        return (
            self._dated(values[:, None], (role,), role)
            if values.ndim
            else read_prices(float(values), role=role)
        )

    def _dated(self, values: Floats, members: tuple[str, ...], role: str) -> Readings:
        times = _times(self.times, role)
        if len(values) != len(times):
            raise InputError(f"{role} has {len(values)} rows for {len(times)} times; give one row per time.")
        return Readings(members, times, times, np.diff(times).min(), values, source=role)


def read_keys(path: FilePath, members: tuple[str, ...], options: ReadOptions) -> Floats:
    """The shares in a table or JSON file. Of the meters' options, only those about any table apply."""
    named = (each if each and "=" in each else None for each in (options.column, options.sheet))
    plain = ReadOptions(options.decimal, column=next(named), sheet=next(named)).for_role("keys")
    given = read_allocation(path, members, plain, keys=True)
    if given.shares is None or (given.allocation is not None and given.allocation.any()):
        raise InputError(f"{path} gives fixed amounts; --keys takes each member's share of the saving alone.")
    return given.shares


def numbers(given: object, role: str) -> Floats:
    """A caller's array. NaN is a missing reading."""
    if hasattr(given, "columns"):  # its labels would be dropped, and members joined by position
        raise InputError(f"{role} is a data frame; pass its numbers as an array, with members= and times=.")
    values = as_floats(given, role)  # type: ignore[arg-type]
    if (huge := np.abs(values) > MAX_VALUE).any():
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
    keys = [name_key(name) for name in readings.members] if named else [""]
    rows = ~np.isnan(readings.values).all(axis=1)
    times = np.stack([as_seconds(readings.starts), as_seconds(readings.clock)])[:, rows]
    return array_hash(keys, readings.values[rows], times.astype(np.float64))


def array_hash(members: list[str], values: Floats, *more: Floats) -> str:
    """`values` has one entry per member along its last axis."""
    ordered = values[..., np.argsort(members)]
    canonical = np.where(np.isnan(ordered), np.inf, ordered + 0.0)
    return f"blake3:{digest(json.dumps([sorted(members), values.shape]), canonical, *more).hex()}"
