"""What a community has agreed: its tariff, how energy is allocated, and what is known of each member."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from pacore.arrays import MAX_VALUE, Bools
from pacore.energy.market.intervals import Times
from pacore.errors import InputError, check_choice
from pacore.files import matching_key

PRO_RATA, STATIC, MERIT = ALLOCATIONS = ("pro-rata", "static", "merit")


@dataclass(frozen=True)
class Battery:
    kwh: float
    kw: float
    efficiency: float  # of a round trip

    def __post_init__(self) -> None:
        if not (0 < self.kwh <= MAX_VALUE and 0 < self.kw <= MAX_VALUE and 0 < self.efficiency <= 1):
            raise InputError(f"{self} needs a positive size and power, and an efficiency up to 1.")


@dataclass(frozen=True)
class Member:
    """One row of the member table. None stands for the common value."""

    buy: float | None = None
    sell: float | None = None
    key: float | None = None  # her part of the supply, under static allocation
    owns: float | None = None  # her part of the community's plant and battery
    joined: str | None = None  # her first day, such as "2024-03-01"
    left: str | None = None  # her last day
    battery: Battery | None = None

    def __post_init__(self) -> None:
        """A saved file may hold anything. The table's reader has better messages, with the place."""
        for day in filter(None, (self.joined, self.left)):
            date.fromisoformat(day)
        if not all(0 <= part <= 1 + 1e-9 for part in filter(None, (self.key, self.owns))):
            raise InputError("A member's key and her part of the plant must lie between 0 and 1.")


@dataclass(frozen=True)
class Terms:
    """Buyers pay `price` per kWh and sellers get `producer_price`. `fee` is per member and year."""

    allocation: str = PRO_RATA
    price: float | None = None
    producer_price: float | None = None  # `price`, unless given
    fee: float = 0.0
    currency: str | None = None
    members: dict[str, Member] = field(default_factory=dict)  # those of whom anything is known
    battery: Battery | None = None  # the community's own

    def __post_init__(self) -> None:
        check_choice("The allocation", self.allocation, ALLOCATIONS)
        for name in ("price", "producer_price", "fee"):
            if (amount := getattr(self, name)) is not None and not math.fabs(amount) <= MAX_VALUE:
                raise InputError(f"--{name.replace('_', '-')} is {amount}; give a finite number.")
        if self.fee < 0:
            raise InputError(f"--fee is {self.fee:g}; give what each member pays per year, 0 or more.")
        if self.price is None and self.producer_price is not None:
            raise InputError("--producer-price is what sellers get; also give what buyers pay, with --price.")
        if self.margin < 0:
            raise InputError(
                f"Sellers would get {self.producer_price:g} per kWh and buyers pay only {self.price:g}. "
                "Check the order of --price and --producer-price; give an incentive with --bonus."
            )

    @property
    def margin(self) -> float:
        """What the community keeps of each shared kWh."""
        return 0.0 if self.price is None or self.producer_price is None else self.price - self.producer_price

    def roster(self, names: Sequence[str]) -> tuple[Member, ...]:
        """What is known of each of these members."""
        key = matching_key(names)
        known = {key(name): member for name, member in self.members.items()}
        return tuple(known.get(key(name), Member()) for name in names)


def enrolled_on(times: Times, roster: Sequence[Member]) -> Bools:
    """Whether each member has joined and has not left at each local time, as (times, members)."""
    joined = np.array([member.joined or "0001-01-01" for member in roster], dtype="datetime64[D]")
    left = np.array([member.left or "9999-01-01" for member in roster], dtype="datetime64[D]")
    days = times.astype("datetime64[D]")[:, None]
    return (joined <= days) & (days <= left)
