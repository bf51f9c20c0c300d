"""What the user declares: a grand value, and coalitions that are certain, forbidden or allowed.

None is ever inferred from the samples.
"""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from pacore.arrays import MAX_VALUE, Ints
from pacore.coalitions import label, split_label
from pacore.errors import InputError, listing

Coalitions = Iterable[str | Iterable[object]]  # each as "A+B" or as ("A", "B")
Allowed = Coalitions | Callable[[tuple[Any, ...]], bool] | None

# All other coalitions are then listed as forbidden, in the game and in its certificates.
MAX_ALLOWING_AGENTS = 16


def check_several(agents: int) -> None:
    if agents < 2:
        raise InputError("A game of one agent has no group that could leave; give two agents or more.")


def checked_grand(grand_value: object) -> float | None:
    if grand_value is None:
        return None
    number = (
        grand_value.item() if isinstance(grand_value, np.ndarray) and not grand_value.ndim else grand_value
    )
    if not isinstance(number, Real) or not abs(float(number)) <= MAX_VALUE:
        raise InputError(f"The grand value is {grand_value!r}; give one finite number.")
    return float(number)


def declared_masks(
    certain: Coalitions,
    forbidden: Coalitions,
    allowed: Allowed,
    agents: Sequence[str],
    players: Sequence[Any] | None = None,
) -> tuple[Ints, Ints]:
    """The certain and the forbidden coalitions. `players` are the agents as a user's function gets them."""
    players = agents if players is None else players
    banned = masks_in(forbidden, "forbidden", agents, players)
    if alone := [label(mask, agents) for mask in sorted(banned) if mask.bit_count() == 1]:
        raise InputError(f"An agent can always leave alone, so {listing(alone)} cannot be forbidden.")
    if allowed is not None:
        if len(agents) > MAX_ALLOWING_AGENTS:
            raise InputError(
                f"A table takes a list of allowed coalitions for up to {MAX_ALLOWING_AGENTS} agents, not "
                f"{len(agents)}. An OracleGame or ModelGame takes one for any number."
            )
        groups = (mask for mask in range(1, 2 ** len(agents) - 1) if mask.bit_count() > 1)
        if callable(allowed):
            banned |= {
                m for m in groups if not allowed(tuple(p for i, p in enumerate(players) if m >> i & 1))
            }
        else:
            banned |= set(groups) - masks_in(allowed, "allowed", agents, players)
    known = masks_in(certain, "certain", agents, players) - banned
    return np.array(sorted(known), dtype=np.int64), np.array(sorted(banned), dtype=np.int64)


def masks_in(coalitions: Coalitions, kind: str, agents: Sequence[str], players: Sequence[Any]) -> set[int]:
    """The bitmasks of a declared list of proper coalitions."""
    masks = set()
    for coalition in listed(coalitions):
        inside = positions_in(coalition, agents, players)
        if 0 < len(inside) < len(agents):
            masks.add(sum(1 << i for i in inside))
        elif kind != "allowed":
            raise InputError(f"The {kind} coalition {coalition!r} must hold some agents, but not all.")
    return masks


def listed(coalitions: Coalitions) -> list[str | Iterable[object]]:
    if not isinstance(coalitions, Iterable):
        raise InputError(f'{coalitions!r} is no list of coalitions; give one such as ["A+B", "A+C"].')
    return [coalitions] if isinstance(coalitions, str) else list(coalitions)


def positions_in(coalition: object, agents: Sequence[str], players: Sequence[Any]) -> list[int]:
    """Where the members of "A+B" or of ("A", "B") stand among the agents."""
    if not isinstance(coalition, Iterable):
        raise InputError(f'{coalition!r} is no coalition; write each like "A+B" or ("A", "B").')
    spelt, entries = [str(player) for player in players], list(coalition)
    if isinstance(coalition, str):
        entries = [coalition] if coalition in spelt else split_label(coalition)
    if spelt != list(agents) and any(isinstance(entry, str) for entry in entries):
        raise InputError(
            f"The coalition {coalition!r} is ambiguous: your function counts the agents from 0, and results "
            "name them from 1. Write it with positions from 0, such as (0, 1)."
        )
    if unknown := [entry for entry in entries if str(entry) not in spelt]:
        raise InputError(f"A coalition names {listing(unknown)}; the agents are {listing(spelt)}.")
    return sorted({spelt.index(str(entry)) for entry in entries})
