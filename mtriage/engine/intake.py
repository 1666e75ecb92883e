"""Turns what a selector yields into jobs. For a selector that keeps, by way of a safe copy."""

import errno
import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from mtriage.config.elements_in import StoredFile
from mtriage.config.workflow import Workflow
from mtriage.engine.chain import Chain
from mtriage.engine.jobs import Job, id_of
from mtriage.errors import InputError, SourceError, describe
from mtriage.files import stamp_of
from mtriage.media import decode
from mtriage.model.layout import PRIVATE_FOLDER
from mtriage.plugins.code import key_of
from mtriage.plugins.element import Place, Sampling, SourceFile
from mtriage.store.cache import Cache
from mtriage.store.captures import captures
from mtriage.store.corrections import Corrections
from mtriage.store.originals import Original, Originals
from mtriage.text import all_readable, readable

LOOK_AHEAD = 10_000


def selection(workflow: Workflow) -> Iterator[SourceFile]:
    """What the selector yields, less the output of this very run."""
    selector = workflow.selector
    names = "previews", PRIVATE_FOLDER, *(analyser.derived for analyser in workflow.analysers)
    outputs = tuple(f"{selector.folder / name}{os.sep}" for name in names)
    try:
        for file in selector.select():
            if not str(file.path).startswith(outputs):
                file.provenance = all_readable(file.provenance)
                yield file
    except Exception as error:
        raise SourceError(f"{selector.name}: {describe(error)}") from error


def identify(path: Path, cache: Cache) -> tuple[str, os.stat_result]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    return cache.digest(path, status), status


def has_moved_on(file: SourceFile, seen: str) -> bool:
    """Whether a file has been renamed or written to since it was `seen`, which starts with its stamp."""
    try:
        return not seen.startswith(stamp_of(file.path.stat()))
    except FileNotFoundError:
        return not file.path.is_symlink()
    except OSError:
        return False


def job_for(name: str, file: SourceFile, route: tuple[int, ...], sampling: Sampling, cache: Cache) -> Job:
    job = Job(
        name, Place(name, readable(file.source), file.path, sampling, provenance=file.provenance), route
    )
    job.problem, job.companion, job.group = file.problem, file.companion, file.group and readable(file.group)
    try:
        if not job.problem:
            job.content, status = identify(file.path, cache)
            job.key, job.stamp = (
                key_of(job.content, f"{float(sampling.rate or 0)} {sampling.every}"),
                stamp_of(status),
            )
            job.day = (
                file.provenance.get("captured", "")[:10] or date.fromtimestamp(status.st_mtime).isoformat()
            )
    except OSError as error:
        job.problem = f"it cannot be read: {error.strerror}"
    return job


class Intake:
    """One for a whole run. After its first pass it yields only what has changed."""

    def __init__(self, workflow: Workflow, chain: Chain, cache: Cache) -> None:
        self.workflow, self.selector, self.cache = workflow, workflow.selector, cache
        self.route, self.sampling, self.compares = chain.route(0), workflow.sampling, bool(chain.comparing)
        self.originals = Originals(cache.folder) if self.selector.keeps else None
        self.group = self.selector.group
        self.stamps: dict[str, str] = {}
        self.touched: set[str] | None = None
        """The files whose results this pass may have changed; None, for all, in the first pass."""
        self.kept: list[SourceFile] = []
        self.total: int | None = None

    def close(self) -> None:
        if self.originals:
            self.originals.close()

    def jobs(self) -> Iterator[Job]:
        present: dict[str, str] = {}
        selected: Iterable[SourceFile] = selection(self.workflow)
        if self.compares and self.touched is not None:  # Any change may alter the verdict on any file.
            selected = list(selected)
            if sum(self.has_changed(file, present) for file in selected) or len(present) < len(self.stamps):
                self.stamps, self.touched = {}, None
        files = (file for file in selected if self.has_changed(file, present))
        if self.originals:
            jobs = self.keep(self.originals, files, present)
        else:
            jobs = (
                self.job(file.id if isinstance(file, StoredFile) else id_of(file.source), file)
                for file in self.counted(files)
            )
        for job in jobs:
            self.touch(job.file)
            if not self.workflow.config.elements_in:
                facts = all_readable(
                    [job.place.source, job.place.provenance, job.problem, job.companion, job.group]
                )
                self.cache.keep_selected(self.selector.name, job.file, job.place.path, facts)
            yield job
        if self.touched is None:
            yield from (
                self.job(file.source, file, is_selected=False) for file in captures(self.cache.folder)
            )
        for source in self.stamps.keys() - present.keys():
            # A kept file's results stay. A row for a file that could not be kept goes with it.
            self.touch(f"{id_of(source)}~0" if self.selector.keeps else id_of(source))
        self.stamps = present

    def settle(self) -> None:
        """The results of the pass are stored."""
        self.touched, self.kept = set(), []

    def counted(self, files: Iterator[SourceFile]) -> Iterator[SourceFile]:
        """Read ahead, within bounds, so that there is a total to tell the time left by."""
        ahead: deque[SourceFile] = deque()
        self.total = None
        for count, file in enumerate(files, start=1):  # noqa: B007
            ahead.append(file)
            if len(ahead) > LOOK_AHEAD:
                yield ahead.popleft()
        self.total = count if ahead else 0
        while ahead:
            yield ahead.popleft()

    def touch(self, file: str) -> None:
        if self.touched is not None:
            self.touched.add(file)

    def has_changed(self, file: SourceFile, present: dict[str, str]) -> bool:
        if not (self.selector.watching or self.selector.keeps):
            return True
        try:
            present[file.source] = file.problem or f"{stamp_of(file.path.stat())} {file.companion}"
        except OSError as error:
            present[file.source] = describe(error)
        if facts := self.facts_about(file):
            present[file.source] += repr(facts)
        return self.stamps.get(file.source) != present[file.source]

    def facts_about(self, file: SourceFile) -> dict[str, Any]:
        try:
            facts: dict[str, Any] = all_readable(self.selector.facts_about(file.source))
        except Exception as error:
            raise SourceError(f"{self.selector.name}: {describe(error)}") from error
        return facts

    def job(self, name: str, file: SourceFile, is_selected: bool = True) -> Job:
        file.group = file.group or self.group
        if is_selected and (facts := self.facts_about(file)):
            file = replace(file, provenance=file.provenance | facts)
        return job_for(name, file, self.route, self.sampling, self.cache)

    def keep(
        self, originals: Originals, files: Iterator[SourceFile], present: dict[str, str]
    ) -> Iterator[Job]:
        """Copy what is new, and work from the copies."""
        offered, started = list(files), set()
        earlier: Iterable[Original] = originals if self.touched is None else []
        self.total = len(offered) + sum(old.source not in present for old in earlier)
        sources = {readable(source) for source in present} if offered else set()

        def job(original: Original) -> Job:
            started.add(original.id)
            copy = SourceFile(originals.path(original.copy), original.source, original.provenance)
            copy.companion = original.companion
            return self.job(original.id, copy)

        for file in offered:
            try:
                if file.problem:
                    raise InputError(file.problem)
                original = self.take(originals, file, sources)
            except (InputError, OSError) as error:
                if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                if self.selector.watching and not file.problem and has_moved_on(file, present[file.source]):
                    continue  # The next pass finds it as it is then.
                file.problem = error.strerror if isinstance(error, OSError) else str(error)
                yield self.job(f"{id_of(file.source)}~0", file)
                continue
            self.touch(f"{id_of(file.source)}~0")
            self.kept.append(file)
            if original.id not in started:
                yield job(original)
        yield from (job(original) for original in earlier if original.id not in started)

    def take(self, originals: Originals, file: SourceFile, sources: set[str]) -> Original:
        source, digest = readable(file.source), identify(file.path, self.cache)[0]
        alike = originals.with_content(digest)
        known = [old for old in alike if old.source == source or self.selector.keeps == "contents"]
        if known:
            copy = originals.path(known[0].copy)
            if not copy.exists() or identify(copy, self.cache)[0] != digest:
                originals.copy(file.path, known[0].copy, digest)
            if file.companion and known[0].source == source and not known[0].companion:
                originals.set_companion(known[0], file.companion)
            return known[0]
        renamed = [old for old in alike if old.source not in sources][:1]
        last = originals.named(source)[-1:]
        grown = [old for old in last if decode.extends(file.path, originals.path(old.copy))]
        for old in grown:
            Corrections(self.cache.folder).carry_over(old.digest, digest)
        original = Original("", source, digest, "", file.provenance, file.companion)
        originals.add(id_of(file.source), file.path, original, renamed + grown)
        for old in renamed + grown:
            self.touch(old.id)
        return original
