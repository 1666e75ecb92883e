"""Writes report.html: one file with its style, script and data inside, beside a folder of previews."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment
from pydantic_core import from_json, to_json

from mtriage.plugins.batch import Overview, Result
from mtriage.store.cache import Cache
from mtriage.store.files import replacing

SHOWN = "id", "source", "status", "reason", "width", "height", "preview", "summary", "data", "files"
SHOWN_OF_A_DETECTION = "label", "score", "box", "uncertain"


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def for_script(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return to_json(value).decode().replace("<", "\\u003c")


def entry(result: Result, day: str) -> dict[str, Any]:
    shown = {key: result[key] for key in SHOWN if result.get(key)}
    detections = [{key: found[key] for key in SHOWN_OF_A_DETECTION} for found in result["detections"]]
    return shown | {"day": day, "detections": detections}


def write_report(folder: Path, cache: Cache, overview: Overview) -> None:
    def entries() -> Iterator[str]:
        for line, day in cache.rows("result, day"):
            yield for_script(entry(from_json(line), day))

    page = Environment(autoescape=True).from_string(asset("report.html"))
    parts = page.generate(
        title=folder.name,
        overview=overview,
        drawings=for_script(overview.drawings),
        entries=entries(),
        style=asset("report.css"),
        script=asset("report.js"),
    )
    with replacing(folder / "report.html") as file:
        file.writelines(part.encode(errors="replace") for part in parts)
