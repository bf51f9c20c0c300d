import numpy as np
import pytest

from pacore import InputError, energy
from tests.energy import plain

HOURS = plain.span("2023-01-01", "2023-01-02", "h")
ONES = np.ones((48, 2))


def test_an_aggregation_saves_the_penalties_that_cancel():
    actual, forecast, _ = plain.random_arrays(3, 20, 0)

    def penalty(error):
        return 5 * np.maximum(-error, 0) + 2 * np.maximum(error, 0)

    saved = penalty(actual - forecast).sum(axis=(1, 2)) - penalty((actual - forecast).sum(axis=2)).sum(axis=1)
    assert energy.certify(energy.aggregation(actual, forecast, 5, 2)).history.savings == pytest.approx(saved)


def test_files_and_arrays_give_one_certificate(village):
    d = village.data
    arrays = energy.community(d.load, d.pv, d.buy, d.sell, times=d.times, members=d.members)
    files = energy.community(village.load, village.pv, village.buy, d.sell)
    assert energy.certify(arrays).to_dict() == energy.certify(files).to_dict() | {"read": None}


def test_the_deal_is_even_seeded_and_blind_to_the_order_of_members():
    load, pv, buy = plain.random_arrays(3, 31, 0)
    one = energy.community(load, pv, buy, 0, members="ABC")
    other = energy.community(load[..., ::-1], pv[..., ::-1], buy, 0, members="CBA")
    assert sorted(np.bincount(one.deal(5))) == [10, 10, 11]
    assert (one.deal(5) == 2 - other.deal(5)).all()
    assert (one.deal(5) != one.deal(6)).any()
    assert energy.check(energy.certify(one, sampling="private", seed=5), other).passed


def test_negative_prices_are_ordinary():
    load, pv, _ = plain.random_arrays(3, 20, 0)
    low, high = (energy.certify(energy.community(load, pv, buy, buy - 0.25)) for buy in (-0.5, 0.5))
    assert low.tolerance == high.tolerance > 0


def test_inputs_are_not_changed():
    arrays = plain.random_arrays(3, 20, 0)
    for each in arrays:
        each.flags.writeable = False
    assert energy.certify(energy.community(*arrays, 0.1), rule="blend", tolerance=0.1).tolerance == 0.1


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((ONES, ONES, 0.3, 0.1), {}, "periods, intervals, members"),
        ((ONES, ONES[1:], 0.3, 0.1), {"times": HOURS}, "47 rows for 48 times"),
        ((ONES, ONES, 0.3, 0.1), {"times": HOURS[::-1]}, "sort them"),
        ((ONES, ONES, 0.3, 0.1), {"times": range(48)}, "plain numbers"),
        ((ONES * np.inf, ONES, 0.3, 0.1), {"times": HOURS}, r"load\[0, 0\] is inf"),
        ((ONES, ONES, np.nan, 0.1), {"times": HOURS}, "finite"),
        ((ONES[:, :1], None, 0.3, 0.1), {"times": HOURS}, "one member"),
        ((ONES, ONES, np.where(np.arange(48) > 5, 0, 1), 0.1), {"times": HOURS}, "At 2023-01-01 06:00"),
        ((ONES[None] * np.nan, None, 0.3, 0.1), {}, "NaN"),
        ((ONES[None], None, np.ones(5), 0.1), {}, "buy has shape"),
    ],
)
def test_bad_arrays_are_refused(arguments, options, message):
    with pytest.raises(InputError, match=message):
        energy.community(*arguments, **options)


def test_the_synthetic_community_is_seeded_and_has_seasons():
    data = energy.synthetic_community(12, 365, seed=4)
    assert (data.load == energy.synthetic_community(12, 365, seed=4).load).all()
    assert (data.load != energy.synthetic_community(12, 365, seed=5).load).any()
    sun = data.pv.sum(axis=1).reshape(365, 24)
    assert sun[:, :3].sum() == 0
    assert sun[150:210].sum() > 3 * sun[:60].sum()
    assert 1500 < np.median(data.load.sum(axis=0)) < 7000


def test_private_sampling_explains_gains_above_its_tolerance():
    data = energy.synthetic_community(members=6, days=300)
    market = energy.community(data.load, data.pv, data.buy, data.sell, times=data.times, members=data.members)
    certificate = energy.certify(market, sampling="private")
    assert certificate.audit.rules["shares"].largest_gain > certificate.tolerance
    assert "The audit sees every group" in str(certificate)
