"""The prenucleolus of b, and a support list that reproduces all its levels."""

import numpy as np

from pacore.arrays import Ints
from pacore.concepts.sequential import lexicographic_minimum
from pacore.games.base import NO_SAMPLE
from pacore.games.tabulated import TabulatedGame
from pacore.methods.decision import Decision, Payout, Supported
from pacore.scan import worst_coalitions


def solve_nucleolus(
    game: TabulatedGame, floor: float, listed: Ints | None = None
) -> tuple[Supported, tuple[float, ...]]:
    """The decision with its support, and the levels t_1 > t_2 > ...

    The coalitions with a dual weight at their own level prove every level, so one arg-max sample of each
    is a support list.
    """
    values = game.envelope.copy()
    values[-1] = game.fixed_grand("the nucleolus")
    found = lexicographic_minimum(values)
    proving, whole = np.setdiff1d(game.sources(np.concatenate(found.masks)), [NO_SAMPLE]), found.allocation
    listed = proving if listed is None else listed
    # The dual weights hold whatever the other coalitions are worth. These stand-ins lie below every level,
    # and only keep the programmes bounded where no listed sample sees an agent alone.
    singles = 1 << np.arange(len(game.agents))
    depth = found.levels[-1] - np.abs(found.allocation).max() - np.abs(found.levels).max()
    alone = np.minimum(values[singles], found.allocation + depth)
    while True:
        own = np.full(len(values), -np.inf)
        own[singles], own[game.certain], own[-1] = alone, values[game.certain], values[-1]
        for sample in listed.tolist():
            np.maximum(own, game.profits(sample), out=own)
        found = lexicographic_minimum(own)
        payout = Payout(game, found.allocation, np.zeros(len(singles)))
        (excess,) = worst_coalitions(own, found.allocation, -np.inf, 1)[1].tolist()
        rounding = payout.rounding(np.array([NO_SAMPLE]), excess)
        decision = Decision(found.allocation, payout, excess + rounding, rounding)
        # A search sees the first level only, and a list from elsewhere may miss a later one.
        if np.abs(found.allocation - whole).max() > 16 * rounding and not np.isin(proving, listed).all():
            listed = np.union1d(listed, proving)
        elif not len(violated := decision.search(None, 1)):
            level = max(decision.level, floor)
            return Supported(Decision(found.allocation, payout, level, rounding), listed), found.levels
        else:
            listed = np.union1d(listed, violated.samples)
