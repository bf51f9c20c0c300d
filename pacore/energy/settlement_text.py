"""A settlement in words."""

from typing import TYPE_CHECKING

from pacore.energy.wording import counted, money
from pacore.wording import at_most, percent_at_most, percent_complement, table

if TYPE_CHECKING:
    from pacore.energy.settlement import Record, Settlement


def describe(settlement: "Settlement") -> str:
    s, c, period = settlement, settlement.certificate, settlement.certificate.market.period
    total = float(s.savings.sum())
    records = {"inside the scope": s.inside, "outside the scope": s.outside}
    records = {place: record for place, record in records.items() if record.observed.periods}
    counts = " and ".join(f"{record.observed} {period}s {place}" for place, record in records.items())
    said = [
        f"A saving of {money(total)} over {counted(len(s.labels), period)}, {s.labels[0]} to "
        f"{s.labels[-1]}, is shared by the saved {c.rule} rule.",
        f"Its tolerance of {at_most(c.tolerance)} was exceeded in {counts}.",
        f"The certificate allows that in {percent_at_most(c.risk)} of {period}s"
        + ("." if c.season is None else f" {c.season}."),
    ]
    if s.broken:
        said.append(
            f"The promise did not hold: inside the scope it happened in {s.inside.new} new {period}s. "
            "Certify again on data that include them."
        )
    elif s.inside.new.rate > c.risk:
        said.append(
            f"Inside the scope it happened in {s.inside.new} new {period}s. That is above the promised rate, "
            f"but the promise is an average over its whole scope, and these {period}s do not refute it. "
            f"Settle more {period}s together to tell."
        )
    if s.changes:
        said.append(f"The promise does not cover this market, since {' and '.join(s.changes)}.")
    if s.left_out:
        said.append(f"Not paid, for a missing reading or price: {counted(s.left_out, period)}.")

    header = [f"{period.capitalize()}s", "Exceeded in", "Rate", "New ones only", "Future rate"]
    rates = [
        table(header, [[place, *_figures(record)] for place, record in records.items()]),
        f"The future rates are bounds, which leave out every {period} that the rule may have been fitted on.",
        f"They hold together with {percent_complement(s.beta)} confidence, if the new {period}s are "
        "independent draws.",
        *(
            f"The bound {place} is only for {period}s {record.scope}, which the new ones cover."
            for place, record in records.items()
            if record.scope is not None
        ),
    ]
    paid = table(["Member", "Receives"], [[name, money(each)] for name, each in s.totals.items()])
    return "\n\n".join(["\n".join(said), "\n".join(rates), paid])


def _figures(record: "Record") -> list[str]:
    new = ["none", "-"] if record.risk is None else [str(record.new), f"≤ {percent_at_most(record.risk)}"]
    return [str(record.observed), record.observed.percent(), *new]
