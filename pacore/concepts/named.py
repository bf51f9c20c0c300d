"""A game's values under the names of their coalitions, in any order."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pacore.arrays import Floats, as_floats
from pacore.coalitions import check_table_size, label, split_label
from pacore.errors import InputError, listing
from pacore.labels import is_frame, labelled, row_labels

Entries = list[tuple[Any, Any]]  # (label, value)


def labelled_entries(values: Any) -> Entries | None:
    """None if the values have only their positions."""
    if isinstance(values, Mapping) or (not is_frame(values) and row_labels(values) is not None):
        return list(values.items())  # with the labels as they are, since a tuple may list the members
    named = labelled(values, "A game's values")
    return None if named is None else list(named.items())


def are_bitmasks(entries: Entries) -> bool:
    return len(entries) > 1 and all(isinstance(key, Integral) for key, _ in entries)


def named_agents(entries: Entries) -> tuple[str, ...]:
    """Everyone who is named, in the grand coalition's order, which does not depend on that of the entries."""
    groups = sorted((_members(key) for key, _ in entries), key=len, reverse=True)
    agents = tuple(dict.fromkeys(name for group in groups for name in group))
    if not agents:
        raise InputError("The game has no agents; give a value for each coalition, such as A, B and A+B.")
    return agents


def in_bitmask_order(entries: Entries, agents: Sequence[str]) -> Floats:
    """The 2^N values. The empty coalition may be left out."""
    check_table_size(len(agents))
    if are_bitmasks(entries):
        masks = [int(key) for key, _ in entries]
    else:
        bits = {name: 1 << i for i, name in enumerate(agents)}
        masks = [sum(map(bits.__getitem__, _members(key))) for key, _ in entries]
    keys: dict[int, object] = {}
    for mask, (key, _) in zip(masks, entries, strict=True):
        if not 0 <= mask < 1 << len(agents):
            raise InputError(f"The label {key} is no coalition's bitmask; label the values like A+B.")
        if mask in keys:
            raise InputError(f"{keys[mask]!r} and {key!r} are the same coalition; give it one value.")
        keys[mask] = key
    if len(keys.keys() - {0}) < (1 << len(agents)) - 1:
        missing = next(mask for mask in range(1, 1 << len(agents)) if mask not in keys)
        raise InputError(
            f"The game has no value for {label(missing, agents)}. Give every coalition of the {len(agents)} "
            f"agents ({listing(agents)}) a value, under a label like A+B, with 0 for one that is "
            "worth nothing."
        )
    numbers = as_floats([value for _, value in entries], "A game's values")
    if numbers.ndim != 1:
        raise InputError("Give one number for each coalition. For samples of a game, use `certify`.")
    table = np.zeros(1 << len(agents))
    table[masks] = numbers
    return table


def _members(key: object) -> list[str]:
    """The names in a label: "A+B", "{A, B}", ("A", "B") or a frozenset."""
    if isinstance(key, frozenset):
        names = [str(name) for name in sorted(key, key=lambda name: (isinstance(name, str), name))]
    elif isinstance(key, Iterable) and not isinstance(key, str):
        names = [str(name) for name in key]
    else:
        names = split_label(str(key))
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"The coalition {key!r} repeats or omits a name; write it like A+B.")
    return names
