"""`frontier`: the least tolerance at each of several risks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pacore import bounds
from pacore.arrays import PerAgent, as_floats
from pacore.certificates.allocation import certify
from pacore.certificates.certificate import Certificate
from pacore.certificates.risk import Bound, Confidence
from pacore.certificates.text import assumption_lines
from pacore.display import Result, describe
from pacore.errors import InputError, check_probability
from pacore.games.base import Game
from pacore.games.sharded import Workers
from pacore.methods.objective import Objective
from pacore.methods.rules import Rule
from pacore.methods.side_constraints import Constraints
from pacore.progress import track
from pacore.wording import at_most, percent_at_most, percent_complement, table

RISKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


@dataclass(frozen=True, repr=False)
class Frontier(Result, Sequence[Certificate]):
    """One certificate for each risk asked for. All hold together with confidence 1 - beta."""

    certificates: tuple[Certificate, ...]
    beta: float

    def __getitem__(self, index: Any) -> Any:
        return self.certificates[index]

    def __len__(self) -> int:
        return len(self.certificates)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "frontier", "beta": self.beta, "certificates": [each.to_dict() for each in self]}

    def _columns(self) -> dict[str, Any]:
        fields = "requested_risk", "risk", "tolerance", "support_size"
        return {name: [getattr(each, name) for each in self] for name in fields}

    def __repr__(self) -> str:
        tolerances = [each.tolerance for each in self]
        return (
            f"<Frontier of {len(self)} risks: tolerances from {min(tolerances):.4g} to {max(tolerances):.4g}>"
        )


def frontier(
    game: Game,
    risks: Iterable[float] = RISKS,
    *,
    rule: Rule | str | None = None,
    beta: float = 1e-6,
    bound: Bound | str = "pooled",
    tolerance: float = 0.0,
    reference: PerAgent | None = None,
    objective: Objective | None = None,
    constraints: Constraints | None = None,
    independent: bool = False,
    executor: Workers | None = None,
) -> Frontier:
    """`certify(game, risk=r)` for each risk, with an equal part of `beta`, so that you may choose afterwards.

    The other arguments are those of `certify`. `pacore.plot_frontier` draws the result.

    >>> import numpy as np, pacore
    >>> alone = np.random.default_rng(0).uniform(0, 6, (2, 1000))
    >>> game = pacore.SampledGame.shared({"A": alone[0], "B": alone[1]}, grand_value=10)
    >>> [round(each.tolerance, 1) for each in frontier(game, [0.05, 0.3])]
    [1.0, 0.3]
    """
    Confidence.of(game, beta)
    asked = as_floats(list(risks) if isinstance(risks, Iterable) else [risks], "risks")
    if asked.ndim != 1 or not len(asked):
        raise InputError("Give a list of risks, such as [0.02, 0.05, 0.1].")
    for risk in asked:
        check_probability("A risk", risk)
    certificates = []
    with track("Tracing the frontier", len(asked)) as advance:
        for risk, part in zip(asked.tolist(), bounds.split_beta(beta, len(asked)), strict=True):
            certificates.append(
                certify(
                    game,
                    rule=rule,
                    beta=part,
                    bound=bound,
                    tolerance=tolerance,
                    risk=risk,
                    reference=reference,
                    objective=objective,
                    constraints=constraints,
                    independent=independent,
                    executor=executor,
                )
            )
            advance(1)
    return Frontier(tuple(certificates), float(beta))


@describe.register
def _in_words(curve: Frontier) -> str:
    rows = [
        [
            f"{100 * (c.requested_risk or 0):g}%" + ("" if c.risk_reached else ", out of reach"),
            percent_at_most(c.risk),
            at_most(c.tolerance),
        ]
        for c in curve
    ]
    lead = (
        f"With {percent_complement(curve.beta)} confidence, all these promises hold together: under each "
        "row's payoffs, the chance that a group gains more than its tolerance is at most its risk."
    )
    assumed = dict.fromkeys(each for c in curve for each in c.assumptions)
    return "\n\n".join(
        [f"{lead}\n{table(['Asked for', 'Risk', 'Tolerance'], rows)}", "\n".join(assumption_lines(assumed))]
    )
