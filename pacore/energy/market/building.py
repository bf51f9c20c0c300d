"""The two markets. What differs is a member's net position, and what a kWh costs her outside."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from pacore.energy.market.inputs import Meters, Price, Reader
from pacore.energy.market.joining import intervals_of, read_inputs
from pacore.energy.market.members import MemberTable, is_table
from pacore.energy.market.model import METERS, PERIODS, PRICES, Market, Origin
from pacore.energy.market.plausibility import check_prices
from pacore.energy.market.terms import PRO_RATA, Terms
from pacore.errors import InputError, check_choice, listing
from pacore.files import DEFAULTS, ReadOptions, looks_like_number, name_key, read_prices
from pacore.saving import FilePath

Members = Iterable[str] | FilePath | Mapping[str, Mapping[str, Any]]  # or a frame

_NO_TERMS = Terms()


def community(
    load: Meters,
    pv: Meters | None,
    buy: Price,
    sell: Price,
    *,
    price: float | str | None = None,
    producer_price: float | str | None = None,
    bonus: Price | None = None,
    fee: float | str = 0.0,
    allocation: str = PRO_RATA,
    members: Members | None = None,
    plant: Meters | None = None,
    currency: str | None = None,
    period: str = "day",
    partial_pv: bool = False,
    times: ArrayLike | None = None,
    options: ReadOptions = DEFAULTS,
) -> Market:
    """Members who share energy, which they would otherwise buy at `buy` and sell at `sell`.

    - Meters are files, frames with times and a column per member, arrays of (intervals, members) with
      `times`, or undated arrays of (periods, intervals, members).
    - `buy` and `sell` are each a number, a file, a series over time, a mapping of members to numbers, or a
      table shaped like the meters.
    - Inside, buyers pay `price` and sellers get `producer_price`. A shared kWh earns its buyer `bonus`.
      Each member pays `fee` per year.
    - `allocation`: "pro-rata", "static" or "merit".
    - `members`: the names of the arrays' columns, or the member table as a file, a frame or a mapping.
    - `plant`: what the community's own plant generates.
    - `partial_pv` says that members who are absent from the PV file generate nothing.
    """
    inputs = {"load": load, "pv": pv, "buy": buy, "sell": sell, "plant": plant, "bonus": bonus}
    terms = Terms(
        allocation,
        amount_of(price, "price", options),
        amount_of(producer_price, "producer-price", options),
        amount_of(fee, "fee", options) or 0.0,
        currency,
    )
    return market_of("community", inputs, Reader(options, times), period, partial_pv, terms, members)


def aggregation(
    actual: Meters,
    forecast: Meters,
    shortfall: Price,
    surplus: Price,
    *,
    fee: float | str = 0.0,
    allocation: str = PRO_RATA,
    members: Members | None = None,
    currency: str | None = None,
    period: str = "day",
    times: ArrayLike | None = None,
    options: ReadOptions = DEFAULTS,
) -> Market:
    """Producers who net each other's forecast errors, saving both penalties. Inputs are as in `community`."""
    inputs = {"actual": actual, "forecast": forecast, "shortfall": shortfall, "surplus": surplus}
    terms = Terms(allocation, fee=amount_of(fee, "fee", options) or 0.0, currency=currency)
    return market_of("aggregation", inputs, Reader(options, times), period, terms=terms, members=members)


def market_of(
    kind: str,
    inputs: Mapping[str, Meters | Price | None],
    reader: Reader,
    period: str,
    partial_pv: bool = False,
    terms: Terms = _NO_TERMS,
    members: Members | None = None,
) -> Market:
    """`inputs` are named as the command's options. A member table replaces the one that `terms` hold."""
    check_choice("The period", period, PERIODS)
    given = {role: each for role, each in inputs.items() if each is not None}
    if absent := [role for role in (*METERS[kind], *PRICES[kind]) if role not in given and role != "pv"]:
        raise InputError(f"The {kind} needs {listing([f'--{role}' for role in absent])}; give each.")
    table = MemberTable.read(members, reader.options) if is_table(members) else None
    if members is not None:
        reader = replace(reader, members=tuple(map(str, members)) if table is None else table.people)  # type: ignore[arg-type]

    origin = Origin(kind, period, {}, {}, bool(partial_pv) and "pv" in given, reading=reader.options)
    # A table may list only those who differ from the rest. A bare list of names says who the members are.
    read = read_inputs(origin, given, reader, only_listed=table is None or table.only_names)
    if table is not None:
        terms = table.terms(terms, read.members, read.clock)
    elif unknown := [n for n in reader.members or () if name_key(n) not in set(map(name_key, read.members))]:
        raise InputError(f"The data have no member {listing(unknown)}; use the same names in members=.")
    if len(read.members) < 2:
        raise InputError(
            f"The data have one member ({read.members[0]}), who has nobody to net with. Give a column per "
            "member, or a folder with one export per member."
        )
    _check_assets(kind, terms, "plant" in given, read.origin.interval_seconds)
    intervals = intervals_of(read, terms.roster(read.members))
    market = Market(
        replace(read.origin, terms=terms),
        read.members,
        intervals,
        read.calendar,
        read.extents,
        read=read.read,
    )
    check_prices(market)
    return market


def amount_of(given: float | str | None, name: str, options: ReadOptions) -> float | None:
    if given is None:
        return None
    if not looks_like_number(str(given).strip()):
        raise InputError(f"--{name} is {given}; give one finite number, such as 0.15.")
    amount = read_prices(given, options, name)
    assert isinstance(amount, float)
    return amount


def _check_assets(kind: str, terms: Terms, plant: bool, interval_seconds: int | None) -> None:
    known = terms.members.values()
    batteries = terms.battery is not None or any(member.battery for member in known)
    if kind != "community" and (batteries or any((m.buy, m.sell, m.owns) != (None,) * 3 for m in known)):
        raise InputError(
            "An aggregation's member table takes member, key, joined and left; take the other columns out. "
            "Give members their own penalties in the files of --shortfall and --surplus."
        )
    if any(member.owns for member in known) and not plant and terms.battery is None:
        raise InputError("The member table says who owns the plant; give its readings too, with --plant.")
    if batteries and interval_seconds is None:
        raise InputError("A battery's power needs the length of an interval; give times=.")
