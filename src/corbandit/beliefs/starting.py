"""Which varying belief suits a model."""

from corbandit.beliefs.line.demand_belief import DemandBelief
from corbandit.beliefs.line.offer_belief import OfferBelief
from corbandit.beliefs.segments.segment_belief import SegmentBelief
from corbandit.beliefs.varying import VaryingBelief
from corbandit.model.features import Features
from corbandit.model.line import StockLine
from corbandit.model.model import Model


def start_varying_belief(model: Model, features: Features) -> VaryingBelief:
    if model.line is None:
        return SegmentBelief(model, features)
    kind = DemandBelief if isinstance(model.line, StockLine) else OfferBelief
    return kind(model.line, features)
