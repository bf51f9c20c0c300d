"""Amounts, dates and groups, as a board reads them."""

from collections.abc import Sequence
from datetime import date
from decimal import ROUND_CEILING, Context, Decimal

from pacore.errors import listing
from pacore.wording import printable

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905

_MOST_NAMED = 12


def money(amount: float, currency: str | None = None) -> str:
    return _with_currency(f"{round(amount, 2) + 0.0:,.2f}", currency)


def money_at_most(bound: float, currency: str | None = None) -> str:
    """Rounded up to the cent."""
    cents = Decimal(repr(float(bound))).quantize(Decimal("0.01"), ROUND_CEILING, Context(prec=400))
    return _with_currency(f"{cents:,}", currency)


def price(per_kwh: float, currency: str | None = None) -> str:
    """To a hundredth of a cent, as prices per kWh are quoted."""
    digits = f"{round(per_kwh, 4) + 0.0:,.4f}"
    return f"{_with_currency(digits.removesuffix('0').removesuffix('0'), currency)} per kWh"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def spoken(day: str) -> str:
    """ "2024-03-01" as "1 March 2024"."""
    when = date.fromisoformat(day[:10])
    return f"{when.day} {MONTHS[when.month - 1]} {when.year}"


def named(group: Sequence[str], everyone: Sequence[str]) -> str:
    """A large group goes by those whom it leaves out, if they are few."""
    inside = set(group)
    others = [name for name in everyone if name not in inside]
    if not others:
        return "all members together"
    if len(others) <= _MOST_NAMED < len(group):
        return printable(f"all but {listing(others, _MOST_NAMED)}")
    return printable(listing(group, _MOST_NAMED))


def _with_currency(amount: str, currency: str | None) -> str:
    return f"{amount} {printable(currency)}" if currency else amount
