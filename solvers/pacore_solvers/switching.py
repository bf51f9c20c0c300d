"""Solving a family again and again, with its switches pinned, relaxed or binary.

F(s) is the family's minimum with the switches at s. The duals of any convex solve give a cut,
F(s) >= intercept + slope·s for every s. It is computed here from the family's own data, not by the solver.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import clarabel
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones
from highspy import HighsBasis
from scipy import sparse

from pacore_solvers.deadline import seconds_left
from pacore_solvers.errors import SolverError
from pacore_solvers.family import Family
from pacore_solvers.highs import Highs
from pacore_solvers.integer import UnconfirmedError, solve_milp
from pacore_solvers.program import EPSILON, Floats, Status


@dataclass(frozen=True)
class Box:
    """The switches lie between `lower` and `upper`, which hold 0s and 1s unless they are equal.

    In a `proper` box they also add up to at least 1, and to at most their number less 1.
    """

    lower: Floats
    upper: Floats
    proper: bool = True

    @classmethod
    def at(cls, point: Floats) -> "Box":
        return cls(point, point, proper=False)

    def least(self, slopes: Floats) -> Floats:
        """The minimum of slope·s over a box that is not empty, for each slope along the last axis."""
        free, held = slopes[..., self.lower < self.upper], slopes @ self.lower
        if not free.shape[-1]:
            return np.asarray(held)
        least = held + np.minimum(free, 0.0).sum(axis=-1)
        if self.proper and not self.lower.any():  # one switch must be on
            least = least + np.maximum(free.min(axis=-1), 0.0)
        if self.proper and self.upper.all():  # and one off
            least = least - np.minimum(free.max(axis=-1), 0.0)
        return np.asarray(least)


@dataclass(frozen=True)
class Optimum:
    """The switches that minimise F(s) + price·s, a lower `bound` on that minimum, and the cut that proves it.

    `doubt` is how far the residuals could move the bound or the cut. `size` adds up the amounts that make up
    the minimum, each without its sign.
    """

    z: Floats
    switches: Floats
    bound: float
    intercept: float
    slope: Floats
    doubt: float
    size: float


class Switching(ABC):
    """The convex relaxation of one family. It holds a solver, so only one thread may use it at a time."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self._transposed = family.matrix.T.tocsr()
        self._magnitudes = abs(self._transposed)
        self._sides = np.nan_to_num(family.sides, neginf=0.0)  # a row with no side has no dual
        self._is_switch = np.isin(np.arange(len(family.cost)), family.switches)
        self._floored = np.isfinite(family.lower) & ~self._is_switch
        self._capped = np.isfinite(family.upper) & ~self._is_switch
        self._lower = np.where(self._floored, family.lower, 0.0)
        self._upper = np.where(self._capped, family.upper, 0.0)

    @abstractmethod
    def _run(self, box: Box, price: Floats, afresh: bool) -> tuple[Floats, Floats] | Status:
        """z and the duals of the family's rows, or why there are none. `afresh` is a second attempt."""

    @property
    def memory(self) -> int:
        """About how many bytes `rest` frees."""
        return 0

    def rest(self) -> None:  # noqa: B027  # a solver that holds nothing between solves has nothing to free
        """Free the solver's memory, and keep only what the next solve restarts from."""

    def solve(self, box: Box, price: Floats, allowance: float) -> Optimum | Status:
        """An optimum whose doubt is within `allowance`, or the status that says why there is none."""
        for afresh in (False, True):
            found = self._run(box, price / self.family.unit, afresh)
            if isinstance(found, Status):
                return found
            if (optimum := self._judged(*found, box, price)).doubt <= allowance:
                return optimum
        raise SolverError(
            f"The solver's answer may be off by {optimum.doubt:.2g} where {allowance:.2g} is allowed, so "
            "nothing is proven. Look for a huge constant, or an infinite slope such as a root's at 0."
        )

    def _judged(self, z: Floats, duals: Floats, box: Box, price: Floats) -> Optimum:
        family, unit = self.family, self.family.unit
        duals = self._signed(duals)
        pull = 0.0 * z if family.quadratic is None else family.quadratic @ z
        reduced, curved = family.cost + pull - self._transposed @ duals, float(pull @ z) / 2
        rising, falling = np.maximum(reduced, 0.0), np.minimum(reduced, 0.0)
        constant = duals @ self._sides - curved + rising @ self._lower + falling @ self._upper
        intercept, slope = unit * float(constant) + family.offset, unit * reduced[family.switches]
        bound = intercept + float(box.least(slope + price))

        switches = z[family.switches]
        reached = unit * (float(family.cost @ z) + curved) + family.offset + float(price @ switches)
        # A reduced cost that no bound of its variable pays for is an error of the duals.
        unpaid = np.where(self._is_switch, 0.0, rising * ~self._floored - falling * ~self._capped)
        lengths = np.abs(z)
        terms = (np.abs(family.cost) + np.abs(pull) + self._magnitudes @ np.abs(duals)) @ lengths
        size = unit * float(terms) + abs(family.offset)
        rounding = 64 * EPSILON * (size + float(np.abs(slope).sum() + np.abs(price).sum()))
        doubt = abs(reached - bound) + unit * float(unpaid @ np.maximum(lengths, 1.0)) + rounding
        return Optimum(z, np.clip(switches, box.lower, box.upper), bound, intercept, slope, doubt, size)

    def _signed(self, duals: Floats) -> Floats:
        return duals


_SIMPLEX: dict[str, bool | float | str] = {
    "solver": "simplex",
    "simplex_strategy": 0,  # primal after a change of prices, dual after a change of bounds
    "simplex_scale_strategy": 0,  # the family is scaled already
    "simplex_dual_edge_weight_strategy": 1,  # Devex weights cost nothing to restart
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
}


class _Simplex(Switching):
    """HiGHS, restarted from the last basis."""

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        self._switches = family.switches.astype(np.int32)
        self._highs: Highs | None = None
        self._basis: HighsBasis | None = None

    @property
    def memory(self) -> int:
        return 140_000 + 450 * int(self.family.matrix.nnz)

    def rest(self) -> None:
        if self._highs is not None:
            self._basis, self._highs = self._highs.model.getBasis(), None

    def _loaded(self) -> Highs:
        anything = np.array([np.inf])
        program = self.family.program(np.ones((1, len(self._switches))), -anything, anything)
        highs = Highs(**_SIMPLEX)
        highs.add_columns(program.cost, program.lower, program.upper)
        highs.add_rows(program.matrix, program.row_lower, program.row_upper)
        if self._basis is not None and self._basis.valid:
            highs.model.setBasis(self._basis)
        return highs

    def _run(self, box: Box, price: Floats, afresh: bool) -> tuple[Floats, Floats] | Status:
        is_first = self._highs is None
        self._highs = highs = self._highs or self._loaded()
        model, count = highs.model, len(price)
        if afresh:
            model.clearSolver()
        model.changeColsBounds(count, self._switches, box.lower, box.upper)
        model.changeColsCost(count, self._switches, self.family.cost[self._switches] + price)
        model.changeRowBounds(len(self._sides), *((1, count - 1) if box.proper else (-np.inf, np.inf)))
        status = highs.run()
        if is_first:  # presolve pays only without a basis, and is not trusted to deny an optimum
            model.setOptionValue("presolve", "off")
            status = status if status is Status.OPTIMAL else highs.run()
        if status is not Status.OPTIMAL:
            return status
        found = model.getSolution()
        return np.array(found.col_value), np.array(found.row_dual)[:-1]

    def _signed(self, duals: Floats) -> Floats:
        inequalities = duals[self.family.equalities :]
        np.maximum(inequalities, 0.0, out=inequalities)
        return duals


_CLARABEL_PROVEN = {"PrimalInfeasible": Status.INFEASIBLE, "DualInfeasible": Status.UNBOUNDED}


class _Interior(Switching):
    """Clarabel. Pinned switches are moved into the sides, since the method needs room around the others."""

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        count = len(family.cost)
        self._quadratic = sparse.csc_array((count, count) if family.quadratic is None else family.quadratic)
        self._matrix = sparse.csc_array(-family.matrix)
        self._pinned = self._without(self._is_switch)

    def _without(self, pinned: np.typing.NDArray[np.bool_]) -> tuple[sparse.csc_array, sparse.csc_array]:
        return sparse.triu(self._quadratic[~pinned][:, ~pinned], format="csc"), self._matrix[:, ~pinned]

    def _run(self, box: Box, price: Floats, afresh: bool) -> tuple[Floats, Floats] | Status:
        family, free = self.family, box.lower < box.upper
        z, cost, pinned = np.zeros(len(family.cost)), family.cost.copy(), self._is_switch.copy()
        z[family.switches], pinned[family.switches] = box.lower, ~free
        cost[family.switches] += price
        cost, sides = (cost + self._quadratic @ z)[~pinned], family.matrix @ z - family.sides
        cones, (quadratic, matrix) = dims_to_solver_cones(family.cones), self._pinned
        if free.any():
            (quadratic, matrix), each = self._without(pinned), np.eye(len(free))[free]
            rows, room = [each, -each], [np.ones(len(each)), np.zeros(len(each))]
            if box.proper:
                rows += [each.sum(axis=0), -each.sum(axis=0)]
                room += [len(free) - 1 - box.lower.sum(keepdims=True), box.lower.sum(keepdims=True) - 1]
            limits = family.on_switches(np.vstack(rows))[:, ~pinned]
            matrix, sides = sparse.vstack([matrix, limits], format="csc"), np.concatenate([sides, *room])
            cones.append(clarabel.NonnegativeConeT(limits.shape[0]))

        settings = clarabel.DefaultSettings()
        settings.verbose, settings.time_limit, settings.max_threads = False, seconds_left(), 1
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
        settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = settings.reduced_tol_feas = 1e-7
        if afresh:
            settings.max_step_fraction, settings.static_regularization_constant = 0.8, 1e-11
        found = clarabel.DefaultSolver(quadratic, cost, matrix, sides, cones, settings).solve()
        if (status := str(found.status)) in _CLARABEL_PROVEN:
            return _CLARABEL_PROVEN[status]
        if status not in ("Solved", "AlmostSolved"):  # either is judged by its residuals
            if afresh:
                raise SolverError(f"Clarabel stopped with status '{status}', so nothing is proven.")
            return self._run(box, price, afresh=True)
        z[~pinned] = found.x
        return z, np.array(found.z)[: len(family.sides)]


def switching(family: Family) -> Switching:
    return (_Simplex if family.cones is None else _Interior)(family)


@dataclass(frozen=True)
class WholeOptimum:
    """Binary switches, a lower `bound` on the minimum, and how far above it they are shown to reach."""

    switches: Floats
    bound: float
    doubt: float


def solve_binary(
    family: Family, box: Box, price: Floats, excluded: Floats, allowance: float
) -> WholeOptimum | None:
    """The minimum of F(s) + price·s with switches and integers whole, confirmed to within `allowance`.

    The rows of `excluded` are settings that do not count. None says that no other is feasible.
    """
    count, switches = len(price), family.switches
    rows = np.vstack([np.ones(count), 1 - 2 * excluded])  # some switch differs from each excluded setting
    least = np.append(1 if box.proper else 0, 1 - excluded.sum(axis=1))
    most = np.append(count - 1 if box.proper else count, np.full(len(excluded), np.inf))
    program = family.program(rows, least, most)
    program.cost[switches] += price / family.unit
    program.lower[switches], program.upper[switches] = box.lower, box.upper
    program.integer[switches] = box.lower < box.upper
    try:
        solution = solve_milp(program, 1.0, allowance / family.unit)
    except UnconfirmedError as error:
        raise SolverError(
            f"{error} The model's largest constant is {family.largest_constant:.3g}. If that is a big M or a "
            "penalty, make it no larger than it need be."
        ) from error
    if solution.status is Status.INFEASIBLE:
        return None
    bound, doubt = family.unit * solution.bound, family.unit * (solution.objective - solution.bound)
    return WholeOptimum(solution.optimal().x[switches] + 0.0, bound + family.offset, doubt)
