"""What a forger could try on `check`. Plain edits are in the command line's tests."""

from dataclasses import replace

import numpy as np
import pytest

import pacore
from pacore.certificates.certificate import Claim
from tests.games.examples import game_of, permuted, random_tables

(TABLE,) = random_tables(1, private=False, samples=[60])
TABLE[:, -1] *= 0.7


def test_a_changed_sample_order_hides_no_false_witness_or_slack():
    game = game_of([TABLE])
    honest = replace(pacore.certify(game, "zeta"), sample_order="other")
    assert pacore.check(honest, game).passed
    for witness in ((Claim(("1",), 1.0, 999.0),), honest.witness[1:], (), None):
        assert "witness" in str(pacore.check(replace(honest, witness=witness), game))
    halved = {"all": tuple(slack / 2 for slack in honest.zeta.slacks["all"])}
    assert not pacore.check(replace(honest, zeta=replace(honest.zeta, slacks=halved)), game).passed


@pytest.mark.parametrize("constant", [0, 1e10, 1e12])
def test_overpaying_within_rounding_buys_no_lower_tolerance(constant):
    game = game_of([TABLE + constant * np.bitwise_count(np.arange(16))])
    honest = pacore.certify(game)
    extra = 20 * honest.rounding
    forged = replace(honest, allocation=honest.allocation + extra, tolerance=max(0, honest.tolerance - extra))
    assert not pacore.check(forged, game).passed


def test_check_names_what_the_user_declared_even_if_the_certificate_hides_it():
    game = game_of([TABLE], grand_value=100, forbidden="2+1")
    said = str(pacore.check(replace(pacore.certify(game), assumptions=()), game))
    assert "worth 100" in said
    assert "cannot form, and are not counted: 1+2" in said


CHOICES = [
    ("core", "fixed"),
    ("least-core", "fixed"),
    ("zeta", "fixed"),
    ("nucleolus", "fixed"),
    ("core", "affine"),
    ("zeta", "shares"),
    ("least-core", "affine"),
]


@pytest.mark.parametrize("seed", [*range(28), 47, 55, 79, 83, 95, 100, 215, 223])
def test_an_honest_certificate_checks_with_the_agents_in_any_order(seed):
    rng, agents, private, ties = np.random.default_rng(seed), 3 + seed % 3, seed % 2, seed % 4 < 2
    method, rule = CHOICES[seed % 7]
    counts = list(rng.integers(10, 40, agents if private else 1))
    tables = random_tables(seed, agents, private, rule != "fixed", ties, counts)
    if not ties:
        tables = [table + 1e6 * np.bitwise_count(np.arange(2**agents)) for table in tables]
    names, order = "ABCDE"[:agents], rng.permutation(agents).tolist()
    honest, moved = pacore.certify(game_of(tables, agents=names), method, rule), permuted(tables, order)
    if seed % 5 == 0:
        moved = [rng.permutation(table) for table in moved]
    assert pacore.check(honest, game_of(moved, agents=[names[i] for i in order])).differences == ()


def test_a_support_list_that_lacks_a_sample_is_caught_although_its_risk_fits():
    game = game_of([TABLE])
    honest = pacore.certify(game)
    forged = replace(
        honest,
        support=honest.support[1:],
        support_hashes=honest.support_hashes[1:],
        support_indices=honest.support_indices[1:],
        support_size=honest.support_size - 1,
        risk=pacore.bounds.wait_and_judge(honest.support_size - 1, 60, 1e-6),
    )
    assert "risk" in str(pacore.check(forged, game))


def test_another_stable_allocation_does_not_inherit_the_risk():
    (table,) = random_tables(3, private=False, varying=True, samples=[60])
    table[:, -1] += 5
    game = game_of([table + 1e6 * np.bitwise_count(np.arange(16))])
    honest = pacore.certify(game)
    forged = replace(honest, allocation=honest.allocation + np.array([0.01, -0.01, 0, 0]))
    assert pacore.verify(game, forged.allocation, forged.shares).passed
    assert not pacore.check(forged, game).passed


def test_a_list_that_bounds_no_least_core_is_a_difference_and_format_1_is_sought_afresh():
    tables = random_tables(4, samples=[20] * 4)
    game = game_of(tables)
    honest = pacore.certify(game, "least-core")
    assert not pacore.check(replace(honest, support=honest.support[:1], support_hashes=()), game).passed
    released = replace(honest, support_hashes=(), support_indices=None, independent=True)
    assert pacore.check(released, game_of([table[::-1] for table in tables])).differences == ()


def test_a_nucleolus_list_must_give_every_level():
    (table,) = random_tables(1, private=False, samples=[60])
    table[:, 1] = table[:, 14] = table[0, -1]  # the first level is the same for any list
    game = game_of([table])
    honest = pacore.certify(game, "nucleolus")
    short = pacore.certify(game, "nucleolus", following=replace(honest, support=(), support_hashes=()))
    assert short.allocation == pytest.approx(honest.allocation)


def test_an_empty_core_gets_no_compression_that_assumes_room():
    sizes, table = np.bitwise_count(np.arange(64)), np.zeros((200, 64))
    table[:, sizes == 1], table[:, sizes == 2] = 1, np.random.default_rng(0).uniform(0, 1.9, (200, 15))
    game = game_of([table])
    whole = pacore.certify_core(game, compression="feasibility")
    assert set(pacore.certify(game).support) <= set(whole.support)
