"""What must hold of a live bandit, whichever policy it runs."""

import copy
import json
import pickle
from collections import deque
from pathlib import Path

import numpy as np
import pytest

import corbandit as cb
from corbandit.errors import FileError, ModelError, OptionError
from corbandit.evaluate.simulation.loop import Arena
from corbandit.evaluate.simulation.world import build_world, draw_cell
from corbandit.live.bandit import saving
from corbandit.numerics.rng import Rng
from corbandit.policies.registry import built_in_policies

COFFEE = cb.Scenario.load("price-coffee")
REVEALING = cb.Scenario(cb.Model.from_rewards([[1, 2, 4], [3, 2.5, 1], [0, 4, 2]]), [0.3, 0.3, 0.4])
FIXTURES = Path(__file__).parent / "fixtures"


def every_policy(but=None):
    marks = {"latent-ids": pytest.mark.slow}  # its live loops take a minute to compile
    names = [name for name in built_in_policies() if name != but]
    return pytest.mark.parametrize(
        "policy", [pytest.param(of, marks=marks.get(of, ())) for of in names]
    )


def scenario_for(policy):
    try:
        cb.Bandit(COFFEE.model, policy)
    except ModelError:
        return REVEALING
    return COFFEE


def play(bandit, scenario, rounds, seed=0, delay=0):
    """The arms chosen, facing the states of the simulator's first run."""
    model, world, nature = scenario.model, build_world(scenario), Rng.seeded(seed, 0, 0)
    rewards = np.concatenate([arm.rewards for arm in model.table]).tolist()
    chosen, late = [], deque()
    for _ in range(rounds):
        arm = bandit.choose()
        chosen.append(model.arms.index(arm))
        late.append((arm, rewards[draw_cell(world, chosen[-1], nature)]))
        if len(late) > delay:
            bandit.update(*late.popleft())
    return chosen


@every_policy(but="auto")
@pytest.mark.parametrize("seed", [0, 1])
def test_a_live_bandit_has_the_simulators_regret(policy, seed):
    scenario = scenario_for(policy)
    arena = Arena(scenario, np.array([600]), seed)
    run = arena.play(built_in_policies()[policy](), 0, stop=np.zeros(1, dtype=bool))
    # The simulator stops as soon as an identifying policy has its answer.
    chosen = play(cb.Bandit(scenario.model, policy, seed), scenario, run.pulls.sum(), seed)
    assert np.bincount(chosen, minlength=len(run.pulls)).tolist() == run.pulls.tolist()
    if len(chosen) == 600:
        assert scenario.gaps[chosen].sum() == pytest.approx(run.regret[0])


@every_policy(but="certified")
def test_only_available_arms_are_chosen(policy):
    scenario = scenario_for(policy)
    bandit = cb.Bandit(scenario.model, policy, seed=0)
    play(bandit, scenario, 200)
    worst = [scenario.model.arms[arm] for arm in np.argsort(scenario.gaps)[-2:]]
    assert set(bandit.choose(50, available=worst)) <= set(worst)
    shares = bandit.probabilities(available=worst)
    assert sum(shares[arm] for arm in worst) == pytest.approx(1) == sum(shares.values())


@every_policy()
def test_probabilities_describe_the_choices_and_leave_them_alone(policy):
    scenario = scenario_for(policy)
    asked, unasked = (cb.Bandit(scenario.model, policy, seed=0) for _ in range(2))
    for seed in range(30):
        for bandit in (asked, unasked):
            play(bandit, scenario, 3, seed)
        asked.probabilities()
        for bandit in (asked, unasked):
            bandit.update(scenario.model.arms[0], scenario.model.means[0, 1], chosen=False)
    shares, chosen = asked.probabilities(), asked.choose(2000)
    assert chosen == unasked.choose(2000)
    assert shares == pytest.approx({arm: chosen.count(arm) / 2000 for arm in shares}, abs=0.06)


@every_policy()
def test_one_arm_and_one_state(policy):
    bandit = cb.Bandit(cb.Model.from_rewards([[-5e30]]), policy)
    bandit.update(bandit.choose(3), [-5e30] * 3)
    assert cb.Bandit.from_json(bandit.to_json()).probabilities() == {"1": 1}


@pytest.mark.parametrize(("policy", "least"), [("latent-ts", 0.03), ("auto", 0.01)])
def test_choices_before_any_feedback_spread_over_the_plausible_arms(policy, least):
    """`auto` favours the arms that show most, so it gives the others less."""
    chosen = cb.Bandit(COFFEE.model, policy, seed=0).choose(2000)
    shares = np.array([chosen.count(arm) for arm in COFFEE.model.arms]) / 2000
    mixes = np.random.default_rng(0).dirichlet(np.ones(8), 20_000)
    chances = np.bincount((mixes @ COFFEE.model.means.T).argmax(axis=1), minlength=7) / 20_000
    assert (chances > 0.1).sum() >= 3
    assert (shares[chances > 0.1] > least).all()
    assert shares.max() < 0.8


@pytest.mark.slow
def test_rewards_100_decisions_late_cost_little():
    def regret(delay):
        runs = [
            play(cb.Bandit(COFFEE.model, seed=seed), COFFEE, 10_000, seed, delay)
            for seed in range(30)
        ]
        return COFFEE.gaps[runs].sum(axis=1).mean()

    prompt, late = regret(0), regret(100)
    print(f"regret {prompt:.0f} with none late and {late:.0f} with all 100 late")
    assert late <= 1.5 * prompt


@pytest.mark.parametrize("policy", ["latent-ts", "u-c-ucb", "certified"])
def test_a_bandit_saved_by_version_1_still_loads(policy):
    bandit = cb.Bandit.from_json((FIXTURES / f"bandit-v1-{policy}.json").read_text())
    assert bandit.policy.name == policy
    assert bandit.pulls["2"] >= 50
    assert sum(bandit.pulls.values()) == 350
    assert [choice.number for choice in bandit.unanswered] == [301] * (policy == "certified")
    assert COFFEE.gaps[play(bandit, COFFEE, 100)].mean() < COFFEE.gaps.mean()


@every_policy()
def test_a_saved_bandit_continues_exactly(policy):
    scenario = scenario_for(policy)
    bandit = cb.Bandit(scenario.model, policy)
    play(bandit, scenario, 150, delay=5)
    twins = [cb.Bandit.from_json(bandit.to_json()), pickle.loads(pickle.dumps(bandit))]
    futures = []
    for each in (bandit, *twins):
        waiting = each.unanswered
        each.update(waiting, [scenario.model.means[each.model.arms.index(a), 0] for a in waiting])
        futures.append((play(each, scenario, 150, seed=1), json.loads(each.to_json())["checksum"]))
    assert futures[0] == futures[1] == futures[2]


@every_policy()
def test_another_version_learns_again_from_the_results(policy, monkeypatch):
    scenario = scenario_for(policy)
    bandit = cb.Bandit(scenario.model, policy, seed=0)
    play(bandit, scenario, 300, delay=5)
    saved = bandit.to_json()
    monkeypatch.setattr(saving, "source_digest", lambda: "a later version")
    loaded = cb.Bandit.from_json(saved)
    facts = [{**json.loads(text), "cache": None} for text in (saved, loaded.to_json())]
    assert facts[0] == facts[1]
    if not bandit.unanswered:  # a proof starts again, so its sampling may differ
        assert loaded.probabilities() == pytest.approx(bandit.probabilities(), abs=0.06)


@pytest.mark.parametrize("cache", ["kept", "removed"])
@pytest.mark.parametrize(
    "change",
    [{"results": [["2", "1", 10**6]]}, {"seed": "1"}, {"settled_arm": "2"}, {"version": 1}],
    ids=str,
)
def test_an_edited_file_is_refused(change, cache):
    bandit = cb.Bandit(COFFEE.model, "ts", seed=0)
    play(bandit, COFFEE, 20)
    saved = json.loads(bandit.to_json()) | change | ({"cache": None} if cache == "removed" else {})
    with pytest.raises(FileError, match="checksum fails"):
        cb.Bandit.from_json(json.dumps(saved))


def test_a_store_that_sorts_keys_and_shortens_numbers_loses_nothing():
    def short(text):
        return int(float(text)) if float(text).is_integer() else float(text)

    bandit = cb.Bandit(COFFEE.model, "u-c-ucb", seed=0)
    play(bandit, COFFEE, 100)
    loaded = cb.Bandit.from_json(
        json.dumps(json.loads(bandit.to_json(), parse_float=short), sort_keys=True)
    )
    assert loaded.to_json() == bandit.to_json()


@every_policy()
def test_results_can_be_handed_to_another_policy(policy):
    scenario = scenario_for(policy)
    bandit = cb.Bandit(scenario.model, "ts", seed=0)
    play(bandit, scenario, 100)
    there = cb.Bandit.from_json(bandit.to_json(), policy)
    back = cb.Bandit.from_json(there.to_json(), "ts")
    assert (there.policy.name, there.pulls) == (policy, bandit.pulls)
    assert back.probabilities() == bandit.probabilities()


class Greedy(cb.policies.Policy):
    def start(self, model):
        return {arm: [1.0] for arm in range(len(model.arms))}

    def choose(self, state, available, rng):
        return max(np.flatnonzero(available), key=lambda arm: np.mean(state[arm]))

    def learn(self, state, pull):
        state[pull.arm].append(pull.reward)


def test_a_python_policy_with_any_state_is_saved():
    bandit = cb.Bandit(COFFEE.model, Greedy, seed=0)
    play(bandit, COFFEE, 30)
    with pytest.raises(OptionError, match="policy of your own"):
        cb.Bandit.from_json(bandit.to_json())
    twins = [cb.Bandit.from_json(bandit.to_json(), Greedy), copy.deepcopy(bandit)]
    assert play(twins[0], COFFEE, 30) == play(twins[1], COFFEE, 30) == play(bandit, COFFEE, 30)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "something else"),
        ({"version": 4}, "version 4.*upgrade"),
        ({"choices": -1}, '"choices"'),
        ({"model": {}}, "model: .*missing"),
        ({"policy": "gone"}, "unknown policy"),
        ({"results": [["4", "9", 1]], "order": [0]}, "results: arm '4' can't give"),
        ({"results": [["4", "3", 2]], "order": [0]}, "disagree"),
        ({"results": [["4", "3", 1]], "order": [10**30]}, "disagree"),
        ({"results": [["4", "3", 10**12]], "order": None}, "limit"),
        ({"pending": [["5", None]]}, "pending: unknown arm"),
    ],
)
def test_a_damaged_file_is_refused(change, message):
    """Version 1 has no checksum to catch these first."""
    saved = json.loads((FIXTURES / "bandit-v1-u-c-ucb.json").read_text())
    with pytest.raises(cb.CorbanditError, match=f"^saved bandit: .*{message}"):
        cb.Bandit.from_json(json.dumps({**saved, **change}))


@pytest.mark.parametrize("text", ["", "bandit.json", '{"format": ', None, b"\xff\x00"])
def test_text_that_is_not_json_is_refused(text):
    with pytest.raises(FileError, match="not valid JSON"):
        cb.Bandit.from_json(text)
