"""Writes the comparison: one page, with its style, script and data inside."""

from base64 import b64encode
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from jinja2 import Environment

from mtriage.files import write_lines
from mtriage.plans.comparing.layers import maps_of
from mtriage.plans.comparing.table import VERDICTS, Table

SIGNATURE = '<!doctype html>\n<meta name="generator" content="mtriage compare">\n'


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def is_comparison(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE.encode()


def colour_of(number: int, has_model: bool) -> str:
    """Hues a golden angle apart differ as much as they can, however many there are."""
    if has_model and not number:
        return "#1d2630"
    return f"hsl({(210 + 137.5 * (number - has_model)) % 360:.0f} 75% {(40, 48, 33)[number % 3]}%)"


def write_page(path: Path, title: str, table: Table) -> None:
    results = [row.result for row in table.rows]
    maps = maps_of(results)
    drawn = {layer.number for one in maps for layer in one.layers}
    page = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(asset("page.html"))
    text = page.render(
        title=title,
        table=table,
        groups=[
            (group, len(list(columns))) for group, columns in groupby(one.group for one in table.columns)
        ],
        verdicts=VERDICTS,
        maps=maps,
        unplaced=[result for number, result in enumerate(results) if number not in drawn],
        colours=[colour_of(number, bool(table.model)) for number in range(len(results))],
        csv=b64encode(table.csv()).decode(),
        style=asset("page.css"),
        script=asset("page.js"),
    )
    write_lines(path, [SIGNATURE + text])
