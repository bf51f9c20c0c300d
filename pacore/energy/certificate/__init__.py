"""The energy certificate: how rules held over the horizon, and what one of them promises for a period.

- `rules`, `choices`: the rules that may be chosen, and the user's other options
- `promises`, `fitting`: one rule's tolerance and risk, as observed or by a programme
- `backtests`: the same on a part of the periods, tested on the rest
- `certifying`, `saved`: `certify`, and the `EnergyCertificate` that it returns
- `checking`: `check`, on a market or on files
- `past`, `future`, `details`, `text`: its words
"""

from pacore.energy.certificate.certifying import certify
from pacore.energy.certificate.checking import check, check_files
from pacore.energy.certificate.promises import outcomes_of
from pacore.energy.certificate.saved import EnergyCertificate
from pacore.energy.certificate.text import in_detail

__all__ = ["EnergyCertificate", "certify", "check", "check_files", "in_detail", "outcomes_of"]
