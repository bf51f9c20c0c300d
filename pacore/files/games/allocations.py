"""Allocations and sharing keys, joined to the agents by name."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError, listing
from pacore.files.names import matching_key, name_key, words
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.files.tables.loading import read_table
from pacore.files.tables.source import decode, load
from pacore.files.tables.table import TOTALS, Table
from pacore.saving import FilePath

MAX_JSON_BYTES = 32 << 20

_AGENT = ("agent", "member", "name", "player", "participant")
_ALLOCATION = ("allocation", "payoff", "payment", "amount")
_SHARE = ("share", "shares", "key", "keys", "percent", "percentage")

# A field of AllocationFile -> its names and their numbers.
_Fields = dict[str, tuple[Sequence[str], Floats]]


@dataclass(frozen=True)
class AllocationFile:
    """Agent i is paid allocation[i] + shares[i] * (the grand value). A part that the file lacks is None."""

    allocation: Floats | None = None
    shares: Floats | None = None


def read_allocation(
    path: FilePath, agents: Sequence[str], options: ReadOptions = DEFAULTS, *, keys: bool = False
) -> AllocationFile:
    """Read a long table, one wide row or a JSON object. With `keys`, a lone set of numbers means shares."""
    path = Path(path)
    content = load(path)
    unnamed = "shares" if keys else "allocation"
    if path.suffix.lower() == ".json" or content[:256].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        if len(content) > MAX_JSON_BYTES:
            raise InputError(f"{path} is larger than {MAX_JSON_BYTES >> 20} MiB; keep only the allocation.")
        fields = _from_json(path, decode(path, content[:]), unnamed)
    else:
        table = read_table(path, options, (*_AGENT, *_ALLOCATION, *_SHARE, "value"))
        fields = _from_table(table, agents, unnamed)
    if keys and len(fields) == 1:
        fields = {"shares": next(iter(fields.values()))}
    return AllocationFile(**{field: _by_name(path, agents, *given) for field, given in fields.items()})


def _from_json(path: Path, text: str, unnamed: str) -> _Fields:
    try:
        # Objects stay tuples of pairs, so that a name given twice is seen.
        document = json.loads(text, object_pairs_hook=tuple, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}); correct it.") from None
    if not isinstance(document, tuple):
        raise InputError(
            f'{path} must hold a JSON object of names and numbers, such as {{"A": 1.5, "B": 2}}.'
        )
    nested = {
        key: part for key, part in document if key in ("allocation", "shares") and isinstance(part, tuple)
    }
    fields: _Fields = {}
    for field, pairs in (nested or {unnamed: document}).items():
        for name, number in pairs:
            if not isinstance(number, float) or not math.isfinite(number):
                raise InputError(f'{path}: "{name}" is not given a finite number; write it like "A": 1.5.')
        fields[field] = [name for name, _ in pairs], np.array([number for _, number in pairs])
    return fields


def _from_table(table: Table, agents: Sequence[str], unnamed: str) -> _Fields:
    known = set(map(name_key, agents))
    if not known & TOTALS:
        table = table.without_total()
    if not table.has_header and len(table) == 2:
        # Numbers as names make a header look like data.
        top = tuple(table.strings(j)[0] or "" for j in range(len(table.header)))
        if set(top) == known:
            if set(table.text(0, missing=True)) == known:
                raise InputError(
                    f"{table.path} could name the agents across or down; add the header agent,value."
                )
            table = replace(table.take(np.array([1])), header=top)
    across = [j for j, title in enumerate(table.header) if name_key(title) in known]
    if len(across) > 1 or (across and len(table.header) == 1):
        return _from_row(table, known, unnamed)

    name = table.find(*_AGENT)
    if name is None:
        name = next((j for j in range(len(table.header)) if table.kind(j) == "text"), 0)
    others = [j for j in range(len(table.header)) if j != name and (table.header[j] or not table.has_header)]
    shares = [j for j in others if set(words(table.header[j])) & set(_SHARE)]
    amounts = [j for j in others if set(words(table.header[j])) & set(_ALLOCATION) and j not in shares]
    rest = [j for j in others if j not in shares and table.kind(j) == "number"]
    if table.options.column is not None and (chosen := table.find(table.options.column)) is not None:
        shares, amounts, rest = ([chosen], [], []) if chosen in shares else ([], [], [chosen])
    elif shares:
        rest = [j for j in rest if table.keys[j] == "value"]
    amounts = amounts or rest
    if len(shares) > 1 or len(amounts) > 1 or not (shares or amounts):
        raise InputError(
            f"{table.path} has the columns {table.titles()}; beside the names keep one named allocation, "
            "one named share, or both, or choose one with --column."
        )
    fields: _Fields = {}
    for j in amounts + shares:
        signs = table.strings(j).str.ends_with("%").any()
        in_header = "%" in table.header[j] or bool({"percent", "percentage"} & set(words(table.header[j])))
        numbers = table.numbers(j, percent=True)
        # A spreadsheet shows 0.25 as 25%, so a header's percent sign may stand above fractions.
        if in_header and not signs and not math.isclose(numbers.sum(), 1, abs_tol=0.01):
            numbers = numbers / 100
        field = "shares" if j in shares or ((signs or in_header) and not shares) else "allocation"
        fields[field] = table.text(name), numbers
    return fields


def _from_row(table: Table, known: set[str], unnamed: str) -> _Fields:
    if len(table) != 1:
        raise InputError(f"{table.path} has {len(table)} rows below the agents' names; keep one.")
    columns = [
        j
        for j, title in enumerate(table.header)
        if name_key(title) in known or (title and table.keys[j] not in TOTALS and table.kind(j) != "text")
    ]
    cells = [table.strings(j)[0] or "" for j in range(len(table.header))]
    shares = any(cell.endswith("%") or cell.lower() in _SHARE for cell in cells)
    numbers = np.array([table.numbers(j, percent=True)[0] for j in columns])
    return {"shares" if shares else unnamed: ([table.header[j] for j in columns], numbers)}


def _by_name(path: Path, agents: Sequence[str], names: Sequence[str], numbers: Floats) -> Floats:
    key = matching_key(agents)
    given, wanted = Counter(map(key, names)), set(map(key, agents))
    faults = {
        "gives more than one number for": list(dict.fromkeys(n for n in names if given[key(n)] > 1)),
        "has no number for": [agent for agent in agents if key(agent) not in given],
        "names the unknown": [name for name in names if key(name) not in wanted],
    }
    if problems := [f"{fault} {listing(who)}" for fault, who in faults.items() if who]:
        raise InputError(f"{path} {' and '.join(problems)}; give one number for each of {listing(agents)}.")
    by_key = dict(zip(map(key, names), numbers, strict=True))
    return np.array([by_key[key(agent)] for agent in agents])
