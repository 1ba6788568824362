"""`auto` on prices and bids, through the contract that every entry point uses."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_expit

from corbandit.beliefs.belief import Setup
from corbandit.beliefs.offers.binomial import posterior_moments
from corbandit.model.features import Features
from corbandit.model.items import Item, Items
from corbandit.model.pulls import Pulls
from corbandit.model.requests import Requests
from corbandit.model.situations import Categories, Situations
from corbandit.policies.auto import start_auto
from corbandit.problems import bidding, pricing

PRICES = pricing([2, 4, 6, 8, 10, 15, 20], cost=1)
FEATURES = Features({"kind": "category", "heat": "number"})

pytestmark = pytest.mark.filterwarnings("error")


def at(rows=1, day=np.nan, group=None, **context):
    def column(values):
        values = np.broadcast_to(np.array(values, object), rows).tolist()
        return np.array(values) if isinstance(values[0], float) else Categories.of(values)

    columns = {name: column(values) for name, values in context.items()}
    return Situations(column(group), np.full(rows, day, float), columns)


def tallies(prices, buyers, visitors, **where):
    """All the sales, and then all the refusals."""
    rows, buyers = at(len(prices), **where), np.array(buyers)
    sold = Pulls.of(rows, prices, 1, counts=buyers)
    return Pulls.joined([sold, Pulls.of(rows, prices, 0, counts=visitors - buyers)])


def taught(setup, *batches):
    learner = start_auto(setup if isinstance(setup, Setup) else Setup(setup))
    for pulls in batches:
        learner.teach(pulls)
    return learner


def asking(learner, situations, **more):
    return Requests.of(learner.setup.model, situations, items=learner.setup.items, **more)


def means(learner, **where):
    requests = asking(learner, at(**where))
    return learner.belief.outlooks(requests, 400, np.random.default_rng(0))[0].means


def best(learner, **where):
    return learner.best(asking(learner, at(**where)), np.random.default_rng(0))[0]


def chosen(learner, situations, seed=0, **more):
    rng = np.random.default_rng(seed)
    arms, shares, _ = learner.allocate(asking(learner, situations, **more), 1, rng)
    return np.array([rng.choice(row, p=p) for row, p in zip(arms, shares, strict=True)])


def play(values_by_day, seed=0, **more):
    learner, offers = taught(PRICES), []
    for day, values in enumerate(values_by_day):
        today = at(len(values), day)
        offers.append(chosen(learner, today, [seed, day], **more))
        learner.teach(Pulls.of(today, offers[-1], values >= offers[-1]))
    return np.array(offers), learner


def history(rows, heat_unit=1.0):
    """Three groups, in which tourists would pay 60% more and heat does nothing."""
    rng = np.random.default_rng(0)
    kinds, prices = rng.choice(["local", "tourist"], rows), rng.choice(PRICES.menu, rows)
    values = 7 * rng.lognormal(0, 0.2, rows) * np.where(kinds == "tourist", 1.6, 1)
    context = {"kind": kinds.tolist(), "heat": rng.normal(20, 5, rows) * heat_unit}
    groups = np.resize(np.array([None, "rye", "wheat"]), rows)
    return Pulls.of(at(rows, np.arange(rows) // 150, groups, **context), prices, values >= prices)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (0, 500), (3, 4), (2e3, 2e6)])
@pytest.mark.parametrize(("mean", "variance"), [(0, 0.1), (2, 3), (-9, 1)])
def test_the_binomial_moments_match_a_fine_grid(wins, losses, mean, variance):
    odds = np.linspace(-25, 25, 100_001)
    logs = wins * log_expit(odds) + losses * log_expit(-odds) - (odds - mean) ** 2 / variance / 2
    masses = np.exp(logs - logs.max())
    centre = np.average(odds, weights=masses)
    spread = np.average((odds - centre) ** 2, weights=masses)
    found = posterior_moments(*np.array([[mean], [variance], [wins], [losses]], float))
    assert found[0][0] == pytest.approx(centre, abs=0.02 * spread**0.5)
    assert found[1][0] == pytest.approx(spread, rel=0.03)


def test_neither_batches_nor_questions_nor_caching_change_it():
    pulls, setup = history(400), Setup(PRICES, FEATURES)
    whole, piecemeal = taught(setup, pulls), taught(setup)
    for first in range(0, 400, 37):
        piecemeal.teach(pulls[first : first + 37])
        chosen(piecemeal, at(day=first // 100, group="spelt"))
        means(piecemeal, kind="new")
    resumed = taught(setup)
    resumed.resume(pickle.loads(pickle.dumps(piecemeal.state())))
    for learner in (piecemeal, resumed):
        assert means(learner, group="rye") == pytest.approx(means(whole, group="rye"), abs=1e-6)
        assert (chosen(learner, at(9, group="rye")) == chosen(whole, at(9, group="rye"))).all()


def test_results_may_be_summed_or_come_with_the_sales_first():
    summed = tallies([4, 8, 15], [95, 60, 12], 1000)
    single = summed[np.repeat(np.arange(6), summed.counts.astype(int))]
    single = replace(single, counts=np.ones(3000))
    for pulls in (summed, single):
        found = means(taught(PRICES, pulls))[:, [1, 3, 5]] / [3, 7, 14]
        rates = np.array([0.095, 0.06, 0.012])
        assert found.mean(axis=0) == pytest.approx(rates, rel=0.15)
        assert found.std(axis=0) == pytest.approx(np.sqrt(rates * (1 - rates) / 1000), rel=0.25)


def test_a_choice_sees_both_halves_of_a_tally():
    learner = taught(PRICES, tallies([8, 10], [2000, 1800], 10_000))
    learner.teach(Pulls.of(at(2), 10, [0, 1], counts=[9000, 60]))
    learner.teach(Pulls.of(at(2), 8, [0, 1], counts=[90, 10]))
    assert (chosen(learner, at(50), available=np.array([8.0, 10.0])) == 8).all()


@pytest.mark.parametrize(
    ("model", "mix"),
    [
        (PRICES, {4: 0.7, 20: 0.3}),
        (PRICES, {0: 0.999, 8: 0.001}),
        (bidding([30, 10, 20], 50), {5: 0.2, 25: 0.8}),
    ],
)
@pytest.mark.parametrize("visitors", [5e6, 1e11])
def test_millions_of_results_overrule_the_shape(model, mix, visitors):
    reach = np.array([sum(p for v, p in mix.items() if v >= offer) for offer in model.menu])
    margins = model.line.margins_at(model.menu, model.line.terms)
    truth = margins * (reach if model.line.success else 1 - reach)
    found = means(taught(model, tallies(model.menu, np.round(reach * visitors), visitors)))
    assert found.mean(axis=0) == pytest.approx(truth, abs=0.03 * truth.max())


def test_past_prices_off_the_list_teach_without_bending_what_is_known():
    pulls = tallies([1, 6, 7, 8, 50], [9e5, 5e5, 4.9e5, 1e5, 10], 1e6)
    rates = means(taught(PRICES, pulls)).mean(axis=0) / PRICES.line.margins
    assert rates[2:4] == pytest.approx([0.5, 0.1], rel=0.02)
    assert 0.5 < rates[1] < rates[0] < 0.93


def test_effects_find_the_tourists_and_not_the_heat():
    effects = taught(Setup(PRICES, FEATURES), history(1500)).belief.effects("rye")
    found = {effect.category: effect for effect in effects}
    assert (1 + found["tourist"].change) / (1 + found["local"].change) == pytest.approx(1.6, 0.1)
    assert 0.1 < found["tourist"].low < found["tourist"].change < found["tourist"].high
    assert abs(found[None].change) < 0.05


def test_a_context_may_change_how_much_the_price_matters():
    prices, kinds = np.tile(PRICES.menu, 2), ["thrifty"] * 7 + ["hurried"] * 7
    rates = 0.02 * (prices / 8) ** np.repeat([-2, -0.5], 7)
    learner = taught(Setup(PRICES, FEATURES), tallies(prices, rates * 1e4, 1e4, kind=kinds))
    assert (best(learner, kind="thrifty"), best(learner, kind="hurried")) == (2, 20)


def test_a_context_with_many_customers_has_a_shape_of_its_own():
    model, kinds = pricing([14, 19, 24, 29, 39], cost=8), ["home"] * 5 + ["abroad"] * 5
    prices = np.tile(model.menu, 2)
    rates = 0.5 * stats.lognorm.sf(prices, 0.2, scale=np.exp(np.repeat([3.1, 3.6], 5)))
    learner = taught(Setup(model, FEATURES), tallies(prices, rates * 2500, 2500, kind=kinds))
    found = np.hstack([means(learner, kind=kind) for kind in ("home", "abroad")]) / (prices - 8)
    low, high = np.quantile(found, [0.025, 0.975], axis=0)
    assert ((low - 0.001 < rates) & (rates < high + 0.001)).all()


def test_a_numbers_unit_does_not_matter():
    plain, huge = (
        means(taught(Setup(PRICES, FEATURES), history(60, unit)), heat=25 * unit)
        for unit in (1.0, 2.0**60)
    )
    assert huge == pytest.approx(plain)


def test_items_on_any_scale_borrow_along_their_own_lists():
    steps, scales = np.array([0.6, 0.8, 1, 1.2, 1.5]), np.geomspace(1, 5000, 21)
    items = Items({f"{s:g}": Item(prices=tuple(s * steps), terms={"cost": 0}) for s in scales})
    buyers = np.round(200 * np.array([0.5, 0.45, 0.4, 0.38, 0.05]))
    known = [tallies(s * steps, buyers, 200, group=f"{s:g}") for s in scales[:-1]]
    learner = taught(Setup(PRICES, items=items), *known)
    assert best(learner, group="5000") == pytest.approx(6000)
    offers = chosen(learner, at(100, group=["1", "5000"] * 50)).reshape(-1, 2)
    assert (np.mean(np.isclose(offers, [1.2, 6000]), axis=0) > 0.85).all()


@pytest.mark.parametrize(("before", "after"), [(7, 15), (15, 7)])
def test_a_shift_is_found_within_ten_days(before, after):
    values = np.repeat([before, after], [20, 10])[:, None]
    _, learner = play(values * np.random.default_rng(0).uniform(0.7, 1.3, (30, 100)))
    assert best(learner) == {7: 6, 15: 10}[after]


@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 2, 3))])
def test_a_rise_that_leaves_the_leaders_sales_alone_is_found(seed):
    rng, values = np.random.default_rng(seed), [0, 4, 6, 8, 10, 15]
    before = rng.choice(values, (30, 100), p=[0.1, 0.1, 0.1, 0.5, 0.15, 0.05])
    after = rng.choice(values, (50, 100), p=[0.1, 0.1, 0.1, 0.05, 0.05, 0.6])
    offers, learner = play(np.vstack([before, after]), seed)
    assert np.mean(offers[20:30] == 8) > 0.9
    assert best(learner) == 15


def test_it_grows_less_sure_of_a_price_that_is_not_tried():
    learner, doubts = taught(PRICES, tallies([6, 8, 10, 15], [800, 700, 200, 50], 1000, day=0)), []
    for day in range(1, 91):
        learner.teach(tallies([8], [700], 1000, day=day))
        if day in (5, 90):
            doubts.append(np.mean(means(learner).argmax(axis=1) != 3))
    assert doubts[0] < 0.01 < 0.03 < doubts[1]


def test_a_half_life_fades_results_while_none_come():
    learner = taught(Setup(PRICES, half_life=2), tallies([4, 8], [900, 100], 1000, day=0))
    assert means(learner, day=200)[:, 1].std() > 4 * means(learner, day=0)[:, 1].std()


def test_a_group_starts_at_its_baseline_and_leaves_a_wrong_one():
    offers, learner = play(np.random.default_rng(0).uniform(16, 19, (40, 10)), baselines=6.0)
    assert (offers[0] == 6).all()
    assert best(learner) == 15


def test_it_never_offers_at_a_loss_where_a_safer_offer_exists():
    learner = taught(PRICES, tallies([2, 20], [1000, 0], 1000))
    offers = chosen(learner, at(200), terms={"cost": np.repeat([9.0, 50.0], 100)}, baselines=4.0)
    assert offers[:100].min() >= 10
    assert (offers[100:] == 20).all()


def test_rare_sales_get_honest_intervals():
    rng, rates, covered = np.random.default_rng(0), expit(-6 - np.log(PRICES.menu)), []
    for _ in range(25):
        found = means(taught(PRICES, tallies(PRICES.menu, rng.binomial(3000, rates), 3000)))
        low, high = np.quantile(found / PRICES.line.margins, [0.025, 0.975], axis=0)
        covered.append((low < rates) & (rates < high))
        assert high.max() < 0.01
    assert np.mean(covered) > stats.binom(25, 0.95).ppf(0.01) / 25


@pytest.mark.parametrize(
    "model",
    [
        pricing([5]),
        pricing([0]),
        pricing([9, 0, 3], cost=4),
        pricing(np.arange(1, 300) / 7),
        bidding([0, 1e-9, 1e12], 5),
    ],
)
def test_odd_models_and_times_give_sound_draws(model):
    learner = taught(Setup(model, FEATURES))
    for i, day in enumerate([np.nan, 5.0, 5.5, 90_000.0, 2.0, np.nan, 90_001.0] * 2):
        where = at(1, day, "g", **[{}, {"kind": "a", "heat": 1e100}, {"heat": -i * 1.0}][i % 3])
        offer = chosen(learner, where, baselines=model.menu[0])
        learner.teach(Pulls.of(where, offer, [0, 20, 1e13][i % 3] >= offer, counts=1000 ** (i % 4)))
    [drawn] = learner.belief.outlooks(asking(learner, at(group="g")), 20, np.random.default_rng(0))
    assert drawn.mixes.min() >= 0
    assert drawn.mixes.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(drawn.means).all()
    assert all(np.isfinite(effect.change) for effect in learner.belief.effects("g"))


def test_a_long_day_takes_bounded_room():
    pulls = history(9000)
    pulls = replace(pulls, situations=replace(pulls.situations, days=np.zeros(9000)))
    assert len(pickle.dumps(taught(Setup(PRICES, FEATURES), pulls).belief)) < 4_000_000


def test_a_price_whose_first_results_were_unlucky_is_tried_again():
    """At home, 19 sells to 39% and pays best, but only 6 of its first 31 customers bought."""
    model, kinds = pricing([14, 19, 24, 29, 39], cost=8), ["home"] * 5 + ["abroad"] * 5
    buyers = np.array([2, 6, 261, 0, 0, 0, 6, 656, 40, 10])
    visitors = np.array([9, 31, 1380, 24, 7, 1, 15, 1273, 104, 55])
    summed = tallies(np.tile(model.menu, 2), buyers, visitors, kind=kinds)
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.repeat(np.arange(20), summed.counts.astype(int)))
    learner = taught(Setup(model, FEATURES), replace(summed[rows], counts=np.ones(len(rows))))
    arms = learner.allocate(asking(learner, at(5000, kind="home")), 1, rng).arms
    assert (arms < 24).mean() > 0.015


def test_each_of_hundreds_of_categories_is_learnt():
    kinds = [f"z{place:03}" for place in range(200)] * 2
    buyers = np.r_[np.full(200, 45), np.tile([2, 40], 100)]
    pulls = tallies(np.repeat([5, 20], 200), buyers, 50, kind=kinds)
    learner = taught(Setup(pricing([5, 20], cost=0), FEATURES), pulls)
    assert [best(learner, kind=kind) for kind in kinds[196:200]] == [5, 20, 5, 20]
