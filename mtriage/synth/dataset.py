"""Whole synthetic overlays, and a data set of them."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np

from mtriage.datasets.writers import Sample
from mtriage.errors import SetupError
from mtriage.media import ink
from mtriage.media.ink import Pixels
from mtriage.pack.catalogue import Catalogue
from mtriage.synth.annotations import annotations_of
from mtriage.synth.plans import Plan
from mtriage.synth.sheet import Sheet

WIDTH, HEIGHT = 2000, 1400
THUMBNAIL_SCALE = 0.25
CONTACT_COLUMNS, CONTACT_ROWS = 4, 4
VAL_EVERY = 5
MARKS = "marks"


def draw_page(catalogue: Catalogue, random: Random, labels: list[str], tidy: bool = False) -> Sheet:
    """A whole plan. On a tidy one the symbols are large and lie apart."""
    plan = Plan(
        catalogue, random, Sheet(np.zeros((HEIGHT, WIDTH), np.uint8)), 5 if tidy else random.uniform(3, 7)
    )
    plan.add_margins()
    if tidy:
        return plan.fill(labels, (260, 430), crowding=0.1, clutter=2)
    return plan.compose(labels, random.uniform(0.2, 1), random.randint(5, 20))


def thumbnail(sheet: Sheet) -> Pixels:
    small = cv2.cvtColor(255 - ink.resize(sheet.ink, THUMBNAIL_SCALE), cv2.COLOR_GRAY2BGR)
    for mark in sheet.marks:
        left, top, right, bottom = (round(edge * THUMBNAIL_SCALE) for edge in mark.box)
        cv2.rectangle(small, (left, top), (right, bottom), (203, 107, 11))
        cv2.putText(small, mark.label, (left, max(top - 3, 9)), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (203, 107, 11))
    return np.pad(small, [(2, 2), (2, 2), (0, 0)], constant_values=190)


def as_png(picture: Pixels) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def draw_samples(catalogue: Catalogue, count: int, seed: int, contact_sheet: Path) -> Iterator[Sample]:
    """The contact sheet is written after the last. The folder `marks` beside it gets every outline."""
    drawable = [label for label, symbol in catalogue.symbols.items() if symbol.forms]
    if not drawable:
        raise SetupError("no symbol of the catalogue has a form to draw")
    thumbnails = []
    for number in range(count):
        random = Random(f"{seed}/{number}")
        sheet = draw_page(catalogue, random, random.choices(drawable, k=random.randint(4, 12)))
        if number < CONTACT_COLUMNS * CONTACT_ROWS:
            thumbnails.append(thumbnail(sheet))
        boxes = [
            (mark.label, tuple(np.clip(mark.box, 0, (WIDTH, HEIGHT) * 2).tolist())) for mark in sheet.marks
        ]
        marks = contact_sheet.with_name(MARKS) / f"{number:06}.json"
        marks.parent.mkdir(parents=True, exist_ok=True)
        marks.write_text(annotations_of(sheet).model_dump_json(exclude_defaults=True), "utf-8")
        split = "val" if number % VAL_EVERY == 1 else "train"
        yield Sample(f"{number:06}.png", as_png(255 - sheet.ink), WIDTH, HEIGHT, boxes, split)
    thumbnails += [np.full_like(thumbnails[0], 255)] * (-len(thumbnails) % CONTACT_COLUMNS)
    rows = [
        np.hstack(thumbnails[at : at + CONTACT_COLUMNS]) for at in range(0, len(thumbnails), CONTACT_COLUMNS)
    ]
    contact_sheet.write_bytes(as_png(np.vstack(rows)))
