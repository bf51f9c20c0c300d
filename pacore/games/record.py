"""How a game's samples lie in time, where they come from a record with dates."""

from dataclasses import dataclass

from pacore.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Record:
    """`observed` has one entry per period of the record, in order: True for a sample, and False for a gap.

    - `days`: each sample's time in days, if the record spans a year or more, so that seasons can be told
      from dependence.
    - `least_block`: the periods in a day, if they are shorter than one.
    - `unevenness`: the most by which an average over the scope can exceed an average over the record.
    """

    observed: Bools
    days: Floats | None = None
    least_block: int = 1
    unevenness: float = 1.0
