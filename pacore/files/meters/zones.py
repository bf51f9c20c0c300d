"""Wall-clock times and daylight saving."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pacore.arrays import Bools, Ints
from pacore.files.tables.stamps import DAY, HOUR

# One zone for each widespread rule of when the clocks change, with its standard offset in hours.
DAYLIGHT_RULES = {
    "Europe/Berlin": 1,
    "Europe/London": 0,
    "Europe/Helsinki": 2,
    "America/New_York": -5,
    "Australia/Sydney": 10,
    "Pacific/Auckland": 12,
}


def _datetimes(seconds: Ints) -> pl.Series:
    return pl.Series(seconds * 1000).cast(pl.Datetime("ms"))


def localise(clock: Ints, zone: str, *, standard: bool = False) -> tuple[Ints, Ints, Bools]:
    """The first and last instant at which the zone's clocks show each time, and whether they ever do.

    Instants are in UTC, or on the zone's winter clock if `standard`.
    """
    early, late = (
        _datetimes(clock).dt.replace_time_zone(zone, ambiguous=which, non_existent="null").dt.epoch("s")
        for which in ("earliest", "latest")
    )
    shift = DAYLIGHT_RULES[zone] * HOUR if standard else 0
    return (
        early.fill_null(0).to_numpy() + shift,
        late.fill_null(0).to_numpy() + shift,
        early.is_not_null().to_numpy(),
    )


def wall_clock(instants: Ints, zone: str, *, standard: bool = False) -> Ints:
    utc = _datetimes(instants - (DAYLIGHT_RULES[zone] * HOUR if standard else 0)).dt.replace_time_zone("UTC")
    return utc.dt.convert_time_zone(zone).dt.replace_time_zone(None).dt.epoch("s").to_numpy()


def rules_shown(clock: Ints, step: int) -> Iterator[str]:
    """The rules under which these sorted times skip the spring hour, or repeat the autumn hour."""
    gaps = np.diff(clock)
    night = ((clock[1:] // DAY + 3) % 7 == 6) & (clock[1:] % DAY <= 5 * HOUR)  # early on a Sunday
    skips, repeats = np.flatnonzero(night & (gaps == HOUR + step)), np.flatnonzero(night & (gaps == 0))
    if not len(skips) + len(repeats):
        return
    # Overlapping exports repeat the neighbouring hours too.
    twice = clock[1:][gaps == 0]
    amid_repeats = np.isin(clock[repeats] - HOUR, twice) | np.isin(clock[repeats] + HOUR, twice)
    for zone in DAYLIGHT_RULES:
        before, after = (localise(clock[rows], zone) for rows in (skips, skips + 1))
        closed = before[2] & after[2] & (after[0] - before[0] == step)
        early, late, _ = localise(clock[repeats], zone)
        if closed.any() or ((early != late) & ~amid_repeats).any():
            yield zone
