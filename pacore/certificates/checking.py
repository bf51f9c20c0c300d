"""`check`: derive a saved certificate again from its data, trusting no number in it."""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import partial, singledispatch
from typing import Any

import numpy as np

from pacore.certificates.allocation import certify
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate
from pacore.certificates.risk import Bound, Confidence
from pacore.certificates.saved_support import is_reordered
from pacore.certificates.whole_core import certify_core
from pacore.display import Result, describe
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.tabulated import masks_of, tabulated
from pacore.methods.decision import Payout
from pacore.methods.objective import Objective
from pacore.methods.rules import Rule
from pacore.methods.side_constraints import Constraints
from pacore.wording import printable

_PROSE = {"assumptions", "theorem", "rule_sentence"}
# These name samples by position or list agents in order, so they change when a file is sorted.
_POSITIONAL = {"sample_order", "agents", "support", "support_indices", "support_hashes"}
_SINCE_FORMAT_2 = {
    "fractional",
    "block_length",
    "support_indices",
    "support_hashes",
    "rule_settings",
    "parameters",
    "mean_payoffs",
}
_MONEY = {"allocation", "tolerance", "cost_of_stability", "levels", "zeta", "payoff_ranges", "mean_payoffs"}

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
    objective: Objective | None = None,
    constraints: Constraints | None = None,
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
    Confidence.of(game, 0.5)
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
    except InputError as error:
        changed = _data_differ(saved.fingerprint, game.fingerprint.content)
        return Check((*changed, f"its options give no certificate on these data: {error}"))
    found = compare(saved.to_dict(), derived.to_dict())
    if set(saved.agents) != set(game.agents) or len(saved.parameters or ()) != len(derived.parameters or ()):
        return Check(tuple(found))
    payout = _saved_payout(saved, game)
    found += broken_promises(payout, saved, derived) + _false_witness(saved, derived, game)
    return Check(tuple(found), derived.assumptions, () if found else _notes(saved, payout))


def _saved_payout(saved: Certificate, game: Game) -> Payout:
    if saved.parameters is not None:
        return Rule.of(saved.rule, saved.rule_settings).terms(game).payout(np.array(saved.parameters))
    order = [saved.agents.index(name) for name in game.agents]
    return Payout(game, game.sign * saved.allocation[order], saved.shares[order])


def _notes(saved: Certificate, payout: Payout) -> tuple[str, ...]:
    if is_reordered(saved, payout.game):
        return (
            "The samples are in another order than at certification, so the block length, which says how "
            "many successive samples resemble each other, is taken from the certificate.",
        )
    if saved.independent and (longest := max(Blocks.under(payout).lengths)) > 1:
        return (
            f"It takes the samples to be independent, yet about {longest:,} successive ones resemble each "
            "other. Unless they were sorted, do not rely on its risk: certify again.",
        )
    return ()


def compare(saved: Mapping[str, Any], derived: Mapping[str, Any]) -> list[str]:
    """The differences between two certificates' JSON, but for the wording of their prose."""
    same_order = all(saved.get(name) == derived[name] for name in ("sample_order", "agents"))
    skipped = _PROSE | {"format", "fingerprint", "witness"} | (set() if same_order else _POSITIONAL)
    if saved.get("support_indices") is None and saved.get("independent"):
        skipped |= _SINCE_FORMAT_2
    if not same_order:
        saved, derived = _with_sorted_slacks(saved), _with_sorted_slacks(derived)
    # Another machine may round otherwise, and shares that barely matter magnify that. The tolerance gets
    # little room, and `broken_promises` holds the saved floats to it.
    money, grand = 64 * derived["rounding"], abs(derived["mean_grand_value"])
    keys = 0.0 if not any(derived["shares"].values()) else min(1e-8 + money / (grand or 1.0), 1e-4)
    room = dict.fromkeys(_MONEY, money) | {"rounding": derived["rounding"] / 4, "shares": keys}
    room["allocation"] += keys * grand
    room["tolerance"] = 8 * derived["rounding"]
    if derived["parameters"]:
        room["parameters"] = 1e-4 * max(map(abs, derived["parameters"])) + 1e-9
    found = _data_differ(saved.get("fingerprint"), derived["fingerprint"])
    if set(saved["agents"]) != set(derived["agents"]):
        found.append(f"agents: the certificate has {saved['agents']}, the data have {derived['agents']}")
    for name in [each for each in derived if each not in skipped]:
        found += _differences(name, saved.get(name), derived[name], room.get(name), skipped)
    if not found and saved["risk"] < derived["risk"]:
        found.append(f"risk: the certificate says {saved['risk']}, the data give {derived['risk']}")
    return found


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
    if len(rows) <= (0 if derived.zeta is None else derived.zeta.violations):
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


def _with_sorted_slacks(document: Mapping[str, Any]) -> Mapping[str, Any]:
    if (zeta := document.get("zeta")) is None:
        return document
    return {
        **document,
        "zeta": zeta | {"slacks": {name: sorted(own) for name, own in zeta["slacks"].items()}},
    }


def _derive(
    saved: Certificate,
    game: Game,
    objective: Objective | None,
    constraints: Constraints | None,
    following: Certificate | None,
) -> Certificate:
    options, bound = saved.options, Bound.of(saved.bound, saved.bound_settings)
    if saved.method == "whole-core":
        return certify_core(
            game,
            saved.beta,
            bound,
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
        reference=options.reference,
        objective=objective,
        constraints=constraints,
        beta_split=options.beta_split,
        independent=saved.independent,
        following=following,
    )


def _data_differ(saved: object, derived: str) -> list[str]:
    return (
        [] if saved == derived else ["fingerprint: these are not the data that the certificate was made from"]
    )


def _differences(
    place: str, saved: Any, derived: Any, room: float | None, skipped: Set[str]
) -> Iterator[str]:
    """`room` is the absolute difference that rounding explains; with None, 1e-9 of the number."""
    if isinstance(saved, dict) and isinstance(derived, dict) and saved.keys() == derived.keys():
        by_agent = all(not isinstance(value, dict | list) for value in derived.values())
        for key in derived:
            if by_agent or key not in skipped:  # an agent may have any name
                inner = None if key in ("share", "total") and not by_agent else room
                yield from _differences(f"{place}.{key}", saved[key], derived[key], inner, skipped)
    elif isinstance(saved, list) and isinstance(derived, list) and len(saved) == len(derived):
        for index, pair in enumerate(zip(saved, derived, strict=True)):
            yield from _differences(f"{place}[{index}]", *pair, room, skipped)
    elif not _same(saved, derived, room):
        cause = "; was it, or β, changed?" if place == "risk" else ""
        yield f"{place}: the certificate says {saved!s:.80}, the data give {derived!s:.80}{cause}"


def _same(saved: Any, derived: Any, room: float | None) -> bool:
    if type(derived) is float and type(saved) in (float, int):
        return bool(
            abs(saved - derived) <= (1e-9 * abs(derived) if room is None else room + 1e-14 * abs(derived))
        )
    return type(saved) is type(derived) and bool(saved == derived)
