"""Simulated feedback: seeded families of means, and noise around them."""

import numpy as np

from pacore.arrays import Floats
from pacore.coalitions import Agents
from pacore.errors import check_choice
from pacore.hedonic.checks import check_learner_size, names_of, whole_number
from pacore.hedonic.inference.evidence import as_matrix, per_pair

FAMILIES = ("uniform", "planted")
NOISES = ("sign", "narrow", "none")

_NARROW_NOISE = 0.1


def random_means(
    n: int | None = None, family: str = "uniform", seed: int = 0, *, agents: Agents | None = None
) -> Floats:
    """A symmetric table of means for `n` agents, or for `agents`, drawn from a family.

    "uniform" means lie anywhere from -1 to 1. "planted" means are 0.5 within about √n hidden groups and
    -0.5 between them, each give or take 0.4.

    >>> random_means(6, "planted", seed=1).shape
    (6, 6)
    """
    check_choice("family", family, FAMILIES)
    n = whole_number("The number of agents", n if agents is None else len(names_of(agents, n)), 1)
    check_learner_size(n)
    generator = np.random.default_rng([whole_number("seed", seed, 0), 1])
    spread = generator.uniform(-1, 1, n * (n - 1) // 2)
    if family == "uniform":
        return as_matrix(spread, n)
    groups = generator.permutation(n) % round(n**0.5)
    return as_matrix(per_pair(np.where(groups[:, None] == groups, 0.5, -0.5)) + 0.4 * spread, n)


def noise_generator(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 2])


class Environment:
    """Independent pair values: -1 or 1 ("sign"), within 0.1 of the mean ("narrow"), or the mean ("none").

    Those figures are in units of `scale`.
    """

    def __init__(self, means: Floats, noise: str, seed: int, scale: float = 1.0) -> None:
        check_choice("noise", noise, NOISES)
        self._means, self._noise = per_pair(means) / scale, noise
        self._agents, self._scale = len(means), scale
        self._generator = noise_generator(seed)

    def draw(self, rounds: int) -> Floats:
        """One row of pair values per round."""
        values: Floats = self._generator.uniform(-1, 1, (rounds, len(self._means)))
        if self._noise == "sign":
            return np.asarray(
                np.copysign(self._scale, np.subtract(self._means, values, out=values), out=values)
            )
        reach = np.minimum(_NARROW_NOISE if self._noise == "narrow" else 0.0, 1 - np.abs(self._means))
        values *= self._scale * reach
        values += self._scale * self._means
        return values

    def table(self, reports: str) -> Floats:
        """One round as an (n, n) table. Separate reports get a draw for each member."""
        values = as_matrix(self.draw(1)[0], self._agents)
        if reports == "shared":
            return values
        return np.triu(values) + np.tril(as_matrix(self.draw(1)[0], self._agents))
