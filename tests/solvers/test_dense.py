"""The dense interior-point method against Clarabel."""

import cvxpy as cp
import numpy as np
import pytest

from pacore_solvers import dense
from pacore_solvers.program import Status


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_clarabel_s_optimum_by_itself(seed, monkeypatch):
    rng, x, level = np.random.default_rng(seed), cp.Variable(8), cp.Variable()
    rows = rng.normal(size=(30, 8)) @ x + level >= rng.normal(size=30)
    held = [cp.sum(x) == 1, 2 * cp.sum(x) == 2, x[0] == 0, x[:4] >= 0]
    problem = cp.Problem(cp.Minimize(level + 10.0**-seed * cp.sum_squares(x - 1)), [rows, *held])
    expected, point = problem.solve(solver=cp.CLARABEL), x.value
    monkeypatch.setattr(dense, "propose", None)
    assert dense.propose_dense(problem).value == pytest.approx(expected, abs=1e-7)
    assert x.value is not point and x.value == pytest.approx(point, abs=1e-3)


def test_clarabel_takes_the_rest():
    x, y = cp.Variable(2), cp.Variable(nonneg=True)
    assert dense.propose_dense(cp.Problem(cp.Minimize(x[0]), [cp.norm(x) <= 2])).value == pytest.approx(-2)
    assert dense.propose_dense(cp.Problem(cp.Minimize(y), [y >= 3])).value == pytest.approx(3)
    assert dense.propose_dense(cp.Problem(cp.Minimize(x[0]), [x >= 1, x <= 0])).status is Status.INFEASIBLE
    assert dense.propose_dense(cp.Problem(cp.Minimize(x[0]), [x <= 0])).status is Status.UNBOUNDED
