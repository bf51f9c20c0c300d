"""`core_instability`: how often fresh samples make some allocation of a core unstable."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pacore.arrays import Floats
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import per_observer
from pacore.certificates.issuing import assumptions, sample_counts
from pacore.certificates.risk import Confidence
from pacore.certificates.text import assumption_lines, gain_limit, promise
from pacore.certificates.verification.fresh import fresh_risk
from pacore.certificates.verification.groups import largest_in_table, smallest_in_table
from pacore.coalitions import indicators
from pacore.cores.leeway import checked_tolerance
from pacore.cores.polytope import rounding
from pacore.cores.scenario import ScenarioCore
from pacore.display import Result, describe
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.sampled import SampledGame
from pacore.games.tabulated import reordered
from pacore.labels import places_of
from pacore.progress import track
from pacore.wording import VACUOUS_RISK

# One linear programme for each coalition that a fresh sample values above its floor.
MAX_AGENTS = 16


@dataclass(frozen=True, repr=False)
class CoreInstability(Result):
    """`violations` of the fresh samples let a group gain more than `tolerance` somewhere in the core.

    `rate` estimates the chance of that, and `risk` bounds it with confidence 1 - beta. A private sample shows
    only some groups, so from those the rate errs on the high side.
    """

    rate: float
    risk: float
    violations: int
    samples: int | dict[str, int]
    tolerance: float
    requested_tolerance: float
    rounding: float
    beta: float
    theorem: str
    block_length: int | dict[str, int]
    assumptions: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "core instability", **asdict(self)}

    def _columns(self) -> dict[str, Any]:
        return {name: [getattr(self, name)] for name in ("violations", "rate", "risk", "tolerance", "beta")}

    def __repr__(self) -> str:
        return f"<CoreInstability: rate={self.rate!r}, risk={self.risk!r}>"


def core_instability(
    core: ScenarioCore | Game,
    fresh: Game,
    tolerance: float | None = None,
    *,
    beta: float = 1e-6,
    independent: bool = False,
) -> CoreInstability:
    """Test every allocation of a core at once, on `fresh` samples that played no part in making it.

    `core` is a `ScenarioCore`, or a game for its own. `tolerance` is by default the core's largest ζ.

    >>> import pacore
    >>> seen = pacore.SampledGame.shared({"A": [1, 2], "B": [3, 1], "A+B": [9, 9]})
    >>> later = pacore.SampledGame.shared({"A": [0, 1, 2.5, 1], "B": [2, 2, 2, 2], "A+B": [9] * 4})
    >>> core_instability(seen, later).rate
    0.25
    """
    core = core if isinstance(core, ScenarioCore) else ScenarioCore(core)
    Confidence.of(fresh, beta)
    tolerance = float(core.zeta.max()) if tolerance is None else checked_tolerance(tolerance)
    game = _of_the_same_game(core, fresh)
    order = places_of(game.agents, core.game.agents, "The core")
    margin = 2 * rounding(np.append(np.abs(core.polytope.ranges).max(axis=0), tolerance))
    least = reordered(
        _least_payoffs(core, reordered(game.envelope, np.argsort(order).tolist()) - tolerance), order
    )

    gains, above = (
        largest_in_table(game, lambda _: least),
        np.full(len(game.every_sample), tolerance + margin),
    )
    violated = np.flatnonzero(gains > above)
    sizes = smallest_in_table(game, violated, lambda _: least, above)
    blocks = Blocks.of(game, np.round(gains / margin) if margin else gains, independent)
    risk, theorem = fresh_risk(blocks, violated, lambda: sizes, beta)
    rate = len(violated) / len(gains)
    if game.is_private:
        rate = min(1.0, float((1 / (sizes * np.array(game.counts)[game.observers[violated]])).sum()))
    return CoreInstability(
        rate=rate,
        risk=risk,
        violations=len(violated),
        samples=sample_counts(game),
        tolerance=tolerance + 2 * margin,
        requested_tolerance=tolerance,
        rounding=margin,
        beta=float(beta),
        theorem=theorem,
        block_length=blocks.stated,
        assumptions=(*assumptions(blocks, True), "These samples played no part in making the core."),
    )


def _of_the_same_game(core: ScenarioCore, fresh: Game) -> SampledGame:
    if not isinstance(fresh, SampledGame) or len(fresh.agents) > MAX_AGENTS:
        raise InputError(f"The fresh samples must be a SampledGame of up to {MAX_AGENTS} agents.")
    if core.empty:
        raise InputError("The core is empty, so it has no allocation to test. Give a ζ-core that is not.")
    grand = fresh.fixed_grand("a core")
    if fresh.cost != core.game.cost or not np.isclose(grand, core.polytope.grand, rtol=1e-15, atol=0):
        raise InputError("The fresh samples have another grand_value= or cost= than the core; give the same.")
    if fresh.fingerprint.content == core.game.fingerprint.content:
        raise InputError("These are the samples that the core was made from; give fresh ones.")
    return fresh


def _least_payoffs(core: ScenarioCore, wanted: Floats) -> Floats:
    """The least x(S) in the core. Where its floor already meets `wanted`, the floor stands for it."""
    least = np.where(core.floors > -np.inf, core.floors, np.inf)  # what cannot form never gains
    masks = np.flatnonzero(wanted > least)
    with track("Finding each group's least payoff", len(masks)) as advance:
        for mask, members in zip(masks, indicators(masks, core.polytope.agents), strict=True):
            least[mask] = members @ core.polytope.lowest(members)
            advance(1)
    return least


@describe.register
def _in_words(found: CoreInstability) -> str:
    total = sum(per_observer(found.samples))
    limit = gain_limit(found.tolerance, found.requested_tolerance, found.rounding)
    lines = [
        f"In {found.violations:,} of {total:,} fresh samples, some allocation of the core is unstable. That "
        f"puts the chance at about {found.rate:.2%}{' or less' if isinstance(found.samples, dict) else ''}.",
        promise(found.risk, found.beta, limit, under=", whichever allocation in the core is chosen")
        if found.risk <= VACUOUS_RISK
        else "These samples certify nothing.",
        f"That is by {found.theorem}.",
    ]
    return "\n".join([*lines, "", *assumption_lines(found.assumptions)])
