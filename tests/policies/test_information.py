"""The information-directed rule, against a plain transcription and a search over every mixture."""

from itertools import combinations

import numpy as np
import pytest

import corbandit as cb
from corbandit.beliefs.table.posterior import Draws
from corbandit.policies.information import add_draw, share_out, start_poll

LABEL_EFFICIENT = cb.Model.load("label-efficient")  # ask, say x2, say x1


def draws_of(model, shapes, count, seed=0):
    mixes = np.random.default_rng(seed).dirichlet(shapes, count)
    return Draws(mixes, mixes @ model.means.T)


def directed_shares(model, draws, available):
    poll = start_poll(model)
    for mix, means in zip(*draws, strict=True):
        add_draw(poll, means / model.reward_span, model.matrix @ mix, available)
    share_out(poll, available, 1.0)
    return poll.shares


def every_arm(model):
    return np.ones(len(model.arms), dtype=bool)


def shortfalls_and_information(model, draws):
    best = draws.means.argmax(axis=1)
    laws = draws.mixes @ model.matrix.toarray().T
    overall = laws.mean(axis=0)
    by_cell = sum(
        np.mean(best == arm) * (laws[best == arm].mean(axis=0) - overall) ** 2 / overall
        for arm in set(best)
    )
    shortfalls = (draws.means.max(axis=1, keepdims=True) - draws.means).mean(axis=0)
    return shortfalls, np.add.reduceat(by_cell, model.feedback.first_cell[:-1])


def test_the_information_is_the_chi_squared_divergence_between_camps():
    model = cb.Model.load("pricing-hard")
    draws, poll = draws_of(model, [2, 3, 3, 1, 1], 2000), start_poll(model)
    for mix, means in zip(*draws, strict=True):
        add_draw(poll, means, model.matrix @ mix, every_arm(model))
    share_out(poll, every_arm(model), 1.0)

    shortfalls, information = shortfalls_and_information(model, draws)
    assert poll.shortfalls / 2000 == pytest.approx(shortfalls)
    assert poll.information == pytest.approx(information, rel=0.01, abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_the_shares_come_close_to_the_least_ratio_of_any_mixture(seed):
    world = np.random.default_rng(seed)
    model = cb.Model.from_feedback(world.random((6, 4)), world.integers(3, size=(6, 4)))
    draws = draws_of(model, np.full(4, 3.0), 3000, seed)
    shortfalls, information = shortfalls_and_information(model, draws)
    grid = np.linspace(1e-6, 1 - 1e-6, 5001)
    weights = np.stack([grid, 1 - grid], axis=1)
    pairs = [list(pair) for pair in combinations(range(6), 2)]
    least = min(((weights @ shortfalls[p]) ** 2 / (weights @ information[p])).min() for p in pairs)

    shares = directed_shares(model, draws, every_arm(model))

    assert shares.sum() == pytest.approx(1)
    assert (shares @ shortfalls) ** 2 / (shares @ information) < 1.15 * least


def test_it_asks_for_a_label_as_often_as_the_closed_form_says():
    draws = draws_of(LABEL_EFFICIENT, [20, 24], 500)
    (asking, leading, _), _ = shortfalls_and_information(LABEL_EFFICIENT, draws)

    shares = directed_shares(LABEL_EFFICIENT, draws, every_arm(LABEL_EFFICIENT))

    share = leading / (asking - leading)
    assert shares == pytest.approx([share, 1 - share, 0])


def test_it_plays_the_leader_when_every_draw_agrees():
    draws = draws_of(LABEL_EFFICIENT, [900, 100], 100)
    assert directed_shares(LABEL_EFFICIENT, draws, np.ones(3, dtype=bool)).tolist() == [0, 0, 1]


def test_it_plays_the_leader_when_no_available_arm_shows_anything():
    draws = draws_of(LABEL_EFFICIENT, [2, 3], 100)
    assert directed_shares(LABEL_EFFICIENT, draws, np.arange(3) > 0).tolist() == [0, 1, 0]


def test_arms_that_are_equally_worth_a_look_share_the_looking():
    rewards = [[-1, -1], [-1, -1], [-1, 0], [0, -1]]
    model = cb.Model.from_feedback(rewards, [["a", "b"], ["c", "d"], ["-", "-"], ["-", "-"]])
    first, second, *_ = directed_shares(model, draws_of(model, [5, 6], 200), every_arm(model))
    assert first == pytest.approx(second)
    assert first > 0.01


def test_more_best_arms_than_camps_still_give_shares():
    model = cb.Model.from_rewards(np.eye(80))
    shares = directed_shares(model, draws_of(model, np.ones(80), 400), every_arm(model))
    assert shares.min() >= 0
    assert shares.sum() == pytest.approx(1)
