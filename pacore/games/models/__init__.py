"""Games with no table: a coalition's value is the optimum of a model, or the answer of a function.

- `posed`: what both kinds share, such as the agents and who holds each sample
- `hashing`: the hash of a sample, whatever its type
- `game`: `ModelGame`, and `oracle`: `OracleGame`
- `compiling`: from a user's CVXPY problem to matrices, once per sample
- `valuing`: one sample's solver, and what its duals have shown so far
- `searching`: the coalitions that gain most in one sample, and `listing`: the same among listed coalitions
"""
