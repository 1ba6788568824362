"""`auto` on a table, partly in the seeded worlds of benchmarks/segments.py."""

import pickle
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import corbandit as cb
from corbandit.beliefs.belief import Setup
from corbandit.beliefs.segments.directions import Directions
from corbandit.beliefs.segments.simplex import within_simplex
from corbandit.model.features import MAX_FEATURES, Features, Setting
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Situations
from corbandit.policies.auto import start_auto
from corbandit.policies.information import add_draw, share_out, start_poll

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
worlds = SimpleNamespace(**runpy.run_path(BENCHMARKS / "segments.py"))
mislabelled = runpy.run_path(BENCHMARKS / "regret.py")["mislabelled"]

PHONES = cb.Scenario.load("launch-phones")
COIN = cb.Model.from_rewards([[1, 0], [0, 1]], ["a", "b"], ["A", "B"])
FEATURES = Features({"kind": "category", "size": "number"})
NONE = Features()


def table_of(rows, features=NONE):
    """From rows of arm, outcome, count and setting."""
    arms, outcomes, counts, settings = zip(*rows, strict=True)
    return Pulls.of(Situations.of(settings, features), arms, outcomes, counts=counts)


def wins(won, pulls, **setting):
    return [(0, 1, won, Setting(**setting)), (0, 0, pulls - won, Setting(**setting))]


def taught(model, results, features=NONE, **setup):
    learner = start_auto(Setup(model, features, **setup))
    learner.teach(table_of([row for rows in results for row in rows], features))
    return learner


def request(learner, **setting):
    situation = Situations.of([Setting(**setting)], learner.setup.features)
    return Requests.of(learner.setup.model, situation)


def means(learner, **setting):
    asked = request(learner, **setting)
    return learner.belief.outlooks(asked, 1000, np.random.default_rng(0))[0].means


def shares(learner, **setting):
    return learner.allocate(request(learner, **setting), 1, np.random.default_rng(0)).shares[0]


def awkward_rows(model, count, groups, features):
    """Undated and far-off results, with vast counts and with missing and extreme values."""
    rng = np.random.default_rng(0)

    def any_of(*values):
        return values[rng.integers(len(values))]

    for row in range(count):
        arm = int(rng.integers(len(model.arms)))
        context = any_of("x", "y", "<b>", None), any_of(None, 1e100, 5e-324, rng.normal())
        day = [None, 1, 2, 9e4][4 * row // count]
        setting = Setting(context[: len(features)], any_of(*groups) if row > 9 else None, day)
        yield arm, rng.integers(model.table[arm].n_outcomes), any_of(*[1] * 99, 10**9), setting


@pytest.mark.parametrize("name", ["launch-phones", "wrong-coffee", "label-efficient"])
@pytest.mark.parametrize(
    ("groups", "features"), [([None], NONE), ([None, "north"], NONE), (["north"], FEATURES)]
)
def test_batches_questions_and_caching_change_no_answer(name, groups, features):
    model = cb.Model.load(name)
    rows = list(awkward_rows(model, 1200, groups, features))
    whole, pieced = taught(model, [rows], features), start_auto(Setup(model, features))
    for first in range(0, len(rows), 173):
        pieced.teach(table_of(rows[first : first + 173], features))
        assert shares(pieced, group="north").sum() == pytest.approx(1)
    resumed = start_auto(Setup(model, features))
    resumed.resume(pickle.loads(pickle.dumps(pieced.state())))
    for learner in (pieced, resumed):
        assert shares(learner, group="north") == pytest.approx(shares(whole, group="north"))
        assert means(learner) == pytest.approx(means(whole))


@pytest.mark.parametrize("group", [None, "north"])
def test_choices_are_right_when_all_the_sales_come_before_the_refusals(group):
    sales, refusals = ([(0, outcome, 1, Setting(group=group))] for outcome in (1, 0))
    other = wins(1, 2, group="south") if group else []
    learner = taught(COIN, [other, sales * 5000, refusals * 5400])
    assert shares(learner, group=group)[1] > 0.9


@pytest.mark.parametrize("time", [None, 20_000.5])
def test_with_one_day_or_none_the_interval_is_the_binomial_one(time):
    drawn = means(taught(COIN, [wins(300, 1000, time=time)] * 100))[:, 0]
    assert drawn.std() == pytest.approx(np.sqrt(0.3 * 0.7 / 100_000), rel=0.1)


@pytest.mark.parametrize("pulls", [100, 1000, 10**6])
def test_a_drifting_mix_is_followed_and_is_less_certain_years_later(pulls):
    days = [wins(pulls * (20 + day) // 100, pulls, time=day) for day in range(40)]
    now, later = (means(taught(COIN, days), time=day)[:, 0] for day in (39, 4000))
    assert now.mean() == pytest.approx(0.59, abs=0.08)  # the mean of all the days is 0.4
    assert later.std() > 5 * now.std()


def test_a_half_life_weighs_old_results_less():
    days = [wins(60, 100, time=0), wins(45, 100, time=30), wins(45, 100, time=31)]
    assert means(taught(COIN, days))[:, 0].mean() == pytest.approx(0.5, abs=0.01)
    assert means(taught(COIN, days, half_life=3))[:, 0].mean() == pytest.approx(0.45, abs=0.01)


def test_a_late_result_from_before_a_shift_does_not_undo_it():
    days = [wins(200 if day < 30 else 700, 1000, time=day) for day in range(40)]
    learner = taught(COIN, days[1:])
    before = means(learner)[:, 0].mean()
    learner.teach(table_of(days[0]))
    assert [before, means(learner)[:, 0].mean()] == pytest.approx([0.7, 0.7], abs=0.03)


def test_a_new_group_starts_from_the_others_and_then_goes_its_own_way():
    learner = taught(COIN, [wins(750 + 10 * n, 1000, group=str(n)) for n in range(10)])
    assert means(learner, group="new")[:, 0].mean() == pytest.approx(0.8, abs=0.03)
    learner.teach(table_of(wins(300, 1000, group="new")))
    assert means(learner, group="new")[:, 0].mean() == pytest.approx(0.3, abs=0.03)
    assert means(learner, group="0")[:, 0].mean() == pytest.approx(0.75, abs=0.02)


def test_one_group_among_many_follows_its_own_shift():
    rng, days = np.random.default_rng(0), []
    for day, group in np.ndindex(34, 30):
        rate = 0.7 if group == 0 and day >= 30 else 0.3 + group / 200
        days.append(wins(rng.binomial(100, rate), 100, group=str(group), time=day))
    learner = taught(COIN, days)
    assert means(learner, group="0")[:, 0].mean() == pytest.approx(0.7, abs=0.07)
    assert means(learner, group="1")[:, 0].std() < 0.02


def test_the_typical_group_follows_a_shift_in_all_of_them():
    days = [(day, 200 if day < 20 else 700) for day in range(30)]
    results = [wins(won, 1000, group=group, time=day) for day, won in days for group in "xyz"]
    assert means(taught(COIN, results))[:, 0].mean() == pytest.approx(0.7, abs=0.05)


def test_an_arms_own_pulls_overrule_a_wrong_survey_while_the_mix_varies():
    scenario = cb.Scenario.load("wrong-coffee")
    player = worlds.Player(scenario, 0)
    mixes = {"x": scenario.mix, "y": (scenario.mix + scenario.mix[::-1]) / 2}
    for day in range(10):
        for group, mix in mixes.items():
            for arm in range(4):
                player.show(Setting((), group, day), mix, arm, 2000)
    found = sum(player.draws(Setting(group=group)).mean(axis=0) for group in mixes) / 2
    assert found == pytest.approx(player.means @ sum(mixes.values()) / 2, abs=0.03)
    assert np.abs(scenario.model.means @ scenario.mix - scenario.means).max() > 0.3


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_effects_are_found_in_any_unit_and_noise_has_none(unit):
    rng, visits = np.random.default_rng(0), []
    for visit in range(300):
        kind, size, noise = str(visit % 2), rng.uniform(-1, 1), rng.random()
        won = rng.binomial(100, 0.3 + 0.4 * int(kind) + 0.1 * size)
        visits.append(wins(won, 100, context=(kind, unit * (5 + size), noise)))
    features = Features({**FEATURES.kinds, "noise": "number"})
    effects = taught(COIN, visits, features).belief.effects(None)
    of_a = {e.category or e.feature: e.change * (1 if e.state == "A" else -1) for e in effects}
    assert of_a == pytest.approx({"0": -0.4, "1": 0.4, "size": 0.12, "noise": 0}, abs=0.04)
    assert [e.low < 0 < e.high for e in effects] == [False, False, False, True]
    assert effects[2].step == pytest.approx(0.6 * unit)


@pytest.mark.slow
def test_memory_is_bounded_at_the_limits():
    model = cb.Model.from_rewards(np.random.default_rng(0).integers(2, size=(4, 500)))
    features = Features({str(n): "category" for n in range(MAX_FEATURES)})
    visits = [wins(1, 2, context=(str(n),) * MAX_FEATURES, group="g", time=n) for n in range(4)]
    assert len(pickle.dumps(taught(model, visits, features).state())) < 10e6


@pytest.mark.parametrize(("name", "arm"), [("label-efficient", "ask"), ("probe", "probe")])
def test_a_live_game_pays_for_an_arm_that_is_never_best(name, arm, tmp_path):
    model = cb.Model.load(name)
    assert cb.Bandit(model, seed=0).probabilities(group="x")[arm] > 0.3
    game = cb.Experiment.create(tmp_path / "game.db", "game", model)
    assert arm in [game.choose().arm for _ in range(20)]


def test_a_live_game_stops_paying_once_it_knows():
    game = cb.Bandit(cb.Model.load("label-efficient"), seed=0)
    for group, labels in {"x": (900, 100), "y": (100, 900)}.items():
        for label, count in zip(("x1", "x2"), labels, strict=True):
            game.update("ask", outcome=label, count=count, group=group)
    assert [set(game.choose(20, group=group)) for group in "xy"] == [{"say x1"}, {"say x2"}]


@pytest.mark.parametrize("name", ["probe", "pricing-hard", "launch-phones"])
def test_its_shares_are_those_of_latent_ids_from_the_same_draws(name):
    model = cb.Model.load(name)
    learner, poll = start_auto(Setup(model)), start_poll(model)
    quick, every = learner.belief.quick_draws(Situations.nowhere(1)), np.ones(len(model.arms)) > 0
    for drawn, laws in zip(quick.means, quick.laws, strict=True):
        add_draw(poll, drawn, laws, every)
    share_out(poll, every, 2.5 if model.hides_rewards else 5.5)
    assert shares(learner) == pytest.approx(poll.shares, abs=1e-3)


def test_the_basis_has_the_covariance_of_one_customers_state():
    directions = Directions(PHONES.model)
    centre = directions.centre
    expected = np.diag(centre) - np.outer(centre, centre)
    assert directions.basis @ directions.basis.T == pytest.approx(expected)


def test_a_share_is_cut_off_at_zero():
    mean, covariance = within_simplex(np.array([-0.1]), np.eye(1) / 100, np.zeros(1), np.eye(1))
    expected = stats.truncnorm(1, np.inf, -0.1, 0.1)
    assert [mean[0], covariance[0, 0]] == pytest.approx([expected.mean(), expected.var()])


def average(trial, runs, scenario=PHONES, **options):
    return np.mean([trial(scenario, seed, **options) for seed in range(runs)])


@pytest.mark.slow
@pytest.mark.parametrize(("how", "is_counted"), [("swapped", True), ("shuffled", False)])
def test_a_table_with_many_wrong_labels_costs_little_more_than_having_none(how, is_counted):
    scenario = mislabelled(how, 20, 5, 0.4, is_counted)
    regret = cb.simulate(scenario, ["auto", "ts"], rounds=5000, runs=24, workers=1).regret
    assert regret["auto"][:, -1].mean() < 1.25 * regret["ts"][:, -1].mean()


@pytest.mark.slow
def test_groups_beat_one_shared_bandit_and_twenty_separate_ones():
    groups, shared, separate = (
        average(worlds.regions, 1, sharing=sharing, concentration=10)
        for sharing in ("groups", "shared", "separate")
    )
    assert groups < 0.9 * min(shared, separate)


@pytest.mark.slow
def test_a_context_pays_and_five_useless_features_cost_little():
    none, useful, noisy = (average(worlds.contexts, 1, declared=n) for n in (0, 2, 7))
    assert max(useful, noisy) < 0.5 * none


@pytest.mark.slow
@pytest.mark.parametrize("name", ["price-coffee", "survey-coffee-older"])
def test_a_shift_is_followed_within_ten_days(name):
    assert average(worlds.shift, 3, cb.Scenario.load(name)) <= 10


@pytest.mark.slow
def test_intervals_allow_for_a_shock_that_a_weeks_customers_share():
    assert average(worlds.covers, 60, wobble=0.15) >= 0.85
