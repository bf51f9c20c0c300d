"""The report of an energy community or aggregation, and of the demo."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from pacore.arrays import Floats
from pacore.certificates.text import ROUNDED
from pacore.energy import text
from pacore.energy.certificate import EnergyCertificate
from pacore.energy.demo import NOTICE, Demo
from pacore.energy.market import Market
from pacore.energy.netting import NettingGame
from pacore.energy.rules import STABLE
from pacore.energy.scope import ALL_YEAR, Scope
from pacore.pages import Block, Bullets, Chart, Facts, Key, Page, Section, Table, Text
from pacore.pages.charts import BLUE, GREY, ORANGE, PALE_BLUE, Series, bars
from pacore.plots.triangle import Core
from pacore.reports import parts
from pacore.reports.core import core_blocks
from pacore.reports.gains import Axis, gains_chart
from pacore.wording import at_most, percent_at_most

_TITLES = {"community": "Sharing an energy community's saving", "aggregation": "Sharing a pool's saving"}

_MEANINGS = {
    "shares": "Each member gets a fixed part of the saving, fitted to these data.",
    "affine": "Fixed parts of the saving, and fixed transfers between members, fitted to these data.",
    "blend": f"A mix of {STABLE} and one other rule, fitted to these data.",
    "equal": "Everyone gets the same.",
    "mid-market": "Half goes to those who are short of energy and half to those with a surplus, by volume.",
    STABLE: "In each interval, the side that is scarce gets the whole saving.",
    "shapley": "Each member gets what she adds to a group, on average.",
    "keys": "The fixed parts that were given for this audit.",
}


def certificate_page(c: EnergyCertificate, market: object) -> Page:
    remarks, broken = text.remarks(c), sum(test.broken for test in c.backtests)
    return Page(
        title=_TITLES[c.market.kind],
        verdict=text.headline(c),
        alarming=c.risk >= parts.ALARMING_RISK or broken > 0,
        warnings=remarks[:broken],
        remarks=remarks[broken:],
        # A figure that a backtest has broken is not set in large type.
        highlights=[] if broken else parts.highlights(c, text.words(c), f"mean saving per {c.market.period}"),
        sections=[
            Section("Who gets what", _shares(c)),
            Section(
                "What a group would gain by leaving", [Text(parts.gain_meaning(text.words(c))), _gains(c)]
            ),
            Section("How the rules compare", _comparison(c)),
            Section("The core", _core(c, market) if len(c.agents) == 3 and c.mean_saving else []),
            Section("How far the promise reaches", _scope(c) + _backtests(c)),
            *parts.small_print(c.assumptions, text.facts(c), c.fingerprint),
        ],
        footer=parts.FOOTER,
    )


def demo_page(demo: Demo, market: object) -> Page:
    page, blend = certificate_page(demo.certificate, market), demo.blend
    blocks = [Text(text.rule_sentence(blend)), Text(text.headline(blend), "claim"), _gains(blend)]
    sections = list(page.sections)
    sections.insert(3, Section("A blend, on the same data", blocks))
    return replace(page, title=f"{page.title} (synthetic demo)", notice=NOTICE, sections=sections)


def _rule_names(c: EnergyCertificate) -> dict[str, str]:
    """Each rule as the audit's table calls it."""
    return {rule: row[0] for rule, row in zip(c.audit.rules, text.audit_table(c)[1], strict=True)}


def _earnings(c: EnergyCertificate, rule: str) -> Floats:
    return np.array([c.audit.rules[rule].earnings[name] for name in c.agents])


def _shares(c: EnergyCertificate) -> list[Block]:
    span = text.counted(c.audit.rules[c.rule].unstable.periods, c.market.period)
    table = Table(*text.member_table(c), f"What each member earns under each rule, over {span}")
    if not c.mean_saving:
        return [table]
    title = "Each member's part of the saving" + f", over {span}" * (c.rule != "shares")
    earned = _earnings(c, c.rule)
    shares = c.shares if c.rule == "shares" else earned / earned.sum()
    return [
        parts.shares_chart(title, c.agents, shares, text.words(c), percent=True),
        table,
        Text(ROUNDED, "note"),
    ]


def _gains(c: EnergyCertificate) -> Block:
    period = c.market.period
    if c.history is None:
        return Text(
            f"A saved certificate holds no single {period}s, so this report cannot plot them.", "note"
        )
    seen, starts = c.history.rules[c.rule], c.history.starts
    axis = (
        Axis.counting(len(seen.upper), period.capitalize()) if starts is None else Axis.dated(starts, period)
    )
    title, limits = f"The largest gain in each {period}, under the {c.rule} rule", parts.tolerance_lines(c)
    note = ""
    if c.sampling == "private":
        note = f"The fit saw only some groups in each {period}, and this chart covers them all."
    above = seen.above(c.tolerance)[1]
    return gains_chart(title, axis, seen.upper, above, limits, f"{period}s", c.audit.exact, note)


def _comparison(c: EnergyCertificate) -> list[Block]:
    names, (header, rows), exact = _rule_names(c), text.audit_table(c), c.audit.exact
    gains = np.array([[each.largest_gain, each.mean_gain] for each in c.audit.rules.values()]).T
    series = [
        Series(
            Key(title if exact else f"Upper bound on the {title.lower()}", colour),
            values,
            [f"{'' if exact else '≤ '}{at_most(value)}" if value else "0" for value in values],
        )
        for title, colour, values in zip(("Largest gain", "Mean gain"), (BLUE, PALE_BLUE), gains, strict=True)
    ]
    limits = parts.tolerance_lines(c)
    unstable = "A rule is stable where no group gains anything at all."
    chart = Chart(
        f"What the best-placed group would gain in one {c.market.period}",
        bars(list(names.values()), series, "Gain by leaving", limits),
        [each.key for each in series] + [key for key, _ in limits],
        "The shorter the bars, the more stable the rule.",
    )
    return [
        Facts({name: _MEANINGS[rule] for rule, name in names.items()}),
        chart,
        Table(header, rows),
        Text(" ".join([unstable] * (not c.audit.tolerance) + text.audit_notes(c)), "note"),
        Bullets(text.group_lines(c), f"The group that gains most{'' if exact else ', of those found'}"),
    ]


def _core(c: EnergyCertificate, market: object) -> list[Block]:
    if market is None:
        return [Text("This report was made without the meter data, so it cannot draw the core.", "note")]
    game = parts.own_game(market.game(c.market.seed) if isinstance(market, Market) else market, c.fingerprint)
    if isinstance(game, NettingGame):
        game = game.shared()  # the audit sees every group in every period, whatever the sampling
    periods, order = len(game.observers), [c.agents.index(name) for name in game.agents]
    points = {name: _earnings(c, rule)[order] / periods for rule, name in _rule_names(c).items()}
    return core_blocks(Core.of(game, np.zeros((periods, 3))), points, 0.0, c.market.period)


def _scope(c: EnergyCertificate) -> list[Block]:
    periods = f"{c.market.period}s"
    if c.scope is None:
        return [Text("The data have no dates, so there is no scope in the calendar, and no backtest.")]
    partial = c.scope != ALL_YEAR or c.scope_hours is not None or c.scope_weekdays is not None
    said = Text(f"The data cover {periods} {c.season}." + " Nothing is promised for any others." * partial)
    if c.scope == ALL_YEAR:
        return [said]
    days = np.datetime64("2000-01-01") + np.arange(366)
    covered = Scope(c.scope).contains(days, days)

    def draw(narrow: bool) -> Figure:
        figure = Figure(figsize=(1, 0.6))
        axes = figure.add_subplot(xlim=(0, 12), ylim=(0, 1), yticks=[], facecolor="#e3e7ec")
        axes.stairs(covered, np.linspace(0, 12, 367), fill=True, color=BLUE)
        months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
        axes.set_xticks(np.arange(12) + 0.5, [month[0] if narrow else month for month in months])
        axes.vlines(range(1, 12), 0, 1, color="white", linewidth=0.8)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return figure

    legend = [Key("Covered by the data", BLUE), Key("No promise", "#e3e7ec")]
    return [said, Chart("The scope", draw, legend)]


def _backtests(c: EnergyCertificate) -> list[Block]:
    periods = f"{c.market.period}s"
    if not c.backtests:
        return [] if c.scope is None else [Text(f"There are too few {periods} for a backtest.")]
    rates, risks = np.array([[test.rate, test.risk] for test in c.backtests]).T
    colour = ORANGE if any(test.broken for test in c.backtests) else BLUE
    seen = [test.tested.percent(2) for test in c.backtests]
    series = [
        Series(Key("The bound of that fit", GREY), risks, [f"≤ {percent_at_most(risk)}" for risk in risks]),
        Series(Key(f"The rate in the other {periods}", colour), rates, seen),
    ]
    draw = bars([test.name for test in c.backtests], series, "Above the tolerance", percent=True)
    meaning = (
        f"The bound treats {periods} as independent draws, and weather and seasons are not. So a backtest "
        f"fits the rule again on some of the {periods}, and counts how often the others exceed that fit's "
        "tolerance."
    )
    chart = Chart("Backtests beside their bounds", draw, [each.key for each in series])
    return [
        Text(meaning),
        chart,
        Table(*text.backtest_table(c)),
        *(Text(note, "note") for note in text.backtest_notes(c)),
    ]
