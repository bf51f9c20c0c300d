"""Columns of numbers that are no member's energy: IDs, counters, totals and other quantities."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.errors import InputError
from pacore.files.meters import vocabulary
from pacore.files.meters.timing import Timing
from pacore.files.meters.vocabulary import split_unit
from pacore.files.names import header_key
from pacore.files.tables.numbers import MISSING
from pacore.files.tables.stamps import DAY, HOUR
from pacore.files.tables.table import TOTALS, Table

# Columns are judged by some stretches of neighbouring rows, spread over the file.
_STRETCHES, _STRETCH = 8, 100


def is_total_name(title: str) -> bool:
    """True of "Gesamtverbrauch", and also of "Total Fitness", so the values must decide."""
    return any(word.startswith(tuple(TOTALS)) for word in vocabulary.terms(title))


@dataclass(frozen=True)
class Glance:
    """A sample of some columns, in the order of time."""

    table: Table
    position: dict[int, int]  # a column's place in `cells`
    cells: Floats
    hours: Ints  # of the day, for each row
    prices: bool

    @classmethod
    def of(cls, table: Table, columns: Sequence[int], timing: Timing, prices: bool) -> "Glance":
        rows = np.arange(min(len(table), _STRETCHES * _STRETCH))
        rows += rows // _STRETCH * ((len(table) - len(rows)) // (_STRETCHES - 1))
        rows = rows[np.argsort(timing.stamps.instants[timing.codes[rows]], kind="stable")]
        hours = timing.stamps.clock[timing.codes[rows]] % DAY // HOUR
        return cls(table, {j: k for k, j in enumerate(columns)}, table.glance(columns, rows), hours, prices)

    def __getitem__(self, j: int) -> Floats:
        return self.cells[:, self.position[j]]

    @cached_property
    def known(self) -> dict[int, Floats]:
        return {j: self[j][~np.isnan(self[j])] for j in self.position}

    @cached_property
    def measured(self) -> frozenset[int]:
        """The columns that vary as readings do, unlike codes and the numbers of a made-up example."""
        return frozenset(
            j
            for j, own in self.known.items()
            if len(np.unique(own)) > (5 if (own % 1).any() else 24) and not _counts(own)
        )

    @cached_property
    def numbered(self) -> frozenset[int]:
        """The columns that are named like another, as home2 is like home1 and B like A."""
        titles = {j: self.table.header[j] for j in self.position}
        stems = {j: "A" if len(title) == 1 else re.sub(r"\d+", "0", title) for j, title in titles.items()}
        counts = Counter(stems.values())
        return frozenset(j for j, stem in stems.items() if counts[stem] > 1)

    def _declared(self, j: int) -> bool:
        return j in self.numbered or split_unit(self.table.header[j])[1] is not None

    def like_one_meter(self, columns: Sequence[int], role: str | None) -> bool:
        """Whether two columns take turns, as tariffs do, or look like one home's load and its panels."""
        running = {j: np.nan_to_num(self[j]) != 0 for j in columns}
        varied = [j for j in columns if j in self.measured or (self.known[j].round(1) != self.known[j]).any()]
        busy = [running[j] for j in varied if len(np.unique(self.known[j])) > 3]
        if any(
            (one & other).sum() <= 0.1 * min(one.sum(), other.sum()) for one, other in combinations(busy, 2)
        ):
            return True
        night = (self.hours + 2) % 24 < 5
        if len(columns) > 2 or self.numbered.issuperset(columns) or not night.any():
            return False
        dark, lit = sorted(columns, key=lambda j: running[j][night].mean())
        idle = role == "load" and not running[dark].any()
        return (
            lit in self.measured
            and running[lit][night].mean() > 0.9
            and (idle or (dark in self.measured and not running[dark][night].any()))
        )

    def no_readings(self) -> dict[int, str]:
        """The columns that hold no readings or prices, in any kind of file, with the reason."""
        return {j: why for j in self.position if (why := self._fault(j))}

    def _fault(self, j: int) -> str | None:
        table, own, title = self.table, self.known[j], self.table.header[j]
        if not self.prices and vocabulary.is_other_unit(
            f"{title} ({table.units[j]})" if table.units.get(j, "-") not in "-" else title
        ):
            return "another quantity"
        whole, levels = not (own % 1).any(), len(np.unique(own))
        if not whole and levels > 2:
            return None
        texts = table.cells[j].drop_nulls().unique()
        if not len(own) and all(str(text).lower() in MISSING for text in texts.head(50)):
            return "empty"
        stated = self._declared(j) or vocabulary.is_quantity(title)
        if (
            whole
            and len(own)
            and not stated
            and own.min() >= 1e4
            and (len(texts) <= max(len(table) // 4, 1) or own.min() >= 1e9)
        ):
            return "an ID"
        named = vocabulary.is_remark(title) and len(self.position) > 1
        if (
            whole
            and named
            and (
                _counts(own) or (levels <= min(4, len(own) // 2) and (own.any() or "status" in title.lower()))
            )
        ):
            return "a code or counter"
        if stated or not self.measured - {j}:
            return None
        if len(table) > 5 and table.blank(j)[3:].all():
            return "a note"
        if len(texts) == 1 and own.any() and (whole or not self.prices):
            return "constant"
        return "a code or counter" if whole and _counts(own) else None

    def strays(self, columns: Sequence[int]) -> dict[int, str]:
        """The totals and other quantities among the members of a wide table. A doubtful one is a question."""
        aside = self._totals(columns)
        members = [j for j in columns if j not in aside]
        peers = [j for j in members if j in self.measured and not vocabulary.is_measure(self.table.header[j])]
        traits = {j: _traits(self.known[j]) for j in peers[:50]}
        for j in members:
            named = (
                vocabulary.is_measure(self.table.header[j]) and split_unit(self.table.header[j])[1] is None
            )
            if self._declared(j) and not named:
                continue
            others = [own for k, own in traits.items() if k != j]
            odd = _oddities(self.known[j], np.array(others)) if others and self.known[j].any() else []
            if named and odd:
                aside[j] = "another quantity"
            elif named or len(odd) > 1:
                raise InputError(
                    f"{self.table.path}: column {self.table.titles([j])} could be a member or another "
                    f"quantity, since it {' and '.join(odd[:2]) or 'is named like one'}. Name the members "
                    "with --members, remove "
                    f'the column, or give it a unit, as in "{self.table.header[j]} (kWh)".'
                )
        return aside

    def _totals(self, columns: Sequence[int]) -> dict[int, str]:
        table = self.table
        plain = [j for j in columns if header_key(split_unit(table.header[j])[0]) in TOTALS]
        members = [j for j in columns if j not in plain]
        if not members:
            return {}

        def cells() -> Floats:
            return self.cells[:, [self.position[j] for j in members]]

        while found := _find_total(cells(), [is_total_name(table.header[j]) for j in members]):
            if not is_total_name(table.header[j := members.pop(found[0])]):
                raise InputError(
                    f"{table.path}: column {table.titles([j])} is the {found[1]} of the others, so it is no "
                    "member; remove it, or name it Total."
                )
        sums, counts = np.nansum(cells(), axis=1), np.maximum((~np.isnan(cells())).sum(axis=1), 1)
        for j in [
            *plain,
            *(
                j
                for j in members
                if vocabulary.is_quantity(table.header[j]) and is_total_name(table.header[j])
            ),
        ]:
            slack = 0.01 * (len(members) + np.abs(self[j]))
            if all((np.abs(self[j] - sums / count) > slack).any() for count in (1, counts)):
                raise InputError(
                    f"{table.path}: column {table.titles([j])} is not the sum or mean of the others; remove "
                    "it, rename it if it is a member, or read it alone with --column."
                )
        return {j: "a total" for j in columns if j not in members}


def _counts(values: Floats) -> bool:
    """Whether whole numbers go up in even steps, as a row's number and the parts of a date do."""
    changes = np.diff(values)
    changes = changes[changes != 0]
    return (
        len(changes) > 2
        and not (values % 1).any()
        and any(np.mean(changes == step) > 0.7 for step in (1, -1, 15))
    )


def _traits(values: Floats) -> tuple[float, float, float, float]:
    """The usual size, the steps between neighbours against the spread, the last digit, and the least."""
    size, spread = np.abs(values).mean(), values.std()
    roughness = np.diff(values).std() / spread if len(values) > 2 and spread > 0.05 * size else 0.0
    return size, roughness, _last_digits(values[:, None])[0], values.min() / np.abs(values).max()


def _oddities(values: Floats, peers: Floats) -> list[str]:
    """How a column differs from the members, whose traits are `peers`. Weather differs in several ways."""
    size, roughness, digit, least = _traits(values)
    sizes, roughnesses, digits, leasts = peers.T
    if np.mean(np.diff(values) > 0) > 0.95 and len(values) > 48:
        return []  # a cumulative register, which is refused as such later
    rests = np.mean(np.abs(values) < 0.02 * size) > 0.2  # as panels do at night
    few = len(np.unique(values)) <= min(4, len(values) // 3)
    signs = {
        "is far larger than the others": size > 4 * np.median(sizes) and not few,
        "is far smoother than the others": roughness < 0.4 * min(np.median(roughnesses), 1)
        and not (rests or few),
        "has fewer decimals": digit > 5 * digits.max(),
        "alone is negative": least < -0.05 < leasts.min() and not rests,
        "takes only a few values": few and values.max() < 10,
    }
    return [sign for sign, shown in signs.items() if shown]


def _find_total(sample: Floats, named: Sequence[bool]) -> tuple[int, str] | None:
    """A column that is the sum or mean of the others, up to the rounding of the cells.

    Unless it is `named` like a total, that takes three others, of more than one shape.
    """
    if sample.shape[1] < 3 or len(sample) < 8:
        return None
    known, cells = ~np.isnan(sample), np.nan_to_num(sample)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 3)
    others = cells.sum(axis=1, keepdims=True) - cells
    units = _last_digits(cells)
    eligible = np.array(named) | (len(named) > 3 and _differ_in_shape(cells, known, units))
    # The others add up to this multiple of a sum, of a sum that has a mean beside it, and of a mean.
    for name, multiple in (("sum", 1), ("sum", 1 + 1 / (counts - 2)), ("mean", counts - 1)):
        errors = np.abs(others / multiple - cells) * known
        rounding = (units + (units.sum() - units) / multiple) / 2
        tight = ((errors <= rounding).mean(axis=0) > 0.95) & (20 * errors.mean(axis=0) < cells.std(axis=0))
        for k in np.flatnonzero(eligible & tight):
            if len(np.unique(cells[:, k])) > 5:
                return int(k), name
    return None


def _last_digits(cells: Floats) -> Floats:
    """What the last written digit of each column is worth."""
    units = np.full(cells.shape[1], 1e-6)
    for digits in range(5, -1, -1):
        units[(np.abs(cells - cells.round(digits)) < 1e-9).all(axis=0)] = 10.0**-digits
    return np.where(cells.any(axis=0), units, 0.0)


def _differ_in_shape(cells: Floats, known: Bools, units: Floats) -> bool:
    """Among multiples of one profile, as roofs of 1, 2, 3 and 6 kW give, a sum may well be a member."""
    largest = np.abs(cells).sum(axis=0).argmax()
    both = known & known[:, [largest]]
    own, profile = cells * both, cells[:, [largest]] * both
    sizes = (own * profile).sum(axis=0) / np.maximum((profile**2).sum(axis=0), 1e-300)
    return bool(((own - sizes * profile).std(axis=0) > units / 2 + 0.05 * own.std(axis=0)).any())
