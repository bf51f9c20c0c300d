"""The columns that games, partitions and logs share. Names match whatever their letter case and spacing."""

import re
import unicodedata
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pacore.arrays import Ints
from pacore.errors import InputError
from pacore.files import MISSING, Table
from pacore.files.names import name_key, name_order
from pacore.saving import FilePath

TOTAL = ("total", "utility", "payoff", "reward")

# What people and programs write for no coalition, or for no partner.
NOBODY = (*MISSING, "<na>", "[]", "{}", "()", "alone", "solo", "single", "singleton", "unassigned", "absent")

NO_PARTNER = "is a value of nobody; name the partner"


def names_in(table: Table, *columns: int) -> tuple[tuple[str, ...], list[Ints]]:
    """The names in these columns together, and for each column its rows' positions: -1 where blank."""
    cells = pl.concat([table.strings(column) for column in columns])
    filled = cells.is_not_null().to_numpy()
    positions = np.full(len(cells), -1)
    names: tuple[str, ...] = ()
    if filled.any():
        stacked = replace(table, cells=[cells.drop_nulls()])
        names, positions[filled] = stacked.labels(0)
    if any(name.endswith(".0") for name in names) and all(re.fullmatch(r"\d+(\.0)?", name) for name in names):
        names, positions = _without_decimals(names, positions)
    known = {*map(name_key, names)}
    for k, name in enumerate(names):
        if (plain := plain_key(name)) != name_key(name) and plain in known:
            column, row = divmod(int(np.argmax(positions == k)), len(table))
            raise table.error(
                row, columns[column], f"is nearly {plain!r}; spell them alike, or further apart"
            )
    return names, np.split(positions, len(columns))


def _without_decimals(names: tuple[str, ...], positions: Ints) -> tuple[tuple[str, ...], Ints]:
    """A column of whole numbers with blanks in it is often saved as 2.0, beside another that says 2."""
    if all(name.endswith(".0") for name in names):
        return names, positions
    whole = [name.removesuffix(".0") for name in names]
    place = {name: k for k, name in enumerate(name_order({*whole}))}
    return tuple(place), np.array([*(place[name] for name in whole), -1])[positions]


def pairs_in(table: Table, agent: int, partner: int, value: int | None) -> tuple[tuple[str, ...], Ints, Ints]:
    """The names, and each row's agent and partner. A partner such as NA, with no row or value, is nobody."""
    names, (agents, partners) = names_in(table, agent, partner)
    for k in reversed([k for k, name in enumerate(names) if name.lower() in NOBODY]):
        valued = value is not None and np.nan_to_num(table.numbers(value, missing=True))[partners == k].any()
        if not valued and k not in agents:
            names, agents = names[:k] + names[k + 1 :], agents - (agents > k)
            partners = np.where(partners == k, -1, partners - (partners > k))
    return names, agents, partners


def coalitions_in(table: Table, column: int) -> tuple[tuple[str, ...], Ints]:
    """The coalitions' names, and each row's position among them: -1 where it is blank or says "alone"."""
    names, (labels,) = names_in(table, column)
    real = np.array([name.lower() not in NOBODY for name in names] + [False])
    return tuple(compress(names, real)), np.where(real, real.cumsum() - 1, -1)[labels]


def plain_key(name: str) -> str:
    """Without a closing full stop or full-width letters, which are slips more often than not."""
    return name_key(unicodedata.normalize("NFKC", name).rstrip("."))


def without_footer(table: Table, column: int) -> Table:
    """Without a last row such as "Total", if it leaves blank this column that real rows fill."""
    return table.without_total() if table.blank(column)[-1] else table


def refuse_rows(table: Table, wrong: Any, column: int, problem: str) -> None:
    if wrong.any():
        raise table.error(int(wrong.argmax()), column, problem)


def located(error: InputError, path: FilePath) -> InputError:
    return error if str(error).startswith(str(Path(path))) else InputError(f"{path}: {error}")
