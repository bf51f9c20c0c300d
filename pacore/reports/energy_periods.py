"""An energy report's parts about single periods: their gains, their core and the promise's reach."""

import numpy as np
from matplotlib.figure import Figure

from pacore.audit.text import backtest_table
from pacore.energy.certificate import EnergyCertificate, details
from pacore.energy.certificate.rules import FITTED
from pacore.energy.evidence import Evidence
from pacore.energy.market import Market
from pacore.energy.scope import ALL_YEAR, Scope
from pacore.energy.wording import MONTHS, money_at_most
from pacore.pages import Block, Chart, Key, Table, Text
from pacore.pages.charts import BLUE, GREY, ORANGE, Series, bars
from pacore.pages.svg import INK
from pacore.plots.triangle import Core
from pacore.reports import parts
from pacore.reports.core import core_blocks
from pacore.reports.gains import Axis, gains_chart
from pacore.wording import percent_at_most


def gains(c: EnergyCertificate) -> list[Block]:
    """Each period's largest gain under the certified rule, and the audit of the others."""
    if not c.audit.rules:
        return []
    notes = Text(" ".join(details.audit_notes(c, options=False)), "note")
    table = Table(*details.audit_table(c), f"What a group would gain by leaving for one {c.market.period}")
    return [_gains(c), table, notes]


def core(c: EnergyCertificate, market: object) -> list[Block]:
    """For three members, beside a fitted rule."""
    if len(c.agents) != 3 or not c.mean_saving or c.rule not in FITTED:
        return []
    if market is None:
        return [Text("This report was made without the meter data, so it cannot draw the core.", "note")]
    if isinstance(market, Market):
        today = market.current()
        market = (Evidence.of(today, c.beta).market if c.market.weighed else today).game(c.market.seed)
    # The audit sees every group in every period, whatever the sampling.
    game = parts.own_game(market, c.fingerprint).shared()  # type: ignore[attr-defined]
    points = {
        c.rule_named(rule).title: np.array([found.earnings[name] for name in game.agents]) / c.sample_count
        for rule, found in c.audit.rules.items()
    }
    return core_blocks(Core.of(game, np.zeros((c.sample_count, 3))), points, 0.0, c.market.period)


def reach(c: EnergyCertificate) -> list[Block]:
    return _scope(c) + _backtests(c) if c.audit.rules else []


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
    limits, note = parts.tolerance_lines(c), ""
    if c.rule not in FITTED and not c.tolerance_reached:
        limits = [(Key(f"Tolerance, {money_at_most(c.tolerance)}", INK, "dashed"), c.tolerance)]
    if c.sampling == "private":
        note = f"The fit saw only some groups in each {period}, and this chart covers them all."
    title, above = f"The largest gain in each {period}: {c.sharing_rule.title}", seen.above(c.tolerance)[1]
    return gains_chart(title, axis, seen.upper, above, limits, f"{period}s", c.audit.exact, note)


def _scope(c: EnergyCertificate) -> list[Block]:
    periods = f"{c.market.period}s"
    if c.scope is None:
        return [Text("The data have no dates, so there is no scope in the calendar, and no backtest.")]
    partial = c.scope != ALL_YEAR or c.scope_hours is not None or c.scope_weekdays is not None
    limit = " Nothing is promised for any others." if partial else ""
    said = Text(f"The promise rests on {periods} {c.season}.{limit}")
    if c.scope == ALL_YEAR:
        return [said]
    days = np.datetime64("2000-01-01") + np.arange(366)
    covered = Scope(c.scope).contains(days, days)

    def draw(narrow: bool) -> Figure:
        figure = Figure(figsize=(1, 0.6))
        axes = figure.add_subplot(xlim=(0, 12), ylim=(0, 1), yticks=[], facecolor="#e3e7ec")
        axes.stairs(covered, np.linspace(0, 12, 367), fill=True, color=BLUE)
        months = [month[:3] for month in MONTHS]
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
        Series(
            Key("What that promise allows", GREY), risks, [f"≤ {percent_at_most(risk)}" for risk in risks]
        ),
        Series(Key(f"The rate in the other {periods}", colour), rates, seen),
    ]
    draw = bars([test.name for test in c.backtests], series, "Above the tolerance", percent=True)
    meaning = (
        f"The promise assumes that future {periods} are like these. To test that, a backtest makes it on "
        f"some of the {periods} only, and counts how often the others break it."
    )
    chart = Chart("Backtests beside their bounds", draw, [each.key for each in series])
    return [
        Text(meaning),
        chart,
        Table(*backtest_table(c.backtests)),
        *(Text(note, "note") for note in details.backtest_notes(c)),
    ]
