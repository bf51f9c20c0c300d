"""A user's CVXPY constraints on the payoffs, as constraints on a rule's parameters."""

import inspect
from collections.abc import Callable, Sequence

import cvxpy as cp
import numpy as np

from pacore.errors import InputError
from pacore_solvers.models import constraints_of, linear_model, solve_model
from pacore_solvers.program import Program, Status

Constraints = Callable[..., Sequence[cp.Constraint] | cp.Constraint]
Curved = Callable[[cp.Expression], list[cp.Constraint]]


def restricted(
    domain: Program, arguments: Callable[[cp.Expression], Sequence[cp.Expression]], constraints: Constraints
) -> tuple[Program, tuple[Curved, ...]]:
    """The domain cut by linear constraints. If any is not linear: the domain, and beside it all of them."""

    def on(parameters: cp.Expression) -> list[cp.Constraint]:
        return stated(constraints, arguments(parameters))

    parameters = cp.Variable(len(domain.cost))
    given = on(parameters)
    feasibility = cp.Problem(cp.Minimize(0), [*constraints_of(domain, parameters), *given])
    if feasibility.is_mixed_integer():
        raise InputError("The constraints have integer variables, and the bound needs convex ones.")
    if solve_model(feasibility).status is Status.INFEASIBLE:
        raise InputError(
            "No payoffs that add up to the grand value meet the constraints; loosen them. Where the grand "
            "value varies, they speak of shares from 0 to 1."
        )
    if not given:
        return domain, ()
    if len(feasibility.variables()) > 1 or not feasibility.is_lp() or not all(map(_is_linear, given)):
        return domain, (on,)
    rows = linear_model(cp.Problem(cp.Minimize(0), given)).program
    return domain.cut(rows.matrix, rows.row_lower, rows.row_upper), ()


def stated(constraints: Constraints, arguments: Sequence[cp.Expression]) -> list[cp.Constraint]:
    """Call the user's function with as many of the arguments as it asks for."""
    if not callable(constraints):
        raise InputError("Give constraints as a function of the payoffs, such as lambda x: [x >= 1].")
    asked = sum(each.default is each.empty for each in inspect.signature(constraints).parameters.values())
    try:
        found = constraints(*arguments[: max(asked, 1)])
        given = [found] if isinstance(found, cp.Constraint) else list(found)
    except Exception as error:
        raise InputError(f"The constraints failed ({type(error).__name__}: {error}).") from error
    if not all(isinstance(each, cp.Constraint) and each.is_dcp() for each in given):
        raise InputError("The constraints must be a list of convex CVXPY constraints.")
    return given


def refuse_money_for_shares(constraints: Constraints, agents: int) -> None:
    """A cap in money holds for any shares, and would be ignored in silence."""
    shares, fixed = cp.Variable(agents), cp.Variable(agents)
    for each in stated(constraints, [shares, fixed]):
        largest = max((np.abs(constant.value).max() for constant in each.constants()), default=0)
        if largest <= 1 or [variable.id for variable in each.variables()] != [shares.id]:
            continue
        for corner in np.eye(agents):
            shares.value = corner
            if np.max(each.violation()) > 0:
                break
        else:
            raise InputError(
                "A constraint holds for any shares. Where the grand value varies, constraints speak of "
                "shares from 0 to 1, not of money; a second argument gets the affine rule's fixed parts."
            )


def _is_linear(constraint: cp.Constraint) -> bool:
    return all(side.is_affine() for side in constraint.args)
