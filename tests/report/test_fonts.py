import io
import warnings

import matplotlib
import pytest

import corbandit as cb
from corbandit.report.figures import drawing


def scenario(*names):
    return cb.Scenario(cb.Model.from_rewards([[1, 0], [0, 1]], names, names), [0.7, 0.3])


@pytest.fixture(autouse=True)
def _no_raw_warning():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        yield


@pytest.mark.parametrize("name", ["menu.png", "menu.svg", "menu.pdf"])
@pytest.mark.slow
def test_a_command_says_once_what_font_is_needed(cli, tmp_path, name):
    scenario("緑茶", "コーヒー").save(tmp_path / "menu.json")
    finished = cli("inspect", tmp_path / "menu.json", "--plot", tmp_path / name)
    assert finished.status == 0
    assert finished.err.count("install a font") == 1


def test_a_figure_that_is_drawn_later_is_explained_too(caplog):
    with drawing(None, 2, 2) as figure:
        figure.subplots().bar(["緑茶", "thé"], [1, 2])
    figure.savefig(io.BytesIO())
    assert [message.count("緑 茶") for message in caplog.messages] == [1]


def test_naming_a_font_that_has_the_characters_ends_the_message(caplog, tmp_path):
    only_in_stix = "\N{MATHEMATICAL SCRIPT CAPITAL A}"
    for families, messages in (["DejaVu Sans"], 1), (["DejaVu Sans", "STIXGeneral"], 0):
        caplog.clear()
        settings = matplotlib.rc_context({"font.family": families})
        with settings, drawing(tmp_path / "a.png", 2, 2) as figure:
            figure.suptitle(f"thé {only_in_stix}")
        assert len(caplog.messages) == messages
