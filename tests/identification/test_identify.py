"""`cb.identify` and `corbandit identify`: results, files, undecided runs and bad input."""

import csv
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import corbandit as cb
from corbandit.errors import OptionError
from corbandit.evaluate.simulation import identification

POLICIES = ["certified", "independent", "elimination"]
SCENARIO = cb.Scenario.load("paper-one-competitive")


@pytest.fixture
def tied(tmp_path):
    rewards = {"$a$": [1, 0, 0], "=[b]": [0, 1, 0], "c": [0, 0, 1]}
    arms = {arm: {"rewards": row} for arm, row in rewards.items()}
    path = tmp_path / "tied.json"
    content = {"version": 1, "states": list("xyz"), "mix": [0.45, 0.45, 0.1], "arms": arms}
    path.write_text(json.dumps(content))
    return path


def read_csv(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("policy", POLICIES)
def test_results_depend_on_the_seed_and_not_on_workers_or_runs(policy):
    def samples(**options):
        return cb.identify(SCENARIO, policy, **options).samples.tolist()

    assert samples(runs=8, workers=1) == samples(runs=12, workers=3)[:8] != samples(runs=8, seed=1)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_single_arm_is_named_without_a_pull(policy, tmp_path):
    scenario = cb.Scenario(cb.Model.from_rewards([[0, 1]], arms=["only"]), [0.5, 0.5])
    found = cb.identify(scenario, policy, runs=1)
    assert (found.arms, found.summary()["samples"]["mean"]) == (["only"], 0)
    found.plot(tmp_path / "one.png")


def test_the_summary_is_that_of_the_runs():
    found = cb.identify(SCENARIO, delta=0.6, runs=200)
    summary, ordered = found.summary(), np.sort(found.samples)
    wrong = sum(arm not in SCENARIO.best_arms for arm in found.arms)
    limit = binomtest(wrong, 200, alternative="less").proportion_ci().high
    assert 0 < wrong == summary["wrong"]
    assert summary["error_rate_high"] == pytest.approx(limit)
    assert summary["samples"]["mean"] == pytest.approx(sum(summary["pulls"].values()))
    assert (summary["samples"]["median"], summary["samples"]["p90"]) == (ordered[99], ordered[179])


def test_runs_cut_short_leave_the_mean_unknown_and_the_median_right():
    whole = cb.identify(SCENARIO, runs=20)
    cut = cb.identify(SCENARIO, runs=20, max_samples=np.sort(whole.samples)[14].item())
    figures = cut.summary()["samples"]
    assert (cut.decided.sum(), figures["mean"], figures["p90"]) == (15, None, None)
    assert figures["median"] == whole.summary()["samples"]["median"]


def test_the_command_answers_a_planner(cli, tmp_path):
    table, picture = tmp_path / "runs.csv", tmp_path / "pulls.png"
    ended = cli("identify", "launch-phones", "--runs", 9, "--csv", table, "--plot", picture)
    found = cb.identify(cb.Scenario.load("launch-phones"), runs=9)
    assert ended.status == 0
    for figure in (found.samples.mean(), np.median(found.samples), found.lower_bound):
        assert f"{figure:,.0f}" in ended.out or f"{figure:.4g}" in ended.out
    assert "8 more" in ended.out
    assert [int(row["samples"]) for row in read_csv(table)] == found.samples.tolist()
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert cli("identify", "launch-phones", "--runs", 9, "--json").json() == found.summary()


def test_the_plot_shows_the_runs_and_the_lower_bound():
    found = cb.identify(SCENARIO, runs=10)
    endings, pulls = found.plot().axes
    answered, _, bound = endings.lines
    assert answered.get_xdata()[1:-1].tolist() == sorted(found.samples)
    assert bound.get_xdata()[0] == found.lower_bound
    assert [bar.get_width() for bar in pulls.patches] == found.pulls.mean(axis=0).tolist()


def test_elimination_always_comes_with_its_warning(cli):
    arguments = ("identify", "rank-deficient", "-p", "elimination:c=8", "--runs", 2)
    assert "can exceed delta" in cli(*arguments).err
    assert "can exceed delta" in cli(*arguments, "--json").json()["warnings"][0]
    assert cli("identify", "rank-deficient", "--json").json()["warnings"] == []


def test_a_trusted_table_that_is_false_brings_a_warning():
    model, truth = (
        cb.Model.from_probabilities([[[p, 1 - p]], [[0.5, 0.5]]], [0, 1]) for p in (0.1, 0.2)
    )
    scenario = cb.Scenario(model, [1], truth)
    assert "doubt=true" in cb.identify(scenario, runs=2).summary()["warnings"][0]
    assert cb.identify(scenario, "certified:doubt=true", runs=2).summary()["warnings"] == []


def test_a_tie_ends_undecided_with_the_survivors_and_an_epsilon_that_works(cli, tied, tmp_path):
    arguments = ("identify", tied, "--runs", 5, "--max-samples", 20_000, "--delta", 1e-3)
    ended = cli(*arguments, "--csv", tmp_path / "runs.csv", "--plot", tmp_path / "tie.svg")
    summary = cli(*arguments, "--json").json()
    assert (ended.status, summary["undecided"], summary["wrong"]) == (0, 5, 0)
    assert set(summary["answers"].values()) == {0}
    assert set(summary["samples"].values()) == {None}
    assert summary["survivors"] == ["$a$", "=[b]"]
    assert all(text in ended.err for text in ("undecided", "$a$", "=[b]", "epsilon such as"))
    assert "over 20,000" in ended.out
    rows = read_csv(tmp_path / "runs.csv")
    assert {(row["arm"], row["verdict"]) for row in rows} == {("", "undecided")}
    again = cli(*arguments, "--json", "--epsilon", summary["suggested_epsilon"]).json()
    assert (again["undecided"], again["wrong"], again["lower_bound"]) == (0, 0, None)


def test_a_tie_ends_without_being_given_a_limit(tied, caplog):
    found = cb.identify(cb.Scenario.load(tied), delta=1e-6, runs=1)
    assert (found.arms, found.samples.tolist()) == ([None], [identification.MAX_SAMPLES])
    assert "tie for best" in caplog.text


BAD_INPUT = [
    *((["--delta", delta], "delta") for delta in ("0", "1", "-0.1", "5", "nan")),
    *((["--epsilon", epsilon], "epsilon") for epsilon in ("-0.01", "inf", "nan")),
    (["-p", "certified:delta=2"], "delta"),
    (["-p", "certified:delta=0.1", "--delta", "0.2"], "give it once"),
    (["-p", "certified:floor=0.9"], "floor"),
    (["-p", "elimination:c=0"], "c should"),
    (["-p", "ucb"], "choose from certified, elimination, independent"),
    (["-p", "certifed"], "certified"),
    (["--max-samples", "0"], "max_samples"),
    (["--runs", "0"], "runs"),
    (["--plot", "pulls.txt"], ".png"),
]


@pytest.mark.parametrize(("arguments", "cause"), BAD_INPUT)
def test_bad_input_is_refused_with_its_cause(cli, arguments, cause):
    ended = cli("identify", "lock-in", *arguments)
    assert (ended.status, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert cause in ended.err


def test_refusals_come_before_numba_is_imported():
    script = (
        "import contextlib, sys\n"
        "from corbandit.cli.app import main\n"
        f"for arguments, _ in {BAD_INPUT}:\n"
        "    with contextlib.suppress(SystemExit):\n"
        "        main(['identify', 'lock-in', *arguments])\n"
        "print('numba' in sys.modules)"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout, ended.stderr.count("error: ")) == ("False\n", len(BAD_INPUT))


def test_the_library_refuses_a_model_in_place_of_a_scenario():
    with pytest.raises(OptionError, match="expected a Scenario"):
        cb.identify(SCENARIO.model)


@pytest.mark.parametrize("policy", ["certified", "elimination"])
def test_a_model_past_the_limit_is_refused(policy):
    scenario = cb.Scenario(cb.Model.from_rewards(np.eye(2, 1001)), np.full(1001, 1 / 1001))
    with pytest.raises(cb.CorbanditError, match="1,001 states and the limit"):
        cb.identify(scenario, policy)


def test_the_benchmark_compares_a_folder_with_its_reference(tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "benchmarks" / "identification.py"
    shutil.copy(Path(cb.__path__[0], "examples", "rank-deficient.json"), tmp_path)
    reference = "scenario,figure,method,mean,se\nrank-deficient,samples,prototype,100,5\n"
    (tmp_path / "reference.csv").write_text(reference)
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setattr(sys, "argv", [script.name, str(tmp_path), "--runs", "10"])
    runpy.run_path(str(script), run_name="__main__")
    mean = cb.identify(cb.Scenario.load("rank-deficient"), runs=10).samples.mean()
    assert f"geometric mean: {mean / 100:.3f}" in capsys.readouterr().out


def test_too_few_pulls_are_answered_with_more_pulls_not_a_lax_epsilon():
    scenario = cb.Scenario.load("price-coffee")
    summary = cb.identify(scenario, "elimination", runs=2, max_samples=1000).summary()
    advice, _, pulls = summary["warnings"][-1].rpartition(" ")
    assert summary["suggested_epsilon"] is None
    assert advice.endswith("running; raise max_samples, say to")
    assert cb.identify(scenario, "elimination", runs=2, max_samples=int(pulls)).decided.all()
