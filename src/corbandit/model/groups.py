"""A group's name. One that several columns give, such as a shop and a product, joins them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from corbandit.model.names import folded

_JOINT = " | "
_SPECIAL = re.compile(r"([\\|])")
_PADDING = re.compile(r"^0+(?=\d+$)")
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


def with_known_padding(names: Sequence[str], known: Collection[str]) -> list[str]:
    """A spreadsheet saves the code 007 as 7, so an unknown code is the one known that it equals."""
    exact, listed, alike = set(known), set(names), defaultdict(list)
    if listed <= exact:
        return list(names)
    for name in exact:
        alike[_unpadded(name)].append(name)
    found = ([] if name in exact else alike[_unpadded(name)] for name in names)
    return [
        same[0] if len(same) == 1 and same[0] not in listed else name
        for name, same in zip(names, found, strict=True)
    ]


def _unpadded(name: str) -> tuple[str, ...]:
    return tuple(_PADDING.sub("", folded(part)) for part in name_parts(name))


def known_spellings(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Each name as it is already known, or else as it first comes."""
    exact, usual = set(known), {folded(name): name for name in reversed(list(known))}
    return [name if name in exact else usual.setdefault(folded(name), name) for name in names]
