"""A table that has only some of a chain's columns: a product's row is for it in every shop."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from corbandit.arrays import Ints
from corbandit.model.groups import joined_name, name_parts
from corbandit.model.situations import Categories
from corbandit.tables.field_names import PRODUCT, SHOP
from corbandit.tables.headers import loose
from corbandit.tables.situations import referring_to
from corbandit.tables.table import Table


def partial_headers(table: Table, headers: Sequence[str], known: Collection[str]) -> list[str]:
    """The headers that the table has, if it lacks others and nothing could stand for those."""
    found = [header for header in headers if table.find(header)]
    kinds = [of for of in (SHOP, PRODUCT) if not any(of.fullmatch(loose(at)) for at in found)]
    others = {*map(loose, table.columns)} - {*map(loose, found)}
    has_stand_in = "group" in others or any(of.fullmatch(at) for of in kinds for at in others)
    is_chain = any(len(name_parts(name)) == len(headers) for name in known)
    return found if len(found) < len(headers) and is_chain and not has_stand_in else []


def spread(
    groups: Categories, found: Sequence[str], headers: Sequence[str], known: Collection[str]
) -> tuple[Ints, Categories]:
    """Each row once for each known group that it fits, and that group. A new one fits anywhere."""
    places = [headers.index(header) for header in found]
    wholes = [of for of in map(name_parts, dict.fromkeys(known)) if len(of) == len(headers)]
    fitting: defaultdict[str | None, list[str | None]] = defaultdict(list, {None: [None]})
    for parts in wholes:
        fitting[joined_name([parts[at] for at in places])].append(joined_name(parts))
    groups = referring_to(groups, [*filter(None, fitting)])
    for name in set(groups.names) - fitting.keys():
        own = dict(zip(places, name_parts(name) if places[1:] else [name], strict=True))
        everywhere = ([own.get(at, part) for at, part in enumerate(of)] for of in wholes)
        fitting[name] = list(dict.fromkeys(map(joined_name, everywhere)))
    each = [fitting[name] for name in groups.tolist()]
    rows = np.arange(len(each)).repeat(list(map(len, each)))
    return rows, Categories.of([name for names in each for name in names])
