"""The tables behind the verdict and the promise."""

from pacore.audit import text as audited
from pacore.audit.text import Table
from pacore.certificates import text as general
from pacore.energy.certificate import future
from pacore.energy.certificate.backtests import YEARLY
from pacore.energy.certificate.past import Past
from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.market.terms import STATIC
from pacore.energy.tariffs import Admission, GivenShares, Shapley
from pacore.energy.wording import money, money_at_most, named
from pacore.errors import argument
from pacore.wording import at_most, percent_at_most


def horizon_table(past: Past) -> Table:
    exact = past.horizon.exact
    header = [
        "Rule",
        *(["Largest gain"] if exact else ["Gain found", "Gain at most"]),
        "Of the saving",
        "Holds",
    ]
    rows = [
        [
            past.title(name),
            money(found.gain_found),
            *([] if exact else [money_at_most(found.gain)]),
            "-" if found.relative_gain is None else f"≤ {percent_at_most(found.relative_gain, 2)}",
            "yes" if past.holds(name) else "no" if exact else "not proven",
        ]
        for name, found in past.horizon.rules.items()
    ]
    return header, rows


def horizon_groups(past: Past) -> list[str]:
    return [
        f"{past.title(name)}: {named(found.group, past.members)}"
        for name, found in past.horizon.rules.items()
        if found.group
    ]


def earnings_table(c: EnergyCertificate) -> Table:
    """What each member saves over the data under each rule, before fees."""
    rules = c.audit.rules if c.horizon is None else c.horizon.rules
    rows = [
        [name, *(money(each.earnings[name]) for each in rules.values())] for name in rules[c.rule].earnings
    ]
    return ["Member", *(c.rule_named(name).title for name in rules)], rows


def worth_table(past: Past) -> Table:
    """Under the judged rule. First come those who get least beside what they add."""
    earned, worth, fees = past.horizon.rules[past.judged].earnings, past.horizon.worth, past.certificate.fees
    columns = {
        "Saves": earned,
        "Adds": worth,
        "Underpaid by": {name: worth[name] - earned[name] for name in earned},
    }
    if fees is not None:
        columns |= {"Fee": fees, "Saves after it": {name: earned[name] - fees[name] for name in earned}}
    names = sorted(earned, key=lambda name: -round(columns["Underpaid by"][name], 2))
    return ["Member", *columns], [[name, *(money(each[name]) for each in columns.values())] for name in names]


def worth_note(past: Past) -> str:
    freely = ", if it shared pro rata" if past.certificate.market.terms.allocation == STATIC else ""
    return (
        f"What a member adds is how much less the community would save without her{freely}. Those amounts "
        "can add up to more than the saving."
    )


def admission_table(found: Admission) -> Table:
    rows = [
        [name, money(found.before.earnings[name]), money(found.after.earnings[name]), money(change)]
        for name, change in sorted(found.changes.items(), key=lambda item: round(item[1], 2))
    ]
    return ["Member", "Saves without", "Saves with", "Change"], rows


def shares_table(c: EnergyCertificate) -> Table:
    """The terms of fitted shares."""
    columns = {"Member": list(c.agents), "Share": [f"{share:.2%}" for share in c.shares]}
    if c.allocation.any():
        columns["Transfer"] = [general.amount(each) for each in c.allocation]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def audit_table(c: EnergyCertificate) -> Table:
    return audited.audit_table(c.audit, f"{c.market.period}s", lambda name: c.rule_named(name).title)


def audit_notes(c: EnergyCertificate, *, options: bool = True) -> list[str]:
    said = audited.audit_notes(c.audit, f"{c.market.period}s", future.when(c))
    if options and GivenShares.name in c.audit.rules and not c.market.fresh:
        said.append(f"If your shares were chosen without these data, say so with {argument('fresh', True)}.")
    if Shapley.name not in c.audit.rules:
        said.append("There are too many members for the Shapley value.")
    return said


def audit_groups(c: EnergyCertificate) -> list[str]:
    return [
        f"{c.rule_named(name).title}: {named(group.members, c.agents)} "
        f"(gain {at_most(group.gain)}, {c.market.period} {group.period})"
        for name, finding in c.audit.rules.items()
        if (group := finding.group) is not None
    ]


def backtest_notes(c: EnergyCertificate) -> list[str]:
    if any(each.name == YEARLY for each in c.backtests):
        return []
    return ["This backtest fits and tests on the same seasons, so it says nothing of other seasons or years."]


def facts(c: EnergyCertificate) -> dict[str, str]:
    found, market = general.facts(c, future.words(c)), c.market
    if market.seed is not None:
        found["Support"] += f", dealt from seed {market.seed}"
    found["Search"] = "every group, by enumeration" if c.audit.exact else "a bound on all groups at once"
    if market.prices:
        found["Prices"] = ", ".join(f"{role} {price:g} per kWh" for role, price in market.prices.items())
    return found
