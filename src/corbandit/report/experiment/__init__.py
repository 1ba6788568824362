"""What an experiment has found and earned."""

from corbandit.report.experiment.contents import (
    ArmReport,
    ClockRepair,
    CurvePoint,
    Earning,
    GroupReport,
    Period,
    Report,
    StateReport,
    Uplift,
)

__all__ = [
    "ArmReport",
    "ClockRepair",
    "CurvePoint",
    "Earning",
    "GroupReport",
    "Period",
    "Report",
    "StateReport",
    "Uplift",
]
