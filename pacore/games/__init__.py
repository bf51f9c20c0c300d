"""Games: what each coalition is worth in each sample, and which coalitions gain most against given payoffs.

- `base`: the two questions, as the class `Game`
- `tabulated`: games that know each coalition's largest value, b(S)
- `sampled`: tables of samples, and `evaluation` to fill them from a user's function
- `models`: games with no table, given by a CVXPY model or by a user's own search
- `summary`: what agents disclose in place of their samples
- `sharded`: any game, searched by other processes or machines
- `reading`: games from files
- `fingerprint`: hashes of the data
"""
