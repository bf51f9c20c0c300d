"""Settlement: bills by a saved rule, and whether its promise held. docs/bills.md shows how.

- `agreement`: the market on the certificate's terms, and how it differs from the certified one
- `span`: the billed days, and the readings that they lack
- `cents`, `bills`: what each member owes, in whole cents
- `promise`: how often groups gained more than the certificate's tolerance
- `settling`, `result`, `text`: `settle`, the `Settlement` that it returns, and its words
- `tables`, `statements`, `chart`, `names`: the files for the bookkeeper, the grid operator and the members
"""

from pacore.energy.settlement import text  # noqa: F401  (it words the result)
from pacore.energy.settlement.result import Settlement
from pacore.energy.settlement.settling import settle

__all__ = ["Settlement", "settle"]
