"""Which programme serves a method. The choice follows from the options, and never from the samples."""

from functools import partial

import numpy as np

from pacore.arrays import Ints
from pacore.errors import InputError
from pacore.games.base import Rows
from pacore.methods.core import CoreProgramme
from pacore.methods.decision import Supported
from pacore.methods.staged import StagedProgramme
from pacore.methods.support import solve_with_support
from pacore.methods.terms import Terms
from pacore.methods.zeta import solve_zeta


def solve(
    terms: Terms, method: str, tolerance: float, listed: Ints | None = None, violated: int | None = None
) -> Supported:
    """The decision of the core, least-core or zeta method. `listed` is a support list to verify and keep.

    With `violated`, zeta raises its level until no more samples than that exceed it.
    """
    if violated is not None:
        if terms.curved or (terms.game.fractional and len(terms.target) > 1):
            raise InputError(
                "A chosen risk needs linear constraints, and a game whose coalitions are searched exactly. "
                "Use the zeta method at a tolerance of your choice."
            )
        return solve_zeta(terms, tolerance, listed, violated)
    game, zeta = terms.game, method == "zeta"
    # Where the empty coalition counts, the least core is the core.
    has_room = not (game.fractional and game.counts_nobody)
    floor = -np.inf if method == "least-core" and tolerance == 0 and has_room else tolerance
    # Fractional coalitions are valid rows too. They close in quickly on one parameter, but not on many.
    if terms.curved or (game.fractional and len(terms.target) > 1):
        first = Rows.none(len(game.agents)) if game.fractional else None
        return solve_with_support(game, partial(StagedProgramme, terms, floor, zeta), first, listed)
    if zeta:
        return solve_zeta(terms, floor, listed)
    return solve_with_support(game, partial(CoreProgramme, terms, floor), listed=listed)
