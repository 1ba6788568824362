import numpy as np
import pandas as pd
import pytest

import corbandit as cb
from corbandit.analysis.estimation.logs import read_log
from corbandit.analysis.estimation.tallies import tally
from corbandit.model.features import Features

MODEL = cb.Model.from_rewards([[0, 2.5, 2.5], [-1, -1, 1250.75]], arms=["9.90", "Café"])
PAIRS = [(9.9, 2.5), ("Café", 1250.75), ("9.90", 0), (9.9, 2.5)]
COUNTS = [1, 2, 0, 1]
AT_COST = cb.problems.pricing([3, 5], cost=3)  # a sale at 3 pays what no sale does


def counted(model, log, **options):
    pulls = read_log(model, log, Features(), None, None, options, pooled=False).pulls
    return tally(model, model.menu, pulls, None).counts


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read_text(text, model=MODEL, **options):
        (tmp_path / "log.csv").write_bytes(text.encode())
        return counted(model, "log.csv", **options).tolist()

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "arm,reward\n9.90,2.5\nCafé,1250.75\n9.90,0\n9.90,2.5\n",
        "\ufeffArm;Reward\r\n9,9;2,5\r\nCafé;1.250,75\r\n9,9;0\r\n9,9;2,5\r\n;\r\n",
        'March\n\nday,reward,arm\n1,$2.50,9.9\n2,"$1,250.75", café \n3,0,9.9\n4,2.5,9.9\n',
        "arm,reward\n9.9,2.4999999\nCafé,1250.7500001\n9.9,-1e-12\n9.9,2.5000001\n",
        "arm,outcome\n9.9,2.5\nCafé,1250.75\n9.9,0\n9.9,2.5\n",
        "arm,reward,count\n9.9,2.5,2\nCafé,1250.75,1\n9.9,0,1\nCafé,-1,0\nCafé,,\n",
    ],
    ids=["plain", "european", "typed", "float noise", "outcome", "tallied"],
)
def test_a_log_as_people_save_it(read, text):
    assert read(text) == COUNTS


def test_pairs_frames_and_workbooks(tmp_path):
    frame = pd.DataFrame(PAIRS, columns=["arm", "reward"])
    frame.to_excel(tmp_path / "log.xlsx", index=False)
    narrow = frame.astype({"reward": np.float32})
    for log in (PAIRS, iter(PAIRS), frame, narrow, frame.to_dict("list"), tmp_path / "log.xlsx"):
        assert counted(MODEL, log).tolist() == COUNTS


def test_columns_by_other_names(read):
    assert read("price,profit\n9.9,2.5\n", arm="price", reward="profit") == [0, 1, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "arm,outcome\n3,sold\n5,Not sold\n",
        "arm,outcome\n$3.00,sold\n$5.00,not sold\n",
        "arm;outcome\n3,00 €;sold\n5,00 €;not sold\n",
        "arm,reward\n3,sold\n5,not sold\n",
        "arm,reward,outcome\n3,0,sold\n5,0,\n",
        "arm,reward,outcome\n3,1,sold\n5,0,not sold\n",  # paid under another cost
    ],
)
def test_labels_tell_apart_outcomes_that_pay_the_same(read, text):
    counts = read(text, AT_COST)
    seen = {AT_COST.cell(3, outcome="sold"), AT_COST.cell(5, outcome="not sold")}
    assert counts == [cell in seen for cell in range(4)]


def test_rows_without_a_result_are_left_out_with_a_notice(read, caplog):
    assert read("arm,reward\n9.9,2.5\n9.9,\nCafé,n/a\n") == [0, 1, 0, 0]
    assert "log.csv: left out line 3 and 1 more, with no result" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("9.9,0\nCafe,-1", "line 3: unknown arm 'Cafe' (did you mean 'Café'?); choose from 9.90,"),
        (
            "9.9,0\n\n9.9,2.4\n9.9,7",
            "line 4: arm '9.90' can't give reward 2.4; its outcomes are 0, 2.5",
        ),
        ("9.9,0\n9.9,lots", "line 3, column 'reward': 'lots' isn't a number"),
        ("9.9,inf", "line 2, column 'reward': 'inf' isn't a number"),
        ("9.9,1e308", "line 2: arm '9.90' can't give reward 1e+308"),
        ("9.9,0\n,0", "line 3, column 'arm': an empty cell names no arm"),
        ("9.9,\n9.9,", "no row has a result"),
    ],
)
def test_the_first_bad_row_is_refused_with_its_line(read, rows, message):
    with pytest.raises(cb.CorbanditError) as refusal:
        read(f"arm,reward\n{rows}\n")
    assert str(refusal.value).startswith(f"log.csv: {message}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "price,reward\n5,2",
            "no column 'arm'; the columns are 'price', 'reward'; name one with arm='NAME'",
        ),
        ("arm,outcome,replaces\n5,sold,\n5,not sold,sold", "line 3, .* takes back"),
        ("arm,reward\n5,2\nfive,2", "line 3, column 'arm': 'five' isn't a number"),
        ("arm,profit\n5,2", "or reward='NAME'"),
        ("arm,reward\n3,0", "line 2: reward 0 fits several outcomes"),
        ("arm,outcome\n5,sold\n5,maybe", "line 3, .* write sold or not sold"),
        ("arm,reward,count\n5,2,-1", "line 2, column 'count': '-1' isn't a number of pulls"),
    ],
)
def test_unclear_logs_are_refused(read, text, message):
    with pytest.raises(cb.CorbanditError, match=message):
        read(text, AT_COST)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (7, "not int"),
        ([(9.9, 0), (9.9,)], "row 2: .* isn't a pair"),
        ([(9.9, 1)], "the log: row 1"),
    ],
)
def test_bad_pairs_are_refused(log, message):
    with pytest.raises(cb.CorbanditError, match=message):
        counted(MODEL, log)


@pytest.mark.parametrize("rewards", [[0, 1e-9, 2e-9], [1e9, 1e9 + 1, 1e9 + 2], [1e-9, 1, 1e9]])
def test_tiny_and_huge_rewards_stay_apart(rewards):
    log = [(1, reward) for reward in np.repeat(rewards, [1, 2, 3])]
    assert counted(cb.Model.from_rewards([rewards]), log).tolist() == [1, 2, 3]
