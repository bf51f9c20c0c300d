"""The labels of a caller's mappings, series and frames. Whatever has labels is matched by them.

pandas numbers an unlabelled axis 0, 1, 2, ... and polars names such columns column_0, column_1, ...
Those stand for positions, unless they are exactly the names that are wanted.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from pacore.errors import InputError, listing


def is_frame(values: object) -> bool:
    """Whether this is a pandas or polars data frame. Neither library is imported to find out."""
    return hasattr(values, "columns") and hasattr(values, "to_numpy")


def column_labels(frame: Any, wanted: Collection[str] = ()) -> list[str] | None:
    """A frame's column names, or None if they only count the columns."""
    return _labels(frame.columns, wanted)


def row_labels(values: Any, wanted: Collection[str] = ()) -> list[str] | None:
    """The index of a pandas series or frame, or None if there is none or it only counts the rows."""
    return _labels(values.index, wanted) if hasattr(values, "iloc") else None


def labelled(values: Any, name: str, wanted: Collection[str] = ()) -> dict[str, Any] | None:
    """A vector's entries by label, or None if it has no labels.

    It may be a mapping, a pandas series, or a frame: one row under names, a column of names beside a column
    of numbers, or one column with an index.
    """
    if isinstance(values, Mapping):
        labels, entries = [str(label) for label in values], list(values.values())
    elif is_frame(values):
        labels, entries = _frame_as_vector(values, name, wanted)
    elif (index := row_labels(values, wanted)) is not None:
        labels, entries = index, list(values)
    else:
        return None
    if repeated := [label for label, times in Counter(labels).items() if times > 1]:
        raise InputError(f"{name} has more than one entry for {listing(repeated)}; give one each.")
    return dict(zip(labels, entries, strict=True))


def places_of(wanted: Sequence[str], labels: Sequence[str], name: str) -> list[int]:
    """Where each wanted name stands among the labels, which must be the same names."""
    if odd := sorted(set(labels) ^ set(wanted)):
        raise InputError(
            f"{name} and the game differ in {listing(odd)}. Label it with the agents' names "
            f"({listing(wanted)}), or give plain numbers in their order."
        )
    if len(labels) > len(wanted):
        raise InputError(f"{name} repeats a label; give each agent once.")
    place = {label: i for i, label in enumerate(labels)}
    return [place[each] for each in wanted]


def _labels(axis: Iterable[object], wanted: Collection[str]) -> list[str] | None:
    given = list(axis)
    labels = [str(label) for label in given]
    counted = given == list(range(len(given))) or labels == [f"column_{i}" for i in range(len(given))]
    return None if counted and set(labels) != set(wanted) else labels


def _frame_as_vector(frame: Any, name: str, wanted: Collection[str]) -> tuple[list[str], list[Any]]:
    rows, columns = frame.shape
    if rows == 1 and (labels := column_labels(frame, wanted)) is not None:
        return labels, list(frame.to_numpy()[0])
    if columns == 1 and (labels := row_labels(frame, wanted)) is not None:
        return labels, list(frame.to_numpy()[:, 0])
    if columns == 2:
        first, second = (frame[column].to_list() for column in frame.columns)
        for names, entries in ((first, second), (second, first)):
            if all(isinstance(each, str) for each in names) or set(map(str, names)) == set(wanted):
                return [str(each) for each in names], entries
    raise InputError(
        f"{name} is a frame of {rows} rows and {columns} columns. Give one row under the names, or a column "
        "of names beside a column of numbers."
    )
