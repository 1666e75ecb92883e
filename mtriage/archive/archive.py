"""The results of a folder, with people's corrections applied."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic_core import from_json

from mtriage.errors import SetupError
from mtriage.files import portable
from mtriage.model.results import Result
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.pack import Pack
from mtriage.store.abridged import card_of, gist_of
from mtriage.store.cache import CACHE, Cache
from mtriage.store.corrections import Correction, Corrections

if TYPE_CHECKING:  # Plugins load numpy and OpenCV, which would double the time of a search.
    from mtriage.plugins.base import Analyser

Stored = TypeVar("Stored")


class Entry(NamedTuple):
    result: Result
    stored_path: bytes

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.stored_path))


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
        from mtriage.archive.summing import summing_analysers

        return summing_analysers(self.config["analyse"])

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
        if correction.is_empty or result["status"] != "ok":
            return result
        correction = correction.fitted(result["width"], result["height"])
        result = result | {"detections": correction.applied_to(result["detections"]), "summary": []}
        if summed_up:
            from mtriage.archive.summing import summary_of

            result["summary"] = summary_of(result, path, self.summarisers)
        return result | {"corrected": True, "complete": correction.complete}

    def entries(self, summed_up: bool = True) -> Iterator[Entry]:
        corrections = self.corrections.current()
        for line, path in self.cache.rows("result, path"):
            entry = Entry(from_json(line), bytes(self.cache.located(path)) if self.cache.has_moved else path)
            if revision := corrections.get(entry.result.get("content", "")):
                entry = entry._replace(result=self.revised(entry.result, revision[1], entry.path, summed_up))
            yield entry

    def results(self) -> Iterator[Result]:
        return (entry.result for entry in self.entries())

    def stored(
        self, column: str, remake: Callable[[Result, str, Path], Stored], summed_up: bool = True
    ) -> Iterator[Stored]:
        """Each result in one of its stored forms. If corrected, that is made again, with its day and path."""
        corrections = self.corrections.current()
        for stored, content, *key in self.cache.rows(f"{column}, content, file, position"):
            if content in corrections and (row := self.cache.row(*key)):
                result, day, path = row
                yield remake(self.revised(result, corrections[content][1], path, summed_up), day, path)
            else:
                yield stored

    def lines(self) -> Iterator[str]:
        return self.stored("result", lambda result, _, __: json.dumps(result))

    def cards(self) -> Iterator[bytes]:
        return self.stored("card", lambda result, day, _: card_of(result, day))

    def gists(self) -> Iterator[str]:
        return filter(
            None, self.stored("gist", lambda result, _, path: gist_of(result, path), summed_up=False)
        )
