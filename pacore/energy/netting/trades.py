"""The intervals in which members trade, in money."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pacore.arrays import Bools, Floats, Ints
from pacore.compiled import kernel

# A member is large in a sample if she buys or sells over this part of what is traded. So many count at most.
_LARGE, _MOST_LARGE = 0.2, 4


@dataclass(frozen=True)
class Trades:
    """Sample k is rows starts[k]:starts[k + 1] of `net`, which holds w_t q_it or its negative.

    The saving is the same with demand and generation swapped, so each row is signed to make its negative
    side the scarce one. Then u_S = Σ_t (G_St + min(0, net_St)), and every G_St is at most the interval's
    whole saving: no sum cancels between numbers that are much larger than u_N.
    """

    net: Floats
    starts: Ints

    @classmethod
    def of(cls, positions: Floats, weights: Floats, offsets: Ints) -> Self:
        """Intervals in which nobody can trade are left out."""
        trading = (weights > 0) & (positions.min(axis=1) < 0) & (positions.max(axis=1) > 0)
        net = np.ascontiguousarray(positions[trading])
        net *= (np.where(net.sum(axis=1) < 0, -1.0, 1.0) * weights[trading])[:, None]
        return cls(net, np.append(0, np.cumsum(trading))[offsets])

    def __getitem__(self, sample: int) -> Floats:
        return self.net[self.starts[sample] : self.starts[sample + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def large(self) -> Bools:
        """(samples, members). Each sample tells its own large members, so the bound need not pay for them."""
        large = np.zeros((len(self.lengths), self.net.shape[1]), dtype=np.bool_)
        for sample in np.flatnonzero(self.lengths).tolist():
            ample, scarce = np.maximum(self[sample], 0), np.maximum(-self[sample], 0)
            traded = scarce.sum(axis=0) + scarce.sum(axis=1) / ample.sum(axis=1) @ ample
            beyond = np.sort(traded)[-_MOST_LARGE - 1 :][0] if len(traded) > _MOST_LARGE else 0.0
            # The factor keeps equal members together, whatever the rounding.
            large[sample] = traded > (1 + 1e-9) * max(_LARGE * scarce.sum(), beyond)
        return large

    def worth(self, samples: Ints, members: Floats) -> Floats:
        """Members may take part in fractions."""
        return _worth(self.net, self.starts, *plain(samples, members))


def plain(samples: Ints, numbers: Floats) -> tuple[Ints, Floats]:
    """Fresh arrays of one type for all callers, so that each kernel is compiled once."""
    return np.array(samples, dtype=np.int64), np.array(numbers, dtype=np.float64, order="C")


def rows_of(starts: Ints, samples: Ints) -> tuple[Ints, Ints]:
    """The rows of these samples in turn, and where each sample starts among them."""
    lengths = np.diff(starts)[samples]
    packed = np.append(0, np.cumsum(lengths))
    return np.repeat(starts[samples] - packed[:-1], lengths) + np.arange(packed[-1]), packed


@kernel()
def capped(net: Floats) -> Floats:
    """Nobody can take more than the whole scarce side. Capping her there changes no coalition's value."""
    result = np.empty(net.shape)
    for t in range(net.shape[0]):
        scarce = 0.0
        for i in range(net.shape[1]):
            scarce -= min(net[t, i], 0.0)
        for i in range(net.shape[1]):
            result[t, i] = min(net[t, i], scarce)
    return result


@kernel(fastmath={"reassoc", "nsz", "nnan"})
def _worth(net: Floats, starts: Ints, samples: Ints, members: Floats) -> Floats:
    values = np.empty(len(samples))
    for row in range(len(samples)):
        value = 0.0
        for t in range(starts[samples[row]], starts[samples[row] + 1]):
            demand = generation = 0.0
            for i in range(net.shape[1]):
                demand += members[row, i] * max(net[t, i], 0.0)
                generation += members[row, i] * max(-net[t, i], 0.0)
            value += min(demand, generation)
        values[row] = value
    return values
