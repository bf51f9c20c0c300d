"""The fingerprint of a game with no table."""

from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pandas as pd
import polars as pl
from blake3 import blake3
from scipy import sparse

import pacore
from pacore.games.models.hashing import data_digest


@dataclass
class Day:
    a: object
    b: object


def test_equal_data_hash_alike_and_other_data_do_not():
    table, circle = {"a": [1, 2], "b": [3, 4]}, SimpleNamespace()
    circle.itself = circle
    kinds = [
        [[[1, 0], [3, 4]], np.asfortranarray([[1, -0.0], [3, 4]], "f4"), pd.DataFrame([[1, 0], [3, 4]])],
        [[1, 0, 3, 4], pl.Series([1, 0, 3, 4]), pd.Series([1, 0, 3, 4])],
        [table, pd.DataFrame(table)[["b", "a"]], pl.DataFrame(table), Day(**table), SimpleNamespace(**table)],
        [{"a": 1, "b": 2}, pd.Series({"b": 2.0, "a": 1.0})],
        [{"a": 2, "b": 1}],
        [datetime(2020, 1, 2), pd.Timestamp("2020-01-02"), np.datetime64("2020-01-02", "ns")],
        [sparse.csr_array(np.eye(2)), sparse.csc_matrix(np.eye(2))],
        [1, np.float32(1)],
        *([each] for each in ("1", b"1", [1], {1}, 1j, None, len, circle)),
    ]
    digests = [{data_digest(each) for each in kind} for kind in kinds]
    assert [len(each) for each in digests] == [1] * len(kinds)
    assert len(set.union(*digests)) == len(kinds)


def test_the_encoding_is_fixed():
    text, numbers = blake3(b"text:a").digest(), blake3(b"numbers:" + bytes(6) + b"\xf0?").digest()
    assert (
        data_digest({"a": [1]})
        == blake3(b"mapping:" + blake3(b"sequence:" + text + numbers).digest()).digest()
    )


def test_the_fingerprint_is_of_the_data_and_the_figures_are_of_the_model():
    days = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (5, 3)), columns=list("ABC"))

    def game(agents, fee, restated=False):
        def model(joined, day):
            load, bought = np.array([day[name] for name in agents]) @ joined, cp.Variable()
            return cp.Problem(cp.Minimize(fee + (bought if restated else load)), [bought >= load])

        return pacore.ModelGame(model, days, agents, grand_value=6, allowed=["A+B"])

    certificate = pacore.certify(game("ABC", 1))
    assert pacore.check(certificate, game("CAB", 1)).passed
    assert game("ABC", 1, restated=True).fingerprint.content == certificate.fingerprint
    assert "tolerance" in str(pacore.check(certificate, game("ABC", 0.5)))
