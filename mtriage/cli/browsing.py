"""What `mtriage search` and `mtriage export` do and show."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mtriage.archive.archive import Archive
from mtriage.cli.console import counted, say, table, warn
from mtriage.errors import SetupError
from mtriage.model.results import Result


def show_matches(folder: Path, query: str, as_json: bool) -> None:
    from mtriage.archive.search import search

    with closing(Archive(folder)) as archive:
        matches, notes = search(archive, query)
    for note in notes:
        warn(f"Note: {note}")
    if as_json:
        print(json.dumps(matches, default=str))
        return
    if matches:
        rows = [
            (
                f"{m['score']:.2f}",
                m["id"],
                ", ".join(m["tasks"]).replace("_", " ") + " (corrected)" * m["corrected"],
                m["path"],
            )
            for m in matches
        ]
        table(("Score", "Overlay", "Tasks", "File"), rows)
    say(f"{len(matches):,} found")


def export_archive(folder: Path, kind: str, output: Path, only_complete: bool) -> int:
    with closing(Archive(folder)) as archive:

        def results() -> Iterator[Result]:
            return (result for result in archive.results() if result.get("complete") or not only_complete)

        problems = []
        if only_complete and next(results(), None) is None:
            raise SetupError(f"no overlay in {folder} is marked complete; do that in `mtriage serve`")
        if kind in ("csv", "pdf") and output.exists():
            raise SetupError(f"{output} exists already; name a new file")
        if kind == "csv":
            from mtriage.archive.spreadsheet import write_csv

            write_csv(output, results)
        elif kind == "pdf":
            from mtriage.archive.handout import write_handout

            write_handout(output, folder, results())
        else:
            from mtriage.archive.samples import Samples
            from mtriage.datasets.writers import write_dataset

            samples = Samples(archive, only_complete)
            write_dataset(kind, output, samples.labels, counted(samples, samples.count))
            problems = samples.problems
            for name in samples.incomplete:
                warn(f"Note: the kind {name} is left out, because not every overlay is complete for it")
    for problem in problems:
        warn(f"Left out: {problem}")
    say(f"Wrote {output}")
    return int(bool(problems))
