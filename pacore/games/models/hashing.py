"""The hash of a sample of any kind. Saved certificates hold it, so the encoding must never change.

Only the data count: not the type of a number or container, the order of a mapping, or a library's version.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from enum import Enum
from functools import cached_property
from numbers import Number, Real
from pathlib import PurePath
from typing import Any

import numpy as np
from blake3 import blake3
from scipy import sparse

from pacore.labels import column_labels, is_frame, row_labels

# Objects may refer to each other in circles, so their attributes are followed this far only.
_DEEPEST = 3


def data_digest(data: Any, depth: int = 0) -> bytes:
    data = _plain(data)
    if isinstance(data, Real):
        return _numbers(b"number", data)
    if isinstance(data, np.ndarray):
        return _numbers(b"numbers", data)
    if isinstance(data, str):
        return _joined(b"text", [data.encode(errors="surrogatepass")])
    if isinstance(data, bytes):
        return _joined(b"bytes", [data])
    if isinstance(data, Mapping):
        return _joined(b"mapping", sorted(data_digest(pair, depth) for pair in data.items()))
    if isinstance(data, Set):
        return _joined(b"set", sorted(data_digest(each, depth) for each in data))
    if isinstance(data, Sequence):
        if all(isinstance(each, Real | np.bool_) for each in data):
            return _numbers(b"numbers", data)
        return _joined(b"sequence", (data_digest(each, depth) for each in data))
    return data_digest(_attributes(data) if depth < _DEEPEST else {}, depth + 1)


def _plain(data: Any) -> Any:
    """A library's value as Python's own types. Only vectors of numbers stay arrays."""
    if is_frame(data):
        table, labels, index = data.to_numpy(), column_labels(data), row_labels(data)
        columns = table if labels is None else _by_label(labels, table.T)
        return _plain(columns) if index is None else [index, columns]
    if (labels := row_labels(data)) is not None:
        return _by_label(labels, data.to_numpy())
    if sparse.issparse(data):
        entries = sparse.coo_array(data, copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        return [entries.shape, *entries.coords, entries.data]
    if hasattr(data, "__qualname__"):  # a function or a class
        return data.__qualname__
    if hasattr(data, "__array__"):
        array = np.asarray(data)
        if array.dtype.kind in "mM":
            array = array.astype(f"{array.dtype.kind}8[us]")
        if array.ndim > 1:
            return list(array)
        if array.ndim == 1 and array.dtype.kind in "biuf":
            return array
        data = array.tolist()
    if isinstance(data, date | time):
        return data.isoformat()
    if isinstance(data, timedelta):
        return data.total_seconds()
    if isinstance(data, Enum):
        return data.name
    if isinstance(data, PurePath):
        return data.as_posix()
    return str(data) if isinstance(data, Number) and not isinstance(data, Real) else data


def _by_label(labels: list[str], entries: Any) -> Any:
    if len(set(labels)) < len(labels):
        return [labels, entries]
    return dict(zip(labels, entries, strict=True))


def _attributes(data: Any) -> dict[str, Any]:
    """What an object holds, without what it has cached."""
    kind = type(data)
    slots = [name for base in kind.__mro__ for name in getattr(base, "__slots__", ()) if name[:2] != "__"]
    names = (
        [each.name for each in fields(data)]
        if is_dataclass(data)
        else [*getattr(data, "__dict__", ()), *slots]
    )
    held = (name for name in names if not isinstance(getattr(kind, name, None), cached_property))
    return {name: getattr(data, name, None) for name in held}


def _numbers(kind: bytes, values: Any) -> bytes:
    floats = np.asarray(values, dtype=np.float64)
    return _joined(kind, [np.where(np.isnan(floats), np.nan, floats + 0.0).astype("<f8").tobytes()])


def _joined(kind: bytes, parts: Iterable[bytes]) -> bytes:
    return blake3(kind + b":" + b"".join(parts)).digest()
