"""Numbers that are no energy per interval: registers, codes for a missing value, and copies."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.files.meters.readings import NoReadingsError, Readings, as_seconds, duration, spoken
from pacore.files.names import name_key
from pacore.files.tables.stamps import DAY, HOUR

# All nines, or the end of an integer type's range.
_CODE = re.compile(r"9{3,}(\.9+)?|3276[78]|65535|214748364[78]|4294967295")
_COPY = re.compile(r"^(copy of|kopie von) |( ?\(\d+\)|[ _-]+(copy|kopie|copie|copia)( \d+)?)+$")


def check_readings(readings: Readings, role: str | None, sizes: Floats) -> None:
    """The cells were divided by `sizes`, those of their units."""
    values = readings.values
    if np.isnan(values[0]).all() and np.isnan(values).all():
        raise NoReadingsError(f"{readings.source} has time stamps but no readings; export it again.")
    refuse_codes(readings, sizes)
    _refuse_own_steps(readings)
    changes = np.diff(values[:500], axis=0)
    morning = role == "pv" and np.ptp(as_seconds(readings.clock)) < DAY / 2  # when panels only gain
    for j in np.flatnonzero(2 * (changes < 0).sum(axis=0) <= (changes > 0).sum(axis=0) + 4):
        if morning and values[0, j] == 0:
            continue
        if habit := _register_habit(values[:, j], as_seconds(readings.clock), readings.seconds):
            raise InputError(
                f"{readings.source}: the readings of {readings.members[j]} rise and {habit}, like a "
                "cumulative register; give the energy of each interval, or choose its column with --column."
            )
    if role == "pv" and not (values[:500] > 0).any() and not (values > 0).any() and (values < 0).any():
        raise InputError(f"{readings.source} gives generation as negative numbers; make them positive.")


def _refuse_own_steps(readings: Readings) -> None:
    """Hourly readings among those of 15 minutes are no quarter hours with gaps."""
    starts = as_seconds(readings.starts)
    for j in np.flatnonzero(np.isnan(readings.values[:: len(starts) // 499 | 1]).mean(axis=0) > 0.3):
        gaps = np.diff(starts[~np.isnan(readings.values[:, j])])
        if len(gaps) > 2 and readings.seconds < gaps.min() <= DAY and np.mean(gaps == gaps.min()) > 0.9:
            raise InputError(
                f"{readings.source}: {readings.members[j]} has a reading only every {duration(gaps.min())}, "
                f"and the file a row every {duration(readings.seconds)}. Give a folder with one file per "
                "member."
            )


def check_names(path: Path, names: Sequence[str], *, alike: bool) -> None:
    """Refuse a name given twice or, with `alike`, names that differ only in punctuation or width."""
    seen: dict[str, str] = {}
    for name in names:
        key = name_key(name)
        if alike:
            key = re.sub(r"(?<!\d)[\W_]|[\W_](?!\d)", "", normalize("NFKC", key)) or key
        if key in seen:
            raise InputError(
                f'{path} may have a member more than once, as "{seen[key]}" and "{name}". Give one member '
                "one "
                "name, or two members names that differ in a letter or digit."
            )
        seen[key] = name


def _register_habit(series: Floats, clock: Ints, step: int) -> str | None:
    """Energy falls about as often as it rises. A register falls only at a reset, a swap or a dropout."""
    known = ~np.isnan(series)
    series, clock = series[known], clock[known]
    changes = np.diff(series)
    rises, falls = np.count_nonzero(changes > 0), clock[1:][changes < 0]
    if not len(falls):
        return "never fall" if rises > 2 else None
    # The meter's midnight may be that of a neighbouring time zone.
    nightly = np.count_nonzero((falls + 2 * HOUR) % DAY <= 4 * HOUR) if step < DAY else 0
    others = len(falls) - nightly
    if rises < max(12, 5 * nightly + 20 * others):
        return None
    # Wind may grow for a whole day with one dip, while a reset loses most of the count.
    if np.ptp(clock) < DAY and not ((changes < 0) & (series[1:] < series[:-1] / 10)).any():
        return None
    # Panels that a shadow cuts off at their peak do so daily, and then rest.
    if 2 * others > np.ptp(clock) / DAY and np.mean(series == series.min()) > 0.25:
        return None
    return "fall only around midnight" if nightly > max(others, 1) else "almost never fall"


def refuse_codes(readings: Readings, sizes: Floats, *, positive: bool = True) -> None:
    """A value such as -9999, far beyond all the others on its side of 0."""
    for sign, extreme in ((-1, np.fmin), (1, np.fmax))[: 1 + positive]:
        peaks = sign * extreme.reduce(readings.values, axis=0)
        written = peaks * sizes
        for j in np.flatnonzero(written >= 998):
            if not _CODE.fullmatch(f"{written[j]:.12g}"):
                continue
            own = sign * readings.values[:, j]
            rest = own[own < peaks[j]]
            # A machine that is either on or off may draw just that much.
            if 5 * rest.max(initial=0) < peaks[j] and (sign < 0 or len(np.unique(rest)) > 5):
                when = spoken(as_seconds(readings.clock)[np.argmax(own == peaks[j])])
                raise InputError(
                    f"{readings.source}: {readings.members[j]} has {sign * written[j]:.12g} at {when}, which "
                    "looks like a code for a missing value; leave such cells empty."
                )


def refuse_copies(readings: Readings) -> None:
    """A second download, such as "Anna (1)" with the readings of "Anna"."""
    position = {name_key(name): j for j, name in enumerate(readings.members)}
    for key, j in position.items():
        if (k := position.get(_COPY.sub("", key), j)) != j:
            pair = readings.values[:, [j, k]]
            copy, original = pair[~np.isnan(pair).any(axis=1)].T
            if copy.any() and np.mean(copy == original) > 0.95:
                raise InputError(
                    f"{readings.source}: {readings.members[j]} repeats the readings of "
                    f"{readings.members[k]}; remove the copy, or rename it if it is another member."
                )
