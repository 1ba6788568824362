"""Decisions and their results."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from fastapi.responses import JSONResponse, Response

from corbandit.live.experiment.experiment import Experiment
from corbandit.service import replies, schemas
from corbandit.service.routes import EXPERIMENT, catalogue, changed

router = APIRouter()


@router.post(f"{EXPERIMENT}/decisions", response_model=replies.DecisionReply)
def choose(request: Request, name: str, body: schemas.DecisionRequest) -> Response:
    """Choose an arm."""
    return JSONResponse(catalogue(request).call(name, Experiment.choose, **vars(body)).summary())


@router.post(f"{EXPERIMENT}/decisions/batch", response_model=replies.DecisionReplies)
def choose_many(request: Request, name: str, body: schemas.DecisionRequests) -> Response:
    """Choose an arm for every row or, if one is refused, for none."""
    made = catalogue(request).call(name, Experiment.choose_many, rows=list(map(vars, body.rows)))
    return JSONResponse({"decisions": [decision.summary() for decision in made]})


@router.post(f"{EXPERIMENT}/rewards", response_model=replies.ReceiptReply)
def record(
    request: Request, name: str, body: Annotated[schemas.UncheckedResult, Body()]
) -> Response:
    """Record one result. A repeat changes nothing, and has `new` false."""
    row: Any = body
    [receipt] = catalogue(request).call(name, Experiment.record_many, [row], places=["result"])
    return JSONResponse(receipt._asdict())


@router.post(f"{EXPERIMENT}/rewards/batch", response_model=replies.Receipts)
def record_many(request: Request, name: str, body: schemas.ResultReports) -> Response:
    """Record every row or, if one is refused, none."""
    receipts = catalogue(request).call(name, Experiment.record_many, body.rows)
    return JSONResponse({"receipts": [receipt._asdict() for receipt in receipts]})


@router.post(f"{EXPERIMENT}/corrections", response_model=replies.ChangeReply)
def correct(request: Request, name: str, body: schemas.Correction) -> Response:
    """Replace a result, after a typo or a refund."""
    return changed(catalogue(request).call(name, Experiment.correct, **vars(body)))


@router.post(f"{EXPERIMENT}/voids", response_model=replies.ChangeReply)
def void(request: Request, name: str, body: schemas.PullId) -> Response:
    """Leave a pull out for good, as if it never happened."""
    return changed(catalogue(request).call(name, Experiment.void, body.id))
