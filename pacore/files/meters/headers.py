"""What the column names of meter and price files mean."""

import re
from functools import lru_cache

from pacore.files.names import words
from pacore.files.options import UNITS


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STARTS = _set("start starts starting begin beginning from beginn von ab anfang debut inicio desde van")
_ENDS = _set("end ends ending until ende bis fin hasta")
TIMES = _set(
    "timestamp time datetime date stamp ts datum zeit uhrzeit zeitstempel zeitpunkt fecha hora heure hour "
    "stunde ora data tijd horodate messzeitpunkt ablesezeitpunkt interval period day"
)
# Grid operators who use these names stamp a reading when it is taken, at the end of its interval.
TAKEN_AT = _set("horodate messzeitpunkt ablesezeitpunkt")
HOURS = _set("hour hora heure stunde ora hr he hourending")

MEMBERS = _set(
    "member membername memberid name agent participant household home house customer building site farm "
    "producer prosumer user mitglied teilnehmer haushalt"
)
METER_IDS = _set("meter meterid meternumber id customerid cups mpan ean prm pod nmi zahlpunkt zaehlpunkt")

_QUANTITIES = {
    "load": _set(
        "load consumption consumed usage demand import imported verbrauch bezug netzbezug consommation "
        "consumo verbruik afname"
    ),
    "pv": _set(
        "pv solar generation generated production produced export exported feed einspeisung erzeugung "
        "injection generacion produccion teruglevering opwek output actual"
    ),
    "forecast": _set("forecast prognose predicted"),
    "buy": _set("buy buying purchase retail"),
    "sell": _set("sell selling sale"),
    "shortfall": _set("shortfall"),
    "surplus": _set("surplus"),
    "derived": _set("net restnetzbezug eigendeckung ideeller"),
    "value": _set(
        "value values reading energy power messwert wert menge leistung valeur valor price preis prix"
    ),
}
_FILLERS = _set(
    "total gesamt hochtarif niedertarif in per active electricity electric grid interval mean average anteil "
    "erneuerb energie de wh kwh mwh w kw mw eur usd gbp chf ct cent cents"
)
_REGISTERS = _set("zaehlerstand zahlerstand register cumulative meterstand")
_DATE_PARTS = _set(
    "year quarter month week weekday day hour minute "
    "jahr quartal monat woche kalenderwoche wochentag tag stunde"
)
_COUNTERS = _set("index row nr no lfd zeile")
# Any number fits these names, and nobody bears them.
_MEASURES = _set("temperature temperatur voltage spannung cost costs kosten duration kvarh kvar")
_PRICES = _set("price prices preis strompreis prix precio prijs tariff tarif spot")
_REMARKS = (
    _set("status quality qualitat qualitaet flag note notes comment comments remark remarks unit units")
    | _set("einheit uom metodo timezone")
    | _DATE_PARTS
    | _COUNTERS
    | _MEASURES
)
_ROLES = {"load": ("load",), "pv": ("pv",), "actual": ("pv",), "buy": ("buy", "load"), "sell": ("sell", "pv")}

_UNIT = re.compile(
    r"\s*[(\[]\s*(?:in )?([km]?wh?)\s*[)\]]|(?:(?<!\d)[\s_/-]+(?:in\s+)?|(?<=\d)_)([km]?wh|[km]w)$",
    re.IGNORECASE,
)
# A unit that follows a number, as in "5 kW roof", describes the plant and not the readings.
_MENTION = re.compile(r"(?<![^\W_])(?<!\d )([km]?wh?)(?![^\W_])", re.IGNORECASE)
# In brackets or last, and not after a number: "Flat 1° C" and "Anna (50 %)" are members.
_OTHER_UNIT = re.compile(
    r"(?:[(\[_]|(?<!\d) |^)(?:° ?[cf]|℃|%|[€$£]|m³|m/s|k?wh?/m[²2]|k?varh?"
    r"|(?:[€$£¢]|eur\w?|usd|gbp|chf|ct|cents?|c|p|rp)(?: ?/ ?|[ _]per[ _])[km]wh)(?:[)\]]|$)"
    r"|[(\[_](?:in )?(?:eur|usd|gbp|chf|hz|m3|degc)(?:[)\]]|$)",
    re.IGNORECASE,
)
_CANONICAL = {unit.lower(): unit for unit in UNITS}


def _joined(text: str) -> str:
    """With "K Wh" as one word, so that it is not taken for Wh."""
    return re.sub(r"(?i)(?<![^\W_])([km])[ _](?=wh?(?![^\W_]))", r"\1", text)


def split_unit(title: str) -> tuple[str, str | None]:
    """A member's name and unit, such as "home 1" and "kWh" for "home 1 (kWh)"."""
    title = _joined(title)
    if (match := _UNIT.search(title)) is None:
        return title, None
    rest = title[: match.start()] + title[match.end() :]
    return rest.strip(), _CANONICAL[match[match.lastindex or 0].lower()]


def units_in(text: str) -> set[str]:
    """The units that a text mentions, where it is no member's name."""
    if (unit := split_unit(text)[1]) is not None:
        return {unit}
    return {_CANONICAL[unit.lower()] for unit in _MENTION.findall(_joined(text))}


@lru_cache(1024)  # each name is asked several questions in a row
def _vocabulary(title: str) -> frozenset[str]:
    """A name's words, without register codes such as 1.8.0 and steps such as 15 min."""
    return frozenset(words(re.sub(r"\d\.8\.\d|\d+ ?min\w*", "", _joined(title))))


def quantity(title: str) -> str | None:
    """What a column measures, or None if its name could be a member's."""
    found = _vocabulary(title)
    if found & _REGISTERS:
        return "register"
    if not found or not found <= _FILLERS.union(*_QUANTITIES.values()):
        return None
    unit = "value" if found & {*_CANONICAL, "energie"} else None
    return next((name for name, known in _QUANTITIES.items() if found & known), unit)


def quantities_for(role: str | None) -> tuple[str, ...]:
    return () if role is None else _ROLES.get(role, (role,))


def is_remark(title: str) -> bool:
    """Whether a name has a word such as status or note, as a member's name also may."""
    return bool(_REMARKS & _vocabulary(title))


def is_only_remark(title: str) -> bool:
    """True of "Status" and "Total cost", but not of a member named "Unit 4"."""
    return is_remark(title) and _vocabulary(title) <= _REMARKS | _FILLERS | {"of", "obtencion"}


def _only(title: str, names: frozenset[str], beside: frozenset[str] = frozenset()) -> bool:
    found = _vocabulary(title)
    return bool(found & names) and found <= names | beside


def is_other_quantity(title: str) -> bool:
    """True of "Temp (°C)", "Spot ct/kWh" and "Total cost"."""
    bare = re.sub(r"[(\[][vc][)\]]", "", title, flags=re.IGNORECASE)
    return bool(_OTHER_UNIT.search(title)) or _only(bare, _MEASURES, _REMARKS | _FILLERS)


def names_date_part(title: str) -> bool:
    return _only(title, _DATE_PARTS, _set("of the calendar"))


def names_counter(title: str) -> bool:
    return title == "#" or _only(title, _COUNTERS | {"id"})


def names_price(title: str) -> bool:
    return _only(title, _PRICES, _FILLERS | _QUANTITIES["buy"] | _QUANTITIES["sell"] | {"pro"})


def title_words(title: str) -> frozenset[str]:
    """The words of a name, also where it is written like StartTime."""
    return frozenset(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)))


def names_time(title: str) -> bool:
    found = title_words(title)
    return bool(found) and found <= TIMES | _STARTS | _ENDS | {"utc", "unix", "epoch", "local"}


def marks_end(title: str) -> bool | None:
    """Whether a time column's name says end rather than start, or None if it says neither."""
    found = title_words(title)
    if found & _STARTS:
        return False
    return True if found & _ENDS or (found & {"to", "tot"} and len(found) < 4) else None


def utc_offset(title: str) -> int | None:
    """The seconds ahead of UTC that a name such as "time (UTC+1)" states."""
    match = re.search(r"(?<![a-z])(?:utc|gmt)(?![a-z]) ?(?:([+-]) ?(\d\d?):?(\d\d)?)?", title.lower())
    if match is None:
        return None
    return (-1 if match[1] == "-" else 1) * (3600 * int(match[2] or 0) + 60 * int(match[3] or 0))


KNOWN = TIMES | MEMBERS | METER_IDS | {"start", "end", "starttime", "value"}
