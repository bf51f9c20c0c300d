"""`settle`: bill any dates by a saved rule."""

from pacore.energy.certificate import EnergyCertificate
from pacore.energy.market import Market
from pacore.energy.market.model import Day
from pacore.energy.settlement.agreement import as_agreed, changes, check_shares, unaccounted
from pacore.energy.settlement.bills import Bills
from pacore.energy.settlement.promise import Verdict
from pacore.energy.settlement.result import Settlement, TrueUp
from pacore.energy.settlement.span import Span
from pacore.energy.tariffs import Adjusted, Appraisal, Rule
from pacore.errors import InputError, argument, check_probability
from pacore.progress import track

_USUAL_MAX_GAIN = 0.01


@track("Settling")
def settle(
    certificate: EnergyCertificate,
    market: Market,
    *,
    first: Day | None = None,
    last: Day | None = None,
    true_up: bool = False,
    max_gain: float | str | None = None,
    fee: float | None = None,
    beta: float | None = None,
    fresh: bool = False,
) -> Settlement:
    """Bill the market by the certificate's rule, from the day `first` to the day `last`, both included.

    - The price, allocation, fee and currency are the certificate's, where the market states none.
    - `true_up` adjusts the bills so that no group gains more than `max_gain` of these days' saving by
      leaving. `max_gain` and `beta` are the certificate's by default.
    - `fee` replaces the yearly fee.
    - Dates tell which periods the rule was fitted on. Without dates, `fresh` says that it saw none of these.
    """
    beta = certificate.beta if beta is None else float(beta)
    check_probability("beta", beta)
    if max_gain is not None and not true_up:
        raise InputError(
            f"{argument('max_gain')} is the limit of a true-up; give {argument('true_up', True)} too."
        )
    rule, span = certificate.sharing_rule, Span.of(as_agreed(market, certificate, fee), first, last)
    check_shares(rule, span)
    _check_anything_to_bill(span)
    if max_gain is None:
        max_gain = _USUAL_MAX_GAIN if certificate.adjusted is None else certificate.adjusted.max_gain
    trued_up, figures = _true_up(span.market, rule, max_gain) if true_up else (None, None)
    bills = Bills.of(span, rule, trued_up)
    with track("Testing the promise"):
        verdict = Verdict.of(certificate, span.market, beta, bool(fresh))
    absent = tuple(unaccounted(certificate.agents, span))
    return Settlement(certificate, bills, figures, verdict, beta, changes(certificate, span), absent)


def _true_up(market: Market, rule: Rule, max_gain: float | str) -> tuple[Adjusted, TrueUp]:
    """Choose the weight again, on the billed intervals."""
    prefer, weight = (rule.prefer, rule.weight) if isinstance(rule, Adjusted) else (rule, 1.0)
    appraisal = Appraisal(market, max_gain=max_gain, prefer=prefer)
    before, after = appraisal.judge(rule), appraisal.judge(appraisal.adjusted)
    figures = TrueUp(weight, before.gain, before.gain_found, after.gain, appraisal.adjustment())
    return appraisal.adjusted, figures


def _check_anything_to_bill(span: Span) -> None:
    if not span.market.intervals.taking_part.any():
        raise InputError(
            f"No member has both a reading and a price in the billed time, {span}. Check the dates, and "
            f"those under joined and left. {span.market.extents}"
        )
