"""A solved game, as text, as a table and as JSON."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints, by_name
from pacore.display import Result
from pacore.wording import table

_TITLES = {"nucleolus": "nucleolus", "prenucleolus": "prenucleolus", "shapley": "Shapley value"}


@dataclass(frozen=True)
class Stage:
    """One LP's optimum: its largest excess, an allocation that attains it, and the proof of that."""

    level: float
    allocation: Floats
    masks: Ints
    weights: Floats  # the dual weights of `masks`: positive, and adding up to 1


@dataclass(frozen=True, eq=False, repr=False)
class Division(Result):
    """What a solution concept pays each agent, or charges her if the values are costs."""

    agents: tuple[str, ...]
    concept: str
    cost: bool
    allocation: Floats

    def to_dict(self) -> dict[str, Any]:
        return {
            "agents": list(self.agents),
            "concept": self.concept,
            "cost": self.cost,
            "allocation": by_name(self.agents, self.allocation),
        }

    def _columns(self) -> dict[str, Any]:
        return {"agent": list(self.agents), "pays" if self.cost else "receives": self.allocation}

    def __repr__(self) -> str:
        return f"<Division among {len(self.agents)} agents by the {_TITLES[self.concept]}>"

    def __str__(self) -> str:
        total = f"a {'cost' if self.cost else 'value'} of {self._number(math.fsum(self.allocation))}"
        return f"The {_TITLES[self.concept]} divides {total} like this.\n\n{self._table()}"

    def _table(self) -> str:
        rows = list(zip(self.agents, map(self._number, self.allocation), strict=True))
        return table(["Agent", "Pays" if self.cost else "Receives"], rows)

    def _number(self, amount: float) -> str:
        """Ten digits, and 0 for what is rounding beside the other payoffs."""
        return _digits(amount if abs(amount) > 1e-14 * np.abs(self.allocation).max() else 0)


@dataclass(frozen=True, eq=False, repr=False)
class Witness(Result):
    """Why a core is empty (Bondareva 1963, Shapley 1967).

    Each agent's coalitions have weights that add up to 1. So an allocation that satisfied them all would
    hand out at least `total`, which is more than `grand_value`; for costs, collect at most that, and less.
    """

    coalitions: tuple[tuple[str, ...], ...]
    masks: Ints
    weights: Floats
    values: Floats
    grand_value: float

    @property
    def total(self) -> float:
        return math.fsum(self.weights * self.values)

    def to_dict(self) -> dict[str, Any]:
        rows = zip(self.coalitions, self.weights.tolist(), self.values.tolist(), strict=True)
        coalitions = [{"members": list(names), "weight": w, "value": v} for names, w, v in rows]
        return {"coalitions": coalitions, "total": self.total, "grand_value": self.grand_value}

    def _columns(self) -> dict[str, Any]:
        labels = list(map("+".join, self.coalitions))
        return {"coalition": labels, "weight": self.weights, "value": self.values}

    def __repr__(self) -> str:
        totals = f"{_digits(self.total)} against {_digits(self.grand_value)}"
        return f"<Witness of {len(self.coalitions)} coalitions: {totals}>"

    def __str__(self) -> str:
        columns = map("+".join, self.coalitions), map(_digits, self.weights), map(_digits, self.values)
        return (
            f"Each agent's weights below add up to 1, yet the weighted values come to {self.total:.15g}, "
            f"against {self.grand_value:.15g} for all agents together.\n\n"
            + table(["Coalition", "Weight", "Value"], list(zip(*columns, strict=True)))
        )


@dataclass(frozen=True, eq=False, repr=False)
class LeastCore(Division):
    """`value` is the least possible largest excess: positive for an empty core, negative for slack."""

    value: float
    witness: Witness | None

    @property
    def core_empty(self) -> bool:
        return self.value > 0

    def to_dict(self) -> dict[str, Any]:
        witness = None if self.witness is None else self.witness.to_dict()
        return {**super().to_dict(), "value": self.value, "core_empty": self.core_empty, "witness": witness}

    def __repr__(self) -> str:
        core = "empty" if self.core_empty else "not empty"
        return f"<LeastCore of {len(self.agents)} agents: value {_digits(self.value)}, the core is {core}>"

    def __str__(self) -> str:
        size = _digits(abs(self.value))
        if self.core_empty:
            verdict = f"The core is empty: under any allocation, some group gains {size} or more by leaving."
        elif self.value < 0:
            verdict = f"The core is not empty: below, every group would lose {size} or more by leaving."
        else:
            verdict = "The core is not empty: below, no group gains by leaving."
        head = f"{verdict}\nThe least-core value is {_digits(self.value)}, and this allocation attains it."
        return "\n\n".join([head, self._table(), *([str(self.witness)] if self.witness else [])])


def _digits(number: float) -> str:
    return f"{number:.10g}"
