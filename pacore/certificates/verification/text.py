"""A verification in words."""

from pacore.certificates.certificate import per_observer
from pacore.certificates.text import amount, assumption_lines, gain_limit, promise
from pacore.certificates.verification.result import Verification
from pacore.display import describe
from pacore.errors import argument
from pacore.wording import VACUOUS_RISK, at_most, printable, table

_GROUPS_SHOWN = 5


@describe.register
def _in_words(v: Verification) -> str:
    parts = ["\n".join(findings(v))]
    if v.groups:
        parts.append(table(*groups_table(v, _GROUPS_SHOWN)))
    if v.risk is not None:
        parts.append("\n".join(assumption_lines(v.assumptions)))
    return "\n\n".join(parts)


def findings(v: Verification) -> list[str]:
    """The verdict, and then what the reader must know beside it."""
    group, worst = printable("+".join(v.worst_coalition)), at_most(v.worst_gain, 6)
    if v.fractional:
        group, worst = f"{group}, if its members may join in part", f"at most {worst}"
    lines = [_verdict(v), *_against_programme(v)]
    if v.spread:
        lines.append(
            f"Its total was off by {amount(v.imbalance)}, as rounded numbers are. That was spread evenly "
            "over the agents, and all figures are for the result."
        )
    lines.append(f"The group with most to gain is {group}: {worst} in sample {printable(v.worst_sample)}.")
    if v.risk is None:
        return [*lines, f"There is no bound: {v.theorem}."]
    limit = gain_limit(v.tolerance, v.requested_tolerance, v.rounding)
    lines.append(
        promise(v.risk, v.beta, limit) if v.risk <= VACUOUS_RISK else "These samples certify nothing."
    )
    lines.append(f"That is by {v.theorem}.")
    lengths = per_observer(v.block_length)
    if max(lengths) > 1:
        lines.append(
            f"Successive samples resemble each other, so up to {max(lengths):,} count as one. If they are "
            f"independent draws that were only sorted, say so with {argument('independent', True)}."
        )
    if v.fresh and v.violations == 0 and v.worst_gain > v.tolerance:
        lines.append(
            "Some gains are small enough to pass, yet count against this bound. For one that forgives them, "
            f"give a {argument('tolerance')} above the payoffs' own rounding."
        )
    return lines


def groups_table(v: Verification, most: int) -> tuple[list[str], list[list[str]]]:
    rows = [
        ["+".join(each.members), f"{each.times:,} of {each.seen:,}", at_most(each.largest_gain)]
        for each in v.groups[:most]
    ]
    how = "Samples in which it gains" + ("" if v.every_group_counted else " most")
    return ["Group", how, "Largest gain"], rows


def _verdict(v: Verification) -> str:
    allowed = v.requested_tolerance
    faults = [] if v.efficient else [f"its total misses the grand value by {amount(v.imbalance)}"]
    if v.violations != 0:
        where = "some samples" if v.violations is None else f"{v.violations:,} of the samples"
        much = f" more than {allowed:g}" if allowed else ""
        faults.append(f"a group {'may gain' if v.fractional else 'gains'}{much} by leaving in {where}")
    if not v.passed:
        return f"The allocation fails: {', and '.join(faults)}."
    if faults:
        return f"The allocation passes as a solution of its programme, although {faults[0]}."
    limit = gain_limit(max(allowed, v.worst_gain + v.rounding), allowed, v.rounding)
    return f"The allocation passes: it is efficient, and in no sample does a group gain {limit}."


def _against_programme(v: Verification) -> list[str]:
    if v.distance is None or v.gap is None:
        return []
    apart = f"a payoff differs from pacore's own solution by up to {at_most(v.distance)}"
    if v.optimal:
        return [f"It solves the {v.method} programme, and {apart}. The tolerance below pays for that."]
    measure = "Its gains add up to" if v.method == "zeta" else "Its largest gain is"
    worse = (
        f" {measure} {at_most(v.gap)} more than the programme needs."
        if v.gap > v.forgiven + v.rounding
        else ""
    )
    return [f"It does not solve the {v.method} programme: {apart}.{worse}"]
