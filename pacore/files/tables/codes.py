"""Columns as small integer codes, so that each distinct cell is parsed once."""

import numpy as np
import polars as pl

from pacore.arrays import Ints


def categorical() -> pl.Categorical:
    """A type with categories of its own. The default ones are shared by the whole process."""
    return pl.Categorical(pl.Categories.random())


def categories(cells: pl.Series) -> pl.Series:
    assert isinstance(cells.dtype, pl.Categorical)
    return cells.dtype.categories.to_series()


def encode(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts of a column without blanks, in no set order, and each row's position among them."""
    if cells.dtype == pl.Datetime:
        _, first, codes = np.unique(cells.to_physical().to_numpy(), return_index=True, return_inverse=True)
        return cells.gather(first), codes
    if not isinstance(cells.dtype, pl.Categorical):
        cells = cells.cast(pl.String).cast(categorical())
    texts = categories(cells)
    used, codes = renumber(cells.to_physical().to_numpy().astype(np.int64), len(texts))
    return texts.gather(used), codes


def renumber(keys: Ints, bound: int) -> tuple[Ints, Ints]:
    """As numpy.unique with its inverse, for keys from 0 up to `bound`."""
    if bound > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    used = np.zeros(bound, dtype=bool)
    used[keys] = True
    return np.flatnonzero(used), keys if used.all() else (np.cumsum(used) - 1)[keys]
