"""The demo: two years of a synthetic community, under fixed keys and then under a blend."""

from dataclasses import dataclass
from typing import Any

from pacore.energy import text
from pacore.energy.certificate import EnergyCertificate
from pacore.energy.certifying import certify
from pacore.energy.market import community
from pacore.energy.synthetic import SyntheticCommunity, synthetic_community

NOTICE = "This community is synthetic: pacore made up its members and their two years of hourly readings."

_TOLERANCE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Demo:
    data: SyntheticCommunity
    certificate: EnergyCertificate
    blend: EnergyCertificate

    def to_dict(self) -> dict[str, Any]:
        return self.certificate.to_dict() | {"synthetic": True}

    def __str__(self) -> str:
        remedy = f"With --rule blend --tolerance {_TOLERANCE}, the same data give this promise instead:"
        own = "For your own meters: pacore community --load load.csv --pv pv.csv --buy 0.30 --sell 0.07"
        blend = "\n".join([remedy, text.headline(self.blend), text.rule_sentence(self.blend)])
        headline, remarks, *details = text.sections(self.certificate)
        return "\n\n".join([NOTICE, headline, remarks, blend, *details, own])


def demo() -> Demo:
    data = synthetic_community(members=10, days=730, start="2022-01-01")
    market = community(data.load, data.pv, data.buy, data.sell, times=data.times, members=data.members)
    return Demo(data, certify(market), certify(market, rule="blend", tolerance=_TOLERANCE))
