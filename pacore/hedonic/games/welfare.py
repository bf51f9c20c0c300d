"""The stable partition of highest welfare, as a MILP.

Welfare is twice the potential, so the partition of highest welfare is stable by itself. One binary variable
per pair says whether it is together. Transitivity is asked only through a positive pair: that makes each
group linked by such pairs whole, and parting the groups loses nothing.
"""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pacore.arrays import Ints
from pacore.hedonic.checks import check_size
from pacore.hedonic.games.dynamics import stable_partition
from pacore.hedonic.games.game import Game
from pacore.progress import track
from pacore_solvers.program import Program

# The problem is NP-hard: random games of 20 agents take seconds, and the time rises steeply.
MAX_WELFARE_AGENTS = 40


def best_partition(values: Any) -> Ints:
    """The labels of the Nash stable partition with the largest sum of utilities.

    `values` is anything that `Game.of` takes, with at most 40 agents.

    >>> values = [[0, 1, 0.25], [1, 0, -0.5], [0.25, -0.5, 0]]
    >>> best_partition(values).tolist()
    [0, 0, 1]
    """
    from pacore_solvers.integer import solve_milp

    game = Game.of(values)
    n = game.size
    check_size(n, MAX_WELFARE_AGENTS, "the search for highest welfare", "Settle for any stable partition.")
    if n < 3:
        return stable_partition(game)
    first, second = np.triu_indices(n, 1)
    pair = np.zeros((n, n), dtype=np.int64)
    pair[first, second] = np.arange(len(first))
    i, j, k = np.array(list(combinations(range(n), 3))).T
    sides = np.column_stack([pair[i, j], pair[j, k], pair[i, k]])
    columns = np.concatenate([np.roll(sides, turn, axis=1) for turn in range(3)])
    values = game.dense()[first, second]
    columns = columns[(values[columns[:, :2]] > 0).any(axis=1)]
    signs = np.tile([1.0, 1.0, -1.0], len(columns))
    triangles = sparse.csr_array(
        (signs, columns.ravel(), np.arange(0, columns.size + 1, 3)), (len(columns), len(first))
    )
    program = Program.of(-values, triangles, row_upper=1, lower=0, upper=1, integer=True)
    with track("Searching for the highest welfare"):
        linked = (solve_milp(program).optimal().x > 0.5) & (values > 0)
    friends = sparse.csr_array((np.ones(linked.sum()), (first[linked], second[linked])), shape=(n, n))
    # The dynamics take up any gain that was too small for the solver to see.
    return stable_partition(game, start=connected_components(friends, directed=False)[1])
