"""Judging allocations that came from anywhere else.

- `judging`: `verify`; `comparing`: `compare`; `instability`: a whole core against fresh samples
- `result`: what `verify` finds; `text`: the same in words; `groups`: which coalitions gain
- the bounds: `fresh` for unseen samples, `programme` for a solver's output, `uniform` for the rest
"""

from pacore.certificates.verification import text as text
