"""What `mtriage similar` and `mtriage compare` do and show."""

import json
import os
from contextlib import closing
from pathlib import Path

from mtriage.archive.archive import Archive
from mtriage.cli.browsing import matches_of
from mtriage.cli.console import say, table, warn
from mtriage.errors import NoSuchElement, SetupError
from mtriage.files import replacing
from mtriage.model.results import Result

SHOWN = 40
MOST_COMPARED = 500
PAGE = "comparison.html"


def overlay_named(archive: Archive, name: str) -> Result:
    try:
        return archive.pictures([name.replace(os.sep, "/")])[0]
    except NoSuchElement as error:
        from mtriage.plugins.options import nearest

        names = (json.loads(gist)[0]["id"] for gist in archive.gists())
        raise SetupError(f"{error} in {archive.folder}{nearest(name, names)}") from None


def show_similar(folder: Path, name: str, as_json: bool) -> None:
    from mtriage.plans.comparing.similar import in_words, similar

    with closing(Archive(folder)) as archive:
        others = similar(archive, overlay_named(archive, name))
        for other in others[: None if as_json else SHOWN] if archive.cache.has_moved else ():
            other["path"] = str(archive.cache.located(other["path"]))
    if as_json:
        print(json.dumps(others))
        return
    if others:
        rows = [
            (f"{one['score']:.2f}", one["id"], in_words(one["shared"]), one["path"]) for one in others[:SHOWN]
        ]
        table(("Score", "Overlay", "Shares", "File"), rows)
    say(
        f"{len(others):,} found"
        + f"; these are the first {SHOWN}, and --json gives all" * (len(others) > SHOWN)
    )


def compare_answers(
    folder: Path, query: str, against: str | None, output: Path | None, csv: Path | None
) -> None:
    from mtriage.plans.comparing.page import is_comparison, write_page
    from mtriage.plans.comparing.table import Table

    with closing(Archive(folder)) as archive:
        output = output or folder / PAGE
        for path in (output, csv):
            if path and path.exists() and (path == csv or not is_comparison(path)):
                raise SetupError(f"{path} exists already; name a new file")
        model = None if against is None else overlay_named(archive, against)
        names = sorted({match["id"] for match in matches_of(archive, query)} - {model and model["id"]})
        if not names:
            raise SetupError(f"no {'other ' * bool(model)}overlay in {folder} matches {query}")
        if len(names) > MOST_COMPARED:
            raise SetupError(
                f"{len(names):,} overlays match, past the limit of {MOST_COMPARED}; narrow the query"
            )
        compared = Table(archive.pictures(names), model)
    write_page(output, query, compared)
    if csv:
        with replacing(csv) as file:
            file.write(compared.csv())
    for row in compared.rows:
        if reason := row.result.get("placement", {}).get("reason"):
            warn(f"Note: {row.result['id']} is in the table, but not on the grid: {reason}")
    say(*(f"Wrote {path}" for path in (output, csv) if path))
