"""Choosing an allocation, and finding the samples that support it.

- `rules`: the forms of payoffs, and `terms`: a rule on one game. `objective` and `side_constraints` steer it
- `decision`: payoffs with the excess that they allow, and the search for samples that break it
- `support`: the one loop that generates rows or blocks, and finds the support list
- `programme`: what that loop asks of a programme, and `solving`: which one serves a method
- `core`, `zeta`: the linear programmes on rows; `locating` finds where the ζ programme starts
- `staged`: the programmes on blocks. `conic` states them, `newton` is a faster path for hinges, and
  `cutting` one for large blocks
- `least_core`: the least core of one game with no table
- `nucleolus`: the prenucleolus of b, with its support list
"""
