import json
import pickle

import numpy as np
import pytest

import corbandit as cb
from corbandit.model import structure
from corbandit.model.arms import ExactArm
from corbandit.model.files.model_file import packed, unpacked
from corbandit.model.pseudo_rewards import with_rated_pseudo_rewards

GIVEN = [[[0, 0.7], [1, 0.4]], [[0.8, 0], [0.5, 1]]]
PLAIN = cb.Model.from_counts([[[3, 1]], [[1, 3]]], [0, 1], arms=["a", "b"])


def tables(model):
    return [structure.pseudo_rewards(model, arm).tolist() for arm in range(len(model.arms))]


@pytest.mark.parametrize("model", [PLAIN, cb.problems.pricing([0.5, 1])])
def test_given_pseudo_rewards_survive_saving_pickling_and_packing(model, tmp_path):
    given = model.with_pseudo_rewards(GIVEN)
    given.save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_bytes())["version"] == 2
    assert not model.has_pseudo_rewards
    saved = cb.Model.load(tmp_path / "m.json")
    for copy in (saved, pickle.loads(pickle.dumps(given)), unpacked(packed(given))):
        assert tables(copy) == GIVEN


def test_a_new_arm_is_bounded_by_its_top_reward():
    larger = PLAIN.with_pseudo_rewards(GIVEN).with_arm(ExactArm("c", [0.6]))
    assert tables(larger)[0] == [[0, 0.7, 0.6], [1, 0.4, 0.6]]
    assert larger.table[2].pseudo_rewards is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (GIVEN[:1], "1 tables of pseudo-rewards for 2 arms"),
        ([GIVEN[0], [[1, 1]]], "arm 'b': pseudo_rewards has 1 rows for 2 outcomes"),
        ([GIVEN[0], [[1], [1]]], "arm 'b': pseudo_rewards has rows of 1 numbers for 2 arms"),
        ([GIVEN[0], [[1, 1], [1, np.nan]]], "arm 'b': pseudo_rewards must be finite"),
    ],
)
def test_a_table_of_the_wrong_shape_is_refused(given, message):
    with pytest.raises(cb.ModelError, match=message):
        PLAIN.with_pseudo_rewards(given)


def test_rated_pseudo_rewards_are_conditional_means():
    model = cb.Model.from_counts(np.ones((4, 1, 5)), [1, 2, 3, 4, 5])
    data = np.random.default_rng(0)
    ratings = [(f"p{data.integers(12)}", data.integers(4), data.integers(1, 5)) for _ in range(40)]
    cells = [model.cell(arm + 1, rating) for _, arm, rating in ratings]
    found = with_rated_pseudo_rewards(model, [who for who, *_ in ratings], cells)
    for arm, outcome, other in np.ndindex(4, 5, 4):
        people = {who for who, *rated in ratings if rated == [arm, outcome + 1]}
        theirs = [[r for who, k, r in ratings if (who, k) == (one, other)] for one in people]
        means = [np.mean(each) for each in theirs if each]
        expected = outcome + 1 if other == arm else np.mean(means or [5])
        assert found.table[arm].pseudo_rewards[outcome, other] == pytest.approx(expected)
