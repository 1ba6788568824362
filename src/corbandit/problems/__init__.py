"""From a price list, a history, a survey or a typed table to a model."""

from corbandit.problems.builders import bidding, pricing, shelf_pricing, stocking, with_arms
from corbandit.problems.history import from_history
from corbandit.problems.survey import fit_survey
from corbandit.problems.typed_table import from_table

__all__ = [
    "bidding",
    "fit_survey",
    "from_history",
    "from_table",
    "pricing",
    "shelf_pricing",
    "stocking",
    "with_arms",
]
