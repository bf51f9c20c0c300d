"""The scenario core as a set.

- `polytope`: linear programmes over {x : x(N) = u_N, x(S) >= b(S)}
- `scenario`: the scenario core and the ζ-core as objects
- `compression`: the samples that shape the core; `feasibility`: Algorithm 1's problems for that
- `leeway`: the rounding that is forgiven in someone else's allocation
"""
