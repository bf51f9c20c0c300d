"""`certify`: choose one allocation, and bound how often a group would leave it."""

from dataclasses import replace
from functools import partial

import numpy as np

from pacore import bounds
from pacore.arrays import Floats, PerAgent, by_name, per_agent
from pacore.certificates.certificate import Certificate
from pacore.certificates.issuing import checked_tolerance, issue
from pacore.certificates.risk import Confidence
from pacore.errors import InputError, check_choice
from pacore.games.base import Game
from pacore.games.sharded import Workers, searched_by
from pacore.games.summary import refuse_summaries
from pacore.games.tabulated import TabulatedGame, tabulated
from pacore.methods.core import CoreProgramme
from pacore.methods.decision import Supported
from pacore.methods.nucleolus import solve_nucleolus
from pacore.methods.objective import Objective
from pacore.methods.rules import Affine, Fixed, Rule, Shares
from pacore.methods.support import solve_with_support
from pacore.methods.zeta import solve_zeta

METHODS = ("core", "least-core", "zeta", "nucleolus")
RULES: dict[str, type[Fixed | Shares | Affine]] = {"fixed": Fixed, "shares": Shares, "affine": Affine}


def certify(
    game: Game,
    method: str = "core",
    rule: str | None = None,
    beta: float = 1e-6,
    bound: str = "pooled",
    tolerance: float = 0.0,
    *,
    reference: PerAgent | None = None,
    objective: Objective | None = None,
    beta_split: PerAgent | None = None,
    executor: Workers | None = None,
) -> Certificate:
    """Share the grand value, and bound the chance that some group gains more than a tolerance by leaving.

    - `method`: "core" takes the least tolerance that is not below `tolerance`, "least-core" the most room,
      "zeta" the least total violation at `tolerance`, and "nucleolus" the prenucleolus of b.
    - `rule`: "fixed", "shares" or "affine". None is fixed for a constant grand value, else affine.
    - `bound`: "pooled", or "paper" for the theorems of Pantazis et al. (2024), with `beta_split` as each
      agent's weight in β.
    - `reference`: ties go to the allocation nearest to it, by default the equal split. Under the shares and
      affine rules it gives shares. `objective` maps that same vector to a convex CVXPY expression, which is
      minimised first. Neither may be computed from the samples, or the bound is void.
    - `executor`: workers that search the samples.
    """
    check_choice("method", method, METHODS)
    confidence = Confidence.of(game, beta, bound, beta_split)
    tolerance = checked_tolerance(tolerance)
    game, rule = game.canonical(), rule_for(game, rule)
    if method == "zeta" or rule != "fixed":
        refuse_summaries(game, "The ζ programme" if method == "zeta" else f"The {rule} rule")
    if method == "nucleolus":
        if rule != "fixed" or reference is not None or objective is not None:
            raise InputError(
                "The nucleolus is one fixed allocation: it needs a constant grand value (see --grand-value), "
                "and takes no other rule, reference or objective. For those, use the least-core method."
            )
        supported, levels = solve_nucleolus(tabulated(game, "The nucleolus"), tolerance)
        dimension = 2 * len(game.agents) - 2
        return replace(issue(supported, method, rule, dimension, confidence, tolerance), levels=levels)

    point = None if reference is None else _reference(game, rule, reference)
    # Fixed payoffs need only b, which a table has already; only a search of each sample needs workers.
    needs_only_b = method != "zeta" and rule == "fixed" and isinstance(game, TabulatedGame)
    with searched_by(None if needs_only_b else executor, game) as searched:
        supported = solve(RULES[rule](searched, point, objective), method, tolerance)
    dimension = bounds.support_dimension(len(game.agents), rule)
    certificate = issue(supported, method, rule, dimension, confidence, tolerance)
    chosen = None if point is None else by_name(game.agents, point)
    options = replace(certificate.options, reference=chosen, objective=objective is not None)
    unseen = ("The reference and objective owe nothing to the samples.",) if chosen or objective else ()
    return replace(certificate, options=options, assumptions=certificate.assumptions + unseen)


def solve(rule: Rule, method: str, tolerance: float) -> Supported:
    """The decision of the core, least-core or zeta method under any rule."""
    if method == "zeta":
        return solve_zeta(rule, float(tolerance))
    floor = -np.inf if method == "least-core" and tolerance == 0 else float(tolerance)
    return solve_with_support(rule.game, partial(CoreProgramme, rule, floor))


def rule_for(game: Game, rule: str | None) -> str:
    if rule is None:
        return "affine" if game.constant_grand is None else "fixed"
    check_choice("rule", rule, RULES)
    if rule == "fixed":
        game.fixed_grand("the fixed rule")
    return rule


def _reference(game: Game, rule: str, reference: PerAgent) -> Floats:
    point = per_agent(reference, game.agents, "The reference")
    if rule != "fixed" and (point.min() < 0 or abs(point.sum() - 1) > 1e-6):
        raise InputError(f"Under the {rule} rule the reference gives shares: not negative, adding up to 1.")
    return point
