"""What a board decides about single members: who is paid below her worth, and whom to admit."""

from dataclasses import replace

import numpy as np

from pacore.energy.market import Market
from pacore.energy.tariffs.appraisal import Appraisal
from pacore.energy.tariffs.results import Admission
from pacore.energy.tariffs.rules import Adjusted, BestPrice, Rule
from pacore.errors import InputError


def admission(appraisal: Appraisal, applicant: str, rule: Rule | None = None) -> Admission:
    """The market without one of its members, and with her, under `rule` or else `adjusted`.

    A weight or price that was chosen from the data is chosen again without her.
    """
    market = appraisal.market
    place = market.place_of(applicant)
    if len(market.members) < 3:
        raise InputError(f"Without {applicant} one member remains, who cannot share; leave out --applicant.")
    others = Appraisal(_without(market, place), appraisal.span, appraisal.max_gain, appraisal.prefer)
    earlier = rule = rule or appraisal.adjusted
    if isinstance(rule, Adjusted) and rule == appraisal.adjusted:
        earlier = others.adjusted
    elif isinstance(rule, BestPrice):
        earlier = others.best_price
    return Admission(
        applicant=market.members[place],
        rule=rule.name,
        saving_before=float(others.savings.sum()),
        saving_after=float(appraisal.savings.sum()),
        before=others.judge(earlier),
        after=appraisal.judge(rule),
    )


def _without(market: Market, place: int) -> Market:
    """The others divide her key in proportion to theirs. Her part of the plant stays with the community."""
    others = market.only([name for name in market.members if name != market.members[place]])
    keys = np.array([member.key or 0.0 for member in others.roster])
    held = float((others.intervals.enrolled * keys).sum(axis=1).max()) or 1.0  # at once, at the most
    known = {
        name: replace(member, key=member.key and min(member.key / held, 1.0))
        for name, member in zip(others.members, others.roster, strict=True)
    }
    return replace(others, origin=replace(market.origin, terms=replace(market.terms, members=known)))
