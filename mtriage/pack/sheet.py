"""From a page of ink to every mark that is not a task: units, grid marks, words and control measures."""

import difflib
from collections.abc import Sequence

import cv2
import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Flags, as_xy
from mtriage.pack import amplifiers, grids, words
from mtriage.pack.boundaries import find_echelon_marks
from mtriage.pack.crosses import numbered_crosses
from mtriage.pack.cutouts import Axes, corners
from mtriage.pack.lines import Line, find_blocks, find_lines, find_way_up
from mtriage.pack.measures import find_measures
from mtriage.pack.pack import Pack
from mtriage.pack.page import Page, SheetMark
from mtriage.pack.units import find_units


def lying_on(page: Page, strokes: Sequence[Floats]) -> Flags:
    """Which segments these polylines cover."""
    mask = np.zeros(page.ink.shape, np.uint8)
    lines = [np.round(stroke * page.scale).astype(np.int32) for stroke in strokes]
    cv2.polylines(mask, lines, False, (1,), max(3, round(1.4 * page.pen)))
    x, y = np.moveaxis(as_xy(page.points).astype(int).clip(0, np.subtract(mask.shape[::-1], 1)), 2, 0)
    return np.asarray(mask[y, x].mean(axis=1) > 0.7)


def mark_heading(written: dict[Line, SheetMark], page: Page, sheet: Axes) -> None:
    """The heading is the first of the notes that stand by themselves in an upper corner."""
    (low, high), drawn = corners(sheet.from_page(page.points)), page.points[page.kinds["text"] < 0.2].ravel()
    size = high - low
    notes: dict[SheetMark, float] = {}
    for line, word in written.items():
        start, end = line.extent(sheet)
        in_corner = min(start.real - low.real, high.real - end.real) < 0.12 * size.real
        is_note = word.label == "text" and sum(map(str.isalpha, word.attributes["text"] or "")) > 3
        if is_note and in_corner and start.imag < low.imag + 0.2 * size.imag:
            gaps = np.abs(drawn - word.strokes[:, 2, None])
            notes |= {word: start.imag} if gaps.min(initial=np.inf) > 2.5 * line.height else {}
    if notes:
        min(notes, key=lambda word: notes[word]).label = "heading"


def way_up(coverage: Pixels, pack: Pack, tasks: Sequence[Floats]) -> Axes | None:
    """The way that a page's writing runs, if the pack reads writing and there is enough of it."""
    if not pack.reads_sheets or not (page := Page.of(coverage, pack)):
        return None
    page.free &= ~lying_on(page, tasks)
    return find_way_up(page, find_blocks(page))


def read_sheet(coverage: Pixels, pack: Pack, tasks: Sequence[Floats] = ()) -> list[SheetMark]:
    """The marks of a page whose ink is 255, in its pixels. The ink of the polylines `tasks` is left alone."""
    assert pack.catalogue.units and pack.catalogue.writing
    if not (page := Page.of(coverage, pack)):
        return []
    on_task = lying_on(page, tasks)
    page.free &= ~on_task
    echelons = find_echelon_marks(page, pack.catalogue.units.boundaries)
    blocks = find_blocks(page)
    sheet = find_way_up(page, blocks) or Axes()
    units = find_units(page, sheet)
    crossings = grids.find_crossings(page, sheet)
    tags = amplifiers.amplify(units, page, sheet, pack.catalogue.units)
    lines = grids.regrouped(find_lines(page, blocks, sheet), crossings)
    written = words.as_marks(lines, page)
    crossings += numbered_crosses(page, sheet, lines, crossings)
    grid = grids.grid_marks(page, sheet, crossings, written, lines)
    titles = [
        line.middle
        for line in lines
        if difflib.get_close_matches(line.reading.text, pack.catalogue.units.tables, 1, 0.65)
    ]
    amplifiers.mark_tables(
        units,
        *(as_xy(sheet.from_page(np.array(one, complex))) for one in (titles, page.points[on_task].ravel())),
    )
    mark_heading(written, page, sheet)
    marks = [*(unit.mark for unit in units), *written.values(), *tags, *grid, *find_measures(page, echelons)]
    for mark in marks:
        mark.rescale(1 / page.scale)
    return marks
