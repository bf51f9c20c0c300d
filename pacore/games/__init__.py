"""Games: what each coalition is worth in each sample, and which coalitions gain most against given payoffs.

- `base`: the two questions, as the class `Game`
- `tabulated`: games that know each coalition's largest value, b(S)
- `models`: games with no table, given by a CVXPY model or by a user's own search
- `sampled`: tables of samples; `frames` matches their labels, and `archive` saves them
- `evaluation`: filling the tables from a user's function, with a `checkpoint`, and safely on `threads`
- `observations`: a caller's agents and samples; `copies`: private samples that are not independent
- `declarations`: certain, forbidden and allowed coalitions
- `summary`: what agents disclose in place of their samples
- `sharded`: any game, searched by other processes or machines
- `reading`: games from files
- `fingerprint`: hashes of the data
"""
