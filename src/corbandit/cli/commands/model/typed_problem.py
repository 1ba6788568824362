"""A builder's model, typed where a model file would go: `pricing:prices=4,6,8,cost=1`."""

import os
import re
from typing import TYPE_CHECKING, Any

from corbandit.cli.arguments import parse_pairs
from corbandit.cli.commands.model.number_lists import parse_numbers
from corbandit.errors import OptionError, located, unknown

if TYPE_CHECKING:
    from corbandit.model.model import Model

_COLUMNS = {"prices": "price", "bids": "bid", "quantities": "quantity"}  # of a list in a file


def typed_model(text: str) -> "Model":
    """The model that the text spells or, if it spells none, names."""
    from inspect import signature

    from corbandit.model.model import Model
    from corbandit.problems import builders

    kind, _, rest = text.partition(":")
    kind = kind.replace("-", "_")
    if kind not in ("pricing", "bidding", "stocking", "shelf_pricing") or os.path.exists(text):  # noqa: PTH110
        return Model.load(text)
    build = getattr(builders, kind)
    known = signature(build).parameters
    given: dict[str, Any] = parse_pairs(kind, re.split(r",(?=\s*\w+\s*=)", rest) if rest else [])
    with located(kind):
        for name in given.keys() - known:
            raise OptionError(unknown("option", name, known))
        for name, parameter in known.items():
            if name not in given and parameter.default is parameter.empty:
                raise OptionError(f"give its {name}, as in {kind}:{'=...,'.join(known)}=...")
        listed = next(iter(known))
        if listed in given:
            given[listed] = parse_numbers(listed, given[listed], _COLUMNS[listed])
        model: Model = build(**given)
    return model
