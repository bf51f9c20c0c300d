"""Samples that resemble their neighbours, and gaps, are paid for."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

import pacore
from pacore import bounds
from pacore.certificates.blocks import Blocks
from pacore.games.dependence import block_length
from pacore.games.record import Record
from tests.games.examples import game_of


def series(rng, memory, count=500, columns=3):
    """Standard normal values, each correlated with the one before."""
    noise = rng.standard_normal((count, columns))
    noise[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise, axis=0)


def loners(values):
    """Three agents earn these values alone, and share a total of 0."""
    table = np.full((len(values), 8), -100.0)
    table[:, [1, 2, 4]], table[:, -1] = values, 0.0
    return table


def true_risk(certificate):
    return 1 - norm.cdf(certificate.allocation + certificate.tolerance).prod()


def test_slowly_drifting_samples_get_no_false_promise():
    rng, false, false_if_ignored = np.random.default_rng(0), 0, 0
    for _ in range(40):
        game = game_of([loners(series(rng, 0.99))])
        paid, ignored = pacore.certify(game), pacore.certify(game, independent=True)
        false, false_if_ignored = (
            false + (true_risk(paid) > paid.risk),
            false_if_ignored + (true_risk(ignored) > ignored.risk),
        )
    assert false == 0
    assert false_if_ignored > 25


def test_private_samples_and_summaries_are_judged_per_agent():
    rng = np.random.default_rng(1)
    tables = [loners(series(rng, memory)) for memory in (0, 0.95, 0)]
    summaries = [pacore.summarize(table, name, "123") for table, name in zip(tables, "123", strict=True)]
    for game in (game_of(tables), pacore.SummaryGame(summaries)):
        found = pacore.certify(game)
        assert found.block_length["1"] == found.block_length["3"] == 1
        assert found.block_length["2"] > 10
        assert found.risk > 3 * pacore.certify(game, independent=True).risk


@pytest.mark.parametrize("method", ["core", "zeta", "nucleolus"])
def test_independent_samples_pay_nothing(method):
    found = pacore.certify(game_of([loners(series(np.random.default_rng(2), 0) - 2)]), method)
    assert found.block_length == 1
    assert found.risk == pytest.approx(bounds.wait_and_judge(found.support_size, 500, 1e-6), rel=1e-12)


def test_the_risk_is_paid_on_the_blocks_that_hold_support():
    found = pacore.certify(game_of([loners(series(np.random.default_rng(3), 0.8))]))
    count = 500 // found.block_length
    holding = {min(index // found.block_length, count - 1) for index in found.support_indices}
    assert found.risk == pytest.approx(bounds.wait_and_judge(len(holding), count, 1e-6), rel=1e-12)
    assert f"blocks of {found.block_length} " in " ".join(found.assumptions)


def test_the_block_length_is_the_correlation_time_of_the_ranks():
    """The ranks of normal values with correlation r have correlation 6/π arcsin(r/2)."""
    expected = 1 + 2 * (6 / np.pi * np.arcsin(0.8 ** np.arange(1, 200) / 2)).sum()
    assert block_length(series(np.random.default_rng(4), 0.8, 200_000, 1)[:, 0]) == pytest.approx(
        expected, abs=0.7
    )


def test_seasons_are_no_dependence_even_where_most_gains_tie():
    days, rng = np.arange(730.0), np.random.default_rng(5)
    gains = np.cos(2 * np.pi * days / 365) + rng.standard_normal(730)
    assert block_length(gains) > 5
    assert block_length(gains, days) == block_length(np.maximum(gains - 2, 0), days) == 1


def test_a_daily_cycle_hides_no_dependence_between_days():
    cycle = np.tile(5 * np.cos(np.arange(24) * np.pi / 12), 400)
    assert block_length(cycle + series(np.random.default_rng(6), 0.9, 400, 1).repeat(24), least=24) > 24 * 8


def test_check_takes_the_block_length_from_the_certificate_only_in_another_order():
    table = loners(series(np.random.default_rng(7), 0.9))
    game, shuffled = game_of([table]), game_of([np.random.default_rng(8).permutation(table)])
    honest = pacore.certify(game)
    assert "taken from the certificate" in str(pacore.check(honest, shuffled))
    assert pacore.check(honest, game).notes == ()
    assumed = pacore.certify(game, independent=True)
    assert "do not rely" in str(pacore.check(assumed, game))
    assert not pacore.check(replace(assumed, independent=False), game).passed


def test_gaps_count_as_support_and_uneven_seasons_as_a_factor():
    game = game_of([loners(np.zeros((90, 3)))])
    game.record = Record(np.arange(100) % 10 > 0, unevenness=1.5)

    def bound(listed, counts):
        return bounds.wait_and_judge(listed[0], counts[0], 0.01)

    listed = np.array([4, 5, 50])
    assert Blocks(game, (1,)).risk(bound, listed) == pytest.approx(1.5 * bounds.wait_and_judge(13, 100, 0.01))
    assert Blocks(game, (2,)).risk(bound, listed) == pytest.approx(1.5 * bounds.wait_and_judge(13, 50, 0.01))


def summarized(table):
    tables = [
        table + np.random.default_rng(i).normal(0, 0.01, table.shape) * (table == -100) for i in range(3)
    ]
    return pacore.SummaryGame(
        [pacore.summarize(each, name, "123") for each, name in zip(tables, "123", strict=True)]
    )


WAYS = {
    "certify": lambda table: pacore.certify(game_of([table])),
    "shares": lambda table: pacore.certify(
        game_of([table + 20 * np.bitwise_count(np.arange(8))]), rule="shares"
    ),
    "whole core": lambda table: pacore.certify_core(game_of([table])),
    "summaries": lambda table: pacore.certify(summarized(table)),
    "verify": lambda table: pacore.verify(game_of([table]), [top := table[:, 1].max(), 5, -5 - top]),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_quiet_coalition_that_gains_most_hides_no_drift(way):
    for seed in range(4):
        drift = 10 + series(np.random.default_rng(seed), 0.99, columns=1)
        length = WAYS[way](loners(np.column_stack([drift, np.full((500, 2), [5, -50])]))).block_length
        assert (length["1"] if way == "summaries" else length) > 15


def test_a_forged_order_cannot_hide_dependence_in_silence():
    game = game_of([loners(series(np.random.default_rng(7), 0.9))])
    forged = replace(pacore.certify(game, independent=True), independent=False, sample_order="other")
    assert "do not rely" in str(pacore.check(forged, game))
