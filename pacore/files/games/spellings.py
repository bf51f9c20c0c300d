"""Coalitions as game files spell them: names joined by +, in any order."""

from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from pacore.arrays import Ints
from pacore.coalitions import check_table_size, label, split_label
from pacore.errors import InputError, listing
from pacore.files.names import name_key, name_order


def parse_coalitions(path: Path, coalitions: Sequence[str], keep_order: bool) -> tuple[tuple[str, ...], Ints]:
    """The agents, in the order of their own coalitions or in name order, and each coalition's bitmask."""
    groups = [split_label(coalition) for coalition in coalitions]
    singles = [group[0] for group in groups if len(group) == 1]
    everyone = name_order({name for group in groups for name in group})
    spelt: dict[str, str] = {}
    for name in (singles if keep_order else name_order(singles)) + everyone:
        spelt.setdefault(name_key(name), name)
    agents = tuple(spelt.values() if keep_order else name_order(spelt.values()))
    try:
        check_table_size(len(agents))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    bits = {name_key(agent): 1 << i for i, agent in enumerate(agents)}
    bit = cache(lambda name: bits[name_key(name)])
    masks = [sum(set(map(bit, group))) for group in groups]
    for coalition, group, mask in zip(coalitions, groups, masks, strict=True):
        if mask.bit_count() != len(group) or "" in group:
            raise InputError(
                f'{path}: the coalition "{coalition}" repeats or omits a name; write it like A+B, with '
                "names that differ by more than letter case."
            )
    return agents, np.array(masks, dtype=np.int64)


def needed(agents: int, observer: int | None = None) -> Iterable[int]:
    """The proper coalitions that a sample must value, one at a time since there may be a billion."""
    if observer is None:
        return range(1, (1 << agents) - 1)
    low = (1 << observer) - 1
    return ((rest & ~low) << 1 | 1 << observer | rest & low for rest in range((1 << agents - 1) - 1))


def refuse_missing(
    place: object, agents: Sequence[str], wanted: Iterable[int], present: Container[int], hint: str = ""
) -> None:
    missing = [label(mask, agents) for mask in islice((m for m in wanted if m not in present), 13)]
    if missing:
        named = listing(missing, 12) if len(missing) < 13 else f"{', '.join(missing[:12])} and more"
        raise InputError(
            f"{place} has no value for {named}. Give every coalition of the {len(agents)} agents "
            f"({listing(agents)}) a value, with 0 for one that is worth nothing.{hint}"
        )
