import numpy as np
import pytest
from scipy import stats

from corbandit.beliefs.starting import start_varying_belief
from corbandit.model.features import Features, Lesson, Setting
from corbandit.numerics.rng import Rng
from corbandit.problems import bidding, pricing, stocking

PRICES, STOCK = pricing([2, 4, 6, 8, 10, 15, 20], cost=1), stocking(range(201), price=20, cost=8)
FEATURES = Features({"day": "category", "heat": "number"})
both_kinds = pytest.mark.parametrize("model", [PRICES, STOCK], ids=["pricing", "stocking"])


def shown(model, arm, value, setting):
    state = np.searchsorted(model.line.thresholds, value, side="right")
    return Lesson(arm, ((int(model.line.outcome_of(arm, state)), 1),), setting)


def history(model, count, heat_unit=1.0):
    """Three groups, in which the value is 60% higher on Saturdays and heat does nothing."""
    random = np.random.default_rng(0)
    for i in range(count):
        day = i // 6
        context = ("Sat" if day % 7 == 5 else f"day {day % 7}", random.normal(20, 5) * heat_unit)
        value = (7 if model is PRICES else 40) * random.lognormal(0, 0.2)
        arm = int(random.integers(7)) if model is PRICES else 200
        setting = Setting(context, [None, "rye", "wheat"][i % 3], float(day))
        yield shown(model, arm, value * (1.6 if context[0] == "Sat" else 1), setting)


def taught(model, lessons, features=None):
    belief = start_varying_belief(model, features or Features())
    for lesson in lessons:
        belief.learn(lesson)
    return belief


def means(belief, model, setting=Setting()):  # noqa: B008
    return belief.draws(setting, model.payoff, 300, Rng.seeded(0)).means


def best(belief, model, setting=Setting()):  # noqa: B008
    return model.line.values[means(belief, model, setting).mean(axis=0).argmax()]


def play(model, values, baseline=None, per_day=1):
    """The arms chosen for one hidden value after another, and the belief at the end."""
    belief, rng, arms = taught(model, []), Rng.seeded(0), []
    for i, value in enumerate(values):
        setting = Setting((), None, float(i // per_day), baseline)
        arms.append(int(belief.rough_means(setting, model.payoff, 1, rng).argmax()))
        belief.learn(shown(model, arms[-1], value, setting))
    return model.line.values[arms], belief


def as_bytes(part):
    return {name: (array.shape, array.tobytes()) for name, array in part.items()}


@both_kinds
def test_loading_some_parts_and_drawing_between_lessons_change_no_bit(model):
    lessons = list(history(model, 90))
    early, late = lessons[:20], [each for each in lessons[20:] if each.setting.group != "wheat"]
    whole, first = taught(model, early + late, FEATURES), taught(model, early, FEATURES)
    resumed = taught(model, [], FEATURES)
    for group in (None, "rye"):
        resumed.load(group, first.dump(group))
    for lesson in late:
        resumed.rough_means(lesson.setting._replace(time=900.0), model.payoff, 2, Rng.seeded(0))
        means(resumed, model, Setting(("new", None), "spelt", 3.0, 1))
        resumed.learn(lesson)
    for group in (None, "rye"):
        assert as_bytes(resumed.dump(group)) == as_bytes(whole.dump(group))


def test_a_periods_results_may_be_split_and_come_with_the_sales_first():
    today, sales = Setting(time=0.0), {1: 95, 3: 60, 5: 12}
    whole = [Lesson(arm, ((1, sold), (0, 1000 - sold)), today) for arm, sold in sales.items()]
    split = [Lesson(each.arm, (each.counts[i],), today) for i in (0, 1) for each in whole]
    single = [
        Lesson(arm, ((outcome, 1),), today) for arm, [(outcome, n)], _ in split for _ in range(n)
    ]
    expected = means(taught(PRICES, whole), PRICES)[:, list(sales)]
    for lessons in (split, single):
        found = means(taught(PRICES, lessons), PRICES)[:, list(sales)]
        assert found.mean(axis=0) == pytest.approx(expected.mean(axis=0), rel=0.05)
        assert found.std(axis=0) == pytest.approx(expected.std(axis=0), rel=0.15)


@pytest.mark.parametrize(
    ("model", "mix"),
    [
        (PRICES, {4: 0.7, 20: 0.3}),
        (PRICES, {0: 0.999, 8: 0.001}),
        (bidding([30, 10, 20], 50), {5: 0.2, 25: 0.8}),
    ],
)
def test_millions_of_results_overrule_the_shape(model, mix):
    line = model.line
    states = np.searchsorted(line.thresholds, list(mix), side="right")
    truth = line.expected(np.bincount(states, list(mix.values()), len(model.states)))
    lessons = []
    for arm in range(len(truth))[-7:]:
        counts = zip(line.outcome_of(arm, states).tolist(), mix.values(), strict=True)
        lessons.append(Lesson(arm, tuple((seen, round(5e6 * p)) for seen, p in counts)))
    found = means(taught(model, lessons), model).mean(axis=0)
    assert found == pytest.approx(truth, abs=0.03 * truth.max())


@pytest.mark.parametrize("quiet", [0.45, 0.75])
def test_demand_with_two_peaks_is_stocked_at_the_right_one(quiet):
    mix = quiet * stats.poisson(10).pmf(range(201)) + (1 - quiet) * stats.poisson(80).pmf(
        range(201)
    )
    belief = taught(STOCK, [Lesson(200, tuple(enumerate(np.round(5e6 * mix).astype(int))))])
    truth = STOCK.line.expected(mix)
    assert truth[int(best(belief, STOCK))] > 0.95 * truth.max()


@pytest.mark.parametrize(("model", "count"), [(PRICES, 2500), (STOCK, 250)])
def test_effects_find_saturdays_and_not_the_heat(model, count):
    effects = taught(model, history(model, count), FEATURES).effects("rye")
    [saturday] = [effect for effect in effects if effect.category == "Sat"]
    [heat] = [effect for effect in effects if effect.feature == "heat"]
    assert saturday.change == pytest.approx(0.5, abs=0.15)  # against a week that includes it
    assert 0.2 < saturday.low < saturday.change < saturday.high
    assert abs(heat.change) < 0.05


@both_kinds
def test_a_numbers_unit_does_not_matter(model):
    plain, huge = (
        means(taught(model, history(model, 60, unit), FEATURES), model, Setting(("Sat", 25 * unit)))
        for unit in (1.0, 2.0**60)
    )
    assert huge == pytest.approx(plain)


def test_a_new_group_borrows_the_others_saturday():
    belief = taught(STOCK, history(STOCK, 250), FEATURES)
    for day in range(42, 46):
        belief.learn(shown(STOCK, 200, 80, Setting((f"day {day % 7}", None), "spelt", float(day))))
    assert 105 < best(belief, STOCK, Setting(("Sat", None), "spelt")) < 150


@pytest.mark.parametrize("demand", [3, 40, 900])
def test_it_finds_the_scale_of_demand_whatever_the_range(demand):
    stocks, _ = play(stocking(range(1501), 20, 8), np.random.default_rng(0).poisson(demand, 40))
    assert np.median(stocks[-10:]) == pytest.approx(demand, rel=0.15, abs=1)


def test_a_closed_day_is_shrugged_off_and_a_long_closure_is_not_for_ever():
    demand = np.random.default_rng(0).poisson(40, 130)
    demand[40] = demand[60:90] = 0
    stocks, _ = play(STOCK, demand)
    assert stocks[41] == pytest.approx(stocks[40], rel=0.05)
    assert stocks[89] < 5
    assert stocks[-1] == pytest.approx(41, rel=0.15)


def test_a_closed_first_day_is_not_taken_for_a_product_that_nobody_wants():
    stocks, _ = play(STOCK, [0, 150, 150, 150, 150, 150])
    assert stocks[-1] > 100


@pytest.mark.parametrize("closed", [0.0, 0.15, 0.5])
def test_days_without_dates_teach_how_often_the_shop_is_closed(closed):
    random = np.random.default_rng(0)
    demand = random.poisson(40, 200) * (random.random(200) >= closed)
    belief = taught(STOCK, (shown(STOCK, 200, value, Setting()) for value in demand))
    mixes = belief.draws(Setting(), STOCK.payoff, 300, Rng.seeded(0)).mixes
    assert mixes[:, 0].mean() == pytest.approx(np.mean(demand == 0), abs=0.03)


@pytest.mark.parametrize(("spell", "sign"), [(140, 1), (70, -1)])
def test_a_spell_moves_tomorrows_demand_and_not_next_months(spell, sign):
    usual = 100 * np.random.default_rng(0).lognormal(0, 0.2, 200)
    days = enumerate([*usual, spell, spell, spell])
    belief = taught(STOCK, (shown(STOCK, 200, v, Setting(time=float(day))) for day, v in days))
    tomorrow, next_month = (best(belief, STOCK, Setting(time=day)) for day in (203.0, 233.0))
    assert sign * (tomorrow - next_month) >= 3


@pytest.mark.parametrize(("before", "after"), [(7, 15), (15, 7)])
def test_a_shift_is_found_within_ten_days(before, after):
    values = np.repeat([before, after], [2000, 1000]) * np.random.default_rng(0).uniform(
        0.7, 1.3, 3000
    )
    assert best(play(PRICES, values, per_day=100)[1], PRICES) == {7: 6, 15: 10}[after]


@both_kinds
def test_a_group_starts_at_its_baseline_and_leaves_a_wrong_one(model):
    values = np.random.default_rng(0).uniform(16, 19, 600 if model is PRICES else 60)
    arms, belief = play(model, values, baseline=2, per_day=len(values) // 60)
    assert arms[0] == model.line.values[2]
    assert 15 <= best(belief, model, Setting(baseline=2)) <= 19


@pytest.mark.parametrize(
    "model",
    [
        pricing([5]),
        pricing([0]),
        pricing([9, 0, 3], cost=4),
        pricing(np.arange(1, 300) / 7),
        bidding([0, 1e-9, 1e12], 5),
        stocking([0], 2, 1),
        stocking([100, 0, 50], 2, 1),
        stocking(range(14, 30), 2, 1),
    ],
)
def test_odd_models_and_times_give_sound_draws(model):
    belief, rng = taught(model, [], FEATURES), Rng.seeded(0)
    for i, time in enumerate([None, 5.0, 5.5, 90_000.0, 2.0, None, 90_001.0] * 3):
        setting = Setting([(), ("a", 1e100), (None, -i * 1.0)][i % 3], "g", time, 0)
        arm = int(belief.rough_means(setting, model.payoff, 1, rng).argmax())
        lesson = shown(model, arm, [0, 20, 1e13][i % 3], setting)
        belief.learn(lesson._replace(counts=((lesson.counts[0][0], 1000 ** (i % 4)),)))
    drawn = belief.draws(Setting(group="g"), model.payoff, 20, rng)
    assert drawn.mixes.min() >= 0
    assert drawn.mixes.sum(axis=1) == pytest.approx(1)
    assert drawn.means == pytest.approx(model.payoff.expected(drawn.mixes), abs=1e-3)
    assert all(np.isfinite(effect.change) for effect in belief.effects("g"))


def test_endless_categories_take_bounded_room():
    features = Features({f"feature {j}": "category" for j in range(50)})
    lessons = (Lesson(3, ((i % 2, 1),), Setting((str(i),) * 50, "g")) for i in range(200))
    belief = taught(PRICES, lessons, features)
    assert sum(array.nbytes for array in belief.dump("g").values()) < 120_000
    assert sum(array.nbytes for array in belief.dump(None).values()) < 2_000_000
