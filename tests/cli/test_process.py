"""Faults that only a real process can meet."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from pacore import energy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sends signals and sets resource limits")

PACORE = [sys.executable, "-m", "pacore"]

_ANNOUNCING = """
from pacore.cli.process import run
from pacore_solvers.highs import InterruptibleHighs

def announce(self, solve=InterruptibleHighs._solve):
    print("searching", flush=True)
    solve(self)

InterruptibleHighs._solve = announce
run()
"""


def test_ctrl_c_stops_a_long_search_and_keeps_the_earlier_file(tmp_path):
    values = np.random.default_rng(0).uniform(-1, 1, (30, 30))
    edges = [f"a{i},a{j},{values[i, j]}" for i in range(30) for j in range(i)]
    (tmp_path / "game.csv").write_text("\n".join(["agent,partner,value", *edges]))
    (tmp_path / "saved.json").write_text("earlier")
    words = ["hedonic", "solve", "game.csv", "--best", "--time-limit", "3600", "--out", "saved.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _ANNOUNCING, *words], cwd=tmp_path, **pipes) as process:
        try:
            assert process.stdout.readline() == "searching\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            _, message = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, message) == (130, "pacore: Interrupted.\n")
    assert (tmp_path / "saved.json").read_text() == "earlier"


def test_a_closed_pipe_is_no_failed_check():
    command = [*PACORE, "plan", "--agents", "3", "--risk", "0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_large_community_runs_in_two_gigabytes_of_address_space(tmp_path):
    files = energy.synthetic_community(members=300).write(tmp_path)
    inputs = [str(word) for role, path in files.items() for word in (f"--{role}", path)]
    # Every thread reserves a stack, so their number is fixed here.
    capped = 'ulimit -v 2000000; POLARS_MAX_THREADS=2 NUMBA_NUM_THREADS=2 exec "$@"'
    command = ["sh", "-c", capped, "sh", *PACORE, "community", *inputs, "--sell", "0.07"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0 and all(line.startswith("Read ") for line in run.stderr.splitlines())
    assert "With 99.9999% confidence" in run.stdout
