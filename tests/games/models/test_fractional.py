"""Fractional coalitions: the search and the dual block against the relaxation, written out in CVXPY."""

import cvxpy as cp
import numpy as np
import pytest

import pacore
from tests.games.models.zoo import KINDS

AGENTS = 4


def boxed(joined, stocks):
    made, spare = cp.Variable(3, bounds=[0.1, 2]), cp.Variable(3, bounds=[-np.inf, 50])
    limits = [made + spare == stocks @ joined, made <= np.array([np.inf, 1, 3])]
    return cp.Problem(cp.Maximize(3 * cp.sum(made) + cp.sum(spare) - 2), limits)


def spectral(joined, stocks):
    return cp.Problem(cp.Minimize(cp.sigma_max(stocks @ cp.diag(joined))))


def powers(joined, stocks):
    held = 1 + stocks @ joined
    return cp.Problem(
        cp.Maximize(cp.sum(cp.power(held, 0.3, approx=False)) + cp.geo_mean(held, approx=False))
    )


def plain(joined, stocks):
    return cp.Problem(cp.Maximize(stocks[0] @ joined + 1))


MODELS = {name: (kind.model, kind) for name, kind in KINDS.items() if name != "trucks"}
MODELS |= {each.__name__: (each, KINDS["production"]) for each in (boxed, spectral, powers, plain)}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("observer", [None, 2])
def test_the_search_and_the_block_give_the_relaxation(name, observer):
    (model, kind), private = MODELS[name], observer is not None
    (sample,) = kind.samples(11, AGENTS, 1)
    samples = {i: [sample] for i in range(AGENTS)} if private else [sample]
    game = pacore.ModelGame(model, samples, AGENTS, savings=private, search="fractional")
    place = observer or 0
    payoffs = game.grand[0] * np.random.default_rng(2).dirichlet(np.ones(AGENTS))

    joined = cp.Variable(AGENTS)
    problem = model(joined, sample)
    profit = (-1 if isinstance(problem.objective, cp.Minimize) else 1) * problem.objective.expr

    def best(gain, *limits):
        return cp.Problem(cp.Maximize(gain), [*problem.constraints, *limits]).solve(solver=cp.CLARABEL)

    alone = np.array([best(profit, joined == row) if private else 0 for row in np.eye(AGENTS)])
    proper = [joined >= 0, joined <= 1, cp.sum(joined) >= 1, cp.sum(joined) <= AGENTS - 1]
    expected = best(profit - (alone + payoffs) @ joined, *proper, joined[place] >= private)

    row = game.gains(np.array([place]), payoffs[None], np.array([-np.inf]), 1)
    assert (row.values - row.members @ payoffs).item() == pytest.approx(expected, abs=1e-5)
    gain, constraints = game.block(place, row.members[0], cp.Constant(payoffs))
    assert cp.Problem(cp.Minimize(gain), constraints).solve(solver=cp.CLARABEL) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize(
    ("name", "private", "options"),
    [
        ("batteries", False, {"rule": "affine"}),
        ("production", True, {"method": "zeta", "rule": "shares", "tolerance": 0.2}),
        ("newsvendor", False, {"rule": "shares", "constraints": lambda shares: [cp.norm(shares) <= 0.51]}),
        ("batteries", False, {"rule": "shares", "tolerance": 5, "objective": lambda shares: shares[0] ** 2}),
    ],
)
def test_rows_near_a_centre_give_the_optimum_of_the_blocks(name, private, options):
    samples = KINDS[name].samples(6, AGENTS, 8)
    samples = {i: samples[i::AGENTS] for i in range(AGENTS)} if private else samples
    game = pacore.ModelGame(KINDS[name].model, samples, AGENTS, savings=True, search="fractional")
    blocks = pacore.certify(game, **options)
    game.has_large_blocks = True
    rows = pacore.certify(game, **options)
    assert rows.fractional and any("in part" in each for each in rows.assumptions)
    assert rows.tolerance == pytest.approx(blocks.tolerance, abs=blocks.rounding)
    assert rows.shares == pytest.approx(blocks.shares, abs=2e-3)
    assert rows.allocation == pytest.approx(blocks.allocation, abs=2e-3)
    if rows.zeta is not None:
        assert rows.zeta.total == pytest.approx(blocks.zeta.total, rel=1e-4)


@pytest.mark.parametrize("name", ["trucks", "reserves"])
def test_a_fractional_certificate_holds_for_real_groups(name):
    samples = KINDS[name].samples(8, AGENTS, 5)
    game = pacore.ModelGame(KINDS[name].model, samples, AGENTS, search="fractional")
    certificate = pacore.certify(game, rule="shares")
    assert pacore.verify(
        KINDS[name].table(samples, AGENTS), None, certificate.shares, certificate.tolerance
    ).passed
    assert pacore.check(certificate, game).passed
    assert any("integer decisions" in each for each in certificate.assumptions) == (name == "trucks")


@pytest.mark.parametrize("method", ["core", "zeta"])
def test_the_solver_s_allowance_is_not_taken_for_a_gain(method):
    """Scaled copies of one sample are stable under the shares of Owen's payoffs."""
    (sample,) = KINDS["reserves"].samples(1, AGENTS, 1)
    game = pacore.ModelGame(
        KINDS["reserves"].model, [sample, 2 * sample], AGENTS, savings=True, search="fractional"
    )
    certificate = pacore.certify(game, method, "shares")
    assert certificate.tolerance_reached and certificate.tolerance < 0.01
    assert certificate.zeta is None or certificate.zeta.violations == 0
