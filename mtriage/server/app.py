"""The routes."""

import mimetypes
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mtriage.errors import InputError, NoSuchElement, SetupError, describe
from mtriage.model.corrections import Correction
from mtriage.model.results import Result
from mtriage.server.guard import Guard, refusal
from mtriage.server.reader import Reader
from mtriage.server.review import Conflict, Review

HERE = Path(__file__).parent
MOST_UPLOAD_BYTES = 50_000_000
MOST_CORRECTION_BYTES = 2_000_000
MOST_WAITING = 8
PAGES = {
    "/": HERE / "review.html",
    "/capture": HERE / "capture.html",
    **{f"/{name}": HERE / name for name in ("review.js", "capture.js", "pages.css")},
    **{f"/{name}": HERE.parent / "report" / name for name in ("report.css", "elements.js")},
}
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".jpg": "image/jpeg"}
STATUSES = {
    NoSuchElement: 404,
    Conflict: 409,
    InputError: 422,
    ValidationError: 422,
    SetupError: 503,
    OSError: 507,
}


class Revision(BaseModel):
    revision: int
    correction: Correction


class Reading(BaseModel):
    keep: bool = False
    live: bool = False
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)


async def body_of(request: Request, most: int) -> bytes:
    too_large = HTTPException(413, f"the upload is past the limit of {most // 10**6} MB")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return refusal(status, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    return refusal(status, str(error) if status < 500 else describe(error))


def create_app(folder: Path, token: str | None, warn: Callable[[str], None]) -> Starlette:
    for suffix, media_type in MEDIA_TYPES.items():  # Windows' registry may say otherwise.
        mimetypes.add_type(media_type, suffix)
    review, reader, waiting = Review(folder, warn), Reader(folder), threading.Semaphore(MOST_WAITING)
    pages = PAGES | {"/report.html": folder / "report.html"}

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=reader.warm_up, daemon=True).start()
        yield
        review.close()
        reader.close()

    def page(request: Request) -> Response:
        return FileResponse(pages[request.url.path])

    def overview(request: Request) -> Response:
        return JSONResponse(review.overview())

    def overlay(request: Request) -> Response:
        return JSONResponse(review.overlay(request.query_params.get("id", "")))

    async def correct(request: Request) -> Response:
        change = Revision.model_validate_json(await body_of(request, MOST_CORRECTION_BYTES))
        name = request.query_params.get("id", "")
        return JSONResponse(await run_in_threadpool(review.correct, name, change.revision, change.correction))

    def read_in_turn(content: bytes, asked: Reading) -> Result:
        if not reader.turn.acquire(blocking=not asked.live):
            raise HTTPException(429, "the server is busy, so this frame was dropped")
        try:
            location = asked.model_dump(include={"latitude", "longitude"}, exclude_none=True)
            return reader.read(content, location if asked.keep else None)
        finally:
            reader.turn.release()
            if asked.keep:
                review.stale.set()

    async def read(request: Request) -> Response:
        asked = Reading.model_validate(dict(request.query_params))
        if not waiting.acquire(blocking=False):
            raise HTTPException(429, "the server is busy; try again")
        try:
            result = await run_in_threadpool(read_in_turn, await body_of(request, MOST_UPLOAD_BYTES), asked)
        finally:
            waiting.release()
        if result["status"] == "failed":
            raise InputError(result["reason"])
        return JSONResponse(result)

    routes = [
        *(Route(path, page) for path in pages),
        Route("/api/overlays", overview),
        Route("/api/overlay", overlay),
        Route("/api/overlay", correct, methods=["PUT"]),
        Route("/api/read", read, methods=["POST"]),
        Mount("/previews", StaticFiles(directory=folder / "previews", check_dir=False)),
    ]
    handlers = dict.fromkeys([HTTPException, *STATUSES], explain)
    return Starlette(
        routes=routes, middleware=[Middleware(Guard, token)], exception_handlers=handlers, lifespan=lifespan
    )
