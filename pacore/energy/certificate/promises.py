"""The promise of a rule that is not fitted: no group gains more than the most that one was seen to."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np

from pacore import bounds
from pacore.arrays import Floats, by_name, frozen
from pacore.audit.outcomes import Outcomes, payout_of
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate
from pacore.energy.certificate.choices import SHARED, Choices
from pacore.energy.evidence import PeriodGame
from pacore.energy.tariffs import WEIGHTS, Adjusted, BestPrice, Rule, period_gains
from pacore.games.base import Game
from pacore_solvers.deadline import seconds_left

# The part of β that serves records with gaps. It is small, so that complete ones lose next to nothing.
_FOR_GAPS = 1e-5


def outcomes_of(game: PeriodGame, payments: Floats, forgiven: float = 0.0) -> Outcomes:
    """Each period's largest gain against these payments. `forgiven` is the rounding of their fit."""
    seconds_left()  # which gives up at the time limit
    gains = period_gains(game, payments)
    return Outcomes.between(payout_of(game, payments), gains.upper, gains.lower, gains.members, forgiven)


def observed(game: Game, seen: Outcomes, rule: Rule, choices: Choices) -> Certificate:
    """The tolerance is the largest gain seen. β is split between all rules that might have been picked."""
    blocks, worst = Blocks.of(game, seen.upper, choices.independent), int(seen.ceiling.argmax())
    beta = choices.beta / _candidates(rule)
    return replace(
        no_promise(game.agents, rule, choices),
        samples=len(game.grand),
        mean_grand_value=float(np.sort(game.grand).mean()),
        tolerance=max(choices.tolerance, float(seen.ceiling[worst])),
        rounding=4 * float(seen.rounding.max()),
        risk=blocks.risk(partial(_beyond_the_largest, beta), game.every_sample[:0]),
        support_size=1,
        support=(game.label(worst),),
        support_indices=(worst,),
        assumptions=(blocks.assumption, *game.assumptions, "The options owe nothing to these data."),
        fingerprint=game.fingerprint.content,
        sample_order=game.fingerprint.order,
        block_length=blocks.stated,
        mean_payoffs=by_name(game.agents, seen.payments.mean(axis=0)),
        fractional=game.fractional,
    )


def no_promise(members: tuple[str, ...], rule: Rule, choices: Choices) -> Certificate:
    nothing = frozen(np.zeros(len(members)))
    return Certificate(
        agents=members,
        method="largest-gain",
        rule=rule.name,
        sampling=SHARED,
        samples=0,
        cost=False,
        mean_grand_value=0.0,
        allocation=nothing,
        shares=nothing,
        tolerance=choices.tolerance,
        requested_tolerance=choices.tolerance,
        rounding=0.0,
        risk=1.0,
        beta=choices.beta,
        bound=choices.bound.name,
        theorem="the largest of the gains seen",
        support_size=0,
        support=(),
        samples_needed=None,
        assumptions=(),
        fingerprint="",
        sample_order="",
        independent=choices.independent,
        rule_sentence=rule.sentence,
        mean_payoffs=by_name(members, nothing),
    )


def _beyond_the_largest(beta: float, gaps: Sequence[int], counts: Sequence[int]) -> float:
    """1 - β^(1/K) without gaps. Their number m is random, so each m has a part of β to itself."""
    (m,), (count,) = gaps, counts
    return bounds.clopper_pearson(m, count, beta * (_FOR_GAPS / (m * (m + 1)) if m else 1 - _FOR_GAPS))


def _candidates(rule: Rule) -> float:
    """The inverse of this rule's part of β. Over all rules of its kind, the parts add up to at most 1."""
    if isinstance(rule, Adjusted):
        return len(WEIGHTS)
    if isinstance(rule, BestPrice):
        # Any decimal k × 10^d might be picked. The parts 1 / (2 (|n| + 1) (|n| + 2)) add up to less than 1.
        _, digits, exponent = Decimal(repr(rule.price)).normalize().as_tuple()
        return math.prod(
            2.0 * (n + 1) * (n + 2) for n in (int("".join(map(str, digits))), abs(int(exponent)))
        )
    return 1.0
