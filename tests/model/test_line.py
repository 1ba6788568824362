"""An ordered problem's arithmetic, against tables written out state by state."""

import json

import numpy as np
import pytest

import corbandit as cb
from corbandit.model.files.model_file import Document, from_dict, to_dict

# Each gives a model, and what an option shows and pays when the hidden value is x.
PROBLEMS = {
    "pricing": (
        cb.problems.pricing([4.99, 0, 12, 2.5], cost=3),
        lambda price, x, cost: ("sold", price - cost) if x >= price else ("not sold", 0),
    ),
    "bidding": (
        cb.problems.bidding([3, 0.5, 9], value=5),
        lambda bid, x, value: ("won", value - bid) if bid > x else ("lost", 0),
    ),
    "stocking": (
        cb.problems.stocking([4, 0, 7, 1], price=3, cost=1.2, salvage=-0.5),
        lambda stock, x, price, cost, salvage: (
            f"{min(stock, x):g}",
            price * min(stock, x) + salvage * max(stock - x, 0) - cost * stock,
        ),
    ),
}
each_problem = pytest.mark.parametrize(("model", "rule"), PROBLEMS.values(), ids=PROBLEMS)


def assert_follows(model, rule, terms):
    line, values = model.line, [-1 if x == "none" else float(x) for x in model.states]
    mixes = np.random.default_rng(0).dirichlet(np.ones(len(values)), size=(2, 3))
    for index, arm in enumerate(model.table):
        labels, rewards = zip(*(rule(arm.value, x, **terms) for x in values), strict=True)
        outcomes = line.outcome_of(index, np.arange(len(values)))
        assert tuple(arm.labels[outcome] for outcome in outcomes) == labels
        assert line.rewards(index)[outcomes] == pytest.approx(rewards)
        assert model.means[index] == pytest.approx(rewards)
        assert line.expected(mixes)[..., index] == pytest.approx(mixes @ rewards)
        assert line.outcome_counts[index] == arm.n_outcomes == len(set(labels))
        for outcome in range(arm.n_outcomes):
            first, last = line.interval(index, outcome)
            assert np.flatnonzero(outcomes == outcome).tolist() == list(range(first, last + 1))


@each_problem
def test_the_arithmetic_gives_the_written_out_table(model, rule):
    assert_follows(model, rule, model.line.terms)


@each_problem
def test_new_terms_change_the_payoff_and_leave_the_old_model_alone(model, rule):
    before = dict(model.line.terms)
    for term in before:
        changed = model.with_terms({term: 2.25})
        assert_follows(changed, rule, before | {term: 2.25})
        assert changed.feedback is model.feedback
    assert_follows(model, rule, before)


def reread(model, edit):
    content = json.loads(json.dumps(to_dict(Document(model))))
    edit(content)
    return from_dict(content).model


@each_problem
def test_a_file_whose_keys_were_sorted_keeps_its_arithmetic(model, rule):
    def sort(content):
        content.update(json.loads(json.dumps(content, sort_keys=True)))

    assert_follows(reread(model, sort), rule, model.line.terms)


def first_arm(content):
    return next(iter(content["arms"].values()))


@each_problem
@pytest.mark.parametrize(
    "edit",
    [
        lambda file: first_arm(file).update(rewards=[r + 1 for r in first_arm(file)["rewards"]]),
        lambda file: first_arm(file).pop("labels"),
        lambda file: file["arms"].pop(next(iter(file["arms"]))),
        lambda file: file["arms"].update(other=first_arm(file)),
        lambda file: file["problem"].update(kind="auction"),
        lambda file: file["problem"].update({list(file["problem"])[-1]: 0.125}),
        lambda file: file["problem"].update(tax=1),
    ],
)
def test_an_edited_file_is_only_a_table(model, rule, edit):
    assert reread(model, edit).line is None
