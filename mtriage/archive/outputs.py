"""Writes a folder's results.jsonl, its analysers' closing files and its report."""

import errno
import json

from filelock import FileLock

from mtriage.archive.archive import Archive
from mtriage.errors import describe
from mtriage.plugins.batch import Batch, Overview
from mtriage.report.page import write_report
from mtriage.store.database import PRIVATE_FOLDER
from mtriage.store.files import portable, replacing, write_lines


def write_derived(archive: Archive, files: dict[str, str]) -> None:
    """Write what has changed, and remove what the last batch had and this one has not."""
    record = archive.folder / PRIVATE_FOLDER / "derived.json"
    earlier = json.loads(record.read_bytes()) if record.exists() else []
    spared = [relative for relative in earlier if archive.is_spared(relative)]
    for relative in set(earlier) - {*files, *spared}:
        archive.cache.withdraw(relative)
    if files or earlier:
        write_lines(record, [json.dumps([*files, *spared])])
    for relative, text in files.items():
        path = archive.folder / relative
        if not path.exists() or path.read_bytes() != text.encode():
            with replacing(path, durable=False) as file:
                file.write(text.encode())


def publish(archive: Archive, debug: bool = False) -> list[str]:
    """Returns what went wrong. A run and a server may both do this, so they take turns."""
    folder, overview, problems = archive.folder, Overview(), []
    derived: dict[str, str] = {}
    with FileLock(folder / PRIVATE_FOLDER / "outputs.lock"):
        write_lines(folder / "results.jsonl", archive.lines())
        for analyser in archive.analysers:
            try:
                batch = Batch(archive.results, folder)
                finished = analyser.finish(batch) or Overview()
                derived |= {portable(f"{analyser.derived}/{n}"): text for n, text in batch.derived.items()}
                overview.paragraphs += finished.paragraphs
                overview.drawings |= finished.drawings
            except Exception as error:
                if debug or (isinstance(error, OSError) and error.errno == errno.ENOSPC):
                    raise
                problems.append(f"{analyser.name} could not finish the batch: {describe(error)}")
        write_derived(archive, derived)
        write_report(folder, archive.cards(), overview)
    return problems
