"""`settle`: pay out new periods by a saved rule, and see whether its promise held."""

import csv
import io
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pacore import bounds
from pacore.arrays import Bools, Floats, by_name, frozen
from pacore.audit import Outcomes, Tally
from pacore.energy.certificate import EnergyCertificate, outcomes_of
from pacore.energy.market import PRICES, Market, Origin, Times
from pacore.energy.scope import Scope
from pacore.energy.settlement_text import describe
from pacore.energy.wording import counted
from pacore.errors import InputError, check_probability
from pacore.files import duration
from pacore.saving import FilePath, write_atomically


@dataclass(frozen=True)
class Record:
    """How often the tolerance was exceeded: in all of these periods, and in those that the fit never saw."""

    observed: Tally
    new: Tally
    risk: float | None  # the Clopper-Pearson bound on the new ones within `scope`; None if there are none
    scope: Scope | None = None  # what the new ones cover, and so all that `risk` speaks of


@dataclass(frozen=True, eq=False, repr=False)
class Settlement:
    """payments[k, i] is member i's part of period k's saving. Both bounds hold with confidence 1 - beta."""

    certificate: EnergyCertificate
    labels: tuple[str, ...]
    savings: Floats
    outcomes: Outcomes
    in_scope: Bools
    inside: Record
    outside: Record
    part_covered: float  # the fraction of the certificate's scope that the new periods cover
    beta: float
    left_out: int
    changes: tuple[str, ...]  # how this market differs from the certified one

    @property
    def members(self) -> tuple[str, ...]:
        return self.certificate.agents

    @property
    def payments(self) -> Floats:
        return self.outcomes.payments

    @property
    def totals(self) -> dict[str, float]:
        return by_name(self.members, self.payments.sum(axis=0))

    @property
    def broken(self) -> bool:
        """Whether new periods inside the scope exceeded the tolerance too often for chance to explain."""
        return self.inside.new.refutes(
            self.certificate.risk, self.part_covered, self.certificate.longest_block
        )

    def write_payments(self, path: FilePath) -> None:
        """A CSV file with one row per period and one column per member."""
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["period", *map(_as_text, self.members)])
        writer.writerows(
            [label, *paid] for label, paid in zip(self.labels, self.payments.tolist(), strict=True)
        )
        # Excel needs the byte order mark to read names beyond ASCII.
        write_atomically(path, text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))

    def to_dict(self) -> dict[str, Any]:
        c = self.certificate
        records = {"inside": self.inside, "outside": self.outside}
        return {
            "kind": "settlement",
            "rule": c.rule,
            "period": c.market.period,
            "periods": len(self.labels),
            "first": self.labels[0],
            "last": self.labels[-1],
            "left_out": self.left_out,
            "total_saving": float(self.savings.sum()),
            "payments": self.totals,
            "tolerance": c.tolerance,
            "certified_risk": c.risk,
            "scope": c.to_dict()["scope"],
            "largest_gain": float(self.outcomes.upper.max()),
            "exact": c.audit.exact,
            **{name: asdict(each) | {"rate": each.observed.rate} for name, each in records.items()},
            "beta": self.beta,
            "broken": self.broken,
            "changes": list(self.changes),
        }

    def __str__(self) -> str:
        return describe(self)

    def __repr__(self) -> str:
        return f"<Settlement of {counted(len(self.labels), self.certificate.market.period)}>"


def settle(
    certificate: EnergyCertificate, market: Market, *, beta: float | None = None, fresh: bool = False
) -> Settlement:
    """Apply the certificate's rule to the market's periods. `beta` is the certificate's by default.

    Dates tell which periods the rule was fitted on. Without dates, `fresh` says that it saw none of these.
    """
    beta = certificate.beta if beta is None else float(beta)
    check_probability("beta", beta)
    market = _as_certified(market, certificate)
    game = market.game(search=certificate.market.search)
    outcomes = outcomes_of(game, certificate.sharing_rule.payments(market))
    scope, new = certificate.season, np.full(len(market), bool(fresh))
    in_scope = np.full(len(market), scope is None)
    if scope is not None and market.first is not None and market.last is not None:
        in_scope, new = (
            scope.contains(market.first, market.last),
            _unseen(certificate, market.first, market.last),
        )

    def record(among: Bools) -> Record:
        seen, tested = (Tally.of(outcomes, certificate.tolerance, each) for each in (among, among & new))
        if not tested.periods:
            return Record(seen, tested, None)
        counted_on, own = among & new, Scope.of(market.take(among & new))
        if own is not None:
            counted_on &= own.holds(market)
        if not (within := Tally.of(outcomes, certificate.tolerance, counted_on)).periods:
            return Record(seen, tested, None)
        return Record(seen, tested, bounds.clopper_pearson(within.exceeded, within.periods, beta / 2), own)

    tests = in_scope & new
    return Settlement(
        certificate,
        tuple(market.labels),
        frozen(game.grand),
        outcomes,
        frozen(in_scope),
        record(in_scope),
        record(~in_scope),
        scope.part_covered(market.take(tests))
        if scope is not None and tests.any() and market.first is not None
        else 1.0,
        beta,
        market.left_out,
        _changes(certificate.market, market.origin),
    )


def _as_certified(market: Market, certificate: EnergyCertificate) -> Market:
    saved, given = certificate.market, market.origin
    if (saved.kind, saved.period) != (given.kind, given.period):
        raise InputError(
            f"The certificate is for a {saved.kind} by {saved.period}, and the data are a {given.kind} by "
            f"{given.period}; give the same kind of data."
        )
    if "pv" in saved.data and "pv" not in given.data:
        raise InputError("The rule was fitted on load and generation; give the generation too, with --pv.")
    return market.for_members(certificate.agents)


def _changes(saved: Origin, given: Origin) -> tuple[str, ...]:
    def price(origin: Origin, role: str) -> str:
        return f"{origin.prices[role]:.12g}" if role in origin.prices else "a series"

    found = [
        f"the {role} price is {price(given, role)}, not {price(saved, role)}"
        for role in PRICES[saved.kind]
        if price(given, role) != price(saved, role)
    ]
    if "pv" in given.data and "pv" not in saved.data:
        found.append("the rule was fitted without a PV file")
    if (now := given.interval_seconds) and (then := saved.interval_seconds) and now != then:
        found.append(f"readings are netted every {duration(now)}, not every {duration(then)}")
    return tuple(found)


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


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe leads."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) or name[:1] in "\t\r" else name
