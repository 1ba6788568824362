"""What each feature does, found by changing it alone in a typical context."""

from collections.abc import Callable, Iterator

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.line.design import Design
from corbandit.beliefs.line.scaler import Scaler
from corbandit.beliefs.varying import Effect


def find_effects(design: Design, value_of: Callable[[Floats], Floats]) -> Iterator[Effect]:
    """`value_of` gives a row's mean hidden value under each of some fixed draws of the weights."""
    typical = design.typical_row()

    def value_with(feature: int, coded: float) -> Floats:
        row = typical.copy()
        row[feature] = coded
        return value_of(row)

    usual = value_of(typical)
    for feature, name in enumerate(design.names):
        scaler = design.scalers.get(feature)
        if scaler and scaler.unit:
            start, step = _rise(scaler)
            after, before = (value_with(feature, scaler.score(x)) for x in (start + step, start))
            yield Effect(name, None, step, None, *_change(after, before))
        for category, code in design.categories_with_columns(feature):
            yield Effect(name, category, None, None, *_change(value_with(feature, code), usual))


def _rise(scaler: Scaler) -> tuple[float, float]:
    """Where a rise starts and its size: a flag's two values, or a round deviation from the mean."""
    if scaler.is_flag:
        return min(scaler.first, scaler.first + scaler.gap), abs(scaler.gap)
    return scaler.mean, float(f"{scaler.unit:.0e}")


def _change(after: Floats, before: Floats) -> list[float]:
    ratios = np.maximum(after, 1e-12) / np.maximum(before, 1e-12)
    return [float(ratio) - 1 for ratio in np.quantile(ratios, [0.5, 0.025, 0.975])]
