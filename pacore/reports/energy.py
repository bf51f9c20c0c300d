"""The report of an energy community or aggregation, for its board: the past first, then the promise."""

from dataclasses import replace

import numpy as np

from pacore.energy.certificate import EnergyCertificate, details, future
from pacore.energy.certificate.past import Past
from pacore.energy.certificate.rules import FITTED
from pacore.energy.certificate.text import admission_title, promise_title
from pacore.energy.demo import NOTICE, Demo
from pacore.energy.scope import ALL_YEAR
from pacore.energy.tariffs import Adjusted, Appraisal, BestPrice, Tariff
from pacore.energy.wording import money, money_at_most
from pacore.pages import Block, Bullets, Chart, Facts, Key, Page, Section, Table, Text
from pacore.pages.charts import BLUE, GREEN, ORANGE, PALE_BLUE, Limits, Series, bars, curves
from pacore.pages.svg import INK
from pacore.reports import energy_periods as periods
from pacore.reports import parts
from pacore.wording import percent_at_most

_TITLES = {
    "community": "Does the community's tariff hold?",
    "aggregation": "Does the pool's sharing rule hold?",
}

_ZOOM = 3

FOR_THE_BOARD = "This report is for the board. It names groups of members, and shows what each member earns."


def certificate_page(c: EnergyCertificate, market: object) -> Page:
    """The verdict leads. Under a fitted rule its promise does, as in the text."""
    past, headline, remarks = Past.of(c), future.headline(c), future.remarks(c, options=False)
    page = Page(_TITLES[c.market.kind], headline, [], notice=FOR_THE_BOARD, footer=parts.FOOTER)
    sections = [] if past is None else _past(past)
    if past is not None and c.rule not in FITTED:
        page = replace(
            page,
            verdict=past.verdict(options=False),
            alarming=not past.holds(past.judged),
            remarks=past.findings(),
            highlights=_highlights(past),
        )
        promise = Section(promise_title(past), [Text(headline, "claim"), Bullets(remarks), *periods.gains(c)])
    else:
        figures = parts.highlights(c, future.words(c), f"mean saving per {c.market.period}")
        page = replace(
            page,
            alarming=c.risk >= parts.ALARMING_RISK or c.refuted_by is not None,
            remarks=remarks,
            highlights=[] if c.refuted_by else figures,  # a refuted figure is not set in large type
        )
        promise = Section(f"Single {c.market.period}s", periods.gains(c))
        if past is not None:
            findings = Bullets([past.verdict(options=False), *past.findings()])
            sections.insert(0, Section("What the readings prove", [findings]))
    sections += [
        Section("Who gets what", _members(c, past)),
        promise,
        Section("The core", periods.core(c, market)),
        Section("How far the promise reaches", periods.reach(c)),
        *(parts.small_print(c.assumptions, details.facts(c), c.fingerprint) if c.audit.rules else ()),
    ]
    return replace(page, sections=sections)


def demo_page(demo: Demo, market: object) -> Page:
    page = certificate_page(demo.certificate, market)
    return replace(page, title=f"{page.title} (synthetic demo)", notice=f"{NOTICE} {page.notice}")


def _highlights(past: Past) -> list[tuple[str, str]]:
    c, rules = past.certificate, past.horizon.rules
    within = "" if len(past.horizon.parts) == 1 else f" in one {past.horizon.span}"
    unit = f"{c.market.terms.currency} " if c.market.terms.currency else ""
    found = [
        (money(past.horizon.saving), f"{unit}saved by {len(past.members):,} members"),
        (money(rules[past.judged].gain_found), f"{unit}to gain by leaving{within}"),
    ]
    if not past.holds(past.judged):
        found.append((money_at_most(rules[Adjusted.name].gain), f"{unit}at most, at the adjusted price"))
    if c.risk < future.WEAK_RISK:
        then = "" if c.rule == past.judged or past.adjusted.weight == 1 else ", at that price"
        limit = money_at_most(c.tolerance) if not c.tolerance_reached or c.requested_tolerance else "0"
        whole_year = c.season is None or (c.scope == ALL_YEAR and not c.scope_hours and not c.scope_weekdays)
        season = "" if whole_year else f" {c.season}"
        found.append(
            (
                f"≤ {percent_at_most(c.risk, 2)}",
                f"of future {c.market.period}s{season} bring a gain above {limit}{then}",
            )
        )
    return found


def _past(past: Past) -> list[Section]:
    if not past.horizon.shared_kwh:
        return []
    blocks: list[Block] = [Text(parts.gain_meaning(future.words(past.certificate)))]
    if (appraisal := past.certificate.appraisal) is None:
        blocks.append(Text("A saved certificate holds no readings, so this report cannot plot them.", "note"))
    else:
        blocks += _by_price(past, appraisal) + _through_the_year(past, appraisal)
    admission = []
    if (found := past.certificate.admission) is not None:
        table = Table(*details.admission_table(found))
        admission = [Section(admission_title(found), [Bullets(past.admission()), table])]
    return [
        *admission,
        Section("What a group would have gained by leaving", blocks),
        Section("How the rules compare", _rules(past)),
    ]


def _amounts(past: Past, title: str) -> str:
    currency = past.certificate.market.terms.currency
    return f"{title} ({currency})" if currency else title


def _allowed(past: Past) -> Limits:
    """Parts of the horizon allow different amounts, which one line cannot show."""
    if len(past.horizon.parts) > 1 or past.horizon.saving <= 0:
        return []
    part = past.adjusted.max_gain
    return [(Key(f"Allowed: {100 * part:g}% of the saving", INK, "dashed"), part * past.horizon.saving)]


def _by_price(past: Past, appraisal: Appraisal) -> list[Block]:
    best, own, rules = past.horizon.best_price, past.certificate.market.terms.price, past.horizon.rules
    if best is None or not past.is_community:
        return []
    prices, gains = appraisal.gain_by_price()
    # Far from the best price, gains are so large that they would flatten all that matters.
    near = gains <= _ZOOM * max(rules[name].gain for name in (past.judged, BestPrice.name))
    if near.sum() >= len(near) // 6:
        prices, gains = prices[near], gains[near]
    line = Series(Key("Largest gain" if past.horizon.exact else "Largest gain found", BLUE, "solid"), gains)
    points = [
        (Key(f"Best flat price, {past.price(best)}", BLUE, "●"), best, rules[BestPrice.name].gain_found)
    ]
    if own is not None:
        tariff = rules[Tariff.name].gain_found
        points.append((Key(f"Your tariff, {past.price(own)}", ORANGE, "●"), own, tariff))
    limits = [(Key("The adjusted price", GREEN, "dashed"), rules[Adjusted.name].gain)]
    titles = _amounts(past, "What buyers pay per kWh"), _amounts(past, "Gain by leaving")
    return [
        Chart(
            "The gain at each flat price",
            curves(prices, [line], titles, limits, points),
            [line.key, *(point[0] for point in points), limits[0][0]],
            "The lower, the more stable. A low price drives sellers out, and a high one buyers.",
        )
    ]


def _through_the_year(past: Past, appraisal: Appraisal) -> list[Block]:
    c, series = past.certificate, []
    for name, colour in {Adjusted.name: GREEN, past.judged: ORANGE}.items():
        if past.horizon.rules[name].group and (name == past.judged or not past.holds(past.judged)):
            starts, gains = appraisal.gain_by_period(c.rule_named(name))
            series.append(Series(Key(past.title(name), colour, "solid"), gains.cumsum()))
    if not series:
        return []
    places = np.arange(1.0, len(starts) + 1) if np.isnat(starts[0]) else starts
    return [
        Chart(
            "The worst group's gain, added up over time",
            curves(places, series[::-1], ("", _amounts(past, "Gain so far"))),
            [each.key for each in series[::-1]],
            "Each line follows the worst group under that rule. It falls while the group does better inside.",
        )
    ]


def _rules(past: Past) -> list[Block]:
    h, c = past.horizon, past.certificate
    found, proven = np.array([[each.gain_found, each.gain] for each in h.rules.values()]).T
    series = [
        Series(Key("Largest gain" if h.exact else "Largest gain found", BLUE), found, list(map(money, found)))
    ]
    if not h.exact:
        series.append(
            Series(Key("Proven limit", PALE_BLUE), proven, [f"≤ {money_at_most(x)}" for x in proven])
        )
    within = "" if len(h.parts) == 1 else f" in one {h.span}"
    chart = Chart(
        f"What the best-placed group would have gained{within}",
        bars(list(map(past.title, h.rules)), series, _amounts(past, "Gain by leaving"), _allowed(past)),
        [each.key for each in series] + [key for key, _ in _allowed(past)],
        "The shorter the bar, the more stable the rule.",
    )
    return [
        chart,
        Facts({past.title(name): c.rule_named(name).sentence for name in h.rules}),
        Bullets(
            details.horizon_groups(past), f"The group that gains most{'' if h.exact else ', of those found'}"
        ),
    ]


def _members(c: EnergyCertificate, past: Past | None) -> list[Block]:
    blocks: list[Block] = []
    if c.shares.any():
        chart = parts.shares_chart(
            "Each member's share of the saving", c.agents, c.shares, future.words(c), True
        )
        blocks += [
            chart,
            Table(*details.shares_table(c)),
            Text("These figures are rounded. The promise is for the exact ones, in the saved file.", "note"),
        ]
    if past is not None:
        title = f"Who is paid furthest below what she adds ({past.title(past.judged)})"
        blocks += [Table(*details.worth_table(past), title), Text(details.worth_note(past), "note")]
    span = "" if past is None else f", {past.dates}"
    return [*blocks, Table(*details.earnings_table(c), f"What each member saves under each rule{span}")]
