"""Dates and times as people write them. The order of day and month is never guessed."""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import polars as pl

from pacore.arrays import Ints
from pacore.files.tables.codes import encode
from pacore.files.tables.numbers import CellError, refuse_first

HOUR, DAY = 3600, 86400
_YEARS = (1900, 2200)


@dataclass(frozen=True)
class Stamps:
    """Wall-clock seconds since 1970, with each one's offset from UTC where the file gives it."""

    clock: Ints
    offset: Ints | None

    @property
    def instants(self) -> Ints:
        return self.clock if self.offset is None else self.clock - self.offset

    def take(self, rows: Ints | slice) -> "Stamps":
        return Stamps(self.clock[rows], None if self.offset is None else self.offset[rows])


# English, German, French, Spanish, Italian and Dutch.
_MONTHS = (
    "jan|jän|ene|gen",
    "feb|fév|fev",
    "mar|mär|mrz|maa|mrt",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|aou|ago",
    "sep|set",
    "oct|okt|ott",
    "nov",
    "dec|dez|déc|dic",
)
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3}

_TIME = (
    r"(?:(?:t|,?\s+(?:at\s+|-\s+)?|_)(?<hour>[0-9]{1,2})"
    r"(?:[:.h]?(?<minute>[0-9]{2})(?:[:.]?(?<second>[0-9]{2}(?:[.,][0-9]+)?))?)?"
    r"\s*(?:(?<half>[ap])\.?m\.?|uhr|h)?)?"
)
_ZONE = rf"\s*\(?(?<zone>{'|'.join(_ZONES)})?(?<shift>[+-][0-9]{{2}}(?::?[0-9]{{2}})?)?\)?(?:\[[\w/]+\])?"
_STAMP = (
    r"^(?:\p{L}{2,10}\.?,?\s+)??"  # a weekday
    r"(?<a>[0-9]{1,4}|\p{L}{3,10})(?<mark>\.\s?|[-/\s年])(?<b>[0-9]{1,2}|\p{L}{3,10})(?:st|nd|rd|th)?"
    rf"(?:[.,]\s?|[-/\s月])(?<c>[0-9]{{1,4}})[日.]?{_TIME}{_ZONE}"
    r"(?:\s+[-–]\s+.*:.*)?$"  # the end of a range
)
_NOT_A_TIME = "is not a date and time; write it like 2024-01-31 13:45"


def parse_stamps(cells: pl.Series, order: str | None) -> Stamps:
    if cells.dtype == pl.Datetime:
        return _plausible(_from_datetimes(cells))
    if cells.dtype == pl.String and (stamps := _from_iso(cells)) is not None:
        return _plausible(stamps)
    spellings, codes = encode(cells)
    try:
        return _plausible(_from_iso(spellings) or _from_text(spellings, order)).take(codes)
    except CellError as fault:
        raise CellError(int(np.argmax(codes == fault.index)), fault.problem) from None


def _plausible(stamps: Stamps) -> Stamps:
    low, high = (np.datetime64(str(year), "s").astype(np.int64) for year in _YEARS)
    if stamps.clock.min() < low or stamps.clock.max() >= high:
        wrong = pl.Series((stamps.clock < low) | (stamps.clock >= high))
        refuse_first(wrong, f"is not between the years {_YEARS[0]} and {_YEARS[1]}; correct the cell")
    return stamps


def _seconds(times: pl.Series) -> Ints:
    return np.asarray((times.dt.epoch("ms").to_numpy() + 500) // 1000)


def _from_datetimes(times: pl.Series) -> Stamps:
    if getattr(times.dtype, "time_zone", None) is None:
        return Stamps(_seconds(times), None)
    clock = _seconds(times.dt.replace_time_zone(None))
    return Stamps(clock, clock - _seconds(times))


def _from_iso(cells: pl.Series) -> Stamps | None:
    """The commonest spelling, without the cost of a regular expression."""
    first = cells[0]
    utc = first.endswith("Z")
    time = {16: "%H:%M", 19: "%H:%M:%S"}.get(len(first) - utc)
    if time is None or first[4] != "-" or first[10] not in "T ":
        return None
    pattern = f"%Y-%m-%d{first[10]}{time}{'Z' * utc}"
    times = cells.str.to_datetime(pattern, time_unit="ms", strict=False, cache=False)
    if times.has_nulls():
        return None
    clock = times.to_physical().to_numpy() // 1000
    return Stamps(clock, np.zeros_like(clock) if utc else None)


def _from_text(cells: pl.Series, order: str | None) -> Stamps:
    if cells.str.contains(r"^(?:1[0-9]{9}|1[0-9]{12})$").all() and not cells.str.starts_with("19").any():
        unix = cells.str.head(10).cast(pl.Int64).to_numpy()
        return Stamps(unix, np.zeros_like(unix))
    if cells.str.contains(r"^[3-6][0-9]{4}(?:[.,][0-9]+)?$").all():
        # A spreadsheet's days since 1899, which it often rounds to a few seconds.
        days = cells.str.replace(",", ".").cast(pl.Float64).to_numpy() - 25569
        return Stamps(np.rint(days * 1440).astype(np.int64) * 60, None)
    text = (
        cells.str.to_lowercase()
        .str.replace(r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])(?:([0-9]{2,6})$|\b|t)", "$1-$2-$3 $4")
        .str.replace(r"([0-9])(?:st|nd|rd|th)\b", "$1")
        .str.replace(r"(:[0-9]{2})-([0-9]{1,2}:[0-9]{2})$", "$1 - $2" if _are_ranges(cells) else "$0")
        .str.strip_chars()
    )
    parts = text.str.extract_groups(_STAMP).struct.unnest()
    refuse_first(parts["a"].is_null(), _NOT_A_TIME)
    dates = parts.select(pl.struct("a", "mark", "b", "c").rle_id()).to_series().to_numpy()
    firsts = np.flatnonzero(np.diff(dates, prepend=-1))
    try:
        days = _days(parts[firsts], order)[dates]
    except CellError as fault:
        raise CellError(int(firsts[fault.index]), fault.problem) from None
    return Stamps(days * DAY + _time_of_day(parts), _offsets(parts))


def _are_ranges(cells: pl.Series) -> bool:
    """Whether 00:00-00:15 gives an interval's two ends. A zone has only a few offsets."""
    return cells.str.extract(r":[0-9]{2}-([0-9]{1,2}:[0-9]{2})$").n_unique() > 3


def _days(parts: pl.DataFrame, order: str | None) -> Ints:
    """Days since 1970, in the one order of day, month and year that fits every row."""
    rows = parts.select("a", "mark", "b", "c").rows()
    readings = {
        choice: pl.Series([_day(*row, choice, dotted=order is None) for row in rows], dtype=pl.Int64)
        for choice in ((order,) if order else ("dmy", "mdy", "ymd"))
    }
    fitting = {choice: days for choice, days in readings.items() if not days.has_nulls()}
    if not fitting:
        closest = min(readings, key=lambda choice: readings[choice].null_count())
        remedy = f"in the order {closest} of the others; correct the cell" + ", or --dates" * bool(order)
        refuse_first(readings[closest].is_null(), f"is not a date {remedy}")
    spans = {choice: np.ptp(days.to_numpy()) for choice, days in fitting.items()}
    # Two-digit years hardly ever come first: suspect it only if that draws the dates closer together.
    if "ymd" in fitting and any(span <= spans["ymd"] for choice, span in spans.items() if choice != "ymd"):
        del fitting["ymd"]
    first, *others = fitting.values()
    for other in others:
        refuse_first(
            first != other,
            "does not show which number is the day and which the month; give "
            + " or ".join(f"--dates {choice}" for choice in fitting),
        )
    return first.to_numpy()


@lru_cache(maxsize=1 << 14)
def _day(a: str, mark: str, b: str, c: str, order: str, dotted: bool) -> int | None:
    """None where there is no such date. `order` applies only if the spelling leaves it open."""
    if a.isdigit() and len(a) == 4:
        order = "ymd"
    elif not a.isdigit():
        order = "mdy"
    elif not b.isdigit() or (dotted and mark.startswith(".")) or (order == "ymd" and len(c) > 2):
        order = "dmy"
    year, month, day = ((a, b, c)[order.index(part)] for part in "ymd")
    named = (i + 1 for i, name in enumerate(_MONTHS) if re.match(name, month))
    century = 0 if len(year) != 2 else 2000 if year < "70" else 1900
    try:
        return (date(century + int(year), next(named, 0) or int(month), int(day)) - date(1970, 1, 1)).days
    except ValueError:
        return None


def _time_of_day(parts: pl.DataFrame) -> Ints:
    hour, minute, second = (
        parts[name].str.replace(",", ".").cast(pl.Float64).fill_null(0).to_numpy()
        for name in ("hour", "minute", "second")
    )
    twelve, afternoon = parts["half"].is_not_null().to_numpy(), parts["half"].eq_missing("p").to_numpy()
    seconds = np.where(twelve, hour % 12 + 12 * afternoon, hour) * HOUR + minute * 60 + np.rint(second)
    wrong = (seconds > DAY) | (minute > 59) | (second >= 60) | (twelve & (hour > 12))
    refuse_first(pl.Series(wrong), _NOT_A_TIME)
    return np.asarray(seconds, dtype=np.int64)


def _offsets(parts: pl.DataFrame) -> Ints | None:
    zoned = parts["zone"].is_not_null() | parts["shift"].is_not_null()
    if not zoned.any():
        return None
    refuse_first(~zoned, "has no offset from UTC, but other rows do; give all or none of them one")
    shift = parts["shift"].fill_null("+00").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64)
    refuse_first((shift.abs() > 1400) | (shift.abs() % 100 > 59), _NOT_A_TIME)
    named = parts["zone"].fill_null("utc").replace_strict(_ZONES, return_dtype=pl.Int64)
    return (named * HOUR + shift.sign() * (shift.abs() // 100 * HOUR + shift.abs() % 100 * 60)).to_numpy()
