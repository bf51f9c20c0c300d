"""Gains over the year, and day by day."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure

from casestudies.homes.study import PRICE, Study, unseen_rate
from casestudies.output import BLUE, GREEN, GREY, RED, panels, percent_up
from pacore import energy


def rules_figure(study: Study) -> Figure:
    figure, (left, right) = panels(2)
    appraisal, horizon = study.year.appraisal, study.year.horizon
    assert appraisal is not None and horizon is not None  # only a loaded certificate has no appraisal
    prices, gains = appraisal.gain_by_price()
    left.plot(prices[prices <= 2 * PRICE], gains[prices <= 2 * PRICE], color=BLUE, label="a flat price")
    left.plot(PRICE, horizon.rules["tariff"].gain, "o", color=RED, label="the tariff")
    left.axhline(horizon.rules["adjusted"].gain, color=GREEN, label="the adjusted price")
    left.set(xlabel="Price (USD per kWh)", ylabel="Gain by leaving (USD)", ylim=(0, None))
    left.locator_params(axis="x", nbins=5)
    left.set_title("The largest gain over the year", loc="left")
    for name, colour in (("equal", GREY), ("tariff", RED), ("best-price", BLUE), ("adjusted", GREEN)):
        rule = study.year.rule_named(name)
        days, daily = appraisal.gain_by_period(rule)
        right.plot(days, daily.cumsum(), color=colour, label=rule.title)
    right.xaxis.set_major_formatter(DateFormatter("%b"))  # type: ignore[no-untyped-call]
    right.set_title("Each rule's worst group, added up day by day", loc="left")
    for axes in (left, right):
        axes.legend(frameon=False)
    return figure


def seasons_figure(study: Study) -> Figure:
    figure, (left, right) = panels(2, share_y=True)
    days = study.seasonal.certificate.samples
    _year(left, study.seasonal, f"Fitted on the first {days} days")
    _year(right, study.shuffled[0], f"Fitted on {days} days at random")
    left.set_ylabel("Largest gain by leaving (USD)")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _year(axes: Axes, settlement: energy.Settlement, title: str) -> None:
    assert settlement.outcomes is not None
    fitted, gains = settlement.certificate, settlement.outcomes.upper
    assert fitted.history is not None
    days = np.array(settlement.verdict.labels, dtype="datetime64[D]")
    seen, above = np.isin(settlement.verdict.labels, fitted.history.labels), gains > fitted.tolerance
    groups = [
        ("days in the fit", seen, "0.7"),
        ("other days", ~seen & ~above, BLUE),
        ("other days, above the tolerance", ~seen & above, RED),
    ]
    for label, chosen, colour in groups:
        axes.plot(days[chosen], gains[chosen], ".", color=colour, markersize=5, label=label)
    axes.axhline(fitted.tolerance, color="black", linewidth=1, label="tolerance")
    axes.xaxis.set_major_formatter(DateFormatter("%b"))  # type: ignore[no-untyped-call]
    axes.set_title(
        f"{title}\nbound {percent_up(fitted.risk)}, rate {unseen_rate(settlement):.1%}", loc="left"
    )
