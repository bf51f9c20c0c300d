"""Coalitions that the user declares certain, forbidden or allowed. None is ever inferred from the samples."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pacore.arrays import Ints
from pacore.coalitions import check_table_size, label
from pacore.errors import InputError, listing

Coalitions = Iterable[str | Iterable[object]]  # each as "A+B" or as ("A", "B")
Allowed = Coalitions | Callable[[tuple[Any, ...]], bool] | None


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
        check_table_size(len(agents))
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
    spelt, masks = [str(player) for player in players], set()
    for coalition in listed(coalitions):
        if spelt != list(agents) and (isinstance(coalition, str) or str in map(type, _entries(coalition))):
            raise InputError(
                f"The {kind} coalition {coalition!r} is ambiguous: your function counts the agents from 0, "
                "and results name them from 1. Write it as your function gets it, such as (0, 1)."
            )
        names = _names_in(coalition, spelt)
        if unknown := [name for name in names if name not in spelt]:
            raise InputError(
                f"A declared coalition names {listing(unknown)}; the agents are {listing(spelt)}."
            )
        if kind == "allowed" and len(set(names)) == len(agents):
            continue
        if not 0 < len(set(names)) < len(agents):
            raise InputError(f"The {kind} coalition {'+'.join(names)!r} must hold some agents, but not all.")
        masks.add(sum(1 << spelt.index(name) for name in set(names)))
    return masks


def listed(coalitions: Coalitions) -> list[str | Iterable[object]]:
    if not isinstance(coalitions, Iterable):
        raise InputError(f'{coalitions!r} is no list of coalitions; give one such as ["A+B", "A+C"].')
    return [coalitions] if isinstance(coalitions, str) else list(coalitions)


def _names_in(coalition: object, agents: Sequence[str]) -> list[str]:
    """The members of "A+B" or of ("A", "B")."""
    if isinstance(coalition, str):
        return [coalition] if coalition in agents else [name.strip() for name in coalition.split("+")]
    return [str(name) for name in _entries(coalition)]


def _entries(coalition: object) -> Iterable[object]:
    if not isinstance(coalition, Iterable):
        raise InputError(f'{coalition!r} is no coalition; write each like "A+B" or ("A", "B"), in a list.')
    return coalition
