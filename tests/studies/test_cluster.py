"""A real Dask scheduler and two worker processes, on loopback."""

import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from distributed import Client
from processes import LOOPBACK, PATIENCE, closed_port, running, wait_until

import corbandit as cb
from corbandit.evaluate import cluster as cluster_module
from corbandit.evaluate.cluster import ClusterError

NAMES = ["price-coffee", "lock-in", "invertible", "paper-one-competitive", "survey-coffee-older"]
SMALL = {"rounds": 300, "runs": 6}
LOOPBACK_ONLY = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    dask, log = [sys.executable, "-m", "dask"], tmp_path / "dask.log"
    address_file = tmp_path / "scheduler.json"
    shared = [*LOOPBACK_ONLY, "--scheduler-file", address_file]
    worker = [*dask, "worker", *shared, "--nthreads", 1, "--no-nanny", "--local-directory", "."]
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", PATIENCE)
    with ExitStack() as stack:
        scheduler, *workers = (
            stack.enter_context(running(command, log, cwd=tmp_path))
            for command in ([*dask, "scheduler", "--port", 0, *shared], worker, worker)
        )
        wait_until(address_file.exists)
        client = Client(scheduler_file=address_file, timeout=PATIENCE, set_as_default=False)
        stack.enter_context(client).wait_for_workers(2, PATIENCE)
        address = client.scheduler.address
        yield SimpleNamespace(address=address, client=client, scheduler=scheduler, workers=workers)


def uniform_policy(fatal_flag):
    """A policy of the user's own, whose process is killed mid-run if it finds the flag."""

    @dataclass(frozen=True)
    class Uniform(cb.policies.Policy):
        def start(self, model):
            return [0]

        def choose(self, state, available, rng):
            return int(rng.random() * len(available))

        def learn(self, state, pull):
            state[0] += 1
            if state[0] == 100:
                try:
                    Path(fatal_flag).unlink()
                except FileNotFoundError:
                    return
                os.kill(os.getpid(), 9)

    return Uniform()


@pytest.mark.slow
def test_results_are_identical_also_when_a_worker_is_killed(cluster, cli, tmp_path):
    command = ("study", *NAMES, "-p", "ucb,ts,rmd", "--rounds", 300, "--runs", 6, "--json")
    here = cli(*command).json()  # first, so that the workers needn't compile too
    assert here == cli(*command, "--scheduler", cluster.address).json()
    assert {row["status"] for row in here["rows"]} == {"done", "skipped"}
    command = ("study", *NAMES[:3], "--method", "identify", "--runs", 3, "--json")
    assert cli(*command).json() == cli(*command, "--scheduler", cluster.address).json()

    options = {"split": "item", "runs": 2, "warm_up": 8, "delay": 1, "time": "date"}
    days = pd.date_range("2025-01-01", periods=16)
    history = {"date": days.repeat(2), "item": ["bun", "rye"] * 16, "demand": [*range(32)]}
    shop = cb.problems.stocking(price=3, cost=1), history
    here, there = (
        cb.backtest(*shop, group="item", scheduler=at, **options) for at in (None, cluster.client)
    )
    assert here.summary() == there.summary()
    assert here.choices().equals(there.choices())

    flag = tmp_path / "fatal"
    policies = ["ucb", "ts", uniform_policy(str(flag))]
    local = cb.study(NAMES, policies, **SMALL)
    flag.touch()
    survived = cb.study(NAMES, policies, scheduler=cluster.client, output=tmp_path / "out", **SMALL)
    assert survived.rows == local.rows
    wait_until(lambda: {worker.poll() for worker in cluster.workers} == {None, -9})
    assert cb.study(NAMES, policies, output=tmp_path / "out", **SMALL).resumed == len(local.rows)


@pytest.mark.slow
def test_a_workers_failure_is_told_apart_from_a_lost_scheduler(cluster, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        engine = "corbandit.evaluate.fingerprints._engine_fingerprint"
        patch.setattr(engine, lambda: "newer")
        with pytest.raises(ClusterError, match=r"code for ucb on .* differs"):
            cb.study(NAMES, "ucb", scheduler=cluster.client, **SMALL)

    with pytest.raises(
        OSError, match=tmp_path.name
    ):  # from the policy, which can't remove that flag
        cb.study("lock-in", uniform_policy(str(tmp_path)), scheduler=cluster.client, **SMALL)

    with monkeypatch.context() as patch:  # the connection ends while the tasks are being sent
        patch.setattr(cluster_module, "_pickled", lambda task: cluster.client.close() or b"")
        with pytest.raises(ClusterError, match="scheduler was lost"):
            cb.study(NAMES, "ucb", scheduler=cluster.client, **SMALL)

    def kill_the_scheduler(done, total):
        cluster.scheduler.kill()
        cluster.scheduler.wait()

    where = {"scheduler": cluster.address, "output": tmp_path / "out"}
    with pytest.raises(ClusterError, match="scheduler was lost"):
        cb.study(NAMES, "ucb", progress=kill_the_scheduler, **where, **SMALL)
    assert cb.study(NAMES, "ucb", output=tmp_path / "out", **SMALL).resumed == 1


def test_an_unreachable_scheduler_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with closed_port() as port:
        finished = cli("study", "lock-in", "-p", "ucb", "--scheduler", f"{LOOPBACK}:{port}")
    assert finished.status == 2
    assert finished.err.startswith(f"error: no Dask scheduler answered at {LOOPBACK}:{port}")
