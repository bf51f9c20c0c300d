"""`certify_core`: one bound for every allocation in the scenario core."""

from dataclasses import replace

from pacore.arrays import PerAgent
from pacore.certificates.certificate import Certificate
from pacore.certificates.issuing import issue
from pacore.certificates.risk import Bound, Confidence
from pacore.cores.compression import compress
from pacore.cores.scenario import ScenarioCore
from pacore.games.base import Game
from pacore.methods.decision import Supported
from pacore.methods.rules import Fixed
from pacore.methods.solving import solve


def certify_core(
    game: Game,
    beta: float = 1e-6,
    bound: Bound | str = "pooled",
    *,
    compression: str | None = None,
    beta_split: PerAgent | None = None,
    independent: bool = False,
    following: Certificate | None = None,
) -> Certificate:
    """Bound the chance that a new sample makes any allocation of the scenario core unstable.

    So the allocation may be chosen afterwards, in any way. `allocation` is the one nearest to the equal
    split. If the core is empty, the bound is for every allocation that attains the least `tolerance`.
    `compression` is a method of `pacore.compress`; `bound="paper"` is Theorem 1 of Pantazis et al. (2024).
    """
    confidence = Confidence.of(game, beta, bound, beta_split, independent)
    game = game.canonical()
    core = ScenarioCore(game)
    if compression == "nonnegative" and core.empty:
        compression = "distributed"  # within a tolerance, a payoff may be negative although no b({i}) is
    kept = compress(game, compression)
    example = solve(Fixed().terms(game), "core", 0.0).decision
    decision = replace(
        example, level=example.level + kept.tolerance, rounding=example.rounding + kept.tolerance
    )
    supported = Supported(decision, kept.samples)
    certificate = issue(supported, "whole-core", Fixed(), len(kept.samples), confidence, 0.0, following)
    return replace(
        certificate,
        options=replace(certificate.options, compression=kept.method),
        payoff_ranges=None if core.empty else core.payoff_ranges(),
    )
