"""Tabulating a slow or fragile function, and private samples that are not what they claim."""

import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest

import pacore
from pacore import InputError, SampledGame
from pacore.games.threads import holds_a_model
from tests.games.examples import game_of, random_tables

OUTPUT = np.random.default_rng(0).uniform(0, 2, (6, 3))


def capped(group, output):
    return min(output[list(group)].sum(), 3.0)


def model():
    sold, output = cp.Variable(), cp.Parameter()
    return cp.Problem(cp.Maximize(sold), [sold <= output, sold <= 3]), output


class Seller:
    def __init__(self):
        self.problem, self.output = model()

    def value(self, group, day):
        self.output.value = day[list(group)].sum()
        time.sleep(0.001)  # long enough for another thread to set its own
        return self.problem.solve(cp.HIGHS)


SELLER = Seller()


def through_a_global(group, day):
    return SELLER.value(group, day)


def built_at_the_first_call():
    seller = functools.cache(lambda: Seller())
    return lambda group, day: seller().value(group, day)


@pytest.mark.parametrize(
    "value", [through_a_global, functools.partial(Seller.value, Seller()), built_at_the_first_call()]
)
def test_threads_take_turns_with_a_shared_problem(value):
    with ThreadPoolExecutor(3) as executor:
        game = SampledGame.from_function(value, OUTPUT, 3, executor=executor)
    expected = SampledGame.from_function(capped, OUTPUT, 3).to_frame().to_numpy()
    assert game.to_frame().to_numpy() == pytest.approx(expected)


def test_threads_that_share_anything_else_are_caught(tmp_path):
    scratch, both_have_set_it = np.zeros(1), threading.Barrier(2)

    def careless(group, day):
        scratch[0] = capped(group, day)
        if threading.current_thread() is not threading.main_thread():
            both_have_set_it.wait(10)
        return scratch[0]

    with ThreadPoolExecutor(2) as executor, pytest.raises(InputError, match="not safe on several threads"):
        SampledGame.from_function(careless, OUTPUT, 3, executor=executor, checkpoint=tmp_path / "rows")
    again = SampledGame.from_function(careless, OUTPUT, 3, checkpoint=tmp_path / "rows")
    assert again.fingerprint == SampledGame.from_function(capped, OUTPUT, 3).fingerprint


def test_a_problem_per_thread_is_safe():
    local = threading.local()

    def own_problem(group, day):
        if not hasattr(local, "problem"):
            local.problem, local.output = model()
        local.output.value = day[list(group)].sum()
        return local.problem.solve(cp.CLARABEL)

    with ThreadPoolExecutor(3) as executor:
        game = SampledGame.from_function(own_problem, OUTPUT, 3, executor=executor)
    assert not holds_a_model(own_problem)
    expected = SampledGame.from_function(capped, OUTPUT, 3).to_frame().to_numpy()
    assert game.to_frame().to_numpy() == pytest.approx(expected, abs=1e-6)


def test_a_function_that_simulates_is_not_taken_for_an_unsafe_one():
    rng = np.random.default_rng(0)
    with ThreadPoolExecutor(2) as executor:
        assert SampledGame.from_function(lambda *_: rng.random(), range(9), 3, executor=executor).counts == (
            9,
        )


def test_a_tabulation_resumes_after_a_failure(tmp_path):
    days, calls, path = np.random.default_rng(1).uniform(0, 2, (40, 3)), [], tmp_path / "rows"

    def fragile(group, day):
        calls.append(group)
        if len(calls) == 7 * 30 + 3:
            raise ConnectionError("the licence server is down")
        return capped(group, day)

    with pytest.raises(InputError, match="sample 31"):
        SampledGame.from_function(fragile, days, 3, checkpoint=path)
    calls.clear()
    game = SampledGame.from_function(fragile, days, 3, checkpoint=path)
    assert len(calls) == 7 * 10 + 20  # the last ten samples, and a look at the saved ones
    assert game.fingerprint == SampledGame.from_function(capped, days, 3).fingerprint
    days[5] = 0
    changed = SampledGame.from_function(capped, days, 3, checkpoint=path)
    assert changed.fingerprint == SampledGame.from_function(capped, days, 3).fingerprint
    with pytest.raises(InputError, match="not of this function"):
        SampledGame.from_function(lambda *given: 1.1 * capped(*given), days, 3, checkpoint=path)


def test_another_file_is_no_checkpoint(tmp_path):
    (path := tmp_path / "values.csv").write_text("A,B\n1,2\n")
    with pytest.raises(InputError, match="name another file"):
        SampledGame.from_function(capped, OUTPUT, 3, checkpoint=path)
    assert path.read_text() == "A,B\n1,2\n"


@pytest.mark.parametrize("private", [False, True])
def test_a_saved_game_opens_whole(private, tmp_path, cli):
    samples = {i: OUTPUT[i::3] for i in range(3)} if private else OUTPUT
    game = SampledGame.from_function(capped, samples, 3, cost=True, grand_value=1, forbidden=[(0, 2)])
    game.save(path := tmp_path / "game.npz")
    assert pacore.certify(pacore.read_game(path)).to_dict() == pacore.certify(game).to_dict()
    assert cli("certify", path, "--out", tmp_path / "made.json").status == 0
    assert cli("check", tmp_path / "made.json", path).status == 0
    path.write_bytes(path.read_bytes()[:200])
    assert "Cannot read" in cli("certify", path).err


def test_copies_are_not_private():
    rng = np.random.default_rng(2)
    first, second, third = random_tables(2, agents=3, samples=[300] * 3)
    coarse, overlapping = np.round(first / 2), np.vstack([third, first[::5]])
    for tables in (
        [first[:10]] * 3,
        [first, second, rng.permutation(first)],
        [first, second, overlapping],
        [coarse, second, coarse],
        [first[:, :4]] * 2,
    ):
        with pytest.raises(InputError, match=r"Agents 1 and \d hold copies"):
            game_of(tables, grand_value=5)
    with pytest.raises(InputError, match="A and B hold copies"):
        SampledGame.from_function(min, dict.fromkeys("AB", first), "AB")


@pytest.mark.parametrize("outcomes", [1, 2, 10, 12, 300])
@pytest.mark.parametrize("counts", [(1, 1, 1), (12, 12, 12), (400, 400, 50)])
def test_independent_draws_from_few_outcomes_are_private_even_if_sorted(outcomes, counts):
    rng = np.random.default_rng(outcomes)
    rows = rng.random((outcomes, 8))
    for arrange in [np.sort, np.asarray] * 10:
        tables = [rows[arrange(rng.integers(outcomes, size=count))] for count in counts]
        assert game_of(tables).counts == counts
