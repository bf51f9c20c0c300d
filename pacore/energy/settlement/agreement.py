"""A market on the terms that a certificate was issued for, and what has changed since."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pacore.energy.certificate import EnergyCertificate
from pacore.energy.market import METERS, PRICES, Market, Member, Origin, Terms
from pacore.energy.settlement.span import Span
from pacore.energy.tariffs import Adjusted, GivenShares, Rule
from pacore.errors import InputError, argument, listing
from pacore.files import duration, matching_key, name_key

_AGREED = ("price", "producer_price", "allocation")  # the rule means nothing under others
_OWN = ("buy", "sell", "key", "owns", "battery")
_NEEDED = {
    "pv": "load and generation; give the generation too",
    "plant": "the community's plant; give its readings too",
    "bonus": "a bonus; give it, or 0 if it has ended",
}


def as_agreed(market: Market, certificate: EnergyCertificate, fee: float | None = None) -> Market:
    """The market with the saved terms for those that it leaves open, and the saved members first."""
    saved, given = certificate.market, market.origin
    if (saved.kind, saved.period) != (given.kind, given.period):
        raise InputError(
            f"The certificate is for a {saved.kind} by {saved.period}, and the data are a {given.kind} by "
            f"{given.period}; give the same kind of data."
        )
    for role, wish in _NEEDED.items():
        if (role in saved.data or saved.prices.get(role)) and role not in given.data | given.prices:
            raise InputError(f"The rule was fitted on {wish}, with --{role}.")
    stated = {name: getattr(given.terms, name) for name in _AGREED}
    check_agreed(saved.terms, {name: each for name, each in stated.items() if each != getattr(Terms(), name)})
    terms = replace(
        given.terms,
        **{name: getattr(saved.terms, name) for name in _AGREED},
        fee=(given.terms.fee or saved.terms.fee) if fee is None else fee,
        currency=given.terms.currency or saved.terms.currency,
    )
    if terms != given.terms:
        market = replace(market, origin=replace(given, terms=terms))
    _check_table(saved.terms, market)
    _check_generation(certificate, market)
    key = matching_key(certificate.agents)
    present, certified = set(map(key, market.members)), set(map(key, certificate.agents))
    stayed = [name for name in certificate.agents if key(name) in present]
    if not stayed:
        raise InputError(
            f"The members of the certificate ({listing(certificate.agents, 3)}) and of the data "
            f"({listing(market.members, 3)}) differ in every name; give this community's files."
        )
    return market.only([*stayed, *(name for name in market.members if key(name) not in certified)])


def metered(certificate: EnergyCertificate) -> dict[str, Sequence[str]]:
    """Who had readings in each meter file when the rule was saved, as far as that is known."""
    saved, read = certificate.market, certificate.read or {}
    return {
        role: read.get(role, {}).get("members", ())
        if role == "pv" and saved.partial_pv
        else certificate.agents
        for role in METERS[saved.kind]
        if role in saved.data
    }


def _check_generation(certificate: EnergyCertificate, market: Market) -> None:
    """Where members may be absent from the PV file, a forgotten export would bill a producer as a buyer."""
    if "pv" in market.read:
        lacking = set(map(name_key, market.members)) - set(map(name_key, market.read["pv"]["members"]))
        if lost := [name for name in metered(certificate).get("pv", ()) if name_key(name) in lacking]:
            raise InputError(
                f"The rule was saved with generation for {listing(lost)}, and the PV file has none. Add the "
                "readings, or zeros if the panels are gone."
            )


def check_agreed(saved: Terms, stated: dict[str, object]) -> None:
    """Refuse a price or an allocation other than the saved one."""
    agreed = vars(saved) | {"producer_price": saved.price if not saved.margin else saved.producer_price}
    for name, value in stated.items():
        if value != agreed[name]:
            was = f"no {argument(name)}" if agreed[name] is None else argument(name, agreed[name])
            raise InputError(
                f"The rule was saved with {was}, not {argument(name, value)}. Leave that out to bill by the "
                "saved rule, or save a new one with `pacore community`."
            )


def _check_table(saved: Terms, market: Market) -> None:
    """A new member table replaces the saved one, and must not lose by oversight what that one knew."""
    then, now = saved.roster(market.members), market.roster
    lost = [
        f"each member's {column}"
        for column in _OWN
        if any(getattr(m, column) is not None for m in then) and all(getattr(m, column) is None for m in now)
    ]
    if saved.battery is not None and market.terms.battery is None:
        lost.append("the community's battery")
    if (clock := market.intervals.clock) is not None:
        first, last = (str(time)[:10] for time in clock[[0, -1]])
        lost += [
            f"the dates of {name}"
            for name, old, new in zip(market.members, then, now, strict=True)
            if not (new.joined or new.left) and ((old.joined or first) > first or (old.left or last) < last)
        ]
    if lost:
        raise InputError(
            f"The rule was saved with {listing(lost)}, which these data lack. Give the whole member table, "
            f"with {argument('members')}."
        )


def check_shares(rule: Rule, span: Span) -> None:
    """Fixed shares serve only those whom they name, and nobody's goes to the others by oversight."""
    if isinstance(rule, Adjusted):
        check_shares(rule.prefer, span)
    if not isinstance(rule, GivenShares):
        return
    market, key = span.market, matching_key(list(rule.shares))
    named = set(map(key, rule.shares))
    if new := [
        n for n, billed in zip(market.members, span.billed, strict=True) if billed and key(n) not in named
    ]:
        raise InputError(
            f"The members of the certificate and of the data differ in {listing(new)}, and the saved rule "
            "pays fixed shares to its own members only. Correct the name if it is misspelt, or bill other "
            "dates. Otherwise certify again: with the new members, or with a rule that sets prices, such as "
            "--rule adjusted."
        )
    if absent := unaccounted(tuple(rule.shares), span):
        raise InputError(
            f"The members of the certificate and of the data differ in {listing(absent)}, whose share would "
            f"go to the others. Add the readings, or give the last day under left in {argument('members')}."
        )


def unaccounted(certified: tuple[str, ...], span: Span) -> list[str]:
    """The certified members who are not in the data, although no date says that they have left."""
    market, key = span.market, matching_key(certified)
    present = set(map(key, market.members))
    first, last = map(str, span.dates or ("", "9999"))
    return [
        name
        for name, member in zip(certified, market.terms.roster(certified), strict=True)
        if key(name) not in present and (member.left or last) >= first and (member.joined or first) <= last
    ]


def changes(certificate: EnergyCertificate, span: Span) -> tuple[str, ...]:
    """How the billed market differs from the one that the promise is about."""
    market, saved, given = span.market, certificate.market, span.market.origin

    def price(origin: Origin, role: str) -> str:
        return "a series" if role in origin.data else f"{origin.prices.get(role, 0):.12g}"

    found = [
        f"the {role}{'' if role == 'bonus' else ' price'} is {price(given, role)}, not {price(saved, role)}"
        for role in (*PRICES[saved.kind], "bonus")
        if price(given, role) != price(saved, role)
    ]
    for role, what in (("pv", "a PV file"), ("plant", "a plant")):
        if role in given.data and role not in saved.data:
            found.append(f"the rule was fitted without {what}")
    if (now := given.interval_seconds) and (then := saved.interval_seconds) and now != then:
        found.append(f"readings are netted every {duration(now)}, not every {duration(then)}")

    enrolled = market.intervals.enrolled
    ever, always = (np.broadcast_to(each, len(market.members)) for each in (enrolled.any(0), enrolled.all(0)))
    certified, throughout = set(certificate.agents), set(compress(market.members, always))
    if new := [name for name in compress(market.members, ever) if name not in certified]:
        found.append(f"the certified members do not include {listing(new)}")
    if gone := [name for name in certificate.agents if name not in throughout]:
        found.append(f"{listing(gone)} did not belong to it throughout")
    rosters = (map(_undated, each.terms.roster(certificate.agents)) for each in (saved, given))
    pairs = zip(certificate.agents, *rosters, strict=True)
    if altered := [name for name, old, new in pairs if old != new and name in throughout]:
        found.append(f"the member table has other figures for {listing(altered)}")
    if given.terms.battery != saved.terms.battery:
        found.append("the community's battery is another")
    return tuple(found)


def _undated(member: Member) -> Member:
    return replace(member, joined=None, left=None)
