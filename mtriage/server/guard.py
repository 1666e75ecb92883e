"""Decides who may talk to the server."""

import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1", "localhost", "::1"
COOKIE = "mtriage-token"
HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


def refusal(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)


class Guard:
    """With no token the server is on loopback, and trusts a request only if it was addressed there."""

    def __init__(self, app: ASGIApp, token: str | None, archive: str) -> None:
        self.app, self.token, self.archive = app, token, archive

    def is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (self.token or "").encode())

    def answer(self, request: Request) -> Response | None:
        """What the request gets in place of what it asked for, if anything."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin is not None and origin != f"{request.scope['scheme']}://{host}":
            return refusal(403, "requests from other sites are refused")
        # A page that was left open must not send its edits and photos to whichever folder is served next.
        if request.headers.get("mtriage-archive", self.archive) != self.archive:
            return refusal(421, "this page is of another results folder than the one that is now served")
        if self.token is None:
            with suppress(ValueError):
                if urlsplit(f"//{host}").hostname in LOOPBACK:
                    return None
            return refusal(403, "this server answers only as localhost")
        if request.method == "GET" and self.is_token(request.query_params.get("token")):
            response = RedirectResponse(request.url.remove_query_params("token"), 303)
            response.set_cookie(COOKIE, self.token, httponly=True, secure=request.scope["scheme"] == "https")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.is_token(bearer) or self.is_token(request.cookies.get(COOKIE)):
            return None
        return refusal(401, "open the address that the server printed, with its token")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        app = self.answer(Request(scope)) if scope["type"] == "http" else None
        await (app or self.app)(scope, receive, send_with_headers)
