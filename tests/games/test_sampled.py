import numpy as np
import pytest

import pacore
from pacore import InputError, SampledGame
from pacore.games import extremes, sampled
from tests.games.examples import game_of, random_tables


def spoilt(row, mask, value):
    table = np.ones((5, 8))
    table[row, mask] = value
    return table


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SampledGame.shared(spoilt(2, 5, np.nan), agents="ABC"), r"A\+C is nan in sample 3"),
        (lambda: SampledGame.shared(spoilt(0, 1, -np.inf)), "1 is -inf in sample 1"),
        (lambda: SampledGame.shared(spoilt(0, 1, np.inf), cost=True), "1 is inf in sample 1"),
        (lambda: SampledGame.shared(spoilt(4, 7, np.nan)), "sample 5.*grand_value="),
        (lambda: SampledGame.shared(spoilt(0, 1, 1e200)), "larger unit"),
        (lambda: SampledGame.shared(np.ma.masked_equal(spoilt(1, 2, 7), 7)), "2 is nan in sample 2"),
        (lambda: SampledGame.private([spoilt(0, 2, 1), spoilt(1, 2, np.nan), spoilt(0, 2, 1)]), "agent 2's"),
        (lambda: SampledGame.private([np.ones((2, 4)), np.ones((0, 4))]), "no row in agent 2's"),
        (lambda: SampledGame.private([np.ones((2, 8))] * 2), "2 agents need 2"),
        (lambda: SampledGame.shared(np.ones((2, 7))), "7 entries"),
        (lambda: SampledGame.shared(np.ones(8)), "one row"),
        (lambda: SampledGame.shared([]), "no row"),
        (lambda: pacore.certify(np.ones((2, 4))), "make one with"),
        (lambda: SampledGame.shared([["a", "b", "c", "d"]]), "real numbers"),
        (lambda: SampledGame.shared(np.ones((2, 2))), "two agents"),
        (lambda: SampledGame.shared(np.ones((2, 4)), agents="AA"), "named A"),
        (lambda: SampledGame.shared(np.ones((2, 4)), grand_value=np.nan), "grand value is nan"),
        (lambda: SampledGame.shared(np.ones((2, 8)), forbidden=["1"]), "always leave alone"),
        (lambda: SampledGame.from_function(min, [1], 40), r"2\^40"),
        (lambda: SampledGame.from_function(min, range(2000), 20), "limit"),
        (lambda: SampledGame.from_function(min, {"A": [1]}, "AB"), "differ in B"),
        (lambda: SampledGame.from_function(lambda S, k: 1 / k, [1, 0], "AB"), "A in sample 2.*ZeroDivision"),
        (lambda: SampledGame.from_function(lambda S, k: None, [1], "AB"), "must return a number"),
        (lambda: pacore.certify(game_of([spoilt(0, 7, 2)]), rule="fixed"), "varies"),
        (lambda: pacore.certify(game_of([spoilt(0, 7, 2)]), "nucleolus"), "constant grand value"),
        (lambda: pacore.certify(game_of([spoilt(0, 7, 1)]), beta=1), "between 0 and 1"),
        (lambda: pacore.certify(game_of([spoilt(0, 7, 1)]), tolerance=-1), "tolerance is -1"),
        (lambda: pacore.certify(game_of([spoilt(0, 7, 1)]), beta_split=[1, 1, 1]), "paper"),
    ],
)
def test_bad_input_names_its_place(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_what_an_observer_cannot_see_is_ignored():
    tables = random_tables(0)
    blanked = [np.where(np.arange(16) >> i & 1, table, np.nan) for i, table in enumerate(tables)]
    for method in ("core", "zeta"):
        assert (
            pacore.certify(game_of(blanked), method).to_dict()
            == pacore.certify(game_of(tables), method).to_dict()
        )


def test_a_game_neither_changes_nor_follows_the_callers_array():
    (table,) = random_tables(1, private=False)
    original = table.copy()
    game = SampledGame.shared(table, cost=True)
    expected = pacore.certify(game, "zeta").to_dict()
    assert (table == original).all()
    table[:] = 0
    assert pacore.certify(game, "zeta").to_dict() == expected


@pytest.mark.parametrize("layout", [np.float32, np.int16, np.asfortranarray])
def test_large_tables_are_used_as_they_are(layout, monkeypatch):
    tables = [np.round(100 * table) for table in random_tables(2, varying=True)]
    monkeypatch.setattr(sampled, "_COPIED_ENTRIES", 0)
    expected = pacore.certify(game_of(tables)).to_dict()
    monkeypatch.setattr(extremes, "CHUNK_ENTRIES", 32)
    assert pacore.certify(game_of([layout(table) for table in tables])).to_dict() == expected


def capacity(coalition, sample):
    return min(sum(sample["ABC".index(name)] for name in coalition), 2.0)


@pytest.mark.parametrize("private", [False, True])
def test_a_function_gives_its_table(private):
    draws = np.random.default_rng(3).random((3, 20, 3))
    bits = np.arange(8)[:, None] >> np.arange(3) & 1
    tables = [np.minimum(own @ bits.T, 2) for own in draws[: 3 if private else 1]]
    samples = dict(zip("CBA", draws[::-1], strict=True)) if private else draws[0]
    found = pacore.certify(SampledGame.from_function(capacity, samples, agents="ABC", grand_value=2.5))
    expected = pacore.certify(game_of(tables, agents="ABC", grand_value=2.5))
    assert found.allocation == pytest.approx(expected.allocation)
    assert found.support == expected.support


def test_a_vacuous_bound_says_how_many_samples_it_would_take():
    found = pacore.certify(game_of(random_tables(4, samples=[2] * 4)), "least-core")
    assert found.risk == 1
    assert found.samples_needed == pacore.plan(4, risk=0.1).to_dict()["samples"]
    assert f"{found.samples_needed} samples per agent" in str(found)


def test_the_papers_bound_follows_the_users_split_of_beta():
    found = pacore.certify(
        game_of(random_tables(5, samples=[500] * 4)), bound="paper", beta_split=[5, 1, 1, 1]
    )
    held = [sum(label.startswith(f"{name}:") for label in found.support) for name in found.agents]
    parts = [
        pacore.bounds.single_allocation(s, 500, w / 8e6, 4) for s, w in zip(held, [5, 1, 1, 1], strict=True)
    ]
    assert found.risk == pytest.approx(sum(parts))
