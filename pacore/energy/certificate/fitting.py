"""The promise of a rule that is fitted to the single periods."""

from pacore.arrays import Floats
from pacore.certificates.allocation import certify
from pacore.certificates.certificate import Certificate
from pacore.energy.certificate.choices import Choices
from pacore.energy.certificate.rules import Blended, fixed_shares
from pacore.energy.evidence import Evidence
from pacore.energy.tariffs import MarginalPrice, Rule
from pacore.games.base import Game
from pacore.games.sharded import Workers
from pacore.methods import rules
from pacore.methods.terms import LinearTerms, Terms


class Blend(rules.Rule):
    """x = α preferred + (1 - α) stable, with α as near to 1 as the tolerance allows.

    θ is 1 + α. At α = 0 many groups are paid exactly their value, and if θ were 0 there too, the solver
    would have no scale by which to judge its residuals.
    """

    name = Blended.name

    def __init__(self, preferred: Floats, stable: Floats) -> None:
        self._slope, self._stable = preferred - stable, stable

    def terms(self, game: Game) -> Terms:
        offsets = self._stable - self._slope
        return LinearTerms(game, self._slope[:, :, None], offsets, lambda θ: [θ >= 1, θ <= 2], target=2)

    def dimension(self, agents: int) -> int:
        return 2

    def sentence(self, parameters: Floats) -> str:
        return f"The preferred rule has a weight of {self.weight(parameters[0]):.6f}."

    @staticmethod
    def weight(parameter: float) -> float:
        return min(1.0, max(0.0, float(parameter) - 1))


def fitted(
    evidence: Evidence, choices: Choices, executor: Workers | None, following: Certificate | None = None
) -> tuple[Certificate, Rule]:
    """Shares, transfers or a blend's weight."""
    c, market = choices, evidence.market
    form: rules.Rule | str = c.rule
    if c.rule == Blended.name:
        form = Blend(c.prefer.payments(market), MarginalPrice().payments(market))
    promise = certify(
        evidence.game(c.seed, c.search),
        c.method,
        form,
        c.beta,
        c.bound,
        c.tolerance,
        independent=c.independent,
        executor=executor,
        following=following,
    )
    if promise.parameters is None:
        return promise, fixed_shares(promise)
    return promise, Blended(c.prefer, Blend.weight(promise.parameters[0]))
