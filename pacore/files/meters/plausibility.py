"""Numbers that are no energy per interval: registers, codes for a missing value, and copies."""

import re

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.files.meters.readings import Readings, as_seconds, spoken
from pacore.files.names import name_key
from pacore.files.tables.stamps import DAY, HOUR

# All nines, or the end of an integer type's range.
_CODE = re.compile(r"9{3,}(\.9+)?|3276[78]|65535|214748364[78]|4294967295")
_COPY = re.compile(r"^(copy of|kopie von) |( ?\(\d+\)|[ _-]+(copy|kopie|copie|copia)( \d+)?)+$")


def check_readings(readings: Readings, role: str | None) -> None:
    values = readings.values
    if np.isnan(values[0]).all() and np.isnan(values).all():
        raise InputError(f"{readings.source} has time stamps but no readings; export it again.")
    refuse_codes(readings)
    changes = np.diff(values[:500], axis=0)
    for j in np.flatnonzero(2 * (changes < 0).sum(axis=0) <= (changes > 0).sum(axis=0) + 4):
        if habit := _register_habit(values[:, j], as_seconds(readings.clock), readings.seconds):
            raise InputError(
                f"{readings.source}: the readings of {readings.members[j]} rise and {habit}, like a "
                "cumulative register; give the energy of each interval, or choose its column with --column."
            )
    if role == "pv" and not (values[:500] > 0).any() and not (values > 0).any() and (values < 0).any():
        raise InputError(f"{readings.source} gives generation as negative numbers; make them positive.")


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


def refuse_codes(readings: Readings, *, positive: bool = True) -> None:
    """A value such as -9999, far beyond all the others on its side of 0."""
    for sign, extreme in ((-1, np.fmin), (1, np.fmax))[: 1 + positive]:
        peaks = sign * extreme.reduce(readings.values, axis=0)
        for j in np.flatnonzero(peaks >= 999):
            if not _CODE.fullmatch(f"{peaks[j]:.15g}"):
                continue
            own = sign * readings.values[:, j]
            rest = own[own < peaks[j]]
            # A machine that is either on or off may draw just that much.
            if 5 * rest.max(initial=0) < peaks[j] and (sign < 0 or len(np.unique(rest)) > 5):
                when = spoken(as_seconds(readings.clock)[np.argmax(own == peaks[j])])
                raise InputError(
                    f"{readings.source}: {readings.members[j]} has {sign * peaks[j]:.15g} at {when}, which "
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
