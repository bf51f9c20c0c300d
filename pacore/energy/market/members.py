"""The member table: each member's own prices, key, part of the plant, dates and battery."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from pacore.arrays import Floats
from pacore.energy.market.intervals import Times
from pacore.energy.market.terms import Battery, Member, Terms
from pacore.errors import InputError, listing
from pacore.files import ReadOptions, Table, matching_key, name_key, read_table
from pacore.labels import is_frame, row_labels

_NAMES = ("member", "name")
_BATTERY = ("battery_kwh", "battery_kw", "battery_efficiency")
COLUMNS = ("buy", "sell", "key", "owns", "joined", "left", *_BATTERY)

COMMUNITY = "community"  # the row with the community's own battery, and its own part of the plant

_USUAL_HOURS, _USUAL_EFFICIENCY = 2.0, 0.9  # to fill a battery, and of its round trip
_TYPED = 0.005  # parts are typed to a few digits, so their total may miss 1 or 100 by this much
_NEVER = np.datetime64("NaT", "D")


def is_table(members: object) -> bool:
    """Whether `members=` is a table, and not a list of names. "ABC" is three names."""
    if isinstance(members, str):
        return "." in members or os.sep in members or Path(members).is_file()
    return isinstance(members, os.PathLike | Mapping) or is_frame(members)


@dataclass(frozen=True)
class MemberTable:
    table: Table
    names: tuple[str, ...]

    @classmethod
    def read(cls, given: Any, options: ReadOptions) -> Self:
        """From a file, a frame, or a mapping of each name to her cells."""
        if isinstance(given, str | os.PathLike):
            sheet = options.sheet if options.sheet and "=" in options.sheet else None
            plain = ReadOptions(options.decimal, options.dates, sheet=sheet).for_role("members")
            table = read_table(given, plain, (*_NAMES, *COLUMNS))
        else:
            table = _as_table(given)
        table = table.without_total()
        column = table.require(*_NAMES)
        known = {table.find(name) for name in (*_NAMES, *COLUMNS)}
        for j, title in enumerate(table.header):
            # Other columns, such as an address, are the community's own business.
            lacking = [name for name in COLUMNS if table.find(name) is None]
            bare = name_key(title).replace(" ", "_")
            alike = get_close_matches(bare, lacking, 1, 0.75) or [
                name for name in lacking if name in bare.split("_")
            ]
            if j not in known and alike:
                raise InputError(
                    f"{table.path} has a column {table.titles([j])}. If it means {alike[0]}, name it so; if "
                    f"not, take it out. The columns are member, {', '.join(COLUMNS)}."
                )
        names = table.text(column)
        seen: set[str] = set()
        for row, key in enumerate(map(name_key, names)):
            if key in seen:
                raise table.error(row, column, "has an earlier row too; give each member one row")
            seen.add(key)
        return cls(table, tuple(names))

    @property
    def only_names(self) -> bool:
        return all(self.table.find(name) is None for name in COLUMNS)

    @property
    def people(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name_key(name) != COMMUNITY)

    def terms(self, terms: Terms, metered: Sequence[str], clock: Times | None) -> Terms:
        """`terms` with this table's members, spelt as in the meter data, whose local times are `clock`."""
        table, key = self.table, matching_key(metered)
        spelt = {key(name): name for name in metered}
        joined, left = self._dates("joined", clock), self._dates("left", clock)
        if (backwards := left < joined).any():
            row = int(backwards.argmax())
            raise table.error(row, "left", f"is before she joined, on {joined[row]}; correct either date")
        elsewhen = np.zeros(len(table), dtype=bool)
        if clock is not None:
            elsewhen = (left < clock[0].astype("datetime64[D]")) | (joined > clock[-1])

        batteries, rows, own = self._batteries(), {}, terms.battery
        owned, common = self._parts("owns"), np.nan
        for row, name in enumerate(self.names):
            if key(name) in spelt or elsewhen[row]:
                rows[spelt.get(key(name), name)] = row
            elif name_key(name) == COMMUNITY and (batteries[row] is not None or owned[row] > 0):
                own, common = batteries[row] or own, owned[row]
            else:
                free = [each for each in metered if key(each) not in set(map(key, self.names))]
                alike = get_close_matches(name, free, 1)
                hint = f"did you mean {alike[0]}? Otherwise " if alike else ""
                raise table.error(
                    row,
                    table.require(*_NAMES),
                    f"is not in the meter data, which has {listing(metered)}; {hint}use the same name in "
                    "both, or take the row out",
                )

        names = [*rows, *(name for name in metered if name not in rows)]
        places = np.array([rows.get(name, -1) for name in names])

        def of_everyone(column: Any, blank: Any) -> Any:
            return np.append(column, blank)[places]

        joined, left = of_everyone(joined, _NEVER), of_everyone(left, _NEVER)
        buy, sell = (of_everyone(self._numbers(name), np.nan) for name in ("buy", "sell"))
        keys = self._adding_up("key", of_everyone(self._parts("key"), np.nan), joined, left, share_rest=True)
        owns = np.append(of_everyone(owned, np.nan), common)  # the community comes last, and has no dates
        owns = self._adding_up(
            "owns", owns, np.append(joined, _NEVER), np.append(left, _NEVER), share_rest=False
        )
        members = {
            name: Member(
                buy=_known(buy[i]),
                sell=_known(sell[i]),
                key=_known(keys[i]),
                owns=_known(owns[i]),
                joined=None if np.isnat(joined[i]) else str(joined[i]),
                left=None if np.isnat(left[i]) else str(left[i]),
                battery=batteries[rows[name]] if name in rows else None,
            )
            for i, name in enumerate(names)
        }
        known = {name: members[name] for name in sorted(members) if members[name] != Member()}
        return replace(terms, members=known, battery=own)

    def _numbers(self, name: str, percent: bool = False) -> Floats:
        if (column := self.table.find(name)) is None:
            return np.full(len(self.table), np.nan)
        return self.table.numbers(column, missing=True, percent=percent)

    def _parts(self, name: str, percent: bool = True) -> Floats:
        numbers = self._numbers(name, percent)
        if (negative := numbers < 0).any():
            raise self.table.error(int(negative.argmax()), name, "is negative; give 0 or more")
        return numbers

    def _dates(self, name: str, clock: Times | None) -> Times:
        days = np.full(len(self.table), _NEVER)
        if (column := self.table.find(name)) is None or (blank := self.table.blank(column)).all():
            return days
        if clock is None:
            raise InputError(f"{self.table.path} has dates, and the meter data have none; give times=.")
        days[~blank] = self.table.take(~blank).times(column).clock.astype("datetime64[s]")
        return days

    def _batteries(self) -> list[Battery | None]:
        kwh, kw = self._parts("battery_kwh", percent=False), self._parts("battery_kw", percent=False)
        efficiency = self._parts("battery_efficiency")
        efficiency = np.where(efficiency >= 10, efficiency / 100, efficiency)
        if (wrong := (efficiency == 0) | (efficiency > 1)).any():
            problem = "is no efficiency; give what a round trip returns, such as 0.9 or 90%"
            raise self.table.error(int(wrong.argmax()), "battery_efficiency", problem)
        if (sizeless := np.isnan(kwh) & (kw > 0)).any():
            raise self.table.error(int(sizeless.argmax()), "battery_kw", "has no battery_kwh; add that")
        kw = np.where(np.isnan(kw), kwh / _USUAL_HOURS, kw)
        efficiency = np.where(np.isnan(efficiency), _USUAL_EFFICIENCY, efficiency)
        rows = np.column_stack([kwh, kw, efficiency]).tolist()
        return [Battery(*row) if row[0] > 0 and row[1] > 0 else None for row in rows]

    def _adding_up(self, name: str, parts: Floats, joined: Times, left: Times, *, share_rest: bool) -> Floats:
        """The parts as fractions. A joiner may take over a leaver's, so only those held at once add up."""
        blank = np.isnan(parts)
        if blank.all():
            return parts
        days = np.unique(np.append(joined[~np.isnat(joined)], np.datetime64("0001-01-01")))[:, None]
        holding = ~(joined > days) & ~(left < days)
        totals = holding @ np.nan_to_num(parts)
        fullest = int(totals.argmax())
        total = float(totals[fullest])
        whole = 100.0 if total > 2 else 1.0
        if abs(total / whole - 1) <= _TYPED:
            return np.nan_to_num(parts) / total
        if share_rest and blank.any() and total < whole:
            waiting = holding @ blank.astype(float)
            each = np.min((whole - totals[waiting > 0]) / waiting[waiting > 0])
            return np.where(blank, each, parts) / whole
        when = f" on {days[fullest, 0]}" if fullest else ""
        rest = "" if share_rest else f" What the community keeps goes in a row named {COMMUNITY}."
        raise InputError(
            f'{self.table.path}, column "{name}": the parts add up to {total:g}{when}; make them add up to '
            f"1, or to 100%.{rest}"
        )


def _known(number: float) -> float | None:
    return None if np.isnan(number) else float(number)


def _as_table(given: Any) -> Table:
    """A frame or mapping is read as the file that it would be saved as, so that both meet the same checks."""
    if isinstance(given, Mapping):
        if not all(isinstance(cells, Mapping) for cells in given.values()):
            raise InputError('members= must map each name to her cells, as in {"Ann": {"buy": 0.3}}.')
        titles = dict.fromkeys(title for cells in given.values() for title in cells)
        columns = {"member": list(given)} | {t: [cells.get(t) for cells in given.values()] for t in titles}
    else:
        columns = {title: given[title].to_list() for title in given.columns}
        if not set(_NAMES) & {name_key(str(title)) for title in columns} and (index := row_labels(given)):
            columns = {"member": index} | columns
    texts = {
        str(title): [None if str(cell) in ("None", "nan", "NaT", "<NA>") else str(cell) for cell in cells]
        for title, cells in columns.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "members.parquet")
        pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String)).write_parquet(path)
        return replace(read_table(path), path=Path("members="))
