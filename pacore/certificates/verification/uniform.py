"""Bounds for all payoffs at once, each at its own largest gain, which so hold however one was chosen."""

from collections.abc import Sequence

from pacore import bounds
from pacore.certificates.blocks import Blocks
from pacore.cores.compression import compress
from pacore.games.base import Game
from pacore.games.tabulated import TabulatedGame, sees

GROWTH = "the growth-function bound"


def uniform_risk(blocks: Blocks, parts: int, beta: float) -> tuple[float, str]:
    """The risk and its theorem, for payoffs with a fixed part, shares or both: 1 or 2 `parts`.

    Where the grand value is fixed, one sample per coalition gives a second bound. The counts alone decide
    between the two, since the smaller of the two outcomes would be wrong twice as often.
    """
    game, nothing = blocks.game, blocks.game.every_sample[:0]
    is_fixed, rows = game.constant_grand is not None, _rows(game)
    d = (1 if is_fixed else parts) * len(game.agents) + 1
    extremes = len(game.uncertain) if isinstance(game, TabulatedGame) else 2 ** len(game.agents) - 2

    def on_extremes(gaps: Sequence[int], counts: Sequence[int]) -> float:
        return bounds.pooled_worst_case(min(extremes + sum(gaps), sum(counts)), counts, beta)

    def by_growth(gaps: Sequence[int], counts: Sequence[int]) -> float:
        in_a_block = [own * length for own, length in zip(rows, blocks.lengths, strict=True)]
        return bounds.pooled_growth(d, in_a_block, counts, beta, violations=gaps)

    if not is_fixed or bounds.pooled_growth(d, rows, game.counts, beta) < on_extremes([], game.counts):
        return blocks.risk(by_growth, nothing), GROWTH
    name = f"the {'pooled ' if game.is_private else ''}wait-and-judge bound on each coalition's extreme value"
    if not isinstance(
        game, TabulatedGame
    ):  # its extremes are out of reach, so each takes a sample of its own
        return blocks.risk(on_extremes, nothing), name
    listed = compress(game, "argmax").samples
    return blocks.risk(lambda held, counts: bounds.pooled(held, counts, beta), listed), name


def _rows(game: Game) -> list[int]:
    """How many coalitions a sample of each observer shows."""
    agents = len(game.agents)
    every = 2 ** (agents - 1) - 1 if game.is_private else 2**agents - 2
    if not isinstance(game, TabulatedGame):
        return [every] * len(game.counts)
    return [every - int(sees(who, game.forbidden).sum()) for who in game.holders]
