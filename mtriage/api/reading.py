"""`mtriage.read`: one file through a chain, in this process, with the models kept loaded."""

import os
import tempfile
import threading
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mtriage.api.configs import ConfigLike, StrPath, as_settings, document_of, warn_of
from mtriage.api.pictures import write_picture
from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.config.workflow import Workflow
from mtriage.engine.chain import Chain
from mtriage.engine.jobs import id_of
from mtriage.engine.pool import InProcess
from mtriage.engine.single import results_of_file
from mtriage.errors import InputError, SetupError
from mtriage.model.results import Result
from mtriage.plugins.element import SourceFile
from mtriage.plugins.registry import Registry
from mtriage.store.cache import Cache

Picture = StrPath | np.ndarray | Image.Image
IN_MEMORY = "image"
"""The id of a picture that is given as an array or a Pillow image."""
MOST_CHAINS = 4
"""How many different chains keep their models loaded."""


def with_contents(result: Result, folder: Path) -> dict[str, Any]:
    """The result with the content of each of its files, by name, since `folder` is about to be removed."""
    contents = {Path(file).name: (folder / file).read_bytes() for file in result.get("files", [])}
    return {**result, "files": contents}


class Session:
    """What stays loaded between calls. Hold `lock` to use it, since the decoders are not thread-safe."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.executors: dict[tuple[bytes, ...], InProcess] = {}

    @cached_property
    def registry(self) -> Registry:
        return Registry()

    @cached_property
    def default(self) -> tuple[Workflow, Chain]:
        return self.load(None, [])

    def load(self, config: ConfigLike | None, settings: list[str]) -> tuple[Workflow, Chain]:
        """Only the config's analysers count. Its selector and its folder are replaced, and never used."""
        if config is None:
            starter = files("mtriage.cli").joinpath("config.yml").read_bytes()
            document = Document("the default config", starter, Path.cwd())
        else:
            document = document_of(config)
        document.value |= {
            "folder": str(Path(__file__).parent),
            "select": {"name": "local", "runtime": "local", "config": {"source": __file__}},
            "elements_in": None,
            "cluster": None,
        }
        with closing(load_workflow(document, Overrides(settings=settings), self.registry)) as workflow:
            if workflow.proxies:
                raise SetupError("mtriage.read runs no step in a container; use mtriage.run for this config")
            return workflow, Chain(workflow.analysers)

    def executor(self, chain: Chain) -> InProcess:
        """Chains share their loaded models if their steps have the same options, code and weights."""
        key = tuple(step.signature for step in chain.steps)
        is_loaded = key in self.executors
        self.executors[key] = self.executors.pop(key) if is_loaded else InProcess(chain.steps, debug=False)
        if len(self.executors) > MOST_CHAINS:
            del self.executors[next(iter(self.executors))]
        return self.executors[key]


SESSIONS: dict[int, Session] = {}
"""By process id, because a forked child has neither its parent's threads nor a usable copy of its lock."""


def source_file(picture: Picture, scratch: Path) -> SourceFile:
    if isinstance(picture, np.ndarray | Image.Image):
        try:
            write_picture(picture, scratch / IN_MEMORY)
        except InputError as error:
            raise InputError(f"{IN_MEMORY}: {error}") from error
        return SourceFile(scratch / IN_MEMORY, IN_MEMORY)
    if not isinstance(picture, str | os.PathLike):
        raise TypeError(f"expected a path, a NumPy array or a Pillow image, got {type(picture).__name__}")
    path = Path(picture).expanduser()
    if path.resolve(strict=True).is_dir():
        raise InputError(f"{path} is a folder; read its files one by one, or use mtriage.run")
    return SourceFile(path.absolute(), path.name)


def is_unread(result: Result) -> bool:
    return result["status"] == "failed" or (result["status"] == "skipped" and "width" not in result)


def read(
    picture: Picture, config: ConfigLike | None = None, *, settings: Mapping[str, object] | None = None
) -> list[dict[str, Any]]:
    """Read one picture, document or video. Returns a result for each page or chosen frame.

    An array is grey (h, w), RGB (h, w, 3) or RGBA (h, w, 4). The chain is the one that `mtriage init` writes,
    or else that of `config`. `settings` changes options as `--set` does: {"yolo.confidence": 0.2}.

    Each result is like a line of results.jsonl, but has no `preview`, and its `files` map names to bytes.
    Raises InputError if nothing in the file can be read, and SetupError if the chain cannot run.
    """
    session = SESSIONS.setdefault(os.getpid(), Session())
    with tempfile.TemporaryDirectory(prefix="mtriage-") as scratch, session.lock:
        folder = Path(scratch)
        file = source_file(picture, folder)
        is_default = config is None and not settings
        workflow, chain = session.default if is_default else session.load(config, as_settings(settings))
        with closing(session.executor(chain)) as executor:
            results, notes = results_of_file(
                id_of(file.source), file, chain, executor, Cache(folder, in_memory=True), workflow.sampling
            )
        if results and all(map(is_unread, results)):
            name = picture if isinstance(picture, str | os.PathLike) else IN_MEMORY
            raise InputError(f"{name}: {results[0]['reason']}")
        warn_of(workflow.notes + notes)
        for result in results:
            result.pop("preview", None)
        return [with_contents(result, folder) if "files" in result else dict(result) for result in results]
