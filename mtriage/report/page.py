"""Makes the pages. Each is one file with its style and scripts inside, and report.html has its data too."""

import base64
import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader
from pydantic_core import to_json

from mtriage.model.labels import Kind, Label, LabelSet
from mtriage.model.marks import DETECTION
from mtriage.plugins.batch import Overview
from mtriage.text import all_readable, readable

HERE = Path(__file__).parent
MOST_LINKED = 200
SHOWN_BY_BROWSERS = ".jpg", ".jpeg", ".png", ".webp", ".bmp"


def for_script(json: bytes) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.decode().replace("<", "\\u003c")


def data_url(script: Path) -> str:
    return f"data:text/javascript;base64,{base64.b64encode(script.read_bytes()).decode()}"


@cache
def import_map(homes: tuple[Path, ...]) -> str:
    """A page on disk may not import a module from a file, so each module is given as a data URL."""
    modules = {
        f"{home.name}/{path.name}": data_url(path)
        for home in homes
        for path in sorted(home.glob("scripts/*.js"))
    }
    return for_script(to_json({"imports": modules}))


@cache
def environment(homes: tuple[Path, ...]) -> Environment:
    return Environment(loader=FileSystemLoader(homes), autoescape=True, trim_blocks=True)


def page_of(template: str, homes: tuple[Path, ...] = (HERE,), **values: Any) -> Iterator[bytes]:
    """`homes` are the packages whose templates, styles and scripts it may use."""
    modules = import_map(homes)
    values.setdefault("nonce", hashlib.sha256(modules.encode()).hexdigest()[:32])
    parts = environment(homes).get_template(template).generate(modules=modules, **values)
    return (readable(part).encode() for part in parts)


def scan_of(path: str, folder: Path) -> str:
    """The address of a source file from the results folder, if a browser can show it."""
    if not path.lower().endswith(SHOWN_BY_BROWSERS):
        return ""
    try:
        return "./" + quote(os.fsencode(os.path.relpath(path, folder).replace(os.sep, "/")))
    except ValueError:  # It is on another drive.
        return ""


def with_drawings(labels: LabelSet, drawings: dict[str, str]) -> LabelSet:
    drawn = Kind(labels={label: Label(icon=icon) for label, icon in drawings.items()})
    return LabelSet.union([LabelSet(kinds={DETECTION: drawn}), labels])


def report_of(
    folder: Path,
    cards: Iterable[tuple[str, bytes]],
    results: Iterable[tuple[str, bytes, str]],
    overview: Overview,
    labels: LabelSet,
    files: list[str],
) -> Iterator[bytes]:
    """Cards and packed results come with their ids, and results with the path of their file.

    `files` are those that the steps wrote for the whole batch, by their paths from the results folder.
    """
    numbers: dict[str, int] = {}

    def listed() -> Iterator[str]:
        """The cards come first in the file, so that the list shows while the results are still loading."""
        for number, (name, card) in enumerate(cards):
            numbers[name] = number
            yield for_script(card)

    kinds = with_drawings(labels, overview.drawings).model_dump(mode="json")["kinds"]
    return page_of(
        "report.html",
        title=folder.name,
        paragraphs=overview.paragraphs,
        kinds=for_script(to_json(all_readable(kinds))),
        files=[(path, f"./{quote(path)}") for path in files[:MOST_LINKED]],
        unlinked=max(len(files) - MOST_LINKED, 0),
        cards=listed(),
        results=(
            (numbers[name], packed.decode(), scan_of(path, folder))
            for name, packed, path in results
            if name in numbers
        ),
    )
