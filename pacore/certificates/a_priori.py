"""Bounds that hold before any sample is looked at, from a game's counts and declared coalitions alone."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pacore import bounds
from pacore.arrays import Ints, PerAgent
from pacore.certificates.risk import Confidence
from pacore.coalitions import indicators
from pacore.display import Result
from pacore.games.base import EVERYONE, Game
from pacore.games.tabulated import sees, tabulated
from pacore.methods.rules import Rule, rule_for
from pacore.wording import percent_at_most, table

_BLOCK = 1 << 16


@dataclass(frozen=True, repr=False)
class APriori(Result):
    """Each risk holds with confidence 1 - beta. None depends on a value, so the least of them may be used.

    `theorem_2` is for the whole core, and None unless payoffs are fixed. The others are for the allocation
    of the core and least-core methods. Theorems are numbered as in Pantazis et al. (2024).
    """

    ranks: dict[str, int]
    beta: float
    pooled: float
    theorem_3: float
    corollary_1: float
    theorem_2: float | None

    def _columns(self) -> dict[str, Any]:
        risks = {
            "Pooled": self.pooled,
            "Theorem 3": self.theorem_3,
            "Corollary 1": self.corollary_1,
            "Theorem 2 (whole core)": self.theorem_2,
        }
        given = {name: risk for name, risk in risks.items() if risk is not None}
        return {"bound": list(given), "risk": list(given.values())}

    def __repr__(self) -> str:
        return f"<APriori: pooled={self.pooled!r}, beta={self.beta!r}>"

    def __str__(self) -> str:
        rows = [[name, percent_at_most(risk)] for name, risk in zip(*self._columns().values(), strict=True)]
        return table(["Bound", f"Risk at β = {self.beta:g}"], rows)


def a_priori(
    game: Game,
    rule: Rule | str | None = None,
    beta: float = 1e-6,
    *,
    beta_split: PerAgent | None = None,
    never_empty: bool = False,
) -> APriori:
    """The a priori bounds, with each observer's support rank. Shared samples have the one observer "all".

    `never_empty` asserts that no draw of samples can empty the core. That saves one dimension for the core
    method with fixed payoffs, and for no other. The bounds look at no value, so they cannot see
    dependence, and are for independent samples only.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 4, 2, 6, 1, 6, 4, 10]] * 500)
    >>> round(a_priori(game).pooled, 3)
    0.038
    """
    game, rule = tabulated(game, "An a priori bound"), rule_for(game, rule)
    weights, agents = Confidence.of(game, beta, "paper", beta_split).weights, len(game.agents)
    counts, uncertain = game.counts, game.uncertain
    if rule.constant:
        rank = partial(_support_rank, agents=agents, never_empty=never_empty)
        ranks, joint = [rank(uncertain[sees(who, uncertain)]) for who in game.holders], rank(uncertain)
        dimension = agents - never_empty
    else:  # a certain value is no certain constraint where the payoffs vary
        joint = dimension = rule.dimension(agents)
        ranks = [dimension] * len(counts)
    betas = bounds.split_beta(beta, len(counts), weights)
    names = ["all" if who == EVERYONE else game.agents[who] for who in game.holders]
    return APriori(
        ranks=dict(zip(names, ranks, strict=True)),
        beta=beta,
        pooled=bounds.pooled_a_priori(joint, counts, beta),
        theorem_3=bounds.per_agent_a_priori(ranks, counts, beta, weights),
        corollary_1=bounds.single_allocation_a_priori(dimension, counts, beta, weights),
        theorem_2=bounds.worst_case(bounds.compression, len(uncertain), counts, betas)
        if rule.constant
        else None,
    )


def _support_rank(masks: Ints, agents: int, never_empty: bool) -> int:
    """Definition 4: the rank of the rows x(S) + t, modulo efficiency. A core that is never empty has no t."""
    efficiency = np.append(np.ones(agents), 0.0)
    gram = np.outer(efficiency, efficiency)
    for start in range(0, len(masks), _BLOCK):
        rows = indicators(masks[start : start + _BLOCK] | (not never_empty) << agents, agents + 1)
        gram += rows.T @ rows
    # The Gram matrix holds whole numbers, so its rank can be found exactly.
    return _exact_rank([[int(entry) for entry in row] for row in gram]) - 1


def _exact_rank(rows: list[list[int]]) -> int:
    """Fraction-free Gaussian elimination (Bareiss 1968)."""
    rank, previous = 0, 1
    for column in range(len(rows)):
        pivot = next((row for row in rows if row[column]), None)
        if pivot is not None:
            rows = [
                [(a * pivot[column] - b * row[column]) // previous for a, b in zip(row, pivot, strict=True)]
                for row in rows
                if row is not pivot
            ]
            rank, previous = rank + 1, pivot[column]
    return rank
