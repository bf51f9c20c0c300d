"""A rule's terms on one game: each sample's payoffs as an affine function of parameters θ."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from pacore.arrays import Floats, Ints, as_floats
from pacore.errors import InputError
from pacore.games.base import Game, Rows
from pacore.methods.decision import Payout
from pacore.methods.objective import Objective, minimise
from pacore.methods.side_constraints import Constraints, Curved, restricted
from pacore_solvers.models import constraints_of
from pacore_solvers.program import EPSILON, Program
from pacore_solvers.projection import project

# Payoffs from a user's terms may miss the grand value by this part of their size.
_EFFICIENCY = 1e-9


class Terms(ABC):
    """θ lies in `domain`, where the payoffs are efficient. Ties go to the θ nearest to `target`.

    `parts` of θ come nearest in turn. The user's reference, objective and constraints speak of the first
    part, times `factor`.
    """

    game: Game
    domain: Program
    target: Floats
    parts: tuple[slice, ...] = (slice(None),)
    factor = 1.0
    objective: Objective | None = None
    constrained = False
    curved: tuple[Curved, ...] = ()  # constraints that `domain` cannot hold

    @abstractmethod
    def payoffs(self, sample: int, parameters: cp.Expression) -> cp.Expression: ...

    @abstractmethod
    def rows(self, rows: Rows) -> tuple[Floats, Floats]:
        """(A, b) such that each row's excess is b - A θ."""

    @abstractmethod
    def payout(self, parameters: Floats) -> Payout: ...

    def preferred(self, parameters: Floats) -> Floats:
        """The target, once the earlier parts are settled as in `parameters`."""
        return self.target

    def arguments(self, parameters: cp.Expression) -> Sequence[cp.Expression]:
        """θ as the user's functions see it."""
        return [self.factor * parameters[self.parts[0]]]

    def constraints(self, parameters: cp.Expression, unit: float = 1.0) -> list[cp.Constraint]:
        """All that unit * parameters must meet, whatever the samples."""
        curved = [each for stated in self.curved for each in stated(unit * parameters)]
        return [*constraints_of(self.domain, parameters, unit=unit), *curved]

    def steered(
        self, reference: Floats | None, objective: Objective | None, constraints: Constraints | None
    ) -> Self:
        """The same terms under the user's wishes."""
        terms = copy.copy(self)
        terms.objective = objective
        if reference is not None:
            wished = self.target.copy()
            wished[self.parts[0]] = reference / self.factor
            terms.target = wished
            terms.target = terms.preferred(wished)
        if constraints is not None:
            terms.domain, curved = restricted(self.domain, self.arguments, constraints)
            terms.constrained, terms.curved = True, (*self.curved, *curved)
        return terms

    @property
    def ideal(self) -> Floats:
        """The choice that no sample constrains."""
        broken = max(each.max(initial=0.0) for each in self.domain.violations(self.target))
        if self.objective is None and broken <= len(self.target) * EPSILON * np.abs(self.target).sum():
            return self.target
        return self.choose(self.domain)

    def choose(self, face: Program) -> Floats:
        """The tie-break: one θ of a programme's optimal face."""
        settled = np.zeros(len(self.target), dtype=np.bool_)
        settled[self.parts[0]] = True
        if self.objective is None:
            point = project(face, self.target, settled)
        else:
            argument = self.factor * np.eye(len(settled))[settled]
            point = minimise(self.objective, face, self.target, argument)
        if settled.all():
            return point
        # With one part held, the rows constrain the other alone. Each gives way by its own rounding.
        matrix, point = face.matrix.dense(), point.copy()
        free, held = matrix[:, ~settled], matrix[:, settled] @ point[settled]
        reached = free @ point[~settled]
        lower, upper = np.minimum(face.row_lower - held, reached), np.maximum(face.row_upper - held, reached)
        point[~settled] = project(Program.of(0.0, free, lower, upper), self.preferred(point)[~settled])
        return point


class Memberwise(Terms):
    """x_i = Σ_b factors_b θ_bi. θ is blocks of one amount of money per agent, each with a given total."""

    def __init__(self, game: Game, totals: list[float], least: list[float]) -> None:
        agents = len(game.agents)
        self.game, self.target = game, np.repeat(totals, agents) / agents
        sums = np.kron(np.eye(len(totals)), np.ones(agents))
        self.domain = Program.of(0.0, sums, totals, totals, lower=np.repeat(least, agents))

    @abstractmethod
    def factors(self, samples: Ints) -> Floats:
        """One row per sample, and one column per block."""

    def payoffs(self, sample: int, parameters: cp.Expression) -> cp.Expression:
        blocks = cp.reshape(parameters, (-1, len(self.game.agents)), order="C")
        paid: cp.Expression = self.factors(np.array([sample]))[0] @ blocks
        return paid

    def rows(self, rows: Rows) -> tuple[Floats, Floats]:
        return np.hstack([each[:, None] * rows.members for each in self.factors(rows.samples).T]), rows.values


class LinearTerms(Terms):
    """In sample k the agents get matrices[k] @ θ + offsets[k], in the game's own values: profits or costs.

    `matrices` has the shape (samples, agents, parameters). `constraints(θ)` gives CVXPY constraints, under
    which the payoffs must add up to each sample's grand value. Ties go to the θ nearest to `target`.
    Sample k's terms may depend on sample k, and on no other.
    """

    def __init__(
        self, game: Game, matrices: ArrayLike, offsets: ArrayLike, constraints: Constraints, target: ArrayLike
    ) -> None:
        self.game, self.target = game, np.atleast_1d(as_floats(target, "target"))
        shape = len(game.grand), len(game.agents), len(self.target)
        try:
            self._matrices = game.sign * np.broadcast_to(as_floats(matrices, "matrices"), shape)
            self._offsets = game.sign * np.broadcast_to(as_floats(offsets, "offsets"), shape[:2])
        except ValueError:
            raise InputError(f"Give matrices of shape {shape} and offsets of shape {shape[:2]}.") from None
        anywhere = Program.of(0.0, np.empty((0, len(self.target))))
        self.domain, self.curved = restricted(anywhere, self.arguments, constraints)

    def payoffs(self, sample: int, parameters: cp.Expression) -> cp.Expression:
        paid: cp.Expression = self._matrices[sample] @ parameters + self._offsets[sample]
        return paid

    def rows(self, rows: Rows) -> tuple[Floats, Floats]:
        matrix = np.einsum("ri,rij->rj", rows.members, self._matrices[rows.samples])
        return matrix, rows.values - np.einsum("ri,ri->r", rows.members, self._offsets[rows.samples])

    def payout(self, parameters: Floats) -> Payout:
        nothing, paid = np.zeros(len(self.game.agents)), self._matrices @ parameters + self._offsets
        left_over = self.game.grand - paid.sum(axis=1)
        size = (np.abs(self._matrices) @ np.abs(parameters) + np.abs(self._offsets)).sum(axis=1)
        # Only what rounding left over is spread. Terms that miss by more get no certificate.
        spread = np.where(np.abs(left_over) <= _EFFICIENCY * size, left_over, 0.0) / len(nothing)
        return Payout(self.game, nothing, nothing, paid + spread[:, None])
