"""The differences between a saved certificate and one derived again, beyond what rounding explains."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

_PROSE = {"assumptions", "theorem", "rule_sentence"}
# These name samples by position or list agents in order, so they change when a file is sorted.
_POSITIONAL = {"sample_order", "agents", "support", "support_indices", "support_hashes"}
_SINCE_FORMAT_2 = {
    "fractional",
    "block_length",
    "support_indices",
    "support_hashes",
    "rule_settings",
    "parameters",
    "mean_payoffs",
}
_MONEY = {"allocation", "tolerance", "cost_of_stability", "levels", "zeta", "payoff_ranges", "mean_payoffs"}


def compare(saved: Mapping[str, Any], derived: Mapping[str, Any], spread: float = 0.0) -> list[str]:
    """Both are JSON, and the wording of their prose is ignored. `spread` is the grand value's range."""
    same_order = all(saved.get(name) == derived[name] for name in ("sample_order", "agents"))
    skipped = _PROSE | {"format", "fingerprint", "witness"} | (set() if same_order else _POSITIONAL)
    if saved.get("support_indices") is None and saved.get("independent"):
        skipped |= _SINCE_FORMAT_2
    if not same_order:
        saved, derived = _with_sorted_slacks(saved), _with_sorted_slacks(derived)
    rooms = _rooms(derived, spread)
    derived = _with_ties_as_saved(saved, derived)
    found = data_differ(saved.get("fingerprint"), derived["fingerprint"])
    if set(saved["agents"]) != set(derived["agents"]):
        found.append(f"agents: the certificate has {saved['agents']}, the data have {derived['agents']}")
    for name in [each for each in derived if each not in skipped]:
        found += _differences(name, saved.get(name), derived[name], rooms, None, skipped)
    if not found and any(derived["shares"].values()):
        # Shares and fixed parts may trade off against each other, but only so that the payoffs stay.
        found += _differences("average", _average(saved), _average(derived), rooms, None, skipped)
    if not found and saved["risk"] < derived["risk"]:
        found.append(f"risk: the certificate says {saved['risk']}, the data give {derived['risk']}")
    return found


def _rooms(derived: Mapping[str, Any], spread: float) -> dict[str, float]:
    """By how much a figure may differ, where another machine or order of the agents rounds otherwise.

    Shares that barely matter magnify that. The tolerance gets little room.
    """
    rounding, grand = derived["rounding"], abs(derived["mean_grand_value"])
    money, shares, spread = 64 * rounding, 0.0, min(spread or grand, grand)
    if any(derived["shares"].values()):
        shares = min(1e-8 + 16 * money / (spread or 1.0), 1e-4)
    rooms = dict.fromkeys(_MONEY, money) | {"rounding": rounding / 2, "tolerance": 8 * rounding}
    rooms |= {"shares": shares, "allocation": money + shares * grand, "average": money + shares * spread}
    if derived["parameters"]:
        rooms["parameters"] = 1e-4 * max(map(abs, derived["parameters"])) + 1e-9
    if (zeta := derived["zeta"]) and zeta["total"]:
        total = 1e-9 * zeta["total"] + 4 * rounding * zeta["violations"]
        rooms |= {"zeta.total": total, "zeta.share": 2 * total / zeta["total"]}
    return rooms


def _with_ties_as_saved(saved: Mapping[str, Any], derived: Mapping[str, Any]) -> Mapping[str, Any]:
    """A slack within rounding may count as a violation or not. Either way its sample is in the support."""
    if not (saved.get("zeta") and derived["zeta"]):
        return derived
    counts = [each["zeta"]["violations"] for each in (saved, derived)]
    slacks = [s for each in (saved, derived) for own in each["zeta"]["slacks"].values() for s in own]
    if abs(counts[0] - counts[1]) > sum(0 < slack <= 4 * derived["rounding"] for slack in slacks):
        return derived
    return {**derived, "zeta": derived["zeta"] | {"violations": counts[0]}}


def _average(document: Mapping[str, Any]) -> dict[str, float]:
    grand = document["mean_grand_value"]
    return {name: document["allocation"][name] + share * grand for name, share in document["shares"].items()}


def _with_sorted_slacks(document: Mapping[str, Any]) -> Mapping[str, Any]:
    if (zeta := document.get("zeta")) is None:
        return document
    return {
        **document,
        "zeta": zeta | {"slacks": {name: sorted(own) for name, own in zeta["slacks"].items()}},
    }


def data_differ(saved: object, derived: str) -> list[str]:
    return (
        [] if saved == derived else ["fingerprint: these are not the data that the certificate was made from"]
    )


def _differences(
    place: str, saved: Any, derived: Any, rooms: Mapping[str, float], room: float | None, skipped: Set[str]
) -> Iterator[str]:
    """`room` is the absolute difference that rounding explains; with None, 1e-9 of the number."""
    room = rooms.get(place, room)
    if isinstance(saved, dict) and isinstance(derived, dict) and saved.keys() == derived.keys():
        by_agent = all(not isinstance(value, dict | list) for value in derived.values())
        for key in derived:
            if by_agent or key not in skipped:  # an agent may have any name
                yield from _differences(f"{place}.{key}", saved[key], derived[key], rooms, room, skipped)
    elif isinstance(saved, list) and isinstance(derived, list) and len(saved) == len(derived):
        for index, pair in enumerate(zip(saved, derived, strict=True)):
            yield from _differences(f"{place}[{index}]", *pair, rooms, room, skipped)
    elif not _same(saved, derived, room):
        cause = "; was it, or β, changed?" if place == "risk" else ""
        yield f"{place}: the certificate says {saved!s:.80}, the data give {derived!s:.80}{cause}"


def _same(saved: Any, derived: Any, room: float | None) -> bool:
    if type(derived) is float and type(saved) in (float, int):
        return bool(
            abs(saved - derived) <= (1e-9 * abs(derived) if room is None else room + 1e-14 * abs(derived))
        )
    return type(saved) is type(derived) and bool(saved == derived)
