"""What an experiment has found and earned."""

from corbandit.analysis.uplift import Uplift
from corbandit.report.experiment.contents import (
    ArmReport,
    ClockRepair,
    CurvePoint,
    Earning,
    Elasticity,
    GroupReport,
    Period,
    Report,
    StateReport,
)

__all__ = [
    "ArmReport",
    "ClockRepair",
    "CurvePoint",
    "Earning",
    "Elasticity",
    "GroupReport",
    "Period",
    "Report",
    "StateReport",
    "Uplift",
]
