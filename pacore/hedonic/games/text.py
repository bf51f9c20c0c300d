"""Partitions and their verification, in words."""

from collections.abc import Sequence

import numpy as np

from pacore.arrays import Ints
from pacore.display import describe
from pacore.errors import listing
from pacore.hedonic.games.results import Dynamics, Verification
from pacore.hedonic.games.strategies import members_by_label
from pacore.wording import at_most, printable

_MOST_COALITIONS_SHOWN = 30
_MOST_MEMBERS_SHOWN = 40


def members_text(members: Sequence[str]) -> str:
    return printable(listing(members, _MOST_MEMBERS_SHOWN))


def partition_text(labels: Ints, agents: Sequence[str]) -> str:
    groups = members_by_label(labels, agents)
    lines = [f"  {k}: {members_text(group)}" for k, group in enumerate(groups[:_MOST_COALITIONS_SHOWN], 1)]
    if len(groups) > len(lines):
        lines.append(f"  and {len(groups) - len(lines):,} more")
    return "\n".join(["Coalitions:", *lines])


@describe.register
def _verification(result: Verification) -> str:
    verdict = "Stable: no" if result.stable else "Not stable: an"
    beyond = f" more than {result.epsilon:g}" if result.epsilon else ""
    lines = [f"{verdict} agent gains{beyond} by moving on her own."]
    if (move := result.deviation) is not None:
        if result.strategy.ndim == 2:
            action = f"always choosing room {move.room + 1}"
        elif move.joins:
            action = f"joining {members_text([result.agents[j] for j in move.joins])}"
        else:
            action = "being alone"
        gain = float(f"{move.gain:.12g}")  # without the last digits of a sum, so that 0.1 + 0.2 is 0.3
        lines.append(
            f"Best deviation: {printable(result.agents[move.agent])} gains {at_most(gain, 6)} by {action}."
        )
    lines.append(f"Welfare: {result.welfare:.6g}")
    if result.strategy.ndim == 1:
        lines.append(partition_text(result.strategy.astype(np.int64), result.agents))
    return "\n".join(lines)


@describe.register
def _dynamics(result: Dynamics) -> str:
    moves = f"Moves made: {result.steps:,}, of at most {result.step_bound:,}."
    return f"{moves}\n{partition_text(result.labels, result.agents)}"
