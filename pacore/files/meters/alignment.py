"""Readings from several files on one time axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pacore.errors import InputError
from pacore.files.meters.readings import (
    Readings,
    Times,
    as_seconds,
    as_times,
    check_grid,
    coarsen,
    common_step,
    spoken,
)
from pacore.files.meters.zones import localise
from pacore.files.tables.stamps import DAY


def on_one_clock(series: Sequence[Readings]) -> list[Readings]:
    """The same readings, with instants that can be compared and with one local clock."""
    timed = [readings for readings in series if _is_timed(readings)]
    absolute = next((readings for readings in timed if readings.absolute), None)
    local = next((readings for readings in timed if not readings.absolute), None)
    if absolute is not None and local is not None:
        raise InputError(
            f"The time stamps of {absolute.source} give an offset from UTC and those of {local.source} do "
            "not; say where the clocks are with --timezone, such as --timezone Europe/Vienna."
        )
    model = next((readings for readings in timed if readings.daylight), None)
    if model is None:
        return list(series)
    return [
        _follow(readings, model) if _is_timed(readings) and readings.daylight != model.daylight else readings
        for readings in series
    ]


def _is_timed(readings: Readings) -> bool:
    """Days and tariffs go by the wall clock, wherever it is."""
    return readings.seconds < DAY and readings.holds == "once"


def _follow(readings: Readings, model: Readings) -> Readings:
    """Readings that show no clock change themselves, placed beside some that do."""
    assert model.daylight is not None
    clock = as_seconds(readings.clock)
    early, late, exists = localise(clock, model.daylight, standard=True)
    if (skipped := ~exists & ~np.isnan(readings.values).all(axis=1)).any() or readings.daylight:
        where = (
            f" (it has {spoken(clock[skipped.argmax()])}, which the change skips)" if skipped.any() else ""
        )
        raise InputError(
            f"The clock of {model.source} changes for daylight saving and that of {readings.source} does "
            f"not follow it{where}; write offsets such as +01:00 in its time stamps and give --timezone."
        )
    # One reading in the repeated hour could belong to either pass of it.
    return replace(readings, starts=as_times(early), daylight=model.daylight).take(exists & (early == late))


def local_clock(series: Sequence[Readings], starts: Times) -> Times:
    """The wall clock at instants of the series. Stamps in UTC defer to those with a local offset."""
    clock = starts.copy()
    told = np.full(len(starts), -1)
    for i, readings in enumerate(series):
        if np.array_equal(readings.starts, readings.clock):
            continue
        rows = np.searchsorted(readings.starts, starts).clip(max=len(readings.starts) - 1)
        has = readings.starts[rows] == starts
        if (differs := has & (told >= 0) & (readings.clock[rows] != clock)).any():
            raise InputError(
                f"{series[told[differs.argmax()]].source} and {readings.source} give different offsets from "
                "UTC, so their days differ; choose the local days with --timezone."
            )
        clock[has], told[has] = readings.clock[rows[has]], i
    return clock


def side_by_side(series: Sequence[Readings], source: str) -> Readings:
    """Several members' readings as one, at the coarsest step among them."""
    step = common_step(series)
    series = [coarsen(readings, step) for readings in on_one_clock(series)]
    same = all(np.array_equal(readings.starts, series[0].starts) for readings in series)
    starts = series[0].starts if same else np.unique(np.concatenate([readings.starts for readings in series]))
    check_grid(source, len(starts), len(series))
    values = np.full((len(starts), len(series)), np.nan)
    for column, readings in zip(values.T, series, strict=True):
        column[np.searchsorted(starts, readings.starts)] = readings.values[:, 0]
    members = tuple(readings.members[0] for readings in series)
    return replace(
        series[0],
        members=members,
        starts=starts,
        clock=local_clock(series, starts),
        values=values,
        source=source,
    )
