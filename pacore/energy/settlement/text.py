"""A settlement in words, for the board."""

from collections.abc import Iterable, Iterator
from itertools import compress

from pacore.display import describe
from pacore.energy.market import PRICES
from pacore.energy.market.terms import STATIC
from pacore.energy.settlement.cents import in_words
from pacore.energy.settlement.promise import Record
from pacore.energy.settlement.result import Settlement, TrueUp
from pacore.energy.wording import counted, money_at_most
from pacore.errors import argument, listing
from pacore.wording import percent_at_most, percent_complement, printable, table

_MOST_ROWS = 100
_SOURCES = {"margin": "from the margin", "assets": "from its own assets", "fees": "in fees"}


@describe.register
def _settlement(settlement: Settlement) -> str:
    s = settlement
    before = [_summary(s), _notices(s), [] if s.true_up is None else _true_up(s, s.true_up)]
    parts = [*map(_paragraph, before), _table(s), _paragraph(_promise(s)), _rates(s)]
    return "\n\n".join(filter(None, parts))


def _paragraph(sentences: Iterable[str]) -> str:
    return "\n".join(map(printable, sentences))


def _money(s: Settlement, cents: int) -> str:
    return in_words(cents, s.market.terms.currency)


def _summary(s: Settlement) -> Iterator[str]:
    bills, origin, due = s.bills, s.market.origin, s.bills.due
    yield f"Bills for {counted(int(bills.span.billed.sum()), 'member')}, {bills.span}."
    yield f"The saved rule is {s.certificate.rule}. {bills.rule.sentence}"
    if prices := [
        f"{role} {origin.prices[role]:g}" for role in (*PRICES[origin.kind], "bonus") if role in origin.prices
    ]:
        yield f"Outside prices per kWh: {', '.join(prices)}."
    saved = _money(s, int(bills.saving.sum())) + (" after fees" if bills.fee.any() else "")
    yield f"The members received {bills.received.sum() / 1000:,.1f} kWh of shared energy, and saved {saved}."
    sources = [f"{_money(s, cents)} {_SOURCES[name]}" for name, cents in bills.kept.items() if cents]
    kept = f"{_money(s, int(due.sum()))}: {', '.join(sources)}" if sources else "nothing"
    yield (
        f"They pay {_money(s, int(due[due > 0].sum()))} and are paid {_money(s, -int(due[due < 0].sum()))}. "
        f"The {origin.kind} keeps {kept}."
    )


def _notices(s: Settlement) -> Iterator[str]:
    span, every = s.bills.span, s.market.intervals
    if span.cut_short and every.clock is not None:
        first, end = (
            str(time)[:16].replace("T", " ") for time in (every.clock[0], every.clock[-1] + s.market.step)
        )
        yield f"The data do not reach all the dates that you asked for: the bills run from {first} to {end}."
    if s.absent:
        yield f"Not billed, since they are in the certificate but not in these data: {listing(s.absent)}."
    if outside := list(compress(s.members, ~span.billed)):
        yield f"Not members at this time: {listing(outside)}."
    if unpriced := int((~every.priced).sum()):
        yield f"A price is missing in {counted(unpriced, 'interval')}. Bills cannot be written without it."
    if len(span.skipped):
        yield f"The data have no row for {counted(len(span.skipped), 'interval')}, in which nobody is billed."
    lacking = sorted(zip((-every.missing[every.priced].sum(axis=0)).tolist(), s.members, strict=True))
    if named := [f"{name} ({counted(-count, 'interval')})" for count, name in lacking if count]:
        yield f"Readings are missing for {listing(named)}. The others are billed as usual in that time."
    if dark := int(every.plant_missing.sum()):
        yield f"The plant has no reading in {counted(dark, 'interval')}, and supplies nothing in that time."
    if keyless := _keyless(s):
        yield f"Without a key in the member table, these receive no energy: {listing(keyless)}."
    if losing := list(compress(s.members, s.bills.saving < 0)):
        yield f"Better off outside in this time: {listing(losing)}."
    if s.market.has_batteries:
        yield "Batteries are billed as if they had been run with perfect foresight, not as they were metered."


def _keyless(s: Settlement) -> list[str]:
    """Those who needed energy, where static keys give it all to others. A newcomer is easily forgotten."""
    market = s.market
    if market.terms.allocation != STATIC or all(member.key is None for member in market.roster):
        return []
    rows = zip(s.members, market.roster, market.intervals.positions.sum(axis=0), strict=True)
    return [name for name, member, needed in rows if needed > 0 and not member.key]


def _true_up(s: Settlement, true_up: TrueUp) -> Iterator[str]:
    adjusted, change = true_up.adjusted, s.bills.change
    allowed = f"{100 * adjusted.max_gain:g}% of the saving"
    bounded = "at most " if true_up.gain_before - true_up.gain_found_before > 0.005 else ""
    gain = _gain(s, true_up.gain_before)
    yield f"True-up: by leaving for this whole time, a group would have gained {bounded}{gain}."
    if adjusted.within and adjusted.weight > true_up.weight_before:
        yield f"Up to {allowed} is allowed, so there is room for more of the {adjusted.prefer} rule."
    if adjusted.weight == true_up.weight_before:
        yield "No bill changes."
    else:
        yield (
            f"The weight of the {adjusted.prefer} rule goes from "
            f"{round(100 * true_up.weight_before, 4):g}% to "
            f"{100 * adjusted.weight:g}%, and marginal prices have the rest. That moves "
            f"{_money(s, int(change.clip(0).sum()))}."
        )
    after = f"With these bills no group gains more than {_gain(s, true_up.gain)}"
    if adjusted.within:
        yield f"{after}, which is within {allowed}."
    else:
        yield f"No weight is proven to keep every group's gain within {allowed}. {after}."


def _gain(s: Settlement, gain: float) -> str:
    return money_at_most(gain, s.market.terms.currency)


def _table(s: Settlement) -> str:
    bills = s.bills
    money = {"Energy": bills.energy, "Adjustment": bills.adjustment - bills.change, "True-up": bills.change}
    money |= {"Fee": bills.fee, "Due": bills.due, "Saving": bills.saving}
    always = ("Due", "Saving") if s.true_up is None else ("True-up", "Due", "Saving")
    money = {title: cents for title, cents in money.items() if title in always or cents.any()}
    if (bills.energy == bills.due).all():
        money.pop("Energy", None)
    columns = [
        [*s.members, "Total"],
        *([f"{wh / 1000:,.1f}" for wh in (*each, each.sum())] for each in (bills.received, bills.delivered)),
        *([in_words(cents) for cents in (*each, each.sum())] for each in money.values()),
    ]
    rows = list(zip(*columns, strict=True))
    note = "Due is what a member pays. If it is negative, she is paid."
    if len(s.members) > _MOST_ROWS:
        rows, note = (
            rows[-1:],
            f"{argument('bills')} writes a row for each of the {len(s.members):,} members.",
        )
    return f"{table(['Member', 'kWh in', 'kWh out', *money], rows)}\n{note}"


def _promise(s: Settlement) -> Iterator[str]:
    c, period = s.certificate, s.market.period
    nothing = c.tolerance_reached and not c.requested_tolerance
    limit = "anything" if nothing else f"more than {_gain(s, c.tolerance)}"
    if s.changes:
        yield f"The certificate's promise does not cover this market, since {'; '.join(s.changes)}."
    if c.risk >= 1:
        yield f"The certificate makes no promise about single {period}s."
    elif not s.changes or s.outcomes is not None:
        yield (
            f"The certificate promised that a group gains {limit} by leaving for one "
            f"{period} in at most {percent_at_most(c.risk)} of {period}s"
            + ("." if c.season is None else f" {c.season}.")
        )
    if s.outcomes is None:
        yield f"No complete {period} with exactly the certified members was billed, so nothing was tested."
        return
    counts = " and ".join(f"{each.observed} {period}s {place}" for place, each in _records(s).items())
    yield f"{'Before the true-up, a' if s.true_up else 'A'} group gained {limit} in {counts}."
    if gaps := s.inside.gaps + s.outside.gaps:
        yield f"That includes {counted(gaps, period)} with a missing reading, where it cannot be ruled out."
    new = s.inside.new
    if s.broken:
        yield (
            f"The promise did not hold: inside the scope it happened in {new} new {period}s. Certify again "
            "on data that include them."
        )
    elif new.at_least > c.risk * new.periods:
        yield (
            f"Inside the scope it happened in {new} new {period}s. That is above the promised rate, but the "
            f"promise is an average over its whole scope, and these {period}s do not refute it. Settle more "
            f"{period}s together to tell."
        )


def _records(s: Settlement) -> dict[str, Record]:
    records = {"inside the scope": s.inside, "outside the scope": s.outside}
    return {place: record for place, record in records.items() if record.observed.periods}


def _rates(s: Settlement) -> str:
    """The bounds from new periods, where they say anything."""
    period, said = s.certificate.market.period, []
    for place, record in _records(s).items():
        if record.risk is not None and record.risk < 1:
            only = "" if record.scope is None else f", but only for {period}s {record.scope}"
            blocks = f" Runs of {record.block} {period}s count as one." if record.block > 1 else ""
            said.append(
                f"The {counted(record.new.periods, f'new {period}')} {place} bound the future rate by "
                f"{percent_at_most(record.risk)}{only}.{blocks}"
            )
    if said:
        said.append(
            f"That holds with {percent_complement(s.beta)} confidence, if those {period}s, or runs of them, "
            "are independent draws."
        )
    return "\n".join(said)
