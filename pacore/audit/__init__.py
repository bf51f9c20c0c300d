"""Rules held against every sample of a game, and fitted rules tested on samples that they never saw.

- `outcomes`: what a rule paid in each sample, and the most that a group would have gained by leaving
- `findings`: `audit`, which sums up several rules and bounds their future
- `backtests`: `backtest`
- `text`: both in words
"""

from pacore.audit import text as text
from pacore.audit.backtests import Backtest, backtest
from pacore.audit.findings import Audit, Finding, Group, audit
from pacore.audit.outcomes import Outcomes, Tally

__all__ = ["Audit", "Backtest", "Finding", "Group", "Outcomes", "Tally", "audit", "backtest"]
