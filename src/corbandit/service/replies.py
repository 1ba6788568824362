"""The bodies of replies, as the OpenAPI spec states them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, RootModel

from corbandit.report.experiment import Report
from corbandit.report.experiment.status import Status


class Created(BaseModel):
    name: str
    arms: list[str]


class Listings(BaseModel):
    experiments: list[Status]


class DecisionReply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    arm: str
    value: float | None
    probability: float
    key: str | None
    time: datetime
    group: str | None
    holdout: bool
    new: bool
    """False if the key had this decision already. It was then made at `time`."""
    void: bool


class DecisionReplies(BaseModel):
    decisions: list[DecisionReply]


class StoredItems(BaseModel):
    items: dict[str, dict[str, Any]]


class ReceiptReply(BaseModel):
    id: str
    new: bool


class Receipts(BaseModel):
    receipts: list[ReceiptReply]


class ChangeReply(BaseModel):
    changed: bool


class ForgottenReply(BaseModel):
    pulls: int


class PullRows(BaseModel):
    pulls: list[dict[str, Any]]


class Findings(RootModel[Report]):
    """The report. Durations are in seconds."""

    model_config = ConfigDict(ser_json_timedelta="float")


class Health(BaseModel):
    status: Literal["ok"]


class Refusal(BaseModel):
    detail: str
