"""The demo: two years of a synthetic community, and whether its tariff holds."""

from dataclasses import dataclass
from typing import Any

from pacore.energy.certificate import EnergyCertificate, certify
from pacore.energy.market import community
from pacore.energy.synthetic import SyntheticCommunity, synthetic_community

NOTICE = "This community is synthetic: pacore made up its members and their two years of hourly readings."

_PRICE = 0.18


@dataclass(frozen=True, eq=False, repr=False)
class Demo:
    data: SyntheticCommunity
    certificate: EnergyCertificate

    def to_dict(self) -> dict[str, Any]:
        return self.certificate.to_dict() | {"synthetic": True}


def demo() -> Demo:
    data = synthetic_community(members=10, days=730, start="2022-01-01")
    market = community(
        data.load,
        data.pv,
        data.buy,
        data.sell,
        price=_PRICE,
        currency="EUR",
        times=data.times,
        members=data.members,
    )
    return Demo(data, certify(market, horizon="year"))
