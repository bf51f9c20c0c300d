"""`certify`: judge the rules over the horizon, and make one of them a promise for future periods."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np

from pacore.arrays import PerAgent, by_name, frozen
from pacore.audit import Audit, Group, Outcomes, Tally, audit
from pacore.certificates.certificate import Certificate
from pacore.certificates.risk import Bound, Pooled
from pacore.energy.certificate import promises
from pacore.energy.certificate.backtests import backtests
from pacore.energy.certificate.choices import (
    CORE,
    PRIVATE,
    SAMPLINGS,
    SHARED,
    Choices,
    checked_shares,
    chosen_rule,
    preferred_rule,
)
from pacore.energy.certificate.rules import Blended, Mixture, stated_rule, stated_rules
from pacore.energy.certificate.saved import EnergyCertificate, History, Setting
from pacore.energy.evidence import PAID, Evidence
from pacore.energy.market import Market
from pacore.energy.netting import NettingGame, worst_coalition
from pacore.energy.scope import Scope
from pacore.energy.tariffs import (
    Adjusted,
    Appraisal,
    BestPrice,
    GivenShares,
    MarginalPrice,
    Rule,
    admission,
    fees,
)
from pacore.errors import InputError, check_choice
from pacore.games.sharded import Workers
from pacore.progress import track


@track("Certifying")
def certify(
    market: Market,
    method: str | None = None,
    rule: str | None = None,
    beta: float = 1e-6,
    bound: Bound | str | None = None,
    tolerance: float = 0.0,
    *,
    horizon: str = "all",
    max_gain: float | str = "1%",
    prefer: str | None = None,
    applicant: str | None = None,
    shares: PerAgent | None = None,
    fresh: bool = False,
    independent: bool = False,
    gaps: str = PAID,
    sampling: str | None = None,
    seed: int = 0,
    search: str | None = None,
    gain_risk: float = 0.1,
    executor: Workers | None = None,
    following: EnergyCertificate | None = None,
) -> EnergyCertificate:
    """What a group would have gained by leaving over the horizon, and a promise for future periods.

    - `horizon`: "all" the data, or each calendar "year", "quarter" or "month".
    - `rule`: the one to certify. The default, "adjusted", keeps as much of the market's own tariff, or of the
      rule `prefer`, as leaves no group more than `max_gain` of the saving. The others are "tariff",
      "best-price", "mid-market", "marginal-price", "equal", "shapley" and "given-shares", and those that are
      fitted to single periods: "shares", "affine" and "blend".
    - `applicant`: one of the members. The result also says how the others would fare without her.
    - `shares`: shares of the saving in use. They get bounds only if `fresh`: chosen without these data.
    - `independent`: successive periods do not resemble each other. `gaps`: "random" if the periods that lack
      a reading are like the rest. By default the risk pays for both.
    - `method`, `bound` and `executor` are as in `pacore.certify`. `sampling`: "private" deals the periods to
      the members at random, from `seed`. These are for fitted rules; naming one makes "shares" the default.
    - `search`: "enumeration", "branching" or "fractional"; by default the number of members decides.
    - `gain_risk`: the audit bounds the gain that each rule exceeds with at most this chance.
    - `following`: a certificate of these same data, whose fitted rule is verified and kept. `check` uses it.

    >>> from pacore import energy
    >>> data = energy.synthetic_community(members=5, days=60, start="2023-05-01")
    >>> market = energy.community(data.load, data.pv, 0.30, 0.07, price=0.20, times=data.times)
    >>> past = energy.certify(market).horizon
    >>> past.rules["adjusted"].gain <= 0.01 * past.saving < past.rules["tariff"].gain
    True
    """
    if not isinstance(market, Market):
        raise InputError(f"The market is a {type(market).__name__}; make one with energy.community(...).")
    check_choice("The sampling", sampling or SHARED, SAMPLINGS)
    name, own_shares = chosen_rule(rule, method, bound, sampling), checked_shares(shares, market.members)
    choices = Choices(
        rule=name,
        prefer=preferred_rule(name, prefer, market, own_shares),
        method=method or CORE,
        bound=Bound.of(bound or Pooled.name),
        beta=float(beta),
        tolerance=float(tolerance),
        seed=seed if sampling == PRIVATE else None,
        search=search,
        shares=own_shares,
        fresh=bool(fresh),
        independent=bool(independent),
        gaps=gaps,
        gain_risk=float(gain_risk),
    )
    if following is not None and not following.market.weighed:
        return _as_in_format_1(market, choices, following)
    if applicant is not None:
        market.place_of(applicant)  # which refuses an unknown name before the work starts
    appraisal = Appraisal(market, horizon, max_gain, choices.prefer)
    chosen = None if choices.fitted else _unfitted(appraisal, choices)
    try:
        evidence = Evidence.of(market.current(), choices.beta, gaps)
    except InputError:
        if chosen is None:
            raise
        # The past can be judged all the same.
        certificate = _bare(promises.no_promise(market.members, chosen, choices), market, choices)
        certificate = replace(certificate, withheld=_too_few_periods(market))
    else:
        certificate, chosen = _promised(market, evidence, chosen, choices, executor, following)
        certificate = _backtested(certificate, evidence, chosen, choices, executor)

    compared = [*appraisal.rules().values(), choices.prefer, chosen]
    if own_shares is not None:
        compared.append(GivenShares(own_shares))
    in_use = choices.prefer if name == Adjusted.name else chosen
    return replace(
        certificate,
        fees=by_name(market.members, fees(market)) if market.terms.fee else None,
        admission=None if applicant is None else admission(appraisal, applicant, in_use),
        horizon=appraisal.horizon({each.name: each for each in compared}.values()),
        adjusted=appraisal.adjustment(),
        appraisal=appraisal,
    )


def _unfitted(appraisal: Appraisal, choices: Choices) -> Rule:
    if choices.rule == Adjusted.name:
        return appraisal.adjusted
    if choices.rule == BestPrice.name:
        return appraisal.best_price
    return stated_rule(choices.rule, appraisal.market.terms, choices.shares)


def _fitted(
    evidence: Evidence, choices: Choices, executor: Workers | None, following: Certificate | None = None
) -> tuple[Certificate, Rule]:
    from pacore.energy.certificate.fitting import fitted  # which loads CVXPY

    return fitted(evidence, choices, executor, following)


def _promised(
    market: Market,
    evidence: Evidence,
    rule: Rule | None,
    choices: Choices,
    executor: Workers | None,
    following: EnergyCertificate | None,
) -> tuple[EnergyCertificate, Rule]:
    """The promise for `rule`, or for the one that is fitted here, and the audit of the rules in use."""
    periods, game = evidence.market, evidence.game(search=choices.search)
    promise, forgiven = None, 0.0
    if rule is None:
        promise, rule = _fitted(evidence, choices, executor, following)
        forgiven = promise.tolerance - promise.requested_tolerance if promise.tolerance_reached else 0.0
    blend = Mixture(rule.prefer.name, rule.weight) if isinstance(rule, Blended) else None
    if promise is not None and following is not None:
        rule = following.sharing_rule  # another machine's fit differs in its last digits

    stated = {n: r for n, r in stated_rules(market.terms, choices.shares).items() if r.suits(periods.sharing)}
    rules, outcomes = {rule.name: rule} | stated, {}
    with track(f"Auditing each {market.period}", len(rules)) as advance:
        for name, each in rules.items():
            outcomes[name] = promises.outcomes_of(
                game, each.payments(periods), forgiven if each is rule else 0.0
            )
            advance(1)
    bounded = [name for name in stated if name != GivenShares.name or choices.fresh]
    findings = audit(
        game,
        outcomes,
        choices.tolerance,
        choices.beta,
        fresh=bounded,
        gain_risk=choices.gain_risk,
        independent=choices.independent,
    )
    if promise is None:
        promise = promises.observed(game, outcomes[rule.name], rule, choices)
    elif isinstance(game, NettingGame):
        findings = _with_proven_groups(findings, game, outcomes)

    scope, record = evidence.scope, evidence.record
    certificate = replace(
        _bare(promise, market, replace(choices, search=game.search)),
        assumptions=promise.assumptions + _assumptions(evidence, rule, choices),
        scope=None if scope is None else scope.ranges,
        scope_hours=None if scope is None else scope.hours,
        scope_weekdays=None if scope is None else scope.weekdays,
        gaps=evidence.gaps,
        unevenness=1.0 if record is None else record.unevenness,
        blend=blend,
        audit=findings,
        history=History(periods.first, tuple(periods.labels), frozen(game.grand), outcomes),
    )
    if rule.name in stated and rule.name not in bounded:
        certificate = replace(
            certificate, risk=1.0, withheld="Your shares may have been chosen from these data."
        )
    return certificate, rule


def _backtested(
    certificate: EnergyCertificate, evidence: Evidence, rule: Rule, choices: Choices, executor: Workers | None
) -> EnergyCertificate:
    """A backtest that refutes its bound withdraws the promise."""
    assert certificate.history is not None
    whole = certificate.history.rules[rule.name]

    def trial(seen: Evidence, unseen: Evidence) -> tuple[Certificate, Tally]:
        if choices.fitted:
            promise, refitted = _fitted(seen, choices, executor)
            later = promises.outcomes_of(unseen.game(search=choices.search), refitted.payments(unseen.market))
        else:  # the bound holds however the rule was picked, so only the tolerance is found again
            promise = promises.observed(seen.game(search=choices.search), whole[seen.inside], rule, choices)
            later = whole[unseen.inside]
        return promise, Tally.of(later, promise.tolerance, gaps=unseen.gaps)

    tests = backtests(evidence, trial, fewest=1 if choices.seed is None else len(certificate.agents))
    certificate = replace(certificate, backtests=tests)
    return (
        certificate if certificate.refuted_by is None else replace(certificate, risk=1.0, samples_needed=None)
    )


def _as_in_format_1(market: Market, choices: Choices, saved: EnergyCertificate) -> EnergyCertificate:
    """Every complete period counts, inside the scope or not. The backtests were no part of the claim."""
    if not choices.fitted:
        raise InputError(f"format 1 had no {choices.rule} rule")
    evidence = Evidence(market, np.ones(len(market), dtype=np.bool_), Scope.of(market))
    certificate, _ = _promised(market, evidence, None, choices, None, saved)
    return replace(certificate, market=replace(certificate.market, weighed=False), backtests=saved.backtests)


def _bare(promise: Certificate, market: Market, choices: Choices) -> EnergyCertificate:
    """With no scope, audit or horizon yet."""
    c = choices
    return EnergyCertificate(
        **_fields(promise),
        market=Setting(
            **_fields(market.origin),
            search=c.search,
            seed=None if c.seed is None else int(c.seed),
            keys=c.shares,
            fresh=c.fresh,
            gaps=c.gaps,
        ),
        scope=None,
        scope_hours=None,
        fitted_on=_runs(market),
        left_out=market.left_out,
        read=market.read_as_saved or None,
        mean_saving=promise.mean_grand_value,
        blend=None,
        audit=Audit(c.tolerance, c.gain_risk, c.beta, c.beta, exact=True, rules={}),
        backtests=(),
    )


def _with_proven_groups(findings: Audit, game: NettingGame, outcomes: dict[str, Outcomes]) -> Audit:
    """Where gains are only bounded, a MILP searches each rule's period with the highest bound."""
    rules = dict(findings.rules)
    for name, seen in outcomes.items():
        highest = seen.first_largest(seen.upper)
        if seen.upper[highest] > (enough := seen.lower.max() + 4 * seen.rounding[highest]):
            found = worst_coalition(game, highest, seen.payments[highest])
            if found.gain > enough:
                members = tuple(game.agents[i] for i in np.flatnonzero(found.members > 0.5))
                rules[name] = replace(rules[name], group=Group(members, found.gain, game.label(highest)))
    return replace(findings, rules=rules)


def _assumptions(evidence: Evidence, rule: Rule, choices: Choices) -> tuple[str, ...]:
    market, period, said = evidence.market, evidence.market.period, []
    if evidence.scope is not None:
        said.append(f"The promise is an average over {period}s {evidence.scope}, and covers no others.")
        said += evidence.scope.caveats(market)
    if choices.gaps != PAID and len(market.gaps[0]):
        said.append(f"The {period}s that were left out for gaps in the data are no different from the rest.")
    if isinstance(rule, Blended):
        weight = math.floor(1e6 * rule.weight) / 1e6  # a smaller weight is safe, and a larger one is not
        said.append(
            f"Each saving is shared with weight {weight:.6f} by {rule.prefer.name}, the rest by "
            f"{MarginalPrice.name}."
        )
    if market.terms.price is not None:
        said.append("Your price was chosen without these data.")
    if choices.fresh:
        said.append("Your shares were chosen without these data.")
    return tuple(said)


def _too_few_periods(market: Market) -> str:
    said = f"It takes whole {market.period}s in which all of today's members have their readings and prices."
    blanks = np.broadcast_to(market.intervals.missing, market.intervals.positions.shape).sum(axis=0)
    return f"{said} {market.members[blanks.argmax()]} lacks the most." if blanks.any() else said


def _fields(record: Any) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def _runs(market: Market) -> tuple[tuple[str, str], ...] | None:
    if market.first is None or market.last is None or not len(market):
        return None
    # A period's last interval starts at most this long before the next period does.
    step = np.timedelta64(1 if market.period == "hour" else 24, "h")
    breaks = np.flatnonzero(market.first[1:] - market.last[:-1] > step)
    ends = market.first[np.r_[0, breaks + 1]], market.last[np.r_[breaks, -1]]
    return tuple((str(first), str(last)) for first, last in zip(*ends, strict=True))
