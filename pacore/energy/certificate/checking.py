"""`check`: derive a saved energy certificate again from its data, trusting no number in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pacore.arrays import PerAgent
from pacore.audit.outcomes import payout_of
from pacore.certificates import checking
from pacore.certificates.checking import Check, broken_promises
from pacore.certificates.comparing import compare
from pacore.certificates.risk import Bound
from pacore.energy.certificate import future
from pacore.energy.certificate.certifying import certify
from pacore.energy.certificate.rules import FITTED, Blended
from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.evidence import PAID, Evidence
from pacore.energy.market import EXTRAS, METERS, PRICES, Market, Reader, content_hash, market_of, read_keys
from pacore.energy.tariffs import Adjusted
from pacore.errors import InputError, listing
from pacore.files import Readings, ReadOptions, looks_like_number, read_prices
from pacore.games.base import Game
from pacore.wording import percent_at_most

PLANT, BONUS = EXTRAS

_WEIGHT_ROUNDING = 1e-9


@checking.check.register(EnergyCertificate)
def check(certificate: EnergyCertificate, market: Market | Game, *, shares: PerAgent | None = None) -> Check:
    """Certify `market` again with the certificate's options, and compare every figure.

    The user's shares come from the certificate, unless they are given here. `pacore.check` does the same.

    >>> from pacore import energy
    >>> data = energy.synthetic_community(members=4, days=30)
    >>> market = energy.community(data.load, data.pv, 0.30, 0.07, times=data.times)
    >>> energy.check(energy.certify(market), market).passed
    True
    """
    if not isinstance(certificate, EnergyCertificate):
        raise InputError(f"The certificate is a {type(certificate).__name__}; use pacore.check for that.")
    source = market if isinstance(market, Market) else getattr(market, "market", None)
    if not isinstance(source, Market):
        raise InputError(
            "An energy certificate also speaks of dates and prices, which this does not hold. Give the "
            "market that it was made from."
        )
    return _check(certificate, source, shares)


def check_files(document: dict[str, Any], paths: Sequence[Path], options: ReadOptions) -> Check:
    """The same, for the files of the original command. Prices that were numbers may be left out.

    The certificate holds the tariff and the member table, so neither is needed.
    """
    saved = EnergyCertificate.from_dict(document)
    setting = saved.market
    reader = Reader(setting.reading_with(options))
    numbers = [str(path) for path in paths if looks_like_number(str(path)) and not path.exists()]
    files = [path for path in paths if str(path) not in numbers]
    if absent := [path for path in files if not path.exists()]:
        raise InputError(f"Cannot find {listing(absent)}; give the files that the certificate was made from.")
    inputs, spare = _inputs(saved, files, reader)
    if len(spare) > (setting.keys is not None) + 1 or len(numbers) > len(setting.prices):
        raise InputError(f"There are more data than the certificate was made from; {_wanted(saved)}.")
    inputs |= _prices(saved, numbers, reader)
    own_shares = next((path for path in spare if _gives_shares(path, saved, reader)), None)
    table = next((path for path in spare if path != own_shares), None)
    try:
        market = market_of(
            setting.kind, inputs, reader, setting.period, setting.partial_pv, setting.terms, table
        )
        shares = None if own_shares is None else read_keys(own_shares, market.members, reader.options)
    except InputError as error:
        return Check((f"these data give no certificate: {error}",))
    # Options that only settle how a file is read may differ, so long as the readings do not.
    return _check(saved, replace(market, origin=replace(market.origin, reading=setting.reading)), shares)


def _check(saved: EnergyCertificate, market: Market, shares: PerAgent | None) -> Check:
    setting = saved.market
    found = [
        f"{role}: these are not the values that the certificate was made from"
        for role in _roles(setting.kind)
        if setting.data.get(role) != market.origin.data.get(role)
    ]
    found += [
        f"{role}: the certificate was made with {price}, not {market.origin.prices[role]}"
        for role, price in setting.prices.items()
        if market.origin.prices.get(role, price) != price
    ]
    try:
        market = market.for_members(_everyone(saved))
        derived = _again(saved, market, shares, following=saved)
        if saved.rule in FITTED:
            found += _broken_promises(saved, derived, market)
    except InputError as error:
        return Check((*found, f"its options give no certificate on these data: {error}"))
    if saved.fingerprint == derived.fingerprint and saved.sample_order != derived.sample_order:
        found.append("sample_order: it is not that of these data")
    found += compare(saved.to_dict(), _as_made_there(derived, saved).to_dict())
    return Check(tuple(found), derived.assumptions, () if found else _notes(saved, market))


def _again(
    saved: EnergyCertificate, market: Market, shares: PerAgent | None, **changed: Any
) -> EnergyCertificate:
    setting, mixture = saved.market, saved.blend or saved.adjusted
    options: dict[str, Any] = {
        "shares": setting.keys if shares is None else shares,
        "fresh": setting.fresh,
        "independent": saved.independent,
        "gaps": setting.gaps,
        "sampling": saved.sampling,
        "seed": setting.seed or 0,
        "search": setting.search,
        "gain_risk": saved.audit.gain_risk,
    }
    if saved.admission is not None:
        options["applicant"] = saved.admission.applicant
    if mixture is not None and saved.rule in (Blended.name, Adjusted.name):
        options["prefer"] = mixture.prefer
    if saved.horizon is not None and saved.adjusted is not None:
        options |= {"horizon": saved.horizon.span, "max_gain": saved.adjusted.max_gain}
    method, bound = (
        saved.method if saved.rule in FITTED else None,
        Bound.of(saved.bound, saved.bound_settings),
    )
    return certify(
        market, method, saved.rule, saved.beta, bound, saved.requested_tolerance, **options | changed
    )


def _broken_promises(saved: EnergyCertificate, derived: EnergyCertificate, market: Market) -> list[str]:
    """The saved rule's own payments, against the saved tolerance."""
    assert derived.history is not None
    today = market.current()
    periods = Evidence.of(today, saved.beta).market if saved.market.weighed else today
    game = periods.game(derived.market.seed, derived.market.search)
    return broken_promises(payout_of(game, derived.history.rules[saved.rule].payments), saved, derived)


def _as_made_there(derived: EnergyCertificate, saved: EnergyCertificate) -> EnergyCertificate:
    """The hashes are compared by name, and another machine's fits differ in their last digits."""
    backtests = list(derived.backtests)
    for place, (here, there) in enumerate(zip(derived.backtests, saved.backtests, strict=False)):
        if abs(here.tolerance - there.tolerance) <= 8 * derived.rounding:
            backtests[place] = replace(here, tolerance=there.tolerance)
    market, blend = replace(derived.market, data=saved.market.data), derived.blend
    if blend and saved.blend and abs(blend.weight - saved.blend.weight) <= _WEIGHT_ROUNDING:
        blend = replace(blend, weight=saved.blend.weight)  # near 0, a weight is nothing but such digits
    rules = dict(derived.audit.rules)
    if not saved.market.weighed and not derived.audit.exact:
        # The first release searched otherwise, and found other groups beneath the same proven bounds.
        for name in rules.keys() & saved.audit.rules.keys():
            now, then = rules[name], saved.audit.rules[name]
            unstable = replace(now.unstable, at_least=min(then.unstable.at_least, now.unstable.exceeded))
            possible = then.group is None or then.group.gain <= now.largest_gain + derived.rounding
            rules[name] = replace(now, unstable=unstable, group=then.group if possible else now.group)
    return replace(
        derived,
        market=market,
        blend=blend,
        backtests=tuple(backtests),
        audit=replace(derived.audit, rules=rules),
        read=saved.read,
    )


def _notes(saved: EnergyCertificate, market: Market) -> tuple[str, ...]:
    said = [future.headline(saved)] if saved.refuted_by or saved.withheld else []
    if not saved.market.weighed:
        try:
            risk = _again(saved, market, None, independent=False, gaps=PAID).risk
        except InputError:
            risk = 1.0
        said.append("It is of the first format, whose backtests are not repeated.")
        if risk > saved.risk * (1 + 1e-9):
            said.append(
                f"Its risk of {percent_at_most(saved.risk)} takes its {market.period}s to be independent, "
                "evenly spread and harmless where they are missing. Today's rules, which pay for all that, "
                f"give {percent_at_most(risk)}. Certify again."
            )
    return tuple(said)


def _everyone(saved: EnergyCertificate) -> tuple[str, ...]:
    """The horizon also has the members who have left."""
    rules = () if saved.horizon is None else saved.horizon.rules.values()
    return next((tuple(each.earnings) for each in rules), saved.agents)


def _roles(kind: str) -> tuple[str, ...]:
    return (*METERS[kind], *PRICES[kind], *EXTRAS)


def _gives_shares(path: Path, saved: EnergyCertificate, reader: Reader) -> bool:
    with suppress(InputError):
        return saved.market.keys is not None and read_keys(path, _everyone(saved), reader.options) is not None
    return False


def _inputs(saved: EnergyCertificate, files: list[Path], reader: Reader) -> tuple[dict[str, Any], list[Path]]:
    """Each input, and the files left over. A file is known by its readings, or else by its place."""
    kind, hashes = saved.market.kind, saved.market.data
    roles, members = [role for role in _roles(kind) if role in hashes], _everyone(saved)

    @cache
    def read(path: Path, role: str) -> Readings | float:
        if role == PLANT:
            plants = reader.meters(path, role)
            return replace(plants, members=(role,), values=plants.values.sum(axis=1, keepdims=True))
        if role not in METERS[kind]:
            return reader.price(path, role, None if role == BONUS else members)
        try:
            return reader.meters(path, role)
        except InputError:  # a member table had settled which columns are members
            return reader.meters(path, role, members)

    def matches(path: Path, role: str) -> bool:
        with suppress(InputError):
            readings = read(path, role)
            return (
                isinstance(readings, Readings)
                and content_hash(readings, named=role in METERS[kind]) == hashes[role]
            )
        return False

    chosen: dict[str, Path] = {}
    for place, role in enumerate(roles):
        if found := next((path for path in files[place:] + files[:place] if matches(path, role)), None):
            chosen[role] = found
    spare = list(files)
    for path in chosen.values():
        if path in spare:
            spare.remove(path)
    for role in roles:
        if role not in chosen:
            if not spare:
                raise InputError(f"No file gives the certificate's {role} data; {_wanted(saved)}.")
            chosen[role] = spare.pop(0)
    return {role: read(path, role) for role, path in chosen.items()}, spare


def _prices(saved: EnergyCertificate, typed: list[str], reader: Reader) -> dict[str, Any]:
    """The saved numbers, with any other that was typed in place of one that was not."""
    prices: dict[str, Any] = {
        role: saved.market.prices[role] for role in _roles(saved.market.kind) if role in saved.market.prices
    }
    numbers = [read_prices(each, reader.options) for each in typed]
    unmatched = [role for role, price in prices.items() if price not in numbers] or list(prices)
    others = [number for number in numbers if number not in prices.values()]
    return prices | dict(zip(unmatched[::-1], others[::-1], strict=False))


def _wanted(saved: EnergyCertificate) -> str:
    keys = ", and your shares if you wish" if saved.market.keys else ""
    return f"give the files for {listing(list(saved.market.data))}{keys}"
