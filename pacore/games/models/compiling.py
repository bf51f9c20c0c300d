"""From a user's CVXPY problem to matrices, and the values that every later step needs of a sample."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError, SolverError
from pacore.games.observations import failure
from pacore_solvers.family import Family, family_of, scaled
from pacore_solvers.pinning import each_alone
from pacore_solvers.program import Status
from pacore_solvers.switching import Box, Optimum, solve_binary, switching

Model = Callable[[cp.Variable, Any], cp.Problem]

_CVXPY = threading.RLock()  # it numbers its variables with one counter

_MOST_SHOWN = 200  # characters of an expression in a message


@dataclass(frozen=True)
class Compiled:
    """One sample's model. Amounts are profits of the model itself, before any saving is taken."""

    label: str
    family: Family
    minimises: bool
    together: Optimum  # the relaxed optimum with everyone in, whose slope gives Owen's payoffs
    grand: float
    alone: Floats  # zeros unless savings are wanted
    size: float  # of the amounts behind these values
    doubt: float  # of all these values together


def accuracy_of(family: Family) -> float:
    """The part of a model's amounts by which a solver's answer may be off."""
    if family.is_curved:  # at the edge of a cone, as with the root of 0, half the digits are lost
        return 1e-6
    return 1e-10 if family.cones is None and not family.integer.any() else 1e-8


@contextmanager
def naming(label: str) -> Iterator[None]:
    try:
        yield
    except SolverError as error:
        raise SolverError(f"In sample {label}: {error}") from error


def no_optimum(label: str, whom: str, status: Status) -> InputError:
    remedy = "Let it buy or shed what is missing, at a price"
    if status is Status.UNBOUNDED:
        remedy = "Look for a missing limit, or a price that pays for going in circles"
    return InputError(f"The model of sample {label} is {status.value} for {whom}. {remedy}.")


def stated(model: Model, sample: Any, label: str, agents: int) -> tuple[cp.Problem, cp.Variable]:
    """The user's problem and its `joined`, if it is one that can be searched."""
    with _CVXPY:
        joined = cp.Variable(agents, name="joined")
        try:
            problem = model(joined, sample)
        except Exception as error:
            advice = f"It is given `joined`, a CVXPY vector of {agents} entries, and one sample."
            raise failure(f"The model failed in sample {label}", error, advice) from error
    if not isinstance(problem, cp.Problem):
        raise InputError(f"The model returns a {type(problem).__name__}; return an unsolved cvxpy.Problem.")
    if fault := _fault(problem, joined):
        raise InputError(f"The model of sample {label} {fault}")
    return problem, joined


def compiled(
    model: Model, sample: Any, label: str, agents: tuple[str, ...], savings: bool, grand_is_given: bool
) -> Compiled:
    with _CVXPY:
        problem, joined = stated(model, sample, label, len(agents))
        try:
            family = scaled(family_of(problem, joined))
        except (SolverError, ValueError, cp.SolverError, cp.error.ParameterError) as error:
            raise InputError(f"The model of sample {label} cannot be solved: {error}") from error
    solver, nothing, everyone = switching(family), np.zeros(len(agents)), np.ones(len(agents))

    def solved(box: Box, whom: str) -> tuple[Optimum, float]:
        relaxed = solver.solve(box, nothing, np.inf)
        if isinstance(relaxed, Status):
            raise no_optimum(label, whom, relaxed)
        if not family.integer.any():
            return relaxed, -relaxed.bound
        allowance = accuracy_of(family) * max(family.unit, relaxed.size)
        if (whole := solve_binary(family, box, nothing, np.empty((0, len(agents))), allowance)) is None:
            raise no_optimum(label, whom, Status.INFEASIBLE)
        return replace(relaxed, doubt=relaxed.doubt + whole.doubt), -whole.bound

    with naming(label):
        # With a grand value of the user's own, the model need not have a solution for everyone together.
        if grand_is_given and isinstance(solver.solve(Box.at(everyone), nothing, np.inf), Status):
            together, grand = solved(Box(nothing, everyone), "every group")
        else:
            together, grand = solved(Box.at(everyone), "all agents together")
        alone, size, doubt = nothing, 0.0, 0.0
        if savings and (at_once := each_alone(family)) is not None:
            alone, size, doubt = -at_once[0], *at_once[1:]
        elif savings:
            rows = zip(np.eye(len(agents)), agents, strict=True)
            optima, profits = zip(*(solved(Box.at(row), f"{name} alone") for row, name in rows), strict=True)
            alone, size = np.array(profits), max(each.size for each in optima)
            doubt = sum(each.doubt for each in optima)
    return Compiled(
        label=label,
        family=family,
        minimises=isinstance(problem.objective, cp.Minimize),
        together=together,
        grand=grand,
        alone=alone,
        size=max(family.unit, together.size, size, abs(grand), float(np.abs(alone).sum())),
        doubt=together.doubt + doubt,
    )


def _fault(problem: cp.Problem, joined: cp.Variable) -> str | None:
    if joined.id not in {variable.id for variable in problem.variables()}:
        return (
            "does not use `joined`, so all groups would be worth the same. Multiply the agents' data by it."
        )
    if not problem.is_dcp():
        whole = next(each for each in (problem.objective, *problem.constraints) if not each.is_dcp())
        part: Any = whole
        while inner := [each for each in part.args if not each.is_dcp()]:
            part = inner[0]
        where = "its objective" if whole is problem.objective else "a constraint"
        return (
            f"is not convex in `joined` and its variables together: in {where}, CVXPY's rules refuse "
            f"{' '.join(str(part).split()):.{_MOST_SHOWN}}. `joined` is a variable, so it may "
            "multiply data but no other variable: write x <= limit * joined in place of x * joined."
        )
    if problem.is_mixed_integer() and not problem.is_lp():
        return "has integer variables and is not linear. Make it linear, or drop the integers."
    return None
