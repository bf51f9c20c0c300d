"""A certificate from data, in words."""

from pacore.display import describe
from pacore.errors import listing
from pacore.hedonic.games.text import members_text, partition_text
from pacore.hedonic.inference.certificate import Doubt, GapCertificate
from pacore.wording import at_least, at_most, percent_complement, printable


@describe.register
def _certificate(result: GapCertificate) -> str:
    gain = f"more than {at_most(result.gap_bound)} a round" if result.gap_bound else "anything"
    lines = [
        f"With {percent_complement(result.delta)} confidence, no agent gains {gain}, in the long run, by "
        "moving on her own from these coalitions."
    ]
    if not result.informative:
        how = "no" if at_most(result.gap_bound) == at_most(result.trivial_bound) else "hardly"
        lines.append(
            f"That is {how} better than the trivial bound of {at_most(result.trivial_bound)}, which needs "
            "no data."
        )
    if result.epsilon is not None:
        lines.append(
            f"It {'meets' if result.certified else 'does not meet'} the target of {result.epsilon:g}."
        )
    lines += [
        partition_text(result.labels, result.agents),
        f"Data: {result.rounds:,} rounds, {result.feedback}.",
    ]
    if result.doubt is not None:
        lines += _remedy(result, result.doubt)
    return "\n".join(
        [*lines, *result.notes, "", "Assumptions:", *(f"  {text}" for text in result.assumptions)]
    )


def _remedy(result: GapCertificate, doubt: Doubt) -> list[str]:
    agent = printable(doubt.agent)
    move = f"joining {members_text(doubt.joins)}" if doubt.joins else "being alone"
    cause = f"The bound is set by what {agent} might gain by {move}."
    if result.gap_floor > (result.epsilon or 0.0):
        return [
            cause,
            f"The data show that someone gains at least {at_least(result.gap_floor)} by moving, and more "
            "data will not undo that. Try another partition.",
        ]
    if result.certified or (result.epsilon is None and result.informative):
        return [cause]
    advice = f"To lower it, record more meetings of {agent} with {printable(listing(doubt.partners))}."
    if doubt.meetings is not None:
        size = ", in pairs or triples," if result.feedback == "bandit" else ""
        advice += (
            f" About {doubt.meetings:,} with each{size} would bring the bound on that move within "
            f"{doubt.margin:.3g} of her true gain. Steady values need fewer."
        )
    return [cause, advice]
