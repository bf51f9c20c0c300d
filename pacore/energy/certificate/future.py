"""The promise for future periods, in words."""

import math

from pacore.certificates import text as general
from pacore.energy.certificate.rules import FITTED
from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.scope import ALL_YEAR
from pacore.energy.wording import counted, money, money_at_most, spoken
from pacore.errors import argument
from pacore.wording import percent_at_most, printable

# From this risk on, a promise would mislead a board more than it helps.
WEAK_RISK = 0.5

# A smaller price for uneven seasons is not worth a sentence.
_NOTABLY_UNEVEN = 1.05


def words(c: EnergyCertificate) -> general.Words:
    period, scope = c.market.period, when(c)
    occasions = f"{_on(period)} at least {{}} of {period}s like these{scope and f'{scope},'}"
    return general.Words("member", f"{period}s", occasions, "saving")


def when(c: EnergyCertificate) -> str:
    if (scope := c.season) is None:
        return ""
    return f", {scope.phrase(brief=True, averaged=c.market.weighed)}"


def headline(c: EnergyCertificate) -> str:
    period, currency = c.market.period, c.market.terms.currency
    if (test := c.refuted_by) is not None:
        return (
            f"The promise is withdrawn, because a backtest ({test.name}) refutes it. Made on "
            f"{counted(test.fitted, period)}, it allowed a larger gain {_on(period)} "
            f"{percent_at_most(test.risk)} of {period}s, and failed {_on(period)} {test.tested} others."
        )
    if c.withheld is not None:
        return f"There is no promise. {c.withheld}"
    if c.rule in FITTED:
        return general.headline(c, words(c))
    if c.risk >= WEAK_RISK:
        return (
            f"There is no useful promise yet: the bound on the risk is {percent_at_most(c.risk)}. Too few "
            f"{period}s are complete and independent of each other."
        )
    limit = f"more than {money_at_most(c.tolerance, currency)} in one {period}"
    if c.tolerance_reached and not c.requested_tolerance:
        limit = "anything"
    return general.promise(c.risk, c.beta, limit, words(c))


def limits(c: EnergyCertificate, *, options: bool = True) -> list[str]:
    """What weakens the promise. A report shows no `options`."""
    period, said = c.market.period, []
    if joiner := _latest_joiner(c):
        said.append(f"The promise is for today's members, so it rests on the {period}s since {joiner}.")
    if c.scope not in (None, ALL_YEAR):
        data = f"Those {period}s" if joiner else "The data"
        said.append(
            f"{data} cover only part of the year. Other seasons can differ a lot, and get no promise."
        )
    if c.gaps:
        remedy = f" If gaps fall at random, say so with {argument('gaps', 'random')}." if options else ""
        said.append(
            f"Each {period} that lacks a reading or price counts as a failure: {c.gaps:,} in all.{remedy}"
        )
    elif c.left_out and c.withheld is None:
        said.append(f"Left out of the promise for a missing reading or price: {counted(c.left_out, period)}.")
    if c.unevenness >= _NOTABLY_UNEVEN:
        said.append(
            f"Some seasons were read more often than others. That adds {c.unevenness - 1:.0%} to the risk."
        )
    return said


def _latest_joiner(c: EnergyCertificate) -> str:
    """Such as "Ann joined on 1 May 2024", if any of today's members joined after the data begin."""
    first = None if c.horizon is None else c.horizon.parts[0].first
    roster = zip(c.market.terms.roster(c.agents), c.agents, strict=True)
    joined, name = max((member.joined or "", name) for member, name in roster)
    return f"{printable(name)} joined on {spoken(joined)}" if first and joined > first else ""


def remarks(c: EnergyCertificate, *, options: bool = True) -> list[str]:
    """What the reader must know beside the headline."""
    if c.rule in FITTED:
        return _on_the_fit(c, options) + limits(c, options=options)
    period, said = c.market.period, []
    if c.risk < WEAK_RISK:
        saving = money(c.mean_saving, c.market.terms.currency)
        said.append(f"That assumes that future {period}s are like these, which save {saving} on average.")
    if c.longest_block > 1:
        said.append(f"Successive {period}s resemble each other, so {c.longest_block:,} count as one.")
    return [*([" ".join(said)] if said else []), *limits(c, options=options)]


def rule_sentence(c: EnergyCertificate) -> str:
    saving = f"each {c.market.period}'s saving"
    if c.blend is None:
        transfers = ", plus fixed transfers between members" if c.allocation.any() else ""
        return f"The rule: divide {saving} by the fixed shares below{transfers}."
    part = math.floor(1000 * c.blend.weight) / 10  # a smaller weight is safe, and a larger one is not
    preferred = c.rule_named(c.blend.prefer).title.lower()
    return f"The rule: divide {part:g}% of {saving} by {preferred}, and the rest by marginal price."


def _on_the_fit(c: EnergyCertificate, options: bool) -> list[str]:
    period = c.market.period
    if not c.mean_saving:
        return []
    said = [rule_sentence(c), *general.remarks(c, words(c))]
    if c.tolerance_reached:
        said.append(
            f"The mean saving to share is {money(c.mean_saving, c.market.terms.currency)} per {period}."
        )
    if c.sampling == "private" and c.audit.rules[c.rule].largest_gain > c.tolerance + c.rounding:
        said.append(
            f"The fit saw only the groups of the member who was dealt each {period}. The audit sees every "
            "group, so it finds gains above the tolerance. The risk allows for those."
        )
    if options and c.blend is not None and not c.requested_tolerance and c.blend.weight < 1:
        said.append(f"To give the preferred rule more weight, allow a gain with {argument('tolerance')}.")
    return said


def _on(period: str) -> str:
    return "on" if period == "day" else "in"
