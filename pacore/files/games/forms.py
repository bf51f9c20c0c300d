"""The wide and long forms of a game table."""

from collections.abc import Callable, Sequence

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.coalitions import label, split_label
from pacore.errors import InputError, listing
from pacore.files.games.spellings import needed, parse_coalitions, refuse_missing
from pacore.files.names import name_key, vocabulary, words
from pacore.files.tables.codes import Lookup, renumber, spread
from pacore.files.tables.table import Table

OBSERVER = ("observer", "agent")
SAMPLE = ("sample", "sample id", "scenario", "id", "date", "day", "timestamp")
COALITION = ("coalition", "coalitions")
VALUE = ("value", "values", "worth", "profit")
_REMARKS = vocabulary("status quality flag note notes comment comments remark remarks unit units weekday")
KNOWN = (*OBSERVER, *SAMPLE, *COALITION, *VALUE)

# The agents, their arrays, and whether the samples are private.
Samples = tuple[tuple[str, ...], tuple[Floats, ...], bool]

# From the agents' names, the coalitions that cannot form and so need no value.
Excused = Callable[[tuple[str, ...]], Ints]


def read_wide(table: Table, only: str | None, excused: Excused | None = None) -> Samples:
    """One row per sample and one column per coalition."""
    joined = {name_key(name) for title in table.header if "+" in title for name in split_label(title)}
    others = {j for j, title in enumerate(table.header) if "+" not in title and name_key(title) not in joined}
    observer, sample = (
        table.find(*(name for name in names if name not in joined)) for names in (OBSERVER, SAMPLE)
    )
    table = _own_rows(table, observer, only)
    aside = {observer, sample} | {
        j for j in others if j not in (observer, sample) and _is_remark(table, j, joined)
    }
    columns = [j for j in range(len(table.header)) if j not in aside]
    if unnamed := [j for j in columns if not table.header[j]]:
        raise InputError(f"{table.path}: column {table.titles(unnamed)} has no name; name its coalition.")
    if not columns:
        raise InputError(f"{table.path} has no coalitions; add a column for each, as in A,B,A+B.")
    agents, masks = parse_coalitions(table.path, [table.header[j] for j in columns], keep_order=True)
    by_mask: dict[int, int] = {}
    for j, mask in zip(columns, masks.tolist(), strict=True):
        by_mask.setdefault(mask, j)
    strays = [agent for agent in agents if joined and name_key(agent) not in joined]
    hint = f" If {listing(strays)} is no agent, remove that column." if strays else ""
    viewer = None if only is None else _position(table, agents, only)
    spared = [] if excused is None else excused(agents).tolist()
    refuse_missing(table.path, agents, needed(len(agents), viewer), {*by_mask, *spared}, hint)
    owners = _observers(table, observer, agents, only)
    if sample is not None:
        ids = table.distinct(sample)[1].astype(np.int64)
        if repeat := _first_repeat(ids if owners is None else ids * len(agents) + owners):
            raise table.error(repeat[1], sample, _repeated(table, repeat[0]))

    grand = (1 << len(agents)) - 1
    values = table.matrix([by_mask.get(mask) for mask in range(grand + 1)], missing=True)
    for j, mask in zip(columns, masks.tolist(), strict=True):
        if j != by_mask[mask]:
            again = table.numbers(j, missing=True)
            values[:, mask] = np.where(np.isnan(values[:, mask]), again, values[:, mask])
            if (differs := ~np.isnan(again) & (again != values[:, mask])).any():
                raise table.error(
                    int(differs.argmax()), j, _conflict(f"column {table.titles([by_mask[mask]])}")
                )
    if (worth := np.abs(values[:, 0]) > 0).any():
        raise table.error(int(worth.argmax()), by_mask[0], _EMPTY)
    values[:, 0] = 0

    absent = np.isnan(values)
    absent[:, spared] = False
    absent[:, grand] &= ~table.blank(by_mask[grand]) if grand in by_mask else False
    if owners is not None:
        absent &= _seen(len(agents))[owners]
    if absent.any():
        row, mask = divmod(int(absent.argmax()), grand + 1)
        remedy = f"give {label(mask, agents)} a value in this sample"
        raise table.error(row, by_mask[mask], f"is not a finite number; {remedy}")
    return _deal(agents, values, owners)


def read_long(table: Table, only: str | None, excused: Excused | None = None) -> Samples:
    """One row per value. Samples come in the order of their ids."""
    table = _own_rows(table, table.find(*OBSERVER), only)
    coalition, value, sample = table.require(*COALITION), table.require(*VALUE), table.find(*SAMPLE)
    spellings, spelling = table.distinct(coalition)
    agents, masks = parse_coalitions(table.path, spellings, keep_order=False)
    size = 1 << len(agents)
    if sample is not None and only is None and table.find(*OBSERVER) is None:
        shared = _whole_samples(table, table.label_lookup(sample), Lookup(masks, spelling), size, value)
        if shared is not None:
            return agents, (shared,), False
    masks = masks[spelling]
    observers = _observers(table, table.find(*OBSERVER), agents, only)
    ids, rows = (("",), np.zeros(len(table), dtype=np.int64)) if sample is None else table.labels(sample)
    if observers is None:
        samples, owners = np.arange(len(ids)), None
    else:
        samples, rows = renumber(observers * len(ids) + rows, len(agents) * len(ids))
        owners = samples // len(ids)

    spared = [] if excused is None else excused(agents).tolist()

    def refuse_incomplete(k: int) -> None:
        owner = None if owners is None else int(owners[k])
        place = str(table.path) + ("" if sample is None else f", sample {ids[samples[k] % len(ids)]}")
        place += "" if owner is None else f" of observer {agents[owner]}"
        refuse_missing(place, agents, needed(len(agents), owner), {*masks[rows == k].tolist(), *spared})

    # Counting comes first, so that a few rows never claim the memory of a full table.
    counts = np.bincount(rows)
    if counts.min() + len(spared) < (size - 2 if owners is None else size // 2 - 1):
        refuse_incomplete(int(counts.argmin()))
    numbers = table.numbers(value, missing=True)
    if (absent := np.isnan(numbers)).any():
        absent &= ~np.isin(masks, spared)
        absent &= (masks != size - 1) | ~table.blank(value)
        absent &= True if observers is None else masks >> observers & 1 == 1
        if absent.any():
            raise table.error(int(absent.argmax()), value, "is not a finite number; give the value")
    values = np.full((len(samples), size), np.nan)
    cells = rows * size
    cells += masks
    values.ravel()[cells] = numbers
    absent = np.isnan(values)
    if absent.size - np.count_nonzero(absent) < len(table):
        if repeat := _first_repeat(rows * len(spellings) + spelling):
            raise table.error(repeat[1], coalition, _repeated(table, repeat[0]))
        if (differs := (values.ravel()[cells] != numbers) & ~np.isnan(numbers)).any():
            first, *_, last = np.flatnonzero(cells == cells[differs.argmax()])
            raise table.error(last, value, _conflict(f"line {table.lines[first]}"))
    if (np.abs(values[:, 0]) > 0).any():
        raise table.error(int(np.argmax((masks == 0) & (numbers != 0))), value, _EMPTY)
    values[:, 0] = 0
    if owners is not None:
        absent &= _seen(len(agents))[owners]
    absent[:, spared] = False
    if (incomplete := absent[:, 1:-1].any(axis=1)).any():
        refuse_incomplete(int(incomplete.argmax()))
    return _deal(agents, values, owners)


def _whole_samples(
    table: Table, samples: tuple[Sequence[str], Lookup], masks: Lookup, size: int, value: int
) -> Floats | None:
    """The values, if each sample has one number for each coalition. Then no fault needs to be placed."""
    ids, rows = samples
    if len(ids) * (size - 1) != len(table):
        return None
    numbers = table.numbers(value, missing=True)
    values = spread(numbers, [Lookup(rows.numbers * size, rows.codes), masks], len(ids) * size)[0].reshape(
        -1, size
    )
    values[:, 0] = 0
    return None if np.isnan(values.sum()) else values


_EMPTY = "is given to the empty coalition, which is worth 0; remove it"


def _is_remark(table: Table, column: int, agents: set[str]) -> bool:
    """Whether a column that no coalition mentions is a note or a row index."""
    cells = table.cells[column].drop_nulls()
    if table.kind(column) == "text" and name_key(cells[0]) in agents:
        raise InputError(f"{table.path}: column {table.titles([column])} names agents; call it observer.")
    index = column == 0 and not table.header[0]
    return index or (
        table.kind(column) != "number" and bool(agents or _REMARKS.intersection(words(table.header[column])))
    )


def _own_rows(table: Table, column: int | None, observer: str | None) -> Table:
    if column is None or observer is None:
        return table
    names, codes = table.distinct(column)
    own = np.array([name_key(name) == name_key(observer) for name in names])[codes]
    if not own.any():
        raise InputError(f"{table.path} has no samples of {observer}, only of {listing(sorted(names))}.")
    return table if own.all() else table.take(own)


def _conflict(other: str) -> str:
    return f"differs from the value that {other} gives the same coalition; keep one"


def _repeated(table: Table, first: int) -> str:
    return f"repeats the sample of line {table.lines[first]}; remove it, or give each sample its own id"


def _first_repeat(keys: Ints) -> tuple[int, int] | None:
    """Two rows with the same key."""
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    return (int(order[repeats[0]]), int(order[repeats[0] + 1])) if len(repeats) else None


def _position(table: Table, agents: Sequence[str], name: str) -> int:
    keys = list(map(name_key, agents))
    if name_key(name) not in keys:
        raise InputError(f"{table.path} has no agent {name}; choose one of {listing(agents)}.")
    return keys.index(name_key(name))


def _observers(table: Table, column: int | None, agents: Sequence[str], only: str | None) -> Ints | None:
    """Each row's observer, or None if the samples are shared."""
    if column is None:
        return None if only is None else np.full(len(table), _position(table, agents, only))
    names, codes = table.distinct(column)
    position = {name_key(agent): i for i, agent in enumerate(agents)}
    found = np.array([position.get(name_key(name), -1) for name in names])
    observers: Ints = found[codes]
    if found.min() < 0:
        raise table.error(int(observers.argmin()), column, f"is no agent; write one of {listing(agents)}")
    if only is None and (idle := [agent for i, agent in enumerate(agents) if i not in found]):
        raise InputError(
            f"{table.path} has no samples of observer {listing(idle)}; add some, or remove the observer "
            "column if everyone saw every sample."
        )
    return observers


def _seen(agents: int) -> np.ndarray:
    """Row i marks the coalitions that contain agent i, and the empty one."""
    masks = np.arange(1 << agents)
    return np.array([(masks >> i & 1 == 1) | (masks == 0) for i in range(agents)])


def _deal(agents: tuple[str, ...], values: Floats, owners: Ints | None) -> Samples:
    if owners is None:
        return agents, (values,), False
    arrays = tuple(values[owners == i] for i in range(len(agents)))
    for own, seen in zip(arrays, _seen(len(agents)), strict=True):
        np.copyto(own, np.nan, where=~seen)
    return agents, arrays, True
