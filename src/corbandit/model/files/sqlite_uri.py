"""A path as SQLite takes it when it is given options."""

from pathlib import PurePath


def sqlite_uri(path: PurePath) -> str:
    """The URI of an absolute path. SQLite refuses a host, so a share's server goes in the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"
