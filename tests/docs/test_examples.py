"""Every page's examples run as shown. tests/manual.py says how a page is read."""

import sqlite3
from contextlib import closing

import pytest
from manual import ROOT, Reader, blocks
from old_stores import RELEASES

QUICK = {  # any other page is left to the slow tests
    "README.md",
    "docs/adding-a-policy.md",
    "docs/building-models.md",
    "docs/estimating.md",
    "docs/experiments.md",
    "docs/formats.md",
    "docs/inspecting.md",
}
# The upgrade steps in CHANGELOG.md, as changes to the earlier manuals' examples.
UPGRADES = {
    "from corbandit.live.store import Store": "from corbandit import Store",
    "corbandit serve": "corbandit serve --no-token",
}

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


def pages(root):
    """Every page under the root that has something to run."""
    for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]:
        name = page.relative_to(root).as_posix()
        if any(block.runs for block in blocks(page)):
            is_quick = root == ROOT and name in QUICK
            name = name if root == ROOT else f"{root.parent.name}/{name}"
            yield pytest.param(page, id=name, marks=() if is_quick else pytest.mark.slow)


@pytest.mark.parametrize("page", list(pages(ROOT)))
def test_the_examples_run_as_shown(page, cli, capsys):
    Reader(page, cli, capsys).follow()


@pytest.mark.parametrize("page", [p for old in RELEASES.values() for p in pages(old / "manual")])
def test_earlier_releases_examples_still_run(page, cli, capsys):
    Reader(page, cli, capsys, exact=False, changes=UPGRADES).follow()


def test_the_stores_query_gives_each_pull_as_last_reported(cli, capsys):
    page = RELEASES["0.1"] / "manual" / "docs" / "experiments.md"
    Reader(page, cli, capsys, exact=False, changes=UPGRADES).follow()
    query = next(b.code for b in blocks(ROOT / "docs" / "formats.md") if b.language == "sql")
    with closing(sqlite3.connect("shop.db")) as connection:
        assert [row[-1] for row in connection.execute(query)] == ["not sold", "sold", "sold"]


@pytest.mark.parametrize(
    "markdown",
    [
        "```python\nprint(2)\n```\n\n```text\n3\n```\n",
        "```python\nx = 1\n```\nand\n```python\nassert x == 2\n```\n",
        "```sh\ncorbandit simulate \\\n  no-such-file.json\n```\n",
        "```sh\ncurl --version\n```\n",
    ],
)
def test_a_wrong_example_fails(markdown, cli, capsys, tmp_path):
    (tmp_path / "page.md").write_text(markdown)
    with pytest.raises(AssertionError):
        Reader(tmp_path / "page.md", cli, capsys).follow()
