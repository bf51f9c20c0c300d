"""A sampled game as one .npz file: its tables, and its names and declarations as JSON."""

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pacore.errors import InputError
from pacore.games.extremes import Table
from pacore.saving import FilePath, validated, write_atomically

FORMAT = 2


@dataclass(frozen=True)
class Terms:
    """All that a game holds besides its tables."""

    agents: tuple[str, ...]
    private: bool
    cost: bool
    grand_value: float | None
    certain: tuple[tuple[str, ...], ...]
    forbidden: tuple[tuple[str, ...], ...]
    format: int = FORMAT


def is_archive(path: FilePath) -> bool:
    return Path(str(path)).suffix.lower() == ".npz"


def save_archive(path: FilePath, tables: list[Table], terms: Terms) -> None:
    if not is_archive(path):
        raise InputError(
            f"A game is saved as a .npz file, not as {path}. For a table, write game.to_frame() to a file."
        )
    content = io.BytesIO()
    np.savez(content, *tables, terms=json.dumps(asdict(terms)))
    write_atomically(path, content.getvalue())


def load_archive(path: FilePath) -> tuple[list[Table], Terms]:
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:  # never unpickles
            document = json.loads(str(arrays["terms"]))
            tables = [arrays[f"arr_{i}"] for i in range(len(arrays.files) - 1)]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as a game ({error}). Use SampledGame.save, or save an array as .npy."
        ) from None
    terms = validated(Terms, document, path)
    if terms.format > FORMAT:
        raise InputError(
            f"{path} has format {terms.format}, which is newer than this pacore. Upgrade pacore."
        )
    return tables, terms
