"""The solver layer. It knows LPs, QPs and MILPs, and nothing of games.

Every solve scales its problem, names its solver, accepts only a proven status and recomputes the
residuals on the caller's data. Anything less raises `SolverError`.

- `program`: problems in matrix form, and their solutions
- `linear`: LPs that grow and restart hot (HiGHS)
- `integer`: MILPs with a proven bound (HiGHS)
- `projection`: the nearest point of a small polyhedron, to rounding (an active-set method)
- `models`: CVXPY problems, solved by the above, or by Clarabel if they are not linear
- `dense`: a faster path for CVXPY QPs with few variables and dense rows
- `family` and `switching`: one model solved for many settings of its switches, with cuts from the duals
- `pinning`: its minimum with each switch on alone, and `duality`: its cuts as CVXPY variables
- `hinges`, `arrow`, `interior`: an interior-point method for sums of hinges that share parameters
- `deadline`: a time limit on all of them

This module imports none of them, so that quick commands start quickly.
"""
