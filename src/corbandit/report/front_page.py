"""The service's front page: every experiment at a glance."""

from collections.abc import Sequence
from urllib.parse import quote

from corbandit.report.experiment.status import Status
from corbandit.report.pages import render_page


def render_front_page(statuses: Sequence[Status]) -> str:
    """Those with warnings come first. Links are relative, so they work behind a proxy's prefix."""
    return render_page(
        "front.html",
        statuses=sorted(statuses, key=lambda status: (not status.alerts, status.concluded)),
        link=lambda name: f"experiments/{quote(name, safe='')}/report.html",
    )
