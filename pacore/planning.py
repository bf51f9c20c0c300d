"""Sizing a study before any sample is drawn."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from pacore import bounds
from pacore.bounds import checks
from pacore.display import Result
from pacore.errors import InputError, check_choice
from pacore.wording import USEFUL_RISK, percent_at_most, percent_complement, table

if TYPE_CHECKING:  # a plan should not wait for the solvers
    from pacore.methods.rules import Rule

MAX_AGENTS = 10_000

Samples = int | tuple[int, ...]  # one count for all agents, or one each
_RiskOf = Callable[[Sequence[int]], float]  # from the size of each independent set of samples

_LABELS = {
    "pooled": "Pooled (what certify meets)",
    "wait-and-judge": "Wait-and-judge (what certify meets)",
    "pooled-a-priori": "Pooled, a priori",
    "theorem-3": "Theorem 3, a priori",
    "corollary-1": "Corollary 1, a priori",
    "theorem-2": "Theorem 2, whole core",
}


@dataclass(frozen=True)
class Estimate:
    """What one bound promises. `samples` is None, and `risk` 1, where no count reaches the target."""

    bound: str
    samples: Samples | None
    risk: float


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """With `samples` per agent, a `core` certificate states at most `risk`, whatever the data."""

    agents: int
    rule: str
    sampling: str
    beta: float
    support_size: int  # the most support samples that the rule can have
    target: float | None
    samples: Samples
    risk: float
    samples_needed: int | None  # for a risk of 10%, where `risk` is 1
    estimates: tuple[Estimate, ...]  # the plan's own bound, then the others

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "plan",
            "format": 1,
            **asdict(self),
            "samples": _listed(self.samples),
            "estimates": [{**asdict(row), "samples": _listed(row.samples)} for row in self.estimates],
        }

    def _columns(self) -> dict[str, Any]:
        rows = self.to_dict()["estimates"]
        return {column: [row[column] for row in rows] for column in ("bound", "samples", "risk")}

    def __repr__(self) -> str:
        study = f"{self.agents:,} agents, {_spelled(self.samples)} {self.sampling} samples"
        return f"<Plan: {study}, risk at most {percent_at_most(self.risk)}>"

    def __str__(self) -> str:
        column = "Samples each" if self.sampling == "private" else "Samples"
        rows = [
            [_LABELS[row.bound], _spelled(row.samples), percent_at_most(row.risk) if row.samples else "-"]
            for row in self.estimates
        ]
        notes = (
            f"This holds for independent samples and the {self.rule} rule, which has at most "
            f"{self.support_size:,} support samples.\n"
            "The data sets the tolerance. The theorems are those of Pantazis et al. (2024), corrected."
        )
        return "\n\n".join([self._headline(), table(["Bound", column, "Risk"], rows), notes])

    def _headline(self) -> str:
        held = "from each of" if self.sampling == "private" else "shared by"
        noun = "sample" if self.samples == 1 else "samples"
        study = f"With {_spelled(self.samples)} {noun} {held} {self.agents:,} agents"
        if self.risk == 1:
            each = " each" if self.sampling == "private" else ""
            return (
                f"{study}, nothing can be promised beforehand: "
                f"a risk of {percent_at_most(USEFUL_RISK)} takes {_spelled(self.samples_needed)}{each}."
            )
        return (
            f"{study}, you can certify with {percent_complement(self.beta)} confidence that in at most "
            f"{percent_at_most(self.risk)} of cases some group gains more than the tolerance by leaving."
        )


def _listed(samples: Samples | None) -> int | list[int] | None:
    return list(samples) if isinstance(samples, tuple) else samples


def _spelled(samples: Samples | None) -> str:
    if samples is None:
        return f"over {bounds.MAX_SAMPLES:,}"
    ends = {samples} if isinstance(samples, int) else {min(samples), max(samples)}
    return " to ".join(f"{K:,}" for K in sorted(ends))


def plan(
    agents: int | Collection[object],
    risk: float | None = None,
    *,
    samples: int | Iterable[int] | None = None,
    rule: "Rule | str" = "fixed",
    beta: float = 1e-6,
    sampling: str = "private",
) -> Plan:
    """The least samples per agent for a target `risk`, or the risk that `samples` guarantee.

    `samples` is one count for all agents, or one each. The bound is the one that `certify` uses, at the
    largest support that the rule can have, so a study of the planned size meets the planned risk, unless
    successive samples resemble each other.
    `agents` is their number, or their names.

    >>> plan(10, risk=0.05).samples
    784
    >>> plan(17, samples=365, sampling="shared")
    <Plan: 17 agents, 365 shared samples, risk at most 13.4%>
    """
    if isinstance(agents, Collection) and not isinstance(agents, str):
        agents = len(agents)
    agents, beta = checks.count("agents", agents, least=2), checks.probability("beta", beta)
    if agents > MAX_AGENTS:
        raise InputError(f"agents is {agents:,}, above the limit of {MAX_AGENTS:,}; plan for fewer.")
    check_choice("sampling", sampling, ("private", "shared"))
    if isinstance(rule, str) or not hasattr(rule, "dimension"):
        d, rule = bounds.support_dimension(agents, str(rule)), str(rule)
    else:
        d, rule = rule.dimension(agents), rule.name
    risks = _private_bounds(d, beta) if sampling == "private" else _shared_bounds(d, beta)
    if rule == "fixed":  # the whole core is defined for a fixed grand value only
        risks["theorem-2"] = partial(_whole_core, 2**agents - 2, beta)
    sets = agents if sampling == "private" else 1

    if risk is not None and samples is None:
        risk = checks.probability("risk", risk)
        estimates = [_sized(name, risk_of, sets, risk) for name, risk_of in risks.items()]
    elif samples is not None and risk is None:
        given = _checked_samples(samples, agents, sampling)
        counts = (given,) * sets if isinstance(given, int) else given
        estimates = [Estimate(name, given, risk_of(counts)) for name, risk_of in risks.items()]
    else:
        raise InputError("Give either risk, to get the samples needed, or samples, to get their risk.")

    own = estimates[0]
    if own.samples is None:
        raise InputError(f"A risk of {risk} takes {_spelled(None)} samples, the limit; accept a larger risk.")
    return Plan(
        agents=agents,
        rule=rule,
        sampling=sampling,
        beta=beta,
        support_size=d,
        target=risk,
        samples=own.samples,
        risk=own.risk,
        samples_needed=_least_samples(risks[own.bound], sets, USEFUL_RISK) if own.risk == 1 else None,
        estimates=tuple(estimates),
    )


def _private_bounds(d: int, beta: float) -> dict[str, _RiskOf]:
    return {
        "pooled": lambda counts: bounds.pooled_worst_case(d, counts, beta),
        "pooled-a-priori": lambda counts: bounds.pooled_a_priori(d, counts, beta),
        **_paper_bounds(d, beta),
    }


def _shared_bounds(d: int, beta: float) -> dict[str, _RiskOf]:
    return {
        "wait-and-judge": lambda counts: bounds.wait_and_judge(d, counts[0], beta),
        **_paper_bounds(d, beta),
    }


def _paper_bounds(d: int, beta: float) -> dict[str, _RiskOf]:
    """Shared samples count as those of a single observer who sees every coalition."""
    return {
        "theorem-3": lambda counts: bounds.per_agent_a_priori([d] * len(counts), counts, beta),
        "corollary-1": lambda counts: bounds.single_allocation_a_priori(d, counts, beta),
    }


def _whole_core(coalitions: int, beta: float, counts: Sequence[int]) -> float:
    return bounds.worst_case(bounds.compression, coalitions, counts, bounds.split_beta(beta, len(counts)))


def _least_samples(risk_of: _RiskOf, sets: int, target: float) -> int | None:
    return bounds.samples_needed(lambda K: risk_of((K,) * sets), target)


def _sized(name: str, risk_of: _RiskOf, sets: int, target: float) -> Estimate:
    K = _least_samples(risk_of, sets, target)
    return Estimate(name, K, 1.0 if K is None else risk_of((K,) * sets))


def _checked_samples(samples: int | Iterable[int], agents: int, sampling: str) -> Samples:
    if isinstance(samples, str) or not isinstance(samples, Iterable):
        return checks.sample_count(samples)
    if sampling == "shared":
        raise InputError("Shared samples are the same for every agent; give one count, not a list.")
    return checks.sample_counts(checks.one_each("samples", samples, agents))
