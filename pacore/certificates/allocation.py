"""`certify`: choose one allocation, and bound how often a group would leave it."""

from dataclasses import replace

from pacore.arrays import Floats, PerAgent, by_name, per_agent
from pacore.certificates.certificate import Certificate
from pacore.certificates.chosen_risk import certified_at
from pacore.certificates.issuing import issue
from pacore.certificates.risk import Bound, Confidence
from pacore.certificates.saved_support import saved_support
from pacore.cores.leeway import checked_tolerance
from pacore.errors import InputError, argument, check_choice, check_probability
from pacore.games.base import Game
from pacore.games.sharded import Workers, searched_by
from pacore.games.summary import refuse_summaries
from pacore.games.tabulated import tabulated
from pacore.methods.nucleolus import solve_nucleolus
from pacore.methods.objective import Objective
from pacore.methods.rules import Rule, rule_for
from pacore.methods.side_constraints import Constraints, refuse_money_for_shares
from pacore.methods.solving import solve
from pacore.progress import track

METHODS = ("core", "least-core", "zeta", "nucleolus")


@track("Certifying")
def certify(
    game: Game,
    method: str = "core",
    rule: Rule | str | None = None,
    beta: float = 1e-6,
    bound: Bound | str = "pooled",
    tolerance: float = 0.0,
    *,
    risk: float | None = None,
    reference: PerAgent | None = None,
    objective: Objective | None = None,
    constraints: Constraints | None = None,
    beta_split: PerAgent | None = None,
    independent: bool = False,
    executor: Workers | None = None,
    following: Certificate | None = None,
) -> Certificate:
    """Share the grand value, and bound the chance that some group gains more than a tolerance by leaving.

    - `method`: "core" takes the least tolerance that is not below `tolerance`, "least-core" the most room,
      "zeta" the least total violation at `tolerance`, and "nucleolus" the prenucleolus of b.
    - `rule`: "fixed", "shares", "affine" or a `Rule`. None is fixed for a constant grand value, else affine.
    - `bound`: "pooled", "paper" for the theorems of Pantazis et al. (2024), or a `Bound`. Under "paper",
      `beta_split` is each agent's weight in β.
    - `risk`: the risk that you accept. A few samples may then exceed the tolerance, so that it can be lower
      and no outlier sets the allocation. It goes with the core or zeta method, and is reported as zeta.
    - `reference`: ties go to the allocation nearest to it, by default the equal split. Under the shares and
      affine rules it gives shares. `objective` maps that same vector to a convex CVXPY expression, which is
      minimised first, and `constraints` maps it to CVXPY constraints that it must meet. None of the three
      may be computed from the samples, or the bound is void.
    - `independent`: the samples are independent draws, although their order may suggest otherwise, as when
      they were sorted. By default, successive samples that resemble each other count as one.
    - `executor`: workers that search the samples.
    - `following`: a certificate of these same data, whose support list is verified and kept. `check` uses it.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 1, 2, 6]] * 200, agents="AB")
    >>> pacore.certify(game, constraints=lambda x: [x[0] <= 2]).allocation.round(6).tolist()
    [2.0, 4.0]
    """
    check_choice("method", method, METHODS)
    if risk is not None:
        check_probability("risk", risk)
        if method not in ("core", "zeta"):
            raise InputError(
                f"The {method} method leaves no sample violated, so it takes no {argument('risk')}."
            )
        method = "zeta"
    confidence = Confidence.of(game, beta, bound, beta_split, independent)
    tolerance = checked_tolerance(tolerance)
    rule = rule_for(game, rule)
    game = game.canonical() if rule.any_order else game
    listed, steered = saved_support(following, game), (reference, objective, constraints)
    every_sample_counts = method == "zeta" or not rule.constant
    if every_sample_counts:
        refuse_summaries(game, "The ζ programme" if method == "zeta" else f"The {rule.name} rule")
    if method == "nucleolus":
        if not rule.constant or any(each is not None for each in steered):
            raise InputError(
                "The nucleolus is one fixed allocation: it needs a constant grand value, and takes no other "
                "rule, reference, objective or constraints. For those, use the least-core method."
            )
        supported, levels = solve_nucleolus(tabulated(game, "The nucleolus"), tolerance, listed)
        dimension = 2 * len(game.agents) - 2
        issued = issue(supported, method, rule, dimension, confidence, tolerance, following)
        return replace(issued, levels=levels)

    point = None if reference is None else _reference(game, rule, reference)
    if constraints is not None and rule.pays_shares:
        refuse_money_for_shares(constraints, len(game.agents))
    # With fixed payoffs a table has each coalition's largest value at hand, and needs no workers.
    with searched_by(executor if every_sample_counts or not game.has_table else None, game) as searched:
        terms = rule.terms(searched).steered(point, objective, constraints)
        dimension = rule.dimension(len(game.agents))

        def fit(violated: int | None) -> Certificate:
            # A saved list is of the last fit only.
            is_saved = following is not None and following.allowed_violations == violated
            supported = solve(terms, method, tolerance, listed if is_saved else None, violated)
            return issue(supported, method, rule, dimension, confidence, tolerance, following)

        issued = (
            fit(None) if risk is None else certified_at(risk, fit, game, dimension, confidence, following)
        )
    chosen = None if point is None else by_name(game.agents, point)
    assumptions = issued.assumptions
    if any(each is not None for each in steered):
        assumptions += ("The reference, objective and constraints owe nothing to the samples.",)
    return replace(
        issued,
        options=replace(issued.options, reference=chosen, objective=objective is not None),
        constrained=constraints is not None,
        assumptions=assumptions,
    )


def _reference(game: Game, rule: Rule, reference: PerAgent) -> Floats:
    if not (rule.constant or rule.pays_shares):
        raise InputError(f"The {rule.name} rule breaks its own ties, and takes no reference.")
    point = per_agent(reference, game.agents, "The reference")
    if rule.pays_shares and (point.min() < 0 or abs(point.sum() - 1) > 1e-6):
        raise InputError(
            f"Under the {rule.name} rule the reference gives shares: not negative, adding up to 1."
        )
    return point
