"""The application: the routes behind the guard, and the library's errors as statuses."""

import asyncio
import logging
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from corbandit.errors import (
    ConflictError,
    CorbanditError,
    NotFoundError,
    OptionError,
    StoreError,
    listing,
    unknown,
)
from corbandit.service.catalogue import Catalogue
from corbandit.service.guard import Guard
from corbandit.service.refusals import count_refusal
from corbandit.service.replies import Refusal
from corbandit.service.routes import deciding, lifecycle, monitoring, probes

REPORTS_AT_ONCE = 2

_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused. No result has changed."},
    503: {"model": Refusal, "description": "The database can't be used now; send it again."},
}

log = logging.getLogger("uvicorn.error")


def create_app(store: str, token: str | None) -> FastAPI:
    app = FastAPI(
        title="corbandit",
        version=version("corbandit"),
        docs_url=None,  # these pages would load scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        dependencies=[Depends(_check_query)],
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            StoreError: _unavailable,
            CorbanditError: _refused,
            RequestValidationError: _malformed,
            404: _no_route,
            405: _no_route,
        },
    )
    app.state.catalogue = Catalogue(store)
    app.state.report_turns = asyncio.Semaphore(REPORTS_AT_ONCE)
    for routes in (deciding, lifecycle, monitoring, probes):
        app.include_router(routes.router, responses=_REFUSALS)
    app.add_middleware(Guard, token=token)
    if token is not None:
        spec = app.openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
    return app


async def _check_query(request: Request) -> None:
    """A misspelt or repeated parameter would otherwise get the answer to another question."""
    if not request.scope["query_string"]:
        return
    known = {field.alias: field for field in request.scope["route"].dependant.query_params}
    for name in request.query_params:
        if name not in known:
            raise OptionError(unknown("query parameter", name, known))
        is_list = "list" in str(known[name].field_info.annotation)
        if len(request.query_params.getlist(name)) > 1 and not is_list:
            raise OptionError(f"the query parameter {name!r} is repeated; give it once")


async def _unavailable(request: Request, error: StoreError) -> JSONResponse:
    """The cause is for the operator: anyone may ask for /health."""
    log.warning("%s", error)
    detail = "the database can't be used now; send the request again (the service's log says why)"
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "1"})


async def _refused(request: Request, error: CorbanditError) -> JSONResponse:
    status = (
        404
        if isinstance(error, NotFoundError)
        else 409
        if isinstance(error, ConflictError)
        else 422
    )
    return JSONResponse({"detail": request.app.state.catalogue.without_address(error)}, status)


async def _malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    faults = (
        f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}"
        for fault in error.errors()
    )
    detail = listing((fault.replace("Value error, ", "") for fault in faults), most=4)
    await count_refusal(request, detail)
    return JSONResponse({"detail": detail}, 422)


async def _no_route(request: Request, error: HTTPException) -> JSONResponse:
    detail = f"no route takes a {request.method} at this path; /openapi.json lists the routes"
    return JSONResponse({"detail": detail}, error.status_code, error.headers)
