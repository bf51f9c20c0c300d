"""How much a group could gain on the unseen days, and what each rule pays."""

import numpy as np
from matplotlib.figure import Figure

from casestudies.batteries.study import Study
from casestudies.output import BLUE, GREEN, GREY, RED, panels


def gains_figure(study: Study) -> Figure:
    figure, (left, right) = panels(2)
    prices = study.outcomes["shadow prices"].payoffs.mean(axis=0)
    for (name, each), colour in zip(study.outcomes.items(), (GREY, RED, BLUE, GREEN), strict=True):
        left.plot(np.linspace(0, 100, len(each.gains)), np.sort(each.gains), color=colour, label=name)
        if each.certificate is not None:
            left.axhline(each.certificate.tolerance, color=colour, linestyle=":")
        right.plot(each.payoffs.mean(axis=0)[np.argsort(prices)], "o", color=colour, markersize=4)
    left.set(xlabel="Unseen days, in order of gain (%)", ylabel="Bound on a group's gain (USD)")
    left.set_title("Gains, and the promised tolerances (dotted)", loc="left")
    right.set(xlabel="Prosumers, in order of pay at shadow prices", ylabel="USD a day", xticks=[])
    right.set_title("Each prosumer's part of the saving", loc="left")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure
