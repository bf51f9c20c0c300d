"""A family's cuts as CVXPY variables, so that a larger problem can choose the best one."""

from itertools import groupby

import cvxpy as cp
import numpy as np
from scipy import sparse

from pacore_solvers.family import Family


def any_cut(family: Family) -> tuple[cp.Expression, cp.Expression, list[cp.Constraint]]:
    """(intercept, slope, constraints), in multiples of the family's unit.

    Under the constraints F(s) >= intercept + slope·s for all s, and some such cut touches the relaxed F at
    any s. These are the Lagrangian duals of all but the switches.
    """
    has_side = np.isfinite(family.sides)
    duals = cp.Variable(len(family.sides))
    constraints = _in_dual_cone(duals, family)
    if not has_side.all():
        constraints.append(duals[~has_side] == 0)
    reduced = cp.Constant(family.cost) - family.matrix.T @ duals
    intercept = cp.Constant(family.offset / family.unit) + np.where(has_side, family.sides, 0.0) @ duals
    if family.quadratic is not None and family.quadratic.nnz:
        curved = np.unique(family.quadratic.indices)
        point, columns = cp.Variable(len(curved)), family.quadratic[:, curved]
        reduced = reduced + columns @ point
        intercept = intercept - cp.quad_form(point, sparse.csc_array(columns[curved]), assume_PSD=True) / 2

    # Each variable's reduced cost is paid at one of its bounds, and must be 0 towards a side that has none.
    others = ~np.isin(np.arange(len(family.cost)), family.switches)
    floored, capped = np.isfinite(family.lower), np.isfinite(family.upper)
    if (free := others & ~floored & ~capped).any():
        constraints.append(reduced[free] == 0)
    for only, side, sign in ((floored & ~capped, family.lower, 1), (capped & ~floored, family.upper, -1)):
        if (only := others & only).any():
            constraints.append(sign * reduced[only] >= 0)
            intercept = intercept + side[only] @ reduced[only]
    if (boxed := others & floored & capped).any():
        width = (family.upper[boxed] - family.lower[boxed]).clip(0)
        intercept = intercept + family.lower[boxed] @ reduced[boxed] - width @ cp.neg(reduced[boxed])
    return intercept, reduced[family.switches], constraints


def _in_dual_cone(duals: cp.Expression, family: Family) -> list[cp.Constraint]:
    """The cones come in Clarabel's order. All but the exponential and power cones are their own duals."""
    cones, place = family.cones, family.equalities

    def take(count: int) -> cp.Expression:
        nonlocal place
        place += count
        return duals[place - count : place]

    signed = len(family.sides) - place if cones is None else cones.nonneg
    constraints: list[cp.Constraint] = [take(signed) >= 0] if signed else []
    if cones is None:
        return constraints
    for size, run in groupby(cones.soc):
        by_cone = cp.reshape(take(size * len(list(run))), (size, -1), order="F")
        constraints.append(cp.SOC(by_cone[0], by_cone[1:]))
    for side in cones.psd:
        matrix, (columns, rows) = cp.Variable((side, side), PSD=True), np.tril_indices(side)
        constraints.append(
            take(len(rows)) == cp.multiply(np.where(rows == columns, 1, 2**0.5), matrix[rows, columns])
        )
    if cones.exp:
        each = take(3 * cones.exp)
        constraints.append(cp.ExpCone(-each[1::3], -each[::3], np.e * each[2::3]))
    if len(cones.p3d):
        each, power = take(3 * len(cones.p3d)), np.array(cones.p3d)
        constraints.append(cp.PowCone3D(each[::3] / power, each[1::3] / (1 - power), each[2::3], power))
    for powers in map(np.array, cones.pnd):
        constraints.append(cp.PowConeND(take(len(powers)) / powers, take(1)[0], powers))
    return constraints
