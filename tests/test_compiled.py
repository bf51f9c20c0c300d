"""Compiled code is reused only while it is whole and matches its source, and rounds as its source says."""

import importlib
import sys

import numpy as np
import pytest

from pacore.compiled import kernel

_CALLEE = """
from pacore.compiled import kernel
from sample_constants import FACTOR

@kernel()
def scaled(x):
    return FACTOR * x + 1
"""

_CALLER = """
from pacore.compiled import kernel
from sample_callee import scaled

@kernel()
def outer(x):
    return scaled(x)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import the three modules afresh, and give outer(10) and whether it came from the cache."""
    sources = {"sample_constants": "FACTOR = 2", "sample_callee": _CALLEE, "sample_caller": _CALLER}
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def fresh():
        outer = importlib.import_module("sample_caller").outer
        answer = outer(10), bool(outer.stats.cache_hits)
        for name in sources:
            del sys.modules[name]
        return answer

    return fresh


def test_a_change_to_a_callee_or_constant_reaches_the_caller_and_no_other_edit_does(run, tmp_path):
    assert run() == (21, False)
    (tmp_path / "sample_callee.py").write_text("UNRELATED = 1\n" + _CALLEE)
    assert run() == (21, True)
    (tmp_path / "sample_callee.py").write_text(_CALLEE.replace("+ 1", "+ 5"))
    assert run() == (25, False)
    (tmp_path / "sample_constants.py").write_text("FACTOR = 3")
    assert run() == (35, False)


def test_a_damaged_cache_is_compiled_again_and_mended(run, tmp_path):
    run()
    for damage in (lambda data: data[:100], lambda data: data[:900] + bytes(50) + data[950:]):
        for file in (tmp_path / "cache").rglob("*.nbc"):
            file.write_bytes(damage(file.read_bytes()))
        assert run() == (21, False)
    assert run() == (21, True)


@kernel()
def _lost_in_rounding(large, small):
    return (large + small) - large


@kernel(fastmath=True)
def _hasty_caller(large, small):
    return _lost_in_rounding(large, small)


def test_a_kernel_does_not_inherit_its_callers_fastmath():
    large, small = np.float64(1e20), np.float64(1.0)
    assert _hasty_caller(large, small) == _lost_in_rounding(large, small) == 0.0
