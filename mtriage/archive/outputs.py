"""Writes a folder's results.jsonl, its analysers' closing files and its report."""

import errno

from filelock import FileLock

from mtriage.archive.archive import Archive
from mtriage.errors import describe
from mtriage.plugins.batch import Batch, Overview
from mtriage.report.page import write_report
from mtriage.store.database import PRIVATE_FOLDER
from mtriage.store.files import write_lines


def publish(archive: Archive, debug: bool = False) -> list[str]:
    """Returns what went wrong. A run and a server may both do this, so they take turns."""
    folder, overview, problems = archive.folder, Overview(), []
    with FileLock(folder / PRIVATE_FOLDER / "outputs.lock"):
        write_lines(folder / "results.jsonl", archive.lines())
        for analyser in archive.analysers:
            try:
                finished = analyser.finish(Batch(archive.results, folder)) or Overview()
                overview.paragraphs += finished.paragraphs
                overview.drawings |= finished.drawings
            except Exception as error:
                if debug or (isinstance(error, OSError) and error.errno == errno.ENOSPC):
                    raise
                problems.append(f"{analyser.name} could not finish the batch: {describe(error)}")
        write_report(folder, ((entry.result, entry.day) for entry in archive.entries()), overview)
    return problems
