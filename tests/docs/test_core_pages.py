"""What the pages about files and policies show, other than code to run, is true."""

import re
import runpy
import sys
from pathlib import Path

import pytest
from manual import ROOT, blocks

import corbandit as cb
from corbandit.policies.base import never_answer
from corbandit.policies.registry import built_in_policies

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("language", "best_arm"), [("json", "exact"), ("text", "1")])
def test_the_example_files_load(language, best_arm):
    shown = blocks(ROOT / "docs" / "formats.md")
    Path("model").write_text(next(b.code for b in shown if b.language == language), "utf-8")
    assert cb.Scenario.load("model").best_arms == (best_arm,)


def test_every_regret_policy_and_its_options_are_described():
    for name, kind in built_in_policies().items():
        if kind.answer is never_answer:
            assert f"`{name}`" in page("algorithms")
            assert all(re.search(f"`{of}[`=]", page("algorithms")) for of in kind().options)


@pytest.mark.slow
def test_one_command_redraws_the_papers_figures(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["paper_figures.py", "--rounds", "500", "--runs", "3"])
    runpy.run_path(str(ROOT / "examples" / "paper_figures.py"), run_name="__main__")
    drawn = {path.stem for path in Path("figures").glob("*.png")}
    assert drawn == {path.stem for path in ROOT.glob("src/corbandit/examples/paper-*.json")}
