"""An outlook and the results behind it, as an estimate."""

import numpy as np

from corbandit.analysis.check.model_check import ModelCheck
from corbandit.analysis.estimation.estimates import Estimate, StateEstimate
from corbandit.analysis.estimation.from_belief import (
    _check_arms_apart,
    _check_one_mix,
    settings_vary,
)
from corbandit.analysis.estimation.intervals import share_intervals
from corbandit.analysis.estimation.summary import Points, summarise
from corbandit.beliefs.belief import Outlook
from corbandit.beliefs.varying import Draws
from corbandit.model.features import Features
from corbandit.model.line import BidLine, PriceLine
from corbandit.model.model import Model
from corbandit.model.names import as_name
from corbandit.model.pulls import Pulls


def estimate_from_outlook(model: Model, outlook: Outlook, pulls: Pulls) -> Estimate:
    check, mix = ModelCheck(True, (), "", 0.05), outlook.mixes.mean(axis=0)
    if model.line is None or isinstance(model.line, PriceLine | BidLine):
        values = model.line.values if model.line else np.arange(len(model.arms))
        listed = pulls[np.isin(pulls.arms, values)]
        arms = np.argsort(values)[np.searchsorted(np.sort(values), listed.arms)]
        cells = model.feedback.first_cell[arms] + listed.outcomes.astype(int)
        counts = np.bincount(cells, listed.counts, model.n_cells).astype(float)
        varies = bool(pulls.situations.context) or settings_vary(
            pulls.situations.settings(Features())
        )
        check = (_check_arms_apart if varies else _check_one_mix)(model, counts, None)
    if model.line is None:
        drawn = Draws(outlook.mixes, outlook.means)
        return summarise(model, counts, drawn, "", check, True, Points(mix, mix, gives_means=False))
    figures = np.column_stack([mix, *share_intervals(outlook.mixes)]).tolist()
    states = {
        as_name(at): StateEstimate(*of) for at, of in zip(outlook.states, figures, strict=True)
    }
    return Estimate("", 0, {}, states, (), check, False)
