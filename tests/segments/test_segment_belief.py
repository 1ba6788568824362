"""The belief about unordered states, in the seeded worlds of benchmarks/segments.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import corbandit as cb
from corbandit.beliefs.segments.segment_belief import SegmentBelief
from corbandit.model.features import MAX_FEATURES, Features, Lesson, Setting
from corbandit.numerics.rng import Rng

worlds = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "segments.py"))

PHONES = cb.Scenario.load("launch-phones")
COIN = cb.Model.from_rewards([[1, 0], [0, 1]], ["a", "b"], ["A", "B"])
FEATURES = {"kind": "category", "size": "number"}


def taught(model, lessons, features=None):
    belief = SegmentBelief(model, Features(features))
    for lesson in lessons:
        belief.learn(lesson)
    return belief


def means(belief, model, **setting):
    return belief.draws(Setting(**setting), model.payoff, 1000, Rng.seeded(0)).means


def wins(won, pulls, **setting):
    return Lesson(0, ((1, won), (0, pulls - won)), Setting(**setting))


def awkward_lessons(model, count, most):
    """Late, undated and far-off results, with missing and extreme values."""
    rng = np.random.default_rng(0)

    def any_of(*values):
        return values[rng.integers(len(values))]

    for day in range(count):
        arm = int(rng.integers(len(model.arms)))
        counts = ((int(rng.integers(model.table[arm].n_outcomes)), any_of(1, most)),)
        context = any_of("x", "y", "<b>", None), any_of(None, 1e100, 5e-324, rng.normal())
        setting = Setting(context, any_of(None, "north", "south"), any_of(None, day, 0, 9e4))
        yield Lesson(arm, counts, setting)


def as_bytes(belief):
    parts = (belief.dump(group) for group in (None, "north", "south"))
    return [{name: array.tobytes() for name, array in part.items()} for part in parts]


@pytest.mark.parametrize("name", ["launch-phones", "wrong-coffee", "label-efficient"])
def test_loading_by_parts_and_drawing_change_no_bit(name):
    model = cb.Model.load(name)
    lessons = list(awkward_lessons(model, 40, 10**9))
    whole, stored = taught(model, lessons, FEATURES), {}
    for lesson in lessons:
        belief, parts = taught(model, [], FEATURES), dict.fromkeys([None, lesson.setting.group])
        for group in filter(stored.__contains__, parts):
            belief.load(group, stored[group])
        assert np.isfinite(belief.rough_means(lesson.setting, model.payoff, 5, Rng.seeded(1))).all()
        belief.learn(lesson)
        stored |= {group: belief.dump(group) for group in parts}
    for group, part in stored.items():
        belief.load(group, part)
    assert as_bytes(belief) == as_bytes(whole)
    assert (means(belief, model, group="north") == means(whole, model, group="north")).all()


def test_steady_choices_do_not_depend_on_when_the_belief_was_loaded():
    player = worlds.Player(PHONES, 0)
    for _ in range(60):
        player.play(Setting(), PHONES.mix, 5)
    loaded = taught(PHONES.model, [])
    loaded.load(None, player.belief.dump(None))
    asked = Setting(), PHONES.model.payoff, 50
    first, second = (b.rough_means(*asked, Rng.seeded(1)) for b in (player.belief, loaded))
    assert (first == second).all()


def test_sales_reported_before_the_refusals_give_the_same_belief():
    sold = np.random.default_rng(0).integers(150_000, 190_000, 8).tolist()
    whole = [wins(won, 10**6, time=7 * week) for week, won in enumerate(sold)]
    split = [lesson._replace(counts=(pair,)) for lesson in whole for pair in lesson.counts]
    first, second = (means(taught(COIN, lessons), COIN) for lessons in (whole, split))
    assert second == pytest.approx(first, abs=1e-6)
    assert first[:, 0].mean() == pytest.approx(0.17, abs=0.015)


@pytest.mark.parametrize("time", [None, 20_000.5])
def test_with_one_day_or_none_the_interval_is_the_binomial_one(time):
    drawn = means(taught(COIN, [wins(300, 1000, time=time)] * 100), COIN)[:, 0]
    assert drawn.std() == pytest.approx(np.sqrt(0.3 * 0.7 / 100_000), rel=0.1)


def test_a_drifting_mix_is_less_certain_years_later():
    belief = taught(COIN, [wins(200 + 10 * day, 1000, time=day) for day in range(40)])
    now, later = (means(belief, COIN, time=day)[:, 0] for day in (39, 4000))
    assert now.mean() == pytest.approx(0.59, abs=0.03)
    assert later.std() > 5 * now.std()


def test_a_late_result_from_before_a_shift_does_not_undo_it():
    days = [wins(200 if day < 30 else 700, 1000, time=day) for day in range(40)]
    belief = taught(COIN, [*days[1:], days[0]])
    assert means(belief, COIN)[:, 0].mean() == pytest.approx(0.7, abs=0.05)


def test_a_new_group_starts_from_the_others_and_then_goes_its_own_way():
    belief = taught(COIN, [wins(750 + 10 * n, 1000, group=str(n)) for n in range(10)])
    assert means(belief, COIN, group="new")[:, 0].mean() == pytest.approx(0.8, abs=0.03)
    belief.learn(wins(300, 1000, group="new"))
    assert means(belief, COIN, group="new")[:, 0].mean() == pytest.approx(0.3, abs=0.03)
    assert means(belief, COIN, group="0")[:, 0].mean() == pytest.approx(0.75, abs=0.02)


def test_one_group_among_many_follows_its_own_shift():
    rng, lessons = np.random.default_rng(0), []
    for day, group in np.ndindex(33, 30):
        rate = 0.7 if group == 0 and day >= 30 else 0.3 + group / 200
        lessons.append(wins(rng.binomial(100, rate), 100, group=str(group), time=day))
    belief = taught(COIN, lessons)
    assert means(belief, COIN, group="0")[:, 0].mean() == pytest.approx(0.7, abs=0.07)
    assert means(belief, COIN, group="1")[:, 0].std() < 0.02


def test_the_typical_group_follows_a_shift_in_all_of_them():
    days = [(day, 200 if day < 20 else 700) for day in range(30)]
    lessons = [wins(won, 1000, group=group, time=day) for day, won in days for group in "xyz"]
    assert means(taught(COIN, lessons), COIN)[:, 0].mean() == pytest.approx(0.7, abs=0.05)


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
    rng, lessons = np.random.default_rng(0), []
    for visit in range(300):
        kind, size, noise = str(visit % 2), rng.uniform(-1, 1), rng.random()
        won = rng.binomial(100, 0.3 + 0.4 * int(kind) + 0.1 * size)
        lessons.append(wins(won, 100, context=(kind, unit * (5 + size), noise)))
    effects = taught(COIN, lessons, FEATURES | {"noise": "number"}).effects(None)
    of_a = {e.category or e.feature: e.change * (1 if e.state == "A" else -1) for e in effects}
    wanted = {"0": -0.4, "1": 0.4, "size": 0.2 / np.sqrt(3), "noise": 0}
    assert of_a == pytest.approx(wanted, abs=0.04)
    assert [e.low < 0 < e.high for e in effects] == [False, False, False, True]
    assert effects[2].step == pytest.approx(unit / np.sqrt(3), rel=0.1)


def test_memory_is_bounded_at_the_limits():
    rng = np.random.default_rng(0)
    model = cb.Model.from_rewards(rng.integers(2, size=(4, 500)))
    features = {str(n): "category" for n in range(MAX_FEATURES)}
    lessons = [wins(1, 2, context=(str(n),) * MAX_FEATURES, group="g") for n in range(4)]
    belief = taught(model, lessons, features)
    sizes = [sum(array.nbytes for array in belief.dump(part).values()) for part in (None, "g")]
    assert sizes[0] < 10e6
    assert sizes[1] < 1e6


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


def average(trial, runs, scenario=PHONES, **options):
    return np.mean([trial(scenario, seed, **options) for seed in range(runs)])


@pytest.mark.slow
def test_groups_beat_one_shared_bandit_and_twenty_separate_ones():
    groups, shared, separate = (
        average(worlds.regions, 4, sharing=sharing, concentration=10)
        for sharing in ("groups", "shared", "separate")
    )
    assert groups < 0.9 * min(shared, separate)


@pytest.mark.slow
def test_a_context_pays_and_five_useless_features_cost_little():
    none, useful, noisy = (average(worlds.contexts, 4, declared=n) for n in (0, 2, 7))
    assert max(useful, noisy) < 0.5 * none


@pytest.mark.slow
def test_on_a_steady_mix_regret_is_close_to_that_of_latent_ts():
    options = {"scenario": cb.Scenario.load("paper-one-competitive"), "pulls": 500}
    regret = average(worlds.steady, 150, a_day=20, **options)
    assert regret < 1.15 * average(worlds.latent_ts, 100, **options)


@pytest.mark.parametrize("name", ["price-coffee", "survey-coffee-older"])
def test_a_shift_is_followed_within_ten_days(name):
    assert average(worlds.shift, 3, cb.Scenario.load(name)) <= 10


def test_intervals_allow_for_a_shock_that_a_weeks_customers_share():
    assert average(worlds.covers, 100, wobble=0.15) >= 0.85
