"""Writes report.html: one file with its style, script and data inside, beside a folder of previews."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment
from pydantic_core import to_json

from mtriage.plugins.batch import Overview, Result
from mtriage.store.files import replacing

SHOWN = (
    "id",
    "source",
    "status",
    "reason",
    "width",
    "height",
    "preview",
    "summary",
    "data",
    "files",
    "corrected",
    "complete",
)
SHOWN_OF_A_DETECTION = "label", "score", "box", "uncertain", "corrected"


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def for_script(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return to_json(value).decode().replace("<", "\\u003c")


def entry(result: Result, day: str) -> dict[str, Any]:
    shown = {key: result[key] for key in SHOWN if result.get(key)}
    detections = [
        {key: found[key] for key in SHOWN_OF_A_DETECTION if key in found} for found in result["detections"]
    ]
    return shown | {"day": day, "detections": detections}


def write_report(folder: Path, results: Iterable[tuple[Result, str]], overview: Overview) -> None:
    """Each result comes with the day of its picture."""
    page = Environment(autoescape=True).from_string(asset("report.html"))
    parts = page.generate(
        title=folder.name,
        overview=overview,
        drawings=for_script(overview.drawings),
        entries=(for_script(entry(*dated)) for dated in results),
        style=asset("report.css"),
        script=asset("elements.js") + asset("report.js"),
    )
    with replacing(folder / "report.html") as file:
        file.writelines(part.encode(errors="replace") for part in parts)
