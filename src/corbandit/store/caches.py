"""One experiment's caches. Deleting them all is safe at any time."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from corbandit.store.schema import caches
from corbandit.store.statements import Rendered

_OURS = caches.c.experiment == bindparam("experiment")
_NAMED = _OURS & (caches.c.name == bindparam("name"))
_READ = Rendered(
    select(*caches.c["checkpoint", "content", "checksum"])
    .where(_NAMED, caches.c.checkpoint <= bindparam("checkpoint"))
    .order_by(caches.c.checkpoint.desc())
    .limit(1)
)
_VERSIONS = Rendered(select(func.count()).where(_OURS, caches.c.checkpoint > 0))
_DROP = caches.delete().where(_NAMED, caches.c.checkpoint == bindparam("checkpoint"))


class Cached(NamedTuple):
    """`content` is None if the row is damaged, or was written with another stamp."""

    content: Any


class Caches:
    """Rows by name. A name may have a version at each checkpoint, and those begin at 1."""

    def __init__(self, connection: Connection, experiment: int) -> None:
        self._connection = connection
        self._ours = {"experiment": experiment}

    def find(self, name: str, stamp: str, checkpoint: int = 0) -> Cached | None:
        """The latest version at or before a checkpoint, if there is one."""
        wanted = {**self._ours, "name": name, "checkpoint": checkpoint}
        for version, text, checksum in _READ.run(self._connection, wanted):
            is_intact = checksum == _checksum(stamp, name, version, text)
            return Cached(json.loads(text) if is_intact else None)
        return None

    def read(self, name: str, stamp: str) -> Any:
        found = self.find(name, stamp)
        return None if found is None else found.content

    def write(self, stamp: str, contents: Mapping[str, object], checkpoint: int = 0) -> None:
        rows = []
        for name, content in contents.items():
            text = json.dumps(content)
            checksum = _checksum(stamp, name, checkpoint, text)
            row = {"name": name, "checkpoint": checkpoint, "content": text, "checksum": checksum}
            rows.append(self._ours | row)
        if rows:
            self._connection.execute(_DROP, rows)
            self._connection.execute(caches.insert(), rows)

    def versions(self) -> int:
        """How many rows belong to checkpoints."""
        return int(_VERSIONS.run(self._connection, self._ours)[0][0])

    def drop_after(self, checkpoint: int) -> None:
        later = caches.delete().where(_OURS, caches.c.checkpoint > checkpoint)
        self._connection.execute(later, self._ours)

    def drop_replaced(self, after: int, until: int) -> None:
        """Between two checkpoints that are kept, only each name's latest version is needed."""
        newer = caches.alias()
        is_replaced = select(newer.c.name).where(
            newer.c.experiment == caches.c.experiment,
            newer.c.name == caches.c.name,
            newer.c.checkpoint > caches.c.checkpoint,
            newer.c.checkpoint <= until,
        )
        between = caches.c.checkpoint.between(after + 1, until - 1)
        stale = caches.delete().where(_OURS, between, is_replaced.exists())
        self._connection.execute(stale, self._ours)


def _checksum(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()
