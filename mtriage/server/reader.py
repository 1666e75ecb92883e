"""Reads uploaded pictures with the folder's own chain, in a worker that stays warm."""

import base64
import io
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw
from pydantic_core import to_json

from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.config.workflow import Workflow, as_written
from mtriage.engine.chain import Chain
from mtriage.engine.pool import ProcessPool
from mtriage.engine.single import results_of_file
from mtriage.errors import InputError, NoSuchElement, SetupError
from mtriage.media.completeness import why_incomplete
from mtriage.media.formats import sniff
from mtriage.model.layout import CAPTURES
from mtriage.model.marks import MarkRecord
from mtriage.model.results import Result, all_marks
from mtriage.plugins.element import Sampling, SourceFile
from mtriage.plugins.registry import Registry
from mtriage.store.cache import Cache
from mtriage.store.captures import captures, describe_capture, discard_capture, keep_capture, kept_already

UPLOAD = "upload"


def stored_workflow(folder: Path, source: Path) -> Workflow:
    with closing(Cache(folder)) as cache:
        config = cache.config()
    config |= {"folder": str(folder), "cluster": None, "tls": None, "elements_in": None}
    config.pop("chain", None)
    config["analyse"] = [as_written(step) for step in config["analyse"]]
    config["select"] = {"name": "local", "runtime": "local", "config": {"source": str(source)}}
    return load_workflow(Document("the folder's config", to_json(config), folder), Overrides(), Registry())


class Reader:
    """One picture at a time: hold `turn` while reading."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.turn = folder, threading.Lock()
        self.scratch = tempfile.TemporaryDirectory(prefix="mtriage-")
        self.started: tuple[Workflow, Chain, ProcessPool] | None = None

    def start(self) -> tuple[Workflow, Chain, ProcessPool]:
        if self.started is None:
            workflow = stored_workflow(self.folder, Path(self.scratch.name))
            workflow.enter_containers()
            chain = Chain(workflow.analysers)
            self.started = workflow, chain, ProcessPool(chain.steps, 1, workflow.config.timeout)
        return self.started

    def warm_up(self) -> None:
        page = Image.new("L", (200, 200), 255)
        ImageDraw.Draw(page).line((20, 20, 180, 150), 0, 4)
        page.save(stream := io.BytesIO(), "PNG")
        with self.turn, suppress(SetupError, InputError):  # The first real picture will show the error.
            self.read(stream.getvalue())

    def results(self, folder: Path, file: SourceFile, name: str) -> list[Result]:
        _, chain, pool = self.start()
        return results_of_file(name, file, chain, pool, Cache(folder), Sampling())[0]

    @contextmanager
    def uploaded(self, content: bytes) -> Iterator[Path]:
        """The picture as a file, in a folder that is then removed with all that reading it left there."""
        with tempfile.TemporaryDirectory(dir=self.scratch.name) as scratch:
            (path := Path(scratch, UPLOAD)).write_bytes(content)
            if sniff(path) not in ("picture", "heic", "raw"):
                raise InputError("the upload is not a picture")
            yield path

    def candidates(self, content: bytes) -> list[MarkRecord]:
        """Every mark that the chain sees in the picture, however weak."""
        with self.uploaded(content) as path:
            result = self.results(path.parent, SourceFile(path, UPLOAD), UPLOAD)[0]
            if result["status"] != "ok" or "content" not in result:
                return []
            with closing(Cache(path.parent)) as cache:
                return [*all_marks(result), *cache.picture(result["id"]).weak]

    def capture(self, name: str) -> SourceFile:
        for file in captures(self.folder):
            if file.source == name:
                return file
        raise NoSuchElement(f"there is no capture {name}")

    def describe(self, file: SourceFile, facts: dict[str, Any]) -> Result:
        return self.results(self.folder, describe_capture(file, facts), file.source)[0]

    def read(self, content: bytes, keep: dict[str, Any] | None = None, preview: bool = False) -> Result:
        """With `keep`, its provenance, a picture that is read joins the archive, once. No other stays.

        With `preview`, the result of one that is not kept holds its preview as a data URL.
        """
        with self.uploaded(content) as path:
            if keep is None:
                result = self.results(path.parent, SourceFile(path, UPLOAD), UPLOAD)[0]
                if preview and "preview" in result:
                    encoded = base64.b64encode((path.parent / result["preview"]).read_bytes())
                    result["preview"] = f"data:image/jpeg;base64,{encoded.decode()}"
                return result
            if problem := why_incomplete(path):
                raise InputError(problem)
        if known := kept_already(self.folder, content):
            return self.describe(known, keep)
        file, kept = keep_capture(self.folder, content, keep), False
        try:
            result = self.results(self.folder, file, file.source)[0]
            kept = result["status"] != "failed"
        finally:
            if not kept:  # Whoever sent it is told so, and it would fail every later run.
                self.discard(file)
        return result

    def discard(self, file: SourceFile) -> None:
        """Removes a capture, with its result and its preview."""
        discard_capture(file)
        with closing(Cache(self.folder)) as cache:
            cache.run = cache.latest_run() + 1
            cache.sweep(CAPTURES, [file.source], lambda path: False)
            cache.commit()

    def close(self) -> None:
        with self.turn:
            if self.started:
                workflow, _, pool = self.started
                pool.close()
                workflow.close()
            self.scratch.cleanup()
