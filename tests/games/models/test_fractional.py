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
