"""Private samples that are copies of another agent's. They are shared samples, and count only once.

Independent samples of a discrete game coincide all the time, so equal values alone prove nothing. Each test
here looks for a pattern that independent draws produce with a chance of about one in a million or less,
whatever their distribution. Copies with few distinct values, in another order, go unnoticed.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError

MOST_COMPARED = 20_000  # of each agent's samples

_DISTINCT_VALUES = 10
_CHANGES = 60
_SURPRISE = 30.0  # -log of the chance


def refuse_copies(agents: Sequence[str], codes: Callable[[int, int], tuple[Ints, Ints]]) -> None:
    """codes(i, j) gives a number per sample of each of the two, which is equal for equal samples."""
    for i, j in combinations(range(len(agents)), 2):
        if _are_copies(*codes(i, j)):
            raise InputError(
                f"Agents {agents[i]} and {agents[j]} hold copies of the same samples, and private samples "
                "must be independent. Give each sample once, as shared samples, or deal each to one agent."
            )


def row_codes(rows: Floats) -> Ints:
    """A hash of each row."""
    bits = (rows + 0.0).view(np.uint64)
    mixed = (bits ^ bits >> 32) * np.random.default_rng(0).integers(1 << 63, size=rows.shape[1]).view(
        np.uint64
    )
    codes: Ints = (mixed ^ mixed >> 29).sum(axis=1).view(np.int64)
    return codes


def _are_copies(hers: Ints, theirs: Ints) -> bool:
    common = min(len(hers), len(theirs))
    # Each change of value is a coin toss that the other agent would have had to repeat.
    if (hers[:common] == theirs[:common]).all() and np.count_nonzero(np.diff(hers[:common])) >= _CHANGES:
        return True
    values, places, counts = np.unique(
        np.concatenate([hers, theirs]), return_inverse=True, return_counts=True
    )
    own = np.bincount(places[: len(hers)], minlength=len(values))
    if len(values) >= _DISTINCT_VALUES and (2 * own == counts).all():
        return True
    # The two draws of a value that occurs twice fall on different agents by chance; copies always do.
    twins, split = int((counts == 2).sum()), int(((counts == 2) & (own == 1)).sum())
    chance = 2 * len(hers) * len(theirs) / (len(places) * (len(places) - 1))
    if split <= chance * twins:
        return False
    together = (twins - split) * np.log(max(twins - split, 1) / (twins * (1 - chance)))
    return bool(split * np.log(split / (twins * chance)) + together >= _SURPRISE)  # Chernoff's bound
