"""OracleGame, with a search by brute force, against the table of the same game."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

import pacore
from tests.games.models.zoo import KINDS, reserves_value

GROUPS = [group for size in (1, 2, 3) for group in combinations(range(4), size)]
SAMPLES = KINDS["reserves"].samples(0, 4, 12)


def cost(group, sample):
    return reserves_value(list(group), sample)


def worst(pays, sample, observer=None, among=GROUPS):
    seen = [group for group in among if observer in (None, *group)]
    return max(seen, key=lambda group: pays[list(group)].sum() - cost(group, sample))


@pytest.mark.parametrize("method", ["core", "least-core", "zeta"])
@pytest.mark.parametrize("options", [{}, {"savings": True}, {"grand_value": 4.0}])
@pytest.mark.parametrize("private", [False, True])
def test_the_certificate_is_the_table_s(method, options, private):
    samples = {i: SAMPLES[i::4] for i in range(4)} if private else SAMPLES
    ours = pacore.certify(pacore.OracleGame(cost, worst, samples, 4, cost=True, **options), method)
    table = pacore.certify(KINDS["reserves"].table(samples, 4, **options), method)
    assert ours.tolerance == pytest.approx(table.tolerance, abs=1e-9)
    assert ours.allocation == pytest.approx(table.allocation, abs=1e-7)
    assert ours.shares == pytest.approx(table.shares, abs=1e-7)
    assert ours.support == table.support and any("own search" in each for each in ours.assumptions)


def test_check_and_workers():
    game = pacore.OracleGame(cost, worst, SAMPLES, 4, cost=True)
    with ThreadPoolExecutor(2) as threads:
        certificate = pacore.certify(game, executor=threads)
    again = [np.asfortranarray(sample) for sample in SAMPLES[::-1]]
    assert pacore.check(certificate, pacore.OracleGame(cost, worst, again, 4, cost=True)).passed
    assert "fingerprint" in str(
        pacore.check(certificate, pacore.OracleGame(cost, worst, again[1:], 4, cost=True))
    )


def test_the_errors_of_both_functions_add_up():
    """B is truly worth 0.02 more than `value` says of A, whom `worst` names."""
    true = {(0,): 1.01, (1,): 1.02, (0, 1): 2.0}
    said = {(0,): 1.0, (1,): 1.01, (0, 1): 2.0}

    def nearly_worst(payoffs, _):
        return (0,) if true[0,] - payoffs[0] >= true[1,] - payoffs[1] - 0.010001 else (1,)

    game = pacore.OracleGame(lambda group, _: said[group], nearly_worst, [0], 2, accuracy=0.010001)
    assert pacore.verify(game, [1, 1]).tolerance >= 0.02


def test_allowed_groups():
    small = [group for group in GROUPS if len(group) < 3]
    game = pacore.OracleGame(
        cost, lambda *asked: worst(*asked, among=small), SAMPLES, 4, cost=True, allowed=small
    )
    table = KINDS["reserves"].table(SAMPLES, 4, forbidden=combinations(range(4), 3))
    assert pacore.certify(game).tolerance == pytest.approx(pacore.certify(table).tolerance, abs=1e-9)


@pytest.mark.parametrize(
    ("value", "search", "options", "message"),
    [
        (cost, lambda *_: range(4), {}, "nobody or everyone"),
        (cost, lambda *_: (0,), {"grand_value": 100}, "returned 0, which gains .* but"),
        (cost, lambda *_: (0, 1, 2), {"allowed": lambda group: len(group) < 3}, "not allowed"),
        (cost, lambda *_: 1 / 0, {}, "`worst` failed in sample"),
        (lambda *_: np.nan, worst, {}, "is nan for coalition 0.1.2.3 in sample 1"),
        (cost, worst, {"accuracy": -1}, "accuracy"),
    ],
)
def test_faults_are_named(value, search, options, message):
    with pytest.raises(pacore.InputError, match=message):
        pacore.certify(pacore.OracleGame(value, search, SAMPLES, 4, cost=True, **options))
