"""The cheapest way for any group to run its batteries for a day, as one CVXPY model."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Battery:
    owner: int  # her position among the prosumers
    kwh: float
    kw: float
    efficiency: float  # each way


@dataclass(frozen=True, eq=False)
class Day:
    """One sample. `net` is load less PV in kWh, with a row per hour and a column per prosumer."""

    net: NDArray[np.float64]
    buy: NDArray[np.float64]  # per kWh, in each hour
    sell: float
    batteries: tuple[Battery, ...]


def dispatch(joined: cp.Expression, day: Day) -> cp.Problem:
    """The bill of those who have joined, behind one meter. Each battery ends the day as full as it began."""
    hours, batteries = len(day.net), day.batteries
    bought, sold = (cp.Variable(hours, nonneg=True, name=name) for name in ("bought", "sold"))
    charged, drawn, stored = (
        cp.Variable((hours, len(batteries)), nonneg=True, name=name)
        for name in ("charged", "drawn", "stored")
    )
    kwh, kw, efficiency = np.array([(each.kwh, each.kw, each.efficiency) for each in batteries]).T
    present = cp.outer(np.ones(hours), joined[[each.owner for each in batteries]])
    before = stored[np.arange(hours) - 1]
    return cp.Problem(
        cp.Minimize(day.buy @ bought - day.sell * cp.sum(sold)),
        [
            bought - sold == day.net @ joined + cp.sum(charged - drawn, axis=1),
            stored == before + charged @ np.diag(efficiency) - drawn @ np.diag(1 / efficiency),
            stored <= present @ np.diag(kwh),
            charged <= present @ np.diag(kw),
            drawn <= present @ np.diag(kw),
        ],
    )
