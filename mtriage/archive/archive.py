"""The results of a folder, with people's corrections applied."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import from_json

from mtriage.errors import SetupError
from mtriage.files import portable
from mtriage.model.chain import ChainRecord
from mtriage.model.corrections import Correction
from mtriage.model.labels import LabelSet
from mtriage.model.layout import PREVIEWS
from mtriage.model.results import Result
from mtriage.store.cache import CACHE, STORED, Cache, Stored
from mtriage.store.cards import for_report
from mtriage.store.corrections import Corrections
from mtriage.store.projections import for_search
from mtriage.store.revised import Forms, Revised

if TYPE_CHECKING:  # Plugins load numpy and OpenCV, which would double the time of a search.
    from collections.abc import Sequence

    from mtriage.plugins.base import Analyser

KEYS = "path, content, id, file, position"


class Entry(NamedTuple):
    result: Result
    stored_path: bytes

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.stored_path))


class Archive:
    """Without `analysers`, those of the folder's last run are loaded when they are needed."""

    def __init__(self, folder: Path, analysers: Sequence[Analyser | None] | None = None) -> None:
        if not (folder / CACHE).exists():
            raise SetupError(f"{folder} holds no results; name the `folder` of a config that has been run")
        self.folder, self.cache, self.corrections = folder, Cache(folder), Corrections(folder)
        self.memo = Revised(folder)
        self.selection: Container[str] | None = None
        """If it is set, the archive seems to hold only the results with these ids."""
        if analysers is not None:
            self.analysers = analysers

    def close(self) -> None:
        self.cache.close()
        self.memo.close()

    @cached_property
    def analysers(self) -> Sequence[Analyser | None]:
        """One for each step, or None where it cannot be loaded here."""
        from mtriage.archive.analysers import stored_analysers

        return stored_analysers(self.config["analyse"])

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.cache.config()

    def is_spared(self, relative: str) -> bool:
        """Whether a file that this chain did not make stays: a run with `elements_in` only adds steps."""
        own = f"{PREVIEWS}/", *(f"{portable(step['derived'])}/" for step in self.config["analyse"])
        return "elements_in" in self.config and not relative.startswith(own)

    @cached_property
    def labels(self) -> LabelSet:
        """What the steps of the last run declared."""
        if "chain" in self.config:
            return self.chain.labels
        from mtriage.archive.analysers import format_1_labels

        return format_1_labels(self.config["analyse"])

    @cached_property
    def chain(self) -> ChainRecord:
        if "chain" in self.config:
            return ChainRecord.model_validate(self.config["chain"])
        from mtriage.archive.analysers import format_1_chain

        return format_1_chain(self.analysers, self.labels)

    def revised(self, stored: Stored, correction: Correction) -> tuple[Result, bool]:
        """The result with the correction, and whether every step that should run again could."""
        if correction.is_empty or stored.result["status"] != "ok":
            return stored.result, True
        from mtriage.archive.rerun import Rerun

        rerun = Rerun(stored, self.chain, self.analysers)
        return rerun.result(correction), rerun.is_whole

    def forms(self, row: Sequence[Any], correction: str) -> Forms:
        """A corrected result, from the cache's columns in STORED and the correction's JSON."""
        signature = self.config.get("chain", {}).get("signature")
        key = hashlib.blake2b(repr((row, correction, signature)).encode(), digest_size=16).digest()
        if forms := self.memo.get(key):
            return forms
        stored = self.cache.parsed(row)
        result, is_whole = self.revised(stored, Correction.model_validate_json(correction))
        gist = for_search(result, Path(os.fsdecode(row[1])), self.labels)
        forms = Forms(json.dumps(result), gist, for_report(result, stored.day, gist))
        if is_whole:
            self.memo.new[key] = forms
        return forms

    def column(self, name: str) -> Iterator[tuple[Any, bytes]]:
        """Each result in one of its Forms, with corrections; and the stored path of its file."""
        corrections = self.corrections.newest()
        for value, path, content, own, file, position in self.cache.rows(f"{name}, {KEYS}"):
            if self.selection is not None and own not in self.selection:
                continue
            if content in corrections and (row := self.cache.row(file, position, STORED)):
                value = getattr(self.forms(row, corrections[content][1]), name)
            yield value, path

    def pictures(self, names: Iterable[str]) -> list[Result]:
        """Some that were read, by their ids. Raises NoSuchElement."""
        corrections, results = self.corrections.newest(), []
        for row in map(self.cache.picture_row, names):
            result: Result = from_json(row[0])
            correction = corrections.get(result["content"])
            results.append(from_json(self.forms(row, correction[1]).result) if correction else result)
        return results

    def entries(self) -> Iterator[Entry]:
        for line, path in self.column("result"):
            yield Entry(from_json(line), bytes(self.cache.located(path)) if self.cache.has_moved else path)

    def results(self) -> Iterator[Result]:
        return (from_json(line) for line in self.lines())

    def lines(self) -> Iterator[str]:
        return (line for line, _ in self.column("result"))

    def cards(self) -> Iterator[tuple[bytes, str]]:
        """Each result as the pages show it, and where its file is."""
        for card, path in self.column("card"):
            yield card, str(self.cache.located(path)) if self.cache.has_moved else os.fsdecode(path)

    def gists(self) -> Iterator[str]:
        return (gist for gist, _ in self.column("gist") if gist)
