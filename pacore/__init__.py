"""Share a coalition's gains, and prove how rarely any group would want to leave.

Start from what you have:

    samples of what each group earns    SampledGame or read_game, then certify
    an allocation from elsewhere        verify
    a saved certificate                 check
    the meter files of a community      energy.community, then energy.certify
    one game whose values are known     nucleolus, prenucleolus, least_core, shapley
    no data yet                         plan, and the formulas in bounds
    feedback on teams                   hedonic

Each of them has its own help(). Here three agents share 12, and what each smaller group would earn is
uncertain. A row is one sample, and bit i of a column's number says whether agent i is in the group.

>>> import numpy as np
>>> import pacore
>>> values = np.random.default_rng(0).uniform(0.8, 1.2, (1000, 8)) * [0, 1, 1, 5, 1, 5, 5, 0]
>>> values[:, -1] = 12
>>> certificate = pacore.certify(pacore.SampledGame.shared(values))
>>> certificate.allocation.round(6)
array([4., 4., 4.])
>>> certificate.risk < 0.05  # the chance that, in a new sample, some group gains by leaving
True
"""

from pacore.lazy import public_names

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
