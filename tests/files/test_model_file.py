import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corbandit as cb
from corbandit.model.files import loading, model_file

EVERY_FORM = {
    "version": 1,
    "description": "Café prices",
    "problem": {"kind": "pricing", "cost": 1},
    "metadata": {"owner": ["me"]},
    "states": ["low", "très high"],
    "mix": [0.7, 0.3],
    "arms": {
        "exact": {"rewards": [1, 2.5]},
        "labelled": {"rewards": [0, 0], "labels": ["left", "broke even"]},
        "noisy": {"outcomes": [0, 1], "probabilities": [[0.9, 0.1], [0.5, 0.5]]},
        "counted": {"outcomes": [0, 1], "labels": ["no", "yes"], "counts": [[90, 10], [0, 0]]},
    },
}
TEXT = "0.5 0.25 0.25\n1 2.5 -3\n1200 0.5 4\n"


@pytest.fixture
def read(tmp_path):
    """Load a file's content, and return it as the JSON format holds it."""

    def load(content, name="model.json"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return model_file.to_dict(loading.load(path))

    return load


def changed(**keys):
    return json.dumps(EVERY_FORM | keys)


def with_arm(**entry):
    return changed(arms={"a": entry})


def test_every_form_survives_a_round_trip(tmp_path):
    content = EVERY_FORM | {"truth": EVERY_FORM["arms"] | {"exact": {"rewards": [2.5, 1]}}}
    (tmp_path / "in.json").write_text(json.dumps(content))
    cb.Scenario.load(tmp_path / "in.json").save(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == content


@pytest.mark.parametrize("name", loading.example_names())
def test_saving_an_example_changes_no_bit(name, tmp_path):
    scenario = cb.Scenario.load(name)
    scenario.save(tmp_path / "copy.json")
    copy = cb.Scenario.load(tmp_path / "copy.json")
    assert copy.mix.tolist() == scenario.mix.tolist()
    assert (copy.matrix != scenario.matrix).nnz == 0
    assert copy.model.means.tolist() == scenario.model.means.tolist()


@given(
    st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=5),
    st.lists(st.sampled_from(' a1.e"\\\n\x00é寿🎲'), min_size=1).map("".join).filter(str.strip),
)
def test_any_rewards_and_name_survive_a_round_trip(tmp_path_factory, rewards, name):
    path = tmp_path_factory.getbasetemp() / "any.json"
    model = cb.Model.from_rewards([rewards], [name])
    model.save(path)
    copy = cb.Model.load(path)
    assert copy.arms == (name.strip(),)
    np.testing.assert_allclose(copy.means[0], rewards, rtol=1e-13)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_both_formats_read_alike_however_they_were_saved(read, encoding, line_end):
    as_json = json.dumps(EVERY_FORM, indent=1, ensure_ascii=False)
    assert read(as_json.replace("\n", line_end).encode(encoding)) == EVERY_FORM
    assert read(TEXT.replace("\n", line_end).encode(encoding), "a.txt") == read(TEXT, "a.txt")


def test_json_as_other_programs_write_it(read):
    assert read(changed(version=1.0), "model") == EVERY_FORM
    assert "description" not in read(changed(description=None))


def test_the_text_format_is_the_mix_and_then_the_arms(read):
    assert read("\n 0.5\t0.25  0.25 \n\n1 2.5 -3\n1.2e3 .5 4", "a.txt") == {
        "version": 1,
        "states": ["x1", "x2", "x3"],
        "mix": [0.5, 0.25, 0.25],
        "arms": {"1": {"rewards": [1, 2.5, -3]}, "2": {"rewards": [1200, 0.5, 4]}},
    }


BAD_JSON = [
    (" \n", "the file is empty"),
    ("[1, 2]", "expected an object"),
    ('{"version": 1,\n}', "not valid JSON; remove the comma after the last item"),
    ('{"mix": [1, ]}', "remove the comma after the last item"),
    ('{\n // mine\n"version": 1}', "line 2, column 2: not valid JSON; remove the comment"),
    ("{'version': 1}", "straight double quotes"),
    ('{"mix": [.5, .5]}', "write a 0 before the decimal point"),
    ('{"mix": [1 2]}', "column 12: not valid JSON; expecting ',' delimiter"),
    ("[" * 100_000, "nested too deeply"),
    ('{"version": 1, "arms": {"a": {}, "a": {}}}', "duplicate key 'a'"),
    ('{"arms": {}}', 'the key "version" is missing'),
    ('{"version": 1}', 'the key "arms" is missing'),
    (changed(version=4, novelty=1), "version 4, and this reads 1 to 3; upgrade corbandit"),
    (changed(version=0), 'write "version": 1'),
    (changed(version=True), '"version" should be a valid number'),
    (changed(state=[]), "unknown key 'state' (did you mean 'states'?)"),
    (changed(arms={}), "at least one arm"),
    (changed(arms={"a": [1, 2]}), "arm 'a': expected an object"),
    (changed(arms={"9.9": {"rewards": [1, 2]}, "9.90": {"rewards": [1, 2]}}), "duplicate arm"),
    (changed(arms=dict.fromkeys(range(2001))), "2,001 arms and the limit is 2,000"),
    (changed(states=["a", "a"]), "duplicate state"),
    (changed(states=["a", "\ud800"]), "half a character"),
    (changed(mix=[1.1, -0.1]), "the mix must be zero or more, but number 2 is -0.1"),
    (changed(mix=[0.7, 0.2]), "the mix sums to 0.9"),
    (changed(mix=["0.7", 0.3]), "\"mix\", item 1 should be a valid number, not '0.7'"),
    (changed(truth={"a": {"rewards": [1]}}), "truth: arm 'a' covers 1 states"),
    (with_arm(rewards=[1, 2, 3]), "arm 'a' covers 3 states but the model has 2"),
    (with_arm(rewards=[1, float("nan")]), "number 2 is nan"),
    (with_arm(rewards=[1, float("inf")]), "number 2 is inf"),
    (with_arm(rewards=[1, 12345]).replace("12345", "9" * 5000), "number 2 is inf"),
    (with_arm(rewards=[1, True]), '"rewards", item 2 should be a valid number'),
    (with_arm(reward=[1, 2]), "arm 'a': unknown key 'reward' (did you mean 'rewards'?)"),
    (with_arm(rewards=[1, 2], outcomes=[1, 2]), 'give "rewards" alone'),
    (with_arm(outcomes=[0, 1], counts=[[1, 2], [3]]), "row 1 has 2 and row 2 has 1"),
    (with_arm(outcomes=[0, 1], probabilities=[[1, 0], [0.5, 0.4]]), "arm 'a': row 2 sums to 0.9"),
    ('{"description": "Café"}'.encode("cp1252"), "byte 21 isn't UTF-8; save the file as UTF-8"),
]
BAD_TEXT = [
    ("0.5 0.5\n", "a line with the mix and a line for each arm"),
    ("0.5 0.5\n\n1 2 3\n", "line 3: 3 rewards, but the mix has 2 states"),
    ("0.5 0.5\n1 nan\n", "line 2: numbers must be finite"),
    ("0,5 0,5\n1 2\n", "line 1: '0,5' is not a number"),
    ("1 2\n3 4\n", "line 1: the mix sums to 3"),
    ("1\n" * 2002, "2,001 arms and the limit is 2,000"),
]
BAD_FILES = [
    *(("model.json", *case) for case in BAD_JSON),
    *(("model.txt", *case) for case in BAD_TEXT),
    ("model.xlsx", b"PK\x03\x04\xff", "see `corbandit model --help`"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_FILES, ids=[c[2] for c in BAD_FILES])
def test_a_bad_file_gets_one_message_that_names_it(cli, tmp_path, name, content, message):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    status, out, err = cli("simulate", path)
    assert (status, out) == (2, "")
    assert err.startswith(f"error: {path}: ")
    assert message in err
    assert err.count("\n") == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.json", "absent.json: no such file$"),
        ("stock-stake", "did you mean 'stock-steak'"),
        ("stock-steak.json", "give just stock-steak"),
        (".", "can't be read"),
        (None, "expected a path"),
    ],
)
def test_a_file_that_is_not_there_is_refused(source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(cb.CorbanditError, match=message):
        cb.Model.load(source)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(loading.MAX_FILE_BYTES + 1)
    with pytest.raises(cb.CorbanditError, match="limit of 256 MB"):
        cb.Model.load(tmp_path / "huge.json")


def test_a_file_comes_before_an_example_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lock-in").write_text("1\n7\n")
    assert cb.Model.load("lock-in").means.tolist() == [[7]]


def test_a_mix_can_be_supplied_or_replaced(tmp_path):
    cb.Model.load("lock-in").save(tmp_path / "model.json")
    for source in (tmp_path / "model.json", "lock-in"):
        assert cb.Scenario.load(source, mix=[0, 1, 0]).mix.tolist() == [0, 1, 0]
    with pytest.raises(cb.CorbanditError, match=r"model\.json: there is no mix.*mix="):
        cb.Scenario.load(tmp_path / "model.json")


@pytest.mark.parametrize("metadata", [{"when": object()}, {"x": np.nan}, {"note": "\ud800"}])
def test_a_model_that_cannot_be_saved_leaves_the_old_file(metadata, tmp_path):
    (tmp_path / "model.json").write_text("old")
    model = cb.Model(cb.Model.from_rewards([[1]]).table, metadata=metadata)
    with pytest.raises(cb.CorbanditError):
        model.save(tmp_path / "model.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
