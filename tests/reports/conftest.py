import pytest

from pacore import energy
from tests.reports.browser import browser  # noqa: F401


@pytest.fixture(scope="session")
def trio():
    """Three synthetic homes, from 1 May to 29 June."""
    data = energy.synthetic_community(3, 60, seed=1, start="2023-05-01")
    return energy.community(data.load, data.pv, data.buy, data.sell, times=data.times, members=data.members)
