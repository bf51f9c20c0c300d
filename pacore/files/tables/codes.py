"""Columns as small integer codes, so that each distinct cell is parsed once."""

import numpy as np
import polars as pl

from pacore.arrays import Ints


def categorical() -> pl.Categorical:
    """A type with categories of its own. The default ones are shared by the whole process."""
    return pl.Categorical(pl.Categories.random())


def categories(cells: pl.Series) -> pl.Series:
    """The texts of a categorical column, up to the last one that it uses."""
    count = cells.to_physical().max()
    codes = pl.int_range(count + 1 if isinstance(count, int) else 0, dtype=pl.UInt32, eager=True)
    return codes.cat.to(cells.dtype).cast(pl.String)


def encode(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts of a column without blanks, in no set order, and each row's position among them."""
    if cells.dtype == pl.Datetime:
        _, first, codes = np.unique(cells.to_physical().to_numpy(), return_index=True, return_inverse=True)
        return cells.gather(first), codes
    if cells.dtype == pl.String and cells.head(99).n_unique() == 99 and cells.n_unique() == len(cells):
        return cells, np.arange(len(cells))  # as the times of a wide table are
    if not isinstance(cells.dtype, pl.Categorical):
        cells = cells.cast(pl.String).cast(categorical())
    keys = cells.to_physical().to_numpy().astype(np.int64)
    used, codes = renumber(keys, int(keys.max()) + 1)
    return categories(cells).gather(used), codes


def renumber(keys: Ints, bound: int) -> tuple[Ints, Ints]:
    """As numpy.unique with its inverse, for keys from 0 up to `bound`."""
    if bound > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    used = np.zeros(bound, dtype=bool)
    used[keys] = True
    return np.flatnonzero(used), keys if used.all() else (np.cumsum(used) - 1)[keys]
