"""The results of a folder, with people's corrections applied."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from mtriage.engine.jobs import public
from mtriage.errors import SetupError
from mtriage.media.boxes import as_boxes, iou
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.pack import Pack
from mtriage.plugins.base import Analyser
from mtriage.plugins.batch import Result
from mtriage.plugins.element import Element, Place
from mtriage.plugins.findings import Detection, as_findings
from mtriage.plugins.registry import Registry, from_source, options_of
from mtriage.store.cache import CACHE, Cache
from mtriage.store.corrections import Correction, Corrections
from mtriage.store.files import portable

SAME_SYMBOL, SAME_PLACE = 0.5, 0.75
"""The overlap at which a correction speaks for a detection: with the same label, and with any."""


class Entry(NamedTuple):
    result: Result
    day: str
    path_bytes: bytes

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.path_bytes))


def is_overruled(found: dict[str, Any], judged: list[Detection]) -> bool:
    overlaps = iou(as_boxes(found["box"]), as_boxes([other.box for other in judged]))[0]
    needed = [SAME_SYMBOL if other.label == found["label"] else SAME_PLACE for other in judged]
    return bool((overlaps > needed).any())


def corrected(detections: list[dict[str, Any]], correction: Correction) -> list[dict[str, Any]]:
    """What a person kept, then whatever else the model found that nobody has spoken of."""
    judged = [*correction.kept, *correction.rejected]
    others = [] if correction.complete else [found for found in detections if not is_overruled(found, judged)]
    return [
        public(found.model_dump(mode="json", exclude_defaults=True)) for found in correction.kept
    ] + others


class Archive:
    """Without `analysers`, those of the folder's last run are loaded when they are needed."""

    def __init__(self, folder: Path, analysers: list[Analyser] | None = None) -> None:
        if not (folder / CACHE).exists():
            raise SetupError(f"{folder} holds no results; name the `folder` of a config that has been run")
        self.folder, self.cache, self.corrections = folder, Cache(folder), Corrections(folder)
        if analysers is not None:
            self.analysers = analysers

    def close(self) -> None:
        self.cache.close()

    @cached_property
    def analysers(self) -> list[Analyser]:
        """Those that load here and sum up. The archive must open even if a model has been moved."""
        registry, found = Registry(), []
        kind: Any = Analyser
        for step in self.config["analyse"]:
            with suppress(SetupError, OSError, ValueError):
                file = Path(step["name"])
                plugin = (
                    from_source(file, file.read_bytes(), kind)
                    if file.suffix == ".py"
                    else registry.find(step["name"], kind)
                )
                if "summary" in plugin.gives or plugin.finish is not Analyser.finish:
                    found.append(plugin(options_of(plugin).model_validate(step["config"])))
                    found[-1].derived = step["derived"]
        return found

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.cache.config()

    def is_spared(self, relative: str) -> bool:
        """Whether a file that this chain did not make stays: a run with `elements_in` only adds steps."""
        own = "previews/", *(f"{portable(step['derived'])}/" for step in self.config["analyse"])
        return "elements_in" in self.config and not relative.startswith(own)

    @cached_property
    def summarisers(self) -> list[Analyser]:
        found = [one for one in self.analysers if "summary" in one.gives and "image" not in one.needs]
        for analyser in found:
            analyser.setup()
        return found

    @cached_property
    def pack(self) -> Pack | None:
        """The model pack that the folder was read with, if it was and the pack is still there."""
        for step in self.config["analyse"]:
            if "symbols" in step["gives"] and "model" in step["config"]:
                pack = Pack(step["config"]["model"] and Path(step["config"]["model"]))
                return pack if pack.folder.is_dir() else None
        return None

    @property
    def catalogue(self) -> Catalogue | None:
        return self.pack.catalogue if self.pack else None

    def revised(self, result: Result, correction: Correction, path: Path, summed_up: bool = True) -> Result:
        if correction == Correction() or result["status"] != "ok":
            return result
        result = result | {"detections": corrected(result["detections"], correction), "summary": []}
        element = Element(Place(result["id"], result["source"], path), result, None)
        for analyser in self.summarisers if summed_up else []:
            result["summary"] += [
                s.model_dump(exclude_none=True) for s in as_findings(analyser.analyse(element)).summary
            ]
        return result | {"corrected": True, "complete": correction.complete}

    def entries(self, summed_up: bool = True, gist: bool = False) -> Iterator[Entry]:
        corrections = self.corrections.current()
        for line, day, path in self.cache.rows("gist, day, path" if gist else "result, day, path"):
            entry = Entry(from_json(line), day, path)
            if revision := corrections.get(entry.result.get("content", "")):
                entry = entry._replace(result=self.revised(entry.result, revision[1], entry.path, summed_up))
            yield entry

    def results(self) -> Iterator[Result]:
        return (entry.result for entry in self.entries())

    def lines(self) -> Iterator[str]:
        corrections = self.corrections.current()
        for line, content, path in self.cache.rows("result, content, path"):
            if content in corrections:
                line = json.dumps(
                    self.revised(from_json(line), corrections[content][1], Path(os.fsdecode(path))),
                )
            yield line
