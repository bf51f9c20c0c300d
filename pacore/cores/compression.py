"""Compressions: samples that give the same scenario core as all of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacore.arrays import Bools, Floats, Ints, frozen
from pacore.coalitions import indicators
from pacore.cores.feasibility import kept_by
from pacore.cores.polytope import CoreLP, Polytope, rounding
from pacore.cores.scenario import ScenarioCore
from pacore.display import Result
from pacore.errors import InputError, check_choice, listing
from pacore.games.base import NO_SAMPLE, Game
from pacore.games.tabulated import TabulatedGame, sees, tabulated
from pacore.methods.side_constraints import Constraints
from pacore.progress import track
from pacore_solvers.program import Status

METHODS = ("coordinated", "argmax", "distributed", "nonnegative", "feasibility")

# The coordinated compression solves about one LP per coalition.
MAX_COORDINATED_AGENTS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Compression(Result):
    """`samples` are numbered from 0 across all observers; `sizes` says how many each observer holds.

    No other sample gains more than `tolerance`, which is 0 or rounding, anywhere in their core. `labels` name
    the samples as a certificate does.
    """

    method: str
    samples: Ints
    sizes: tuple[int, ...]
    tolerance: float
    labels: tuple[str, ...]

    def _columns(self) -> dict[str, Any]:
        return {"index": self.samples, "sample": self.labels}

    def __repr__(self) -> str:
        return f"<Compression {self.method}: {len(self.samples):,} samples, sizes={self.sizes}>"


def compress(game: Game, method: str | None = None, *, constraints: Constraints | None = None) -> Compression:
    """Samples that give the same scenario core as all of them.

    - "feasibility": Algorithm 1 of Pantazis et al. (2024), by solving each agent's CVXPY problems. It takes
      `constraints`, a function from the allocation to convex CVXPY constraints, and then keeps the samples
      that shape the part of the core that meets them.
    - "distributed": what Algorithm 1 gives without constraints. Each of its problems is then feasible,
      so each agent keeps one arg-max sample per coalition.
    - "nonnegative": Algorithm 1 with x >= 0, which holds in the core if no agent alone has a negative b_i.
    - "argmax": one arg-max sample per coalition, among all agents.
    - "coordinated": only the samples that shape the joint core, so that none can be left out. An empty
      core has no shape, and gets "argmax".

    The default is "feasibility" with constraints, else "coordinated" for up to 12 agents and "argmax" beyond.

    >>> from pacore import SampledGame
    >>> game = SampledGame.shared({"A": [1, 2, 0], "B": [3, 1, 1], "A+B": [9, 9, 9]})
    >>> compress(game).samples, compress(game, "feasibility", constraints=lambda x: [x[1] >= 4]).samples
    (array([0, 1]), array([1]))
    """
    game, tolerance = tabulated(game, "A compression"), 0.0
    if method is None:
        method = default_method(game) if constraints is None else "feasibility"
    check_choice("compression", method, METHODS)
    if constraints is not None and method != "feasibility":
        raise InputError(f"The {method} compression takes no constraints; use the feasibility compression.")
    if method == "coordinated" and len(game.agents) > MAX_COORDINATED_AGENTS:
        raise InputError(
            f"The coordinated compression takes up to {MAX_COORDINATED_AGENTS} agents; use argmax."
        )
    if method == "feasibility":
        samples = np.concatenate([kept_by(game, observer, constraints) for observer in game.holders])
    elif method in ("distributed", "nonnegative"):
        samples = np.concatenate([_algorithm_1(game, observer, method) for observer in game.holders])
    elif method == "coordinated" and not (polytope := ScenarioCore(game).polytope).empty:
        samples, tolerance = _coordinated(game, polytope)
    else:
        samples = game.sources(game.uncertain)
    return _compression(game, method, np.unique(samples), tolerance)


def default_method(game: Game) -> str:
    return "coordinated" if len(game.agents) <= MAX_COORDINATED_AGENTS else "argmax"


def confirmed(game: TabulatedGame, method: str, listed: Ints) -> Compression | None:
    """These samples as a compression, if they can be shown to give the same core.

    Under ties several lists do, and which one `compress` finds can depend on the order of the agents.
    """
    attained = np.isin(np.arange(len(game.envelope)), game.certain)
    for sample in listed.tolist():
        attained |= game.profits(sample) == game.envelope
    if attained[game.uncertain].all():
        return _compression(game, method, listed, 0.0)
    if method != "coordinated" or (polytope := ScenarioCore(game).polytope).empty:
        return None
    faces = _Faces(polytope)
    tolerance = faces.tolerance(attained[faces.masks])
    return _compression(game, method, listed, tolerance) if tolerance <= 2 * faces.margin else None


def _compression(game: Game, method: str, samples: Ints, tolerance: float) -> Compression:
    labels = tuple(map(game.label, samples.tolist()))
    return Compression(method, frozen(samples), game.held(samples), tolerance, labels)


def _algorithm_1(game: TabulatedGame, observer: int, method: str) -> Ints:
    masks = game.uncertain[sees(observer, game.uncertain)]
    if method == "nonnegative":
        masks = masks[_can_be_tight(game, observer)[masks]]
    return game.best_samples(observer, masks)[0]


def _can_be_tight(game: TabulatedGame, observer: int) -> Bools:
    """With x >= 0, S can be tight exactly when b_i(S) is not negative, nor below b_i of any part of S."""
    maxima = game.maxima(observer)
    if losing := [name for i, name in enumerate(game.agents) if -np.inf < maxima[1 << i] < 0]:
        raise InputError(
            f"Payoffs in this core may be negative, as {listing(losing)} alone is worth less than 0, so "
            "Algorithm 1 with x >= 0 would drop samples that matter. Use the distributed compression."
        )
    of_parts = np.maximum(maxima, 0.0)
    for bit in range(len(game.agents)):
        without, with_bit = of_parts.reshape(-1, 2, 1 << bit).swapaxes(0, 1)
        np.maximum(with_bit, without, out=with_bit)
    return maxima >= of_parts


class _Faces:
    """The rows that touch a core. A flat core needs some that are no facets."""

    def __init__(self, polytope: Polytope) -> None:
        self.margin = rounding(np.abs(polytope.ranges).max(axis=0))
        self.masks = _touching(polytope, 1e3 * self.margin)
        self.floors, self._model = polytope.floors[self.masks], CoreLP(polytope.floors, self.masks)
        self._model.set_total(max(polytope.grand, polytope.least_total))

    def shortfalls(self, held: Bools, asked: Bools) -> Iterator[float]:
        """By how much the asked rows can be broken while the held ones are met."""
        model = self._model
        model.lp.set_row_bounds(model.rows, np.where(held, self.floors, -np.inf))
        for mask, floor in zip(self.masks[asked], self.floors[asked], strict=True):
            found = model.minimise(indicators(mask, model.agents))
            yield floor - found.objective if found.status is Status.OPTIMAL else np.inf

    def tolerance(self, held: Bools) -> float:
        return float(max([0.0, *(each + self.margin for each in self.shortfalls(held, ~held))]))


def _coordinated(game: TabulatedGame, polytope: Polytope) -> tuple[Ints, float]:
    """Drop samples in turn while the rows that only they attain are implied by the rest."""
    faces = _Faces(polytope)
    sources = game.sources(faces.masks)
    listed = np.setdiff1d(sources, [NO_SAMPLE])
    attains = {sample: game.profits(sample)[faces.masks] == faces.floors for sample in listed.tolist()}
    holders = sum(attains.values(), start=(sources == NO_SAMPLE).astype(np.int64))
    with track("Compressing the core", len(listed)) as advance:
        for sample in listed.tolist():
            others = holders - attains[sample]
            if all(
                each <= faces.margin for each in faces.shortfalls(others > 0, (others == 0) & attains[sample])
            ):
                holders = others
                del attains[sample]
            advance(1)
    return np.array(list(attains), dtype=np.int64), faces.tolerance(holders > 0)


def _touching(polytope: Polytope, margin: float) -> Ints:
    """The coalitions whose constraint comes within `margin` of being tight somewhere in the polytope."""
    masks = np.flatnonzero(polytope.floors > -np.inf)
    rows, (low, high) = indicators(masks, polytope.agents), polytope.ranges
    sides: Floats = polytope.floors[masks] + margin
    open_question = np.maximum(rows @ low, polytope.grand - (1 - rows) @ high) <= sides
    touches = np.zeros(len(masks), dtype=np.bool_)
    with track("Finding the core's faces", int(open_question.sum())) as advance:
        for place in np.flatnonzero(open_question):
            if not touches[place]:
                touches |= rows @ polytope.lowest(rows[place]) <= sides
            advance(1)
    return masks[touches]
