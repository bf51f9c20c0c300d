"""`certify_core`: one bound for every allocation in the scenario core, in a part of it, or in a ζ-core."""

from dataclasses import replace

import numpy as np

from pacore.arrays import PerAgent, by_name
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate, per_observer
from pacore.certificates.issuing import issue
from pacore.certificates.risk import Bound, Confidence, Pooled
from pacore.certificates.saved_support import saved_support
from pacore.certificates.verification.uniform import GROWTH, uniform_risk
from pacore.coalitions import members
from pacore.cores.compression import compress, confirmed, default_method
from pacore.cores.feasibility import ranges_within
from pacore.cores.scenario import ScenarioCore
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.sampled import SampledGame
from pacore.methods.decision import Decision, Supported
from pacore.methods.rules import Fixed
from pacore.methods.side_constraints import Constraints
from pacore.methods.solving import solve
from pacore.progress import track
from pacore.wording import at_most


@track("Certifying the core")
def certify_core(
    game: Game,
    beta: float = 1e-6,
    bound: Bound | str = "pooled",
    *,
    zeta: float | PerAgent = 0.0,
    constraints: Constraints | None = None,
    compression: str | None = None,
    beta_split: PerAgent | None = None,
    independent: bool = False,
    following: Certificate | None = None,
) -> Certificate:
    """Bound the chance that a new sample makes any allocation of the scenario core unstable.

    So the allocation may be chosen afterwards, in any way. `allocation` is the one nearest to the equal
    split. If the core is empty, the bound is for every allocation that attains the least `tolerance`.

    - `zeta`: one number, or one per agent. The bound is for that ζ-core, at a tolerance of the largest ζ.
      It holds even if ζ was chosen from these samples.
    - `constraints`: a function from the allocation to convex CVXPY constraints, which must owe nothing to the
      samples. The bound is for the part of the core that meets them.
    - `compression`: a method of `pacore.compress`. `bound="paper"` is Theorem 1 of Pantazis et al. (2024).

    The other arguments are those of `certify`.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 2, 3, 9]] * 200, agents="AB")
    >>> certify_core(game, zeta=1).payoff_ranges
    {'A': (1.0, 7.0), 'B': (2.0, 8.0)}
    """
    confidence = Confidence.of(game, beta, bound, beta_split, independent)
    core = ScenarioCore(game.canonical(), zeta)
    game, relaxed = core.game, bool(core.zeta.any())
    method = _compression(core, compression)
    ranges = None if core.empty else core.payoff_ranges()
    if constraints is not None:
        ranges = ranges_within(core, constraints)
    listed = saved_support(following, game)
    kept = None if listed is None else confirmed(game, method, listed)
    if kept is None:
        kept = compress(game, method, constraints=constraints if method == "feasibility" else None)
    example = _example(core, constraints)
    decision = replace(
        example, level=example.level + kept.tolerance, rounding=example.rounding + kept.tolerance
    )
    supported, tolerance = Supported(decision, kept.samples), float(core.zeta.max())
    certificate = issue(supported, "whole-core", Fixed(), len(kept.samples), confidence, tolerance, following)
    if relaxed and compression is None and isinstance(confidence.bound, Pooled):
        certificate = _by_growth_if_smaller(certificate, game)
    said = () if constraints is None else ("The constraints owe nothing to the samples.",)
    return replace(
        certificate,
        options=replace(certificate.options, compression=compression if relaxed else method),
        payoff_ranges=ranges,
        core_zeta=by_name(game.agents, core.zeta) if relaxed else None,
        constrained=constraints is not None,
        assumptions=certificate.assumptions + said,
    )


def _compression(core: ScenarioCore, asked: str | None) -> str:
    if not core.zeta.any():
        # Within a tolerance, a payoff may be negative although no b({i}) is, and a row that cannot be
        # tight in the core may bind.
        if asked in ("nonnegative", "feasibility") and core.empty:
            return "distributed"
        return asked or default_method(core.game)
    if core.empty:
        raise InputError(
            f"This ζ-core is empty, by a shortfall of {at_most(core.cost_of_stability)}. Give a larger ζ; "
            "the zeta method of certify finds some that will do."
        )
    if asked not in (None, "argmax", "distributed"):
        raise InputError(f"The {asked} compression does not cover a ζ-core; use argmax or distributed.")
    return asked or "argmax"


def _example(core: ScenarioCore, constraints: Constraints | None) -> Decision:
    """The allocation nearest to the equal split, at the tolerance of the whole set."""
    game = core.game
    if not core.zeta.any():
        return solve(Fixed().terms(game).steered(None, None, constraints), "core", 0.0).decision
    # The ζ-core is the core of one sample, which holds its floors.
    floors = SampledGame.shared(
        game.sign * core.floors[None],
        agents=game.agents,
        grand_value=game.sign * core.polytope.grand,
        cost=game.cost,
        forbidden=[members(mask, game.agents) for mask in game.forbidden],
    )
    found = _example(ScenarioCore(floors), constraints)
    payout, largest = replace(found.payout, game=game), float(core.zeta.max())
    rounding = found.rounding + payout.rounding(np.arange(1), largest)
    return Decision(found.parameters, payout, largest + found.level + rounding, rounding)


def _by_growth_if_smaller(certificate: Certificate, game: Game) -> Certificate:
    """No sample lets a group gain more than the largest ζ, so the bound for any such payoffs applies."""
    blocks = Blocks(game, per_observer(certificate.block_length))
    risk, theorem = uniform_risk(blocks, 1, certificate.beta)
    if theorem != GROWTH:
        return certificate
    needed = certificate.samples_needed if risk == 1 else None
    return replace(certificate, risk=risk, theorem=theorem, samples_needed=needed)
