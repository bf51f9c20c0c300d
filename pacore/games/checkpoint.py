"""The rows of a tabulation, kept on disk as they are finished so that a later run can go on from them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike

import numpy as np

from pacore.arrays import Floats
from pacore.errors import InputError
from pacore.saving import FilePath


class Checkpoint:
    """An SQLite file, whose commits outlast a crash. A row's key is a hash of all that it depends on."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("CREATE TABLE IF NOT EXISTS pacore_rows_1 (key BLOB PRIMARY KEY, row BLOB)")

    def get(self, key: bytes) -> Floats | None:
        found = self._connection.execute("SELECT row FROM pacore_rows_1 WHERE key = ?", (key,)).fetchone()
        return None if found is None else np.frombuffer(found[0], dtype="<f8")

    def put(self, keys: list[bytes], rows: Floats) -> None:
        with self._connection:
            pairs = zip(keys, map(np.ndarray.tobytes, rows.astype("<f8")), strict=True)
            self._connection.executemany("INSERT OR REPLACE INTO pacore_rows_1 VALUES (?, ?)", pairs)

    def discard(self, keys: list[bytes]) -> None:
        with self._connection:
            self._connection.executemany("DELETE FROM pacore_rows_1 WHERE key = ?", zip(keys))


@contextmanager
def opened(path: FilePath | None) -> Iterator[Checkpoint | None]:
    if path is None:
        yield None
        return
    if not isinstance(path, str | PathLike):
        raise InputError(f"checkpoint is {path!r}; name a file for it.")
    try:
        with closing(sqlite3.connect(path)) as connection:
            yield Checkpoint(connection)
    except sqlite3.Error as error:
        raise InputError(f"Cannot use {path} as a checkpoint ({error}); name another file.") from None
