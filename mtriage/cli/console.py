"""Output to the terminal. Text is never taken as markup, and control characters are shown, not sent."""

import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from mtriage.text import readable

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
PLAIN_EVERY_SECONDS = 5
LONGEST_RICH_TABLE = 200

Item = TypeVar("Item")


def use_utf8() -> None:
    """Windows gives a pipe or a file its local code page, in which many names cannot be written."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")


def shown(text: str) -> str:
    """One line, whatever a file's name or a plugin has put in it."""
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], readable(text))


def say(*lines: str) -> None:
    print("\n".join(map(shown, lines)), flush=True)


def warn(*lines: str) -> None:
    print("\n".join(map(shown, lines)), file=sys.stderr, flush=True)


def table(header: Iterable[str], rows: Iterable[Iterable[object]], numeric: bool = False) -> None:
    cells = [[shown(str(cell)) for cell in row] for row in rows]
    if len(cells) > LONGEST_RICH_TABLE:  # Rich takes a millisecond to lay out a row.
        cells.insert(0, list(header))
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        say(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
        return
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=numeric)
    for column, title in enumerate(header):
        grid.add_column(title, justify="right" if numeric and column else "left", overflow="fold")
    for row in cells:
        grid.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(
        grid
    )


@contextmanager
def progress(total: int | None) -> Iterator[Callable[..., None]]:
    """Gives a function that takes how many are done and, if it has changed, the total."""
    began = printed = time.monotonic()

    def pace(done: int) -> str:
        rate = done / max(time.monotonic() - began, 1e-3)
        left = (
            f", {time.strftime('%H:%M:%S', time.gmtime((total - done) / rate))} left"
            if total and 0 < done <= total
            else ""
        )
        return f"{done:,}{f' of {total:,}' if total else ''}, {rate:.1f}/s{left}"

    def advance(done: int, new_total: int | None = None) -> None:
        nonlocal total, printed
        total = new_total or total
        if bar:
            bar.update(bar.task_ids[0], completed=done, total=total, description=pace(done))
        elif time.monotonic() - printed >= PLAIN_EVERY_SECONDS:
            printed = time.monotonic()
            warn(pace(done))

    if not sys.stderr.isatty():
        bar = None
        yield advance
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn

    with Progress(
        SpinnerColumn(), BarColumn(), "{task.description}", console=Console(stderr=True), transient=True
    ) as bar:
        bar.add_task("starting", total=total)
        yield advance


def counted(items: Iterable[Item], total: int) -> Iterator[Item]:
    with progress(total) as advance:
        for done, item in enumerate(items, start=1):
            yield item
            advance(done)
