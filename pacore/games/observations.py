"""A caller's agents and samples, for the games that hand them back to the caller's own function."""

import pickle
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from blake3 import blake3

from pacore.coalitions import Agents, agent_names
from pacore.errors import InputError, listing
from pacore.games.base import EVERYONE
from pacore.games.copies import MOST_COMPARED, refuse_copies
from pacore.labels import column_labels, is_frame

Samples = Iterable[Any] | Mapping[Any, Iterable[Any]]  # one collection for all, or one per agent


def players_and_names(agents: Agents | np.integer[Any]) -> tuple[tuple[Any, ...], tuple[str, ...]]:
    """The agents as a user's function gets them, and as results name them.

    A count N stands for the positions 0 to N - 1, which have the default names "1" to "N".
    """
    if isinstance(agents, Integral) and int(agents) > 0:
        return tuple(range(agents)), agent_names(None, int(agents))
    if not isinstance(agents, Iterable):
        raise InputError(f"agents is {agents!r}; give the agents' names, or their number.")
    players = tuple(agents)
    return players, agent_names(players, len(players))


def by_observer(samples: Samples, players: Sequence[Any], names: Sequence[str]) -> dict[int, list[Any]]:
    """The samples under EVERYONE, or under each agent's position if they are a mapping from the agents.

    A frame's samples are its rows: series from pandas, dictionaries from polars.
    """
    if not isinstance(samples, Mapping):
        return {EVERYONE: _listed(samples, names, "samples")}
    keys = next((keys for keys in (players, names) if set(keys) == set(samples)), None)
    if keys is None:
        odd = sorted(set(names) ^ set(map(str, samples)))
        raise InputError(f"`samples` and `agents` differ in {listing(odd)}; give each agent her samples.")
    held = {i: _listed(samples[key], names, f"samples[{key!r}]") for i, key in enumerate(keys)}
    try:
        codes = [
            np.array([hash(sample_digest(each)) for each in own[:MOST_COMPARED]]) for own in held.values()
        ]
    except InputError:  # such samples cannot be compared, but a table of their values still is
        return held
    refuse_copies(names, lambda i, j: (codes[i], codes[j]))
    return held


def failure(what: str, error: Exception, advice: str = "") -> InputError:
    """The error to raise for one in the caller's function. A lack of memory is no fault of the input."""
    if isinstance(error, MemoryError):
        raise error
    return InputError(f"{what} ({type(error).__name__}: {error}). {advice}".rstrip())


def sample_digest(sample: object) -> bytes:
    try:
        return blake3(pickle.dumps(sample, protocol=5)).digest()
    except Exception as error:  # pickle passes on whatever an object raises
        raise InputError(f"A sample cannot be pickled ({error}); give plain data, such as arrays.") from None


def _listed(samples: Any, names: Sequence[str], argument: str) -> list[Any]:
    if is_frame(samples):
        labels = column_labels(samples, names)
        if labels is not None and sorted(labels) == sorted(names):  # a row's order is then the agents' too
            samples = samples[[samples.columns[labels.index(name)] for name in names]]
        is_pandas = hasattr(samples, "iloc")
        listed = [row for _, row in samples.iterrows()] if is_pandas else samples.rows(named=True)
    else:
        try:
            each = iter(() if isinstance(samples, str | bytes) else samples)
        except TypeError:
            each = iter(())
        listed = list(each)
    if not listed:
        raise InputError(
            f"There is no sample in {argument} (a {type(samples).__name__}); give a list, an array or a "
            "frame with one entry or row per sample."
        )
    return listed
