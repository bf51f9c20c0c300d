"""One page for each member. It is made from her own figures alone, and says nothing of any other member."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from pacore.arrays import Floats, Ints
from pacore.energy.market import Times
from pacore.energy.settlement.bills import KWH_DIGITS, Bills
from pacore.energy.settlement.cents import apportioned, in_words
from pacore.energy.settlement.chart import Chart, Timeline
from pacore.energy.settlement.span import spoken_dates
from pacore.energy.tariffs import Adjusted, MarginalPrice
from pacore.energy.tariffs.pool import sums_between
from pacore.energy.wording import counted, spoken
from pacore.files import duration
from pacore.progress import track
from pacore.wording import printable

_MOST_GAPS = 4  # named by their dates


@dataclass(frozen=True)
class Words:
    group: str
    received: str
    delivered: str
    would_pay: str
    would_get: str
    elsewhere: str


_WORDS = {
    "community": Words(
        "community",
        "Energy you received",
        "Energy you delivered",
        "Outside, you would have paid for the energy you received",
        "Outside, you would have been paid for the energy you delivered",
        "It covers only energy that was shared in the community. Your supplier bills the rest as usual.",
    ),
    "aggregation": Words(
        "aggregation",
        "Shortfall that others covered",
        "Surplus that covered others",
        "Outside, you would have paid a penalty on that shortfall",
        "Outside, you would have paid a penalty on that surplus",
        "It covers only the penalties on forecast errors that cancelled out. The rest is settled as usual.",
    ),
}


@dataclass(frozen=True)
class Line:
    title: str
    cents: int
    kwh: str = ""
    price: str = ""
    average: bool = False  # whether the price varied


@dataclass(frozen=True, eq=False)
class _Trade:
    """Energy that all members received, or delivered, at one kind of time. Arrays are by member."""

    title: str
    sign: int  # 1 if she pays the price
    kwh: Floats
    money: Floats
    varies: bool


def statements(bills: Bills) -> Iterator[tuple[str, str]]:
    """Each billed member's name and page."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    template = Environment(
        loader=PackageLoader("pacore.energy.settlement", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("statement.html")
    ledger, billed = _Ledger(bills), np.flatnonzero(bills.span.billed).tolist()
    with track("Statements", len(billed)) as advance:
        for i in billed:
            yield bills.market.members[i], template.render(ledger.of_member(i), money=in_words)
            advance(1)


class _Ledger:
    """The sums over time that the pages need, for all members at once."""

    def __init__(self, bills: Bills) -> None:
        self.bills, self.market, self.words = bills, bills.market, _WORDS[bills.market.origin.kind]
        sharing, every = self.market.sharing, self.market.intervals
        received, delivered = sharing.received, sharing.delivered
        self.timeline = Timeline.of(bills.span)
        self.over_time = [sums_between(each, self.timeline.cuts) for each in (received, delivered)]
        self.bought = list(self._trades(self.words.received, 1, received))
        self.sold = list(self._trades(self.words.delivered, -1, delivered))
        self.would_pay, self.would_get = (
            np.einsum("ti,ti->i", np.broadcast_to(prices, kwh.shape), kwh)
            for prices, kwh in ((every.buy, received), (every.sell, delivered))
        )
        self.bonus = every.bonus @ received
        traded = sum(each.sign * each.money for each in (*self.bought, *self.sold))
        saved = bills.priced_by.payoffs(sharing, sharing.whole)[0]
        self.battery = saved - (self.would_pay - self.would_get + self.bonus - traded)
        if not self.market.has_batteries:  # her part of the plant sells at the common price, not at her own
            self.would_get, self.battery = self.would_get - self.battery, np.zeros(len(saved))

    def of_member(self, i: int) -> dict[str, object]:
        bills, (received, delivered) = self.bills, (each[:, i] for each in self.over_time)
        return {
            "name": self.market.members[i],
            "dates": str(bills.span),
            "currency": self.market.terms.currency,
            "words": self.words,
            "due": int(bills.due[i]),
            "change": None if bills.trued_up is None else int(bills.change[i]),
            "saving": int(bills.saving[i]),
            "received": _kwh(bills.received[i]),
            "delivered": _kwh(bills.delivered[i]),
            "bill": [*self._energy_lines(i), *self._other_lines(i)],
            "comparison": self._comparison(i),
            "chart": Chart.of(self.timeline, received, delivered)
            if received.any() or delivered.any()
            else None,
            "notices": list(self._notices(i)),
            "notes": list(self._notes(i)),
        }

    def _trades(self, title: str, sign: int, kwh: Floats) -> Iterator[_Trade]:
        sharing = self.market.sharing
        prices = self.bills.priced_by.prices(sharing)
        assert prices is not None
        if sign > 0:
            prices = prices + self.market.terms.margin
        kinds = {"": np.ones(len(kwh), dtype=bool)}
        if self._follows_scarcity:
            times = {" in times of surplus": 0.0, " in times of balance": 0.5, " in times of shortage": 1.0}
            kinds = {when: sharing.scarcity == scarcity for when, scarcity in times.items()}
        for when, rows in kinds.items():
            paid = prices[rows & (sharing.shared > 0)]
            varies = bool(len(paid) and np.ptp(paid) > 1e-9 * np.abs(paid).max())
            yield _Trade(title + when, sign, rows @ kwh, (rows * prices) @ kwh, varies)

    @property
    def _follows_scarcity(self) -> bool:
        rule = self.bills.priced_by
        return isinstance(rule, MarginalPrice) or (isinstance(rule, Adjusted) and rule.weight < 1)

    def _energy_lines(self, i: int) -> list[Line]:
        trades = [each for each in (*self.bought, *self.sold) if each.kwh[i] > 0]
        if not trades:
            return [Line(self.words.received, 0, _kwh(0))]
        wh = np.concatenate(
            [
                apportioned(
                    np.array([each.kwh[i] for each in trades if each.sign == sign]), int(total), KWH_DIGITS
                )
                for sign, total in ((1, self.bills.received[i]), (-1, self.bills.delivered[i]))
            ]
        )
        cents = apportioned(
            np.array([each.sign * each.money[i] for each in trades]), int(self.bills.energy[i])
        )
        return [
            Line(each.title, int(amount), _kwh(energy), _price(each.money[i] / each.kwh[i]), each.varies)
            for each, amount, energy in zip(trades, cents, wh, strict=True)
        ]

    def _other_lines(self, i: int) -> Iterator[Line]:
        bills = self.bills
        if bills.priced_by is not bills.rule:
            yield Line("Adjustment to your share of the saving", int(bills.adjustment[i] - bills.change[i]))
        if bills.trued_up is not None:
            yield Line("Adjustment from the true-up", int(bills.change[i]))
        if self.market.terms.fee:
            days = f" for {counted(int(bills.span.days_of[i]), 'day')}" if bills.span.dates else ""
            yield Line(f"Fee{days}, at {self.market.terms.fee:,.2f} a year", int(bills.fee[i]))

    def _comparison(self, i: int) -> list[Line]:
        """Lines that add up to her saving."""
        parts = {
            self.words.would_pay: self.would_pay[i],
            self.words.would_get: -self.would_get[i],
            "Inside, you earn a bonus on shared energy, apart from this bill": self.bonus[i],
            "Inside, batteries change your dealings with the grid": self.battery[i],
        }
        parts = {title: each for title, each in parts.items() if abs(each) > 1e-6} or {
            self.words.would_pay: 0.0
        }
        due = int(self.bills.due[i])
        cents = apportioned(np.array(list(parts.values())), int(self.bills.saving[i]) + due)
        total = Line(f"Inside, you {'are paid' if due < 0 else 'pay'} the total above", -due)
        return [*map(Line, parts, cents.tolist()), total]

    def _notices(self, i: int) -> Iterator[str]:
        span, member = self.bills.span, self.market.roster[i]
        first, last = map(str, span.dates or ("", ""))
        if member.joined and member.joined > first:
            yield f"You joined on {spoken(member.joined)}, and are billed from that day."
        if member.left and member.left <= last:
            yield f"Your last day as a member was {spoken(member.left)}."
        if count := int(span.missing[i]):
            length = duration(self.market.origin.interval_seconds or 0)
            yield (
                f"Your meter reading is missing for {counted(count, 'interval')} of {length}: "
                f"{_runs(span.missing_times(i))}. In that time you received and delivered nothing here."
            )

    def _notes(self, i: int) -> Iterator[str]:
        bills, member = self.bills, self.market.roster[i]
        if self._follows_scarcity:
            yield (
                f"In times of surplus the {self.words.group} has more energy than it needs, and in times of "
                "shortage it has less. The price follows that."
            )
        if bills.priced_by is not bills.rule:
            yield "The agreed rule gives you a share of the saving. The adjustment sees that you get it."
        if bills.trued_up is not None:
            yield "The true-up sets the prices of this whole time again, now that its readings are known."
        if member.owns:
            yield f"Your energy includes that of your {100 * member.owns:.4g}% of the community's assets."
        if self.market.has_batteries:
            yield "Batteries are billed as if they had been run with perfect foresight."


def _shown(value: object) -> str:
    if isinstance(value, Markup):  # a part of the template itself
        return value
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))


def _kwh(wh: int | Ints) -> str:
    return f"{wh / 10**KWH_DIGITS:,.{KWH_DIGITS}f}"


def _price(price: float) -> str:
    """With digits enough to check the amount by, and never fewer than cents."""
    whole, _, decimals = f"{round(price, 6) + 0.0:,.6f}".partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}"


def _runs(times: Times) -> str:
    """The days of these times, such as "3 to 5 March 2024, 9 March 2024"."""
    days = np.unique(times.astype("datetime64[D]"))
    runs: Sequence[Times] = np.split(days, np.flatnonzero(np.diff(days) > np.timedelta64(1, "D")) + 1)
    named = ", ".join(spoken_dates(run[0], run[-1]) for run in runs[:_MOST_GAPS])
    later = sum(map(len, runs[_MOST_GAPS:]))
    return f"{named} and {counted(later, 'later day')}" if later else named
