import json

import numpy as np
import pytest

import corbandit as cb

SELF_CONTAINED = ["superpoints", "rank", "revealing_arms", "can_be_best", "matrix"]
NEEDING_A_MIX = ["means", "gaps", "best_arms", "pseudo_gaps", "competitive", "non_competitive"]
BOUNDS = ["regret_lower_bound", "rmd_regret_bound"]


def test_the_worked_example_of_1_7_against_1_5():
    model = cb.Model.from_rewards([[1, 1, 2, 2], [1.5, 0, 0.5, 1.5]])
    found = cb.inspect(cb.Scenario(model, [0.1, 0.2, 0.3, 0.4]))
    assert found.means == pytest.approx({"1": 1.7, "2": 0.9})
    assert found.gaps == pytest.approx({"1": 0, "2": 0.8})
    assert found.pseudo_rewards().tolist() == [[1, 1.5], [2, 1.5]]
    assert found.pseudo_gaps == pytest.approx({"1": 0, "2": 0.2})
    assert (found.competitive, found.non_competitive) == ((), ("2",))


def test_the_worked_example_of_a_merge():
    found = cb.inspect(cb.Model.from_rewards([[1, 2, 2, 3], [1, 1, 1, 2]]))
    assert found.superpoints == (("x1",), ("x2", "x3"), ("x4",))
    assert found.rank == 3
    assert found.summary()["matrix"] == {
        "1": {"1": [1, 0, 0], "2": [0, 1, 0], "3": [0, 0, 1]},
        "2": {"1": [1, 1, 0], "2": [0, 0, 1]},
    }


@pytest.mark.parametrize(("name", "rivals"), [("no", 0), ("one", 1), ("all", 2)])
def test_the_papers_instances_have_the_competitive_arms_they_are_named_for(name, rivals):
    found = cb.inspect(cb.Scenario.load(f"paper-{name}-competitive"))
    assert (len(found.competitive), len(found.non_competitive)) == (rivals, 2 - rivals)


def test_a_price_rules_out_only_those_that_could_not_earn_as_much():
    model = cb.problems.pricing([2, 5, 10])
    scenario = cb.Scenario(model, [0.1, 0.1, 0.6, 0.2])
    found = cb.inspect(scenario)
    # At 5, eight in ten buy. The rest might all pay 2, and the eight might all pay 10.
    assert found.pseudo_gaps == pytest.approx({"2": 4 - 2, "5": 0, "10": 4 - 8})
    assert (found.reference, found.competitive) == ("5", ("10",))
    other = cb.inspect(scenario, reference=10.0)
    assert other.pseudo_gaps == pytest.approx({"2": 2 - 2, "5": 2 - 5, "10": 0})
    assert (other.reference, other.competitive) == ("10", ("2", "5"))


def test_revealing_and_hopeless_arms():
    found = cb.inspect(cb.Model.from_rewards([[0, 1, 9], [9, 9, 0], [3, 3, 3]]))
    assert (found.revealing_arms, found.never_best) == (("1",), ("3",))


def test_what_needs_no_mix_is_the_same_without_one():
    scenario = cb.Scenario.load("invertible")
    bare, full = cb.inspect(scenario.model).summary(), cb.inspect(scenario).summary()
    for key in [*SELF_CONTAINED, "pseudo_rewards"]:
        assert bare[key] == full[key]
    for key in NEEDING_A_MIX + BOUNDS:
        assert bare[key] is None
        assert full[key] is not None
    assert bare["reasons"] == dict.fromkeys(BOUNDS, "it needs a mix")
    assert full["reasons"] == {}


@pytest.mark.slow
def test_rmd_levels_off_under_its_bound():
    scenario = cb.Scenario.load("invertible")
    bound = cb.inspect(scenario).rmd_regret_bound
    t = np.arange(1, 100_000)
    assert bound == pytest.approx(3 * 0.3 * np.exp(-t * 0.2**2 / (2 * 3**2)).sum())
    result = cb.simulate(scenario, "rmd", rounds=100_000, runs=50, workers=1)
    regret = dict(zip(result.rounds, result.regret["rmd"].mean(axis=0), strict=True))
    assert 0 < regret[10_000] == regret[100_000] < bound


def test_a_bound_that_does_not_apply_says_why():
    assert cb.inspect(cb.Scenario.load("wrong-coffee")).reasons == {
        "regret_lower_bound": "the table is estimated from counts",
        "rmd_regret_bound": "arm 'A' doesn't reveal the state",
    }
    model, truth = (cb.Model.from_rewards(t) for t in ([[0, 1], [1, 0]], [[1, 0], [0, 1]]))
    found = cb.inspect(cb.Scenario(model, [0.2, 0.8], truth))
    assert found.best_arms == ("2",)
    assert found.regret_lower_bound is found.rmd_regret_bound is None
    assert found.reasons == dict.fromkeys(BOUNDS, "the true table differs from the model's")


@pytest.mark.parametrize(
    ("table", "mix", "best_arms"),
    [
        ([[5]], [1], ("1",)),
        ([[1], [2]], [1], ("2",)),
        ([[0, 1], [1, 0]], [0.5, 0.5], ("1", "2")),
        ([[-1, 9], [0, -9]], [1, 0], ("2",)),
        ([[1e9, 1e9 + 2], [1e9 + 1, 1e9]], [0.5, 0.5], ("1",)),
        ([[0, 2e-9], [1e-9, 0]], [0.5, 0.5], ("1",)),
    ],
)
def test_edge_cases_give_plain_json(table, mix, best_arms):
    summary = cb.inspect(cb.Scenario(cb.Model.from_rewards(table), mix)).summary()
    assert json.loads(json.dumps(summary, allow_nan=False))["best_arms"] == list(best_arms)


def test_a_model_of_1000_by_1000_leaves_out_only_what_is_too_large():
    model = cb.problems.pricing(range(1, 1001))
    summary = cb.inspect(cb.Scenario(model, np.full(1001, 1 / 1001))).summary()
    assert (summary["rank"], summary["best_arms"]) == (1001, ("500", "501"))
    assert set(summary["can_be_best"].values()) == {"yes"}
    assert summary["matrix"] is None
    assert "250,000 numbers" in summary["reasons"]["matrix"]
    assert list(summary["pseudo_rewards"]) == ["500"]


def test_bad_arguments_are_refused():
    with pytest.raises(cb.CorbanditError, match=r"not str; read a file with Model\.load"):
        cb.inspect("lock-in")
    with pytest.raises(cb.CorbanditError, match="unknown arm '9'"):
        cb.inspect(cb.Model.load("lock-in"), reference=9)
