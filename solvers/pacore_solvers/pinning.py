"""A linear family's minimum with each switch on alone, from one LP.

With the switches pinned, a row such as x <= limit * switch is a bound, and most such bounds fix their
variable at 0. What is left of each setting is small, so all of them are solved side by side.
"""

import numpy as np
from scipy import sparse

from pacore_solvers.family import Family
from pacore_solvers.program import Floats, Status
from pacore_solvers.switching import Box, switching

# Beyond these sizes, the arrays or the joint LP cost more than restarting from one setting to the next.
_MOST_ENTRIES, _MOST_COLUMNS = 1 << 23, 1 << 15


def each_alone(family: Family) -> tuple[Floats, float, float] | None:
    """The minima, their joint size and their doubt. None if this way does not suit, or one is missing."""
    count, (height, width) = len(family.switches), family.matrix.shape
    if family.cones is not None or family.integer.any() or count * max(height, width) > _MOST_ENTRIES:
        return None
    lower, upper, is_bound = _bounds(family)
    settings, columns = np.nonzero(lower < upper)
    if (lower > upper).any() or not 0 < len(columns) <= _MOST_COLUMNS:
        return None
    fixed, matrix = np.where(lower < upper, 0.0, lower), family.matrix[~is_bound]
    equalities = np.count_nonzero(~is_bound[: family.equalities])

    # Row r of setting s is row r * count + s, which keeps the equalities first.
    sides = (family.sides[~is_bound, None] - matrix @ fixed.T).ravel()
    entries = matrix.tocsc()[:, columns].tocoo()
    rows = entries.row * count + settings[entries.col]
    needed = np.where(np.arange(len(sides)) < equalities * count, sides != 0, sides > 0)
    needed[rows] = True
    joint = Family(
        cost=family.cost[columns],
        quadratic=None,
        offset=0.0,
        matrix=sparse.csr_array((entries.data, (rows, entries.col)), (len(sides), len(columns)))[needed],
        sides=sides[needed],
        equalities=int(np.count_nonzero(needed[: equalities * count])),
        cones=None,
        lower=lower[settings, columns],
        upper=upper[settings, columns],
        integer=family.integer[columns],
        switches=family.switches[:0],
        unit=family.unit,
    )
    found = switching(joint).solve(Box.at(np.empty(0)), np.empty(0), np.inf)
    if isinstance(found, Status):
        return None
    minima = family.unit * (fixed @ family.cost + np.bincount(settings, joint.cost * found.z, count))
    return minima + family.offset, found.size, found.doubt


def _bounds(family: Family) -> tuple[Floats, Floats, np.typing.NDArray[np.bool_]]:
    """Each setting's bounds on z, with those of the rows that hold one variable besides the switches."""
    count = len(family.switches)
    others = np.setdiff1d(np.arange(len(family.cost)), family.switches)
    unswitched = family.matrix[:, others]
    is_bound = np.diff(unswitched.indptr) == 1
    single = unswitched[is_bound]
    columns, factors = others[single.indices], single.data
    switched = family.matrix[is_bound][:, family.switches].toarray()
    limits = (family.sides[is_bound, None] - switched) / factors[:, None]
    equal = np.flatnonzero(is_bound) < family.equalities
    lower, upper = (np.repeat(side[:, None], count, axis=1) for side in (family.lower, family.upper))
    np.maximum.at(lower, columns[equal | (factors > 0)], limits[equal | (factors > 0)])
    np.minimum.at(upper, columns[equal | (factors < 0)], limits[equal | (factors < 0)])
    lower[family.switches] = upper[family.switches] = np.eye(count)
    return lower.T, upper.T, is_bound
