"""pandas and polars inputs, taken apart into numbers, member names and times."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pacore.energy.market.intervals import Times
from pacore.errors import InputError, listing
from pacore.labels import column_labels, is_frame


@dataclass(frozen=True)
class Unpacked:
    values: Any
    columns: tuple[str, ...] | None = None
    starts: Times | None = None  # in UTC if the times have a zone
    clock: Times | None = None  # local, and given only if they have one

    @classmethod
    def of(cls, given: Any, role: str) -> Self:
        """Times are a pandas index or one column. Rows are put in their order."""
        stamps = given.index if hasattr(given, "iloc") and _is_time(given.index) else None
        columns = None
        if is_frame(given):
            timed = _time_columns(given)
            if len(timed) > (stamps is None):
                raise InputError(f"{role} has more than one column of times ({listing(timed)}); keep one.")
            if timed:
                stamps, given = (
                    given[timed[0]],
                    given[[title for title in given.columns if title != timed[0]]],
                )
            labels = column_labels(given)
            columns, given = None if labels is None else tuple(labels), given.to_numpy()
        if stamps is None:
            return cls(given, columns)
        starts, clock = _instants(stamps)
        order = slice(None) if (starts[1:] > starts[:-1]).all() else np.argsort(starts)
        return cls(np.asarray(given)[order], columns, starts[order], None if clock is None else clock[order])


def has_times(given: Any) -> bool:
    indexed = hasattr(given, "iloc") and _is_time(given.index)
    return indexed or (is_frame(given) and bool(_time_columns(given)))


def _time_columns(frame: Any) -> list[Any]:
    return [title for title, dtype in zip(frame.columns, frame.dtypes, strict=True) if _names_time(dtype)]


def _is_time(values: Any) -> bool:
    return _names_time(values.dtype)


def _names_time(dtype: object) -> bool:
    return str(dtype).lower().startswith("date")


def _instants(stamps: Any) -> tuple[Times, Times | None]:
    if getattr(stamps.dtype, "tz", None) is not None:  # pandas
        zoned = getattr(stamps, "dt", stamps)
        starts, clock = zoned.tz_convert(None), zoned.tz_localize(None)
    elif getattr(stamps.dtype, "time_zone", None) is not None:  # polars
        starts, clock = stamps, stamps.dt.replace_time_zone(None)
    else:
        return stamps.to_numpy().astype("datetime64[s]"), None
    return starts.to_numpy().astype("datetime64[s]"), clock.to_numpy().astype("datetime64[s]")
