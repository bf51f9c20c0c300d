"""Bounds on the risk: pure functions of counts and probabilities.

Each is confirmed in mpmath at 80 digits and rounded to its safe side. Theorems and equations are numbered as
in Pantazis et al. (2024).

K is a number of samples, and s the number of them that support a decision. A bound on the risk is wrong with
a chance of at most beta. Any number may be an array, and arrays broadcast as in NumPy:

>>> wait_and_judge([[1], [10]], [500, 5000], beta=1e-6).round(3)
array([[0.039, 0.004],
       [0.076, 0.008]])
"""

from pacore.bounds.binomial import a_priori, a_priori_beta, clopper_pearson, kl_upper, order_statistic
from pacore.bounds.budgets import single_allocation_a_priori, whole_core_a_priori, worst_case
from pacore.bounds.checks import MAX_SAMPLES
from pacore.bounds.growth import growth, pooled_growth
from pacore.bounds.pooling import pooled, pooled_a_priori, pooled_worst_case, pooling_groups
from pacore.bounds.scenario import compression, relaxed, relaxed_upper, single_allocation, wait_and_judge
from pacore.bounds.sizing import samples_needed, support_dimension
from pacore.bounds.sums import Bound, per_agent, per_agent_a_priori, per_agent_a_priori_beta, split_beta

__all__ = [
    "MAX_SAMPLES",
    "Bound",
    "a_priori",
    "a_priori_beta",
    "clopper_pearson",
    "compression",
    "growth",
    "kl_upper",
    "order_statistic",
    "per_agent",
    "per_agent_a_priori",
    "per_agent_a_priori_beta",
    "pooled",
    "pooled_a_priori",
    "pooled_growth",
    "pooled_worst_case",
    "pooling_groups",
    "relaxed",
    "relaxed_upper",
    "samples_needed",
    "single_allocation",
    "single_allocation_a_priori",
    "split_beta",
    "support_dimension",
    "wait_and_judge",
    "whole_core_a_priori",
    "worst_case",
]
