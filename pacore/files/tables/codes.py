"""Columns as small integer codes, so that each distinct cell is parsed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pacore.arrays import Bools, Floats, Ints

# Positions in a short list. They take half the memory of `Ints`, but their products may overflow.
Codes = NDArray[np.int32]

# So many rows' positions stay in the processor's cache.
_PIECE = 1 << 15


def categorical(cells: pl.Series) -> pl.Series:
    """Texts as categories of their own. Long tables come in runs or cycles, which need few look-ups."""
    dtype = pl.Categorical(pl.Categories.random())  # the default ones are shared by the whole process
    if cells.has_nulls() or len(cells) < 2:
        return cells.cast(dtype)
    if cells[0] == cells[1]:
        lengths, values = cells.rle().struct.unnest()
        codes = np.repeat((distinct := values.cast(dtype)).to_physical().to_numpy(), lengths.to_numpy())
    elif (cycle := (cells[1 : 1 << 16] == cells[0]).arg_max() or 0) and (
        cells[cycle + 1 :] == cells[: -cycle - 1]
    ).all():
        codes = np.resize((distinct := cells[: cycle + 1].cast(dtype)).to_physical().to_numpy(), len(cells))
    else:
        return cells.cast(dtype)
    return pl.Series(codes).cat.to(distinct.dtype)


def categories(cells: pl.Series) -> pl.Series:
    """The texts of a categorical column, up to the last one that it uses."""
    count = cells.to_physical().max()
    codes = pl.int_range(count + 1 if isinstance(count, int) else 0, dtype=pl.UInt32, eager=True)
    return codes.cat.to(cells.dtype).cast(pl.String)


def encode(cells: pl.Series) -> tuple[pl.Series, Codes]:
    """The distinct texts of a column without blanks, in no set order, and each row's position among them."""
    if cells.dtype == pl.Datetime:
        _, first, inverse = np.unique(cells.to_physical().to_numpy(), return_index=True, return_inverse=True)
        return cells.gather(first), inverse.astype(np.int32)
    if cells.dtype == pl.String and cells.head(99).n_unique() == 99 and cells.n_unique() == len(cells):
        return cells, np.arange(len(cells), dtype=np.int32)  # as the times of a wide table are
    if not isinstance(cells.dtype, pl.Categorical):
        cells = categorical(cells.cast(pl.String))
    texts = categories(cells)
    codes: Codes = cells.to_physical().to_numpy().view(np.int32)
    used = np.zeros(len(texts), dtype=bool)
    for rows in pieces(len(codes)):
        used[codes[rows].astype(np.intp)] = True
    if used.all():
        return texts, codes
    ranks: Codes = np.cumsum(used, dtype=np.int32) - np.int32(1)
    return texts.filter(used), ranks[codes]


def pieces(count: int) -> Iterator[slice]:
    return (slice(first, min(first + _PIECE, count)) for first in range(0, count, _PIECE))


@dataclass(frozen=True)
class Lookup:
    """A number for each row, kept as one for each distinct cell."""

    numbers: Ints
    codes: Codes

    def __getitem__(self, rows: slice) -> Ints:
        return self.numbers.take(self.codes[rows])


def spread(values: Floats, terms: Sequence[Lookup], size: int) -> tuple[Floats, Bools]:
    """Each row's value at the sum of its `terms`, with NaN elsewhere, and which places were filled."""
    grid, filled = np.full(size, np.nan), np.zeros(size, dtype=bool)
    for rows in pieces(len(values)):
        places = reduce(np.add, (term[rows] for term in terms))
        grid[places], filled[places] = values[rows], True
    return grid, filled


def renumber(keys: Ints, bound: int) -> tuple[Ints, Ints]:
    """As numpy.unique with its inverse, for keys from 0 up to `bound`."""
    if bound > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    used = np.zeros(bound, dtype=bool)
    used[keys] = True
    return np.flatnonzero(used), keys if used.all() else (np.cumsum(used) - 1)[keys]
