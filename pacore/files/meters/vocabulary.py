"""What some words in exports mean. They suggest a layout or prompt a question; structure does the rest."""

import re
from functools import lru_cache

from pacore.files.names import vocabulary, words
from pacore.files.options import UNITS
from pacore.files.tables.outline import OTHER_UNIT

STARTS = vocabulary("start starts starting begin beginning from beginn von ab anfang debut inicio desde van")
ENDS = vocabulary("end ends ending until ende bis fin hasta")
TIMES = vocabulary(
    "timestamp time datetime date stamp ts datum zeit uhrzeit zeitstempel zeitpunkt fecha hora heure hour "
    "stunde ora data tijd horodate messzeitpunkt ablesezeitpunkt interval period day"
)
# Grid operators who use these names stamp a reading when it is taken, at the end of its interval.
TAKEN_AT = vocabulary("horodate messzeitpunkt ablesezeitpunkt")
HOURS = vocabulary("hour hora heure stunde ora hr he hourending")
MEMBERS = vocabulary(
    "member membername memberid name agent participant household home house customer building site farm "
    "producer prosumer user mitglied teilnehmer haushalt"
)
METER_IDS = vocabulary(
    "meter meterid meternumber id customerid cups mpan ean prm pod nmi zahlpunkt zaehlpunkt"
)
KNOWN = TIMES | MEMBERS | METER_IDS | {"start", "end", "starttime", "value"}

_DIRECTIONS = {
    "load": vocabulary(
        "load consumption consumed usage demand import imported offtake verbrauch bezug netzbezug "
        "consommation soutirage consumo prelievo verbruik afname levering"
    ),
    "pv": vocabulary(
        "pv solar generation generated production produced export exported feed einspeisung erzeugung "
        "injection injectie immissione generacion produccion teruglevering opwek output actual"
    ),
    "forecast": vocabulary("forecast prognose predicted"),
    "buy": vocabulary("buy buying purchase retail"),
    "sell": vocabulary("sell selling sale"),
    "shortfall": vocabulary("shortfall"),
    "surplus": vocabulary("surplus"),
}
_ROLES = {"actual": ("pv",), "plant": ("pv",), "buy": ("buy", "load"), "sell": ("sell", "pv")}
OPPOSITES = {"load": "pv", "pv": "load", "buy": "sell", "sell": "buy"}
_VALUES = vocabulary(
    "value values reading energy energie power messwert wert menge leistung valeur valor net restnetzbezug "
    "eigendeckung electricity electricite elektriciteit strom stroom wh kwh mwh kw mw"
)
_FILLERS = vocabulary(
    "total gesamt in per pro active electric grid interval mean average anteil de of w eur usd "
    "gbp chf ct cent cents"
)
_MEASURES = vocabulary(
    "temp voltage spannung current frequency gas gaz aardgas erdgas water wasser cost costs kosten duration "
    "price prices preis strompreis prix precio prijs tariff tarif spot"
)
_MEASURE_STEMS = re.compile(
    "temperat|humidit|feuchtigk|irradia|einstrahl|reactive|reactiva|blindl|blinde|kvar"
)
_REMARKS = vocabulary(
    "status quality qualitat flag note notes comment comments remark remarks unit units einheit timezone "
    "index row nr no id year quarter month week weekday day hour minute jahr monat woche tag stunde kw"
)
_REGISTERS = vocabulary("zaehlerstand zahlerstand register cumulative meterstand")
# One meter's tariffs, phases and statistics.
_PART = re.compile(
    r"\b(?:[lt] ?[123]|[hnv]t|hp|hc|phase|fase?|faz[ae]|vaihe|channel|[ck]anal|register|\w*tarif\w*"
    r"|(?:off)?peak|normaal|laag|dal|min|max|avg|ac|dc|mppt?)\d?\b"
)
# An OBIS code such as 1.8.0 starts with 1 for import, 2 for export, and more for reactive energy.
OBIS = re.compile(r"(?<![\d.])([1-8])\.(?:[5-9]|29)\.\d(?![\d.])")

_UNIT = re.compile(
    r"\s*[(\[]\s*(?:in )?([km]?wh?)\s*[)\]]|(?:(?<!\d)[\s_/-]+(?:in\s+)?|(?<=\d)_)([km]?wh|[km]w)$",
    re.IGNORECASE,
)
# A unit that follows a number, as in "5 kW roof", describes the plant and not the readings.
_MENTION = re.compile(r"(?<![^\W_])(?<!\d )([km]?wh?)(?![^\W_]|/m)", re.IGNORECASE)
# In brackets or last, and not after a number: "Flat 1° C" and "Anna (50 %)" are members.
_ANOTHER_UNIT = re.compile(
    rf"(?:[(\[_]|(?<!\d) |^)(?:in )?(?!-|va?(?![)\]r]))(?:{OTHER_UNIT.pattern}"
    r"|(?:[€$£¢]|eur\w?|[a-z]{1,3}|cents?)(?: ?/ ?|[ _]per[ _])[km]wh)(?:[)\]]|$)",
    re.IGNORECASE,
)
_CANONICAL = {unit.lower(): unit for unit in UNITS}


def abbreviated(text: str) -> str:
    """With "K Wh" and "kilowatt-hours" as kWh, kWh/h as kW, and "energyWh" as two words."""
    text = re.sub(r"(?<=[a-z]{2})(?<!k)(?=(?:[kKM]W[hH]?|Wh)$)", " ", text)
    text = re.sub(r"(?i)(?:(k)ilo|(m)ega|\b)watts?(?:[ -]?(h)ours?)?\b", r"\1\2W\3", text)
    return re.sub(r"(?i)(?<![^\W_])([km])[ _](?=wh?(?![^\W_]))|(?<=w)h/h\b", r"\1", text)


@lru_cache(1 << 14)
def split_unit(title: str) -> tuple[str, str | None]:
    """A member's name and unit, such as "home 1" and "kWh" for "home 1 (kWh)"."""
    if (match := _UNIT.search(short := abbreviated(title))) is None:
        return title, None
    rest = short[: match.start()] + short[match.end() :]
    return rest.strip(), _CANONICAL[match[match.lastindex or 0].lower()]


def units_in(text: str) -> set[str]:
    """The units that a text mentions, where it is no member's name."""
    if (unit := split_unit(text)[1]) is not None:
        return {unit}
    return {_CANONICAL[unit.lower()] for unit in _MENTION.findall(abbreviated(text))}


@lru_cache(1 << 14)  # each name is asked several questions in a row
def terms(title: str) -> frozenset[str]:
    """A name's words, also where it is written like StartTime, without codes and steps such as 15 min."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", abbreviated(OBIS.sub("", title)))
    return frozenset(words(re.sub(r"\d+ ?min\w*", "", spaced)))


def direction(text: str) -> str | None:
    """What a text says is measured: "load", "pv", a role such as "buy", "other", or None if unclear."""
    if is_other_unit(text) or _MEASURE_STEMS.search(text.lower()) or "gas" in terms(text):
        return "other" if "/" not in text else _worded_direction(text)
    if code := OBIS.search(text):
        return {"1": "load", "2": "pv"}.get(code[1], "other")
    if sign := re.search(r"(?<![\w+-])(?:A([+-])|([+-])A)(?![\w+-])", text):
        return "load" if "+" in sign[0] else "pv"
    return _worded_direction(text)


def _worded_direction(text: str) -> str | None:
    found = [name for name, known in _DIRECTIONS.items() if terms(text) & known]
    found = ["forecast"] if "forecast" in found else found
    return found[0] if len(found) == 1 else None


def directions_for(role: str | None) -> tuple[str, ...]:
    return () if role is None else _ROLES.get(role, (role,))


def without_direction(title: str) -> str:
    """ "Anna" for "Anna import"."""
    known = "|".join(set().union(*_DIRECTIONS.values()))
    return re.sub(rf"(?i)(?<![^\W_])(?:{known})(?![^\W_])", "", title).strip(" _-:,./()[]")


def _only(title: str, names: frozenset[str], beside: frozenset[str]) -> bool:
    return bool(terms(title) & names) and terms(title) <= names | beside


_QUANTITIES = _VALUES.union(*_DIRECTIONS.values())


def is_quantity(title: str) -> bool:
    """True of "Consumption (kWh)" and "1.8.0", but not of "Solar farm", which could be a member."""
    return _only(title, _QUANTITIES, _FILLERS) or bool(OBIS.fullmatch(title))


def quantities_in(title: str) -> frozenset[str]:
    return terms(split_unit(title)[0] or title) & _QUANTITIES | set(OBIS.findall(title))


def is_other_unit(title: str) -> bool:
    """True of "Temp (°C)" and "Spot ct/kWh"."""
    return bool(_ANOTHER_UNIT.search(title))


def is_measure(title: str) -> bool:
    """True of "Total cost" and "Buitentemperatuur", but not of "Cost centre"."""
    return _only(re.sub(r"\(.{1,3}\)", "", title), _MEASURES, _FILLERS | _QUANTITIES) or bool(
        _MEASURE_STEMS.search(title.lower())
    )


def is_remark(title: str) -> bool:
    """True of "Status" and "Day", but not of a member named "Unit 4"."""
    return title == "#" or _only(title, _REMARKS | METER_IDS, _FILLERS | {"the", "calendar", "lfd"})


def is_register(title: str) -> bool:
    return bool(terms(title) & _REGISTERS)


def is_part(title: str) -> bool:
    return bool(_PART.search(" ".join(words(title))) or OBIS.search(title))
