"""Processes that find no machine code, or damaged code."""

import json
import os
import subprocess
import sys

import pytest
from processes import PATIENCE

pytestmark = pytest.mark.slow

PRELUDE = """
import json, logging, os, sys, threading, time
import corbandit as cb

said = []

class Listener(logging.Handler):
    def emit(self, record):
        said.append(record.getMessage().split()[0])

logging.getLogger("corbandit").addHandler(Listener())
logging.getLogger("corbandit").setLevel(logging.INFO)

def play(rounds=30):
    bandit, chosen = cb.Bandit(cb.Model.from_rewards([[0, 1], [1, 0]]), "ucb", seed=0), []
    for turn in range(rounds):
        arm = bandit.choose()
        bandit.update(arm, int(turn % 3 == 0))
        chosen.append(str(arm))
    return chosen
"""

REPORT = """
print(json.dumps({"result": result, "said": sorted(set(said))}))
"""


@pytest.fixture
def run(tmp_path):
    """Run a program in a process whose cache starts empty."""

    def run(program="result = play()", **variables):
        command = [sys.executable, "-c", PRELUDE + program + REPORT]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | variables
        done = subprocess.run(
            command, env=variables, text=True, capture_output=True, timeout=PATIENCE
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


AUTO_EVERYWHERE = """
store = os.environ["NUMBA_CACHE_DIR"] + "/shop.db"
lines = cb.problems.pricing([2, 3]), cb.problems.stocking(range(5), price=3, cost=1)
for name, model in enumerate([cb.Model.load("wrong-coffee"), *lines]):
    shop = cb.Experiment.create(store, str(name), model)
    for group in "aab":
        offer = shop.choose(group=group)
        shop.record(offer.id, outcome=model.table[model.arm_index(offer.arm)].labels[0])
    shop.report()
result = "numba" in sys.modules
"""


def test_auto_decides_and_reports_without_numba(run):
    assert run(AUTO_EVERYWHERE) == {"result": False, "said": []}


def test_a_damaged_cache_is_a_miss_and_is_mended(run, tmp_path):
    expected = run()
    assert expected["said"] == ["Compiling"]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert run() == run() == expected
    assert run() == expected | {"said": []}


FORK_WHILE_COMPILING = """
import signal, warnings
warnings.simplefilter("ignore", DeprecationWarning)
from corbandit.numerics.compiling import compile_entry
thread = threading.Thread(target=compile_entry(lambda x: x + 1, "a sum"), args=[1])
thread.start()
while "Compiling" not in said:
    time.sleep(0.01)
if (child := os.fork()) == 0:
    signal.alarm(120)
    os._exit(len(play()))
result = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
"""


def test_a_child_forked_while_another_thread_compiles_can_decide(run):
    assert run(FORK_WHILE_COMPILING)["result"] == 30


EVERY_JOB = """
scenario = cb.Scenario.load("paper-no-competitive")
cb.simulate(scenario, ["latent-ids", "ucb", "kl-ucb", "c-ts", "u-c-ucb"], rounds=50, runs=2)
result = [cb.identify(scenario, name, runs=1).arms for name in ("certified", "independent")]
result.append(list(scenario.best_arms))
"""


def test_it_all_runs_with_numba_disabled(run):
    finished = run("play()" + EVERY_JOB, NUMBA_DISABLE_JIT="1")
    certified, independent, best = finished["result"]
    assert certified == independent == best
    assert finished["said"] == []


AFTER_COMPILING = """
model = cb.problems.bidding([1, 2, 3], value=4)
cb.simulate(cb.Scenario.load("lock-in"), "ucb", rounds=10, runs=2)
shop = cb.Experiment.create(os.environ["NUMBA_CACHE_DIR"] + "/shop.db", "bids", model, "ucb")
shop.record(shop.choose().id, reward=0)
result = [play(), shop.report().observations]
"""


def test_after_the_compile_command_nothing_is_left_to_compile(run, tmp_path):
    command = [sys.executable, "-m", "corbandit", "compile", "-p", "ucb"]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run(command, env=variables, check=True, capture_output=True)
    assert run(AFTER_COMPILING)["said"] == []
