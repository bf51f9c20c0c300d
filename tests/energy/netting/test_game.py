import pickle
from fractions import Fraction

import numpy as np
import pytest

from pacore.audit.outcomes import payout_of
from pacore.coalitions import indicators
from pacore.energy.netting import MAX_MEMBERS, MOST_ENUMERATED, NettingGame
from pacore.errors import InputError
from tests.energy.netting.communities import (
    KINDS,
    community,
    excesses,
    fractional_gain,
    marginal_price_payoffs,
    random_payoffs,
    table,
)


def test_a_saving_worked_by_hand():
    # A needs 3 then 1, B offers 2 then needs 1, C offers 2 then 5; netting saves 0.1, then 0.2.
    game = NettingGame([[3, -2, -2], [1, 1, -5]], [0.1, 0.2], [0, 2], "ABC")
    values = game.worth(np.zeros(8, dtype=int), indicators(np.arange(8), 3))
    assert values == pytest.approx([0, 0, 0, 0.2, 0, 0.4, 0.2, 0.7])
    assert game.grand == pytest.approx([0.7])


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("members", [2, 5, 11])
@pytest.mark.parametrize("kind", KINDS)
def test_enumeration_finds_the_top_of_the_table(kind, members, private):
    game = community(kind, members, 12, private=private)
    for payoffs in (random_payoffs(game), marginal_price_payoffs(game)):
        ranked = -np.sort(-excesses(game, payoffs), axis=1)[:, :3]
        for above in (-np.inf, 0.0123):
            rows = game.gains(game.every_sample, payoffs, np.full(12, above), 3)
            assert rows.samples.tolist() == np.nonzero(ranked > above)[0].tolist()
            assert payout_of(game, payoffs).excess(rows) == pytest.approx(ranked[ranked > above], abs=1e-12)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize(("members", "intervals"), [(3, 40), (9, 4), (40, 12)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_fractional_bound_is_the_lp_optimum(kind, members, intervals, private):
    game = community(kind, members, 40, intervals=intervals, private=private, search="fractional")
    payoffs, samples = random_payoffs(game), np.arange(4)
    rows = payout_of(game, payoffs).worst_rows(samples)
    bounds = payout_of(game, payoffs).excess(rows)
    assert bounds == pytest.approx([fractional_gain(game, k, payoffs[k]) for k in samples], abs=1e-6)
    assert rows.values == pytest.approx(game.worth(samples, rows.members), abs=1e-8)


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
@pytest.mark.parametrize("seed", range(6))
def test_the_rounding_allowance_covers_exact_arithmetic(seed, search):
    """Positions that span twenty orders of magnitude, and that nearly cancel."""
    rng = np.random.default_rng(seed)
    q = rng.normal(size=(30, 6)) * 10.0 ** rng.integers(-10, 10, (30, 6) if seed % 2 else 6)
    q[::2, 1] = -q[::2, 0] * (1 + 1e-15)
    q[:15, :] = np.abs(q[:15]) * [1, 1, 1, 1, -1e-12, -1e-12]
    w = rng.uniform(0, 1, 30)
    game = NettingGame(q, w, [0, 15, 30], None, search=search)
    for payoffs in (random_payoffs(game, seed), marginal_price_payoffs(game)):
        payout = payout_of(game, payoffs)
        computed = payout.excess(payout.worst_rows())
        errors = payout.error(game.every_sample, computed)
        for k in range(2):
            exact = max(_exact_gain(q, w, range(15 * k, 15 * k + 15), payoffs[k], S) for S in range(1, 63))
            assert exact <= Fraction(computed[k]) + Fraction(errors[k])
            assert search == "fractional" or exact >= Fraction(computed[k]) - Fraction(errors[k])
            # No finding at a threshold is a proof, so this one must yield a finding.
            assert len(game.gains(np.array([k]), payoffs[[k]], np.array([float(exact) - errors[k]]), 1))


def _exact_gain(q, w, intervals, payoffs, mask):
    inside = [i for i in range(len(payoffs)) if mask >> i & 1]
    sides = [[sum(Fraction(max(s * q[t, i], 0)) for i in inside) for s in (1, -1)] for t in intervals]
    saving = sum(Fraction(w[t]) * min(both) for t, both in zip(intervals, sides, strict=True))
    return saving - sum(Fraction(payoffs[i]) for i in inside)


@pytest.mark.parametrize("search", ["enumeration", "fractional"])
def test_a_shard_answers_as_the_whole_game_does(search):
    game, samples = community("solar", 9, 30, private=True, search=search), np.array([17, 3, 4, 29])
    shard, payoffs = pickle.loads(pickle.dumps(game.shard(samples))), random_payoffs(game)[samples]
    whole, part = (
        each.gains(at, payoffs, np.zeros(4), 2) for each, at in ((game, samples), (shard, np.arange(4)))
    )
    assert len(whole) and whole.samples.tolist() == samples[part.samples].tolist()
    assert (whole.members == part.members).all() and (whole.values == part.values).all()


def test_views():
    game = community("normal", 3, 12, private=True)
    assert game.counts == (4, 4, 4) and game.shared().counts == (12,)
    assert game.shared().fingerprint == community("normal", 3, 12).fingerprint != game.fingerprint
    later = game.shared().shard(game.every_sample[5:])
    assert table(later) == pytest.approx(table(game)[5:])


def test_the_fingerprint_ignores_order_and_nothing_else():
    q, w = np.array([[1.0, -2], [-3, 0], [5, -6]]), np.array([1.0, 2, 3])

    def content(q=q, w=w, offsets=(0, 1, 3), agents="AB", labels="xy", observers=(0, 1)):
        return NettingGame(q, w, offsets, agents, labels=labels, observers=observers).fingerprint.content

    assert content() == content(q=q[:, ::-1], agents="BA", observers=(1, 0))
    assert content() == content(q[[1, 2, 0]], w[[1, 2, 0]], (0, 2, 3), labels="yx", observers=(1, 0))
    changes = {
        "q": 2 * q,
        "w": 2 * w,
        "offsets": (0, 2, 3),
        "agents": "AC",
        "labels": "xz",
        "observers": (1, 0),
    }
    assert len({content(), *(content(**{name: value}) for name, value in changes.items())}) == 7


def test_the_game_keeps_its_own_copy():
    q = np.array([[1.0, -2.0]])
    game = NettingGame(q, [1.0], [0, 1], None)
    q[:] = 0
    assert game.positions.tolist() == [[1, -2]]


def test_the_number_of_members_chooses_the_search():
    sizes = MOST_ENUMERATED, MOST_ENUMERATED + 1
    assert [community("normal", size, 1).search for size in sizes] == ["enumeration", "branching"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": [[1, -1], [1, np.nan], [1, 1]]}, "B is nan in interval 1 of sample Tue"),
        ({"positions": [[1, -1], [1, 1], [-np.inf, 1]]}, "A is -inf in interval 2 of sample Tue"),
        ({"weights": [1, 1, -0.5]}, "-0.5 in interval 2 of sample Tue"),
        ({"weights": [np.nan, 1, 1]}, "nan in interval 1 of sample Mon"),
        ({"weights": [1e300, 1, 1]}, "finite"),
        ({"weights": [1, 1]}, "one weight for each interval"),
        ({"offsets": [0, 1, 2]}, "rise from 0 to 3"),
        ({"offsets": [0, 3, 3]}, "rise from 0 to 3"),
        ({"labels": ["Mon"]}, "1 labels for 2 samples"),
        ({"observers": [0, 2]}, "observer from 0 to 1"),
        ({"observers": [0, 0]}, "No sample is held by B"),
        ({"search": "guess"}, "choose one of"),
        ({"positions": np.ones((3, 1)), "agents": None}, "two members or more"),
        ({"positions": np.ones((3, MAX_MEMBERS + 1)), "agents": None}, "the limit is"),
        ({"positions": np.ones((3, 40)), "agents": None, "search": "enumeration"}, "at most 30"),
        ({"positions": np.broadcast_to(1.0, (10**8, 3)), "weights": np.broadcast_to(1.0, 10**8)}, "readings"),
    ],
)
def test_bad_input_is_refused(change, message):
    good = {"positions": np.ones((3, 2)), "weights": [1, 1, 1], "offsets": [0, 1, 3], "agents": "AB"}
    with pytest.raises(InputError, match=message):
        NettingGame(**good | {"labels": ["Mon", "Tue"]} | change)
