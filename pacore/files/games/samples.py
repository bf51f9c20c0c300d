"""Game files: sampled values, or the values of one plain game."""

from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacore.arrays import Floats
from pacore.coalitions import agent_names, label
from pacore.errors import InputError, check_choice
from pacore.files.games.forms import COALITION, KNOWN, Excused, read_long, read_wide
from pacore.files.games.npy import count_agents, is_npy, map_array, map_folder
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.loading import read_table
from pacore.files.tables.table import Table
from pacore.saving import FilePath


@dataclass(frozen=True)
class GameFile:
    """`values` holds (samples, 2^N) arrays in bitmask order: one if shared, one per agent if private.

    From a table, a coalition without the observer is NaN, and so is a grand coalition that was left out.
    From .npy files, the arrays are read-only maps of whatever was saved.
    """

    agents: tuple[str, ...]
    values: tuple[NDArray[Any], ...]
    private: bool
    source: Path


@dataclass(frozen=True)
class ValueFile:
    """One game's 2^N values in bitmask order."""

    agents: tuple[str, ...]
    values: NDArray[Any]


def read_samples(
    path: FilePath,
    options: ReadOptions = DEFAULTS,
    *,
    observer: str | None = None,
    excused: Excused | None = None,
) -> GameFile:
    """Read a wide or long table, a .npy file, or a folder with one NAME.npy per agent.

    With `observer`, a table need hold that agent's samples only, and the other agents' arrays have no rows.
    """
    path = Path(path)
    if path.is_dir():
        arrays = map_folder(path)
        return GameFile(tuple(arrays), tuple(arrays.values()), True, path)
    if is_npy(path):
        values = map_array(path)
        return GameFile(agent_names(None, count_agents(path, values)), (values,), False, path)
    return _from_table(read_table(path, options, KNOWN), observer, excused)


def _from_table(table: Table, observer: str | None = None, excused: Excused | None = None) -> GameFile:
    if not table.has_header:
        raise InputError(
            f"{table.path} has no header; name each column's coalition, as in A,B,A+B, or use the columns "
            "coalition and value."
        )
    read = read_wide if table.find(*COALITION) is None else read_long
    try:
        agents, values, private = read(table.without_total(), observer, excused)
    except InputError as error:
        if read is read_long or not _is_like_meters(table):
            raise
        # Two agents' game needs no column with a +, so its fault may be another.
        fault = (
            f"{error} If it holds"
            if len(table.header) <= 3
            else f"{table.path} names no coalition such as A+B. For"
        )
        raise InputError(f"{fault} meter readings, use `pacore community --load {table.path}`.") from None
    return GameFile(agents, values, private, table.path)


def _is_like_meters(table: Table) -> bool:
    if "observer" in table.keys or any("+" in title for title in table.header):
        return False
    return any(table.kind(j) == "time" for j in range(len(table.header)))


def read_values(path: FilePath, order: str | None = None, options: ReadOptions = DEFAULTS) -> ValueFile:
    """Read one game. `order` is "binary" or "size", and says how a bare list of numbers is arranged."""
    if order is not None:
        check_choice("--order", order, ("binary", "size"))
    path = Path(path)
    if is_npy(path):
        values = map_array(path)
        if len(values) == 1 and (values.size > 1 and values.size & (values.size + 1) == 0):
            return _from_list(path, values[0], order)
        if order == "size":
            raise InputError(f"{path} has 2^N entries, which are in bitmask order; leave out --order size.")
        game = read_samples(path)
    else:
        table = read_table(path, options, KNOWN)
        if (bare := _bare_list(table)) is not None:
            return _from_list(path, bare, order)
        game = _from_table(table)
    if game.private or len(game.values[0]) != 1:
        raise InputError(
            f"{path} holds {sum(map(len, game.values))} samples of a game; keep one, without an observer, "
            "or use `pacore certify`."
        )
    values = game.values[0][0]
    if np.isnan(values[-1]):
        raise InputError(f"{path} has no value for {label(len(values) - 1, game.agents)}; add it.")
    return ValueFile(game.agents, values)


def _bare_list(table: Table) -> Floats | None:
    width = len(table.header)
    if width == 1 and len(table) > 1:
        return table.numbers(0)
    if not table.has_header and len(table) == 1:
        return table.matrix(range(width)).ravel()
    if not table.has_header and width == 2 and table.kind(0) == "number":
        if table.options.decimal != "comma":
            raise InputError(
                f"{table.path} could be two columns or one with decimal commas; give --decimal comma, or add "
                "the header coalition,value."
            )
        joined = table.strings(0) + "," + table.strings(1).fill_null("0")
        return replace(table, cells=[joined]).numbers(0)
    return None


def _from_list(path: Path, numbers: NDArray[Any], order: str | None) -> ValueFile:
    if len(numbers) > 1 and len(numbers).bit_count() == 1 and numbers[0] == 0:
        numbers = numbers[1:]  # the empty coalition, which both orders put first
    agents = len(numbers).bit_length()
    if len(numbers) != (1 << agents) - 1:
        raise InputError(
            f"{path} lists {len(numbers)} numbers, but N agents have 2^N - 1 coalitions (3, 7, 15, ...); "
            "give a value for each."
        )
    if order is None:
        raise InputError(
            f"{path} is a bare list of {len(numbers)} numbers; give --order binary|size, where binary is "
            "1, 2, 1+2, 3, ... and size is 1, 2, 3, 1+2, ..."
        )
    values = np.zeros(1 << agents)
    if order == "binary":
        values[1:] = numbers
    else:
        bits = [1 << i for i in range(agents)]
        by_size = (sum(group) for size in range(agents) for group in combinations(bits, size + 1))
        values[np.fromiter(by_size, dtype=np.int64)] = numbers
    return ValueFile(agent_names(None, agents), values)
