"""Fitting on some samples and counting violations on others, which tests what a bound only assumes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pacore.audit.findings import check_auditable
from pacore.audit.outcomes import Outcomes, Tally
from pacore.certificates.certificate import Certificate
from pacore.certificates.checking import saved_payout
from pacore.errors import InputError
from pacore.games.base import Game


@dataclass(frozen=True)
class Backtest:
    """The rule, fitted again on `fitted` samples alone, has this `tolerance` and `risk`."""

    name: str
    fitted: int
    tolerance: float
    risk: float
    tested: Tally  # the samples that it had not seen
    rate: float
    broken: bool  # whether they refute the risk

    @classmethod
    def of(cls, name: str, promise: Certificate, tested: Tally, part: float = 1.0) -> Self:
        """The tested samples cover this `part` of what the promise averages over."""
        broken = tested.refutes(promise.risk, part, promise.longest_block)
        return cls(name, promise.sample_count, promise.tolerance, promise.risk, tested, tested.rate, broken)


def backtest(game: Game, seen: ArrayLike | None = None, **options: Any) -> Backtest:
    """Certify on the samples `seen`, and count how often the others exceed that certificate's tolerance.

    `seen` gives positions or a mask, and is the first half by default. `options` go to `pacore.certify`.

    >>> import pacore
    >>> game = pacore.SampledGame.shared([[0, 1, 2, 6]] * 200 + [[0, 4, 2, 6]] * 200, agents="AB")
    >>> test = pacore.audit.backtest(game)
    >>> str(test.tested), test.broken
    ('200 of 200', True)
    """
    from pacore.certificates.allocation import certify  # which loads CVXPY

    check_auditable(game, 0.5)
    every = game.every_sample
    try:
        known = np.isin(every, every[: len(every) // 2] if seen is None else every[np.asarray(seen)])
    except IndexError:
        raise InputError(f"Give seen as positions below {len(every)}, or as a mask of that length.") from None
    if known.all() or not known.any():
        raise InputError("A backtest needs some samples to fit on and some to test on; change seen.")
    promise, later = certify(game.shard(every[known]), **options), game.shard(every[~known])
    outcomes = Outcomes.of(later, saved_payout(promise, later).payoffs(later.every_sample))
    name = "second half" if seen is None else "the other samples"
    return Backtest.of(name, promise, Tally.of(outcomes, promise.tolerance))
