"""From a context to the columns of a regression, which grow as categories appear.

A context acts on two sums. The first is a level. The second is how fast sales fall with the price
or, for demand, its spread. A row is a context as numbers: categories' codes and numbers' scores.
"""

from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.line.joint import clear
from corbandit.beliefs.line.scaler import Scaler
from corbandit.beliefs.varying import Part
from corbandit.model.features import Context, Features
from corbandit.numerics.compiling import compile_entry, kernel

# The first columns, each a family of its own. A price list's steps follow, as one family.
SHOCK, LEVEL, SLOPE, CURVE, STEPS = range(5)
# Then each feature has three families: its effects on the level and the slope, and its hinges.
FIRST_FEATURE, FAMILIES_EACH = 5, 3

MISSING, AVERAGE = -1.0, -2.0  # in place of a category's code
NO_COLUMN = -1

_CATEGORY_COLUMNS = 200  # in all; later categories are left to the details
_OWN_COLUMNS = 32  # for features, in which a group may depart from the others
_HINGES = np.array([-1.0, -0.5, 0.0, 0.5, 1.0, 2.0])
_MOST_HINGED = 10  # numbers
_OFTEN = 0.05  # the share of lessons from which what a missing value means has been learnt


class Layout(NamedTuple):
    """What compiled code needs of a design."""

    is_number: Flags
    places: Ints  # the level's column for each code; a number's code is its feature's position
    families: Ints  # of each column
    shares: Floats  # how often each column's category has been seen
    hinges: Floats


@kernel
def spell(layout: Layout, row: Floats, level: Floats, slope: Floats) -> None:
    """Write the coefficients of a row's two sums."""
    clear(level)
    clear(slope)
    level[LEVEL] = slope[SLOPE] = 1.0
    for feature in range(len(layout.is_number)):
        value = row[feature]
        if layout.is_number[feature]:
            column = layout.places[feature]
            level[column] = slope[column + 1] = value
            for i in range(len(layout.hinges)):
                hinge = layout.hinges[i]
                level[column + 2 + i] = max(hinge - value if hinge < 0 else value - hinge, 0.0)
        elif value == AVERAGE:
            _spell_average(layout, FIRST_FEATURE + FAMILIES_EACH * feature, level, slope)
        elif value != MISSING and layout.places[int(value)] != NO_COLUMN:
            column = layout.places[int(value)]
            level[column] = slope[column + 1] = 1.0


@kernel
def _spell_average(layout: Layout, family: int, level: Floats, slope: Floats) -> None:
    total = 0.0
    for column in range(len(level)):
        if layout.families[column] == family:
            total += layout.shares[column]
    for column in range(len(level)):
        if layout.families[column] == family:
            level[column] = slope[column + 1] = layout.shares[column] / total


_spell = compile_entry(spell, "a context's columns")


class Design:
    """The columns so far, and how each feature's values are coded."""

    def __init__(self, features: Features, shape_columns: int) -> None:
        self.names = list(features.kinds)
        is_number = [kind == "number" for kind in features.kinds.values()]
        self.scalers = {j: Scaler() for j, number in enumerate(is_number) if number}
        self.codes: dict[tuple[int, str], int] = {}
        self._missing = [0] * len(is_number)  # how many lessons have lacked each
        self._lessons = 0
        self._quota = _CATEGORY_COLUMNS // max(len(is_number) - len(self.scalers), 1)
        families = np.minimum(np.arange(CURVE + shape_columns), STEPS)
        self._most_columns = len(families) + _CATEGORY_COLUMNS
        self._most_own = len(families) + _OWN_COLUMNS
        self.own_columns: Ints = np.arange(len(families))
        self.layout = Layout(
            np.array(is_number, dtype=np.bool_),
            np.full(len(is_number), NO_COLUMN),
            families,
            np.zeros(len(families)),
            _HINGES[: len(_HINGES) * (len(self.scalers) <= _MOST_HINGED)].copy(),
        )
        for feature in self.scalers:
            self.layout.places[feature] = self._add_columns(feature, len(self.layout.hinges))
        self._most_columns += len(self.layout.families) - len(families)

    @property
    def n_families(self) -> int:
        return FIRST_FEATURE + FAMILIES_EACH * len(self.names)

    def row(self, context: Context, is_lesson: bool = False) -> Floats:
        """A context's row. In a lesson, a missing value has no columns, and so never changes."""
        row = []
        for feature, value in enumerate(context or [None] * len(self.names)):
            if isinstance(value, str):
                row.append(self.codes.get((feature, value), AVERAGE))
            elif value is not None:
                row.append(self.scalers[feature].score(value))
            elif is_lesson or self._missing[feature] > _OFTEN * self._lessons:
                row.append(0.0 if feature in self.scalers else MISSING)
            else:
                row.append(self._typical(feature))
        return np.array(row, dtype=np.float64)

    def typical_row(self) -> Floats:
        return np.array([self._typical(feature) for feature in range(len(self.names))])

    def sums(self, row: Floats) -> Floats:
        """The coefficients of a row's two sums."""
        sums = np.zeros((2, len(self.layout.families)))
        _spell(self.layout, row, sums[0], sums[1])
        return sums

    def categories_with_columns(self, feature: int) -> list[tuple[str, int]]:
        return [
            (name, code)
            for (of, name), code in self.codes.items()
            if of == feature and self.layout.places[code] != NO_COLUMN
        ]

    def note(self, context: Context, is_repeat: bool) -> None:
        """Take in a context that is about to be learnt from. A repeat leaves its row as it was."""
        self._lessons += 1
        for feature, value in enumerate(context or [None] * len(self.names)):
            if value is None:
                self._missing[feature] += 1
            elif isinstance(value, str):
                code = self.codes.get((feature, value)) or self._add_category(feature, value)
                if (column := self.layout.places[code]) != NO_COLUMN:
                    self.layout.shares[column] += 1
            elif not is_repeat:
                self.scalers[feature].note(value)

    def dump(self) -> dict[str, NDArray[Any]]:
        return {
            "category_features": np.array([feature for feature, _ in self.codes], dtype=np.int64),
            "categories": np.array([name for _, name in self.codes], dtype=np.str_),
            "scalers": np.array([astuple(scaler) for scaler in self.scalers.values()]),
            "missing": np.array([self._lessons, *self._missing]),
            "own_columns": self.own_columns.copy(),
            **{name: getattr(self.layout, name).copy() for name in _GROWING},
        }

    def load(self, part: Part) -> None:
        keys = zip(part["category_features"].tolist(), part["categories"].tolist(), strict=True)
        self.codes = {key: code for code, key in enumerate(keys, len(self.names))}
        states = zip(self.scalers, part["scalers"].tolist(), strict=True)
        self.scalers = {feature: Scaler(*state) for feature, state in states}
        self._lessons, *self._missing = part["missing"].tolist()
        self.own_columns = part["own_columns"].copy()
        self.layout = self.layout._replace(**{name: part[name].copy() for name in _GROWING})

    def _typical(self, feature: int) -> float:
        scaler = self.scalers.get(feature)
        return scaler.score(scaler.mean) if scaler else AVERAGE

    def _add_category(self, feature: int, name: str) -> int:
        families = self.layout.families
        taken = 2 * np.count_nonzero(families == FIRST_FEATURE + FAMILIES_EACH * feature)
        # A feature may pass its even share of the columns only while half of them are free.
        spare = self._most_columns - len(families)
        has_room = spare >= 2 and (taken < 2 * self._quota or spare > _CATEGORY_COLUMNS / 2)
        column = self._add_columns(feature, 0) if has_room else NO_COLUMN
        self.layout = self.layout._replace(places=np.append(self.layout.places, column))
        code = self.codes[feature, name] = len(self.layout.places) - 1
        return code

    def _add_columns(self, feature: int, hinges: int) -> int:
        family, first = FIRST_FEATURE + FAMILIES_EACH * feature, len(self.layout.families)
        added = [family, family + 1] + [family + 2] * hinges
        self.layout = self.layout._replace(
            families=np.append(self.layout.families, added),
            shares=np.append(self.layout.shares, np.zeros(len(added))),
        )
        if len(self.own_columns) < self._most_own:
            self.own_columns = np.append(self.own_columns, first)
        return first


_GROWING = ("places", "families", "shares")
