"""`verify`: judge an allocation that came from anywhere else."""

import math
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from pacore import bounds
from pacore.arrays import Floats, Ints, PerAgent, by_name, per_agent
from pacore.certificates.blocks import Blocks
from pacore.certificates.issuing import assumptions, checked_tolerance, sample_counts
from pacore.certificates.risk import Confidence, theorem_for
from pacore.certificates.text import amount, assumption_lines, gain_limit, promise
from pacore.cores.compression import compress
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.summary import SummaryGame, refuse_summaries
from pacore.games.tabulated import TabulatedGame, tabulated
from pacore.methods.decision import Payout
from pacore.wording import at_most, printable

# The payoffs may miss the grand value by this part of their size: what twelve printed digits lose.
_EFFICIENCY = 1e-11


@dataclass(frozen=True, repr=False)
class Verification:
    """What the samples show about an allocation, and the bound that is valid for it, if any.

    With confidence 1 - beta, some group gains more than `tolerance` with probability at most `risk`.
    `violations` counts the samples in which a group gains more than `requested_tolerance`.
    """

    passed: bool
    efficient: bool
    imbalance: float  # the payoffs' total less the grand value, where that is furthest from 0
    worst_coalition: tuple[str, ...]
    worst_gain: float
    worst_sample: str
    violations: int | None  # summaries cannot tell
    samples: int | dict[str, int]
    allocation: dict[str, float]
    shares: dict[str, float]
    fresh: bool
    requested_tolerance: float
    tolerance: float
    rounding: float
    risk: float | None
    beta: float
    theorem: str
    assumptions: tuple[str, ...]
    fingerprint: str

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "verification", **asdict(self)}

    def __str__(self) -> str:
        group, allowed = printable("+".join(self.worst_coalition)), self.requested_tolerance
        faults = [] if self.efficient else [f"its total misses the grand value by {amount(self.imbalance)}"]
        if self.violations != 0:
            where = "some samples" if self.violations is None else f"{self.violations:,} of the samples"
            much = f" more than {allowed:g}" if allowed else ""
            faults.append(f"a group gains{much} by leaving in {where}")
        limit = gain_limit(self.tolerance, allowed, self.rounding)
        lines = [
            f"The allocation fails: {', and '.join(faults)}."
            if faults
            else f"The allocation passes: it is efficient, and in no sample does a group gain {limit}.",
            f"The group with most to gain is {group}: {at_most(self.worst_gain, 6)} in sample "
            f"{printable(self.worst_sample)}.",
        ]
        if self.risk is None:
            return "\n".join([*lines, f"There is no bound: {self.theorem}."])
        claim = promise(self.risk, self.beta, limit) if self.risk < 1 else "These samples certify nothing."
        lines += [claim, f"That is by {self.theorem}.", ""]
        return "\n".join([*lines, *assumption_lines(self.assumptions)])

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else "failed"
        return f"<Verification {verdict}: worst_gain={self.worst_gain!r}, risk={self.risk!r}>"


def verify(
    game: Game,
    allocation: PerAgent | None,
    shares: PerAgent | None = None,
    tolerance: float = 0.0,
    fresh: bool = False,
    *,
    beta: float = 1e-6,
) -> Verification:
    """Judge the payoffs allocation + shares * (the sample's grand value).

    They pass if they are efficient and no group gains more than `tolerance` in any sample. `fresh` says that
    these samples played no part in choosing them, which earns a much tighter bound, and is the only way to
    a bound for shares.
    """
    confidence = Confidence.of(game, beta)
    tolerance = checked_tolerance(tolerance)
    game = game.canonical()
    payout = given_payout(game, allocation, shares)
    if fresh or not payout.is_fixed:
        refuse_summaries(game, "Verifying shares, or against fresh samples,")
    worst, every = payout.worst_rows(), game.every_sample
    gains, error = payout.excess(worst), payout.error(every, tolerance)
    top = int(np.argmax(gains))
    paid = payout.payoffs(every)
    imbalance = paid.sum(axis=1) - game.grand
    efficient = bool((np.abs(imbalance) <= error + _EFFICIENCY * np.abs(paid).sum(axis=1)).all())
    # Money that is paid out but not there could be hiding a gain, so it counts as one. An excess within
    # rounding of the tolerance is no violation, and the stated tolerance covers it.
    overpaid = payout.overpaid(every) * efficient
    forgiven = tolerance + error - overpaid
    violated = worst.samples[gains > forgiven[worst.samples]]
    rounding = payout.rounding(every, max(tolerance, gains[top]))
    level = tolerance + rounding if fresh else max(tolerance, float(gains[top] + overpaid.max()) + rounding)

    risk, theorem = None, "shares get one only from samples that played no part in choosing them (--fresh)"
    if not efficient:
        theorem = "the payoffs do not add up to the grand value"
    elif fresh and game.is_private:
        risk, theorem = _scored_risk(payout, violated, forgiven, beta), "Hoeffding's bound on fresh samples"
    elif fresh:
        risk = bounds.clopper_pearson(len(violated), len(every), beta)
        theorem = "the Clopper-Pearson bound on fresh samples"
    elif payout.is_fixed and isinstance(game, TabulatedGame):
        bound = theorem_for(game, "whole-core", 0, confidence)
        risk = bound.risk(compress(game, "argmax").sizes, game.counts)
        theorem = f"{bound.name} on each coalition's extreme value, however the allocation was chosen"
    unseen = ("The samples played no part in choosing the payoffs.",) if fresh else ()
    return Verification(
        passed=efficient and not len(violated),
        efficient=efficient,
        imbalance=game.sign * float(imbalance[np.argmax(np.abs(imbalance))]) + 0.0,
        worst_coalition=tuple(
            name for name, inside in zip(game.agents, worst.members[top], strict=True) if inside
        ),
        worst_gain=float(gains[top]),
        worst_sample=game.label(int(worst.samples[top])),
        violations=None if isinstance(game, SummaryGame) and len(violated) else len(violated),
        samples=sample_counts(game),
        allocation=by_name(game.agents, game.sign * payout.allocation),
        shares=by_name(game.agents, payout.shares),
        fresh=bool(fresh),
        requested_tolerance=float(tolerance),
        tolerance=level,
        rounding=rounding,
        risk=risk,
        beta=confidence.beta,
        theorem=theorem,
        assumptions=assumptions(Blocks.under(payout, True), payout.is_fixed) + unseen,
        fingerprint=game.fingerprint.content,
    )


def given_payout(game: Game, allocation: PerAgent | None, shares: PerAgent | None) -> Payout:
    """The user's amounts as profits. A part that is left out is 0."""
    if allocation is None and shares is None:
        raise InputError("There is nothing to verify; give an allocation, shares or both.")
    fixed, keys = (
        np.zeros(len(game.agents)) if part is None else per_agent(part, game.agents, name)
        for part, name in ((allocation, "The allocation"), (shares, "The shares"))
    )
    return Payout(game, game.sign * fixed, keys)


def _scored_risk(payout: Payout, violated: Ints, forgiven: Floats, beta: float) -> float:
    """Each sample scores 1/|S| for the smallest violated S that its observer sees.

    Any violation gives its members a score of 1 or more in all, so V is at most the sum of their mean scores.
    """
    game = tabulated(payout.game, "A bound from fresh private samples")
    fewest, total = min(game.counts), sum(game.counts)
    score = Fraction(0)
    for sample in violated.tolist():
        paid = np.zeros(1)
        for payoff in payout.payoffs(np.array([sample]))[0]:
            paid = np.concatenate([paid, paid + payoff])
        masks = np.flatnonzero(game.profits(sample) - paid > forgiven[sample])
        smallest = int(np.bitwise_count(masks).min(initial=len(game.agents)))
        score += Fraction(fewest, game.counts[game.observers[sample]] * smallest)
    bound = Fraction(bounds.kl_upper(score / total, total, beta)) * total / fewest
    return min(1.0, math.nextafter(float(bound), math.inf))
