"""Columns of a wide meter file that sum or average the members."""

from collections.abc import Sequence

import numpy as np

from pacore.arrays import Bools, Floats
from pacore.errors import InputError
from pacore.files.meters.headers import split_unit, title_words
from pacore.files.names import header_key
from pacore.files.tables.table import TOTALS, Table

_SAMPLE = 400


def is_total_name(title: str) -> bool:
    """True of "Gesamtverbrauch", and also of "Total Fitness", so the values must decide."""
    return any(word.startswith(tuple(TOTALS)) for word in title_words(title))


def without_totals(table: Table, columns: Sequence[int], values: Floats) -> list[int]:
    """The positions of the members among the columns, whose readings are `values`."""
    titles = [table.header[j] for j in columns]
    plain = [k for k, title in enumerate(titles) if header_key(split_unit(title)[0]) in TOTALS]
    members = [k for k in range(len(columns)) if k not in plain]
    if not members:
        return plain
    # Rows at random, since a regular stride could meet only nights.
    sample = values[np.random.default_rng(0).choice(len(values), min(len(values), _SAMPLE), replace=False)]
    while found := _find_total(sample[:, members], [is_total_name(titles[k]) for k in members]):
        k = members.pop(found[0])
        if not is_total_name(titles[k]):
            raise InputError(
                f"{table.path}: column {table.titles([columns[k]])} is the {found[1]} of the others, so it "
                "is no member; remove it, or name it Total."
            )
    for k in plain:
        sums, counts = np.nansum(values[:, members], axis=1), (~np.isnan(values[:, members])).sum(axis=1)
        errors = (np.abs(values[:, k] * factor - sums) / factor for factor in (1, np.maximum(counts, 1)))
        slack = 0.01 * (len(members) + np.abs(values[:, k]))
        if all((error > slack).any() for error in errors):
            raise InputError(
                f"{table.path}: column {table.titles([columns[k]])} is not the sum or mean of the others; "
                "remove it, or rename it if it is a member."
            )
    return members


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
