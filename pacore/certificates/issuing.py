"""Filling in a certificate from a decision and its support."""

import math
from dataclasses import replace

import numpy as np

from pacore.arrays import Ints, by_name, frozen
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate, Claim, Instability, Options
from pacore.certificates.risk import Confidence, theorem_for
from pacore.certificates.saved_support import is_reordered, saved_blocks
from pacore.coalitions import members
from pacore.cores.scenario import ScenarioCore
from pacore.errors import InputError, listing
from pacore.games.base import Game
from pacore.games.tabulated import TabulatedGame
from pacore.methods.decision import Decision, Payout, Supported
from pacore.methods.rules import Rule
from pacore.wording import USEFUL_RISK

# From this risk on, a certificate says how many samples a useful one would take.
_WEAK_RISK = 0.5


def issue(
    supported: Supported,
    method: str,
    rule: Rule,
    dimension: int,
    confidence: Confidence,
    tolerance: float,
    following: Certificate | None = None,
) -> Certificate:
    """`dimension` is the most support samples that the method needs, violated ones aside.

    Where the samples of `following` have been reordered, only it can tell how they once stood.
    """
    decision, payout = supported.decision, supported.decision.payout
    game = payout.game
    if not payout.is_efficient:
        raise InputError(f"The {rule.name} rule's payoffs do not add up to the grand value in every sample.")
    support = supported.support[np.argsort(game.given_places[supported.support])]
    theorem = theorem_for(game, method, dimension, confidence)
    blocks, positions = _blocks(payout, support, confidence, following)
    risk = blocks.risk_at(theorem.risk, positions)
    needed = None
    if risk >= _WEAK_RISK:
        violated = support[:0] if decision.slack is None else np.flatnonzero(decision.slack)
        rates = np.divide(game.held(violated), game.counts).tolist()
        needed = theorem.samples_needed(dimension, rates, USEFUL_RISK)
        needed = needed and needed * max(blocks.lengths)
    own_form = payout.extra is not None
    certificate = Certificate(
        agents=game.agents,
        method=method,
        rule=rule.name,
        sampling=game.sampling,
        samples=sample_counts(game),
        cost=game.cost,
        mean_grand_value=game.sign * _mean_grand(game),
        allocation=frozen(game.sign * payout.allocation + 0.0),
        shares=frozen(payout.shares),
        tolerance=max(decision.level, float(tolerance)),
        requested_tolerance=float(tolerance),
        rounding=decision.rounding,
        risk=risk,
        beta=confidence.beta,
        bound=confidence.bound.name,
        theorem=theorem.name,
        support_size=len(support),
        support=tuple(map(game.label, support.tolist())),
        samples_needed=needed,
        assumptions=assumptions(blocks, rule.constant),
        fingerprint=game.fingerprint.content,
        sample_order=game.fingerprint.order,
        options=Options(beta_split=confidence.split),
        zeta=_instability(decision),
        fractional=game.fractional,
        block_length=blocks.stated,
        independent=confidence.independent,
        support_indices=game.by_observer([tuple(each.tolist()) for each in positions]),
        support_hashes=game.hashes(support),
        rule_sentence=rule.sentence(decision.parameters),
        rule_settings=rule.settings(),
        bound_settings=confidence.bound.settings(),
        parameters=tuple(decision.parameters.tolist()) if own_form else None,
        mean_payoffs=by_name(game.agents, game.sign * payout.payoffs(game.every_sample).mean(axis=0))
        if own_form
        else None,
    )
    return _with_table_facts(certificate, game) if isinstance(game, TabulatedGame) else certificate


def _blocks(
    payout: Payout, support: Ints, confidence: Confidence, following: Certificate | None
) -> tuple[Blocks, list[Ints]]:
    """The blocks, and the positions of the support in the order that they follow."""
    game = payout.game
    if following is None or confidence.independent or not is_reordered(following, game):
        return Blocks.under(payout, confidence.independent, support), game.positions_of(support)
    lengths, positions = saved_blocks(following, game, support)
    return Blocks(game, lengths), positions


def sample_counts(game: Game) -> int | dict[str, int]:
    return game.by_observer(game.counts)


def assumptions(blocks: Blocks, fixed_payoffs: bool) -> tuple[str, ...]:
    game, said = blocks.game, [blocks.assumption]
    if game.is_private:
        said.append("Each agent drew her samples independently of the others.")
    if fixed_payoffs:
        said.append("The value of all agents together never changes.")
    if isinstance(game, TabulatedGame):
        if game.given_grand_value is not None:
            said.append(
                f"All agents together are worth {game.given_grand_value:.15g}, by the user's word alone."
            )
        for masks, claim in (
            (game.certain, "never vary"),
            (game.forbidden, "cannot form, and are not counted"),
        ):
            if names := ["+".join(group) for group in _groups(masks, game)]:
                said.append(f"As the user declared, these groups {claim}: {listing(names, 20)}.")
    said += game.assumptions
    said.append("The options, and the number of samples, were chosen without looking at the samples.")
    return tuple(said)


def _groups(masks: Ints, game: Game) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(tuple(sorted(members(mask, game.agents))) for mask in masks))


def _mean_grand(game: Game) -> float:
    return float(np.sort(game.grand).mean()) if game.constant_grand is None else game.constant_grand


def _with_table_facts(certificate: Certificate, game: TabulatedGame) -> Certificate:
    options = replace(
        certificate.options,
        grand_value=game.given_grand_value,
        certain=_groups(game.certain, game),
        forbidden=_groups(game.forbidden, game),
    )
    certificate = replace(certificate, options=options)
    if not certificate.is_fixed:
        return certificate
    # An allocation that nobody beats shows by itself that the core is not empty.
    stable = certificate.tolerance == 0 and not (certificate.zeta and certificate.zeta.violations)
    if stable or (found := (core := ScenarioCore(game)).witness) is None:
        return replace(certificate, core_empty=False, cost_of_stability=0.0)
    claims = tuple(map(Claim, found.coalitions, found.weights.tolist(), found.values.tolist()))
    return replace(certificate, core_empty=True, cost_of_stability=core.cost_of_stability, witness=claims)


def _instability(decision: Decision) -> Instability | None:
    game, slack = decision.payout.game, decision.slack
    if slack is None:
        return None
    slack = slack[np.argsort(game.given_places)]
    own = {"all": slack}
    if game.is_private:
        own = {name: slack[game.observers == i] for i, name in enumerate(game.agents)}
    total = math.fsum(slack)
    return Instability(
        total=total,
        violations=int(np.count_nonzero(slack)),
        slacks={name: tuple(each.tolist()) for name, each in own.items()},
        largest={name: float(each.max()) for name, each in own.items()},
        share={name: math.fsum(each) / total if total else 0.0 for name, each in own.items()},
    )
