"""The routes."""

import hashlib
import mimetypes
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mtriage.archive.editing import Conflict, Edit
from mtriage.errors import InputError, NoSuchElement, SetupError, describe
from mtriage.model.corrections import Correction
from mtriage.model.marks import MarkRecord, Stroke
from mtriage.model.results import Result
from mtriage.report import page as pages
from mtriage.server import ink
from mtriage.server.guard import Guard, refusal
from mtriage.server.reader import Reader
from mtriage.server.review import Review
from mtriage.store.captures import captures

HERE = Path(__file__).parent
MOST_UPLOAD_BYTES = 50_000_000
MOST_CORRECTION_BYTES = 2_000_000
MOST_WAITING = 8
PAGES = {"/": "review.html", "/capture": "capture.html"}
MEDIA_TYPES = {".html": "text/html", ".jpg": "image/jpeg"}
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


class Facts(BaseModel):
    title: str | None = Field(None, alias="name", max_length=100)
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(Facts.model_fields), exclude_none=True)


class Reading(Facts):
    keep: bool = False
    live: bool = False
    preview: bool = False


class Drawn(BaseModel):
    strokes: list[Stroke] = Field(min_length=1)


def id_in(request: Request) -> str:
    return request.query_params.get("id", "")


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


def review_routes(review: Review, reader: Reader) -> list[Route]:
    def overview(request: Request) -> Response:
        return JSONResponse(review.overview())

    def index(request: Request) -> Response:
        return Response(review.index(request.query_params.get("since", "")), media_type="application/json")

    def kinds(request: Request) -> Response:
        with review.archive() as archive:
            return JSONResponse(archive.labels.model_dump(mode="json")["kinds"])

    def overlay(request: Request) -> Response:
        return JSONResponse(review.overlay(id_in(request)))

    async def correct(request: Request) -> Response:
        sent = Revision.model_validate_json(await body_of(request, MOST_CORRECTION_BYTES))
        return JSONResponse(
            await run_in_threadpool(review.correct, id_in(request), sent.revision, sent.correction)
        )

    async def edit(request: Request) -> Response:
        sent = Edit.model_validate_json(await body_of(request, MOST_CORRECTION_BYTES))
        return JSONResponse(await run_in_threadpool(review.edit, id_in(request), sent))

    def picture(request: Request) -> Response:
        return Response(ink.scan_of(review.picture(id_in(request))), media_type="image/jpeg")

    def strokes(request: Request) -> Response:
        return JSONResponse({"strokes": ink.strokes_of(review.picture(id_in(request)), review.folder)})

    def candidates(content: bytes) -> list[MarkRecord]:
        with reader.turn:
            return reader.candidates(content)

    async def suggest(request: Request) -> Response:
        sent = Drawn.model_validate_json(await body_of(request, MOST_CORRECTION_BYTES))
        stored = await run_in_threadpool(review.picture, id_in(request))
        return JSONResponse(await run_in_threadpool(ink.suggestions, stored, sent.strokes, candidates))

    return [
        Route("/api/overlays", overview),
        Route("/api/index", index),
        Route("/api/kinds", kinds),
        Route("/api/overlay", overlay),
        Route("/api/overlay", correct, methods=["PUT"]),
        Route("/api/edit", edit, methods=["POST"]),
        Route("/api/picture", picture),
        Route("/api/strokes", strokes),
        Route("/api/suggestions", suggest, methods=["POST"]),
    ]


def capture_routes(review: Review, reader: Reader) -> list[Route]:
    waiting = threading.Semaphore(MOST_WAITING)

    def read_in_turn(content: bytes, asked: Reading) -> Result:
        if not reader.turn.acquire(blocking=not asked.live):
            raise HTTPException(429, "the server is busy, so this frame was dropped")
        try:
            return reader.read(content, asked.given if asked.keep else None, asked.preview)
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

    def listed(request: Request) -> Response:
        kept = [{"id": file.source, "provenance": file.provenance} for file in captures(reader.folder)]
        return JSONResponse({"captures": kept})

    def describe_one(request: Request) -> Response:
        facts = Facts.model_validate(dict(request.query_params)).given
        with reader.turn:
            result = reader.describe(reader.capture(id_in(request)), facts)
        review.stale.set()
        return JSONResponse(result)

    def remove(request: Request) -> Response:
        with reader.turn:
            reader.discard(reader.capture(id_in(request)))
        review.stale.set()
        return JSONResponse({"removed": id_in(request)})

    return [
        Route("/api/read", read, methods=["POST"]),
        Route("/api/captures", listed),
        Route("/api/capture", describe_one, methods=["PATCH"]),
        Route("/api/capture", remove, methods=["DELETE"]),
    ]


def create_app(folder: Path, token: str | None, warn: Callable[[str], None]) -> Starlette:
    for suffix, media_type in MEDIA_TYPES.items():  # Windows' registry may say otherwise.
        mimetypes.add_type(media_type, suffix)
    review, reader = Review(folder, warn), Reader(folder)
    archive = hashlib.sha256(bytes(folder)).hexdigest()[:16]

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=reader.warm_up, daemon=True).start()
        yield
        review.close()
        reader.close()

    def page(request: Request) -> Response:
        values = {"title": folder.name, "archive": archive, "nonce": secrets.token_urlsafe()}
        return HTMLResponse(b"".join(pages.page_of(PAGES[request.url.path], (HERE, pages.HERE), **values)))

    routes = [
        *(Route(path, page) for path in PAGES),
        Route("/report.html", lambda request: FileResponse(folder / "report.html")),
        *review_routes(review, reader),
        *capture_routes(review, reader),
        Mount("/previews", StaticFiles(directory=folder / "previews", check_dir=False)),
    ]
    handlers = dict.fromkeys([HTTPException, *STATUSES], explain)
    guard = Middleware(Guard, token, archive)
    return Starlette(routes=routes, middleware=[guard], exception_handlers=handlers, lifespan=lifespan)
