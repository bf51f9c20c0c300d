"""Markets with batteries, in which a group's value is the optimum of its dispatch.

- `model`: one period's dispatch, in CVXPY
- `dispatch`: that model's solver, for the community and for any group
- `sharing`: the energy and money that follow from the community's dispatch
- `cutting`: the largest gain over many periods
- `game`: the largest gain in each period
"""
