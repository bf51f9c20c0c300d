"""Coalitions as bitmasks: bit i of a value array's index is agent i."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import Floats
from pacore.errors import InputError, listing

Agents = Iterable[object] | int  # their names, or their number

# One value array of 30 agents takes 8 GiB.
MAX_TABLE_AGENTS = 30


def check_table_size(agents: int) -> None:
    if agents > MAX_TABLE_AGENTS:
        raise InputError(
            f"{agents} agents imply 2^{agents} coalitions; a table of values takes at most "
            f"{MAX_TABLE_AGENTS} agents. For meter data use `pacore community`, which needs no table."
        )


def agent_count(entries: int) -> int:
    """N for a value array of 2^N entries."""
    if entries < 2 or entries & (entries - 1):
        raise InputError(
            f"A value array has {entries} entries; give 2^N in bitmask order, with 0 for the empty "
            "coalition first."
        )
    agents = entries.bit_length() - 1
    check_table_size(agents)
    return agents


def agent_names(names: Agents | None, count: int) -> tuple[str, ...]:
    """The caller's names, checked, or "1" to "N" if she gives none, or only their number."""
    if not isinstance(names, Iterable):
        if names not in (None, count):
            raise InputError(f"agents is {names!r}, but the game has {count}; give their names or number.")
        return tuple(str(i + 1) for i in range(count))
    given = tuple(map(str, names))
    if len(given) != count:
        raise InputError(f"There are {len(given)} names for {count} agents; give one name per agent.")
    if repeated := [name for name, times in Counter(given).items() if times > 1]:
        raise InputError(f"More than one agent is named {listing(repeated)}; give each her own name.")
    return given


def members(mask: int, agents: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for i, name in enumerate(agents) if int(mask) >> i & 1)


def label(mask: int, agents: Sequence[str]) -> str:
    """The coalition as game files spell it, such as "A+C"."""
    return "+".join(members(mask, agents))


def split_label(coalition: str) -> list[str]:
    """The names in "A+C" or "{A, C}"."""
    if coalition[:1] + coalition[-1:] == "{}":
        coalition = coalition[1:-1].replace(",", "+").strip()
    return [] if coalition in ("", "∅") else [name.strip() for name in coalition.split("+")]


def indicators(masks: ArrayLike, agents: int) -> Floats:
    """One row per coalition, with 1 for each member and 0 elsewhere."""
    return (np.asarray(masks, dtype=np.int64)[..., None] >> np.arange(agents) & 1).astype(np.float64)
