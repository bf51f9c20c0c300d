"""Small communities to bill, and their bills worked out one interval at a time."""

import csv
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from pacore import energy

NAMES = ("Ann", "Bob", "Cem", "Dee")
HOUR = np.timedelta64(1, "h")


def readings(first, days, seed=0, members=4, hours=6):
    """Load, PV and times. The last member has no panels."""
    times = np.datetime64(first, "h") + hours * HOUR * np.arange(days * 24 // hours)
    load, pv = np.random.default_rng(seed).gamma(2, [[[3]], [[4]]], (2, len(times), members)).round(3)
    pv[:, -1] = 0
    return load, pv, times


def village(first="2024-01-01", days=20, seed=0, members=NAMES, **terms):
    load, pv, times = readings(first, days, seed, len(members))
    return energy.community(load, pv, 0.3, 0.1, times=times, members=members, **terms)


@cache
def saved(rule="adjusted", names=NAMES, **terms):
    return energy.certify(village("2023-01-01", 10, 99, names, **terms), rule=rule)


def vienna(values, first, names=NAMES):
    """Hourly values from a local midnight, as a frame whose clock changes twice a year."""
    start = datetime.fromisoformat(first).replace(tzinfo=ZoneInfo("Europe/Vienna")).astimezone(UTC)
    times = pl.Series([start + timedelta(hours=t) for t in range(len(values))])
    columns = dict(zip(names, values.T, strict=True))
    return pl.DataFrame({"timestamp": times.dt.convert_time_zone("Europe/Vienna")} | columns)


def pro_rata(net):
    """kWh received and delivered, as (intervals, members). NaN takes no part."""
    received, delivered = np.zeros((2, *net.shape))
    for t, row in enumerate(net.tolist()):
        demand, supply = sum(q for q in row if q > 0), -sum(q for q in row if q < 0)
        for i, q in enumerate(row):
            if q > 0:
                received[t, i] = q * min(1, supply / demand)
            elif q < 0:
                delivered[t, i] = -q * min(1, demand / supply)
    return received, delivered


def table(path):
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def cents(texts):
    return np.array([int(text.replace(",", "").replace(".", "")) for text in texts])
