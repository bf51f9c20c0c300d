"""Several rules, each held against every sample."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pacore import bounds
from pacore.arrays import Floats, PerAgent, as_floats, by_name, per_agent
from pacore.audit.outcomes import Outcomes, Tally, payout_of
from pacore.certificates.blocks import Blocks
from pacore.certificates.risk import Confidence
from pacore.cores.leeway import checked_tolerance
from pacore.display import Result
from pacore.errors import InputError, check_probability, listing
from pacore.games.base import Game
from pacore.games.summary import refuse_summaries


@dataclass(frozen=True)
class Group:
    """Members who would have gained this much by leaving, in this period or sample."""

    members: tuple[str, ...]
    gain: float
    period: str


@dataclass(frozen=True)
class Finding:
    """One rule's record. Unless the audit is `exact`, its counts and gains are upper bounds."""

    unstable: Tally  # the samples in which a group gains more than the audit's tolerance
    largest_gain: float
    mean_gain: float
    group: Group | None  # the one that gains most; None if none gains
    earnings: dict[str, float]  # over all samples
    risk: float | None  # a bound on the chance of an unstable sample; None if the rule owes to these data
    gain_bound: float | None  # a gain that is exceeded with chance at most the audit's `gain_risk`
    block_length: int = 1  # both bounds count this many successive samples as one


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """All of its bounds hold together with confidence 1 - beta, so a rule may be picked by them."""

    tolerance: float
    gain_risk: float
    beta: float
    beta_each: float
    exact: bool
    rules: dict[str, Finding]

    def _columns(self) -> dict[str, Any]:
        figures = "largest_gain", "mean_gain", "risk", "gain_bound"
        return {
            "rule": list(self.rules),
            "unstable": [each.unstable.exceeded for each in self.rules.values()],
            **{name: [getattr(each, name) for each in self.rules.values()] for name in figures},
        }

    def __repr__(self) -> str:
        return f"<Audit of {listing(list(self.rules))}>"


def audit(
    game: Game,
    rules: Mapping[str, PerAgent | ArrayLike | Outcomes],
    tolerance: float = 0.0,
    beta: float = 1e-6,
    *,
    fresh: bool | Collection[str] = False,
    gain_risk: float = 0.1,
    independent: bool = False,
) -> Audit:
    """How often, and by how much, a group would have gained by leaving under each rule.

    - `rules`: by name, one payoff per agent, or an array of (samples, agents).
    - `fresh`: the rules that owe nothing to these samples, or True for all. Each of those gets a bound on
      the chance of a gain above `tolerance`, and on the gain that is exceeded with chance `gain_risk`.
    - `independent` is as in `pacore.certify`.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 1, 2, 6]] * 200, agents="AB")
    >>> found = pacore.audit.audit(game, {"even": [3, 3], "mean": [5, 1]}, fresh=True)
    >>> found.rules["mean"].group.members, round(found.rules["even"].risk, 3)
    (('B',), 0.073)
    """
    check_auditable(game, beta)
    check_probability("gain_risk", gain_risk)
    tolerance, beta, gain_risk = checked_tolerance(tolerance), float(beta), float(gain_risk)
    bounded = list(fresh) if isinstance(fresh, Collection) else list(rules if fresh else ())
    if unknown := [name for name in bounded if name not in rules]:
        raise InputError(f"fresh names {listing(unknown)}; list some of the rules: {listing(list(rules))}.")
    beta_each = math.nextafter(beta / (2 * max(len(bounded), 1)), 0)

    def rate(violated: Sequence[int], counts: Sequence[int]) -> float:
        return float(bounds.clopper_pearson(violated[0], counts[0], beta_each))

    findings = {}
    for name, given in rules.items():
        seen = given if isinstance(given, Outcomes) else Outcomes.of(game, _payments(game, given, name))
        findings[name] = _observed(game, seen, tolerance)
        if name in bounded:
            blocks = Blocks.of(game, seen.upper, independent)
            findings[name] = replace(
                findings[name],
                risk=blocks.risk(rate, np.flatnonzero(seen.above(tolerance)[1])),
                gain_bound=_gain_bound(blocks, seen.upper, gain_risk, beta_each),
                block_length=blocks.lengths[0],
            )
    return Audit(tolerance, gain_risk, beta, beta_each, getattr(game, "exact", not game.fractional), findings)


def check_auditable(game: Game, beta: float) -> None:
    Confidence.of(game, beta)
    refuse_summaries(game, "An audit or backtest")
    if game.is_private:
        raise InputError(
            "An audit or backtest needs every group's value in each sample; give shared samples."
        )


def gaps_in(game: Game) -> int:
    return 0 if game.record is None else int(np.count_nonzero(~game.record.observed))


def _payments(game: Game, given: Any, name: str) -> Floats:
    shape = len(game.grand), len(game.agents)
    paid = as_floats(given, name) if np.ndim(given) == 2 else per_agent(given, game.agents, name)[None]
    if paid.shape not in (shape, (1, shape[1])) or not np.isfinite(paid).all():
        raise InputError(f"{name} has shape {paid.shape}; give finite numbers: one per agent, or {shape}.")
    payments = game.sign * np.broadcast_to(paid, shape)
    if (overpaid := payout_of(game, payments).overpaid(game.every_sample)).any():
        raise InputError(
            f"{name} shares out {overpaid.max():.3g} more than there is in sample "
            f"{game.label(int(overpaid.argmax()))}; make the payoffs add up to each sample's grand value."
        )
    return payments


def _observed(game: Game, seen: Outcomes, tolerance: float) -> Finding:
    worst = seen.first_largest(seen.lower)
    members = tuple(name for name, inside in zip(game.agents, seen.groups[worst], strict=True) if inside)
    return Finding(
        unstable=Tally.of(seen, tolerance, gaps=gaps_in(game)),
        largest_gain=float(seen.upper.max()),
        mean_gain=float(seen.upper.mean()),
        group=Group(members, float(seen.lower[worst]), game.label(worst)) if seen.lower[worst] else None,
        earnings=by_name(game.agents, game.sign * seen.payments.sum(axis=0)),
        risk=None,
        gain_bound=None,
    )


def _gain_bound(blocks: Blocks, gains: Floats, risk: float, beta: float) -> float | None:
    """An order statistic of the blocks' largest gains, and never below that of the single samples."""
    game, found = blocks.game, []
    level = risk if game.record is None else risk / game.record.unevenness
    for each in (blocks, Blocks.of(game, gains, independent=True)):
        largest = np.sort(each.maxima(gains))
        rank = bounds.order_statistic(len(largest), level, beta) if len(largest) else None
        found.append(math.inf if rank is None else float(largest[-1 - rank]))
    return max(found) if max(found) < math.inf else None
