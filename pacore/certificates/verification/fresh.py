"""The bound from samples that played no part in choosing the payoffs."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from pacore import bounds
from pacore.arrays import Ints
from pacore.certificates.blocks import Blocks

ASSUMPTION = "The samples played no part in choosing the payoffs."


def fresh_risk(
    blocks: Blocks, violated: Ints, smallest: Callable[[], Ints], beta: float
) -> tuple[float, str]:
    """The risk and its theorem. `smallest()` gives the size of each violated sample's smallest gaining group.

    A private sample scores 1 / that size. Any violation gives its members a score of 1 or more in all, so the
    risk is at most the sum of their mean scores. A block has its samples' highest score, and a gap 1.
    """
    game = blocks.game
    if not game.is_private:
        risk = blocks.risk(lambda held, counts: bounds.clopper_pearson(held[0], counts[0], beta), violated)
        return risk, "the Clopper-Pearson bound on fresh samples"
    has_gaps = game.record is not None and not game.record.observed.all()
    sizes, observers = smallest(), game.observers[violated]

    def scored(held: Sequence[int], counts: Sequence[int]) -> float:
        fewest, total, score = min(counts), sum(counts), Fraction(0)
        for i, (hit, count) in enumerate(zip(held, counts, strict=True)):
            highest = np.ones(hit, dtype=np.int64) if has_gaps else np.sort(sizes[observers == i])[:hit]
            for size, times in enumerate(np.bincount(highest).tolist()[1:], 1):
                score += Fraction(fewest * times, count * size)
        bound = Fraction(bounds.kl_upper(score / total, total, beta)) * total / fewest
        return min(1.0, math.nextafter(float(bound), math.inf))

    return blocks.risk(scored, violated), "Hoeffding's bound on fresh samples"
