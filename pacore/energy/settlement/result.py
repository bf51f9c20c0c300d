"""A settlement: the bills, the true-up, and the verdict on the promise."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pacore.arrays import Bools, Floats, by_name, frozen
from pacore.audit import Outcomes
from pacore.display import Result
from pacore.energy.certificate import EnergyCertificate
from pacore.energy.market import Market
from pacore.energy.settlement import tables
from pacore.energy.settlement.bills import Bills
from pacore.energy.settlement.names import file_names
from pacore.energy.settlement.promise import Record, Verdict
from pacore.energy.settlement.statements import statements
from pacore.energy.tariffs import Adjustment
from pacore.errors import InputError
from pacore.progress import track
from pacore.saving import FilePath, real_path, to_json, write_together


@dataclass(frozen=True)
class TrueUp:
    """The most that a group gains over the billed time, under the saved rule and after the true-up."""

    weight_before: float
    gain_before: float  # proven
    gain_found_before: float  # by a real group
    gain: float  # proven
    adjusted: Adjustment


@dataclass(frozen=True, eq=False, repr=False)
class Settlement(Result):
    """`to_frame()` gives the bills, and `write` saves them."""

    certificate: EnergyCertificate
    bills: Bills
    true_up: TrueUp | None
    verdict: Verdict  # on the saved rule, before any true-up
    beta: float
    changes: tuple[str, ...]  # how this market differs from the certified one
    absent: tuple[str, ...]  # certified members who are not in the data, and have no date of leaving

    @property
    def market(self) -> Market:
        return self.bills.market

    @property
    def members(self) -> tuple[str, ...]:
        return self.market.members

    @property
    def due(self) -> dict[str, float]:
        """What each member pays. It is negative if she is paid."""
        return by_name(self.members, self.bills.due / 100)

    @property
    def kept(self) -> float:
        """What the community keeps: the sum of `due`."""
        return int(self.bills.due.sum()) / 100

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The periods in which anyone took part."""
        return tuple(self.market.labels_of(self._periods))

    @cached_property
    def payments(self) -> Floats:
        """payments[k, i] is member i's part of period k's saving, before fees and not rounded."""
        rule, sharing = self.bills.trued_up or self.bills.rule, self.market.sharing
        return frozen(rule.payoffs(sharing, sharing.by_period)[self._periods])

    @property
    def totals(self) -> dict[str, float]:
        return by_name(self.members, self.payments.sum(axis=0))

    @property
    def broken(self) -> bool:
        """Whether new periods inside the scope exceeded the tolerance too often for chance to explain."""
        return self.verdict.broken

    @property
    def inside(self) -> Record:
        return self.verdict.inside

    @property
    def outside(self) -> Record:
        return self.verdict.outside

    @property
    def in_scope(self) -> Bools:
        return self.verdict.in_scope

    @property
    def outcomes(self) -> Outcomes | None:
        """The largest gains in the periods of `verdict.labels`, which lack no reading."""
        return self.verdict.outcomes

    @property
    def statement_files(self) -> dict[str, str]:
        """The file name of each member's statement. Who was no member in the billed time gets none."""
        names = zip(self.members, file_names(self.members), self.bills.span.billed, strict=True)
        return {member: name for member, name, billed in names if billed}

    def write(
        self,
        *,
        bills: FilePath | None = None,
        energy: FilePath | None = None,
        statements: FilePath | None = None,
        payments: FilePath | None = None,
        summary: FilePath | None = None,
    ) -> None:
        """Write all of these files, or none of them.

        - `bills`: a row per member, as CSV or, if the name ends in .xlsx, as a workbook.
        - `energy`: the kWh that each member received in each interval, as CSV.
        - `statements`: a folder, which gets one page per member.
        - `payments`: each member's part of each period's saving, as CSV.
        - `summary`: `to_dict()` as JSON.
        """
        if (bills, energy, statements) != (None, None, None):
            self._check_priced()
        files: list[tuple[FilePath, str | bytes]] = []
        with track("Writing the bills"):
            if bills is not None:
                files.append((bills, tables.bills_file(self.bills, bills)))
            if energy is not None:
                files.append((energy, tables.energy_file(self.market, energy)))
            if payments is not None:
                files.append((payments, tables.payments_file(self.members, self.labels, self.payments)))
            if summary is not None:
                files.append((summary, to_json(self.to_dict())))
            if statements is not None:
                files += self._statements(Path(statements))
            if len({real_path(path) for path, _ in files}) < len(files):
                raise InputError("Two of the files to write have one name; give each its own.")
            write_together(files, folder=statements)

    def write_payments(self, path: FilePath) -> None:
        self.write(payments=path)

    def to_dict(self) -> dict[str, Any]:
        c, bills, outcomes = self.certificate, self.bills, self.outcomes
        rows = bills.columns() | {"true_up": bills.change / 100, "missing": bills.span.missing}
        names = rows.pop("member")
        records = {"inside": self.inside, "outside": self.outside}
        first, last = (None, None) if bills.span.dates is None else map(str, bills.span.dates)
        return {
            "kind": "settlement",
            "rule": c.rule,
            "from": first,
            "to": last,
            "currency": self.market.terms.currency,
            "bills": {
                name: {key: each[i].item() for key, each in rows.items()} for i, name in enumerate(names)
            },
            "kept": self.kept,
            "kept_from": {source: cents / 100 for source, cents in bills.kept.items()},
            "absent": list(self.absent),
            "true_up": None if self.true_up is None else asdict(self.true_up),
            "period": c.market.period,
            "periods": len(self.labels),
            "first": self.labels[0],
            "last": self.labels[-1],
            "left_out": self.market.left_out,
            "read": self.market.read_as_saved,
            "total_saving": float(self.market.sharing.saving.sum()),
            "payments": self.totals,
            "tolerance": c.tolerance,
            "certified_risk": c.risk,
            "scope": c.to_dict()["scope"],
            "largest_gain": None if outcomes is None else float(outcomes.upper.max()),
            "exact": c.audit.exact,
            **{name: asdict(each) | {"rate": each.observed.rate} for name, each in records.items()},
            "beta": self.beta,
            "broken": self.broken,
            "changes": list(self.changes),
        }

    @cached_property
    def _periods(self) -> Bools:
        every = self.market.intervals
        return np.bincount(every.periods, every.taking_part.any(axis=1), len(self.market.complete)) > 0

    def _statements(self, folder: Path) -> list[tuple[FilePath, str | bytes]]:
        names = self.statement_files
        return [(folder / names[member], page) for member, page in statements(self.bills)]

    def _check_priced(self) -> None:
        """Energy that has no price was shared all the same, so a bill without it would be wrong."""
        every = self.market.intervals
        if every.clock is not None and len(times := every.clock[~every.priced]):
            first, last = (str(time)[:16].replace("T", " ") for time in times[[0, -1]])
            raise InputError(
                f"A price is missing in {len(times):,} of the billed intervals, first at {first} and last at "
                f"{last}. Add it to the price file, or bill other dates."
            )

    def _columns(self) -> dict[str, Any]:
        return self.bills.columns()

    def __repr__(self) -> str:
        return f"<Settlement of {len(self.members)} members, {self.bills.span}>"
