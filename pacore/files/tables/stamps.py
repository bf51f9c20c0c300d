"""Dates and times as people write them. A cell shows its format, and polars parses all that share it."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from pacore.arrays import Ints
from pacore.files.tables.codes import Codes
from pacore.files.tables.numbers import CellError, refuse_first

HOUR, DAY = 3600, 86400
_YEARS = (1900, 2200)
_MOST_FORMATS = 24


@dataclass(frozen=True)
class Stamps:
    """Wall-clock seconds since 1970, with each one's offset from UTC where the file gives it."""

    clock: Ints
    offset: Ints | None

    @property
    def instants(self) -> Ints:
        return self.clock if self.offset is None else self.clock - self.offset

    def take(self, rows: Ints | Codes | slice) -> "Stamps":
        return Stamps(self.clock[rows], None if self.offset is None else self.offset[rows])


# English, German, French, Spanish, Italian and Dutch.
_MONTHS = (
    "jan|jän|ene|gen feb|fév|fev mar|mär|mrz|maa|mrt apr|avr|abr may|mai|mag|mei jun|juin|giu jul|juil|lug "
    "aug|aoû|aou|ago sep|set oct|okt|ott nov dec|dez|déc|dic"
)
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3}
_PARTS = re.compile(
    r"(?:(?P<compact>(?:19|20)\d{6})"
    r"|(?P<a>\d{1,4}|[a-z]{3})(?P<mark>\.\s?|[-/\s年])(?P<b>\d\d?|[a-z]{3})(?:[.,]\s?|[-/\s月])(?P<c>\d{1,4}))"
    r"[日.]?(?:(?:[t_:]|,?\s+(?:at\s+|-\s+)?|(?(compact)|(?!)))(?P<H>\d\d?)"
    r"(?:[:.h]?(?P<M>\d\d)(?:[:.]?(?P<S>\d\d)(?P<f>\.\d+)?)?)?\s*(?:(?P<p>[ap]m)|uhr|h)?)?"
    rf"\s*\(?(?P<zone>{'|'.join(_ZONES)})?(?P<shift>[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?\)?(?:\[[\w/]+\])?",
    re.IGNORECASE | re.ASCII,
)


def parse_stamps(cells: pl.Series, order: str | None, form: str | None = None, epoch: int = 1900) -> Stamps:
    """`order` is that of day, month and year, and `form` a strptime format. Either may be left open."""
    if cells.dtype == pl.Datetime:
        clock = _seconds(cells.dt.replace_time_zone(None))
        stamps = Stamps(clock, clock - _seconds(cells) if getattr(cells.dtype, "time_zone", None) else None)
    elif form is not None:
        times = _strptime(range_starts(cells), form)
        refuse_first(times.is_null(), f"does not have the layout's format {form}; correct one of them")
        return parse_stamps(times, order)
    elif _all_match(cells, r"^1[0-8][0-9]{8}(?:[0-9]{3})?$"):
        unix = cells.str.head(10).cast(pl.Int64).to_numpy()
        stamps = Stamps(unix, np.zeros_like(unix))
    elif _all_match(cells, r"^[3-6][0-9]{4}(?:[.,][0-9]+)?$"):
        # A spreadsheet's count of days, which it often rounds to a few seconds.
        days = cells.str.replace(",", ".").cast(pl.Float64).to_numpy() - {1900: 25569, 1904: 24107}[epoch]
        stamps = Stamps(np.rint(days * 1440).astype(np.int64) * 60, None)
    else:
        stamps = _in_one_order(range_starts(cells), order)
    low, high = (np.datetime64(str(year), "s").astype(np.int64) for year in _YEARS)
    wrong = pl.Series((stamps.clock < low) | (stamps.clock >= high))
    refuse_first(wrong, f"is not between the years {_YEARS[0]} and {_YEARS[1]}; correct the cell")
    return stamps


def range_starts(cells: pl.Series) -> pl.Series:
    """Cells such as "00:00 - 00:15" without their ends. Other cells are returned as they are."""
    spaced, tight = r"(:.*?)\s+(?:-|–|to|bis|tot|à)\s+.*:.*$", r"(:[0-9]{2})[-–]([0-9]{1,2}:[0-9:]{2,5})$"
    if re.search(spaced, cells[0]):
        return cells.str.replace(spaced, "$1")
    # A zone has only a few offsets such as -05:00.
    if re.search(tight, cells[0]) and cells.str.extract(tight, 2).n_unique() > 3:
        return cells.str.replace(tight, "$1")
    return cells


def _all_match(cells: pl.Series, pattern: str) -> bool:
    return bool(re.match(pattern, cells[0]) and cells.str.contains(pattern).all())


def _seconds(times: pl.Series) -> Ints:
    return np.asarray((times.dt.epoch("ms").to_numpy() + 500) // 1000)


def _strptime(cells: pl.Series, form: str) -> pl.Series:
    try:
        return cells.str.to_datetime(form, time_unit="ms", strict=False, cache=False)
    except pl.exceptions.PolarsError:
        raise CellError(0, f"cannot be read in the format {form}; correct the layout") from None


def _in_one_order(cells: pl.Series, order: str | None) -> Stamps:
    """The stamps in the one order of day, month and year that fits every cell. It is never guessed."""
    fitting, faults = {}, []
    for choice in (order,) if order else ("dmy", "mdy", "ymd"):
        try:
            fitting[choice], in_doubt = _parse(cells, choice, said=order is not None)
        except CellError as fault:
            faults.append(fault)
            continue
        if not in_doubt:
            break
    if not fitting:
        raise max(faults, key=lambda fault: fault.index)
    spans = {choice: np.ptp(stamps.clock) for choice, stamps in fitting.items()}
    # Two-digit years hardly ever come first: suspect it only if that draws the dates closer together.
    if "ymd" in fitting and any(span <= spans["ymd"] for choice, span in spans.items() if choice != "ymd"):
        del fitting["ymd"]
    first, *others = fitting.values()
    remedy = " or ".join(f"--dates {choice}" for choice in fitting)
    for other in others:
        differs = pl.Series(first.clock != other.clock)
        refuse_first(differs, f"does not show which number is the day and which the month; give {remedy}")
    return first


def _parse(cells: pl.Series, order: str, said: bool) -> tuple[Stamps, bool]:
    """The stamps, and whether `order` decided any of them."""
    clock, offset = np.zeros(len(cells), dtype=np.int64), np.full(len(cells), np.nan)
    rest, in_doubt, shifted = np.arange(len(cells)), False, False
    for _ in range(_MOST_FORMATS):
        if not (parts := _PARTS.fullmatch(cells[0])) or not (parts[0][0] + (parts["b"] or "")).isdigit():
            cells = _in_english(cells)
            if not (parts := _PARTS.fullmatch(cells[0])):
                break
        fixed = _evident_order(parts, order, said)
        form, midnight = _format(parts, fixed or order)
        padding = parts["H"] and not parts["M"] and not midnight  # polars wants minutes beside hours
        times = _strptime(cells + " 00", form + " %M") if padding else _strptime(cells, form)
        if times[0] is None:
            break
        done = times.is_not_null().to_numpy()
        clock[rest[done]], offset[rest[done]] = _seconds(times.drop_nulls()) + DAY * midnight, _offset(parts)
        in_doubt, shifted = in_doubt or fixed is None, shifted or bool(parts["shift"]) or parts["zone"] == "Z"
        if done.all():
            bare = np.isnan(offset)
            if shifted:
                refuse_first(
                    pl.Series(bare), "has no offset from UTC, but other rows do; give all or none one"
                )
            # Some exports name the zone only in the hour that autumn repeats, which their order tells too.
            return Stamps(clock, None if bare.any() else offset.astype(np.int64)), in_doubt
        cells, rest = cells.filter(~done), rest[~done]
    check = f", and check --dates {order}" if said else ""
    raise CellError(int(rest[0]), f"is not a date and time; write it like 2024-01-31 13:45{check}")


def _in_english(cells: pl.Series) -> pl.Series:
    """Without weekdays and ordinals, and with the months that strptime knows."""
    cells = cells.str.replace(r"^\p{L}{2,10}\.?,?\s+(\p{L}|\d{1,4}[-/.]\s?\w|\d\d?\w{0,2}\s\p{L})", "$1")
    cells = cells.str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1").str.replace(r"(?i)([ap])\.m\.", "${1}m")
    for month in _MONTHS.split():
        cells = cells.str.replace(rf"(?i)\b(?:{month})\p{{L}}*", month[:3].title())
    return cells.str.replace(r"(:\d\d),(\d)", "$1.$2").str.replace_all(r"\s+", " ")


def _evident_order(parts: re.Match[str], order: str, said: bool) -> str | None:
    if parts["compact"] or len(parts["a"]) == 4:
        return "ymd"
    if not parts["a"].isdigit():
        return "mdy"
    if not parts["b"].isdigit() or (parts["mark"].startswith(".") and not said):
        return "dmy"
    return "dmy" if order == "ymd" and len(parts["c"]) > 2 and said else None


def _format(parts: re.Match[str], order: str) -> tuple[str, bool]:
    """The cell with directives for its numbers, and whether it is a day's 24:00, which stays as written."""
    codes = {"compact": "%Y%m%d"}
    for group, part in zip("abc", order, strict=True):
        text = parts[group] or ""
        codes[group] = "%b" if text.isalpha() else "%Y" if part == "y" and len(text) > 2 else f"%{part}"
    midnight = parts["H"] == "24" and not int(parts["M"] or 0) and not int(parts["S"] or 0)
    if not midnight:
        codes |= {
            "H": "%I" if parts["p"] and int(parts["H"]) else "%H",
            "M": "%M",
            "S": "%S",
            "f": "%.f",
            "p": "%p",
        }
    form = parts[0]
    for group in reversed([group for group in codes if parts[group]]):
        form = form[: parts.start(group)] + codes[group] + form[parts.end(group) :]
    return form, midnight


def _offset(parts: re.Match[str]) -> float:
    if not (parts["zone"] or parts["shift"]):
        return np.nan
    sign, digits = (parts["shift"] or "+")[0], (parts["shift"] or "")[1:].replace(":", "").ljust(4, "0")
    shift = int(sign + digits[:2]) * HOUR + int(sign + digits[2:]) * 60
    return _ZONES[(parts["zone"] or "utc").lower()] * HOUR + shift
