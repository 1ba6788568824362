import importlib
import os
import subprocess
import sys
import textwrap

import pytest

import corbandit as cb
from corbandit.evaluate import fingerprints
from corbandit.evaluate.studies import methods

NAMES = ["price-coffee", "lock-in", "invertible"]
SMALL = {"rounds": 100, "runs": 4, "workers": 1}

POLICY = """
    import numpy as np
    import corbandit as cb
    import favourite
    from favourite import shift

    TABLE = np.array([0, 1])

    class Mine(cb.policies.Policy):
        step = 0
        words = {"a", "b", "c"}

        def __init__(self, offset=0):
            self.offset = offset

        def start(self, model):
            return None

        def choose(self, state, available, rng):
            return (TABLE[0] + favourite.ARM + shift() + self.step + self.offset) % 2

        def learn(self, state, pull):
            pass
"""
HELPER = "ARM = 0\ndef shift(by=0):\n    return by + 0\n"


@pytest.fixture
def simulated(monkeypatch):
    """The arguments of every simulation that a study runs."""
    calls = []

    def counted(*arguments, **options):
        calls.append(arguments)
        return cb.simulate(*arguments, **options)

    monkeypatch.setattr(methods, "simulate", counted)
    return calls


@pytest.fixture
def load_policy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(old="", new=""):
        (tmp_path / "mine.py").write_text(textwrap.dedent(POLICY).replace(old, new))
        (tmp_path / "favourite.py").write_text(HELPER.replace(old, new))
        importlib.invalidate_caches()
        policy = importlib.import_module("mine").Mine()
        del sys.modules["mine"], sys.modules["favourite"]
        return policy

    return load


def test_an_interrupted_study_does_only_what_is_left(tmp_path, simulated, monkeypatch):
    whole = cb.study(NAMES, ["ucb", "ts"], **SMALL)

    def fail_on_the_fifth(*arguments, **options):
        if len(list(tmp_path.glob("finished/*"))) == 4:
            raise KeyboardInterrupt
        return cb.simulate(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(methods, "simulate", fail_on_the_fifth)
        with pytest.raises(KeyboardInterrupt):
            cb.study(NAMES, ["ucb", "ts"], output=tmp_path, **SMALL)
    simulated.clear()
    resumed = cb.study(NAMES, ["ucb", "ts"], output=tmp_path, **SMALL)
    assert (resumed.resumed, len(simulated)) == (4, 2)
    assert resumed.rows == whole.rows


def test_added_scenarios_and_policies_keep_what_is_finished(tmp_path):
    cb.study(NAMES[1:], "ts", output=tmp_path, **SMALL)
    assert cb.study(NAMES, ["ucb", "ts"], output=tmp_path, **SMALL).resumed == 2


@pytest.mark.parametrize(
    "change",
    [
        {"rounds": 101},
        {"runs": 5},
        {"seed": 1},
        {"policies": "ucb:bound=2"},
        {"scenarios": {"other": "lock-in"}},
        {"scenarios": {"one": "invertible"}},
    ],
)
def test_other_settings_are_never_reused(tmp_path, change):
    first = {"scenarios": {"one": "lock-in"}, "policies": "ucb", "output": tmp_path, **SMALL}
    cb.study(**first)
    assert cb.study(**first | change).resumed == 0
    assert cb.study(**first).resumed == 1


def test_another_mix_or_truth_is_never_reused(tmp_path):
    model, truth = (cb.Model.from_rewards([[1, 0], row]) for row in ([0, 1], [1, 1]))
    variants = [(model, [0.7, 0.3]), (model, [0.6, 0.4]), (model, [0.7, 0.3], truth)]
    for variant in variants:
        assert not cb.study({"a": cb.Scenario(*variant)}, "ucb", output=tmp_path, **SMALL).resumed


def test_an_edit_to_corbandit_is_never_reused(tmp_path, monkeypatch):
    cb.study("lock-in", "ucb", output=tmp_path, **SMALL)
    uncached = fingerprints._engine_fingerprint.__wrapped__
    monkeypatch.setattr(fingerprints, "_engine_fingerprint", uncached)
    assert cb.study("lock-in", "ucb", output=tmp_path, **SMALL).resumed == 1
    monkeypatch.setattr(fingerprints, "source_digest", lambda _: "edited")
    assert cb.study("lock-in", "ucb", output=tmp_path, **SMALL).resumed == 0


@pytest.mark.parametrize(
    "edit",
    [
        ("(TABLE[0] +", "(1 + TABLE[0] +"),
        ("[0, 1]", "[1, 0]"),
        ("step = 0", "step = 1"),
        ("offset=0", "offset=1"),
        ("ARM = 0", "ARM = 1"),
        ("by + 0", "by + 1"),
        ("by=0", "by=1"),
    ],
)
def test_an_edit_to_a_users_policy_or_its_helpers_is_never_reused(tmp_path, load_policy, edit):
    options = {"output": tmp_path / "out", **SMALL}
    before = cb.study("lock-in", load_policy(), **options)
    assert cb.study("lock-in", load_policy(), **options).resumed == 1
    after = cb.study("lock-in", load_policy(*edit), **options)
    assert after.rows[0]["regret"] != before.rows[0]["regret"]


def test_a_value_in_a_closure_counts():
    def always(arm):
        class Always(cb.policies.Policy):
            start = learn = staticmethod(lambda *_: None)
            choose = staticmethod(lambda *_: arm)

        return fingerprints.policy_fingerprint(Always())

    assert always(0) == always(0) != always(1)


def test_another_process_finds_the_same_fingerprint(tmp_path, load_policy):
    script = (
        "import mine, corbandit.evaluate.fingerprints as f; "
        "print(f.policy_fingerprint(mine.Mine()))"
    )
    expected = fingerprints.policy_fingerprint(load_policy())
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert printed.decode().strip() == expected


@pytest.mark.parametrize(
    "damage", [lambda text: text[:20], lambda text: "[]", lambda text: text.replace("done", "x")]
)
def test_a_damaged_result_is_computed_again(tmp_path, damage):
    before = cb.study("lock-in", "ucb", output=tmp_path, **SMALL)
    [file] = tmp_path.glob("finished/*")
    file.write_text(damage(file.read_text()))
    after = cb.study("lock-in", "ucb", output=tmp_path, **SMALL)
    assert (after.resumed, after.rows) == (0, before.rows)
