"""Judge the pool over a year. Then deal ever more of its hours to the farms, and test each fit later."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import pacore
from casestudies.output import percent_up, table
from pacore import energy

SIZES = (25, 50, 100, 200, 400)  # hours per farm; the whole year is added
DRAWS = 10
SCATTERED, CONSECUTIVE = "scattered", "consecutive"


@dataclass(frozen=True)
class Trial:
    """Shares from one deal of hours: both bounds, and how often later hours exceed their tolerance."""

    tolerance: float
    paper: float
    pooled: float
    rate: float


@dataclass(frozen=True)
class Size:
    hours: int  # per farm
    a_priori: dict[str, float]
    trials: dict[str, tuple[Trial, ...]]  # by how the hours were picked

    def of(self, figure: str, picked: str = SCATTERED) -> NDArray[np.float64]:
        return np.array([getattr(trial, figure) for trial in self.trials[picked]])

    def broken(self, picked: str) -> int:
        """The trials whose later rate is above their pooled bound."""
        return sum(trial.rate > trial.pooled for trial in self.trials[picked])


@dataclass(frozen=True)
class Study:
    year: energy.EnergyCertificate  # the default, on the first year
    sizes: tuple[Size, ...]
    later: energy.Settlement  # by shares from that whole year, dealt to the farms

    @property
    def persistence(self) -> float:
        """The correlation between one hour's largest gain and the next one's."""
        assert self.later.outcomes is not None
        gains = self.later.outcomes.upper
        adjacent = np.diff(np.array(self.later.verdict.labels, dtype="datetime64[h]")) == np.timedelta64(
            1, "h"
        )
        return float(np.corrcoef(gains[:-1][adjacent], gains[1:][adjacent])[0, 1])

    def __str__(self) -> str:
        assert self.later.outcomes is not None
        shares, labels = self.later.certificate, np.array(self.later.verdict.labels, dtype="datetime64[D]")
        exceeded = labels[self.later.outcomes.above(shares.tolerance)[1]]
        summary = [
            f"{len(shares.agents)} farms save {shares.mean_saving:.2f} an hour. With the whole first year:",
            str(shares).splitlines()[0],
            f"That tolerance is exceeded in {len(exceeded):,} of {len(labels):,} later hours, on "
            f"{len(set(exceeded))} days.",
            f"The largest gains of successive hours have a correlation of {self.persistence:.2f}.",
        ]
        return "\n\n".join(
            [str(self.year), self._rules(), self._bounds(), "\n".join(summary), self._dependence()]
        )

    def _rules(self) -> str:
        year = self.year
        assert year.horizon is not None
        rows = (
            [
                year.rule_named(name).title,
                f"{year.horizon.rules[name].gain / year.horizon.saving:.1%}",
                f"{hourly.mean_gain / year.mean_saving:.1%}",
                hourly.unstable,
            ]
            for name, hourly in year.audit.rules.items()
            if name != year.rule
        )
        return table(["Rule", "Gain over the year", "Gains hour by hour", "Hours with any gain"], rows)

    def _bounds(self) -> str:
        rows = (
            [
                size.hours,
                f"{np.median(size.of('tolerance')):.1f}",
                percent_up(size.a_priori["corollary-1"]),
                percent_up(size.a_priori["theorem-3"]),
                *(percent_up(float(np.median(size.of(bound)))) for bound in ("paper", "pooled")),
                f"{np.median(size.of('rate')):.2%}",
            ]
            for size in self.sizes
        )
        header = ["Hours each", "Tolerance", "Corollary 1", "Theorem 3", "Theorem 4", "Pooled", "Later rate"]
        return table(header, rows)

    def _dependence(self) -> str:
        rows = (
            [
                size.hours,
                *(f"{size.of('rate', picked).max():.2%}" for picked in size.trials),
                f"{sum(map(size.broken, size.trials))} of {sum(map(len, size.trials.values()))}",
            ]
            for size in self.sizes
        )
        return table(
            ["Hours each", f"Worst rate, {SCATTERED}", f"Worst rate, {CONSECUTIVE}", "Above pooled"], rows
        )


def run(market: energy.Market, draws: int = DRAWS, seed: int = 0) -> Study:
    assert market.first is not None  # the files are dated
    in_first_year = market.first < market.first[0] + np.timedelta64(365, "D")
    if in_first_year.all():
        raise pacore.InputError(
            "The data end within a year; the study needs a year of history and later hours."
        )
    history, later = market.take(in_first_year), market.take(~in_first_year)
    settled = energy.settle(energy.certify(history, sampling="private", seed=seed), later)
    farms, random = len(market.members), np.random.default_rng(seed)

    def trial(hours: NDArray[np.int64]) -> Trial:
        game = history.take(hours).game(seed=int(random.integers(2**32)))
        pooled, paper = (
            pacore.certify(game, rule="shares", bound=bound, independent=True)
            for bound in ("pooled", "paper")
        )
        verdict = pacore.verify(later.game(), None, pooled.shares, pooled.tolerance, fresh=True)
        assert verdict.violations is not None  # only summaries cannot count them
        return Trial(pooled.tolerance, paper.risk, pooled.risk, verdict.violations / len(later))

    sizes, most = [], len(history) // farms
    for each in [*(size for size in SIZES if size < most), most]:
        count = each * farms
        starts = random.integers(len(history) - count + 1, size=draws)
        trials = {
            SCATTERED: tuple(trial(random.permutation(len(history))[:count]) for _ in range(draws)),
            CONSECUTIVE: tuple(trial(start + np.arange(count)) for start in starts),
        }
        planned = pacore.plan(farms, samples=each, rule="shares").estimates
        sizes.append(Size(each, {estimate.bound: estimate.risk for estimate in planned}, trials))
    return Study(energy.certify(history), tuple(sizes), settled)
