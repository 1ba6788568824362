"""A learner's state as text. It is a cache: whoever keeps it checks that the same code wrote it."""

import base64
import io
import pickle
import zlib
from typing import Any

from corbandit.beliefs.belief import Setup
from corbandit.policies.learner import Learner

_OUR_PACKAGES = ("corbandit.beliefs.", "corbandit.model.")
_PLAIN = {
    "builtins": {"list", "dict", "set", "frozenset", "tuple", "int", "float", "slice", "range"},
    "collections": {"Counter", "OrderedDict", "defaultdict", "deque"},
    "datetime": {"date"},
    "numpy": {"ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar"},
    "scipy": {"csr_array"},
}


def dumped_state(learner: Learner) -> str | None:
    """None for a policy that always learns again."""
    if (state := learner.state()) is None:
        return None
    content = io.BytesIO()
    _Writer(content, learner.setup).dump(state)
    return base64.b64encode(zlib.compress(content.getvalue(), level=1)).decode()


def resume(learner: Learner, text: str) -> bool:
    """Have a fresh learner carry on from a state. If that fails, the learner is of no use."""
    try:
        content = io.BytesIO(zlib.decompress(base64.b64decode(text)))
        learner.resume(_Reader(content, learner.setup).load())
    except (pickle.UnpicklingError, zlib.error, EOFError, ValueError, TypeError):
        return False
    return True


def _given_parts(setup: Setup) -> list[object]:
    """A state refers to these and doesn't hold them, since its reader has them already."""
    return [setup, setup.model, setup.features, setup.items]


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, setup: Setup) -> None:
        super().__init__(file, protocol=5)
        self._given = {id(part): at for at, part in enumerate(_given_parts(setup))}

    def persistent_id(self, value: object) -> int | None:
        return self._given.get(id(value))


class _Reader(pickle.Unpickler):
    """It builds only arrays, containers and our own beliefs, so a state can't run other code."""

    def __init__(self, file: io.BytesIO, setup: Setup) -> None:
        super().__init__(file)
        self._given = _given_parts(setup)

    def persistent_load(self, position: Any) -> object:
        return self._given[position]

    def find_class(self, module: str, name: str) -> Any:
        if name in _PLAIN.get(module.partition(".")[0], ()):
            return super().find_class(module, name)
        if module.startswith(_OUR_PACKAGES) and ".files" not in module and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a state")
