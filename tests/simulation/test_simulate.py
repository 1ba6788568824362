import csv
import json
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import corbandit as cb
from corbandit.errors import OptionError
from corbandit.evaluate.simulation.loop import Arena
from corbandit.evaluate.simulation.regret_results import Simulation
from corbandit.evaluate.simulation.statistics import mean_interval
from corbandit.evaluate.simulation.workers import has_running_workers, run_jobs
from corbandit.policies.base import never_answer
from corbandit.policies.registry import as_policy, built_in_policies

SCENARIO = cb.Scenario.load("paper-one-competitive")
SIMULATED = [name for name, kind in built_in_policies().items() if kind.answer is never_answer]


@pytest.fixture(scope="module")
def result():
    return cb.simulate(SCENARIO, ["ucb:bound=3", cb.policies.TS()], rounds=1234, runs=8, seed=5)


def test_results_are_keyed_as_the_policies_were_given(result):
    assert list(result.regret) == list(result.pulls) == ["ucb:bound=3", "ts"]
    assert result.regret["ts"].shape == (8, len(result.rounds))
    assert repr(result) == "<Simulation of ucb:bound=3, ts: 8 runs of 1,234 rounds>"


def test_a_dict_names_the_results(result):
    named = cb.simulate(SCENARIO, {"ts": cb.policies.UCB(bound=3)}, rounds=1234, runs=8, seed=5)
    np.testing.assert_array_equal(named.regret["ts"], result.regret["ucb:bound=3"])


@pytest.mark.parametrize("rounds", [1, 2, 7, 1000, 1234, 1e5, np.int64(99)])
def test_checkpoints_rise_to_the_last_round(rounds):
    points = cb.simulate(SCENARIO, "ucb", rounds, runs=1).rounds
    assert (points[0], points[-1]) == (1, rounds)
    assert (np.diff(points) > 0).all()


@pytest.mark.parametrize("name", ["ts", "auto"])
def test_a_checkpoint_is_what_a_shorter_run_ends_with(name):
    shorter, longer = (cb.simulate(SCENARIO, name, rounds, runs=2) for rounds in (100, 130))
    at_100 = longer.regret[name][:, longer.rounds == 100].ravel()
    np.testing.assert_allclose(at_100, shorter.pulls[name] @ SCENARIO.gaps)


@pytest.mark.parametrize("name", SIMULATED)
def test_a_seed_fixes_the_results_whatever_the_workers_and_other_policies(name):
    def regret(others, **options):
        policies = [*others, name]
        return cb.simulate(cb.Scenario.load("invertible"), policies, 300, **options).regret[name]

    alone = regret([], runs=6, seed=1, workers=1)
    np.testing.assert_array_equal(regret(["ucb:bound=2"], runs=9, seed=1, workers=5)[:6], alone)
    assert not np.array_equal(regret([], runs=6, seed=2), alone)
    assert len(np.unique(alone, axis=0)) > 1


def test_memory_does_not_grow_with_rounds():
    def peak(rounds):
        tracemalloc.start()
        cb.simulate(SCENARIO, "ucb", rounds, runs=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    cb.simulate(SCENARIO, "ucb", 1, runs=1)
    assert peak(1_000_000) < peak(1000) + 100_000


@pytest.mark.parametrize("name", SIMULATED)
def test_a_compiled_run_sees_that_it_is_told_to_stop(name):
    rounds, stop = 10**9, np.zeros(1, dtype=bool)
    arena = Arena(cb.Scenario.load("invertible"), np.array([rounds]), seed=0)
    arena.warm_up(as_policy(name))
    threading.Timer(0.02, stop.fill, [True]).start()
    assert arena.play(as_policy(name), 0, stop).pulls.sum() < rounds


def test_ctrl_c_stops_every_worker():
    def press_ctrl_c(done, total):
        signal.default_int_handler(signal.SIGINT, None)

    with pytest.raises(KeyboardInterrupt):
        cb.simulate(SCENARIO, "ucb", 10**9, runs=4, workers=2, progress=press_ctrl_c)
    assert not any(thread.name.startswith("corbandit") for thread in threading.enumerate())


def test_workers_run_together_and_results_keep_their_order():
    meeting, reports = threading.Barrier(3, timeout=60), []

    def work(job, stop):
        meeting.wait()
        return job * job

    assert run_jobs(work, range(6), 3, lambda *told: reports.append(told)) == [0, 1, 4, 9, 16, 25]
    assert reports[-1] == (6, 6)


def test_an_error_in_one_job_stops_the_others():
    def work(job, stop):
        while job == 0 and not stop[0]:
            pass
        return 1 / (job - 1)

    with pytest.raises(ZeroDivisionError):
        run_jobs(work, range(100), 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": SCENARIO.model}, "expected a Scenario, not Model"),
        ({"policies": []}, "at least one policy"),
        ({"policies": {}}, "at least one policy"),
        ({"policies": ["ucb", cb.policies.UCB()]}, "'ucb' is given twice"),
        ({"rounds": 0}, "rounds should be greater than or equal to 1"),
        ({"rounds": 2.5}, "rounds should be a valid integer"),
        ({"rounds": 10**13}, "rounds should be less than"),
        ({"runs": 10**6}, "runs should be less than"),
        ({"seed": -1}, "seed should be greater than or equal to 0"),
        ({"workers": 0}, "workers should be greater than or equal to 1"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    with pytest.raises(OptionError, match=message):
        cb.simulate(**{"scenario": SCENARIO, "policies": "ucb"} | arguments)


def test_the_interval_is_students():
    samples = np.random.default_rng(0).normal(10, 1, (7, 3))
    expected = stats.ttest_1samp(samples, 0).confidence_interval(0.95)
    np.testing.assert_allclose(mean_interval(samples), [samples.mean(axis=0), *expected])
    assert mean_interval([0, 0, 9]).low == 0


def test_a_best_arm_leads_only_with_more_pulls_than_every_worse_arm():
    tied = cb.Scenario(cb.Model.from_rewards([[1], [1], [0]]), [1])
    pulls = np.array([[5, 0, 4], [0, 5, 4], [3, 3, 3], [2, 2, 5]])
    assert Simulation(tied, 0, np.array([9]), {}, {"p": pulls}).best_arm_led("p") == 0.5


def test_the_summary_and_the_csv_file_hold_the_results(result, tmp_path):
    found = result.summary()["policies"]["ucb:bound=3"]
    assert found["regret"] == pytest.approx(result.regret["ucb:bound=3"][:, -1].mean())
    assert found["low"] < found["regret"] < found["high"]
    assert sum(found["pulls"].values()) == pytest.approx(1234)

    result.to_csv(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == 2 * len(result.rounds)
    last = rows[len(result.rounds) - 1]
    assert (last["policy"], last["round"], last["runs"]) == ("ucb:bound=3", "1234", "8")
    for column in ("regret", "low", "high"):
        assert float(last[column]) == pytest.approx(found[column])


def test_one_run_has_no_interval():
    summary = cb.simulate(SCENARIO, "ucb", 10, runs=1).summary()
    assert json.loads(json.dumps(summary, allow_nan=False))["policies"]["ucb"]["low"] is None


def test_the_plot_has_a_curve_and_a_band_for_each_policy(result):
    (axes,) = result.plot().axes
    assert [line.get_label() for line in axes.lines] == list(result.regret)
    np.testing.assert_allclose(axes.lines[1].get_ydata(), result.regret["ts"].mean(axis=0))
    assert (len(axes.collections), axes.get_yscale()) == (2, "linear")


def test_curves_that_differ_widely_get_a_logarithmic_axis():
    result = cb.simulate(cb.Scenario.load("paper-no-competitive"), ["ucb", "c-ucb"], runs=10)
    assert result.plot().axes[0].get_yscale() == "log"


def test_ctrl_c_leaves_behind_a_worker_that_cannot_stop_yet():
    release, ended = threading.Event(), []

    def interrupt(*_):
        raise KeyboardInterrupt

    try:
        with pytest.raises(KeyboardInterrupt):
            run_jobs(lambda *_: ended.append(release.wait(60)), range(2), 1, interrupt)
        assert (ended, has_running_workers()) == ([], True)
    finally:
        release.set()
