"""Reading clean CSV files, beside the dataframe library's own reader."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import Comparison, agree, python, timed
from pacore import files
from pacore.coalitions import label

# A writer returns the values that a reader must give back.
Writer = Callable[[Path, np.random.Generator, int], np.ndarray]


def _stamps(count: int) -> pl.Series:
    quarters = np.datetime64("2001-01-01", "ms") + np.arange(count) * np.timedelta64(15, "m")
    return pl.Series("timestamp", quarters).dt.to_string("%Y-%m-%dT%H:%M:%S")


def _wide_meters(members: int, **dialect: object) -> Writer:
    def write(path: Path, random: np.random.Generator, size: int) -> np.ndarray:
        values = random.gamma(2, 0.3, (size // (7 * members + 16), members)).round(4)
        frame = pl.DataFrame(values, [f"home{i:03}" for i in range(members)], orient="row")
        frame.insert_column(0, _stamps(len(values))).write_csv(path, **dialect)
        return values

    return write


def _long_meters(path: Path, random: np.random.Generator, size: int) -> np.ndarray:
    values = random.gamma(2, 0.3, (size // 3500, 100)).round(4)
    time, member = np.indices(values.shape).reshape(2, -1)
    names = pl.Series([f"home{i:03}" for i in range(100)])
    columns = {"timestamp": _stamps(len(values))[time], "member": names[member], "kWh": values.ravel()}
    pl.DataFrame(columns).write_csv(path)
    return values


def _labels(agents: int) -> list[str]:
    return [label(mask, "ABCDEFGHIJKLMNOP"[:agents]) for mask in range(1, 1 << agents)]


def _wide_game(agents: int) -> Writer:
    def write(path: Path, random: np.random.Generator, size: int) -> np.ndarray:
        values = random.uniform(0, 100, (max(size // (10 << agents), 2), (1 << agents) - 1)).round(6)
        pl.DataFrame(values, _labels(agents), orient="row").write_csv(path)
        return values

    return write


def _long_game(path: Path, random: np.random.Generator, size: int) -> np.ndarray:
    values = random.uniform(0, 100, (size // (26 * 1023), 1023)).round(6)
    sample, coalition = np.indices(values.shape).reshape(2, -1)
    columns = {"sample": sample, "coalition": pl.Series(_labels(10))[coalition], "value": values.ravel()}
    pl.DataFrame(columns).write_csv(path)
    return values


_FAMILIES: dict[str, Writer] = {
    "wide meter file, 500 members": _wide_meters(500),
    "long meter file, 100 members": _long_meters,
    "wide game, N=10": _wide_game(10),
    "long game, N=10": _long_game,
    "wide meter file, 40 members, decimal commas": _wide_meters(40, separator=";", decimal_comma=True),
    "wide game, N=6": _wide_game(6),
}
_NOT_TUNED_ON = ("wide meter file, 40 members, decimal commas", "wide game, N=6")


def _compare(path: Path, family: str, size: int) -> Iterator[Comparison]:
    written = _FAMILIES[family](path, np.random.default_rng(size), size)
    dialect = {"separator": ";", "decimal_comma": True} if "commas" in family else {}
    reader = "read_samples" if "game" in family else "read_meters"
    theirs, _ = timed(lambda: len(pl.read_csv(path, **dialect)))
    ours, found = timed(lambda: getattr(files, reader)(path).values)
    agree(np.array_equal(found[0][:, 1:] if "game" in family else found, written), family)
    job = f"Read a {path.stat().st_size / 1e6:.0f} MB CSV: {family}"
    target = 0.5 if size >= 200e6 else None
    yield Comparison(
        job, "polars.read_csv", ours, theirs, target, note="not tuned on" * (family in _NOT_TUNED_ON)
    )
    if family == next(iter(_FAMILIES)):
        theirs, _ = timed(lambda: python("-c", f"import polars; polars.read_csv({str(path)!r})"))
        ours, _ = timed(lambda: python("-c", f"from pacore import files; files.{reader}({str(path)!r})"))
        yield Comparison(f"{job}, in a new process", "polars.read_csv", ours, theirs, target)


def _folder_of_exports(folder: Path, members: int) -> Comparison:
    """A year of quarter hours for each member, with day-first dates and decimal commas."""
    folder.mkdir()
    values = np.random.default_rng(members).gamma(2, 0.1, (35_040, members)).round(3)
    stamps = _stamps(len(values)).str.to_datetime().dt.to_string("%d.%m.%Y %H:%M")
    for i, own in enumerate(values.T):
        frame = pl.DataFrame({"Zeit": stamps, "Verbrauch (kWh)": own, "Status": "gemessen"})
        frame.write_csv(folder / f"home{i:03}.csv", separator=";", decimal_comma=True)
    dialect = {"separator": ";", "decimal_comma": True, "try_parse_dates": True}
    theirs, _ = timed(lambda: [len(pl.read_csv(path, **dialect)) for path in folder.iterdir()])
    ours, found = timed(lambda: files.read_meters(folder, role="load").values)
    agree(np.array_equal(found, values), "a folder of exports")
    return Comparison(
        f"Read a folder of {members} exports, a year at 15 minutes", "polars.read_csv", ours, theirs, None
    )


def run(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        yield from _compare(path, next(iter(_FAMILIES)), 5_000_000)
        for family in list(_FAMILIES)[quick:]:
            yield from _compare(path, family, 5_000_000 if quick else 200_000_000)
        yield _folder_of_exports(Path(folder) / "exports", 5 if quick else 100)
