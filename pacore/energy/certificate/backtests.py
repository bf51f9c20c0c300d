"""Making the promise on some periods and testing it on others: time series are not independent draws."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pacore.arrays import Bools
from pacore.audit import Backtest, Tally
from pacore.certificates.certificate import Certificate
from pacore.energy.evidence import Evidence
from pacore.energy.scope import Scope
from pacore.progress import track

YEARLY = "year over year"

# A later year with fewer days than this says too little to test on.
_LEAST_LATER_DAYS = 28

# The promise from the first periods, and how often the second exceed its tolerance.
Trial = Callable[[Evidence, Evidence], tuple[Certificate, Tally]]


@dataclass(frozen=True)
class _Split:
    name: str
    seen: Bools  # of the periods and gaps
    unseen: Bools
    scope: Scope | None = None  # of the seen periods, where the unseen ones cover only a part of it


def backtests(evidence: Evidence, trial: Trial, fewest: int) -> tuple[Backtest, ...]:
    """`fewest` is the least number of periods that a promise can be made on."""
    done = []
    with track("Backtesting"):
        for split in _splits(evidence):
            if evidence.count(split.seen) >= fewest and evidence.count(split.unseen):
                later = evidence.part(split.unseen)
                covered = 1.0 if split.scope is None else split.scope.part_covered(later.market)
                done.append(Backtest.of(split.name, *trial(evidence.part(split.seen), later), covered))
    return tuple(done)


def _splits(evidence: Evidence) -> Iterator[_Split]:
    if evidence.timeline is None:
        return
    (first, last), period = evidence.timeline, evidence.market.period
    days, months = first.astype("datetime64[D]"), first.astype("datetime64[M]")
    unit, numbers = "weeks", (days.astype(np.int64) + 3) // 7  # from Monday
    if period == "month":
        unit, numbers = "months", months.astype(np.int64)
    even = (numbers - numbers[0]) % 2 == 0
    yield _Split(f"alternate {unit}", even, ~even)

    first_year = days < (months[0] + np.timedelta64(12, "M")) + (days[0] - months[0])
    if first_year.all() or not evidence.count(first_year):
        return
    scope = Scope.of(evidence.part(first_year).market)
    assert scope is not None
    inside = scope.contains(first, last)
    lengths = (last.astype("datetime64[D]") - days).astype(np.int64) + 1
    if lengths[inside & ~first_year].sum() >= _LEAST_LATER_DAYS * (24 if period == "hour" else 1):
        yield _Split(YEARLY, inside & first_year, inside & ~first_year, scope)
