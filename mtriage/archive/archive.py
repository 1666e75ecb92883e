"""The results of a folder, with people's corrections applied."""

from __future__ import annotations

import hashlib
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
from mtriage.store.cache import CACHE, STORED, Cache
from mtriage.store.corrections import Corrections
from mtriage.store.revised import Revised
from mtriage.store.rows import Forms, Stored

if TYPE_CHECKING:  # Plugins load numpy and OpenCV, which would double the time of a search.
    from collections.abc import Sequence

    from mtriage.plugins.base import Analyser


class Row(NamedTuple):
    """What a result is known by in the cache."""

    correction: str
    """As JSON; empty if it has none."""
    id: str
    content: str
    file: str
    position: str
    digest: bytes
    path: bytes


KEYS = ", ".join(Row._fields[1:])


class Entry(NamedTuple):
    result: Result
    path: Path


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

    def version(self, row: Row) -> bytes:
        """What changes whenever the result or its correction does."""
        signature = self.config.get("chain", {}).get("signature")
        return hashlib.sha256(row.digest + f"{signature}{row.correction}".encode()).digest()

    def form_of(self, row: Row, form: str) -> Any:
        """One of a result's Forms, with its correction. None if a run has just removed it."""
        if not row.correction:
            return next(iter(self.cache.row(row.file, row.position, form) or ()), None)
        if (known := self.memo.get(self.version(row), form)) is not None:
            return known
        if not (columns := self.cache.row(row.file, row.position, f"digest, {STORED}")):
            return None
        stored = self.cache.parsed(columns[1:])
        result, is_whole = self.revised(stored, Correction.model_validate_json(row.correction))
        forms = Forms.of(stored._replace(result=result), self.labels)
        if is_whole:
            self.memo.new[self.version(row._replace(digest=columns[0]))] = forms
        return getattr(forms, form)

    def rows(self, column: str = "run") -> Iterator[tuple[Any, Row]]:
        """One of the cache's columns, as it is without corrections."""
        corrections = self.corrections.newest()
        for value, name, content, *keys in self.cache.rows(f"{column}, {KEYS}"):
            if self.selection is None or name in self.selection:
                yield value, Row(corrections.get(content, ""), name, content, *keys)

    def column(self, form: str) -> Iterator[tuple[Any, Row]]:
        """Each result in one of its Forms, with its correction."""
        for value, row in self.rows(form):
            yield (row.correction and self.form_of(row, form)) or value, row

    def pictures(self, names: Iterable[str]) -> list[Result]:
        """Some that were read, by their ids. Raises NoSuchElement."""
        corrections, found = self.corrections.newest(), (self.cache.picture_row(name, KEYS) for name in names)
        return [from_json(self.form_of(Row(corrections.get(keys[1], ""), *keys), "result")) for keys in found]

    def path_of(self, row: Row) -> str:
        return str(self.cache.located(row.path)) if self.cache.has_moved else os.fsdecode(row.path)

    def entries(self) -> Iterator[Entry]:
        return (Entry(from_json(line), Path(self.path_of(row))) for line, row in self.column("result"))

    def results(self) -> Iterator[Result]:
        return (from_json(line) for line in self.lines())

    def lines(self) -> Iterator[str]:
        return (line for line, _ in self.column("result"))

    def gists(self) -> Iterator[str]:
        return (gist for gist, _ in self.column("gist") if gist)
