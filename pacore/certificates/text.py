"""A certificate in words, for a reader who is no specialist."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pacore import display
from pacore.certificates.certificate import Certificate, is_as_requested
from pacore.wording import (
    USEFUL_RISK,
    VACUOUS_RISK,
    at_most,
    percent_at_most,
    percent_complement,
    printable,
    table,
)

ROUNDED = "These figures are rounded. The promise is for the exact ones, which a saved certificate holds."


@dataclass(frozen=True)
class Words:
    """What the reader calls things."""

    agent: str = "agent"
    samples: str = "samples"
    occasions: str = "in at least {} of samples like these"
    gain: str = "value"
    if_sorted: str = ""


PLAIN = Words(if_sorted=" If they are independent draws that were only sorted, declare them independent.")


def promise(risk: float, beta: float, limit: str, words: Words = PLAIN, under: str = "") -> str:
    """The one sentence that a bound supports. `limit` is from `gain_limit`."""
    occasions = words.occasions.format(percent_complement(risk))
    claim = f"no group of {words.agent}s gains {limit} by leaving{under}"
    return f"With {percent_complement(beta)} confidence, {occasions} {claim}."


def gain_limit(tolerance: float, requested: float, rounding: float) -> str:
    """ "anything" or "more than 4.87". Rounding is named apart, or it would turn a requested 1 into 1.01."""
    if not is_as_requested(tolerance, requested, rounding):
        return f"more than {at_most(tolerance)}"
    limit = f"more than {at_most(requested, 15)}" if requested else "anything"
    return (
        limit
        if tolerance <= requested
        else f"{limit} (beyond rounding of {at_most(tolerance - requested, 1)})"
    )


def headline(certificate: Certificate, words: Words = PLAIN) -> str:
    c = certificate
    if c.risk > VACUOUS_RISK:
        return (
            f"These {words.samples} certify nothing: the bound on the risk is 100%. {_more_samples(c, words)}"
        )
    core = ("ζ-core" if c.core_zeta else "core") + (" that meets your constraints" if c.constrained else "")
    under = f", whichever allocation in the {core} is chosen" if c.payoff_ranges else ""
    return promise(c.risk, c.beta, gain_limit(c.tolerance, c.requested_tolerance, c.rounding), words, under)


def remarks(certificate: Certificate, words: Words = PLAIN) -> list[str]:
    """What the reader must know beside the headline."""
    c, said = certificate, []
    if not c.risk_reached and c.risk < 1:
        said.append(f"The risk that you asked for is out of reach. {_more_samples(c, words)}")
    elif c.samples_needed is not None and c.risk <= VACUOUS_RISK:
        said.append(f"That is a weak promise. {_more_samples(c, words)}")
    if not c.tolerance_reached:
        rule = f"{c.rule} rule within your constraints" if c.constrained else f"{c.rule} rule"
        if c.fractional:
            said.append(
                "That tolerance rests on a bound for all groups at once, in which members may join in part. "
                "The least that real groups allow may be lower."
            )
        elif c.requested_risk is not None:
            if c.requested_tolerance:
                said.append(f"At this risk, the tolerance of {c.requested_tolerance:g} is out of reach.")
        elif c.requested_tolerance:
            said.append(
                f"The tolerance of {c.requested_tolerance:g} that you asked for is out of reach: no {rule} "
                f"does better than {at_most(c.tolerance)} on these {words.samples}."
            )
        elif c.core_empty is None or c.constrained:
            said.append(f"Under any {rule}, some group gains something in these {words.samples}.")
        if c.mean_grand_value:
            part = percent_at_most(c.tolerance / abs(c.mean_grand_value), 2)
            shared = "cost" if c.cost else words.gain
            said.append(
                f"The tolerance is {part} of the mean {shared} to share, {amount(c.mean_grand_value)}."
            )
    if (longest := c.longest_block) > 1:
        many = f"up to {longest:,}" if c.sampling == "private" else f"{longest:,}"
        said.append(
            f"Successive {words.samples} resemble each other, so {many} count as one.{words.if_sorted}"
        )
    if c.core_empty and c.cost_of_stability is not None:
        said.append(
            f"The core is empty: no allocation satisfies every group in all {words.samples}. "
            f"A subsidy of {at_most(c.cost_of_stability)} would make one possible."
        )
    if c.zeta is not None and c.fractional:
        said.append(
            f"Some group may gain more than the tolerance in {c.zeta.violations:,} of the {words.samples} "
            f"seen. The gains beyond it add up to at most {at_most(c.zeta.total)}."
        )
    elif c.zeta is not None and c.requested_risk is not None:
        if c.zeta.violations:
            said.append(
                f"Some group gains more than the tolerance in {c.zeta.violations:,} of the {words.samples} "
                f"seen, by up to {at_most(max(c.zeta.largest.values()))}. The risk pays for those."
            )
    elif c.zeta is not None:
        much = f" more than {c.requested_tolerance:g}" if c.requested_tolerance else ""
        said.append(
            f"Some group gains{much} in {c.zeta.violations:,} of the {words.samples} seen. The gains"
            f"{' beyond that' if much else ''} add up to {amount(c.zeta.total)}, which is the least possible."
        )
    return said


def payment_table(certificate: Certificate, words: Words = PLAIN) -> tuple[list[str], list[list[str]]]:
    c, verb = certificate, "Pays" if certificate.cost else "Receives"
    columns = {words.agent.capitalize(): list(c.agents)}
    if c.shares.any():
        columns["Share"] = [f"{share:.2%}" for share in c.shares]
        if c.allocation.any():
            columns["Fixed part"] = [amount(x) for x in c.allocation]
    columns[verb if c.is_fixed else f"{verb} on average"] = [amount(x) for x in c.average]
    if c.payoff_ranges:
        for end, title in enumerate(("Least", "Most")):
            columns[f"{title} in {'ζ-core' if c.core_zeta else 'core'}"] = [
                amount(c.payoff_ranges[name][end]) for name in c.agents
            ]
    if c.zeta is not None and c.sampling == "private":
        columns["Largest ζ"] = [amount(c.zeta.largest[name]) for name in c.agents]
        columns["Part of instability"] = [f"{c.zeta.share[name]:.1%}" for name in c.agents]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def witness_table(certificate: Certificate) -> tuple[list[str], list[list[str]]]:
    rows = [
        ["+".join(each.members), amount(each.weight), amount(each.value)]
        for each in certificate.witness or ()
    ]
    return ["Group", "Weight", "Value alone"], rows


def witness_sentence(certificate: Certificate) -> str:
    total = sum(claim.weight * claim.value for claim in certificate.witness or ())
    return (
        f"Why the core is empty: each agent's weights below add up to 1, yet the weighted values come to "
        f"{total:.10g}, against {certificate.mean_grand_value:.10g} for all together."
    )


def facts(certificate: Certificate, words: Words = PLAIN) -> dict[str, str]:
    c = certificate
    count = c.sample_count
    return {
        "Risk": f"at most {at_most(c.risk, 4)}, at β = {c.beta:g}, by {c.theorem}",
        "Tolerance": at_most(c.tolerance, 7),
        "Support": f"{c.support_size:,} of {count:,} {c.sampling} {words.samples}",
        "Method": f"{c.method}, {c.rule} rule",
    }


def fact_lines(by_title: Mapping[str, str]) -> list[str]:
    return [f"{title + ':':11}{fact}" for title, fact in by_title.items()]


def assumption_lines(assumptions: Iterable[str]) -> list[str]:
    return ["This assumes:", *(f"- {printable(each)}" for each in assumptions)]


@display.describe.register(Certificate)
def describe(certificate: Certificate, words: Words = PLAIN) -> str:
    c = certificate
    payments = f"{table(*payment_table(c, words))}\n{ROUNDED}"
    if c.parameters is not None:
        payments = f"{printable(c.rule_sentence)}\n{payments}"
    parts = ["\n".join([headline(c, words), *remarks(c, words)]), payments]
    if c.witness:
        parts += [witness_sentence(c), table(*witness_table(c))]
    parts += ["\n".join(fact_lines(facts(c, words))), "\n".join(assumption_lines(c.assumptions))]
    return "\n\n".join(parts)


def amount(value: float) -> str:
    """Six digits, and never fewer than the cents."""
    return f"{value:.2f}" if 1e4 <= abs(value) < 1e15 else f"{value + 0.0:.6g}"


def _more_samples(c: Certificate, words: Words) -> str:
    if c.samples_needed is None:
        cure = " Too many are violated: allow a larger tolerance, or use the core method." if c.zeta else ""
        return f"More {words.samples} would not be enough.{cure}"
    each = f" per {words.agent}" if c.sampling == "private" else ""
    about = "at least" if c.method == "whole-core" else "about"
    target = f"{100 * (c.requested_risk or USEFUL_RISK):g}%"
    return f"A risk of {target} would take {about} {c.samples_needed:,} {words.samples}{each}."
