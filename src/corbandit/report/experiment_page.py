"""An experiment's report as one HTML page, with no scripts and nothing to fetch."""

from corbandit.report import charts
from corbandit.report.experiment import Report
from corbandit.report.pages import render_page
from corbandit.report.wording import formats, verdicts


def render_html(report: Report) -> str:
    """The page. Threads may call this at once."""
    return render_page(
        "experiment.html",
        report=report,
        charts=charts,
        nouns=report.nouns,
        level=f"{report.level:.0%}",
        amount=formats.amounts(report),
        best=verdicts.recommended_arm(report),
    )
