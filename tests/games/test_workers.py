"""Workers give the serial answer, or a clear error."""

import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import pacore
from pacore.cli import workers as cli_workers
from pacore.games import sharded
from tests.games.examples import game_of, random_tables, write_csv

TABLES = random_tables(0, agents=5, varying=True, samples=[40, 60, 30, 50, 20])


class Recording(ThreadPoolExecutor):
    """Sends each task through pickle, as a real worker would get it, and counts the shards sent."""

    shards = tasks = 0

    def submit(self, task, *arguments):
        self.tasks += 1
        self.shards += any(isinstance(each, pacore.SampledGame) for each in arguments)
        return super().submit(task, *pickle.loads(pickle.dumps(arguments)))


@pytest.mark.parametrize("method", ["core", "zeta"])
def test_each_worker_receives_its_shard_once(method):
    game, executors = game_of(TABLES), [Recording(1) for _ in range(3)]
    assert (
        pacore.certify(game, method, executor=executors).to_dict() == pacore.certify(game, method).to_dict()
    )
    assert all(executor.shards == 1 < executor.tasks - 3 for executor in executors)
    assert not sharded._held


def product(coalition, sample):
    return len(coalition) * sample


def test_any_executor_evaluates_a_function():
    samples = {name: np.arange(300.0) + i / 3 for i, name in enumerate("ABC")}
    with ThreadPoolExecutor(2) as executor:
        game = pacore.SampledGame.from_function(product, samples, "ABC", executor=executor)
    assert game.fingerprint == pacore.SampledGame.from_function(product, samples, "ABC").fingerprint


def test_a_dead_process_is_a_clear_error():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        executor.submit(os._exit, 1)
        with pytest.raises(pacore.SolverError, match="worker failed or was lost"):
            pacore.certify(game_of(TABLES), executor=executor)


def test_worker_processes_on_the_command_line(cli, tmp_path):
    path = write_csv(tmp_path / "game.csv", TABLES)
    assert cli("certify", path, "--workers", 2, "--json").json == cli("certify", path, "--json").json


def test_a_dask_cluster_gives_the_serial_certificate_even_when_workers_die(cli, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    path = write_csv(tmp_path / "game.csv", TABLES)
    serial = cli("certify", path, "--json").json
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": True}
    quiet = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback, **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        command = ("certify", path, "--scheduler", cluster.scheduler_address, "--json")
        assert cli(*command).json == serial
        assert pacore.certify(pacore.read_game(path), executor=client.get_executor()).to_dict() == serial

        def in_the_second_round(strike):
            rounds = []

            def gains(search, *question):
                rounds.append(question)
                if len(rounds) == 2:
                    strike()
                return search_rows(search, *question)

            monkeypatch.setattr(sharded._Search, "gains", gains)

        search_rows = sharded._Search.gains
        in_the_second_round(lambda: os.kill(min(client.run(os.getpid).values()), 9))
        assert cli(*command).json == serial

        monkeypatch.setattr(cli_workers, "_PATIENCE", 1.0)
        client.wait_for_workers(2)
        in_the_second_round(lambda: cluster.scale(0) or cluster.sync(cluster._correct_state))
        deserted = cli(*command)
        assert (deserted.status, deserted.out) == (3, "")
        assert "worker failed or was lost" in deserted.err
