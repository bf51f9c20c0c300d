"""The default learner under bandit feedback, for few agents: a linear bandit with one bonus for all.

Agent i's utility of partition x is θ·a_i(x) + r max_j ‖a_j(x)‖, where a_i(x) marks her pairs. A bonus that
is common to all keeps the exact potential: the sum of θ over the pairs together, plus the bonus.
"""

import numpy as np

from pacore.arrays import Ints
from pacore.hedonic.games.dynamics import LEAST_GAIN, settled
from pacore.hedonic.games.strategies import canonical
from pacore.hedonic.inference.confidence import Ellipsoid

# A partition is kept while ln det V cannot have grown by more than this, so that no norm can have shrunk
# by more than a constant factor (Abbasi-Yadkori et al. 2011).
_INFORMATION_PER_PLAN = 0.5


def optimistic_partition(ellipsoid: Ellipsoid, last: Ints, rounds: int) -> tuple[Ints, int]:
    """A stable partition of the optimistic game, and for how many rounds to keep it."""
    n = len(last)
    labels = settled(ellipsoid.centre, last)
    while True:
        # Candidate 0 is the partition itself; the others each move one agent to one room.
        rooms = min(int(labels.max()) + 2, n)
        moves = np.arange(n * rooms)
        candidates = np.tile(labels, (1 + len(moves), 1))
        candidates[1 + moves, moves // rooms] = moves % rooms
        mates = (candidates.T[:, :, None] == candidates).astype(np.float64)
        norms = ellipsoid.norms(mates)
        welfare = (mates @ ellipsoid.centre[:, :, None]).sum(axis=(0, 2))
        potentials = welfare / 2 + ellipsoid.radius * norms.max(axis=0)
        best = int(potentials.argmax())
        if potentials[best] <= potentials[0] + LEAST_GAIN:
            information = max(float(norms[:, 0] @ norms[:, 0]), _INFORMATION_PER_PLAN / (rounds + 1))
            return canonical(labels), max(1, int(_INFORMATION_PER_PLAN / information))
        labels = candidates[best]
