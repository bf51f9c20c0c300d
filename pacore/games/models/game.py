"""A game whose values are the optima of a CVXPY model, with membership as a variable."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError, SolverError, check_choice, listing
from pacore.games.base import Rows
from pacore.games.fingerprint import name_order
from pacore.games.models.compiling import Compiled, Model, accuracy_of, compiled, naming, no_optimum, stated
from pacore.games.models.listing import Bounds, Candidates
from pacore.games.models.posed import Agents, Allowed, Coalition, PosedGame, rows_of
from pacore.games.models.searching import Found, branch_and_bound, fractional, mixed_integer
from pacore.games.models.valuing import Valuer
from pacore.games.observations import Samples
from pacore.progress import track
from pacore.workers import in_order
from pacore_solvers.duality import any_cut
from pacore_solvers.models import solve_model
from pacore_solvers.program import Status

SEARCHES = ("exact", "fractional")

MOST_EXACT = 20  # agents, by default
MAX_PREDICATE_AGENTS = 20
MAX_BOUNDS = 1 << 27  # one per allowed coalition and sample: 1 GiB

# Up to this many bounds, keeping them all is quicker than branching.
_WORTH_LISTING = 1 << 24

# From this many coefficients in a linear model, restarting its own LP is quicker than solving its dual block.
_LARGE_BLOCK = 1500

_SOLVER_MEMORY = 400_000_000  # bytes


class ModelGame(PosedGame):
    """`model(joined, sample)` returns a CVXPY problem, whose optimum is the value of the coalition `joined`.

    `joined` is a CVXPY vector with 1 for members and 0 for the others. The problem must be convex in it and
    its own variables together, or mixed-integer linear. `Minimize` gives costs, and `Maximize` profits.

    - `samples`: one collection that all share, or a mapping from each agent to her own.
    - `agents`: their names, or their number, which stands for 0 to N - 1.
    - `savings`: a coalition's value is what it gains against its members acting alone.
    - `grand_value`: a fixed value for all agents together, in place of the model's.
    - `allowed`: the coalitions that may form, as a list or as a predicate on tuples of agents.
    - `search`: "exact" is about real coalitions. Under "fractional" agents may also join in part, which is
      quicker and bounds every real gain from above. The default is exact up to 20 agents or with `allowed`.
    - `executor`: workers that compile the samples' models.
    """

    def __init__(
        self,
        model: Model,
        samples: Samples,
        agents: Agents,
        *,
        savings: bool = False,
        grand_value: float | None = None,
        allowed: Allowed | None = None,
        search: str | None = None,
        executor: Executor | None = None,
    ) -> None:
        given = self._pose(samples, agents, grand_value, savings)
        self._source: tuple[Model, list[Any]] | None = model, given
        self.search = _search_for(len(self.agents), search, allowed is not None)
        self.fractional = self.search == "fractional"
        self._allowed = None if allowed is None else self._candidates(allowed)
        self._models = self._compile(model, given, executor)
        self._has_integers = any(each.family.integer.any() for each in self._models)
        large = (each.family.cones is None and each.family.matrix.nnz > _LARGE_BLOCK for each in self._models)
        self.has_large_blocks = self.fractional and any(large)
        self.cost = self._models[0].minimises and not savings

        # A solve may be off by the allowance, and a search may pass over a coalition that is as close.
        self._allowance = max(accuracy_of(each.family) * each.size for each in self._models)
        self.accuracy = 2 * self._allowance + max(each.doubt for each in self._models)
        self._set_grand(np.array([each.grand - each.alone.sum() for each in self._models]))
        self._listing = self._allowed
        if allowed is None and not (self.fractional or self._has_integers):
            few = len(given) << len(self.agents) <= _WORTH_LISTING or len(self.agents) <= 10
            self._listing = Candidates.every(len(self.agents)) if few else None
        self._solvers = _Solvers()

    def value(self, coalition: Coalition, sample: int = 0) -> float:
        """A coalition's cost, profit or saving in one sample. Samples count from 0, across all observers."""
        members = self.members_of(coalition)
        if members.all():
            return self.sign * float(self.grand[sample])
        return self.sign * float(self.worth(self.every_sample[[sample]], members[None])[0]) + 0.0

    def solution(self, coalition: Coalition | None = None, sample: int = 0) -> dict[str, Floats]:
        """The model's variables by name, at the optimum of a coalition; by default, of all agents."""
        assert self._source is not None  # only the shards of workers have none
        model, samples = self._source
        members = np.ones(len(self.agents)) if coalition is None else self.members_of(coalition)
        problem, joined = stated(model, samples[sample], self.label(sample), len(self.agents))
        with naming(self.label(sample)):
            outcome = solve_model(cp.Problem(problem.objective, [*problem.constraints, joined == members]))
        if outcome.status is not Status.OPTIMAL:
            raise no_optimum(self.label(sample), self._named(members), outcome.status)
        if problem.is_mixed_integer():  # this solve was not rescaled, so the game's own must agree
            own = self._models[sample]
            profit = self.worth(self.every_sample[[sample]], members[None])[0] + own.alone @ members
            if abs(profit - (-outcome.value if own.minimises else outcome.value)) > self.accuracy:
                raise SolverError(
                    f"In sample {own.label}, two solves disagree. The model's largest constant is "
                    f"{own.family.largest_constant:.3g}; make it no larger than it need be."
                )
        return {each.name(): np.array(each.value, dtype=np.float64) for each in problem.variables()}

    def owen(self) -> Floats:
        """Per sample and agent, the dual of `joined == 1`: her payoff at the shadow prices (Owen 1975).

        In a linear model with no constant terms, these add up to the grand value and no group gains by
        leaving. In other models they need not add up to it.
        """
        return self.sign * np.array([-each.together.slope - each.alone for each in self._models]) + 0.0

    def worth(self, samples: Ints, members: Floats) -> Floats:
        values = np.empty(len(samples))
        for row, (sample, joined) in enumerate(zip(samples.tolist(), members, strict=True)):
            with self._solvers.lock, naming(self.label(sample)):
                values[row] = self._valuer(sample).value(joined + 0.0)
            if values[row] == -np.inf:
                raise no_optimum(self.label(sample), self._named(joined), Status.INFEASIBLE)
        return values

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        found = []
        with track("Searching the samples", len(samples)) as advance:
            for sample, paid, least in zip(samples.tolist(), payoffs, above.tolist(), strict=True):
                with self._solvers.lock, naming(self.label(sample)):
                    found.append(self._search(sample)(paid, least, count))
                if least == -np.inf and not found[-1]:
                    raise no_optimum(self.label(sample), "every group that could leave", Status.INFEASIBLE)
                advance(1)
        return rows_of(samples, found, len(self.agents))

    def block(
        self, sample: int, members: Floats, payoffs: cp.Expression
    ) -> tuple[cp.Expression, list[cp.Constraint]]:
        """Any cut bounds each coalition's gain by an affine function, which is maximised over `joined`."""
        model, count = self._models[sample], len(self.agents)
        intercept, slope, constraints = any_cut(model.family)
        # The duals of 1 <= sum <= N - 1.
        at_least_one, not_all = cp.Variable(nonneg=True), cp.Variable(nonneg=True)
        each = at_least_one - not_all - slope - (payoffs + model.alone) / model.family.unit
        gain = (
            (count - 1) * not_all
            - at_least_one
            - intercept
            + cp.sum(cp.pos(each[np.arange(count) != self.observers[sample]]))
        )
        if self.is_private:
            gain = gain + each[self.observers[sample]]
        return model.family.unit * gain, constraints

    def shard(self, samples: Ints) -> "ModelGame":
        """It holds matrices only, so the model need not be picklable."""
        shard = self._part(samples)
        shard._source, shard._solvers = None, _Solvers()
        shard._models = [self._models[sample] for sample in samples]
        return shard

    @property
    def _options(self) -> object:
        if self._allowed is None:
            return self.search
        return self.search, self._allowed.digest(name_order(self.agents))

    @property
    def assumptions(self) -> tuple[str, ...]:
        groups = "Every real group was searched, and no agent joins one in part."
        if self._allowed is not None:
            groups = f"As the user declared, only {self._allowed.counted.sum():,} groups can form. {groups}"
        if self.fractional:
            also = ", and take the model's integer decisions in part" if self._has_integers else ""
            groups = (
                f"Agents may join a group in part{also}. That covers every real group, whose gains may be "
                "smaller than these."
            )
        model = "A group is worth the optimum of the user's model, and cannot leave where that is infeasible."
        return (model, groups, *self._declared())

    @property
    def effort(self) -> float:
        return 1e4 + 30.0 * int(self._models[0].family.matrix.nnz)

    def _compile(self, model: Model, samples: list[Any], executor: Executor | None) -> list[Compiled]:
        options = self.agents, self.savings, self.given_grand_value is not None
        tasks = [(model, sample, self.label(k), *options) for k, sample in enumerate(samples)]
        models = []
        with (
            track("Compiling the samples' models", len(tasks)) as advance,
            closing(in_order(executor, compiled, tasks)) as results,
        ):
            for each in results:
                models.append(each)
                advance(1)
        if odd := [each.label for each in models if each.minimises != models[0].minimises]:
            raise InputError(
                f"The model minimises in some samples and maximises in others: {listing(odd)} differ from "
                f"sample {models[0].label}. Use one sense throughout."
            )
        return models

    def _candidates(self, allowed: Allowed) -> Candidates:
        count = len(self.agents)
        if not callable(allowed):
            candidates = Candidates.listed(self._listed(allowed))
        elif count > MAX_PREDICATE_AGENTS:
            raise InputError(
                f"A predicate is asked about every coalition, so it takes at most {MAX_PREDICATE_AGENTS} "
                f"agents, not {count}. Give `allowed` as a list of coalitions."
            )
        else:
            every = Candidates.every(count)
            high, low = ([self.coalition_of(row) for row in half] for half in (every.first, every.second))
            groups = zip(every.counted, (first + last for last in high for first in low), strict=True)
            verdicts = [proper and self._permits(allowed, group) for proper, group in groups]
            candidates = replace(every, counted=np.array(verdicts))
            if 2 * count * sum(verdicts) < len(verdicts):
                places = np.flatnonzero(verdicts).tolist()
                candidates = Candidates.listed(np.array([every.members(place) for place in places]))
        if len(candidates.counted) * len(self.observers) > MAX_BOUNDS:
            raise InputError(
                f"`allowed` leaves too many coalitions to keep track of in {len(self.observers):,} samples. "
                "Allow fewer, or leave it out: a promise about all coalitions covers the allowed ones."
            )
        return candidates

    def _valuer(self, sample: int) -> Valuer:
        valuers = self._solvers.valuers
        if sample not in valuers:
            valuers[sample] = Valuer(self._models[sample], int(self.observers[sample]), self._allowance)
        self._solvers.wake(sample)
        return valuers[sample]

    def _search(self, sample: int) -> Callable[[Floats, float, int], Found]:
        searches, valuer = self._solvers.searches, self._valuer(sample)
        if sample not in searches:
            if self._listing is not None:
                searches[sample] = Bounds(self._listing, valuer).search
            elif self.fractional:
                searches[sample] = partial(fractional, valuer)
            else:
                searches[sample] = partial(branch_and_bound if valuer.is_convex else mixed_integer, valuer)
        return searches[sample]

    def _named(self, members: Floats) -> str:
        names = [self.agents[i] for i in np.flatnonzero(members)]
        return f"{names[0]} alone" if len(names) == 1 else f"the group {'+'.join(names)}"


class _Solvers:
    """Each sample's solver and search, made on first use, for one thread at a time. A copy is empty."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.valuers: dict[int, Valuer] = {}
        self.searches: dict[int, Callable[[Floats, float, int], Found]] = {}
        self._awake: OrderedDict[int, None] = OrderedDict()  # the sample that was used last comes last
        self._memory = 0

    def wake(self, sample: int) -> None:
        """Make room for this sample's solver, at the expense of those that have waited longest."""
        if sample not in self._awake:
            self._awake[sample] = None
            self._memory += self.valuers[sample].solver.memory
        self._awake.move_to_end(sample)
        while self._memory > _SOLVER_MEMORY and len(self._awake) > 1:
            solver = self.valuers[self._awake.popitem(last=False)[0]].solver
            self._memory -= solver.memory
            solver.rest()

    def __reduce__(self) -> tuple[type["_Solvers"], tuple[()]]:
        return _Solvers, ()


def _search_for(agents: int, search: str | None, restricted: bool) -> str:
    if search is None:
        return "exact" if agents <= MOST_EXACT or restricted else "fractional"
    check_choice("search", search, SEARCHES)
    if search == "fractional" and restricted:
        raise InputError("`allowed` names real coalitions, so it needs the exact search.")
    return search
