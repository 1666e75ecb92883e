"""Writes a folder's results.jsonl, its analysers' closing files and its report."""

import errno
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from filelock import FileLock
from pydantic_core import from_json

from mtriage.archive.archive import Archive
from mtriage.errors import describe
from mtriage.files import encoded, portable, replacing, write_lines
from mtriage.model.layout import PRIVATE_FOLDER
from mtriage.model.results import Result
from mtriage.plugins.base import Analyser
from mtriage.plugins.batch import Batch, Overview
from mtriage.plugins.deadline import Deadline
from mtriage.report.page import report_of
from mtriage.store.cache import Cache
from mtriage.store.ledger import FRAMEWORK, REPORT, RESULTS, Ledger
from mtriage.text import readable

RETRY_SECONDS = 3
"""How soon a watch or a server tries again to write a file that another program holds."""
ANSWERS: WeakKeyDictionary[Analyser, dict[object, Any]] = WeakKeyDictionary()
"""What each analyser's last `Batch.map` gave, by the function and the result's version."""


class Published(NamedTuple):
    problems: list[str]
    held: bool
    """Whether a file is out of date because another program has it open."""


@contextmanager
def ledger_of(cache: Cache) -> Iterator[Ledger]:
    """A run and a server may both write the outputs, so they take turns."""
    with FileLock(cache.folder / PRIVATE_FOLDER / "outputs.lock"):
        yield Ledger(cache.folder, cache.config()["analyse"])


def write_derived(archive: Archive, files: dict[str, str]) -> None:
    """Write what has changed, and remove what the last batch had and this one has not."""
    record = archive.folder / PRIVATE_FOLDER / "derived.json"
    earlier = json.loads(record.read_bytes()) if record.exists() else []
    spared = [relative for relative in earlier if archive.is_spared(relative)]
    for relative in set(earlier) - {*files, *spared}:
        archive.cache.published.withdraw(relative)
    if files or earlier:
        write_lines(record, [json.dumps([*files, *spared])])
    for relative, text in files.items():
        path = archive.folder / relative
        if not path.exists() or path.read_bytes() != text.encode():
            with replacing(path, durable=False) as file:
                file.write(text.encode())


def finish(
    analyser: Analyser, archive: Archive, ledger: Ledger, deadline: Deadline
) -> tuple[Batch, Overview]:
    """The time limit starts again at each result that is new to the analyser, so a large archive fits."""
    furthest = 0

    def timed(items: Iterable[Any]) -> Iterator[Any]:
        nonlocal furthest
        for number, item in enumerate(items, start=1):
            if number > furthest:
                furthest = number
                deadline.restart()
            yield item

    def mapped(function: Callable[[Result], Any]) -> Iterator[Any]:
        earlier, answers = ANSWERS.get(analyser, {}), dict[object, Any]()
        for _, row in timed(own.rows()):
            if (key := (function, own.version(row))) in earlier:
                answers[key] = earlier[key]
            elif line := own.form_of(row, "result"):
                answers[key] = function(from_json(line))
            else:
                continue
            yield answers[key]
        ANSWERS[analyser] = answers

    with closing(Archive(archive.folder, archive.analysers)) as own:  # A connection serves one thread.
        writer = partial(ledger.write, analyser.derived)
        batch = Batch(lambda: timed(own.results()), archive.folder, writer=writer, mapper=mapped)
        return batch, analyser.finish(batch) or Overview()


def write_report(archive: Archive, ledger: Ledger, overview: Overview, files: list[str]) -> None:
    cards = ((row.id, card) for card, row in archive.column("card"))
    results = ((row.id, packed, archive.path_of(row)) for packed, row in archive.column("packed"))
    ledger.write(
        FRAMEWORK, REPORT, report_of(archive.folder, cards, results, overview, archive.labels, files)
    )


def revision_of(archive: Archive) -> str:
    """What changes whenever the outputs should."""
    versions = b"".join(archive.version(row) for _, row in archive.rows())
    return hashlib.sha256(versions).hexdigest()


def is_published(archive: Archive) -> bool:
    with ledger_of(archive.cache) as ledger:
        is_whole = all((archive.folder / name).exists() for name in ledger.files)
        return is_whole and ledger.revision == revision_of(archive)


def publish(archive: Archive, debug: bool = False) -> Published:
    overview = Overview()
    derived: dict[str, str] = {}
    steps = {step["derived"] for step in archive.config["analyse"]}
    finished: set[str] = set()
    with ledger_of(archive.cache) as ledger:
        revision = revision_of(archive)
        ledger.settle("")
        ledger.write(FRAMEWORK, RESULTS, encoded(archive.lines()))
        archive.memo.save()
        for analyser in filter(None, archive.analysers):
            if type(analyser).finish is Analyser.finish:
                finished.add(analyser.derived)
                continue
            deadline = Deadline(None if debug else archive.config.get("timeout"))
            try:
                batch, said = deadline.call(partial(finish, analyser, archive, ledger, deadline))
                derived |= {
                    portable(f"{analyser.derived}/{n}"): readable(t) for n, t in batch.derived.items()
                }
                overview.paragraphs += said.paragraphs
                overview.drawings |= said.drawings
                finished.add(analyser.derived)
            except Exception as error:
                ledger.abandon(analyser.derived)
                if debug or (isinstance(error, OSError) and error.errno == errno.ENOSPC):
                    raise
                ledger.problems.append(f"{analyser.name} could not finish the batch: {describe(error)}")
        write_derived(archive, derived)
        adds_only = "elements_in" in archive.config

        def is_settled(owner: str) -> bool:
            return owner in finished or not (adds_only or owner in steps)

        write_report(archive, ledger, overview, [*ledger.files_of_steps(is_settled), *derived])
        ledger.withdraw(is_settled)
        if not ledger.problems:
            ledger.settle(revision)
    return Published(ledger.problems, ledger.held)
