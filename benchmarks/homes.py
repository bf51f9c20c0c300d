"""Communities of any size, grown from measured homes.

The public data are not part of the project. Put `citylearn2022` and `sundance2015`, each with load.csv.gz and
pv.csv.gz, in a folder, and name it in the environment variable PACORE_DATA.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np

from pacore.arrays import Floats
from pacore.energy import SyntheticCommunity
from pacore.files import Readings, read_meters

DATA = Path(os.environ.get("PACORE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@cache
def measured(source: str) -> tuple[Readings, Readings]:
    if not (DATA / source).is_dir():
        raise SystemExit(f"This benchmark needs the data set {source}. {__doc__}")
    return read_meters(DATA / source / "load.csv.gz"), read_meters(DATA / source / "pv.csv.gz")


def homes(
    count: int, source: str = "citylearn2022", *, with_pv: float = 0.6, minutes: int = 60, seed: int = 0
) -> SyntheticCommunity:
    """Each has a measured load, moved by up to two weeks and rescaled. Panels keep their day's weather."""
    rng, (load, pv) = np.random.default_rng(seed), measured(source)

    def drawn(readings: Readings, days: int) -> Floats:
        values = np.nan_to_num(readings.values).T.copy()
        picks, shifts = rng.integers(len(values), size=count), 24 * rng.integers(-days, days + 1, size=count)
        hourly = np.array([np.roll(values[pick], shift) for pick, shift in zip(picks, shifts, strict=True)]).T
        return np.asarray(hourly * rng.lognormal(0, 0.3, count))

    used, made = drawn(load, 14), drawn(pv, 0) * (rng.random(count) < with_pv)
    steps = 60 // minutes
    if steps > 1:
        used, made = (np.repeat(each / steps, steps, axis=0) for each in (used, made))
        used *= rng.gamma(4, 1 / 4, used.shape)
    times = load.clock[0] + np.arange(len(used)) * np.timedelta64(minutes, "m")
    evening = (times.astype("datetime64[h]").astype(np.int64) + 8) % 24 < 5
    names = tuple(f"home{i + 1:04}" for i in range(count))
    return SyntheticCommunity(names, times, used.round(3), made.round(3), np.where(evening, 0.4, 0.22), 0.05)


def one_producer(count: int, source: str = "citylearn2022", *, seed: int = 0) -> SyntheticCommunity:
    """The first member has a plant that makes half of what all use, and nobody else has panels."""
    data, sun = homes(count, source, with_pv=0.0, seed=seed), np.nan_to_num(measured(source)[1].values[:, 0])
    data.pv[:, 0] = (sun * data.load.sum() / sun.sum() / 2).round(3)
    return data
