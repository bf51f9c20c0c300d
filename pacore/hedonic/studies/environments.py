"""Simulated feedback: seeded families of means, and noise around them."""

import numpy as np

from pacore.arrays import Floats
from pacore.errors import check_choice
from pacore.hedonic.inference.evidence import as_matrix, per_pair
from pacore.hedonic.learning.settings import check_learner_size, whole_number

FAMILIES = ("uniform", "planted")
NOISES = ("sign", "narrow", "none")

_NARROW_NOISE = 0.1


def random_means(n: int, family: str = "uniform", seed: int = 0) -> Floats:
    """Means that are uniform on [-1, 1], or planted.

    Planted means are 0.5 within about √n hidden groups and -0.5 between them, each give or take 0.4.
    """
    check_choice("family", family, FAMILIES)
    n = whole_number("The number of agents", n, 1)
    check_learner_size(n)
    generator = np.random.default_rng([whole_number("seed", seed, 0), 1])
    spread = generator.uniform(-1, 1, n * (n - 1) // 2)
    if family == "uniform":
        return as_matrix(spread, n)
    groups = generator.permutation(n) % round(n**0.5)
    return as_matrix(per_pair(np.where(groups[:, None] == groups, 0.5, -0.5)) + 0.4 * spread, n)


class Environment:
    """Independent pair values: -1 or 1 ("sign"), within 0.1 of the mean ("narrow"), or the mean ("none")."""

    def __init__(self, means: Floats, noise: str, seed: int) -> None:
        check_choice("noise", noise, NOISES)
        self._means, self._noise = per_pair(means), noise
        self._generator = np.random.default_rng([seed, 2])

    def draw(self, rounds: int) -> Floats:
        """One row of pair values per round."""
        values = self._generator.uniform(-1, 1, (rounds, len(self._means)))
        if self._noise == "sign":
            return np.copysign(1.0, np.subtract(self._means, values, out=values), out=values)
        values *= np.minimum(_NARROW_NOISE if self._noise == "narrow" else 0.0, 1 - np.abs(self._means))
        return np.add(values, self._means, out=values)
