"""What runs in a container: answers the host's calls by calling the plugin."""

import json
import os
import select
import sys
import tempfile
import threading
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import ValidationError
from pydantic_core import from_json

from mtriage.containers import wire
from mtriage.containers.wire import Block, Description, Message
from mtriage.errors import SetupError, Skip, describe
from mtriage.media.ink import Pixels
from mtriage.plugins.base import Analyser, Plugin, Selector, start_analyser, verdicts_of
from mtriage.plugins.batch import Batch
from mtriage.plugins.element import Element, SourceFile, View
from mtriage.plugins.findings import as_findings
from mtriage.plugins.options import holds_a_path
from mtriage.plugins.registry import Registry, from_source, options_of

FILES_A_CALL = 2000

Request = dict[str, Any]
Answer = tuple[Any, list[Block]]


class Guest:
    def __init__(self) -> None:
        self.registry: Registry | None = None
        self.plugins: dict[str, Any] = {}
        self.started: set[Analyser] = set()
        self.selections: dict[Selector, Iterator[SourceFile]] = {}
        self.pictures: list[Pixels] = []

    def find(self, request: Request) -> type[Plugin]:
        kind: Any = Selector if request["kind"] == "selector" else Analyser
        if request["text"] is not None:
            return from_source(Path(request["name"]), request["text"].encode(), kind)
        self.registry = self.registry or Registry()
        return self.registry.find(request["name"], kind)

    def plugin(self, request: Request) -> Any:
        key = json.dumps([request[part] for part in ("kind", "name", "options")])
        if key not in self.plugins:
            kind = self.find(request)
            plugin = kind(options_of(kind).model_validate(request["options"]))
            plugin.device = request["device"]
            if isinstance(plugin, Selector):
                plugin.folder = Path(request["folder"])
            self.plugins[key] = plugin
        return self.plugins[key]

    def describe(self, request: Request, blocks: list[bytes]) -> Answer:
        kind = self.find(request)
        options: Any = {}
        for name, field in options_of(kind).model_fields.items():
            origin = getattr(field.annotation, "__origin__", field.annotation)
            sort = "path" if holds_a_path(field) else {str: "text", list: "list"}.get(origin, "other")  # type: ignore[arg-type]
            options[name] = sort, field.is_required()
        declared = {name: getattr(kind, name) for name in Description.model_fields if hasattr(kind, name)}
        finishes = issubclass(kind, Analyser) and kind.finish is not Analyser.finish
        return Description(**declared | {"options": options, "finishes": finishes}), []

    def check(self, request: Request, blocks: list[bytes]) -> Answer:
        try:
            plugin = self.plugin(request)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise SetupError(f"{'.'.join(map(str, error['loc']))}: {error['msg']}") from invalid
        answer = {"notes": plugin.check(), "writes": plugin.writes()}
        own = (
            {"sampling": plugin.sampling, "group": plugin.group}
            if isinstance(plugin, Selector)
            else {"fingerprint": plugin.fingerprint(), "labels": plugin.label_set()}
            | {name: getattr(plugin, name) for name in ("needs", "gives", "sampling", "compares")}
        )
        return answer | own, []

    def analyse(self, request: Request, blocks: list[bytes]) -> Answer:
        analyser = self.plugin(request)
        if analyser not in self.started:
            start_analyser(analyser)
            self.started.add(analyser)
        # A picture comes as its shape and a block, or as its place among those of the last call.
        sent = iter(blocks)
        self.pictures = [
            self.pictures[spec] if isinstance(spec, int) else wire.picture_of(next(sent), spec)
            for spec in request["pictures"]
        ]
        view = (
            View(self.pictures[-1], self.pictures[0], np.array(request["transform"]))
            if self.pictures
            else None
        )
        element = Element(wire.place_from_json(request["place"]), request["state"], view)
        try:
            findings = as_findings(analyser.analyse(element))
        except Skip as reason:
            return {"skip": str(reason), "used": element.used}, []
        answer = findings.model_dump(
            exclude={"image", "transform", "files", "children"}, exclude_defaults=True
        )
        answer |= {"used": element.used, "files": list(findings.files), "children": list(findings.children)}
        out: list[Block] = [*findings.files.values(), *findings.children.values()]
        if findings.image is not None:
            out.append(wire.block_of(findings.image))
            self.pictures.append(wire.picture_of(bytes(out[-1]), findings.image.shape))
            answer["image"] = findings.image.shape
            answer["transform"] = None if findings.transform is None else findings.transform.tolist()
        return answer, out

    def compare(self, request: Request, blocks: list[bytes]) -> Answer:
        group = [Element(wire.place_from_json(place), state, None) for place, state in request["group"]]
        return verdicts_of(self.plugin(request), group), []

    def finish(self, request: Request, blocks: list[bytes]) -> Answer:
        def results() -> Iterator[Any]:
            with Path(request["folder"], "results.jsonl").open("rb") as lines:
                yield from map(from_json, lines)

        with tempfile.TemporaryDirectory() as scratch:
            overview = self.plugin(request).finish(batch := Batch(results, Path(scratch)))
            written = [path for path in Path(scratch).iterdir() if path.is_file()]
            answer = {"overview": overview, "derived": batch.derived, "files": [p.name for p in written]}
            return answer, [path.read_bytes() for path in written]

    def select(self, request: Request, blocks: list[bytes]) -> Answer:
        selector = self.plugin(request)
        selector.watching, selector.rehearsing = request["mode"]
        if request["afresh"]:
            self.selections[selector] = iter(selector.select())
        files = list(islice(self.selections[selector], FILES_A_CALL))
        for file in files:
            file.provenance = file.provenance | selector.facts_about(file.source)
        return [wire.file_as_json(file) for file in files], []

    def stored(self, request: Request, blocks: list[bytes]) -> Answer:
        self.plugin(request).stored([wire.file_from_json(file) for file in request["files"]])
        return None, []

    def notes(self, request: Request, blocks: list[bytes]) -> Answer:
        return self.plugin(request).notes(), []


def serve() -> None:
    # The messages get streams of their own, so that a plugin may print.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    cv2.setNumThreads(int(os.environ["OMP_NUM_THREADS"]))

    def read(size: int) -> bytes:
        if len(data := incoming.read(size)) < size:
            sys.exit(0)
        return data

    guest = Guest()
    while True:
        request, blocks = wire.decode(read)
        try:
            body, out = getattr(guest, request.body["call"])(request.body, blocks)
            parts = wire.encode(Message(body=body), out)
        except (Exception, SystemExit) as error:
            parts = wire.encode(
                Message(error=("setup" if isinstance(error, SetupError) else "failure", describe(error)))
            )
        outgoing.writelines(parts)
        outgoing.flush()


def main() -> None:
    """The first process only watches, so that the container ends with its host even if a plugin hangs."""
    if not (child := os.fork()):
        serve()

    def end_with_host() -> None:
        hang_up = select.poll()
        hang_up.register(0, select.POLLHUP)
        hang_up.poll()
        os._exit(0)

    threading.Thread(target=end_with_host, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(
        "killed, as when it runs out of memory" if code == -9 else f"exit status {code}",
        file=sys.stderr,
        flush=True,
    )
    os._exit(1)


if __name__ == "__main__":
    main()
