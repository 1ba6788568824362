import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linprog

import corbandit as cb
from corbandit.model import contenders

tables = arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 4))


def can_be_best(table):
    return contenders.can_be_best(cb.Model.from_rewards(table))


def by_one_program_for_each_arm(table):
    states = table.shape[1]
    for arm in table:
        rivals = table[(table != arm).any(axis=1)]
        margin = -linprog(
            [0] * states + [-1],
            A_ub=np.column_stack([rivals - arm, np.ones(len(rivals))]),
            b_ub=np.zeros(len(rivals)),
            A_eq=[[1] * states + [0]],
            b_eq=[1],
            bounds=[(0, 1)] * states + [(None, 1)],
        ).fun
        yield "yes" if margin > 1e-8 else "no" if margin < -1e-8 else "only tied"


@pytest.mark.parametrize(("steady", "prospect"), [(0.6, "yes"), (0.5, "only tied"), (0.4, "no")])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e9, 0), (10, 1e9), (1, -7)])
def test_an_arm_that_leads_in_no_state_and_is_dominated_by_none(steady, prospect, scale, shift):
    table = np.array([[1, 0], [0, 1], [steady, steady]])
    assert can_be_best(table * scale + shift) == ["yes", "yes", prospect]


def test_twins_count_as_one_arm():
    assert can_be_best([[1, 0], [1, 0], [0, 0.5], [0, -1]]) == ["yes", "yes", "yes", "no"]
    assert can_be_best([[3, 1], [3, 1]]) == ["yes", "yes"]


@given(tables)
def test_small_tables_match_a_linear_program(table):
    assert can_be_best(table) == list(by_one_program_for_each_arm(table))


@pytest.mark.parametrize("shape", [(80, 4), (120, 16)])
def test_tables_too_large_for_the_first_program_match_too(shape):
    table = np.random.default_rng(0).normal(size=shape) - np.linspace(0, 1, shape[0])[:, None]
    expected = list(by_one_program_for_each_arm(table))
    assert {"yes", "no"} == set(expected)
    assert can_be_best(table) == expected


def test_a_spent_budget_leaves_arms_undecided_and_none_wrong(monkeypatch):
    table = np.random.default_rng(0).normal(size=(80, 6))
    settled = np.array(can_be_best(table))
    monkeypatch.setattr(contenders, "_BUDGET", 1)
    hurried = np.array(can_be_best(table))
    assert set(hurried[hurried != settled]) == {"undecided"}
