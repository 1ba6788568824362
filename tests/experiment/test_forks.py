"""A process that forks while its threads use a store."""

import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import corbandit as cb
from corbandit.errors import StoreError
from corbandit.store import forks

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


def in_a_child(action):
    """The child's exit status, which is None if it hangs."""
    child = multiprocessing.get_context("fork").Process(target=action)
    child.start()
    child.join(60)
    status = child.exitcode
    child.kill()
    return status


@contextmanager
def held_by_a_thread(transaction, wait):
    begun = threading.Event()

    def hold():
        with transaction:
            begun.set()
            wait()

    thread = threading.Thread(target=hold)
    thread.start()
    begun.wait()
    yield
    thread.join()


@pytest.mark.parametrize("kind", ["reading", "writing"])
def test_a_fork_waits_for_a_transaction_in_flight(create, reopen, kind):
    store = create().store

    def child():
        with store.writing(1):
            pass
        reopen().observe(4, 3)

    with held_by_a_thread(getattr(store, kind)(1), lambda: time.sleep(0.2)):
        assert in_a_child(child) == 0
    assert reopen().report().observations == 1


def test_a_fork_that_cannot_wait_gives_a_child_that_works_or_says_why(
    create, reopen, store_url, monkeypatch
):
    experiment, forked = create(), threading.Event()
    monkeypatch.setattr(forks, "LONGEST_WAIT", 0.05)

    def child():
        if store_url.startswith("sqlite"):
            for attempt in (experiment.store.ping, reopen):
                with pytest.raises(StoreError, match="forked in the middle of a transaction"):
                    attempt()
        else:
            experiment.store.ping()
            assert reopen().report().decisions == 0

    with held_by_a_thread(experiment.store.writing(1), forked.wait):
        status = in_a_child(child)
        forked.set()
    assert status == 0
    assert experiment.record(experiment.choose().id, 0)


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["auto", "latent-ts", "u-c-ucb"])
def test_children_use_an_experiment_that_their_parents_threads_are_using(create, policy):
    experiment, closing = create(policy), threading.Event()

    def sell():
        assert experiment.record(experiment.choose().id, outcome="sold")

    def keep_on(action):
        done = 0
        while not closing.is_set():
            action()
            done += 1
        return done

    def child():
        sell()
        assert experiment.report().observations > 0

    with ThreadPoolExecutor(3) as threads:
        busy = [threads.submit(keep_on, action) for action in (sell, sell, experiment.report)]
        try:
            statuses = [in_a_child(child) for _ in range(8)]
        finally:
            closing.set()
    first, second, _ = (thread.result() for thread in busy)
    assert statuses == [0] * 8
    report = experiment.report()
    assert report.decisions == report.observations == first + second + 8


@pytest.mark.slow
def test_a_pool_of_fresh_processes_can_be_given_an_experiment(store_url, prices):
    experiment = cb.Experiment.create(store_url, "spring", prices, "ts")
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        decisions = list(pool.map(experiment.choose, [1, 2, 3, 1]))
    assert decisions[0].id == decisions[3].id == experiment.choose(1).id
    assert experiment.report().decisions == 3


FORK_WHILE_A_TRANSACTION_NEEDS_THE_COMPILER = """
import os, sys, threading, time
from corbandit.store.store import Store
from corbandit.numerics.compiling import entry

store, begun = Store(sys.argv[1]), threading.Event()

def compile_in_a_transaction():
    with store.writing(1):
        begun.set()
        time.sleep(0.2)
        with entry._lock:
            pass

threading.Thread(target=compile_in_a_transaction).start()
begun.wait()
if os.fork() == 0:
    store.ping()
    print("the child can use the store")
"""


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
def test_a_fork_waits_for_transactions_before_it_takes_the_compilers_lock(create, store_url):
    create()
    command = [sys.executable, "-c", FORK_WHILE_A_TRANSACTION_NEEDS_THE_COMPILER, store_url]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.stdout == "the child can use the store\n", finished.stderr
