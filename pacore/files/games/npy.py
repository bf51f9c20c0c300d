"""Games too large for a table: .npy files in bitmask order, mapped and never scanned."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacore.coalitions import agent_count
from pacore.errors import InputError, listing
from pacore.files.names import name_order
from pacore.files.tables.source import files_in


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def map_array(path: Path) -> NDArray[Any]:
    try:
        values: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")  # never unpickles
    except (OSError, ValueError, OverflowError, SyntaxError, TypeError, TokenError) as error:
        raise InputError(f"Cannot read {path} ({error}); save an array of numbers with numpy.save.") from None
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2) or not values.size:
        raise InputError(
            f"{path} holds an array of {values.dtype} with shape {values.shape}; save real numbers, with a "
            "row for each sample and a column for each coalition."
        )
    return np.atleast_2d(values)


def count_agents(path: Path, values: NDArray[Any]) -> int:
    try:
        return agent_count(values.shape[1])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def map_folder(folder: Path) -> dict[str, NDArray[Any]]:
    """Each agent's samples, in name order."""
    paths = {path.stem: path for path in files_in(folder) if is_npy(path)}
    agents = name_order(paths)
    if not agents:
        raise InputError(
            f"{folder} has no .npy files; give a folder with one NAME.npy per agent, or a table. "
            "For meter readings, use `pacore community`."
        )
    if agents != sorted(agents):
        # The order of the names is the order of the bits, so a wrong guess would swap agents.
        raise InputError(
            f"{folder}: name order could be {listing(agents)} or {listing(sorted(agents))}. Rename the files "
            "so that both agree, with one letter case and numbers of equal length (01, 02, ..., 10)."
        )
    arrays = {agent: map_array(paths[agent]) for agent in agents}
    for agent, values in arrays.items():
        if (count := count_agents(paths[agent], values)) != len(agents):
            raise InputError(
                f"{paths[agent]} is a game of {count} agents, but {folder} has files for {len(agents)} "
                f"({listing(agents)}); give one NAME.npy with samples for each agent."
            )
    return arrays
