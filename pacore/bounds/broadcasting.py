"""Arrays in place of numbers. A bound is written for numbers, and `elementwise` does the rest."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast, get_origin, overload

from pacore.errors import InputError
from pacore.labels import row_labels

_Arguments = ParamSpec("_Arguments")
_Risk = TypeVar("_Risk", covariant=True)

# Arguments with these names hold one entry per agent, and are passed on whole.
_PER_AGENT = ("supports", "samples", "ranks", "betas", "risks", "weights")


class Elementwise(Protocol[_Arguments, _Risk]):
    @overload
    def __call__(self, *arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Risk: ...
    @overload
    def __call__(self, *arguments: Any, **named: Any) -> Any: ...


def elementwise(bound: Callable[_Arguments, _Risk]) -> Elementwise[_Arguments, _Risk]:
    """Let each number be an array. They broadcast as in NumPy, and pandas series are matched by label.

    Each entry of the result is exactly the bound at those numbers. A bound with two ends gives two arrays.
    """
    signature = inspect.signature(bound)
    at_numbers: Callable[..., Any] = bound

    @wraps(bound)
    def broadcast(*arguments: Any, **named: Any) -> Any:
        if not any(map(_is_array, (*arguments, *named.values()))):
            return at_numbers(*arguments, **named)
        given = _aligned(signature.bind(*arguments, **named).arguments)
        arrays = {name: value for name, value in given.items() if name not in _PER_AGENT and _is_array(value)}
        if not arrays:
            return at_numbers(**given)
        given = {name: list(value) if isinstance(value, Iterator) else value for name, value in given.items()}
        has_two_ends = get_origin(signature.return_annotation) is tuple
        return _over(arrays, lambda numbers: at_numbers(**given | numbers), has_two_ends)

    return cast(Elementwise[_Arguments, _Risk], broadcast)


def _is_array(value: object) -> bool:
    if type(value) in (int, float):  # by far the most common, and quick to tell
        return False
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set | Iterator)


def _aligned(given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with every pandas series in the order of the first."""
    aligned = dict(given)
    series = [name for name, value in given.items() if hasattr(value, "iloc")]
    if all(row_labels(given[name]) is None for name in series):
        return aligned
    order = given[series[0]].index
    for name in series[1:]:
        index = given[name].index
        if not index.equals(order):
            if not (index.is_unique and order.is_unique and set(index) == set(order)):
                raise InputError(f"{series[0]} and {name} have different labels; give both the same ones.")
            aligned[name] = given[name].loc[order]
    return aligned


def _over(arrays: dict[str, Any], at: Callable[[dict[str, Any]], Any], has_two_ends: bool) -> Any:
    import numpy as np  # planning a study needs none

    try:  # as objects, the entries reach the bound's checks unconverted
        points = np.broadcast_arrays(*(np.asarray(array, dtype=object) for array in arrays.values()))
    except ValueError:
        raise InputError(
            f"The shapes of {' and '.join(arrays)} do not broadcast. Give them the same length, or make one "
            "a column to get a table."
        ) from None
    entries = zip(*(point.flat for point in points), strict=True)
    risks = np.array([at(dict(zip(arrays, numbers, strict=True))) for numbers in entries])
    shape = points[0].shape
    if has_two_ends:
        return tuple(end.reshape(shape)[()] for end in risks.reshape(-1, 2).T)
    return risks.reshape(shape)[()]
