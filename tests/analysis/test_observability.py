import itertools
from collections import Counter

import numpy as np
import pytest
from numpy.linalg import matrix_rank

import corbandit as cb
from corbandit.model import contenders, observability
from corbandit.model.observability import classify

STANDARD = {
    "apple-tasting": "easy",
    "label-efficient": "hard",
    "pricing-hard": "hard",
    "probe": "easy",
    "hopeless": "hopeless",
    "price-coffee": "easy",
}


@pytest.mark.parametrize("name", STANDARD)
def test_the_standard_games_have_their_known_classes(name):
    assert cb.inspect(cb.Model.load(name)).game_class == STANDARD[name]


@pytest.mark.parametrize(("cost", "expected"), [(0.3, "easy"), (0.5, "easy"), (0.51, "hard")])
def test_spam_filtering_turns_hard_once_asking_is_never_best(cost, expected):
    rewards = [[0, -1], [-1, 0], [-cost, -cost]]
    model = cb.Model.from_feedback(rewards, [["-", "-"], ["-", "-"], ["spam", "ham"]])
    assert classify(model).name == expected


def test_an_arm_that_is_always_best_makes_a_blind_game_trivial():
    model = cb.Model.from_feedback([[0, 1], [1, 3]], [["-", "-"]] * 2)
    assert classify(model) == ("trivial", "arm '2' is best under every mix")


def test_an_estimated_table_never_shows_that_there_is_nothing_to_learn():
    assert classify(cb.Model.from_counts(np.zeros((2, 1, 2)), [0, 1])).name == "easy"


def corners(rewards):
    """Every mix at which enough ties and empty states meet to leave one point."""
    states = rewards.shape[1]
    walls = [*np.eye(states), *(a - b for a, b in itertools.combinations(rewards, 2))]
    for chosen in itertools.combinations(walls, states - 1):
        system = np.array([np.ones(states), *chosen])
        if abs(np.linalg.det(system)) > 1e-9:
            mix = np.linalg.solve(system, np.eye(states)[0])
            if mix.min() > -1e-9:
                yield mix


def class_by_definition(rewards, feedback):
    """Each cell as the list of its corners, and observability as a rank."""
    mixes, states = np.array(list(corners(rewards))), rewards.shape[1]
    in_cell = rewards @ mixes.T > (rewards @ mixes.T).max(axis=0) - 1e-9

    def dimension(flags):
        return matrix_rank(mixes[flags], tol=1e-9) - 1 if flags.any() else -1

    def shows(arms, difference):
        rows = [feedback[arm] == label for arm in arms for label in set(feedback[arm])]
        return matrix_rank(np.array([*rows, difference])) == matrix_rank(np.array(rows, float))

    optimal = [arm for arm in range(len(rewards)) if dimension(in_cell[arm]) == states - 1]
    verdicts = ["trivial"]
    for a, b in itertools.combinations(optimal, 2):
        face, difference = in_cell[a] & in_cell[b], rewards[a] - rewards[b]
        if dimension(face) == states - 2:
            near = np.flatnonzero(in_cell[:, face].all(axis=1))
            is_global = shows(range(len(rewards)), difference)
            verdicts += ["easy" if shows(near, difference) else "hard" if is_global else "hopeless"]
    return max(verdicts, key=["trivial", "easy", "hard", "hopeless"].index)


def test_random_games_get_the_class_that_the_definitions_give():
    data, seen = np.random.default_rng(0), Counter()
    for _ in range(250):
        shape = data.integers(2, 6), data.integers(2, 5)
        rewards = data.integers(0, 4, shape).astype(float)
        feedback = data.integers(0, data.integers(1, 4, (shape[0], 1)), shape)
        expected = class_by_definition(rewards, feedback)
        scale = data.choice([1e-9, 1, 1e9])
        assert classify(cb.Model.from_feedback(scale * rewards, feedback)).name == expected
        seen[expected] += 1
    assert len(seen) == 4
    assert min(seen.values()) > 15


def test_a_spent_budget_leaves_the_class_undecided(monkeypatch):
    monkeypatch.setattr(observability, "_BUDGET", 0)
    found = classify(cb.Model.load("pricing-hard"))
    assert found == ("undecided", "the model is too large for the budget; it is easy or hard")


def test_an_arm_that_was_not_checked_leaves_hopelessness_open(monkeypatch):
    monkeypatch.setattr(contenders, "_BUDGET", 0)
    rewards = [[9, 0, 0], [0, 9, 0], [0, 0, 9], [3, 3, 2]]
    feedback = [[1, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert classify(cb.Model.from_feedback(rewards, feedback)).name == "hopeless"
    model = cb.Model.from_feedback([[9, 0, 0], [0, 9, 9], [4, 5, 3]], feedback[:3])
    assert classify(model).reason.endswith("it may be hopeless")


@pytest.mark.parametrize("name", ["hopeless", "label-efficient"])
@pytest.mark.parametrize("use", ["simulate", "Bandit", "Experiment"])
def test_only_a_hopeless_game_brings_a_warning(use, name, caplog, tmp_path):
    scenario = cb.Scenario.load(name)
    if use == "simulate":
        cb.simulate(scenario, rounds=5, runs=1)
    elif use == "Bandit":
        cb.Bandit(scenario.model)
    else:
        cb.Experiment.create(tmp_path / "shop.db", "game", scenario.model)
    assert ("This game is hopeless" in caplog.text) == (name == "hopeless")
