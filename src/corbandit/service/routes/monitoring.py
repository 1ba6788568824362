"""Reports, data, and metrics."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from corbandit.errors import OptionError
from corbandit.live.experiment.experiment import Experiment
from corbandit.report.experiment import Report
from corbandit.report.experiment.watching import statuses
from corbandit.service import metrics, replies
from corbandit.service.routes import EXPERIMENT, catalogue

_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
}

router = APIRouter()


async def _in_turn(request: Request) -> AsyncIterator[None]:
    """Reports are slow. Queued here, they can't take every thread and connection from decisions."""
    async with request.app.state.report_turns:
        yield


_SLOW: dict[str, Any] = {"dependencies": [Depends(_in_turn)]}
_PAGE: dict[str, Any] = _SLOW | {
    "responses": {200: {"content": {"text/html": {}}}},
    "response_class": Response,
}
_TEXT: dict[str, Any] = _PAGE | {"responses": {200: {"content": {"text/plain": {}}}}}

_Context = Annotated[list[str] | None, Query(description="NAME=VALUE; repeatable.")]


@router.get(f"{EXPERIMENT}/report", response_model=replies.Findings, **_SLOW)
def report(
    request: Request, name: str, group: str | None = None, context: _Context = None
) -> Response:
    """What was earned, the recommended arm, the estimates and the traffic."""
    return JSONResponse(_report(request, name, group, context).summary())


@router.get(f"{EXPERIMENT}/report.html", **_PAGE)
def report_page(
    request: Request, name: str, group: str | None = None, context: _Context = None
) -> Response:
    """The report as one self-contained page."""
    from corbandit.report.experiment_page import render_html

    return HTMLResponse(render_html(_report(request, name, group, context)), headers=_PAGE_HEADERS)


@router.get(f"{EXPERIMENT}/pulls", response_model=replies.PullRows, **_SLOW)
def pulls(request: Request, name: str) -> Response:
    """A row for each pull, with silence filled in."""
    frame = catalogue(request).call(name, Experiment.pulls)
    rows = frame.assign(time=[time.isoformat() for time in frame["time"]]).astype(object)
    return JSONResponse({"pulls": rows.where(frame.notna(), None).to_dict("records")})


@router.get("/experiments", response_model=replies.Listings, **_SLOW)
def list_experiments(request: Request) -> Response:
    """Every experiment in the store, oldest first, with its traffic, uplift and warnings."""
    found = statuses(catalogue(request).store)
    return JSONResponse({"experiments": [status.summary() for status in found]})


@router.get("/", **_PAGE)
def front_page(request: Request) -> Response:
    """The list of experiments, as a page."""
    from corbandit.report.front_page import render_front_page

    page = render_front_page(statuses(catalogue(request).store))
    return HTMLResponse(page, headers=_PAGE_HEADERS)


@router.get("/metrics", **_TEXT)
def prometheus_metrics(request: Request) -> Response:
    """Each experiment's traffic, uplift and warnings, in Prometheus's format."""
    text = metrics.exposition(statuses(catalogue(request).store))
    return Response(text, media_type=metrics.MEDIA_TYPE)


def _report(request: Request, name: str, group: str | None, context: list[str] | None) -> Report:
    pairs = [text.partition("=") for text in context or ()]
    if not all(equals for _, equals, _ in pairs):
        raise OptionError("write each context as NAME=VALUE, such as context=weekday=Sat")
    values = {feature: value for feature, _, value in pairs}
    return catalogue(request).call(name, Experiment.report, context=values, group=group)
