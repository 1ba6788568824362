"""A key must change with all that machine code depends on, and with nothing else."""

import sys
from types import ModuleType

import pytest

from corbandit.numerics.compiling.digests import code_digest, parts_of, source_of

HELPERS = """
from typing import NamedTuple
import numpy as np
from corbandit.numerics.compiling import kernel, kernel_methods, numeric_kernel

LIMIT = 3
TABLE = np.arange(2000.0)

@kernel_methods
class State(NamedTuple):
    first: float
    second: float

    def total(self):
        return self.first + self.second

@kernel
def inner(x, scale=2):
    return min(x * scale, LIMIT) + TABLE[0]

@kernel
def outer(state):
    return inner(state.total())
"""

ENTRY = """
def entry(state):
    return helpers.outer(state)
"""


def describe(helpers_source, file="here.py"):
    helpers, entries = ModuleType("corbandit.helpers"), ModuleType("corbandit.entries")
    entries.helpers = helpers
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, helpers.__name__, helpers)
        exec(compile(helpers_source, file, "exec"), vars(helpers))
    exec(ENTRY, vars(entries))
    return code_digest((parts_of(entries.entry), helpers.State))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x * scale", "x + scale"),
        ("scale=2", "scale=4"),
        ("LIMIT = 3", "LIMIT = 3.0"),
        ("np.arange(2000.0)", "np.where(np.arange(2000) == 999, 0, np.arange(2000.0))"),
        ("@kernel\ndef inner", "@numeric_kernel\ndef inner"),
        ("self.first + self.second", "self.first * self.second"),
        ("first: float\n    second: float", "second: float\n    first: float"),
    ],
)
def test_an_edit_to_anything_reached_changes_the_key(before, after):
    assert before in HELPERS
    assert describe(HELPERS.replace(before, after)) != describe(HELPERS)


def test_paths_comments_and_line_ends_leave_the_key_alone():
    edited = "# A comment.\n" + HELPERS.replace("\n", "\r\n")
    assert describe(edited, file="elsewhere.py") == describe(HELPERS)


def test_source_reads_the_same_with_either_line_end(tmp_path):
    (tmp_path / "windows.py").write_bytes(b"a = 1\r\nb = 2\r\n")
    assert source_of(tmp_path / "windows.py") == b"a = 1\nb = 2\n"
