"""How often a group gained more than the certificate's tolerance, and what that says of later periods."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pacore import bounds
from pacore.arrays import Bools, frozen
from pacore.audit import Outcomes, Tally
from pacore.certificates.blocks import Blocks
from pacore.energy.certificate import EnergyCertificate, outcomes_of
from pacore.energy.evidence import PAID, Evidence
from pacore.energy.market import Market, Times
from pacore.energy.scope import Scope
from pacore.errors import InputError

_NONE = Tally(0, 0, 0)


@dataclass(frozen=True)
class Record:
    """How often the tolerance was exceeded: in all of these periods, and in those that the fit never saw.

    A period with a missing reading may have exceeded it, and counts so.
    """

    observed: Tally = _NONE
    new: Tally = _NONE
    risk: float | None = None  # a bound on the future rate, from the new ones; None if they allow none
    scope: Scope | None = None  # what the new ones cover, and so all that `risk` speaks of
    block: int = 1  # so many successive periods count as one
    gaps: int = 0  # among the observed periods


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """On the complete periods in which the certified members, and no others, belonged to the market."""

    outcomes: Outcomes | None  # None if there is no such period
    labels: tuple[str, ...]
    in_scope: Bools
    inside: Record = Record()
    outside: Record = Record()
    broken: bool = False

    @classmethod
    def of(cls, certificate: EnergyCertificate, billed: Market, beta: float, fresh: bool) -> Self:
        """Both records' bounds hold together with confidence 1 - beta."""
        c, scope = certificate, certificate.season
        if (market := _of_certified_members(c, billed)) is None:
            return cls(None, (), np.zeros(0, dtype=bool))
        outcomes = outcomes_of(market.game(search=c.market.search), c.sharing_rule.payments(market))

        # The complete periods come first, and then the gaps.
        count, gaps = len(market), market.gaps
        in_scope, new = np.full(count, scope is None), np.full(count, fresh)
        if market.first is not None and market.last is not None:
            first, last = market.first, market.last
            if c.market.gaps == PAID:
                first, last = np.concatenate([first, gaps[0]]), np.concatenate([last, gaps[1]])
            in_scope = np.full(len(first), True) if scope is None else scope.contains(first, last)
            new = np.full(len(first), fresh) if scope is None else _unseen(c, first, last)

        def record(among: Bools) -> Record:
            seen, tested = (
                Tally.of(outcomes, c.tolerance, each[:count], int(each[count:].sum()))
                for each in (among, among & new)
            )
            bound = _future_rate(c, market, outcomes, (among & new)[:count], beta / 2)
            return Record(seen, tested, *bound, gaps=int(among[count:].sum()))

        inside, tests, part = record(in_scope), (in_scope & new)[:count], 1.0
        if scope is not None and tests.any() and market.first is not None:
            part = scope.part_covered(market.take(tests))
        # On the promise's own blocks: the new periods' would take a lasting change for one unlucky block.
        block = max(c.block_length.values()) if isinstance(c.block_length, dict) else c.block_length
        broken = inside.new.refutes(c.risk, part, block)
        return cls(
            outcomes, tuple(market.labels), frozen(in_scope[:count]), inside, record(~in_scope), broken
        )


def _of_certified_members(certificate: EnergyCertificate, market: Market) -> Market | None:
    if not set(certificate.agents) <= set(market.members):
        return None
    every, certified = market.intervals, np.isin(market.members, certificate.agents)
    otherwise = np.broadcast_to((every.enrolled != certified).any(axis=1), len(every))
    market = market.only(certificate.agents)
    kept = ~np.isin(np.flatnonzero(market.complete), every.periods[otherwise])
    if not kept.any():
        return None
    return market if kept.all() else market.take(kept)


def _future_rate(
    certificate: EnergyCertificate, market: Market, outcomes: Outcomes, new: Bools, beta: float
) -> tuple[float | None, Scope | None, int]:
    """Clopper-Pearson on the new periods within their own scope, paid on blocks, gaps and uneven seasons."""
    if not new.any():
        return None, None, 1
    tested = market if new.all() else market.take(new)
    if (scope := Scope.of(tested)) is not None and not scope.holds(tested).any():
        return None, None, 1
    evidence = Evidence.of(tested, beta, certificate.market.gaps)
    counted = np.flatnonzero(new)[evidence.inside]
    game = evidence.game(search=certificate.market.search)
    blocks = Blocks.of(game, outcomes.upper[counted])
    violated = np.flatnonzero(outcomes.above(certificate.tolerance)[1][counted])
    risk = blocks.risk(lambda listed, counts: bounds.clopper_pearson(listed[0], counts[0], beta), violated)
    return risk, evidence.scope, blocks.lengths[0]


def _unseen(certificate: EnergyCertificate, first: Times, last: Times) -> Bools:
    """The periods that overlap none of those that the rule was fitted on."""
    try:
        starts, ends = np.array(certificate.fitted_on, dtype="datetime64[s]").T
    except (TypeError, ValueError):
        raise InputError("The certificate is damaged at 'fitted_on': it must list pairs of times.") from None
    begun, over = (
        np.searchsorted(np.sort(starts), last, "right"),
        np.searchsorted(np.sort(ends), first, "left"),
    )
    return np.asarray(begun == over)
