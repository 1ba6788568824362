"""Which database an address names."""

import os
import re
from os import PathLike

from corbandit.errors import OptionError
from corbandit.store.backends import FORMS, Backend
from corbandit.store.postgresql import PostgreSQL
from corbandit.store.sqlite import SQLite

_NOT_A_PATH = re.compile(r"^\w[\w+]+:|://|password\s*=", re.IGNORECASE)


def backend_for(url: str | PathLike[str], create: bool, timeout: float) -> Backend:
    if isinstance(url, PathLike):
        return SQLite(os.fspath(url), create, timeout)
    if not isinstance(url, str):
        raise OptionError(f"a store's address is text, not {type(url).__name__}; {FORMS}")
    scheme, _, rest = url.strip().partition("://")
    if scheme.lower() in ("postgresql", "postgres", "postgresql+psycopg"):
        return PostgreSQL(rest, timeout)
    if scheme.lower() == "sqlite" and rest.startswith("/"):
        return SQLite(rest[1:], create, timeout)
    if _NOT_A_PATH.search(url):
        raise OptionError(f"the store's address isn't understood; {FORMS}")
    return SQLite(url, create, timeout)
