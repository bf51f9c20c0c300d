"""How results show themselves: as text, as a data frame and in a notebook.

A result knows only its figures. The module that words it imports the result and registers with `describe`,
and its package imports that module.
"""

import html
from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from pacore.errors import InputError, check_choice


@singledispatch
def describe(result: object) -> str:
    """The result in words."""
    return repr(result)


class Result:
    """A result that prints well. A subclass gives a short `__repr__`, and its main table as `_columns`."""

    def _columns(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def to_frame(self, library: str = "polars") -> Any:
        """The result's main table, as a "polars" or "pandas" data frame."""
        return frame(self._columns(), library)

    def __str__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        lead, _, rest = str(self).partition("\n\n")
        more = f"<details><summary>Details</summary><pre>{html.escape(rest)}</pre></details>" if rest else ""
        return f'<div><pre style="white-space: pre-wrap">{html.escape(lead)}</pre>{more}</div>'


def frame(columns: Mapping[str, Any], library: str = "polars") -> Any:
    check_choice("library", library, ("polars", "pandas"))
    if library == "polars":
        import polars

        return polars.DataFrame(dict(columns), strict=False)
    try:
        import pandas
    except ImportError:
        raise InputError("pandas is not installed; install it, or take a polars frame.") from None
    return pandas.DataFrame(dict(columns))
