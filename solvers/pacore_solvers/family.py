"""A family of convex or mixed-integer linear programmes that differ only in some switches, as matrices."""

from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import lsqr

from pacore_solvers.errors import SolverError
from pacore_solvers.models import linear_model
from pacore_solvers.program import Floats, Indices, Program, largest_finite, power_of_two


@dataclass(frozen=True)
class Family:
    """Minimise unit * (cost·z + z'·quadratic·z / 2) + offset, with the entries `switches` of z in [0, 1].

    The constraints are lower <= z <= upper, and matrix z - sides in a cone: first zeros, then non-negative
    entries, then the rest of `cones`, which is None for a linear programme.
    """

    cost: Floats
    quadratic: sparse.csr_array | None
    offset: float
    matrix: sparse.csr_array
    sides: Floats
    equalities: int
    cones: Any  # CVXPY's ConeDims
    lower: Floats
    upper: Floats
    integer: NDArray[np.bool_]
    switches: Indices
    unit: float = 1.0
    largest_constant: float = 0.0  # as it was stated, for messages

    @property
    def row_upper(self) -> Floats:
        """The upper sides of a linear programme's rows."""
        return np.where(np.arange(len(self.sides)) < self.equalities, self.sides, np.inf)

    @property
    def is_curved(self) -> bool:
        """Whether any constraint is not linear."""
        return self.cones is not None and self.cones.zero + self.cones.nonneg < len(self.sides)

    def program(self, rows: Floats, row_lower: Floats, row_upper: Floats) -> Program:
        """A linear family in multiples of `unit` and without its offset, with more rows on the switches."""
        return Program.of(
            self.cost,
            sparse.vstack([self.matrix, self.on_switches(rows)]),
            np.append(self.sides, row_lower),
            np.append(self.row_upper, row_upper),
            lower=self.lower,
            upper=self.upper,
            integer=self.integer,
        )

    def on_switches(self, rows: Floats) -> sparse.csr_array:
        """Rows with one entry per switch, widened to all of z."""
        row, place = np.nonzero(rows)
        return sparse.csr_array((rows[row, place], (row, self.switches[place])), (len(rows), len(self.cost)))


def family_of(problem: cp.Problem, switches: cp.Variable) -> Family:
    """The matrix form of a problem that uses `switches`, always a minimisation."""
    if problem.is_lp():
        with np.errstate(invalid="ignore"):  # CVXPY multiplies 0 by infinity as it looks for bounds
            model = linear_model(problem)
        lp, nonzeros = model.program, model.program.matrix
        matrix = sparse.csr_array((nonzeros.entries, (nonzeros.rows, nonzeros.columns)), nonzeros.shape)
        equalities = int(np.isfinite(lp.row_upper).sum())
        rows, box = (_tidy(matrix), lp.row_lower, equalities, None), (lp.lower, lp.upper, lp.integer)
        return Family(lp.cost, None, lp.offset, *rows, *box, model.columns(switches))
    data, _, inverse = problem.get_problem_data(cp.CLARABEL, ignore_dpp=True)
    cost, free = data["c"], np.full(len(data["c"]), np.inf)
    quadratic = _tidy(data["P"]) if "P" in data else None
    rows = _tidy(-data["A"]), -data["b"], data["dims"].zero, data["dims"]
    first = data[cp.settings.PARAM_PROB].var_id_to_col[switches.id]
    box = -free, free, np.zeros(len(cost), dtype=np.bool_)
    offset = float(inverse[-1][cp.settings.OFFSET])
    return Family(cost, quadratic, offset, *rows, *box, first + np.arange(switches.size))


def scaled(family: Family) -> Family:
    """The same family in units that suit absolute tolerances, whatever units it was stated in.

    Rows and columns are scaled so that the entries' logarithms are least in squares (Curtis and Reid 1972).
    Switches, integers and constants keep their unit, and so anchor the rest. Rows of one cone scale together.
    """
    entries, cones = family.matrix.tocoo(), _cone_of_each_row(family)
    if not (np.isfinite(family.sides) | (family.sides == -np.inf)).all() or not np.isfinite(family.offset):
        raise SolverError("A problem has a constant that is NaN or infinite.")
    kept = family.integer.copy()
    kept[family.switches] = True
    free, count = ~kept[entries.col], int(cones.max(initial=-1)) + 1
    anchors = np.zeros(count)
    np.maximum.at(anchors, cones[entries.row[~free]], np.abs(entries.data[~free]))
    np.maximum.at(anchors, cones, np.abs(np.nan_to_num(family.sides, neginf=0.0)))
    anchored = np.flatnonzero(anchors)

    # One equation per entry: its logarithm, plus its row's, plus its column's, should be 0.
    row_of = np.concatenate([cones[entries.row[free]], anchored])
    equations = np.concatenate([np.arange(len(row_of)), np.arange(np.count_nonzero(free))])
    unknowns = np.concatenate([row_of, count + entries.col[free]])
    system = sparse.csr_array(
        (np.ones(len(unknowns)), (equations, unknowns)), (len(row_of), count + len(kept))
    )
    sizes = np.log2(np.concatenate([np.abs(entries.data[free]), anchors[anchored]]))
    factors = np.exp2(np.round(lsqr(system, -sizes, atol=1e-3, btol=1e-3)[0]))
    rows, columns = factors[cones], factors[count:]

    cost, stretch = family.cost * columns, sparse.diags_array(columns)
    quadratic = None if family.quadratic is None else stretch @ family.quadratic @ stretch
    prices = np.abs(np.append(cost, [] if quadratic is None else quadratic.data))
    unit = float(power_of_two(np.median(prices[prices > 0]))) if prices.any() else 1.0
    return replace(
        family,
        cost=cost / unit,
        quadratic=None if quadratic is None else _tidy(quadratic / unit),
        matrix=_tidy(sparse.diags_array(rows) @ family.matrix @ stretch),
        sides=family.sides * rows,
        lower=family.lower / columns,
        upper=family.upper / columns,
        unit=unit,
        largest_constant=largest_finite(entries.data, family.sides, family.cost),
    )


def _cone_of_each_row(family: Family) -> Indices:
    if (cones := family.cones) is None:
        return np.arange(len(family.sides))
    sizes = [1] * (cones.zero + cones.nonneg) + list(cones.soc) + [n * (n + 1) // 2 for n in cones.psd]
    sizes += [3] * (cones.exp + len(cones.p3d)) + [len(weights) + 1 for weights in cones.pnd]
    return np.repeat(np.arange(len(sizes)), np.array(sizes, dtype=np.int64))


def _tidy(matrix: Any) -> sparse.csr_array:
    tidy = sparse.csr_array(matrix)
    tidy.sum_duplicates()
    tidy.eliminate_zeros()
    if not np.isfinite(tidy.data).all():
        raise SolverError("A problem has a coefficient that is NaN or infinite.")
    return tidy
