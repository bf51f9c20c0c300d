"""`check`: verify a saved decision and its support list on the data, trusting no number."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, singledispatch
from typing import TYPE_CHECKING, Any

import numpy as np

from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate, per_observer
from pacore.certificates.comparing import compare, data_differ
from pacore.certificates.risk import Bound, check_game
from pacore.certificates.saved_support import is_reordered
from pacore.display import Result, describe
from pacore.errors import InputError, UnboundedList
from pacore.games.base import Game
from pacore.games.tabulated import masks_of, tabulated
from pacore.methods.decision import Payout
from pacore.wording import printable

# The programmes are imported where they are used. Other kinds of certificate register here without CVXPY.
if TYPE_CHECKING:
    from pacore.methods.objective import Objective
    from pacore.methods.side_constraints import Constraints

_MOST_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Check(Result):
    """Where a certificate differs from the one that its data give. With no difference, it is confirmed."""

    differences: tuple[str, ...]
    assumptions: tuple[str, ...] = ()  # derived again, since no check can confirm them
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.differences

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "check", "passed": self.passed, **{k: list(v) for k, v in vars(self).items()}}

    def _columns(self) -> dict[str, Any]:
        return {"difference": self.differences}

    def __repr__(self) -> str:
        return "<Check passed>" if self.passed else f"<Check failed: {len(self.differences)} differences>"


@describe.register
def _in_words(result: Check) -> str:
    if result.passed:
        verdict = "The certificate is confirmed: its data give the same payoffs, tolerance and risk."
        lines = [verdict, *result.notes, *(f"It assumes: {each}" for each in result.assumptions)]
    else:
        hidden = len(result.differences) - _MOST_SHOWN
        shown = [*result.differences[:_MOST_SHOWN], *([f"and {hidden} more"] if hidden > 0 else [])]
        lines = ["The certificate does not match its data:", *(f"- {each}" for each in shown)]
    return "\n".join(map(printable, lines))


@singledispatch
def check(
    certificate: Certificate,
    game: Game,
    *,
    objective: "Objective | None" = None,
    constraints: "Constraints | None" = None,
) -> Check:
    """Verify a certificate's decision and support list on its data, and compare every figure.

    A certificate holds no code, so one that was made with an `objective` or `constraints` needs them again.
    An energy certificate takes its market in place of a game.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 1, 2, 6]] * 200)
    >>> pacore.check(pacore.certify(game), game).passed
    True
    """
    saved = certificate
    if not isinstance(saved, Certificate):
        raise InputError(
            f"The certificate is a {type(saved).__name__}; open one with Certificate.load(path)."
        )
    check_game(game)
    for name, needed, given in (
        ("objective", saved.options.objective, objective),
        ("constraints", saved.constrained, constraints),
    ):
        if needed and given is None:
            raise InputError(
                f"This certificate was made with the user's own {name}, which it cannot hold. "
                f"Check it in Python with pacore.check(certificate, game, {name}=...)."
            )
    result = _check(saved, game, partial(_derive, saved, game, objective, constraints, saved))
    if not result.passed and not saved.support_hashes and is_reordered(saved, game):
        # Format 1 names its support by position alone, so in another order the list is sought afresh.
        return _check(saved, game, partial(_derive, saved, game, objective, constraints, None))
    return result


def _check(saved: Certificate, game: Game, derive: Callable[[], Certificate]) -> Check:
    try:
        derived = derive()
    except UnboundedList:
        return Check(("support: the saved list does not give a decision by itself",))
    except InputError as error:
        changed = data_differ(saved.fingerprint, game.fingerprint.content)
        return Check((*changed, f"its options give no certificate on these data: {error}"))
    if game.accuracy:  # a model's margin depends on the form that CVXPY gives it, and proves nothing
        saved = replace(saved, rounding=derived.rounding)
    found = compare(saved.to_dict(), derived.to_dict(), float(np.ptp(game.grand)))
    if set(saved.agents) != set(game.agents) or len(saved.parameters or ()) != len(derived.parameters or ()):
        return Check(tuple(found))
    payout = saved_payout(saved, game)
    found += broken_promises(payout, saved, derived) + _false_witness(saved, derived, game)
    return Check(tuple(found), derived.assumptions, () if found else _notes(saved, payout))


def saved_payout(saved: Certificate, game: Game) -> Payout:
    if saved.parameters is not None:
        from pacore.methods.rules import Rule

        return Rule.of(saved.rule, saved.rule_settings).terms(game).payout(np.array(saved.parameters))
    order = [saved.agents.index(name) for name in game.agents]
    return Payout(game, game.sign * saved.allocation[order], saved.shares[order])


def _notes(saved: Certificate, payout: Payout) -> tuple[str, ...]:
    notes, reordered = [], is_reordered(saved, payout.game)
    if reordered:
        notes.append(
            "The samples are in another order than at certification, so the block length, which says how "
            "many successive samples resemble each other, is taken from the certificate."
        )
    if reordered or saved.independent:
        longest = max(Blocks.under(payout).lengths)
        if longest > max(per_observer(saved.block_length)):
            notes.append(
                f"In their present order about {longest:,} successive samples resemble each other, and the "
                "certificate does not pay for that. Unless they were sorted, do not rely on its risk: "
                "certify again."
            )
    return tuple(notes)


def broken_promises(payout: Payout, saved: Certificate, derived: Certificate) -> list[str]:
    """Hold the saved floats themselves against the saved tolerance."""
    game, every = payout.game, payout.game.every_sample
    if not payout.is_efficient:
        imbalance = np.abs(payout.payoffs(every).sum(axis=1) - game.grand)
        return [f"allocation: the saved payoffs miss the grand value by {imbalance.max()}"]
    if payout.is_fixed and derived.zeta is None:
        rows = game.gains_anywhere(payout.allocation, saved.tolerance, 1)
    else:
        rows = game.gains(every, payout.payoffs(every), np.full(len(every), saved.tolerance), 1)
    if len(rows) <= (saved.zeta.violations if saved.zeta and derived.zeta else 0):
        return []
    gain = payout.excess(rows).max()
    return [f"tolerance: under the saved payoffs a group gains {gain}, above the saved {saved.tolerance}"]


def _false_witness(saved: Certificate, derived: Certificate, game: Game) -> list[str]:
    """An empty core can have many witnesses, so the saved one is verified and not compared."""
    if saved.witness is None or derived.witness is None:
        return (
            [] if saved.witness == derived.witness else ["witness: only an empty core has one, and it must"]
        )
    members = np.array([[name in claim.members for name in game.agents] for claim in saved.witness], ndmin=2)
    weights = np.array([claim.weight for claim in saved.witness])
    values = np.array([claim.value for claim in saved.witness])
    total = sum(claim.weight * claim.value for claim in derived.witness)
    true = (
        members.size > 0
        and weights.min() > 0
        and np.allclose(weights @ members, 1, rtol=1e-9, atol=0)
        and (game.sign * values == tabulated(game, "A witness").envelope[masks_of(members)]).all()
        and abs(weights @ values - total) <= 1e-9 * (weights @ np.abs(values))
    )
    return [] if true else ["witness: its weights and values do not prove the cost of stability"]


def _derive(
    saved: Certificate,
    game: Game,
    objective: "Objective | None",
    constraints: "Constraints | None",
    following: Certificate | None,
) -> Certificate:
    from pacore.certificates.allocation import certify
    from pacore.certificates.whole_core import certify_core
    from pacore.methods.rules import Rule

    options, bound = saved.options, Bound.of(saved.bound, saved.bound_settings)
    if saved.method == "whole-core":
        return certify_core(
            game,
            saved.beta,
            bound,
            zeta=saved.core_zeta or 0.0,
            constraints=constraints,
            compression=options.compression,
            beta_split=options.beta_split,
            independent=saved.independent,
            following=following,
        )
    return certify(
        game,
        saved.method,
        Rule.of(saved.rule, saved.rule_settings),
        saved.beta,
        bound,
        saved.requested_tolerance,
        risk=saved.requested_risk,
        reference=options.reference,
        objective=objective,
        constraints=constraints,
        beta_split=options.beta_split,
        independent=saved.independent,
        following=following,
    )
