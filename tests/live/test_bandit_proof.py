"""A policy with tickets must learn each result with its own ticket, in the order chosen."""

import json

import numpy as np
import pytest

import corbandit as cb
from corbandit.errors import DataError, OptionError
from corbandit.live.bandit import saving
from corbandit.live.bandit.bandit import Choice

MODEL = cb.Model.from_rewards([[0, 1, 1], [0, 0, 1.5], [0.2, 0.2, 0.2]], arms="abc")
MIX = [0.2, 0.6, 0.2]


class Witness(cb.policies.Policy):
    """Numbers its tickets, and notes each pull's ticket and reward."""

    def start(self, model):
        self.written = 0
        return []

    def choose(self, state, available, rng):
        return int(np.argmax(available))

    def ticket_size(self, model):
        return 1

    def write_ticket(self, state, arm, ticket):
        self.written = ticket[0] = self.written + 1

    def learn(self, state, pull):
        state.append((*pull.ticket.tolist(), pull.reward > 0))


def learnt(bandit):
    return bandit._memory.learner.driver.state


def test_results_wait_for_earlier_choices():
    bandit = cb.Bandit(MODEL, Witness)
    first, second, third = bandit.choose(3)
    bandit.update([third, second], [1, 0])
    assert (learnt(bandit), bandit.pulls["a"]) == ([], 2)
    assert [choice.number for choice in bandit.unanswered] == [1]
    bandit.update(first, 0)
    assert learnt(bandit) == [(1, False), (2, False), (3, True)]


def test_results_that_it_did_not_choose_get_no_ticket():
    bandit = cb.Bandit(MODEL, Witness)
    choice = bandit.choose()
    bandit.update("a", 1, chosen=False)
    bandit.update("b", 0)
    bandit.update(choice, 0)
    bandit.update("a", 1)
    assert learnt(bandit) == [(True,), (False,), (1, False), (True,)]


def test_a_plain_name_answers_the_oldest_choice_with_one_warning(caplog):
    bandit = cb.Bandit(MODEL, Witness)
    bandit.update(str(bandit.choose()), 0)
    assert not caplog.records
    bandit.choose(4)
    bandit.update(["a", Choice("a", 2)], [1, 0])
    bandit.update("a", 0)
    assert learnt(bandit) == [(1, False), (2, False), (3, True), (4, False)]
    assert ["order chosen" in record.message for record in caplog.records] == [True]


def test_a_choice_is_answered_once():
    bandit = cb.Bandit(MODEL, Witness)
    first, second = bandit.choose(2)
    with pytest.raises(DataError, match="row 3: choice 1 of arm 'a' isn't waiting"):
        bandit.update([first, second, first], [0, 0, 0])
    with pytest.raises(DataError, match="isn't waiting"):
        bandit.update(Choice("b", 1), 0)
    bandit.update(second, 0)
    with pytest.raises(DataError, match=r"^choice 2"):
        bandit.update(second, 0)
    assert bandit.pulls == {"a": 1, "b": 0, "c": 0}


def proven(good_news_first=False, saving=False):
    bandit, rng = cb.Bandit(MODEL, "certified", seed=0), np.random.default_rng(0)
    for _ in range(40):
        states = rng.choice(3, 25, p=MIX)
        results = [
            (arm, MODEL.means[MODEL.arm_index(arm), state])
            for arm, state in zip(bandit.choose(25), states, strict=True)
        ]
        if good_news_first:
            results.sort(key=lambda result: -result[1])
        bandit.update(*zip(*results[:10], strict=True))
        bandit = cb.Bandit.from_json(bandit.to_json()) if saving else bandit
        bandit.update(*zip(*results[10:], strict=True))
    return bandit


def test_a_proof_does_not_depend_on_the_order_of_reports_or_on_saving():
    assert proven().settled_arm == "a"
    assert proven(good_news_first=True, saving=True).to_json() == proven().to_json()


def test_past_data_prove_nothing():
    bandit = cb.Bandit(MODEL, "certified")
    bandit.update(["a", "b", "c"] * 2000, [1, 0, 0.2] * 2000)
    assert bandit.settled_arm is None


def test_a_proven_arm_outlasts_an_upgrade_but_not_a_change_of_policy(monkeypatch):
    saved = proven().to_json()
    monkeypatch.setattr(saving, "source_digest", lambda: "a later version")
    for bandit in (cb.Bandit.from_json(saved), cb.Bandit.from_json(saved, "certified")):
        again = cb.Bandit.from_json(bandit.to_json())
        assert (again.settled_arm, set(again.choose(50))) == ("a", {"a"})
        assert again.probabilities() == {"a": 1, "b": 0, "c": 0}
    stricter = cb.Bandit.from_json(saved, "certified:delta=1e-9")
    assert json.loads(stricter.to_json())["settled_arm"] is None


def test_certified_refuses_to_do_without_an_arm():
    bandit = cb.Bandit(MODEL, "certified")
    with pytest.raises(OptionError, match="every arm"):
        bandit.choose(available=["a", "b"])
    assert bandit.unanswered == []


def reported_by_name(policy, seed, order):
    """A sure 0.5 against a gamble worth 0.4, whose wins look unbeatable if they all come first."""
    model = cb.Model.from_rewards([[0.5, 0.5], [1, 0]], arms=["sure", "gamble"])
    bandit, rng = cb.Bandit(model, policy, seed=seed), np.random.default_rng(seed)
    for _ in range(6):
        arms = np.array(bandit.choose(400))  # NumPy keeps only the text
        rewards = np.where(arms == "sure", 0.5, rng.random(400) < 0.4)
        for part in np.array_split(np.argsort(order * rewards, kind="stable"), 3):
            bandit.update(arms[part], rewards[part])
    return bandit


@pytest.mark.parametrize("policy", ["certified", "independent"])
def test_plain_names_prove_the_same_whichever_news_comes_first(policy):
    for seed in range(5):
        good_first, bad_first = (reported_by_name(policy, seed, order) for order in (-1, 1))
        assert good_first.settled_arm == bad_first.settled_arm == "sure"
        assert good_first.pulls == bad_first.pulls


def test_a_pooled_result_is_saved_and_counted():
    bandit = cb.Bandit(MODEL, "certified", seed=0)
    arms = list(map(str, bandit.choose(30)))
    bandit.update("a", 1)
    loaded = cb.Bandit.from_json(bandit.to_json())
    assert (loaded.pulls["a"], len(loaded.unanswered)) == (1, 29)
    arms.remove("a")
    loaded.update(arms, [MODEL.means[MODEL.arm_index(arm), 0] for arm in arms])
    assert (sum(loaded.pulls.values()), loaded.unanswered) == (30, [])


@pytest.mark.parametrize(
    "call",
    [
        lambda bandit, _: bandit.update("8", outcome="sold"),
        lambda bandit, choice: bandit.update(choice, outcome="sold", count=2),
        lambda bandit, choice: bandit.update(choice, outcome="sold", group="north"),
        lambda bandit, _: bandit.choose(terms={"cost": 2}),
        lambda bandit, _: bandit.set_terms(cost=2),
        lambda bandit, _: cb.Bandit(bandit.model, bandit.policy, features={"day": "category"}),
    ],
)
@pytest.mark.parametrize("policy", ["certified", "independent"])
def test_whatever_would_void_a_proof_is_refused_and_changes_nothing(policy, call):
    bandit = cb.Bandit(cb.problems.pricing([6, 8]), policy, seed=0)
    first, second, *_ = bandit.choose(20)
    bandit.update(first, outcome="sold")
    bandit.choose(20)
    before = bandit.to_json()
    with pytest.raises(cb.CorbanditError, match="would void the proof"):
        call(bandit, second)
    assert bandit.to_json() == before


@pytest.mark.parametrize(
    "policy",
    ["certified:delta=1e-30", "certified:delta=1e-30,epsilon=0.05", "independent:delta=1e-30"],
)
def test_an_unfinished_proof_survives_an_upgrade(policy, monkeypatch):
    bandit, rng = cb.Bandit(MODEL, policy, seed=0), np.random.default_rng(0)
    for _ in range(20):
        arms = bandit.choose(5)
        bandit.update(arms, [MODEL.means[MODEL.arm_index(a), rng.choice(3, p=MIX)] for a in arms])
    waiting, saved = bandit.choose(10), bandit.to_json()
    monkeypatch.setattr(saving, "source_digest", lambda: "a later version")
    loaded = cb.Bandit.from_json(saved)
    for each in (bandit, loaded):
        each.update(waiting, [MODEL.means[MODEL.arm_index(arm), 1] for arm in waiting])
    assert bandit.settled_arm is None
    np.testing.assert_equal(*(of._memory.learner.driver.learnt_arrays() for of in (loaded, bandit)))
