"""What every request passes through, Gradio's own included: a bound on its size, and a message for a full disk."""

import errno
from typing import Any

from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

MOST_BYTES = 12 * 2**20  # the names of 20,000 uploads take 8 MB
DISK_FULL = "The server's disk is full."


def _bounded(app: ASGIApp) -> ASGIApp:
    """Uploads go to disk, under a limit of their own. Anything else would be held in memory."""
    limited = RequestBodyLimitMiddleware(app, MOST_BYTES)

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        await (app if scope.get("path", "").endswith("/gradio_api/upload") else limited)(scope, receive, send)

    return either


def disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


async def _on_os_error(request: Request, error: Exception) -> Response:
    if not disk_full(error):
        raise error
    return JSONResponse({"error": DISK_FULL}, 507)


def app_settings() -> dict[str, Any]:
    return {"middleware": [Middleware(_bounded)], "exception_handlers": {OSError: _on_os_error}}
