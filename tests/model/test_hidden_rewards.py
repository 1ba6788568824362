import json
import pickle

import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.model.files.model_file import from_dict, packed, unpacked
from corbandit.policies.registry import built_in_policies

REWARDS, FEEDBACK = [[1, 5, 2], [3, 0, 0]], [["low", "low", "high"], ["a", "b", "b"]]
MODEL = cb.Model.from_feedback(REWARDS, FEEDBACK, ["hiding", "open"])
GAMES = ["apple-tasting", "label-efficient", "pricing-hard", "probe", "hopeless"]


def test_an_outcome_is_a_label_whatever_it_paid():
    assert MODEL.matrix.toarray().tolist() == [[1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 1]]
    assert MODEL.means.tolist() == REWARDS
    assert (MODEL.lowest_reward, MODEL.reward_span) == (0, 5)
    assert [arm.hides_reward for arm in MODEL.table] == [True, False]
    assert cb.Scenario(MODEL, [0.5, 0.25, 0.25]).means == pytest.approx([2.25, 1.5])


def test_a_hiding_arm_is_reported_by_its_outcome_alone():
    assert MODEL.cell("hiding", outcome="high") == 1
    assert MODEL.cell("open", reward=0) == 3
    with pytest.raises(cb.DataError, match="hides its reward; report its outcome: low, high"):
        MODEL.cell("hiding", reward=5)
    with pytest.raises(cb.DataError, match=r"its outcomes are low, high$"):
        MODEL.cell("hiding", outcome="middle")


def test_it_survives_saving_pickling_and_packing(tmp_path):
    MODEL.save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_bytes())["version"] == 2
    saved = cb.Model.load(tmp_path / "game.json")
    for copy in (saved, pickle.loads(pickle.dumps(MODEL)), unpacked(packed(MODEL))):
        assert copy.means.tolist() == REWARDS
        assert (copy.matrix != MODEL.matrix).nnz == 0


def test_feedback_that_settles_every_reward_is_saved_as_version_1():
    assert packed(cb.Model.load("probe"))["version"] == 1


def test_frames_serve_as_tables():
    model = cb.Model.from_feedback(pd.DataFrame(REWARDS), pd.DataFrame(FEEDBACK), MODEL.arms)
    assert packed(model) == packed(MODEL)


@pytest.mark.parametrize(
    ("feedback", "message"),
    [
        (FEEDBACK[:1], "1 rows of feedback for 2 arms"),
        ([["a", "b"], FEEDBACK[1]], "arm '1': feedback must be a list of 3 labels"),
        ([[1, "1.0", 2], FEEDBACK[1]], "'1' and '1.0' are the same name"),
        (["abc", "abc"], "arm '1': feedback must be a list of 3 labels"),
        *(([FEEDBACK[0], ["a", no, "b"]], "arm '2': .* empty") for no in (None, np.nan, " ")),
    ],
)
def test_malformed_feedback_is_refused(feedback, message):
    with pytest.raises(cb.ModelError, match=message):
        cb.Model.from_feedback(REWARDS, feedback)


@pytest.mark.parametrize(
    ("version", "arm", "message"),
    [
        (1, {"feedback": ["-", "-"]}, 'write "version": 2'),
        (1, {"pseudo_rewards": [[0], [1]]}, 'write "version": 2'),
        (2, {"feedback": ["-", "-"], "labels": ["a", "b"]}, 'takes the place of "labels"'),
        (2, {"labels": ["-", "-"]}, 'give the labels as "feedback"'),
    ],
)
def test_a_file_that_is_nearly_right_is_told_the_remedy(version, arm, message):
    with pytest.raises(cb.CorbanditError, match=message):
        from_dict({"version": version, "arms": {"a": {"rewards": [0, 1], **arm}}})


@pytest.mark.parametrize("name", ["ucb", "kl-ucb", "ts", "c-ucb", "c-ts", "u-c-ucb", "rmd"])
def test_a_policy_that_reads_rewards_refuses_by_name(name):
    assert built_in_policies()[name].needs_rewards
    with pytest.raises(cb.ModelError, match=f"^{name} needs to see .* arm 'hiding' hides"):
        cb.simulate(cb.Scenario(MODEL, [0.5, 0.25, 0.25]), ["auto", name])


def test_a_truth_needs_the_feedback_too():
    truth = cb.Model.from_rewards(REWARDS, MODEL.arms)
    with pytest.raises(cb.ModelError, match=r"truth: arm 'hiding' .* give its feedback here too"):
        cb.Scenario(MODEL, [1, 0, 0], truth)


def test_a_pseudo_gap_is_measured_from_the_hidden_mean():
    found = cb.inspect(cb.Scenario(MODEL, [0.1, 0.4, 0.5]))
    assert found.pseudo_gaps == pytest.approx({"hiding": 0, "open": 3.1 - 0.5 * 3})


@pytest.mark.parametrize("game", GAMES)
def test_a_game_is_inspected_with_no_missing_figure(cli, game):
    assert (
        f"Game: {cli('inspect', game, '--json').json()['game_class']}" in cli("inspect", game).out
    )


def test_the_default_comparison_leaves_out_policies_that_would_refuse(cli):
    found = cli("simulate", "apple-tasting", "--rounds", 50, "--runs", 2, "--json").json()
    assert list(found["policies"]) == ["latent-ts", "auto"]
    assert found["policies"]["auto"]["regret_share"] is None  # the best arm's mean is a loss
