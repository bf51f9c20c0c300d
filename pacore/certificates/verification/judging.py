"""`verify`: judge an allocation that came from anywhere else."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from pacore.arrays import PerAgent, by_name, frozen, per_agent
from pacore.certificates.allocation import certify
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate
from pacore.certificates.issuing import assumptions, sample_counts
from pacore.certificates.risk import Confidence
from pacore.certificates.verification import fresh as unseen
from pacore.certificates.verification.groups import most_frequent, smallest_gaining
from pacore.certificates.verification.programme import Against
from pacore.certificates.verification.result import Verification
from pacore.certificates.verification.uniform import uniform_risk
from pacore.cores.leeway import ACCURACY, Leeway, checked_tolerance
from pacore.errors import InputError, argument
from pacore.games.base import Game
from pacore.games.sampled import SampledGame
from pacore.games.sharded import Workers, searched_by
from pacore.games.summary import SummaryGame, refuse_summaries
from pacore.methods.decision import Payout
from pacore.methods.objective import Objective
from pacore.methods.rules import Rule
from pacore.methods.side_constraints import Constraints
from pacore.progress import track


@track("Verifying")
def verify(
    game: Game,
    allocation: PerAgent | Certificate | None = None,
    shares: PerAgent | None = None,
    tolerance: float = 0.0,
    fresh: bool = False,
    *,
    beta: float = 1e-6,
    accuracy: float = ACCURACY,
    method: str | None = None,
    rule: Rule | str | None = None,
    reference: PerAgent | None = None,
    objective: Objective | None = None,
    constraints: Constraints | None = None,
    independent: bool = False,
    executor: Workers | None = None,
) -> Verification:
    """Judge the payoffs allocation + shares * (the sample's grand value), or those of a certificate.

    They pass if they are efficient and no group gains more than `tolerance` in any sample. A total that is
    off by up to 0.5% of the game's scale is spread evenly, and a gain of `accuracy` times that scale passes.

    By default the bound holds however the payoffs were chosen. It is much tighter if you can say more:

    - `fresh`: these samples played no part in choosing them.
    - `method`: they are meant to solve this programme of `certify`, with its `rule`, `reference`, `objective`
      and `constraints`. The result says whether they are `optimal`, and then they pass.

    `independent` and `executor` are as in `certify`.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 4, 2, 6, 1, 6, 4, 10]] * 500, agents="ABC")
    >>> verify(game, [4.33, 3.33, 2.33]).passed, verify(game, [3, 4, 3]).worst_coalition
    (True, ('A',))
    >>> verify(game, [4, 3, 3], method="core").optimal
    True
    """
    confidence = Confidence.of(game, beta, independent=independent)
    tolerance, game = checked_tolerance(tolerance), game.canonical()
    if method is None and any(each is not None for each in (rule, reference, objective, constraints)):
        raise InputError(
            f"A rule, reference, objective or constraints describe a programme; add {argument('method')}."
        )
    if method is not None and fresh:
        raise InputError(
            "Payoffs that solve a programme on these samples were chosen with them. Give either "
            f"{argument('method')} or {argument('fresh', True)}."
        )
    given = given_payout(game, allocation, shares)
    leeway = Leeway.of(game, accuracy)
    payout, imbalance, efficient = leeway.balanced(given)
    if fresh or not payout.is_fixed:
        refuse_summaries(game, "Verifying shares, or against fresh samples,")
    with searched_by(executor, game) as searched:
        worst, every = replace(payout, game=searched).worst_rows(), game.every_sample
    gains = np.full(len(every), -np.inf)
    gains[worst.samples] = payout.excess(worst)
    top, passing = int(np.argmax(gains[worst.samples])), leeway.passing(payout, every, tolerance)
    violated, largest = worst[gains[worst.samples] > passing[worst.samples]], float(gains.max())
    # Money that is paid out but not there could be hiding a gain, so the bounds count it as one.
    overpaid, rounding = payout.overpaid(every), payout.rounding(every, max(tolerance, largest))
    level = max(tolerance, largest + (float(overpaid.max()) if efficient else 0.0) + rounding)

    against, risk, theorem = None, None, "the payoffs do not add up to the grand value"
    if method is not None:
        rule = "shares" if rule is None and allocation is None and game.constant_grand is None else rule
        solution = certify(
            game,
            method,
            rule,
            beta,
            tolerance=tolerance,
            reference=reference,
            objective=objective,
            constraints=constraints,
            independent=independent,
            executor=executor,
        )
        against = Against.of(solution, payout, gains, leeway)
    blocks = Blocks.under(payout, independent, gains=gains) if against is None else against.blocks
    said = assumptions(blocks, payout.is_fixed or (game.constant_grand is not None and not fresh))
    if efficient and against is not None:
        level, risk = against.tolerance, against.risk(confidence)
        theorem = f"{solution.theorem} for pacore's own solution"
        said = tuple(dict.fromkeys(said + solution.assumptions))
    elif efficient and fresh:
        # The scale comes from these samples, so a threshold that forgave a part of it would not be fresh.
        above = tolerance + payout.error(every, tolerance) - overpaid
        counted, level, said = np.flatnonzero(gains > above), tolerance + rounding, (*said, unseen.ASSUMPTION)
        risk, theorem = unseen.fresh_risk(
            blocks, counted, partial(smallest_gaining, payout, counted, above), beta
        )
    elif efficient:
        risk, theorem = uniform_risk(
            blocks, int(payout.allocation.any()) + int(payout.shares.any()) or 1, beta
        )
        theorem += ", however the payoffs were chosen"

    is_whole, as_given = not isinstance(game, SummaryGame), np.argsort(game.given_places)
    members = np.zeros((len(every), len(game.agents)), dtype=np.bool_)
    members[worst.samples] = worst.members > 0
    optimal = None if against is None else efficient and against.optimal
    return Verification(
        passed=efficient and (bool(optimal) or not len(violated)),
        efficient=efficient,
        imbalance=game.sign * imbalance + 0.0,
        spread=payout is not given,
        worst_coalition=tuple(compress(game.agents, worst.members[top])),
        worst_gain=largest,
        worst_sample=game.label(int(worst.samples[top])),
        violations=len(violated) if is_whole or not len(violated) else None,
        samples=sample_counts(game),
        allocation=by_name(game.agents, game.sign * payout.allocation),
        shares=by_name(game.agents, payout.shares),
        fresh=bool(fresh),
        requested_tolerance=tolerance,
        forgiven=leeway.accuracy * leeway.scale,
        tolerance=level,
        rounding=rounding,
        risk=risk,
        beta=confidence.beta,
        theorem=theorem,
        block_length=blocks.stated,
        assumptions=said,
        fingerprint=game.fingerprint.content,
        fractional=game.fractional,
        groups=most_frequent(payout, violated, passing) if is_whole else (),
        every_group_counted=isinstance(game, SampledGame),
        gains=frozen(gains[as_given]) if is_whole else None,
        _worst_members=members[as_given] if is_whole else None,
        method=method,
        optimal=optimal,
        distance=None if against is None else against.distance,
        gap=None if against is None else against.gap,
    )


def given_payout(game: Game, allocation: Any, shares: PerAgent | None = None) -> Payout:
    """The user's amounts as profits. A part that is left out is 0.

    `allocation` may also hold both parts: as a certificate, or under the keys "allocation" and "shares".
    """
    if isinstance(allocation, Certificate):
        if allocation.parameters is not None or allocation.cost != game.cost:
            raise InputError(
                "This certificate's payoffs are not an allocation and shares for this game's values."
            )
        allocation = allocation.to_dict()
    if isinstance(allocation, Mapping) and _holds_parts(allocation):
        if shares is not None:
            raise InputError("The allocation comes with its own shares; leave out shares=.")
        allocation, shares = allocation.get("allocation"), allocation.get("shares")
    if allocation is None and shares is None:
        raise InputError("There is nothing to verify; give an allocation, shares or both.")
    fixed, keys = (
        np.zeros(len(game.agents)) if part is None else per_agent(part, game.agents, name)
        for part, name in ((allocation, "The allocation"), (shares, "The shares"))
    )
    return Payout(game, game.sign * fixed, keys)


def _holds_parts(given: Mapping[Any, Any]) -> bool:
    return any(not np.isscalar(given[key]) for key in ("allocation", "shares") if key in given)
