"""The regression's algebra against one dense Gaussian, and its calendar and change by example."""

import numpy as np
import pandas as pd
import pytest

from corbandit.beliefs.regression.calendar import Calendar
from corbandit.beliefs.regression.change import Change
from corbandit.beliefs.regression.encoder import Encoder, EncoderPriors
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior
from corbandit.beliefs.regression.rivals import Volatility
from corbandit.errors import OptionError
from corbandit.model.features import Features
from corbandit.model.items import Items
from corbandit.model.situations import Categories, Situations


def day_of(text):
    return float((pd.Timestamp(text) - pd.Timestamp(0)).days)


def teach(weights, series, forms, values, noise):
    reading = weights.read(series, forms)
    weights.absorb(reading, np.full(len(series), 1 / noise), (values - reading.mean) / noise)


@pytest.mark.parametrize("batch", [1, 3, 30])
@pytest.mark.parametrize("refits", [False, True])
def test_the_hierarchy_is_the_exact_posterior(batch, refits):
    rng, weights = np.random.default_rng(0), Hierarchy(Items())
    for prior in (Prior(2.0, 0.5), Prior(1.0), Prior(0.3, 0.2)):
        weights.add_column(weights.add_family(prior))
    series = weights.enrol(Categories.of("abc" * 9 + "aab"))
    forms, values = rng.normal(size=(30, 3)), rng.normal(size=30)
    for rows in np.arange(30).reshape(-1, batch):
        teach(weights, series[rows], forms[rows], values[rows], 0.4)
    if refits:
        weights.refit()

    shared, own = weights.family_variances
    kernel = forms * shared @ forms.T + (series[:, None] == series) * (forms * own @ forms.T)
    gain = np.linalg.solve(kernel + 0.4 * np.eye(30), kernel)
    reading = weights.read(series, forms)
    assert reading.mean == pytest.approx(values @ gain)
    assert reading.variance == pytest.approx(np.diag(kernel - kernel @ gain))


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e9])
def test_a_number_needs_no_scaling(scale):
    rng, weights = np.random.default_rng(0), Hierarchy(Items())
    level = weights.add_column(weights.add_family(Prior(9.0)))
    priors = EncoderPriors(number=Prior(0.1), bend=Prior(0.1))
    encoder = Encoder(Features({"x": "number"}), priors, weights, Calendar())
    for x in rng.normal(size=(40, 5)):
        rows = Situations(Categories.of("a" * 5), np.full(5, np.nan), {"x": (x + 50) * scale})
        encoder.note(rows)
        forms = encoder.forms(rows)
        forms[:, level] = 1
        series = weights.enrol(rows.groups)
        teach(weights, series, forms, np.abs(x), 0.01)
        weights.refit()
    assert weights.read(series, forms).mean == pytest.approx(np.abs(x), abs=0.15)


@pytest.mark.parametrize("moved", [slice(1), slice(None)])
def test_a_jump_is_followed_in_one_series_or_in_all(moved):
    rng, weights, calendar = np.random.default_rng(0), Hierarchy(Items()), Calendar()
    change = Change(weights, calendar, Prior(4.0, 1.0, drift=1.0), Volatility())
    series, levels = weights.enrol(Categories.of("abcdefgh")), rng.normal(size=8)
    for day in range(106):
        levels[moved] += 1.5 * (day == 100)
        change.open(day)
        forms = np.zeros((8, weights.width))
        change.mark(forms)
        teach(weights, series, forms, levels + rng.normal(0, 0.1, 8), 0.01)
        change.close(series)
    forms = np.zeros((8, weights.width))
    change.mark(forms, np.ones(8))
    found = weights.read(series, forms).mean + change.ahead(series, forms, np.ones(8)).mean
    assert found == pytest.approx(levels, abs=0.25)


@pytest.mark.parametrize(
    ("seen", "coming"),
    [
        (["2025-03-01", "2025-03-03"], ["2025-03-04", "2025-03-05"]),
        (["2025-03-03", "2025-03-17", "2025-03-24"], ["2025-03-31", "2025-04-07"]),
        (["2024-12-01", "2025-01-01"], ["2025-02-01", "2025-03-01"]),
        (["2025-01-31", "2025-02-28"], ["2025-03-31", "2025-04-30"]),
    ],
)
def test_the_period_is_read_from_the_dates(seen, coming):
    calendar = Calendar()
    for text in seen:
        calendar.note(day_of(text))
    assert calendar.coming_days(2).tolist() == [day_of(text) for text in coming]


def test_holidays_go_by_country_and_region():
    assert Calendar("de-by").holiday(day_of("2025-01-06")) == "Epiphany"
    assert Calendar("DE").holiday(day_of("2025-01-06")) is None
    with pytest.raises(OptionError, match="'Narnia' isn't a known country"):
        Calendar("Narnia")
    with pytest.raises(OptionError, match="no region 'XX'; choose from BB"):
        Calendar("DE-XX")
