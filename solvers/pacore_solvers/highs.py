"""HiGHS: its options, and the one table of its statuses."""

from concurrent.futures import ThreadPoolExecutor, wait

import highspy
import numpy as np

from pacore_solvers.deadline import seconds_left
from pacore_solvers.errors import SolverError
from pacore_solvers.program import Floats, Matrix, Status

TOLERANCE = 1e-9

# `threads` is never set: changing it after any instance has run makes later runs return nothing.
_OPTIONS: dict[str, bool | float] = {
    "output_flag": False,
    "primal_feasibility_tolerance": TOLERANCE,
    "dual_feasibility_tolerance": TOLERANCE,
    "small_matrix_value": 1e-12,
}

_PROVEN = {
    highspy.HighsModelStatus.kOptimal: Status.OPTIMAL,
    highspy.HighsModelStatus.kInfeasible: Status.INFEASIBLE,
    highspy.HighsModelStatus.kUnbounded: Status.UNBOUNDED,
}


class Highs:
    """One HiGHS model, on data that is already scaled."""

    def __init__(self, **options: bool | float | str) -> None:
        self.model = highspy.Highs()
        for name, value in {**_OPTIONS, **options}.items():
            _accepted(self.model.setOptionValue(name, value))

    def add_columns(self, cost: Floats, lower: Floats, upper: Floats) -> None:
        none = np.empty(0, dtype=np.int32)
        _accepted(self.model.addCols(len(cost), cost, lower, upper, 0, none, none, np.empty(0)))

    def add_rows(self, matrix: Matrix, lower: Floats, upper: Floats) -> None:
        nonzeros = len(matrix.entries), matrix.row_starts(), matrix.columns.astype(np.int32), matrix.entries
        _accepted(self.model.addRows(matrix.shape[0], lower, upper, *nonzeros))

    def set_cost(self, cost: Floats) -> None:
        _accepted(self.model.changeColsCost(len(cost), _all(cost), cost))

    def set_bounds(self, row_lower: Floats, row_upper: Floats, lower: Floats, upper: Floats) -> None:
        change_rows = self.model.changeRowsBounds  # type: ignore[attr-defined]  # missing from the stubs
        _accepted(change_rows(len(row_lower), _all(row_lower), row_lower, row_upper))
        _accepted(self.model.changeColsBounds(len(lower), _all(lower), lower, upper))

    def run(self) -> Status:
        return self._proven(self._attempt())

    def run_within(self, nodes: int) -> Status | None:
        """None if a MILP's search tree reaches this size before a proof."""
        _accepted(self.model.setOptionValue("mip_max_nodes", nodes))
        status = self._attempt()
        return None if status == highspy.HighsModelStatus.kSolutionLimit else self._proven(status)

    def _proven(self, status: highspy.HighsModelStatus) -> Status:
        if status not in _PROVEN:  # a stale basis can stall the simplex method; a cold start settles it
            self.model.clearSolver()
            status = self._attempt()
        if status not in _PROVEN:
            reason = self.model.modelStatusToString(status)
            raise SolverError(f"HiGHS stopped with status '{reason}', so nothing is proven.")
        return _PROVEN[status]

    def _attempt(self) -> highspy.HighsModelStatus:
        # HiGHS counts its time limit over all the runs of a model.
        self.model.setOptionValue("time_limit", self.model.getRunTime() + seconds_left())
        self._solve()
        return self.model.getModelStatus()

    def _solve(self) -> None:
        self.model.run()


class InterruptibleHighs(Highs):
    """For long searches. Python sees Ctrl-C only while it runs, so it waits while another thread solves."""

    def _solve(self) -> None:
        self.model.HandleUserInterrupt = True
        with ThreadPoolExecutor(1) as thread:  # highspy's own allows one solve per process
            try:
                search = thread.submit(self._search)
                while not wait([search], 0.1).done:  # a signal that lands on another thread ends no wait
                    pass
                search.result()
            except BaseException:
                self.model.cancelSolve()
                raise

    def _search(self) -> None:
        try:
            self.model.run()
        finally:  # on Windows, a thread that ends with its scheduler running can deadlock
            highspy.Highs.resetThreadScheduler(False)


def _all(vector: Floats) -> np.typing.NDArray[np.int32]:
    return np.arange(len(vector), dtype=np.int32)


def _accepted(status: highspy.HighsStatus) -> None:
    if status == highspy.HighsStatus.kError:
        raise SolverError("HiGHS rejected the problem's data.")
