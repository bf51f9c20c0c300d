"""The netting game: u_S = Σ_t w_t min(D_St, G_St), with D the members' demand and G their generation.

- `game`: `NettingGame`, on the intervals that `trades` prepares
- `prices`: the fractional bound on a sample's excess, and the prices λ that prove it
- `enumeration`: a small community's worst coalitions, exactly
- `worst`: each sample's largest gain, and one sample's worst coalition by MILP
- `shapley`: each sample's Shapley value
"""

from pacore.energy.netting.game import MAX_MEMBERS, MOST_ENUMERATED, NettingGame
from pacore.energy.netting.shapley import MAX_SHAPLEY_MEMBERS, shapley_payoffs
from pacore.energy.netting.worst import Gains, WorstCoalition, largest_gains, worst_coalition

__all__ = [
    "MAX_MEMBERS",
    "MAX_SHAPLEY_MEMBERS",
    "MOST_ENUMERATED",
    "Gains",
    "NettingGame",
    "WorstCoalition",
    "largest_gains",
    "shapley_payoffs",
    "worst_coalition",
]
