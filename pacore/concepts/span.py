"""Which coalitions' payoffs follow from those of others, in exact arithmetic."""

import math
import random

import numpy as np

from pacore.arrays import Ints
from pacore.coalitions import MAX_TABLE_AGENTS

_MULTIPLIERS = np.frombuffer(random.Random(0).randbytes(8 * MAX_TABLE_AGENTS), dtype=np.int64)


class Span:
    """The span of the grand coalition's indicator vector and those added to it.

    It is held as a basis of whole-number transfers that leave the payoff of every coalition in it unchanged.
    Their entries are minors of a 0-1 matrix, which stay below 2^50 for 30 agents.
    """

    def __init__(self, agents: int) -> None:
        self._transfers = [[(i == giver) - (i == 0) for i in range(agents)] for giver in range(1, agents)]

    @property
    def missing(self) -> int:
        """The number of dimensions that the span lacks."""
        return len(self._transfers)

    def add(self, mask: int) -> bool:
        """Add a coalition, and say whether the span grew."""
        inside = [i for i in range(mask.bit_length()) if mask >> i & 1]
        gains = [sum(map(transfer.__getitem__, inside)) for transfer in self._transfers]
        if not any(gains):
            return False
        place = next(k for k, gain in enumerate(gains) if gain)
        pivot, pivot_gain = self._transfers.pop(place), gains.pop(place)
        for k, gain in enumerate(gains):
            if gain:
                mixed = [pivot_gain * a - gain * b for a, b in zip(self._transfers[k], pivot, strict=True)]
                divisor = math.gcd(*mixed)
                self._transfers[k] = [entry // divisor for entry in mixed]
        return True

    def keys(self) -> Ints:
        """One integer per agent: a random mix of the transfers, modulo 2^64.

        The keys of a coalition in the span add up to 0. Those of another do so with a chance near 2^-64.
        """
        return _MULTIPLIERS[: len(self._transfers)] @ np.array(self._transfers, dtype=np.int64)
