"""Form groups that nobody wants to leave: Nash stable partitions of hedonic games (Cohen and Agmon 2025).

Each pair of agents has a value, and an agent's utility is the sum of her values of her mates. Start from what
you have:

    the values                          Game or read_game, then stable_partition or best_partition
    the values and a partition          verify
    a log of past meetings              certify
    groups to form, round after round   Learner
    learners to test                    simulate, compare

>>> from pacore import hedonic
>>> game = hedonic.Game.from_edges([("Ana", "Bo", 0.9), ("Bo", "Cy", -0.6)])
>>> hedonic.coalitions_of(hedonic.stable_partition(game), game.agents)
[['Ana', 'Bo'], ['Cy']]
"""

from pacore.lazy import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
