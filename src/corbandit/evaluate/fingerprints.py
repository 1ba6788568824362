"""Hashes of everything that a result depends on, so that a stale result is never taken."""

from functools import cache
from importlib.metadata import version

from corbandit.model.files.model_file import Document, to_dict
from corbandit.model.scenario import Scenario
from corbandit.numerics.compiling.digests import (
    NUMERIC_LIBRARIES,
    code_digest,
    digest,
    source_digest,
)
from corbandit.policies.base import Policy


def scenario_fingerprint(scenario: Scenario) -> str:
    """The tables and the mix. Editing a description redoes nothing."""
    content = to_dict(Document(scenario.model, scenario.mix, scenario.truth))
    return digest([content.get(key) for key in ("states", "mix", "arms", "truth", "problem")])


def policy_fingerprint(policy: Policy) -> str:
    """The policy's options and code, and the code that runs it."""
    return digest(_engine_fingerprint(), code_digest(policy))


@cache
def _engine_fingerprint() -> str:
    return digest(source_digest("evaluate"), [version(name) for name in NUMERIC_LIBRARIES])
