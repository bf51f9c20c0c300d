"""`check`: derive a saved energy certificate again from its data, trusting no number in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pacore.arrays import Floats, PerAgent
from pacore.certificates.checking import Check, broken_promises, compare
from pacore.energy.audit import observed
from pacore.energy.certificate import EnergyCertificate
from pacore.energy.certifying import certify
from pacore.energy.design import forgiven
from pacore.energy.market import METERS, PRICES, Market, Reader, content_hash, market_of, read_keys
from pacore.energy.netting import NettingGame
from pacore.energy.outcomes import Outcomes
from pacore.energy.rules import payout_of
from pacore.energy.settlement import saved_payoffs
from pacore.errors import InputError, listing
from pacore.files import Readings, ReadOptions, looks_like_number, read_prices


def check(certificate: EnergyCertificate, market: Market, *, keys: PerAgent | None = None) -> Check:
    """Certify `market` again with the certificate's options, and compare every figure.

    The user's keys are taken from the certificate, unless they are given here.
    """
    return _check(certificate, certificate.to_dict(), market, keys)


def check_files(document: dict[str, Any], paths: Sequence[Path], options: ReadOptions) -> Check:
    """The same, for the files of the original command. Prices that were numbers may be left out."""
    saved = EnergyCertificate.from_dict(document)
    reader = Reader(saved.market.reading_with(options))
    numbers = [str(path) for path in paths if looks_like_number(str(path)) and not path.exists()]
    files = [path for path in paths if str(path) not in numbers]
    if absent := [path for path in files if not path.exists()]:
        raise InputError(f"Cannot find {listing(absent)}; give the files that the certificate was made from.")
    inputs, spare = _inputs(saved, files, reader)
    if len(spare) > (saved.market.keys is not None) or len(numbers) > len(saved.market.prices):
        raise InputError(f"There are more data than the certificate was made from; {_wanted(saved)}.")
    prices = _prices(saved, numbers, reader)
    try:
        market = market_of(
            saved.market.kind, inputs | prices, reader, saved.market.period, saved.market.partial_pv
        )
        keys = read_keys(spare[0], market.members, reader.options) if spare else None
    except InputError as error:
        return Check((f"these data give no certificate: {error}",))
    # Options that only settle how a file is read may differ, so long as the readings do not.
    return _check(
        saved, document, replace(market, origin=replace(market.origin, reading=saved.market.reading)), keys
    )


def _check(
    saved: EnergyCertificate, document: dict[str, Any], market: Market, keys: PerAgent | None
) -> Check:
    setting = saved.market
    changed = [
        f"{role}: these are not the values that the certificate was made from"
        for role in (*METERS[setting.kind], *PRICES[setting.kind])
        if setting.data.get(role) != market.origin.data.get(role)
    ]
    changed += [
        f"{role}: the certificate was made with {price}, not {market.origin.prices[role]}"
        for role, price in setting.prices.items()
        if market.origin.prices.get(role, price) != price
    ]
    try:
        market = market.for_members(saved.agents)
        derived = certify(
            market,
            saved.method,
            saved.rule,
            saved.beta,
            saved.bound,
            saved.requested_tolerance,
            prefer=None if saved.blend is None else saved.blend.prefer,
            sampling=saved.sampling,
            seed=setting.seed or 0,
            keys=setting.keys if keys is None else keys,
            fresh=setting.fresh,
            search=setting.search,
            gain_risk=saved.audit.gain_risk,
        )
    except InputError as error:
        return Check((*changed, f"its options give no certificate on these data: {error}"))
    # The hashes are compared above, by name.
    derived = replace(derived, market=replace(derived.market, data=setting.data))
    if saved.fingerprint == derived.fingerprint and saved.sample_order != derived.sample_order:
        changed.append("sample_order: it is not that of these data")
    try:
        game = market.game(search=setting.search)
        paid = saved_payoffs(saved, market, game)
    except InputError as error:
        return Check((*changed, *compare(document, derived.to_dict()), str(error)))
    found = changed + compare(document, _as_rounded_there(derived, saved, game, paid).to_dict())
    if derived.market.seed is not None:
        game = market.game(derived.market.seed, setting.search)
    found += broken_promises(payout_of(game, paid), saved, derived)
    return Check(tuple(found), derived.assumptions)


def _as_rounded_there(
    derived: EnergyCertificate, saved: EnergyCertificate, game: NettingGame, paid: Floats
) -> EnergyCertificate:
    """Another machine's fit differs in its last digits, so the saved rule is audited on its own payoffs."""
    own = observed(game, Outcomes.of(game, paid, forgiven(derived)), derived.audit.tolerance)
    backtests = list(derived.backtests)
    for place, (here, there) in enumerate(zip(derived.backtests, saved.backtests, strict=False)):
        if abs(here.tolerance - there.tolerance) <= derived.rounding:
            backtests[place] = replace(here, tolerance=there.tolerance)
    audit = replace(derived.audit, rules=derived.audit.rules | {derived.rule: own})
    return replace(derived, audit=audit, backtests=tuple(backtests))


def _inputs(saved: EnergyCertificate, files: list[Path], reader: Reader) -> tuple[dict[str, Any], list[Path]]:
    """Each input, and the files left over. A file is known by its readings, or else by its place."""
    kind, hashes = saved.market.kind, saved.market.data
    roles = [role for role in (*METERS[kind], *PRICES[kind]) if role in hashes]

    @cache
    def read(path: Path, role: str) -> Readings | float:
        return reader.meters(path, role) if role in METERS[kind] else reader.price(path, role)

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
        role: saved.market.prices[role] for role in PRICES[saved.market.kind] if role in saved.market.prices
    }
    numbers = [read_prices(each, reader.options) for each in typed]
    unmatched = [role for role, price in prices.items() if price not in numbers] or list(prices)
    others = [number for number in numbers if number not in prices.values()]
    return prices | dict(zip(unmatched[::-1], others[::-1], strict=False))


def _wanted(saved: EnergyCertificate) -> str:
    keys = ", and keys if you wish" if saved.market.keys else ""
    return f"give the files for {listing(list(saved.market.data))}{keys}"
