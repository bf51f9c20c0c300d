"""Matplotlib plots of results, for notebooks and papers. Each draws on `ax`, or on a new figure.

- `results`: the plots of a core, of the gains and of the frontier
- `triangle`: the core of three agents, which the reports draw too
"""
