"""Whether the service is up. A probe has threads of its own, so no queue of writers delays it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from corbandit.errors import StoreError
from corbandit.service import replies
from corbandit.service.catalogue import PROBE_SECONDS
from corbandit.service.routes import catalogue

router = APIRouter()

_READERS, _WRITERS = ThreadPoolExecutor(4), ThreadPoolExecutor(4)


@router.get("/ready", response_model=replies.Health)
async def ready(request: Request, experiment: str | None = None) -> Response:
    """Whether a decision would be served now: the store is in place and takes a write promptly.

    It commits a write, so it fails on a store that is locked, full or read-only. On PostgreSQL,
    name an `experiment` to check that one's lock.
    """
    return await _answer(partial(catalogue(request).check_ready, experiment), _WRITERS)


@router.head("/health", include_in_schema=False)
@router.get("/health", response_model=replies.Health, openapi_extra={"security": []})
async def health(request: Request) -> Response:
    """Whether the database answers. It needs no token."""
    return await _answer(catalogue(request).check_health, _READERS)


async def _answer(check: Callable[[], None], threads: Executor) -> Response:
    checking = asyncio.get_running_loop().run_in_executor(threads, check)
    try:
        await asyncio.wait_for(checking, PROBE_SECONDS)
    except TimeoutError:
        raise StoreError(f"a probe got no answer in {PROBE_SECONDS:g} seconds") from None
    return JSONResponse({"status": "ok"})
