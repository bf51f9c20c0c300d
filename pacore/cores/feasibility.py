"""Algorithm 1 of Pantazis et al. (2024), as the CVXPY problems that each agent solves on her own samples.

She keeps the arg-max sample of each coalition whose constraint can be tight while all her others hold, and
the side constraints too. Her set is convex, so if it is not empty, the constraints that are never tight do
not shape it. If it is empty, none can be tight and yet all may matter, so the side constraints are refused.
"""

from collections.abc import Iterable

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, Ints
from pacore.coalitions import indicators
from pacore.cores.polytope import rationality
from pacore.cores.scenario import ScenarioCore
from pacore.errors import InputError, SolverError, check_choice
from pacore.games.base import EVERYONE, Game
from pacore.games.declarations import positions_in
from pacore.games.tabulated import TabulatedGame, sees, tabulated
from pacore.methods.side_constraints import Constraints, stated
from pacore.progress import track
from pacore_solvers.deadline import seconds_left
from pacore_solvers.models import solve_model
from pacore_solvers.program import Status

# Each agent may solve a problem with 2^(N-1) rows for each of her 2^(N-1) coalitions.
MAX_FEASIBILITY_AGENTS = 12


def feasibility_problem(
    game: Game,
    agent: str,
    coalition: int | str | Iterable[object],
    nonnegative: bool = False,
    *,
    constraints: Constraints | None = None,
) -> cp.Problem:
    """Line 5 of Algorithm 1: can `coalition` be tight while all this agent's rows and `constraints` hold?

    `coalition` is written like "A+B", or as a bitmask.

    >>> from pacore import SampledGame
    >>> game = SampledGame.shared([[0, 1, 1, 3, 1, 3, 3, 6]], agents="ABC")
    >>> problem = feasibility_problem(game, "A", "A+B", constraints=lambda x: [x >= 2])
    >>> problem.solve(cp.HIGHS), problem.status
    (inf, 'infeasible')
    """
    game = tabulated(game, "Algorithm 1")
    check_choice("agent", str(agent), game.agents)
    observer = game.agents.index(str(agent))
    maxima = game.maxima(observer) if game.is_private else game.envelope
    own = _rows_of(observer, maxima)
    mask = coalition
    if not isinstance(coalition, int | np.integer):
        mask = sum(1 << i for i in positions_in(coalition, game.agents, game.agents))
    if mask not in own.tolist():
        raise InputError(f"{coalition!r} is not a proper coalition that holds {agent}.")
    x = cp.Variable(len(game.agents), nonneg=nonnegative)
    tight = indicators(np.array(mask), x.size) @ x == maxima[np.array(mask)]
    side = side_constraints(constraints, game.sign * x)
    return cp.Problem(cp.Minimize(0), [tight, rationality(x, own, maxima), *side])


def kept_by(game: TabulatedGame, observer: int, constraints: Constraints | None) -> Ints:
    """The samples that this observer keeps. A sample that is kept already needs no second problem."""
    if len(game.agents) > MAX_FEASIBILITY_AGENTS:
        raise InputError(
            f"The feasibility compression takes up to {MAX_FEASIBILITY_AGENTS} agents; use distributed."
        )
    maxima, agents = game.maxima(observer), len(game.agents)
    own = _rows_of(observer, maxima)
    # x is measured from what each agent earns alone, in units of the game's own differences.
    origin = game.envelope[1 << np.arange(agents)]
    floors = maxima[own] - indicators(own, agents) @ origin
    unit = float(np.abs(floors).max()) or 1.0
    step, members, side = cp.Variable(agents), cp.Parameter(agents), cp.Parameter()
    her_set = [indicators(own, agents) @ step >= floors / unit]
    her_set += side_constraints(constraints, game.sign * (origin + unit * step))
    if solve_model(cp.Problem(cp.Minimize(0), her_set)).status is not Status.OPTIMAL:
        whose = "the" if observer == EVERYONE else f"{game.agents[observer]}'s"
        raise InputError(
            f"No allocation meets the constraints and is stable in {whose} samples; loosen them."
        )

    can_be_tight = cp.Problem(cp.Minimize(0), [members @ step == side, *her_set])
    asked, kept = np.flatnonzero(~np.isin(own, game.certain)), set()
    with track("Solving Algorithm 1's problems", len(asked)) as advance:
        for place, sample in zip(asked, game.best_samples(observer, own[asked])[0].tolist(), strict=True):
            members.value, side.value = indicators(own[place], agents), floors[place] / unit
            if sample not in kept and not _is_proven_infeasible(can_be_tight):
                kept.add(sample)
            advance(1)
    return np.array(sorted(kept), dtype=np.int64)


def ranges_within(core: ScenarioCore, constraints: Constraints) -> dict[str, tuple[float, float]]:
    """Each agent's least and greatest amount in the part of a core that meets the constraints."""
    game, refusal = core.game, "No allocation of the core meets the constraints; loosen them."
    if core.empty:
        raise InputError(refusal)
    low, high = core.polytope.ranges
    step, direction = cp.Variable(len(low)), cp.Parameter(len(low))
    x = game.sign * (low + (float((high - low).max()) or 1.0) * step)
    problem = cp.Problem(
        cp.Minimize(direction @ step), [*core.constraints(x), *side_constraints(constraints, x)]
    )
    ranges = {}
    for name, axis in zip(game.agents, np.eye(len(low)), strict=True):
        ends = []
        for direction.value in (axis, -axis):
            if solve_model(problem).status is not Status.OPTIMAL:
                raise InputError(refusal)
            ends.append(float(axis @ x.value))
        ranges[name] = min(ends), max(ends)
    return ranges


def side_constraints(constraints: Constraints | None, x: cp.Expression) -> list[cp.Constraint]:
    given = [] if constraints is None else stated(constraints, [x])
    if cp.Problem(cp.Minimize(0), given).is_mixed_integer():
        raise InputError("The constraints have integer variables, and Algorithm 1 needs convex ones.")
    return given


def _rows_of(observer: int, maxima: Floats) -> Ints:
    masks = np.flatnonzero(maxima > -np.inf)
    return masks[sees(observer, masks)]


def _is_proven_infeasible(problem: cp.Problem) -> bool:
    """An undecided problem keeps its sample, since a larger compression is always safe."""
    try:
        return solve_model(problem).status is Status.INFEASIBLE
    except SolverError:
        seconds_left()  # running out of time is no such doubt
        return False
