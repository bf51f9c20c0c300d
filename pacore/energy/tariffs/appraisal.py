"""How rules hold over the horizon: a fact about the past, which assumes nothing."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from pacore.arrays import Floats, Ints, by_name
from pacore.energy.market import Market, Times
from pacore.energy.tariffs.choosing import Dial
from pacore.energy.tariffs.groups import ROUNDING, Search
from pacore.energy.tariffs.pool import Pool, sums_between
from pacore.energy.tariffs.results import Adjustment, Horizon, Part, RuleOverHorizon
from pacore.energy.tariffs.rules import (
    Adjusted,
    BestPrice,
    Equal,
    MarginalPrice,
    MidMarket,
    Rule,
    Shapley,
    Tariff,
    own_rule,
)
from pacore.energy.tariffs.values import MOST_LISTED
from pacore.errors import InputError, check_choice
from pacore.progress import track

SPANS = {"all": 0, "year": 12, "quarter": 3, "month": 1}  # in months
WEIGHTS = np.arange(101) / 100

_CLOSE = 5e-4  # of the saving: among many members, a flat price this near to the best one is the best


class Appraisal:
    """A market over its horizon: all the data, or each calendar year, quarter or month of it.

    `max_gain` is a part of the saving, such as 0.01 or "1%". `prefer` is the rule that `adjusted` keeps as
    much of as it can: by default the tariff, or mid-market if there is none.
    """

    def __init__(
        self, market: Market, span: str = "all", max_gain: float | str = 0.01, prefer: Rule | None = None
    ) -> None:
        check_choice("The horizon", span, SPANS)
        self.market, self.span, self.max_gain = market, span, _part_of_saving(max_gain)
        self.prefer = prefer or own_rule(market)
        self.sharing = market.sharing
        self.cuts, self._labels = _cut(market.intervals.clock, len(market.intervals), span)
        aligned = self.sharing.aligned(self.cuts)
        self._labels = [label for label, size in zip(self._labels, np.diff(aligned), strict=True) if size]
        self.cuts = np.unique(aligned)
        self.savings = sums_between(self.sharing.saving, self.cuts)
        self._judged: dict[str, RuleOverHorizon] = {}

    def rules(self) -> dict[str, Rule]:
        """The rules that are compared by default, by name."""
        rules = own_rule(self.market), self.adjusted, self.best_price, MidMarket(), MarginalPrice(), Equal()
        return {rule.name: rule for rule in (*rules, Shapley()) if rule.suits(self.sharing)}

    def horizon(self, rules: Iterable[Rule] | None = None) -> Horizon:
        """The largest gain under each of these rules, or under the default ones."""
        chosen = list(self.rules().values() if rules is None else rules)
        judged = {}
        with track("Finding the groups that gain most", len(chosen)) as advance:
            for rule in chosen:
                judged[rule.name] = self.judge(rule)
                advance(1)
        return Horizon(
            saving=float(self.savings.sum()),
            rules=judged,
            span=self.span,
            parts=tuple(map(self._part, range(len(self.savings)))),
            shared_kwh=float(self.sharing.shared.sum()),
            exact=all(each.gain == each.gain_found for each in judged.values())
            and len(self.market.members) <= MOST_LISTED,
            worth=by_name(self.market.members, self.sharing.marginal_worth()),
            best_price=next((rule.price for rule in chosen if isinstance(rule, BestPrice)), None),
        )

    def judge(self, rule: Rule) -> RuleOverHorizon:
        if repr(rule) not in self._judged:
            payoffs = rule.payoffs(self.sharing, self.cuts)
            with _one_thread():
                found = [search.largest(paid) for search, paid in zip(self._searches, payoffs, strict=True)]
            worst = max(range(len(found)), key=lambda p: (found[p].lower, found[p].upper))
            gains = np.array([each.upper for each in found])
            gaining, kept = gains > 0, float(self.savings.sum() - payoffs.sum())
            self._judged[repr(rule)] = RuleOverHorizon(
                gain=float(gains.max()),
                gain_found=found[worst].lower,
                group=tuple(self.market.members[i] for i in np.flatnonzero(found[worst].group)),
                earnings=by_name(self.market.members, payoffs.sum(axis=0)),
                part=self._labels[worst],
                gains=tuple(gains.tolist()),
                relative_gain=float((gains[gaining] / self.savings[gaining]).max(initial=0.0))
                if (self.savings[gaining] > 0).all()
                else None,
                kept=kept if abs(kept) > ROUNDING * np.abs(payoffs).sum() else 0.0,
            )
        return self._judged[repr(rule)]

    @cached_property
    def adjusted(self) -> Adjusted:
        """The largest weight whose gain is at most `max_gain` in every part, or else the least gain.

        If the proofs are too loose to show any weight within that, real groups decide.
        """
        marginal = MarginalPrice().payoffs(self.sharing, self.cuts)
        slope = self.prefer.payoffs(self.sharing, self.cuts) - marginal
        with track("Adjusting the price"), _one_thread():
            dial = Dial(self._searches, marginal, slope, WEIGHTS, self._allowed)
            place = dial.largest_proven()
            place = dial.least(nearest=1.0, enough=0.0) if place is None else place
        return Adjusted(self.prefer, float(WEIGHTS[place]))

    def adjustment(self) -> Adjustment:
        rule, sharing = self.adjusted, self.sharing
        gains, prices = np.array(self.judge(rule).gains), rule.prices(sharing)
        means: list[float | None] = [None, None]
        flat = prices is not None and not sharing.has_batteries  # which bring balance, at prices in between
        for scarce in (0, 1):
            rows = (sharing.scarcity == scarce) & (sharing.shared > 0)
            if prices is not None and rows.any():
                means[scarce] = (
                    float(np.average(prices[rows], weights=sharing.shared[rows])) + sharing.terms.margin
                )
                flat &= bool(np.ptp(prices[rows]) <= 1e-9 * np.abs(prices).max())
        within = bool((gains <= self._allowed + ROUNDING * np.abs(self.savings)).all())
        return Adjustment(rule.prefer.name, rule.weight, self.max_gain, within, means[0], means[1], flat)

    @cached_property
    def best_price(self) -> BestPrice:
        """The flat price with the least gain. Of several, it is the one nearest to mid-market."""
        sharing, dial = self.sharing, self._price_dial
        middle = np.average(sharing.mid_prices, weights=sharing.shared) if sharing.shared.any() else 0.0
        close = 0.0 if self._searches[0].exact else _CLOSE * float(np.abs(self.savings).max())
        with track("Finding the best flat price"), _one_thread():
            return BestPrice(float(dial.numbers[dial.least(float(middle) + sharing.terms.margin, close)]))

    def gain_by_price(self) -> tuple[Floats, Floats]:
        """For a figure: flat prices that buyers might pay, and what the worst group found gains at each."""
        dial = self._price_dial
        best = np.searchsorted(dial.numbers, self.best_price.price)
        drawn, searched = (
            np.linspace(0, len(dial.numbers) - 1, count).astype(np.int64)
            for count in (61, 61 if self._searches[0].exact else 7)
        )
        with _one_thread():
            for place in np.unique(searched):
                dial.search(place, rough=True)
        places = np.unique(np.append(drawn, best))
        return dial.numbers[places], dial.floor[places]

    def gain_by_period(self, rule: Rule) -> tuple[Times, Floats]:
        """For a figure: each period's start, and what the rule's worst group over the horizon gains in it."""
        sharing, cuts = self.sharing, self.sharing.by_period
        group = np.isin(self.market.members, self.judge(rule).group).astype(np.float64)
        gains = sums_between(sharing.saving_of(group), cuts) - rule.payoffs(sharing, cuts) @ group
        return self.market.calendar.first, gains

    def _part(self, place: int) -> Part:
        every = self.market.intervals.take(slice(*self.cuts[place : place + 2]))
        first = last = None
        if every.clock is not None:
            meeting = every.taking_part.sum(axis=1) + (every.plant is not None) > 1
            first, last = map(_day, (every.clock[meeting] if meeting.any() else every.clock)[[0, -1]])
        return Part(self._labels[place], first, last, float(self.savings[place]))

    @property
    def _allowed(self) -> Floats:
        return self.max_gain * np.maximum(self.savings, 0.0)

    @cached_property
    def _searches(self) -> list[Search]:
        with track("Valuing the groups"):
            return [self.sharing.search(start, stop) for start, stop in pairwise(self.cuts)]

    @cached_property
    def _price_dial(self) -> Dial:
        sharing = self.sharing
        base, at_one = (Tariff(price).payoffs(sharing, self.cuts) for price in (0.0, 1.0))
        prices = _flat_prices(sharing.pool, sharing.terms.margin)
        return Dial(self._searches, base, at_one - base, prices, np.zeros(len(base)))


def _flat_prices(pool: Pool, margin: float) -> Floats:
    """A few thousand round prices, from what sellers get outside to what buyers pay. Spikes are ignored."""
    if not len(pool):
        return np.array([margin])
    outside = np.concatenate([pool.cost.min(axis=1), pool.worth.max(axis=1)])
    low, high = np.quantile(outside, [0.005, 0.995]) + margin
    digits = 3 - math.floor(math.log10(max(high - low, 1e-9)))
    return np.arange(round(low * 10.0**digits), round(high * 10.0**digits) + 1) / 10.0**digits


def _cut(clock: Times | None, intervals: int, span: str) -> tuple[Ints, list[str]]:
    if span == "all":
        return np.array([0, intervals]), [span]
    if clock is None:
        raise InputError(f"The data have no dates, so they cannot be judged by {span}; give times=.")
    months = clock.astype("datetime64[M]").astype(np.int64) // SPANS[span] * SPANS[span]
    starts, cuts = np.unique(months, return_index=True)
    labels = [
        {"year": f"{1970 + year}", "quarter": f"{1970 + year}-Q{month // 3 + 1}"}.get(
            span, f"{1970 + year}-{month + 1:02}"
        )
        for year, month in zip(*np.divmod(starts, 12), strict=True)
    ]
    return np.append(cuts, intervals), labels


def _part_of_saving(given: float | str) -> float:
    text = str(given).strip().replace(",", ".")
    try:
        part = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        part = math.nan
    if not (0 <= part < 1 or (part == 1 and text.endswith("%"))):
        raise InputError(f"--max-gain is {given}; give a part of the saving, such as 1% or 0.01.")
    return part


def _day(time: np.datetime64) -> str:
    return str(time.astype("datetime64[D]"))


def _one_thread() -> threadpool_limits:
    """The products are small. On a busy machine, threads that wait for each other take ten times as long."""
    return threadpool_limits(1, "blas")
