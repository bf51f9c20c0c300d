import numpy as np
import pytest
from scipy.stats import beta, binom

from pacore import energy
from tests.energy import plain


def small(members, periods, seed):
    load, pv, buy = plain.random_arrays(members, periods, seed)
    return energy.community(load, pv, buy, 0.05), load - pv, buy - 0.05


@pytest.mark.parametrize(("members", "rule"), [(2, "shares"), (3, "affine"), (5, "shares")])
def test_every_figure_agrees_with_a_plain_table(members, rule):
    market, q, w = small(members, 60, seed=members)
    keys = np.arange(1, members + 1) / sum(range(members + 1))
    c = plain.fit(market, rule=rule, tolerance=0.02, beta=0.05, shares=keys, fresh=True, gain_risk=0.3)
    table = plain.values(q, w)
    saving = table[:, -1:]
    payoffs = {
        rule: c.allocation + saving * c.shares,
        "equal": saving * np.full(members, 1 / members),
        "mid-market": plain.at_local_price(q, w, "mid-market"),
        "marginal-price": plain.at_local_price(q, w, "marginal-price"),
        "shapley": plain.shapley(table, members),
        "keys": saving * keys,
    }
    assert list(c.audit.rules) == list(payoffs)
    assert c.mean_saving == pytest.approx(saving.mean())
    each_beta = 0.05 / 10
    for name, paid in payoffs.items():
        found, excess = c.audit.rules[name], plain.excesses(table, paid)
        gains = np.maximum(excess.max(axis=1), 0)
        count = np.count_nonzero(gains > 0.02)
        assert (found.unstable.exceeded, found.unstable.at_least) == (count, count)
        assert [found.largest_gain, found.mean_gain] == pytest.approx([gains.max(), gains.mean()], abs=1e-12)
        assert list(found.earnings.values()) == pytest.approx(paid.sum(axis=0))
        assert c.history.rules[name].upper == pytest.approx(gains, abs=1e-12)
        assert (found.group is None) == (gains.max() < 1e-12)
        if found.group is not None:
            mask = sum(1 << int(member) - 1 for member in found.group.members)
            assert excess[int(found.group.period) - 1, mask - 1] == pytest.approx(gains.max())
        if name == rule:
            assert found.risk is found.gain_bound is None
            continue
        assert found.risk == pytest.approx(beta.isf(each_beta, count + 1, 60 - count) if count < 60 else 1)
        rank = np.count_nonzero(binom.cdf(np.arange(60), 60, 0.3) <= each_beta)
        assert found.gain_bound == pytest.approx(np.sort(gains)[-rank], abs=1e-12)


def test_keys_get_bounds_only_when_fresh():
    c = plain.fit(small(3, 200, 0)[0], shares={"3": 20, "1": 30, "2": 50})
    assert c.market.keys == pytest.approx({"1": 0.3, "2": 0.5, "3": 0.2})
    assert c.audit.rules["keys"].risk is c.audit.rules["keys"].gain_bound is None
    assert c.audit.beta_each * 8 <= c.audit.beta
    assert "fresh=True" in energy.in_detail(c)


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_marginal_prices_leave_no_gain_even_under_ties(search, scale):
    load, pv = np.random.default_rng(0).integers(0, 4, (2, 50, 5, 4)) * 0.1 * scale
    found = plain.fit(energy.community(load, pv, 0.3, 0.1), search=search).audit.rules["marginal-price"]
    assert (found.unstable.exceeded, found.largest_gain, found.group) == (0, 0, None)


def test_bounds_bracket_the_truth_and_are_marked():
    market = small(7, 40, 1)[0]
    exact, bounded = (plain.fit(market, search=each) for each in ("enumeration", "fractional"))
    for rule in ("equal", "mid-market", "shapley"):
        truth, seen = exact.history.rules[rule].upper, bounded.history.rules[rule]
        assert (seen.lower <= truth + 1e-12).all()
        assert (truth <= seen.upper + 1e-12).all()
        assert bounded.audit.rules[rule].group.gain >= truth[seen.upper.argmax()] - 1e-9
    assert (exact.audit.exact, bounded.audit.exact) == (True, False)
    assert "are bounds" in energy.in_detail(bounded)
    assert "are bounds" not in energy.in_detail(exact)


def test_a_large_community_has_no_shapley_value():
    c = plain.fit(small(26, 12, 2)[0], rule="blend", tolerance=0.1)
    assert c.market.search == "branching"
    assert list(c.audit.rules) == ["blend", "equal", "mid-market", "marginal-price"]


@pytest.mark.parametrize("method", ["core", "least-core", "zeta"])
@pytest.mark.parametrize("prefer", ["equal", "mid-market"])
def test_a_blend_has_the_largest_weight_within_the_tolerance(method, prefer):
    market, q, w = small(4, 50, 3)
    c = plain.fit(market, method, "blend", tolerance=0.03, prefer=prefer)
    table = plain.values(q, w)
    liked = table[:, -1:] * np.full(4, 0.25) if prefer == "equal" else plain.at_local_price(q, w, prefer)
    at_0, at_1 = (plain.excesses(table, x) for x in (plain.at_local_price(q, w, "marginal-price"), liked))
    over = at_1 > 0.03
    assert c.blend.weight == pytest.approx(((0.03 - at_0[over]) / (at_1 - at_0)[over]).min())
    assert (c.tolerance, c.support_size, c.blend.prefer) == (0.03, 1, prefer)
    assert not c.shares.any()
    assert not c.allocation.any()


def test_a_generous_tolerance_keeps_the_preferred_rule():
    c = plain.fit(small(4, 50, 3)[0], rule="blend", tolerance=100)
    assert (c.blend.weight, c.support_size) == (1, 0)


def test_nothing_to_share_is_a_result():
    load = plain.random_arrays(3, 30, 0)[0]
    for rule in ("shares", "affine", "blend"):
        market = energy.community(load, None, 0.3, 0.1)
        c = plain.fit(market, rule=rule)
        assert "nothing to share" in str(c)
        assert energy.check(c, market).passed


@pytest.mark.parametrize(("sampling", "runs"), [("shared", 120), ("private", 60)])
def test_the_blend_and_the_audit_keep_their_promises(sampling, runs):
    """A buyer and a seller net U ~ U[0, 1] beside a bystander. With weight α on equal, they gain α U / 3."""
    rng, tolerance, beta = np.random.default_rng(7), 0.25, 0.2
    blend_failed = audit_failed = naive_failed = 0
    for run in range(runs):
        amounts = rng.random((45, 1, 1))
        market = energy.community(amounts * [1, 0, 0], amounts * [0, 1, 0], 1, 0)
        options = {"prefer": "equal", "sampling": sampling, "seed": run, "gain_risk": 0.3}
        c = plain.fit(market, "core", "blend", beta, tolerance=tolerance, **options)
        assert c.risk < 0.5  # a vacuous bound could not fail
        blend_failed += 1 - 3 * c.tolerance / c.blend.weight > c.risk
        equal = c.audit.rules["equal"]
        audit_failed += 1 - 3 * tolerance > equal.risk or 1 - 3 * equal.gain_bound > 0.3
        naive_failed += 1 - 3 * tolerance > equal.unstable.rate
    assert blend_failed <= binom.isf(0.001, runs, beta)
    # The equal rule has two of the audit's eight bounds.
    assert audit_failed <= binom.isf(0.001, runs, beta / 4) < naive_failed


@pytest.mark.parametrize("seed", range(8))
def test_a_blend_that_allows_no_gain_is_marginal_price(seed):
    load, pv = np.random.default_rng(seed).integers(0, 3, (2, 25, 2, 6)) * 0.1
    c = plain.fit(energy.community(load, pv, 0.3, 0.1), rule="blend")
    assert c.blend.weight < 1e-9
    assert c.tolerance_reached
    assert "allow a gain with tolerance=" in str(c)


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
def test_the_rounding_of_a_fit_is_no_instability(search):
    c = plain.fit(small(4, 1, 0)[0], search=search)  # one period's core is never empty
    assert c.tolerance_reached
    assert (c.audit.rules["shares"].unstable.exceeded, c.audit.rules["shares"].group) == (0, None)
