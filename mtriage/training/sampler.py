"""The endless supply of training sheets: generated scenes, real overlays, and both at once."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np

from mtriage.datasets.yolo import Labelled, read_split
from mtriage.errors import SetupError
from mtriage.media import boxes
from mtriage.media.decode import read_picture
from mtriage.media.segments import Segments, find_segments
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.pack import read_catalogue
from mtriage.pack.proposals import PEN
from mtriage.pack.views import OVERSAMPLING, SYMBOL_SIZES
from mtriage.synth.annotations import read_annotations
from mtriage.synth.plans import Plan
from mtriage.synth.real import Overlay
from mtriage.synth.scenes import Scene, Stock
from mtriage.synth.sheet import Mark, Sheet, box_of
from mtriage.synth.strokes import Path as Stroke
from mtriage.synth.strokes import bounds, log_uniform, longer_side
from mtriage.synth.tracing import Tracing
from mtriage.training.recipe import Recipe

TILE_SIDE = 192
SHEET_SIDE = TILE_SIDE * OVERSAMPLING
SIZES = SYMBOL_SIZES[0] * OVERSAMPLING, SYMBOL_SIZES[1] * OVERSAMPLING

MOST_SEGMENTS = 1400
"""Of a plan for the stroke networks."""
REAL_SHARE = 0.4
TIDY_SHARE = 0.07
HEAPED_SHARE = 0.3
"""Of small plans, those whose symbols lie on each other."""


def split_overlays(recipe: Recipe) -> tuple[list[Labelled], list[Labelled]]:
    """The overlays that the networks learn from, and those kept for fitting the final score."""
    overlays = (
        read_split(recipe.overlays, "train", read_catalogue(recipe.catalogue_file).labels)
        if recipe.overlays
        else []
    )
    held = overlays[recipe.hold_out_every // 2 :: recipe.hold_out_every]
    return [overlay for overlay in overlays if overlay not in held], held


def photos_of(recipe: Recipe, label: str) -> list[Path]:
    photos = sorted((recipe.drawn / label).glob("[!.]*")) if recipe.drawn else []
    return [photo for photo in photos if photo.stem.rpartition("-")[0] not in recipe.test_sets]


def load_tracings(recipe: Recipe, label: str) -> list[Tracing]:
    tracings = [
        Tracing.of(read_picture(photo), dashed=photo.name.startswith("dashed"))
        for photo in photos_of(recipe, label)
    ]
    return [tracing for tracing in tracings if tracing.strokes]


def is_plain(mark: Mark, pen: float) -> bool:
    """Whether a real symbol's strokes fill its box and are not clogged, so that it can stand by itself."""
    found = boxes.as_boxes([box_of(mark.strokes or [], pen), mark.box])
    return bool(boxes.iou(found, found)[0, 1] > 0.6 and boxes.sizes(found).max() > 11 * pen)


@dataclass
class Sampler:
    catalogue: Catalogue
    weights: dict[str, float]
    overlays: list[Overlay]
    tracings: dict[str, list[Tracing]]
    stock: Stock = field(default_factory=dict)

    @classmethod
    def load(cls, recipe: Recipe, catalogue: Catalogue, held_out: bool = False) -> "Sampler":
        """From the overlays and photos that are learnt from, or from the held-out overlays alone."""
        overlays = []
        for labelled in split_overlays(recipe)[held_out]:
            if unknown := {label for label, _ in labelled.shares} - set(catalogue.labels):
                raise SetupError(f"{labelled.image}: the catalogue has no symbol {min(unknown)}")
            picture = read_picture(labelled.image)
            file = recipe.marks / f"{labelled.image.stem}.json" if recipe.marks else None
            annotations = read_annotations(file) if file and file.exists() else None
            overlays.append(Overlay.of(picture, labelled.boxes(*picture.shape[1::-1]), annotations))
        tracings = {
            label: [] if held_out and symbol.forms else load_tracings(recipe, label)
            for label, symbol in catalogue.symbols.items()
        }
        for overlay in overlays:
            for mark, _ in overlay.symbols:
                if mark.strokes and is_plain(mark, overlay.pen):
                    tracings[mark.label].append(Tracing.lifted(mark.strokes, mark.dashed, overlay.pen))
        for label, symbol in catalogue.symbols.items():
            if not symbol.forms and not tracings[label]:
                raise SetupError(f"{label} has no form in the catalogue and no photo under `drawn`")
        return cls(
            catalogue, {label: recipe.weights.get(label, 1) for label in catalogue.labels}, overlays, tracings
        )

    def labels(self, random: Random, count: int) -> list[str]:
        return random.choices(list(self.weights), list(self.weights.values()), k=count)

    def real_symbol(self, random: Random) -> tuple[Overlay, Stroke] | None:
        """An overlay and the outline of a symbol on it. Rare labels are favoured a little."""
        symbols = [(overlay, *symbol) for overlay in self.overlays for symbol in overlay.symbols]
        counts = Counter(mark.label for _, mark, _ in symbols)
        if not symbols:
            return None
        overlay, _, outline = random.choices(symbols, [counts[mark.label] ** -0.3 for _, mark, _ in symbols])[
            0
        ]
        return overlay, outline

    def plan(self, random: Random) -> tuple[Sheet, Segments]:
        """A part of a plan at the stroke reader's scale, and its segments. It is real, generated, or both."""
        while True:
            pen, kind = log_uniform(random, 3, 4.3), random.random()
            side = round(pen * random.choice([100, 130, 130, 170, 170, 230, 260, 350]))
            crowding, count, clutter = random.uniform(0.15, 1), random.randint(2, 5), random.randint(1, 4)
            if side < 150 * pen and random.random() < HEAPED_SHARE:
                crowding, count = random.uniform(1, 1.7), count + 1
            ground = Sheet(np.zeros((side, side), np.uint8))
            if self.overlays and kind < REAL_SHARE:
                if kind < 0.55 * REAL_SHARE and (symbol := self.real_symbol(random)):
                    overlay, outline = symbol
                    scale = pen / overlay.pen * log_uniform(random, 0.8, 1.35)
                    side = round(
                        min(longer_side([outline]) * scale * 1.35 + random.uniform(40, 90) * pen, 1500)
                    )
                    shift = complex(random.uniform(-15, 15), random.uniform(-15, 15)) * overlay.pen
                    centre, count = sum(bounds([outline])) / 2 + shift, random.choice([0, 0, 1, 2])
                else:
                    overlay, side = random.choice(self.overlays), min(side, round(170 * pen))
                    scale, centre = pen / overlay.pen, complex(random.choice(overlay.inked))
                ground, clutter = overlay.tile(random, centre, scale, side), random.choice([0, 0, 1])
            labels = self.labels(random, count)
            if kind > 1 - TIDY_SHARE:  # Rare symbols get their turn, with nothing around them.
                labels, crowding, clutter = random.choices(list(self.weights), k=7), 0, 0
            sheet = Plan(self.catalogue, random, ground, pen, self.tracings, self.stock).compose(
                labels, crowding, clutter
            )
            sheet = sheet.transposed() if random.random() < 0.5 else sheet
            segments = find_segments(sheet.ink, pen * log_uniform(random, 0.75, 1.3))
            if segments and len(segments) <= MOST_SEGMENTS:
                return sheet, segments

    def real(self, random: Random, on_symbol: bool) -> tuple[Sheet, float]:
        """A tile of a real overlay, and the width of its pen."""
        if on_symbol and (symbol := self.real_symbol(random)):
            overlay, outline = symbol
            size = longer_side([outline])
            largest = min(SIZES[1] * 0.85 / size, 9 / overlay.pen)
            scale = log_uniform(random, min(max(SIZES[0] * 1.15 / size, 1.3 / overlay.pen), largest), largest)
            slack = (SHEET_SIDE / scale - size) * 0.45
            centre = sum(bounds([outline])) / 2 + slack * complex(
                random.uniform(-1, 1), random.uniform(-1, 1)
            )
        else:
            overlay = random.choice(self.overlays)
            scale = log_uniform(random, 1.5, 8) / overlay.pen
            centre = complex(overlay.inked[random.randrange(len(overlay.inked))])
        return overlay.tile(random, centre, scale, SHEET_SIDE), max(overlay.pen * scale, 1)

    def sheet(
        self,
        random: Random,
        labels: list[str] | None = None,
        thinnest: float = 1.3,
        small: int = 0,
        real: float = 0.46,
    ) -> Sheet:
        """One square of SHEET_SIDE pixels. Given labels, those symbols are drawn on it.

        Up to `small` more symbols, as small as the pen allows, go in among the others. The share `real`
        of the sheets are cut from overlays.
        """
        kind = random.random()
        if self.overlays and kind < real and not labels:
            ground, pen = self.real(random, on_symbol=random.random() < 0.57)
            count, clutter = random.choice([0, 1, 1, 2, 3]), random.choice([0, 0, 1, 2])
        else:
            ground = Sheet(np.zeros((SHEET_SIDE, SHEET_SIDE), np.uint8))
            pen = max(log_uniform(random, thinnest, 10.5), log_uniform(random, thinnest, 5))
            if random.random() < 0.3:  # As at the finest scale, where most symbols are found.
                pen = PEN * OVERSAMPLING * log_uniform(random, 0.8, 1.25)
            blank = not labels and random.random() < 0.05
            count, clutter = random.randint(3, 6) * (not blank), random.randint(1, 4)
        scene = Scene(self.catalogue, random, ground, pen, self.tracings, self.stock)
        if kind > 0.83:  # Tidy drawings, as on a photo of a few large symbols.
            scene.pen = log_uniform(random, 2, 13)
            sheet = scene.fill(
                labels or random.choices(list(self.weights), k=7), (SIZES[0] * 2.2, SIZES[1] * 0.8), 0, 0
            )
        else:
            crowding = random.uniform(0.2, 1) ** 1.8
            scene.add_symbols(labels or self.labels(random, count), SIZES, crowding)
            common = [weight**2 for weight in self.weights.values()]
            extra = random.choices(list(self.weights), common, k=random.randint(0, small) if count else 0)
            sheet = scene.fill(extra, (SIZES[0], SIZES[0] * 2.6), crowding / 2, clutter)
        if random.random() < 0.5:
            sheet = sheet.transposed()
        for _ in range(random.choice([0, 0, 0, 0, 1, 2, 3])):
            sheet = sheet.turned()
        return sheet
