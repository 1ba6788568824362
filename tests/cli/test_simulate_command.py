import json
import re

import pytest

import corbandit as cb
from corbandit.cli.arguments import parse_mix, split_policies
from corbandit.cli.terminal import figure
from corbandit.evaluate.simulation import regret
from corbandit.model.files.loading import example_names

QUICK = ("--rounds", 200, "--runs", 5)


def test_the_main_job_prints_a_comparison_and_draws_it(cli, tmp_path):
    status, out, _ = cli("simulate", "stock-steak", *QUICK, "--plot", tmp_path / "regret.png")
    assert status == 0
    assert "5 runs of 200 rounds" in out
    assert re.search(r"^c-ucb +[\d,]+ +[\d,]+ to [\d,]+ +\d+%", out, re.MULTILINE)
    assert re.search(r"^\d+ more ", out, re.MULTILINE)
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")


def test_json_is_what_the_library_returns(cli):
    options = ("-p", "ucb:bound=3,ts", "--mix", "50%, 1/4, 0.25", "--seed", 3, "--workers", 1)
    printed = cli("simulate", "lock-in", *QUICK, *options, "--json").json()
    scenario = cb.Scenario.load("lock-in", [0.5, 0.25, 0.25])
    assert printed == cb.simulate(scenario, ["ucb:bound=3", "ts"], 200, 5, seed=3).summary()


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_one_run_with_no_regret_still_writes_its_files(cli, tmp_path, name, start):
    (tmp_path / "one.txt").write_text("1\n5\n")
    files = ("--plot", tmp_path / name, "--csv", tmp_path / "a.csv")
    ended = cli("simulate", tmp_path / "one.txt", "-p", "ucb", "--rounds", 1, "--runs", 1, *files)
    assert ended.status == 0
    assert (tmp_path / name).read_bytes().startswith(start)
    assert (tmp_path / "a.csv").read_text().splitlines()[1] == "ucb,1,0.0,,,1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "uccb"], "did you mean"),
        (["-p", "rmd"], "arm '2' gives the same outcome in two states"),
        (["--mix", "a,b,c"], "--mix takes numbers"),
        (["--mix", "1/0,0,0"], "--mix takes numbers"),
        (["--mix", "0,5;0,25;0,25"], "6 numbers for 3 states"),
        (["--mix", "0.5,0.2,0.2"], "sums to 0.9"),
        (["--rounds", "0"], "rounds should be"),
        (["--plot", "regret.jpg"], "must end in .png, .svg, .pdf"),
        (["--plot", "absent/regret.png"], "absent/regret.png: can't be written"),
        (["--csv", "."], "can't be written"),
        (["--csv", "./mine.json"], "would be overwritten"),
        (["--csv", "a.png", "--plot", "a.png"], "would be overwritten"),
        (["--lower-bound"], "add --plot"),
    ],
)
def test_bad_input_is_refused_before_the_run(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(regret, "Arena", lambda *_: pytest.fail("the run began"))
    cb.Scenario.load("lock-in").save("mine.json")
    status, out, err = cli("simulate", "mine.json", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.json"]


def test_names_are_printed_as_text(cli, tmp_path):
    arms = {"[bold]a[/]": {"rewards": [0]}, "\x1b[2Jb": {"rewards": [1]}}
    (tmp_path / "m.json").write_text(json.dumps({"version": 1, "mix": [1], "arms": arms}))
    out = cli("simulate", tmp_path / "m.json", "-p", "ucb", *QUICK).out
    assert "[bold]a[/]" in out
    assert r"Best arm: \x1b[2Jb" in out
    assert "\x1b" not in out


def test_examples_lists_every_bundled_scenario(cli):
    described = cli("examples", "--json").json()
    assert list(described) == example_names()
    assert all(described.values())
    assert "stock-steak" in cli("examples").out


def test_policies_are_split_at_names_and_not_at_options():
    given = ["u-c-ucb:epsilon=0.11,bound=3, ts,ucb:bound=2,", "rmd"]
    assert split_policies(given) == ["u-c-ucb:epsilon=0.11,bound=3", "ts", "ucb:bound=2", "rmd"]


@pytest.mark.parametrize("text", ["0.75,0.25", "[0.75, 0.25]", ".75 .25", "75%;25%", "3/4,1/4"])
def test_a_mix_may_be_typed_in_several_ways(text):
    assert parse_mix(text) == [0.75, 0.25]


def test_figures_keep_about_four_digits():
    values = (None, -0.0, 1.23456e-9, 12.3456, 12345.6, 1e20)
    assert list(map(figure, values)) == ["-", "0", "1.235e-09", "12.35", "12,346", "1e+20"]


def test_a_mix_may_be_a_scipy_distribution():
    assert parse_mix("gamma(2, scale=1.5)").mean() == 3
    for text, message in (("bta(2,9)", "no distribution 'bta'"), ("beta(2)", "numbers for a, b")):
        with pytest.raises(cb.OptionError, match=message):
            parse_mix(text)
