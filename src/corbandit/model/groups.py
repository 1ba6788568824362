"""A group's name. One that several columns give, such as a shop and a product, joins them."""

import re
from collections.abc import Collection, Sequence

from corbandit.model.names import folded

_JOINT = " | "
_SPECIAL = re.compile(r"([\\|])")
_ESCAPED = re.compile(r"\\(.)")


def joined_name(parts: Sequence[str]) -> str:
    """Such as "north | rye". A single part is the name as it stands."""
    if len(parts) == 1:
        return parts[0]
    return _JOINT.join(_SPECIAL.sub(r"\\\1", part) for part in parts)


def name_parts(name: str) -> tuple[str, ...]:
    """The parts that were joined. Groups that have one in common may be alike."""
    parts = name.split(_JOINT)
    return (name,) if len(parts) == 1 else tuple(_ESCAPED.sub(r"\1", part) for part in parts)


def known_spellings(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Each name as it is already known, or else as it first comes."""
    exact, usual = set(known), {folded(name): name for name in reversed(list(known))}
    return [name if name in exact else usual.setdefault(folded(name), name) for name in names]
