"""From a risk that the user chose to the number of samples that the programme may leave violated."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pacore import bounds
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate, per_observer
from pacore.certificates.risk import Confidence, Pooled, Theorem, theorem_for
from pacore.certificates.saved_support import is_reordered
from pacore.games.base import Game


def certified_at(
    risk: float,
    fit: Callable[[int], Certificate],
    game: Game,
    dimension: int,
    confidence: Confidence,
    following: Certificate | None,
) -> Certificate:
    """`fit(m)` certifies the programme that leaves at most m samples violated.

    m follows from the counts alone. Only the fit shows whether samples resemble their neighbours; if they do,
    m is taken again from the counts of blocks.
    """
    theorem = theorem_for(game, "zeta", dimension, confidence)
    lengths = np.ones(len(game.counts), dtype=np.int64)
    allowed = _most_violated(risk, Blocks(game, tuple(lengths.tolist())), theorem, dimension, confidence)
    if following is not None and is_reordered(following, game):  # the blocks of that time are gone
        allowed = min(allowed, max(following.allowed_violations or 0, 0))
    while True:
        certificate = fit(allowed)
        lengths = np.maximum(lengths, per_observer(certificate.block_length))
        fewer = _most_violated(risk, Blocks(game, tuple(lengths.tolist())), theorem, dimension, confidence)
        if fewer >= allowed:
            break
        allowed = fewer
    needed = None
    if certificate.risk > risk:
        needed = theorem.samples_needed(dimension, [0.0] * len(lengths), risk)
        needed = needed and needed * int(lengths.max())
    return replace(certificate, requested_risk=float(risk), allowed_violations=allowed, samples_needed=needed)


def _most_violated(
    risk: float, blocks: Blocks, theorem: Theorem, dimension: int, confidence: Confidence
) -> int:
    """The largest m whose bound at a support of m + d is within `risk`, or 0 if there is none."""

    def is_too_many(violated: int) -> bool:
        def worst(gaps: Sequence[int], counts: Sequence[int]) -> float:
            return _worst_case(theorem, violated + dimension, gaps, counts, confidence)

        return blocks.risk(worst, blocks.game.every_sample[:0]) > risk

    return max(bisect_left(range(int(risk * sum(blocks.game.counts)) + 1), True, key=is_too_many) - 1, 0)


def _worst_case(
    theorem: Theorem, support: int, gaps: Sequence[int], counts: Sequence[int], confidence: Confidence
) -> float:
    """The bound where the support falls worst on the observers: all on one, or spread evenly.

    That is exact for the pooled bound, and a guess for another. The risk is paid on the real support.
    """
    if len(counts) > 1 and isinstance(confidence.bound, Pooled):
        return bounds.pooled_worst_case(support + sum(gaps), counts, confidence.beta)
    agents = len(counts)
    all_on_one, even = (
        support * (np.arange(agents) == np.argmin(counts)),
        (support + np.arange(agents)) // agents,
    )
    return max(theorem.risk((held + gaps).tolist(), counts) for held in (all_on_one, even))
