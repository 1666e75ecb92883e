"""Makes report.html: one file with its style, script and data inside, beside a folder of previews."""

from collections.abc import Iterable, Iterator
from importlib import resources
from urllib.parse import quote

from jinja2 import Environment
from pydantic_core import to_json

from mtriage.model.labels import LabelSet
from mtriage.plugins.batch import Overview
from mtriage.text import all_readable, readable

MOST_LINKED = 200


def asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def for_script(json: bytes) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.decode().replace("<", "\\u003c")


def report_of(
    title: str, cards: Iterable[bytes], overview: Overview, labels: LabelSet, files: list[str]
) -> Iterator[bytes]:
    """`files` are those that the steps wrote for the whole batch, by their paths from the results folder."""
    page = Environment(autoescape=True).from_string(asset("report.html"))
    parts = page.generate(
        title=title,
        overview=overview,
        drawings=for_script(to_json(all_readable(overview.drawings))),
        kinds=for_script(to_json(all_readable(labels.model_dump(mode="json")["kinds"]))),
        files=[(path, f"./{quote(path)}") for path in files[:MOST_LINKED]],
        unlinked=max(len(files) - MOST_LINKED, 0),
        entries=map(for_script, cards),
        style=asset("report.css"),
        script=asset("elements.js") + asset("report.js"),
    )
    return (readable(part).encode() for part in parts)
