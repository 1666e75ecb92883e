"""Writes report.html: one file with its style, script and data inside, beside a folder of previews."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment
from pydantic_core import to_json

from mtriage.plugins.batch import Overview
from mtriage.store.files import replacing


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def for_script(json: bytes) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.decode().replace("<", "\\u003c")


def write_report(folder: Path, cards: Iterable[bytes], overview: Overview) -> None:
    page = Environment(autoescape=True).from_string(asset("report.html"))
    parts = page.generate(
        title=folder.name,
        overview=overview,
        drawings=for_script(to_json(overview.drawings)),
        entries=map(for_script, cards),
        style=asset("report.css"),
        script=asset("elements.js") + asset("report.js"),
    )
    with replacing(folder / "report.html") as file:
        file.writelines(part.encode(errors="replace") for part in parts)
