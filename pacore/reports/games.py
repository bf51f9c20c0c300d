"""The reports of `certify` and `verify` on a sampled game."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pacore.arrays import Bools, Floats, by_name
from pacore.certificates import text
from pacore.certificates.certificate import Certificate
from pacore.certificates.verification.judging import given_payout
from pacore.certificates.verification.result import Verification
from pacore.certificates.verification.text import findings, groups_table
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.games.extremes import row_chunks
from pacore.games.summary import SummaryGame
from pacore.methods.decision import Payout
from pacore.pages import Block, Chart, Key, Page, Section, Table, Text
from pacore.pages.charts import BLUE, Limits, Series, bars
from pacore.plots.triangle import Core
from pacore.reports import parts
from pacore.reports.core import core_blocks
from pacore.reports.gains import Axis, gains_chart
from pacore.wording import at_most

_GROUPS_SHOWN = 10
_GAINS = "What a group would gain by leaving"


def certificate_page(c: Certificate, game: object) -> Page:
    verb, varies = "pays" if c.cost else "receives", c.rule != "fixed"
    amounts = c.shares if c.rule == "shares" else c.allocation + c.shares * c.mean_grand_value
    title = f"What each agent {verb}{' on average' * (c.rule == 'affine')}"
    shares: list[Block] = [
        parts.shares_chart(title, c.agents, amounts, text.PLAIN, percent=c.rule == "shares"),
        Table(*text.payment_table(c)),
        Text(text.ROUNDED, "note"),
    ]
    if c.method == "whole-core":
        shares.insert(0, Text("This page shows one allocation as an example: the nearest to an equal split."))
    if game is None:
        evidence = [
            Section(_GAINS, [Text("This report was made without the samples, so it plots no gains.")])
        ]
    else:
        own = parts.own_game(game, c.fingerprint)
        if own.cost != c.cost:
            raise InputError(f"This certificate is about {'costs' if c.cost else 'profits'}; give that game.")
        payout = given_payout(own, by_name(c.agents, c.allocation), by_name(c.agents, c.shares))
        evidence = _evidence(payout, c.tolerance, parts.tolerance_lines(c))
    witness: list[Block] = (
        [Text(text.witness_sentence(c)), Table(*text.witness_table(c))] if c.witness else []
    )
    return Page(
        title="Stability certificate",
        verdict=text.headline(c),
        alarming=c.risk >= parts.ALARMING_RISK,
        remarks=text.remarks(c),
        highlights=parts.highlights(
            c, text.PLAIN, f"{'mean ' * varies}{'cost' if c.cost else 'value'} to share"
        ),
        sections=[
            Section(f"Who {verb} what", shares),
            *evidence,
            Section("Proof that the core is empty", witness),
            *parts.small_print(c.assumptions, text.facts(c), c.fingerprint),
        ],
        footer=parts.FOOTER,
    )


def verification_page(v: Verification, game: object) -> Page:
    if game is None:
        raise InputError("The report of a verification needs its samples; give them as game=.")
    own = parts.own_game(game, v.fingerprint)
    payout, verb = given_payout(own, v.allocation, v.shares), "pays" if own.cost else "receives"
    # A fingerprint does not tell costs from profits, but the worst gain does.
    rows = own.gains_anywhere(payout.allocation, -np.inf, 1) if payout.is_fixed else payout.worst_rows()
    worst = payout.excess(rows).max()
    if abs(worst - v.worst_gain) > v.rounding + 1e-9 * abs(worst):
        raise InputError(
            "This verification does not come from that game; give it with the same cost= option."
        )
    amounts, average = _mean_amounts(payout), "" if payout.is_fixed else " on average"
    columns = {"Agent": list(own.agents)}
    if not payout.is_fixed:
        columns["Share"] = [f"{share:.2%}" for share in payout.shares]
        columns["Fixed part"] = [text.amount(v.allocation[name]) for name in own.agents]
    columns[verb.capitalize() + average] = [text.amount(each) for each in amounts]
    shares: list[Block] = [
        parts.shares_chart(
            f"What each agent {verb}{average}", own.agents, amounts, text.PLAIN, percent=False
        ),
        Table(list(columns), list(zip(*columns.values(), strict=True))),
    ]
    verdict, *remarks = findings(v)
    limits = [parts.tolerance_line(v.requested_tolerance)]
    facts = {"Samples": f"{sum(own.counts):,} {own.sampling}{', declared fresh' * v.fresh}"}
    return Page(
        title="Verification of an allocation",
        verdict=verdict,
        alarming=not v.passed,
        remarks=remarks,
        sections=[
            Section(f"Who {verb} what", shares),
            *_evidence(payout, v.requested_tolerance, limits, v),
            Section(
                "The groups that gain most often",
                [Table(*groups_table(v, _GROUPS_SHOWN))] if v.groups else [],
            ),
            *parts.small_print(v.assumptions, facts, v.fingerprint),
        ],
        footer=parts.FOOTER,
    )


@dataclass(frozen=True, eq=False)
class _Record:
    """Each sample's largest gain, with rounding taken as 0, and whether it exceeds the tolerance."""

    gains: Floats
    above: Bools

    @classmethod
    def of(cls, payout: Payout, tolerance: float, forgiven: float = 0.0) -> Self:
        every = payout.game.every_sample
        chunks = row_chunks(len(every), len(payout.allocation))
        gains = np.concatenate([payout.excess(payout.worst_rows(every[chunk])) for chunk in chunks])
        error = payout.error(every, tolerance)
        return cls(
            np.where(np.abs(gains) > error, gains, 0.0), gains > tolerance + np.maximum(error, forgiven)
        )


def _evidence(
    payout: Payout, tolerance: float, limits: Limits, verified: Verification | None = None
) -> list[Section]:
    game, efficient = payout.game, verified is None or verified.efficient
    gains: list[Block] = [Text(parts.gain_meaning(text.PLAIN))]
    if isinstance(game, SummaryGame):
        sections = [Section(_GAINS, [*gains, _groups_chart(payout, limits)])]
    else:
        record = _Record.of(payout, tolerance, 0.0 if verified is None else verified.forgiven)
        sections = [
            Section(_GAINS, [*gains, _samples_chart(game, record, limits)]),
            Section("Compared with an equal split", _comparison(game, record, tolerance)),
        ]
    if len(game.agents) == 3:
        core = Core.of(game, payout.payoffs(game.every_sample))
        points = {"This allocation": _mean_amounts(payout)} if efficient else {}
        blocks = core_blocks(core, points, limits[0][1], "sample")
        if not efficient:
            blocks.append(Text("The allocation is not drawn: it does not add up to the grand value.", "note"))
        sections.append(Section("The core", blocks))
    return sections


def _samples_chart(game: Game, record: _Record, limits: Limits) -> Chart:
    order, along, note = game.every_sample, "Samples, in the order given", ""
    if game.is_private:  # in their own order, the columns would show whose sample is which
        order, along = np.argsort(-record.gains), "All agents' samples, largest gain first"
        note = "A private sample shows only the groups that its holder belongs to."
    axis, gains, above = Axis.counting(len(order), along), record.gains[order], record.above[order]
    title = "The largest gain in each sample"
    return gains_chart(title, axis, gains, above, limits, "samples", _is_exact(game), note)


def _groups_chart(payout: Payout, limits: Limits) -> Chart:
    rows = payout.game.gains_anywhere(payout.allocation, -np.inf, _GROUPS_SHOWN)
    gains = payout.excess(rows)
    gains[np.abs(gains) <= payout.error(rows.samples, 0.0)] = 0.0
    names = ["+".join(np.array(payout.game.agents)[inside > 0]) for inside in rows.members]
    series = Series(Key("Largest gain", BLUE), gains, [at_most(gain) for gain in gains])
    return Chart(
        "The groups with most to gain",
        bars(names, [series], "Gain by leaving", limits),
        [series.key, *(key for key, _ in limits)],
        "The agents gave summaries, which hold each group's extreme value and no samples, so there is no "
        "chart of the samples. Below 0, a group would lose by leaving.",
    )


def _comparison(game: Game, record: _Record, tolerance: float) -> list[Block]:
    agents, mark = len(game.agents), "" if _is_exact(game) else "≤ "
    equal = _Record.of(Payout(game, np.zeros(agents), np.full(agents, 1 / agents)), tolerance)
    rows = [
        [
            name,
            f"{mark}{np.count_nonzero(each.above):,} of {len(each.above):,}",
            mark + at_most(each.gains.max()),
        ]
        for name, each in (("This allocation", record), ("Equal split", equal))
    ]
    return [
        Table(["Rule", "Samples above the tolerance", "Largest gain"], rows),
        Text("These figures describe the samples seen, and promise nothing about future ones.", "note"),
    ]


def _mean_amounts(payout: Payout) -> Floats:
    return payout.game.sign * (payout.allocation + payout.shares * float(payout.game.grand.mean()))


def _is_exact(game: Game) -> bool:
    """A netting game of many members only bounds its gains."""
    return getattr(game, "search", None) != "fractional"
