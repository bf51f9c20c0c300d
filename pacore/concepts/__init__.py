"""Solution concepts of one game, given as 2^N values in bitmask order or under their coalitions' names.

- `excess`: the nucleolus, the prenucleolus and the least core
- `marginal`: the Shapley value
- `sequential`: `lexicographic_minimum`, the prenucleolus with its levels and the coalitions that prove them
- `tableau`: the same for a small game, with no solver
- `span`: which coalitions the earlier levels have settled
- `checks`, `named` and `results`: what goes in, and what comes out
"""

from pacore.concepts.excess import least_core, nucleolus, prenucleolus
from pacore.concepts.marginal import shapley
from pacore.concepts.results import LeastCore, Witness

__all__ = ["LeastCore", "Witness", "least_core", "nucleolus", "prenucleolus", "shapley"]
