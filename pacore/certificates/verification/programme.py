"""A solver's output against pacore's own solution x* of the same programme.

No group gains more under x than under x*, plus what x pays its members less: Σ (x*_i - x_i)⁺ at most. So x
inherits the risk of x*, at that much more tolerance.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pacore.arrays import Floats
from pacore.certificates.blocks import Blocks
from pacore.certificates.certificate import Certificate, per_observer
from pacore.certificates.risk import Confidence, theorem_for
from pacore.cores.leeway import Leeway, landmarks
from pacore.errors import InputError
from pacore.methods.decision import Payout


@dataclass(frozen=True, eq=False)
class Against:
    """`solution` is the certificate of x*, and `payout` is x."""

    solution: Certificate
    payout: Payout
    distance: float
    shortfall: float
    gap: float
    optimal: bool

    @classmethod
    def of(cls, solution: Certificate, payout: Payout, gains: Floats, leeway: Leeway) -> Self:
        """`gains` are the largest under x, of each sample."""
        if solution.parameters is not None:
            raise InputError(
                f"The {solution.rule} rule's payoffs are no allocation and shares to compare with."
            )
        game, options = payout.game, solution.options
        best = Payout(game, game.sign * solution.allocation, solution.shares)
        # Each difference is affine in the grand value, so it is worst at one end of that value's range.
        samples = landmarks(game)
        less = best.payoffs(samples) - payout.payoffs(samples)
        distance, shortfall = float(np.abs(less).max()), float(np.maximum(less, 0).sum(axis=1).max())

        # Near a quadratic's minimum, an error of a in its value is one of √a in the point.
        near = math.sqrt(leeway.accuracy) * leeway.scales(game.grand[samples]) + 8 * solution.rounding
        is_near = bool((np.abs(less).max(axis=1) <= near).all())
        floor, each = solution.requested_tolerance, 1
        if solution.zeta is not None:
            gap = math.fsum(np.maximum(gains - floor, 0)) - solution.zeta.total
            each = max(solution.zeta.violations, 1)
        else:
            rows = game.gains_anywhere(best.allocation, -np.inf, 1) if best.is_fixed else best.worst_rows()
            floor = floor if floor or solution.method == "core" else -np.inf
            gap = max(float(gains.max()), floor) - max(float(best.excess(rows).max()), floor)
        # Where pacore breaks ties for its own sake, any other optimum solves the programme as well.
        steered = options.reference is not None or options.objective or solution.constrained
        is_one_point = solution.method == "nucleolus" or (
            solution.method == "core" and solution.tolerance_reached
        )
        optimal = is_near or (not steered and not is_one_point and gap <= float(near.min()) * each)
        return cls(solution, payout, distance, shortfall, max(gap, 0.0), optimal)

    @property
    def tolerance(self) -> float:
        if not self.shortfall and not self._pays_for_range:
            return self.solution.tolerance
        level = self.solution.tolerance + self.shortfall
        return level + self.payout.rounding(self.payout.game.every_sample, level)

    @property
    def blocks(self) -> Blocks:
        return Blocks(self.payout.game, per_observer(self.solution.block_length))

    def risk(self, confidence: Confidence) -> float:
        """Other shares fall ever further behind as the grand value leaves the range seen.

        That counts as a violation, and the two samples that span the range join the support.
        """
        if not self._pays_for_range:
            return self.solution.risk
        game = self.payout.game
        own = zip(
            per_observer(self.solution.support_indices), game.positions_of(game.grand_ends), strict=True
        )
        positions = [np.union1d(np.array(listed, dtype=np.int64), ends) for listed, ends in own]
        return self.blocks.risk_at(theorem_for(game, self.solution.method, 0, confidence).risk, positions)

    @property
    def _pays_for_range(self) -> bool:
        return self.payout.game.constant_grand is None and (self.payout.shares != self.solution.shares).any()
