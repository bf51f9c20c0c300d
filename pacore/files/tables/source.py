"""From a path to bytes and text, within the limits on size."""

import codecs
import gzip
import io
import json
import mmap
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from pacore.errors import InputError

Content = bytes | mmap.mmap

# A year of 15-minute readings of 500 members takes 0.1 GiB as a wide table and 0.7 GiB as a long one.
MAX_BYTES = 1 << 30
# Real tables shrink 3 to 30 times. The ratio is not held against anything below EXPANDS_FREELY.
MAX_EXPANSION = 100
EXPANDS_FREELY = 128 << 20
MAX_CELLS = 120_000_000
_FREE_CELLS = 20_000_000
MAX_COLUMNS = (1 << 18) + 16

_LARGE_GAMES = "Split the data, or save a large game as .npy."


def check_shape(path: Path, rows: int, columns: int, most: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > most:
        raise InputError(
            f"{path} spans {rows:,} rows by {columns:,} columns; the limits for this file are {most:,} cells "
            f"and {MAX_COLUMNS:,} columns. {_LARGE_GAMES}"
        )


def cell_limit(path: Path, unpacked: int = MAX_BYTES) -> int:
    """Real cells take room, unlike those of a wide header above countless blank lines."""
    return min(MAX_CELLS, max(_FREE_CELLS, min(unpacked, 20 * path.stat().st_size)))


def expansion_limit(packed: int) -> int:
    return min(MAX_BYTES, max(EXPANDS_FREELY, MAX_EXPANSION * packed))


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{path} holds more than {limit >> 20:,} MiB once unpacked; the limit is {MAX_BYTES >> 20:,} "
            f"MiB, and {MAX_EXPANSION} times a compressed file's size. {_LARGE_GAMES}"
        )


def load(path: Path) -> Content:
    """The file's bytes, unpacked if it is gzip. A plain file is mapped, not copied."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(path, size, MAX_BYTES)
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size else _drain(path, file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a file.") from None
    return _gunzip(path, content) if content[:2] == b"\x1f\x8b" else content


def _drain(path: Path, pipe: IO[bytes]) -> bytes:
    """A pipe states no size, so it gets the allowance of a small compressed file."""
    content = pipe.read(EXPANDS_FREELY + 1)
    if len(content) > EXPANDS_FREELY:
        raise InputError(f"{path} is a stream of more than {EXPANDS_FREELY >> 20} MiB; save it as a file.")
    return content


def _gunzip(path: Path, packed: Content) -> bytes:
    limit, size = expansion_limit(len(packed)), 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            # Measure first, keeping nothing: the size that a gzip file declares may be false.
            while piece := stream.read(1 << 20):
                size += len(piece)
                check_size(path, size, limit)
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}); download or pack it again.") from None


def decode(path: Path, content: bytes) -> str:
    """UTF-8 or UTF-16, with Windows-1252 for what is neither."""
    with suppress(UnicodeError):
        if "\0" not in (text := content.decode(json.detect_encoding(content), errors="pacore.cp1252")):
            return text
    raise InputError(f"{path} is not text in a known encoding; save it as CSV (UTF-8), xlsx or Parquet.")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    return error.object[error.start : error.end].decode("cp1252"), error.end


# Detectors that rank encodings by how much the result looks like prose garble short tables.
codecs.register_error("pacore.cp1252", _as_cp1252)


def files_in(folder: Path) -> list[Path]:
    """A folder's files, without those that systems and spreadsheets leave behind."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.is_file()
        and not path.name.startswith((".", "~$"))
        and path.name.lower() not in ("thumbs.db", "desktop.ini")
    )
