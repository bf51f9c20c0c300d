"""Which programme serves a method. The choice follows from the options, and never from the samples."""

from functools import partial

import numpy as np

from pacore.arrays import Ints
from pacore.methods.core import CoreProgramme
from pacore.methods.decision import Supported
from pacore.methods.support import solve_with_support
from pacore.methods.terms import Terms
from pacore.methods.zeta import solve_zeta


def solve(terms: Terms, method: str, tolerance: float, listed: Ints | None = None) -> Supported:
    """The decision of the core, least-core or zeta method. `listed` is a support list to verify and keep."""
    if method == "zeta":
        return solve_zeta(terms, tolerance, listed)
    floor = -np.inf if method == "least-core" and tolerance == 0 else tolerance
    return solve_with_support(terms.game, partial(CoreProgramme, terms, floor), listed=listed)
