"""`compare`: rank several allocations on the same samples."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pacore import bounds
from pacore.certificates.certificate import is_as_requested
from pacore.certificates.risk import Confidence
from pacore.certificates.text import assumption_lines
from pacore.certificates.verification.judging import given_payout, verify
from pacore.certificates.verification.result import Verification
from pacore.cores.leeway import ACCURACY
from pacore.display import Result, describe
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.sharded import Workers
from pacore.wording import at_most, percent_at_most, percent_complement, printable, table


@dataclass(frozen=True, repr=False)
class Comparison(Result, Mapping[str, Verification]):
    """Each allocation's `Verification` by name, best first. All their bounds hold together at `beta`."""

    results: dict[str, Verification]
    beta: float

    @property
    def best(self) -> str:
        return next(iter(self.results))

    @property
    def passed(self) -> bool:
        """Whether every allocation passes."""
        return all(each.passed for each in self.results.values())

    def __getitem__(self, name: str) -> Verification:
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def to_dict(self) -> dict[str, Any]:
        results = {name: each.to_dict() for name, each in self.results.items()}
        return {"kind": "comparison", "beta": self.beta, "ranking": list(self), "results": results}

    def _columns(self) -> dict[str, Any]:
        fields = "passed", "efficient", "violations", "worst_gain", "tolerance", "risk"
        return {"name": list(self)} | {name: [getattr(v, name) for v in self.values()] for name in fields}

    def __repr__(self) -> str:
        return f"<Comparison of {len(self)} allocations: best={self.best!r}>"


def compare(
    game: Game,
    allocations: Mapping[Any, Any],
    tolerance: float = 0.0,
    fresh: bool = False,
    *,
    beta: float = 1e-6,
    accuracy: float = ACCURACY,
    independent: bool = False,
    executor: Workers | None = None,
) -> Comparison:
    """`verify` each allocation with an equal part of `beta`, so that you may choose one afterwards.

    Each is a vector, a certificate, or a mapping with "allocation", "shares" or both. The efficient ones are
    ranked by their largest gain or, on `fresh` samples, by their risk first.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 4, 2, 6, 1, 6, 4, 10]] * 500)
    >>> list(compare(game, {"equal": {"shares": [1 / 3] * 3}, "offer": [5, 3, 2]}))
    ['offer', 'equal']
    """
    Confidence.of(game, beta)
    named = {str(name): each for name, each in allocations.items()} if hasattr(allocations, "items") else {}
    if not named or len(named) < len(list(allocations.keys())):
        raise InputError('Give the allocations under distinct names, as in {"offer": [5, 3, 2], ...}.')
    for name, each in named.items():
        try:
            given_payout(game, each)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    results = {
        name: verify(
            game,
            each,
            None,
            tolerance,
            fresh,
            beta=part,
            accuracy=accuracy,
            independent=independent,
            executor=executor,
        )
        for (name, each), part in zip(named.items(), bounds.split_beta(beta, len(named)), strict=True)
    }

    def rank(name: str) -> tuple[bool, float, float]:
        v = results[name]
        return not v.efficient, (v.risk or 0.0) if fresh else 0.0, v.worst_gain

    return Comparison({name: results[name] for name in sorted(results, key=rank)}, float(beta))


@describe.register
def _in_words(c: Comparison) -> str:
    best = c[c.best]
    if not best.efficient:
        lead = "None of these allocations adds up to the grand value."
    else:
        measure = "the least bound on its risk" if best.fresh else "the least gain for any group that leaves"
        lead = f"{printable(c.best)} ranks first, with {measure}."
    rows = [
        [
            name,
            "passes" if v.passed else "fails" if v.efficient else "wrong total",
            "some" if v.violations is None else f"{v.violations:,}",
            at_most(v.worst_gain),
            *(["", ""] if v.risk is None else [_limit(v), percent_at_most(v.risk)]),
        ]
        for name, v in c.items()
    ]
    ranking = table(["Allocation", "Verdict", "Violations", "Largest gain", "Tolerance", "Risk"], rows)
    said = [
        f"With {percent_complement(c.beta)} confidence, all these bounds hold together: under each "
        "allocation, the chance that a group gains more than its tolerance is at most its risk."
    ]
    if spread := [printable(name) for name, v in c.items() if v.spread]:
        said.append(f"A small error in the total was spread evenly over the agents for {', '.join(spread)}.")
    assumed = dict.fromkeys(each for v in c.values() for each in v.assumptions)
    return "\n\n".join([f"{lead}\n{ranking}", "\n".join(said), "\n".join(assumption_lines(assumed))])


def _limit(v: Verification) -> str:
    if is_as_requested(v.tolerance, v.requested_tolerance, v.rounding):
        return at_most(v.requested_tolerance, 15) + (
            " + rounding" if v.tolerance > v.requested_tolerance else ""
        )
    return at_most(v.tolerance)
