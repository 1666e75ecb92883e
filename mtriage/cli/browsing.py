"""What `mtriage search` and `mtriage export` do and show."""

import json
from contextlib import closing
from itertools import chain
from pathlib import Path

from mtriage.archive.archive import Archive
from mtriage.archive.search import Match, search
from mtriage.cli.console import counted, say, table, warn
from mtriage.errors import SetupError

AS_FILES = "csv", "pdf", "geojson", "kmz"


def matches_of(archive: Archive, query: str) -> list[Match]:
    matches, notes = search(archive, query)
    for note in notes:
        warn(f"Note: {note}")
    return matches


def show_matches(folder: Path, query: str, as_json: bool) -> None:
    with closing(Archive(folder)) as archive:
        matches = matches_of(archive, query)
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


def select(archive: Archive, query: str | None, only_complete: bool) -> None:
    if query is not None:
        archive.selection = {match["id"] for match in matches_of(archive, query)}
        if not archive.selection:
            raise SetupError(f"no overlay in {archive.folder} matches {query}")
    if only_complete:
        archive.selection = {result["id"] for result in archive.results() if result.get("complete")}
        if not archive.selection:
            which = f"in {archive.folder}" if query is None else "that matches"
            raise SetupError(f"no overlay {which} is marked complete; do that in `mtriage serve`")


def export_places(archive: Archive, kind: str, output: Path) -> list[str]:
    """Returns what was left out, and why."""
    from mtriage.plans.gis.features import on_the_earth
    from mtriage.plans.gis.geojson import write_geojson
    from mtriage.plans.gis.kmz import write_kmz

    problems: list[str] = []
    overlays = on_the_earth(archive.entries(), problems)
    if (first := next(overlays, None)) is None:
        for problem in problems:
            warn(f"Left out: {problem}")
        raise SetupError("no overlay is placed in a known square, so there is nothing to write")
    if kind == "kmz":
        write_kmz(output, chain([first], overlays), archive.labels, problems)
    else:
        write_geojson(output, chain([first], overlays), archive.labels)
    return problems


def export_archive(
    folder: Path, kind: str, output: Path, only_complete: bool, query: str | None = None
) -> int:
    with closing(Archive(folder)) as archive:
        select(archive, query, only_complete)
        if kind in AS_FILES and output.exists():
            raise SetupError(f"{output} exists already; name a new file")
        problems = []
        if kind == "csv":
            from mtriage.archive.spreadsheet import write_csv

            write_csv(output, archive.results)
        elif kind == "pdf":
            from mtriage.archive.handout import write_handout

            write_handout(output, folder, archive.entries(), archive.labels)
        elif kind in AS_FILES:
            problems = export_places(archive, kind, output)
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
