"""`corbandit compile`. tests/numerics/test_cold_start.py shows that it leaves nothing to do."""

import pytest


@pytest.mark.slow
def test_with_no_option_every_policy_is_rehearsed(cli):
    finished = cli("compile")
    assert finished.status == 0, finished.err
    assert "certified is ready" in finished.out


def test_auto_needs_nothing(cli):
    assert cli("compile", "--policy", "auto").out == "auto is ready\n"


def test_an_unknown_policy_is_refused(cli):
    finished = cli("compile", "-p", "uccb")
    assert finished.status == 2
    assert "did you mean 'ucb'" in finished.err
